"""Word order: how much likelier an essay's sequence of kinds of word is than a shuffle of it."""

import numpy as np
from scipy import sparse

from aesfeat.models.flags.pieces import KINDS

SMOOTHING = 2.0
STRONGEST = 2.0


def fit_order(pairs: sparse.csr_matrix) -> np.ndarray:
    """For each two kinds, the log of how much more often they are neighbours than by chance."""
    counts = np.asarray(pairs.sum(axis=0)).reshape(len(KINDS), len(KINDS))
    chance = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / max(counts.sum(), 1)
    table = np.log((counts + SMOOTHING) / (chance + SMOOTHING))
    return table.clip(-STRONGEST, STRONGEST).astype(np.float32)


def order_gain(table: np.ndarray, pairs: sparse.csr_matrix) -> np.ndarray:
    """The mean of the table over an essay's neighbours, less that over all its pairs of words."""
    cells, shape = pairs.tocoo(), (pairs.shape[0], len(KINDS))
    firsts, seconds = (
        sparse.csr_matrix((cells.data, (cells.row, kinds)), shape)
        for kinds in np.divmod(cells.col, len(KINDS))
    )
    counts = np.maximum(np.asarray(pairs.sum(axis=1)).ravel(), 1)
    shuffled = ((firsts @ table) * seconds.toarray()).sum(axis=1)
    return pairs @ table.ravel() / counts - shuffled / counts**2
