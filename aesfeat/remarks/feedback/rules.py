"""Rules for faults other than misspellings. Each is narrow, so that sound English is left alone.

`benchmarks/corrections.py` measures them. A rule stays only if 95% of its fixes are right.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from aesfeat.remarks.feedback.draft import words_of
from aesfeat.text.lexicon import (
    RAREST_PAIR,
    affinity,
    lemma_table,
    pair_zipf,
    stop_words,
    word_classes,
    zipf,
)

Found = re.Match[str]
LOOK_BACK, LOOK_AHEAD = 250, 80


class Rule(NamedTuple):
    name: str
    kind: str
    pattern: str
    """Of whole words. Its group `at` is the place to annotate."""
    fix: Callable[[Found], str]
    """What to write there, or nothing where the words around it leave a doubt."""

    def fixes(self, text: str) -> Iterator[tuple[int, int, str]]:
        for found in re.finditer(rf"(?<![\w'@/-])(?:{self.pattern})(?![\w'@/-])", text):
            if fix := self.fix(found):
                yield *found.span("at"), fix


def words_before(found: Found) -> list[str]:
    """The sentence's words up to the match, in lower case, after a blank for its start."""
    text = found.string[max(found.start() - LOOK_BACK, 0) : found.start()]
    return ["", *words_of(re.split(r"[.!?]", text)[-1])]


def words_after(found: Found) -> list[str]:
    """The words up to the next punctuation, in lower case, and a blank for that."""
    text = found.string[found.end() : found.end() + LOOK_AHEAD]
    return [*words_of(re.split(r"[^\w\s']", text)[0]), ""]


def among(word: str, words: str) -> bool:
    return word in words.split()


NAMES = (
    r"(?:mon|tues|wednes|thurs|fri|satur|sun)days?|january|february|april|july|september|october"
    r"|november|december|english|spanish|italian|japanese|chinese|british|americans?|europeans?"
)
"""Words that always have a capital."""
_OPENERS = (
    "the|this|these|there|they|it|he|she|we|you|my|if|in|also|some|many|people|then|however"
    "|another|now|one|what|how|why"
)
_ABBREVIATIONS = """
    approx corp dept govt prof misc incl sept para chap temp info tech univ assoc admin mass wash
    miss in no am
"""
_CONTRACTIONS = (
    r"(?:do|does|did|is|are|was|were|has|have|had|[cw]ould|should|wo|ca)n(?=t)"
    r"|(?:that|there|what|s?he)(?=s)|(?:you|they)(?=re|ve|ll|d)|i(?=m|ve)|(?:[cw]|sh)ould(?=ve)"
)
_AFTER_IT_IS = (
    r"(?:(?:just|like|really|still|also) )?(?:an?|the|not)|because|going to"
    r"|(?:important|better|okay|ok) (?:to|that)"
)
_HALVES = (
    r"(?:my|your|him|her|it) self|(?:them|our|your) selves|(?:some|any|every) (?:where|thing)"
    r"|[Nn]ow a days|[Ff]urther more(?=,)|with out"
)
EVERYDAY, SELDOM, FEWEST_WORDS = 4.0, -0.5, 4


def _pronoun(found: Found) -> str:
    """A verb must follow, since `i` is also a letter, a number, and a slip for `is` or `it`."""
    word = found["next"]
    if among(words_before(found)[-1], "letter number the an of part it he she there"):
        return ""
    is_verb = not word or re.fullmatch(
        r"am|was|\w{3,}ed|(?:do|did|ca|wo|[cw]ould|was|have)n'?t", word
    )
    follows_we = pair_zipf("we", word or "") and affinity("we", word) > SELDOM
    return "I" if is_verb or follows_we else ""


def _opening(found: Found) -> str:
    """The stop must be no abbreviation's, and must have a whole sentence before it."""
    if last := found["last"]:
        words = words_before(found)[1:]
        is_word = zipf(last) > EVERYDAY and (len(last) > 3 or last in stop_words())
        is_whole = len(words) >= FEWEST_WORDS and not among(words[0], "if when although")
        if not (is_word and is_whole) or among(last, _ABBREVIATIONS):
            return ""
    return found["at"].capitalize()


def _contraction(found: Found) -> str:
    """`cant` and `wont` are also words, and others are slips for `theirs`, `in` or `your`."""
    written, before, after = found["at"], words_before(found)[-1], words_after(found)[0]
    word = written.lower()
    is_a_name = written[1:] != word[1:] or (written != word and before and word[0] != "i")
    if is_a_name or among(before, "the a"):
        return ""
    if among(word, "cant wont") and (after == "to" or affinity("can", after) <= 0):
        return ""
    if not word.endswith("nt") and not after:
        return ""
    if word == "im" and among(after, "the my your our"):
        return ""
    return re.sub("^i'", "I'", f"{found['stem']}'{found['end']}")


def _it_is(found: Found) -> str:
    """`of its going to` and `its not unreasonable price` are sound."""
    follows_preposition = among(words_before(found)[-1], "of for with in on to by at about despite")
    is_owned = found[0].endswith("not") and re.match(
        r"(?:so|yet|very|quite|too|being|having)$|[iu]n...", words_after(found)[0]
    )
    is_owned = is_owned or re.fullmatch("priori|posteriori|cappella|la", words_after(found)[0])
    return "" if follows_preposition or is_owned else f"{found['at'][:2]}'s"


def _joined(found: Found) -> str:
    """`my self esteem`, `some where it rains` and `to play with out in the yard` are sound."""
    after, half = words_after(found)[0], found["at"].split()[-1]
    is_sure = {
        "self": not after or after in stop_words(),
        "where": not after or among(after, "else in and to"),
        "thing": after != "of" and words_before(found)[-1] != "the",
        "out": after.endswith("ing") or among(after, "a an any even it them"),
    }
    return found["at"].replace(" ", "") if is_sure.get(half, True) else ""


_MECHANICS = (
    Rule("i", "capitals", r"(?<![^\s,])(?P<at>i)(?:'(?:m|ve|ll|d)| (?P<next>[a-z']+))", _pronoun),
    Rule(
        "sentence-start",
        "capitals",
        rf"(?:\A\s*+|(?P<last>[a-z]+)\.\s++)(?P<at>{_OPENERS})(?=,? [a-z])",
        _opening,
    ),
    Rule("name", "capitals", rf"(?<![.#])(?P<at>{NAMES})(?!\.\w)", lambda found: found[0].title()),
    Rule(
        "contraction",
        "apostrophe",
        rf"(?P<at>(?P<stem>(?i:{_CONTRACTIONS}))(?P<end>t|s|re|ve|ll|m|d))",
        _contraction,
    ),
    Rule("its", "apostrophe", rf"(?P<at>[Ii]ts) (?:{_AFTER_IT_IS})", _it_is),
    Rule("split-word", "spelling", rf"(?P<at>{_HALVES})", _joined),
)


# Each is log10 of how much oftener one pair of words is written than another, or than by chance.
USUAL, LIKELIER, FAR_LIKELIER, SET_PHRASE = 0.35, 0.5, 0.7, 1.0
RARE_FORM = 4.0
_VOWEL_SOUND = (
    r"(?!eu|ew|one|once|other)(?:[aeio]|u[glmp]|un(?!i[^nm]|an)|ur[bg]|hour|hon[eo][sru])"
)
_TIME_OR_MANNER = re.compile(
    r"(?:second|minute|hour|day|night|week|weekend|month|year|decade|age|time|lot|\w+day)s?"
    r"|centuries|plenty|way|full|part|free|safe|face|hand"
)
_PLACES = "in on through into under near around by to"
_CONDITIONS = """
    if when whenever once unless since until first because as should assuming provided given suppose
"""
_HELPING_VERBS = "is are was were has have had will would can could should may might must"
_COMPARATIVES = "better|worse|easier|happier|healthier|faster|safer|smarter|harder|bigger|stronger"


def _lemma(word: str) -> str:
    return lemma_table().get(word, word)


def _is_past(word: str) -> bool:
    is_a_form = _lemma(word) != word and not word.endswith(("s", "ing", "er", "est"))
    return is_a_form and "verb" in word_classes(_lemma(word))


def _lead(pair: tuple[str, str], other: tuple[str, str]) -> float:
    return pair_zipf(*pair) - max(pair_zipf(*other), RAREST_PAIR - LIKELIER)


def _an(found: Found) -> str:
    """The next word must be one that follows `an`, which a plural or `advice` does not."""
    is_a_label = among(
        words_before(found)[-1], "plan option point part vitamin letter grade an the"
    )
    return "an" if affinity("an", found["next"]) > USUAL and not is_a_label else ""


def _their(found: Found) -> str:
    """Both neighbours must favour `their`, and the second must be a thing that can be owned."""
    last, word, after = found["last"], found["next"], words_after(found)[0]
    if _lead((last, "their"), (last, "there")) < FAR_LIKELIER or last == "from":
        return ""
    if words_before(found)[-1] == "out" or among(word, "self selves selfs"):
        return ""
    if word == "own":  # `People in there own a car` is sound.
        return "" if among(after, "a an the their two some many no") else "their"
    if not _can_be_owned(word, last):
        return ""
    # So is `In there students work hard`.
    may_be_a_subject = after and not among(after, "and or because to for in at when")
    return "" if among(last, _PLACES) and may_be_a_subject else "their"


def _can_be_owned(word: str, last: str) -> bool:
    """A noun and not a verb, as in `the time spent there changes you`."""
    if word in stop_words() or _TIME_OR_MANNER.fullmatch(word) or word.endswith(("ing", "ed")):
        return False
    classes = word_classes(_lemma(word)) | word_classes(word)
    if "noun" not in classes or "adv" in classes:
        return False
    as_verb = max(pair_zipf(subject, word) for subject in ("they", "he", "it"))
    if not pair_zipf("their", word):  # Too rare for the table, so the word's form must tell.
        is_plural = _lemma(word) != word and word.endswith("s") and not as_verb
        is_a_noun = classes == {"noun"} or (is_plural and among(last, f"{_PLACES} with for"))
        return is_a_noun and not pair_zipf("there", word)
    may_act = pair_zipf("their", word) < as_verb + LIKELIER or (as_verb > 0 and _is_past(last))
    is_likelier = _lead(("their", word), ("there", word)) >= LIKELIER
    return is_likelier and not ("verb" in classes and may_act)


def _than(found: Found) -> str:
    """After a comparative, unless `then` may answer an `if`, tell the time or start a clause."""
    *more, last = found["last"].split()
    word, before = found["next"], words_before(found)
    is_graded = "adj" in word_classes(_lemma(last)) and (more or _lemma(last) != last)
    if affinity(last, "than") < SET_PHRASE and (not is_graded or among(before[-1], "a an the")):
        return ""
    if last == "rather" or word == "ever":
        return "" if among(before[-1], "or would") else "than"
    if any(among(earlier, _CONDITIONS) for earlier in before):
        return ""
    if last == "other" and among(before[-1], "each the an any"):
        return ""
    if among(word, "just usual me him us them others"):
        return "than"
    is_a_thing = word.isdigit() or among(word, "a an the one two half any what being having")
    tells_a_change = any(among(_lemma(verb), "get become grow some") for verb in before[-2:])
    starts_a_clause = any(_is_past(w) or among(w, _HELPING_VERBS) for w in words_after(found)[1:3])
    return "than" if is_a_thing and not (tells_a_change or starts_a_clause) else ""


def _have(found: Found) -> str:
    """Before a participle, so not in `could of course`."""
    is_a_noun = among(words_before(found)[-1], "the a full military")
    return "have" if _is_past(found["next"]) and not is_a_noun else ""


def _supposed(found: Found) -> str:
    return "" if among(words_before(found)[-1], "do does did") else "supposed"


def _comparative(found: Found) -> str:
    """`More safer cars` can be a greater number of them."""
    after = words_after(found)[0]
    counts = after and after not in stop_words()
    stands_apart = among(words_before(found)[-1], "the and learn do know any no once")
    return "" if counts or stands_apart else found["next"]


def _infinitive(found: Found) -> str:
    """`found` and `saw` are verbs of their own, and `those who did not failed` is sound."""
    word, verb = found["at"], _lemma(found["at"])
    if (
        not _is_past(word)
        or "verb" in word_classes(word)
        or among(verb, "use be suppose allow can will")
    ):
        return ""
    if zipf(word) < RARE_FORM:  # `enjoined` is more likely a slip for `enjoyed`.
        return ""
    if any(among(w, "who that which what why whether") for w in words_before(found)[-3:]):
        return ""
    if word == "went" and _follows_want(*words_after(found)[:2]):
        return ""
    # `He didn't satisfied` may stand for `He wasn't satisfied`.
    is_a_state = affinity("was", word) > affinity("he", word) + LIKELIER
    return "" if is_a_state else verb


def _follows_want(first: str, second: str = "") -> bool:
    starts_a_verb = first == "to" and "verb" in word_classes(second) and pair_zipf("not", second)
    return bool(starts_a_verb) or among(first, "me you him her it us them")


_GRAMMAR = (
    Rule("a-an", "grammar", rf"(?P<at>a) (?P<next>{_VOWEL_SOUND}[a-z]*)", _an),
    Rule("there-their", "grammar", r"(?P<last>[a-z]+) (?P<at>there) (?P<next>[a-z]+)", _their),
    Rule(
        "their-there",
        "grammar",
        r"(?P<at>[Tt]heir) (?:is|are|was|were|(?:would|should) be) (?:an?|no|(?:so )?many|some)",
        lambda found: f"{found[0][0]}here",
    ),
    Rule(
        "then-than",
        "grammar",
        r"(?P<last>[a-z]+er|worse|(?:more|less)(?: [a-z]+)?) (?P<at>then) (?P<next>[a-z]+|\d+)",
        _than,
    ),
    Rule(
        "could-of",
        "grammar",
        r"(?:[cw]ould|should|must|might)(?:n'?t| not)? (?P<at>of) (?P<next>[a-z]+)",
        _have,
    ),
    Rule("supposed-to", "grammar", r"(?:is|are|was|were|am|not) (?P<at>suppose) to", _supposed),
    Rule("more-better", "grammar", rf"(?P<at>more (?P<next>{_COMPARATIVES}))", _comparative),
    Rule("did-past", "grammar", r"did(?:n'?t| not) (?P<at>[a-z]+)", _infinitive),
)
RULES = (*_MECHANICS, *_GRAMMAR)
