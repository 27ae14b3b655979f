"""An essay as sentences of plain, rightly spelt words, in which `i` is always the writer."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache

from aesfeat.models.wellbeing.lists import joined, usual_forms
from aesfeat.text.analysis import plain
from aesfeat.text.lexicon import WORDS_KEPT, zipf

LONGEST_SENTENCE, OVERLAP = 30, 15
"""In words. Text without stops is read in overlapping pieces."""
SURELY_MEANT, GUESSES, LONGEST_WORD = 3.3, 12_000, 20
# A guess's odds are its Zipf value, less EDIT for each changed letter, plus the others.
EDIT, SAME_SOUND, SAME_START = 2.0, 1.5, 0.5

_WORD = re.compile(r"@?[^\W_]+(?:'[^\W_]+)?")
_SENTENCE = re.compile(r"\S(?:[^.!?\n]|\n(?=[a-z]))*[.!?]*[\"')]*")
_QUOTATION = re.compile(r'(?<!\w)"[^"\s][^"\n]{0,400}"(?!\w)|(?<![\w\'])\'\w[^"\n]{8,200}?\'(?!\w)')
_OWN_WORDS = re.compile(
    r"\bi (?:\w+ ){0,3}(?:sa(?:y|id)|t(?:ell|old)|th(?:ink|ought)|wr[io]te|whisper|text|typed)"
    r"|\bmy (?:head|mind|brain|diary|journal)\b",
    re.IGNORECASE,
)
_SPEAKER_WITHIN = 40
_AS_ANOTHER = {"i": "he", "me": "him", "my": "his", "myself": "himself"}
_AS_ANOTHER |= {"we": "they", "us": "them", "our": "their"}
_SOUNDS = [
    (re.compile(written), spoken)
    for written, spoken in {
        r"ph": "f",
        r"c(?=[eiy])|z": "s",
        r"ck|c(?!h)|q": "k",
        r"(?<=[aeiou])gh|^k(?=n)|^w(?=r)|(?<=w)h": "",
        r"(?<=.)[aeiouy]": "",
        r"(.)\1+": r"\1",
    }.items()
]


@dataclass(frozen=True)
class Sentence:
    start: int
    end: int
    words: tuple[str, ...]


def sentences(
    text: str, *, as_written: bool = False, longest: int = LONGEST_SENTENCE
) -> Iterator[Sentence]:
    """`as_written` keeps the `i` of someone who is quoted."""
    text = plain(text)
    quoted = [] if as_written else _bounds_of_others_words(text)
    for sentence in _SENTENCE.finditer(text):
        found = list(_WORD.finditer(text, *sentence.span()))
        for at in range(0, max(len(found) - OVERLAP, bool(found)), longest - OVERLAP):
            piece = found[at : at + longest]
            words: list[str] = []
            for match in piece:
                read = _read(match[0])
                if quoted and bisect_right(quoted, match.start()) % 2:
                    read = tuple(_AS_ANOTHER.get(word, word) for word in read)
                words += read
            start = piece[0].start() if at else sentence.start()
            is_last = piece[-1] is found[-1]
            end = sentence.start() + len(sentence[0].rstrip()) if is_last else piece[-1].end()
            yield Sentence(start, end, joined(words))


def _bounds_of_others_words(text: str) -> list[int]:
    """The start and end, in turn, of each quotation that the writer does not claim."""
    bounds: list[int] = []
    for quotation in _QUOTATION.finditer(text):
        start, end = quotation.span()
        before = text[max(start - _SPEAKER_WITHIN, 0) : start]
        around = f"{before} {text[end : end + _SPEAKER_WITHIN]}"
        if _WORD.search(around) and not _OWN_WORDS.search(around):
            bounds += (start, end)
    return bounds


@lru_cache(WORDS_KEPT)
def _read(written: str) -> tuple[str, ...]:
    word = unicodedata.normalize("NFKD", written).encode("ascii", "ignore").decode().lower()
    for spelling in (word, word.replace("'", "")):
        if spelling in usual_forms():
            return usual_forms()[spelling]
    word = _respelt(word.partition("'")[0])
    return usual_forms().get(word) or tuple(word.split()) or ("@",)


def _respelt(word: str) -> str:
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    if word.endswith("in") and len(word) > 3 and zipf(word + "g") > zipf(word) + 0.5:
        return word + "g"
    if not word.isalpha() or not 2 < len(word) <= LONGEST_WORD or zipf(word) >= SURELY_MEANT:
        return word
    sound = _sound(word)
    near = process.extract(
        word, _guesses(), scorer=OSA.distance, score_cutoff=1 + (len(word) > 4), limit=None
    )
    odds = {word: zipf(word) + 1.5 if zipf(word) else -1}
    for guess in [*(guess for guess, _, _ in near), *_by_sound().get(sound, ())]:
        odds.setdefault(
            guess,
            min(zipf(guess), 5.5)
            - EDIT * OSA.distance(word, guess)
            + SAME_SOUND * (_sound(guess) == sound)
            + SAME_START * (guess[0] == word[0]),
        )
    return max(odds, key=odds.__getitem__)


@lru_cache(WORDS_KEPT)
def _sound(word: str) -> str:
    for written, spoken in _SOUNDS:
        word = written.sub(spoken, word)
    return word


@cache
def _guesses() -> list[str]:
    from wordfreq import top_n_list

    return sorted(filter(str.isalpha, top_n_list("en", GUESSES)))


@cache
def _by_sound() -> dict[str, list[str]]:
    words: dict[str, list[str]] = {}
    for word in _guesses():
        words.setdefault(_sound(word), []).append(word)
    return words
