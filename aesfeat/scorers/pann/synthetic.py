"""Training data that PANN makes up: CNAA's concatenated essays and CST's counterfactuals."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from aesfeat.scorers.pann.readers import NO_TEXT, alone

REDUCTION_MEAN, REDUCTION_SPREAD = 0.4, 1.0
SLACK = 1e-9
PROMPT_REPLACED = 0.5
COPY_REPLACED = (0.2, 0.3, 0.5)
PRE_SCORE_FACTORS = (1.1, 1.0, 0.9)
SCRAMBLES = 2
"""Scrambled versions of each prompt, which its essays share."""


@dataclass(frozen=True)
class Contrasts:
    """CNAA's high and low texts: the original essays first, then the derived ones."""

    texts: np.ndarray
    """Rows of (first, second)."""
    originals: int
    is_high: np.ndarray
    content: np.ndarray
    visible: np.ndarray
    """(members, texts)"""


def grades(scores: np.ndarray, low: float, high: float) -> np.ndarray:
    """1 for a high score, -1 for a low one, and otherwise 0."""
    return np.select([scores >= high - SLACK, scores <= low + SLACK], [1, -1])


def contrasts(
    scores: np.ndarray,
    prompt: np.ndarray,
    sees_essay: np.ndarray,
    worded: Sequence[int],
    thresholds: tuple[float, float],
    random: np.random.Generator | None,
) -> Contrasts | None:
    """The high and low essays and, given `random`, concatenations; None if either kind is absent.

    Texts are numbered essays first, then the wordings of the prompts that are `worded`.
    """
    grade = grades(scores, *thresholds) * sees_essay.any(0)
    high, low, originals = (np.flatnonzero(mask) for mask in (grade > 0, grade < 0, grade))
    if not len(high) or not len(low):
        return None
    source = np.concatenate([prompt, worded]).astype(int)
    texts, grade, content = alone(originals), grade[originals], prompt[originals]
    if random:
        wordings = np.arange(len(scores), len(source))
        kinds = [(high, high), (high, low), (low, low), (originals, wordings)]
        count = -(-len(originals) // len(kinds))
        drawn = [[random.choice(part, count) for part in kind] for kind in kinds if len(kind[1])]
        joined = np.hstack(drawn).T
        # A prompt counts as an essay with no score of its own.
        best = np.pad(scores, (0, len(worded)))[joined].max(1)
        reduced = best - random.normal(REDUCTION_MEAN, REDUCTION_SPREAD, len(joined)).clip(min=0)
        texts, grade = np.vstack([texts, joined]), np.append(grade, grades(reduced, *thresholds))
        content = np.append(content, source[random.permuted(joined, axis=1)[:, 0]])
    sees_prompt = np.array([np.bincount(prompt, seen) > 0 for seen in sees_essay])
    sees_text = np.hstack([sees_essay, sees_prompt[:, list(worded)]])
    visible, kept = (sees_text[:, texts] | (texts == NO_TEXT)).all(-1), grade != 0
    return Contrasts(texts[kept], len(originals), grade[kept] > 0, content[kept], visible[:, kept])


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
