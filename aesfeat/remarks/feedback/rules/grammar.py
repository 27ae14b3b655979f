"""Rules for a wrong word, or a wrong form of one."""

import re

from aesfeat.remarks.feedback.rules.base import Found, Rule, among, words_after, words_before
from aesfeat.text.lexicon import (
    RAREST_PAIR,
    affinity,
    lemma_table,
    pair_zipf,
    stop_words,
    word_classes,
    zipf,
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


RULES = (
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
