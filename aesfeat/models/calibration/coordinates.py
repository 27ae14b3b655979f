"""A batch's feature blocks as a few dense columns, for learning from a few ratings."""

from collections.abc import Mapping

import numpy as np
from scipy import sparse

from aesfeat.featurizers.base import Block

COMPONENTS = 32
MOST_DEVIATIONS = 3.0
NOISE = 1e-5


def coordinates(blocks: Mapping[str, Block], count: int) -> np.ndarray:
    """Each block's principal components over `count` essays: centred, with a total variance of 1.

    Blocks weigh the same, and those that do not vary are left out.
    """
    parts = [part for name in sorted(blocks) if (part := _components(blocks[name])) is not None]
    return np.hstack(parts) / np.sqrt(len(parts)) if parts else np.empty((count, 0))


def _components(block: Block) -> np.ndarray | None:
    from sklearn.utils.extmath import randomized_svd

    values = block.values
    if not min(values.shape):
        return None
    if not sparse.issparse(values):
        values = values - values[0]
        values = values - values.mean(axis=0)
        if block.standardize:
            spread = values.std(axis=0)
            values = values / np.where(spread > 0, spread, 1)
            values = values.clip(-MOST_DEVIATIONS, MOST_DEVIATIONS)
    _, sizes, axes = randomized_svd(values, min(COMPONENTS, *values.shape), random_state=0)
    scores = np.asarray(values @ axes.T, dtype=float)
    scores -= scores.mean(axis=0)
    size = np.linalg.norm(scores)
    return scores * np.sqrt(len(scores)) / size if size > NOISE * sizes[0] else None
