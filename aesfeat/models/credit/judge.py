"""Which sentences of an essay add nothing, and how disordered the rest are."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

import numpy as np
from scipy import sparse
from scipy.special import expit

from aesfeat.corpora.corpus import Prompt
from aesfeat.featurizers.base import Batch, Featurizer, Matrix
from aesfeat.models.credit.evidence import Evidence, evidence, word_vectors
from aesfeat.models.credit.meaning import Meaning
from aesfeat.models.credit.sentences import sentences
from aesfeat.models.scores import REASONS, Discounted
from aesfeat.support.state import State
from aesfeat.text.encoder import Encoder

# Every sentence is compared with every other, and offsets are cached as float32.
MOST_SENTENCES, MOST_CHARACTERS = 2000, 1_000_000
TOO_FEW_TO_ORDER, ENOUGH_TO_ORDER = 10, 18
DOUBTFUL_FLOW = 0.5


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
