"""For each reason, how strongly each sentence of an essay speaks for it, about as log odds.

The numbers were chosen on development padding, to catch most of it and little genuine writing.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from aesfeat.corpora.corpus import Prompt
from aesfeat.models.credit.meaning import Meaning, unit
from aesfeat.models.credit.sentences import Kind, Word, general_stems, words_of
from aesfeat.text.repeats import runs, shared

Words = Sequence[list[Word]]
"""Each sentence's words."""

STRONGEST = 4.0
"""The most that one sentence's meaning can say, so that it never decides alone."""
FUNCTION_WEIGHT = 0.4
COPIED_RUN = 4
_QUOTATION = re.compile(r'["“]([^"“”]{40,})["”]')
# What a word of each `Kind` says for a list without grammar, and for words that nobody would use.
FOR_A_LIST = np.array([-2.5, 0.6, 0.6, 0.4, 0.3, 0.6, 0.4])
FOR_NONSENSE = np.array([-0.5, -0.1, 0.4, 0.75, 0.0, 1.8, 16.0])


class Evidence(NamedTuple):
    reason: str
    values: np.ndarray
    each_passage: float
    """What neighbouring sentences must add up to, to be discounted together."""
    in_all: float = 0.0
    """What an essay's passages must have to spare in all, before any is discounted."""


def evidence(words: Words, prompt: Prompt, meaning: Meaning | None) -> Iterator[Evidence]:
    """A sentence is given the first reason that holds."""
    lengths = np.array([len(sentence) for sentence in words])
    weight = np.sqrt(lengths.clip(max=30) / 15)
    asked = _stems(prompt.text)

    pasted = 12 * (_copied(words, prompt.text) - 0.7) * weight
    # What the prompt quotes, an essay may quote too. It is cut only amid the prompt's own words.
    is_quotation = _copied(words, " ".join(_QUOTATION.findall(prompt.text))) > 0.5
    yield Evidence("copies-prompt", np.where(is_quotation, 0, pasted), 4)
    # Answers to a reading are meant to quote it, so only a long stretch is too much.
    yield Evidence("copies-prompt", (_copied(words, prompt.source) - 0.8) * lengths, 14)

    again = 13 * (_closest_earlier(word_vectors(words)) - 0.57)
    if meaning:
        again = np.maximum(again, 14 * (_closest_earlier(meaning.vectors) - 0.8))
    yield Evidence("repeats", again * weight, 2, 10)

    kinds = _kinds(words, asked | _stems(prompt.source))
    yield Evidence("no-language", kinds @ FOR_A_LIST, 5.5)
    yield Evidence("no-language", kinds @ FOR_NONSENSE, 6)

    general, own = _general_and_own(words, asked) / (lengths + 4)
    if meaning is None:
        of_task = np.array([_task_words(sentence, asked) for sentence in words]) / (lengths + 4)
        yield Evidence("stock", _capped(18 * general - 20 * (own + of_task) - 2.5) * weight, 6)
        return
    on_topic = _on_topic(meaning, weight)
    stock = 5 * meaning.stock + 10 * general - 15 * on_topic - 0.2
    yield Evidence("stock", _capped(stock) * weight, 2.5, 1.5)
    yield Evidence("empty", _capped(5 * meaning.empty - 18 * own - 0.4) * weight, 3)
    yield Evidence("off-topic", _capped(20 * (0.17 - on_topic)) * weight, 3.2)


def word_vectors(words: Words) -> np.ndarray:
    """Unit vectors with a column for each stem in the essay."""
    columns: dict[str, int] = {}
    cells = [
        (row, columns.setdefault(word.stem, len(columns)), word.kind == Kind.FUNCTION)
        for row, sentence in enumerate(words)
        for word in sentence
    ]
    vectors = np.zeros((len(words), len(columns)), dtype=np.float32)
    for row, column, is_function in cells:
        vectors[row, column] = FUNCTION_WEIGHT if is_function else 1.0
    return unit(vectors)


def _capped(values: np.ndarray) -> np.ndarray:
    return values.clip(-STRONGEST, STRONGEST)


def _closest_earlier(vectors: np.ndarray) -> np.ndarray:
    return np.tril(vectors @ vectors.T, -1).max(axis=1)


@lru_cache(64)
def _stems(text: str) -> frozenset[str]:
    return frozenset(word.stem for word in words_of(text))


@lru_cache(64)
def _runs(text: str) -> frozenset[tuple[str, ...]]:
    return frozenset(runs([word.stem for word in words_of(text)], COPIED_RUN))


def _copied(words: Words, original: str) -> np.ndarray:
    """The share of each sentence that stands in the original."""
    known = _runs(original)
    stems = ([word.stem for word in sentence] for sentence in words)
    return np.array([shared(sentence, known, COPIED_RUN).mean() for sentence in stems])


def _kinds(words: Words, given: frozenset[str]) -> np.ndarray:
    """Each sentence's count of each kind. No word of the task is rare or unknown."""
    counts = np.zeros((len(words), len(Kind)))
    for row, sentence in enumerate(words):
        for stem, kind in sentence:
            counts[row, min(kind, Kind.COMMON) if stem in given else kind] += 1
    return counts


def _task_words(sentence: list[Word], asked: frozenset[str]) -> int:
    return sum(word.kind != Kind.FUNCTION and word.stem in asked for word in sentence)


def _general_and_own(words: Words, asked: frozenset[str]) -> np.ndarray:
    """Each sentence's words that fit any topic, and its share of those that the writer brought."""
    general = general_stems()
    content = [
        [word.stem for word in sentence if word.kind not in (Kind.FUNCTION, Kind.NAME_OR_NUMBER)]
        for sentence in words
    ]
    brought = [sorted(set(stems) - general - asked) for stems in content]
    uses = Counter(stem for stems in brought for stem in stems)
    return np.array(
        [
            [sum(stem in general for stem in stems) for stems in content],
            [sum(1 / uses[stem] for stem in stems) for stems in brought],
        ]
    )


def _on_topic(meaning: Meaning, weight: np.ndarray) -> np.ndarray:
    """Each sentence's likeness to the prompt and to the half of the essay that is nearest to it."""
    vectors, prompt = meaning.vectors, meaning.prompt
    nearness = vectors @ (prompt + 0.3 * unit(vectors.sum(axis=0)))
    nearness -= meaning.stock.clip(min=0)  # Or padding in a short essay would vouch for itself.
    weight = weight * (nearness >= np.median(nearness)) * nearness.clip(min=0.05) ** 2
    core = vectors * weight[:, None]
    topics = unit(unit(core.sum(axis=0) - core) + 0.5 * prompt)
    return (vectors * topics).sum(axis=1)
