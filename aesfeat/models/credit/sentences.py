"""An essay as the stretches that are judged one by one, and their words."""

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import cache, lru_cache
from itertools import groupby, pairwise
from typing import NamedTuple

from aesfeat.models.credit.wording import lines
from aesfeat.text.analysis import analyse
from aesfeat.text.lexicon import WORDS_KEPT, is_misspelt, lexeme, stem, stop_words, zipf
from aesfeat.text.repeats import plain_letters

LONGEST_SENTENCE = 60
SHORTEST_LIST = 10
RARE_ZIPF, OBSCURE_ZIPF = 4.0, 3.0
"""Good prose is full of words between the two, such as `statute` and `ambiguous`."""
LONGEST_WORD = 40
# Accents and invisible characters may stand inside a word.
_WORD = re.compile(r"@?[^\W_](?:[^\W_]|[\u0300-\u036f\xad\u200b-\u200f\u2060\ufeff'’])*")


class Kind(IntEnum):
    FUNCTION = 0
    COMMON = 1
    RARE = 2
    UNKNOWN = 3
    NAME_OR_NUMBER = 4
    OBSCURE = 5
    TOO_LONG = 6


class Word(NamedTuple):
    stem: str
    kind: Kind


class Sentence(NamedTuple):
    start: int
    stop: int
    words: list[Word]


def sentences(text: str) -> list[Sentence]:
    """Those that hold a word. A list of words stands alone, and a run-on is cut up."""
    found = []
    for start, stop in analyse(text).sentence_spans:
        matches = list(_WORD.finditer(text, start, stop))
        words = [word(match[0]) for match in matches]
        cuts = [*_cuts(words), len(words)]
        edges = [start, *(matches[cut].start() for cut in cuts[1:-1]), stop]
        for (a, b), (left, right) in zip(pairwise(cuts), pairwise(edges), strict=False):
            found.append(Sentence(left, left + len(text[left:right].rstrip()), words[a:b]))
    return found


def words_of(text: str) -> list[Word]:
    return list(map(word, _WORD.findall(text)))


@lru_cache(WORDS_KEPT)
def word(written: str) -> Word:
    visible = plain_letters(written)
    base = visible.removesuffix("n't").partition("'")[0] or visible
    lemma = lexeme(base)[2]
    if base in stop_words():
        kind = Kind.FUNCTION
    elif not base.isalpha():
        kind = Kind.NAME_OR_NUMBER
    elif len(base) > LONGEST_WORD:
        kind = Kind.TOO_LONG
    elif is_misspelt(base):
        kind = Kind.UNKNOWN
    elif (usage := max(zipf(base), zipf(lemma))) < RARE_ZIPF:
        kind = Kind.OBSCURE if usage < OBSCURE_ZIPF else Kind.RARE
    else:
        kind = Kind.COMMON
    return Word(stem(lemma), kind)


@cache
def general_stems() -> frozenset[str]:
    """Of words that fit an essay on any topic, such as `aspect` and `important`."""
    return frozenset(found.stem for found in words_of(" ".join(lines("general-words"))))


def _cuts(words: list[Word]) -> Iterator[int]:
    edges, at = {0, len(words)}, 0
    for is_function, run in groupby(found.kind == Kind.FUNCTION for found in words):
        length = len(list(run))
        if not is_function and length >= SHORTEST_LIST:
            edges |= {at, at + length}
        at += length
    for first, last in pairwise(sorted(edges)):
        parts = -(-(last - first) // LONGEST_SENTENCE)
        yield from (first + (last - first) * part // parts for part in range(parts))
