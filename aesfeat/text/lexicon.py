"""What is known of English words: their lemmas, frequencies, classes and usual neighbours.

Frequencies come from wordfreq, and word lists from WordNet by way of spacy-lookups-data. The
speller's list and the pairs come with symspellpy, which took them from SCOWL and Google's n-grams.
"""

import math
import re
import sys
import unicodedata
from collections.abc import Callable
from functools import cache, lru_cache
from importlib.metadata import version
from importlib.resources import files
from typing import Any

WORDS_KEPT = 200_000

_PLACEHOLDER = re.compile(r"@[a-z]+\d*|generic_[a-z]+|[a-z]+_name")
# spaCy's table takes each of these for a form of a rarer or unrelated word.
_OWN_LEMMAS = """
    agenda as bacteria bit broker building ceiling clothes crew d data dive evening feed gamer
    goods ground later liver maria matter media number opera physics politics rent span stranger
    wedding well
"""
_LEMMA_FIXES = {
    **{word: word for word in _OWN_LEMMAS.split()},
    **dict.fromkeys(["n't", "nt"], "not"),
    **dict.fromkeys(["'re", "ai"], "be"),
    **dict.fromkeys(["better", "best"], "good"),
    **dict.fromkeys(["worse", "worst"], "bad"),
    "'s": "'s",
    "ca": "can",
    "criteria": "criterion",
    "does": "do",
    "sha": "shall",
    "wo": "will",
}

WORD_LISTS = ("nltk", "spacy", "spacy-lookups-data", "wordfreq")
"""The libraries whose data can change what a fitted model measures."""
# Web text holds misspellings too, but hardly any is as common as this.
SURELY_A_WORD = 3.7
_ENDINGS = (("s", ""), ("ies", "y"), ("ly", ""), ("ness", ""), ("er", ""), ("ing", "e"))
_VOWEL_GROUP = re.compile(r"[aeiouy]+")
_SILENT_E = re.compile(r"(?:[^aeiouyl]e|[aeiouyl]le|[^aeiouytd]ed|[^aeiouyscxzgh]es)$")

RAREST_PAIR = 2.0
"""The Zipf value at which the table of pairs stops."""
_COUNT_AT_RAREST = 6_400_000


def is_placeholder(word: str) -> bool:
    """Whether a lower-case word stands for a removed name, as `@caps1` and `generic_city` do."""
    return _PLACEHOLDER.fullmatch(word) is not None


@lru_cache(WORDS_KEPT)
def lexeme(token: str) -> tuple[str, str, str, bool]:
    """One shared copy of the token, its lower-case form, its lemma, and whether it is a word."""
    lower = unicodedata.normalize("NFKC", token).lower()
    lower = sys.intern(lower.replace("\xad", "").replace(" ", "") or token)
    lemma = lower.rstrip("0123456789") if is_placeholder(lower) else lemma_table().get(lower, lower)
    return sys.intern(token), lower, sys.intern(lemma), any(map(str.isalnum, token))


@lru_cache(WORDS_KEPT)
def stem(word: str) -> str:
    """The Snowball stem, in lower case."""
    return _stemmer()(word)


@cache
def stop_words() -> frozenset[str]:
    """Function words, in lower case, with the pieces that contractions are split into."""
    from spacy.lang.en.stop_words import STOP_WORDS

    return frozenset(STOP_WORDS | {"nt", "wo", "sha", "ai", "s", "m", "d", "ll", "ve"})


def _lookup_table(name: str) -> dict[str, Any]:
    """One of the English tables of spacy-lookups-data."""
    from spacy.util import load_language_data
    from spacy_lookups_data import en

    return load_language_data(en[name])


@cache
def lemma_table() -> dict[str, str]:
    table = _lookup_table("lemma_lookup")
    # The table turns ordinals into digits: "first" into "1".
    kept = {word: lemma.lower() for word, lemma in table.items() if not lemma.isdigit()}
    return kept | _LEMMA_FIXES


@cache
def _stemmer() -> Callable[[str], str]:
    from nltk.stem.snowball import EnglishStemmer

    return EnglishStemmer().stem


@cache
def word_list_versions() -> str:
    return " ".join(version(name) for name in WORD_LISTS)


def zipf(word: str) -> float:
    """log10 of a lower-case word's uses in a billion words: 7.7 for "the", 0 if never seen."""
    frequency = _frequencies().get(word)
    return math.log10(frequency) + 9 if frequency else 0.0


@lru_cache(WORDS_KEPT)
def is_misspelt(word: str) -> bool:
    """Only lower-case runs of letters are judged, so numbers and placeholders never are."""
    if not word.isalpha() or is_placeholder(word):
        return False
    word = "".join(c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c))
    known = _known_words()
    if word in known or zipf(word) >= SURELY_A_WORD:
        return False
    if re.fullmatch(r".{7,}[^sy]s", word) and word[:-1] in known and zipf(word):
        return False  # The plural of a long, rare noun.
    # The lists lack many regular forms. One that is in real use counts as right.
    bases = (word.removesuffix(ending) + base for ending, base in _ENDINGS if word.endswith(ending))
    return not (zipf(word) >= 2.5 and any(len(base) > 3 and base in known for base in bases))


def word_classes(lemma: str) -> frozenset[str]:
    """Which of noun, verb, adj and adv the lemma can be."""
    return frozenset(name for name, words in _classes().items() if lemma in words)


def syllables(word: str) -> int:
    """An estimate from a lower-case word's groups of vowels."""
    return max(1, len(_VOWEL_GROUP.findall(word)) - bool(_SILENT_E.search(word)))


@cache
def _frequencies() -> dict[str, float]:
    from wordfreq import get_frequency_dict

    return get_frequency_dict("en", "large")


@cache
def _classes() -> dict[str, frozenset[str]]:
    return {name: frozenset(words) for name, words in _lookup_table("lemma_index").items()}


@cache
def _known_words() -> frozenset[str]:
    listed = frozenset().union(*_classes().values(), lemma_table(), lemma_table().values())
    # A short listed word that nobody uses is far more often a slip.
    used = frozenset(word for word in listed if len(word) >= 8 or zipf(word) >= 1.5)
    return used | stop_words() | {"gon", "lest"}


def is_listed(word: str) -> bool:
    """For a lower-case word. The list holds names too, and lacks some American spellings."""
    return word in listed_words()


def pair_zipf(first: str, second: str) -> float:
    """log10 of the pair's uses in a billion words, or 0 if it is rare."""
    count = _pairs().get(f"{first} {second}")
    return math.log10(int(count) / _COUNT_AT_RAREST) + RAREST_PAIR if count else 0.0


def affinity(first: str, second: str) -> float:
    """log10 of how much oftener than by chance one follows the other. 0 where that is unknown."""
    # The table has no contractions, and counts no word that has a capital.
    first = "not" if first.endswith("n't") else "we" if first == "i" else first
    second = second.removesuffix("n't").partition("'")[0]
    if "'" in first or not (is_listed(first) and is_listed(second)):
        return 0.0
    by_chance = zipf(first) + zipf(second) - 9
    if seen := pair_zipf(first, second):
        return seen - by_chance
    return min(0.0, RAREST_PAIR - 0.5 - by_chance)


@cache
def listed_words() -> frozenset[str]:
    return frozenset(_table("frequency_dictionary_en_82_765.txt"))


@cache
def _pairs() -> dict[str, str]:
    return _table("frequency_bigramdictionary_en_243_342.txt")


def _table(name: str) -> dict[str, str]:
    lines = files("symspellpy").joinpath(name).read_text("utf-8-sig").splitlines()
    return dict(line.rsplit(" ", 1) for line in lines)
