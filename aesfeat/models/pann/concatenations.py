"""CNAA's data: the high and low essays, and concatenations of them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from aesfeat.corpora.corpus import Corpus
from aesfeat.models.pann.tensors import Contrasts, alone

REDUCTION_MEAN, REDUCTION_SPREAD = 0.4, 1.0
SLACK = 1e-9


@dataclass(frozen=True)
class Thresholds:
    low: float
    high: float

    def is_high(self, scores: np.ndarray) -> np.ndarray:
        return scores >= self.high - SLACK

    def is_extreme(self, scores: np.ndarray) -> np.ndarray:
        return self.is_high(scores) | (scores <= self.low + SLACK)


def quality_levels(corpus: Corpus, unit: np.ndarray) -> np.ndarray:
    """Unit ratings; a three-level scale's middle is neither high nor low at any threshold."""
    three = np.array([corpus.prompts[e.prompt].known_scale.point_count == 3 for e in corpus])
    return np.where(three & (unit > 0) & (unit < 1), np.nan, unit)


def contrasts(
    scores: np.ndarray,
    prompt: np.ndarray,
    sees_essay: np.ndarray,
    prompt_texts: Sequence[int],
    thresholds: Thresholds,
    random: np.random.Generator | None,
) -> Contrasts | None:
    """The high and low essays and, given `random`, concatenations; None if either kind is absent.

    Texts are numbered essays first, then the prompts whose numbers are `prompt_texts`.
    """
    is_high = thresholds.is_high(scores)
    originals = np.flatnonzero(thresholds.is_extreme(scores) & sees_essay.any(0))
    high, low = originals[is_high[originals]], originals[~is_high[originals]]
    if not len(high) or not len(low):
        return None
    texts, labels = alone(originals), is_high[originals]
    content, visible = prompt[originals], sees_essay[:, originals]
    if random is None:
        return Contrasts(texts, len(originals), labels, content, visible)

    prompts = len(scores) + np.arange(len(prompt_texts))
    kinds = [(high, high), (high, low), (low, low), (originals, prompts)]
    count = -(-len(originals) // len(kinds))
    joined = np.vstack(
        [np.column_stack([random.choice(part, count) for part in k]) for k in kinds if len(k[1])]
    )
    # A prompt counts as an essay with no score of its own.
    best = np.pad(scores, (0, len(prompts)))[joined].max(1)
    reduced = best - random.normal(REDUCTION_MEAN, REDUCTION_SPREAD, len(joined)).clip(min=0)
    kept = thresholds.is_extreme(reduced)
    joined, reduced = joined[kept], reduced[kept]
    source = np.concatenate([prompt, prompt_texts]).astype(int)
    either = joined[np.arange(len(joined)), random.integers(2, size=len(joined))]
    sees_text = np.hstack([sees_essay, _sees_prompts(sees_essay, prompt)[:, list(prompt_texts)]])
    return Contrasts(
        np.vstack([texts, joined]),
        len(originals),
        np.concatenate([labels, thresholds.is_high(reduced)]),
        np.concatenate([content, source[either]]),
        np.hstack([visible, sees_text[:, joined].all(-1)]),
    )


def _sees_prompts(sees_essay: np.ndarray, prompt: np.ndarray) -> np.ndarray:
    """(members, prompts): whether a member learns from any essay of a prompt."""
    return np.array([np.bincount(prompt, seen) > 0 for seen in sees_essay])
