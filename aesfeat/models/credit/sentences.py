"""An essay as the sentences that are judged one by one: their words, and what they mean."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cache, lru_cache
from importlib.resources import files
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from aesfeat.text.analysis import analyse
from aesfeat.text.encoder import Encoder
from aesfeat.text.encoder.loaded import ENCODERS_KEPT
from aesfeat.text.lexicon import WORDS_KEPT, is_misspelt, lexeme, stem, stop_words, zipf
from aesfeat.text.repeats import plain_letters

LONGEST_SENTENCE = 60
SHORTEST_LIST = 10
RARE_ZIPF, OBSCURE_ZIPF = 4.0, 3.0
"""Good prose is full of words between the two, such as `statute` and `ambiguous`."""
LONGEST_WORD = 40
# Accents and invisible characters may stand inside a word.
_WORD = re.compile(r"@?[^\W_](?:[^\W_]|[\u0300-\u036f\xad\u200b-\u200f\u2060\ufeff'’])*")

SENTENCE_TOKENS, PROMPT_TOKENS = 30, 126
"""How many are read. A long sentence's beginning tells enough, and reading is the main cost."""
TOPICS_FOR_EACH_FRAME = 4
RIDGE = 2.0
PHRASING_LAYER = -3
"""It still shows how a thing is said. The last layer keeps little but the topic."""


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
    return frozenset(found.stem for found in words_of(" ".join(_lines("general-words"))))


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


@dataclass(frozen=True)
class Meaning:
    vectors: np.ndarray
    prompt: np.ndarray
    """Zeros where the prompt has no text."""
    stock: np.ndarray
    """For each sentence, about 1 if like the stock examples and -1 if like the substantive."""
    empty: np.ndarray
    """The same for the examples that name a topic and say nothing of it."""

    @classmethod
    def of(cls, texts: Sequence[str], prompt: str, encoder: Encoder) -> "Meaning":
        reader = _reader(encoder, encoder.fingerprint)
        phrasing, vectors = reader.vectors(texts)
        stock, empty = reader.stock(vectors), reader.empty(phrasing)
        return cls(vectors, reader.prompt_vector(prompt), stock, empty)


class _Reader:
    def __init__(self, encoder: Encoder) -> None:
        self.encoder = encoder
        self.prompt_vector = lru_cache(64)(self._prompt_vector)
        stock, substantive = self.vectors(_lines("stock")), self.vectors(_lines("substantive"))
        empty = self.vectors(list(_empty_sentences()))
        self.stock = _probe(np.vstack([stock[1], empty[1]]), substantive[1])
        self.empty = _probe(empty[0], substantive[0])

    def vectors(self, texts: Sequence[str], most: int = SENTENCE_TOKENS) -> np.ndarray:
        """(2, sentences, width): at the phrasing layer, and at the last."""
        windows = (self.encoder.windows(text)[0] for text in texts)
        read = [[opening, *ids[:most], closing] for opening, *ids, closing in windows]
        return unit(self.encoder.sentence_sums(read, (PHRASING_LAYER, -1)))

    def _prompt_vector(self, prompt: str) -> np.ndarray:
        return self.vectors([prompt], PROMPT_TOKENS)[1, 0] * bool(prompt.strip())


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)


@lru_cache(ENCODERS_KEPT)
def _reader(encoder: Encoder, fingerprint: str) -> _Reader:
    return _Reader(encoder)


def _empty_sentences() -> Iterator[str]:
    """Each frame with several topics, so that the probe learns the frames and not the topics."""
    topics = _lines("topics")
    for number, frame in enumerate(_lines("empty")):
        for turn in range(TOPICS_FOR_EACH_FRAME):
            yield frame.replace("X", topics[(number * TOPICS_FOR_EACH_FRAME + turn) % len(topics)])


def _probe(positive: np.ndarray, negative: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """A ridge regression that tells the two apart."""
    vectors = np.vstack([positive, negative]).astype(float)
    targets = np.repeat([1.0, -1.0], [len(positive), len(negative)])
    centred = vectors - vectors.mean(0)
    system = centred.T @ centred + RIDGE * np.eye(vectors.shape[1])
    weights = np.linalg.solve(system, centred.T @ targets)
    bias = targets.mean() - vectors.mean(0) @ weights
    return lambda others: others @ weights + bias


def _lines(name: str) -> list[str]:
    """Of a file of model-written examples: sentences that say nothing, or that say something."""
    return (files(__package__) / "wording" / f"{name}.txt").read_text(encoding="utf-8").splitlines()
