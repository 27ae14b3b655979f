"""Training data that PANN makes up: CNAA's concatenated essays and CST's counterfactuals."""

from collections.abc import Sequence

import numpy as np

from aesfeat.scorers.pann.network import alone
from aesfeat.scorers.pann.trainer import Contrasts

REDUCTION_MEAN, REDUCTION_SPREAD = 0.4, 1.0
SLACK = 1e-9
PROMPT_REPLACED = 0.5
COPY_REPLACED = (0.2, 0.3, 0.5)
PRE_SCORE_FACTORS = (1.1, 1.0, 0.9)
SCRAMBLES = 2
"""Scrambled versions of each prompt, which its essays share."""


def grades(scores: np.ndarray, low: float, high: float) -> np.ndarray:
    """1 for a high score, -1 for a low one, and otherwise 0."""
    return np.select([scores >= high - SLACK, scores <= low + SLACK], [1, -1])


def contrasts(
    scores: np.ndarray,
    prompt: np.ndarray,
    sees_essay: np.ndarray,
    prompt_texts: Sequence[int],
    thresholds: tuple[float, float],
    random: np.random.Generator | None,
) -> Contrasts | None:
    """The high and low essays and, given `random`, concatenations; None if either kind is absent.

    Texts are numbered essays first, then the prompts whose numbers are `prompt_texts`.
    """
    grade = grades(scores, *thresholds)
    is_high, originals = grade > 0, np.flatnonzero((grade != 0) & sees_essay.any(0))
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
    grade = grades(reduced, *thresholds)
    joined = joined[grade != 0]
    source = np.concatenate([prompt, prompt_texts]).astype(int)
    either = joined[np.arange(len(joined)), random.integers(2, size=len(joined))]
    sees_prompt = np.array([np.bincount(prompt, seen) > 0 for seen in sees_essay])
    sees_text = np.hstack([sees_essay, sees_prompt[:, list(prompt_texts)]])
    return Contrasts(
        np.vstack([texts, joined]),
        len(originals),
        np.concatenate([labels, grade[grade != 0] > 0]),
        np.concatenate([content, source[either]]),
        np.hstack([visible, sees_text[:, joined].all(-1)]),
    )


def counterfactuals(
    wordings: Sequence[np.ndarray], prompt: np.ndarray, words: int, random: np.random.Generator
) -> tuple[list[tuple[np.ndarray, list[np.ndarray]]], np.ndarray]:
    """Scrambled prompts, each with three copies of it, and each essay's three rows among those.

    PA-net reads such a copy in the essay's place, while all else still reads the essay.
    """
    made = []
    for tokens in (tokens for tokens in wordings for _ in range(SCRAMBLES)):
        scrambled = scramble(tokens, PROMPT_REPLACED, words, random)
        made.append((scrambled, [scramble(scrambled, s, words, random) for s in COPY_REPLACED]))
    version = prompt * SCRAMBLES + random.integers(SCRAMBLES, size=len(prompt))
    return made, version[:, None] * len(COPY_REPLACED) + np.arange(len(COPY_REPLACED))


def pre_scores(scores: np.ndarray) -> np.ndarray:
    """From (members, essays), in the order of `counterfactuals`."""
    return (scores[..., None] * PRE_SCORE_FACTORS).reshape(len(scores), -1).clip(0, 1)


def scramble(
    tokens: np.ndarray, share: float, words: int, random: np.random.Generator
) -> np.ndarray:
    """A copy with `share` of the tokens replaced by random ones of the vocabulary's `words`."""
    places = random.permutation(len(tokens))[: round(share * len(tokens))]
    copy = tokens.copy()
    copy[places] = random.integers(words, size=len(places))
    return copy
