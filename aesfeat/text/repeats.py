"""Runs of words that a text has used before, or shares with another."""

import re
import unicodedata
from collections.abc import Sequence, Set

import numpy as np

_LOOK_ALIKES = str.maketrans(
    "аеорсухіјѕԁһӏАВЕКМНОРСТХІЈЅοανιρυΑΒΕΖΗΙΚΜΝΟΡΤΥΧı’",
    "aeopcyxijsdhlABEKMHOPCTXIJSoavipuABEZHIKMNOPTYXi'",
)
_MARKS = re.compile(r"[\u0300-\u036f\xad\u200b-\u200f\u2060\ufeff]")


def plain_letters(text: str) -> str:
    """In lower case, without the accents, invisible marks and look-alikes that hide a copy."""
    return _MARKS.sub("", unicodedata.normalize("NFKD", text).translate(_LOOK_ALIKES).casefold())


def runs(words: Sequence[str], length: int) -> list[tuple[str, ...]]:
    """Every `length` words in a row."""
    return list(zip(*(words[offset:] for offset in range(length)), strict=False))


def repeated(words: Sequence[str], length: int) -> np.ndarray:
    """Which words lie in a run of `length` that has occurred before."""
    # Runs that are equal agree at five places, which is far cheaper to rule out.
    places = (words[(length - 1) * step // 4 :] for step in range(5))
    if len(set(zip(*places, strict=False))) > len(words) - length:
        return np.zeros(len(words), dtype=bool)
    first: dict[tuple[str, ...], int] = {}
    again = [first.setdefault(run, at) != at for at, run in enumerate(runs(words, length))]
    return _covered(again, len(words), length)


def shared(words: Sequence[str], others: Set[tuple[str, ...]], length: int) -> np.ndarray:
    """Which words lie in a run of `length` that is among `others`."""
    return _covered([run in others for run in runs(words, length)], len(words), length)


def _covered(starts: list[bool], size: int, length: int) -> np.ndarray:
    if not any(starts):
        return np.zeros(size, dtype=bool)
    return np.convolve(starts, np.ones(length)) > 0
