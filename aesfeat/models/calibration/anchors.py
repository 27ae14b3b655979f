"""Picking the essays that are most worth rating."""

import numpy as np

from aesfeat.models.base import Examples


def pick_anchors(examples: Examples, raw: np.ndarray | None, count: int, seed: int) -> np.ndarray:
    """The rows of `count` essays of one prompt, in order. Ratings are never read."""
    if count >= len(examples):
        return np.arange(len(examples))
    quality = np.array([len(text) for text in examples.corpus.texts]) if raw is None else raw
    strata = np.array_split(np.argsort(quality, kind="stable"), count)
    random = np.random.default_rng(seed)
    return np.sort([random.choice(stratum) for stratum in strata])
