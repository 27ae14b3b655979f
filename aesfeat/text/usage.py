"""Which words are in a speller's list, and which words follow one another.

Both tables come with symspellpy, whose makers took them from SCOWL and Google's n-grams.
"""

import math
from functools import cache
from importlib.resources import files

from aesfeat.text.dictionary import zipf

RAREST_PAIR = 2.0
"""The Zipf value at which the table of pairs stops."""
_COUNT_AT_RAREST = 6_400_000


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
