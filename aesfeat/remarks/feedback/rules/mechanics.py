"""Rules for capitals, apostrophes and words that are written apart."""

import re

from aesfeat.remarks.feedback.rules.base import Found, Rule, among, words_after, words_before
from aesfeat.text.lexicon import affinity, pair_zipf, stop_words, zipf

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


RULES = (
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
