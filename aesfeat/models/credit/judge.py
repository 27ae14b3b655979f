"""Which sentences of an essay add nothing, and how disordered the rest are.

Each sentence gives evidence for each reason, about as log odds. The numbers were chosen on
development padding, to catch most of it and little genuine writing.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit

from aesfeat.corpora.corpus import Prompt
from aesfeat.featurizers.base import Batch, Featurizer, Matrix
from aesfeat.models.credit.sentences import (
    Kind,
    Meaning,
    Word,
    general_stems,
    sentences,
    unit,
    words_of,
)
from aesfeat.models.scores import REASONS, Discounted
from aesfeat.support.state import State
from aesfeat.text.encoder import Encoder
from aesfeat.text.repeats import runs, shared

# Every sentence is compared with every other, and offsets are cached as float32.
MOST_SENTENCES, MOST_CHARACTERS = 2000, 1_000_000
TOO_FEW_TO_ORDER, ENOUGH_TO_ORDER = 10, 18
DOUBTFUL_FLOW = 0.5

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


@dataclass(frozen=True)
class Verdict:
    suspects: Mapping[Discounted, float] = field(default_factory=dict)
    """In order, each sentence with each reason that holds, and the essay's evidence to spare."""
    disorder: float = 0.0
    """From 0 to 1."""

    def as_row(self) -> np.ndarray:
        """The first cells of a sparse row. Each is raised by 1, since a 0 would not be stored."""
        cells = [self.disorder]
        for found, strength in self.suspects.items():
            cells += [found.start, found.stop, list(REASONS).index(found.reason), strength]
        return 1 + np.array(cells)

    @classmethod
    def from_row(cls, row: Matrix) -> "Verdict":
        suspects = {
            Discounted(int(start), int(stop), list(REASONS)[int(reason)]): strength
            for start, stop, reason, strength in (row.data[1:].reshape(-1, 4) - 1).tolist()
        }
        return cls(suspects, float(row.data[0] - 1))

    def strength(self, reason: str) -> float:
        return max((x for found, x in self.suspects.items() if found.reason == reason), default=0)


class Evidence(NamedTuple):
    reason: str
    values: np.ndarray
    each_passage: float
    """What neighbouring sentences must add up to, to be discounted together."""
    in_all: float = 0.0
    """What an essay's passages must have to spare in all, before any is discounted."""


class WordJudge(Featurizer):
    """Verdicts as rows, which gives them the cache and the workers. They learn from no essay."""

    name = "credit-verdicts"
    version = 3

    def columns(self, batch: Batch, state: State) -> Sequence[str]:
        return _columns()

    def measure(self, batch: Batch, state: State) -> Matrix:
        rows = sparse.lil_matrix((len(batch), len(_columns())))
        for at, verdict in enumerate(self.verdicts(batch)):
            row = verdict.as_row()
            rows[at, : len(row)] = row
        return rows

    def verdicts(self, batch: Batch) -> Iterator[Verdict]:
        encoder = batch.encoder if self.needs_encoder else None
        return (judge(text, batch.prompt, encoder) for text in batch.texts)


class MeaningJudge(WordJudge):
    needs_encoder = True

    def cache_tag(self, encoder: Encoder) -> str:
        return f"{encoder.device.partition(':')[0]} {encoder.precision}"


def judge(text: str, prompt: Prompt, encoder: Encoder | None = None) -> Verdict:
    """Without the sentence encoder, by words alone."""
    found = sentences(text[:MOST_CHARACTERS])[:MOST_SENTENCES]
    if not found:
        return Verdict()
    words, texts = [s.words for s in found], [text[s.start : s.stop] for s in found]
    meaning = Meaning.of(texts, prompt.text, encoder) if encoder else None
    strengths = np.zeros((len(found), len(REASONS)))
    for sign in evidence(words, prompt, meaning):
        column = strengths[:, list(REASONS).index(sign.reason)]
        np.maximum(column, passages(sign).round(1), out=column)
    suspects = {
        Discounted(found[row].start, found[row].stop, list(REASONS)[at]): strengths[row, at]
        for row, at in np.argwhere(strengths)
    }
    vectors = meaning.vectors if meaning else word_vectors(words)
    return Verdict(suspects, disorder(vectors[~strengths.any(axis=1)]))


def passages(sign: Evidence) -> np.ndarray:
    """Choose the sentences whose evidence, less a price for each stretch, adds up to the most.

    Each of them gets what that sum has to spare, and the others 0.
    """
    outside, inside = 0.0, -np.inf
    was_inside = []
    for value in sign.values.tolist():
        entering = outside - sign.each_passage
        was_inside.append((inside > outside, inside > entering))
        outside, inside = max(outside, inside), max(inside, entering) + value
    chosen = np.zeros(len(was_inside), dtype=bool)
    is_inside = inside > outside
    for row in reversed(range(len(chosen))):
        chosen[row] = is_inside
        is_inside = was_inside[row][is_inside]
    return chosen * max(0.0, max(outside, inside) - sign.in_all)


def disorder(vectors: np.ndarray) -> float:
    """Near 1 where a long essay's sentences follow each other no better than by chance."""
    if len(vectors) <= TOO_FEW_TO_ORDER:
        return 0.0
    sureness = np.interp(len(vectors), (TOO_FEW_TO_ORDER, ENOUGH_TO_ORDER), (0, 1))
    return round(float(sureness * expit(2 * (DOUBTFUL_FLOW - flow(vectors)))), 2)


def flow(vectors: np.ndarray) -> float:
    """By how many standard errors neighbours are more alike than in a shuffle of the sentences."""
    count = len(vectors)
    others = ~np.eye(count, dtype=bool)
    alike = vectors @ vectors.T * others
    usual = alike.sum(axis=1) / (count - 1)
    alike -= usual + usual[:, None]
    alike -= alike[others].mean()
    return float(np.diag(alike, 1).mean() * np.sqrt(count - 1) / (alike[others].std() + 1e-6))


@cache
def _columns() -> tuple[str, ...]:
    return tuple(map(str, range(1 + 4 * MOST_SENTENCES * len(REASONS))))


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
