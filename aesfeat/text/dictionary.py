"""How common an English word is, whether it is spelt right, and what class it can belong to.

Frequencies come from wordfreq, and word lists from WordNet by way of spacy-lookups-data.
"""

import math
import re
import unicodedata
from functools import cache, lru_cache
from importlib.metadata import version

from aesfeat.text.lexicon import WORDS_KEPT, is_placeholder, lemma_table, lookup_table, stop_words

WORD_LISTS = ("nltk", "spacy", "spacy-lookups-data", "wordfreq")
"""The libraries whose data can change what a fitted model measures."""
# Web text holds misspellings too, but hardly any is as common as this.
SURELY_A_WORD = 3.7
_ENDINGS = (("s", ""), ("ies", "y"), ("ly", ""), ("ness", ""), ("er", ""), ("ing", "e"))
_VOWEL_GROUP = re.compile(r"[aeiouy]+")
_SILENT_E = re.compile(r"(?:[^aeiouyl]e|[aeiouyl]le|[^aeiouytd]ed|[^aeiouyscxzgh]es)$")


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
    return {name: frozenset(words) for name, words in lookup_table("lemma_index").items()}


@cache
def _known_words() -> frozenset[str]:
    listed = frozenset().union(*_classes().values(), lemma_table(), lemma_table().values())
    # A short listed word that nobody uses is far more often a slip.
    used = frozenset(word for word in listed if len(word) >= 8 or zipf(word) >= 1.5)
    return used | stop_words() | {"gon", "lest"}
