"""What a batch shows of its prompt: the words that its better essays have in common."""

import re
from collections.abc import Sequence

import numpy as np

from aesfeat.corpora.corpus import Corpus
from aesfeat.scorers.assignments import asks_for_a_short_answer
from aesfeat.stats.spread import FLAT, correlation, standardised
from aesfeat.text.lexicon import stop_words

STEM_LETTERS = 5
ESSAYS_FOR_HALF_WEIGHT = 30
PRIOR_PROMPTS = 0.5
"""The belief that consensus says nothing counts for about this many source prompts."""
USUAL_VARIANCE = 0.2


def consensus(texts: Sequence[str], raw: np.ndarray) -> np.ndarray:
    """How many of those words each essay has, beyond what its raw score would lead one to expect.

    The mean is 0 and the spread at most 1. It fades in a small batch.
    """
    from sklearn.feature_extraction.text import HashingVectorizer

    quality = standardised(raw)
    uses = HashingVectorizer(analyzer=_stems, binary=True, norm=None).transform(texts)
    # An essay has no say in the worth of its own words.
    worth = uses @ (uses.T @ quality) - quality * uses.getnnz(axis=1)
    covered = standardised(np.sqrt(worth.round(6).clip(min=0)))
    beyond = covered - correlation(covered, quality) * quality
    return beyond * len(raw) / (len(raw) + ESSAYS_FOR_HALF_WEIGHT)


def fit_weight(held_out: Corpus, raw: np.ndarray) -> float:
    """The weight of consensus beside a standardised raw score, on held-out short answers.

    Those are rated on the points that they make. On whole essays, it helps one prompt and harms
    the next, so only anchors can show its weight.
    """
    gains, squares = 0.0, PRIOR_PROMPTS * USUAL_VARIANCE
    for name, rows in held_out.rows_by_prompt().items():
        human = standardised(held_out.human[rows])
        agreement = correlation(human, raw[rows])
        if asks_for_a_short_answer(held_out.prompts[name]) and agreement > FLAT:
            beyond = consensus([held_out.essays[row].text for row in rows], raw[rows])
            gains, squares = gains + np.mean(beyond * human), squares + agreement * beyond.var()
    return float(np.clip(gains / squares, 0, 1))


def _stems(text: str) -> set[str]:
    words = set(re.findall(r"[^\W\d_]+", text.lower())) - stop_words()
    return {word[:STEM_LETTERS] for word in words}
