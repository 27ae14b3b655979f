"""Feature blocks of any kind as dense columns on one footing."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy import sparse

from aesfeat.featurizers.base import Block
from aesfeat.support.state import State

MOST_DEVIATIONS = 4.0
FLAT = 1e-6
WIDEST_BLOCK = 2048
COMPONENTS = 128
NARROW_BLOCK = 100
"""A block with fewer columns than this weighs less in proportion."""


def column_scaling(values: np.ndarray, *, together: bool = False) -> State:
    """Columns that do not vary get the factor 0. `together` gives all of them one factor."""
    centre, spread = values.mean(0, dtype=float), values.std(0, dtype=float)
    varies = spread > FLAT * np.abs(centre)
    if together and varies.any():
        spread = np.full(len(spread), np.sqrt(np.mean(spread**2)))
    factor = np.divide(1, spread, out=np.zeros(len(spread)), where=varies)
    return {"centre": centre.astype(np.float32), "factor": factor.astype(np.float32)}


def standardised(values: np.ndarray, scaling: State) -> np.ndarray:
    """Clipped, since a new prompt can lie far from every source prompt in a column."""
    scaled = (values - scaling["centre"]) * scaling["factor"]
    return scaled.clip(-MOST_DEVIATIONS, MOST_DEVIATIONS, out=scaled)


def block_scaling(block: Block, seed: int) -> State:
    """Sparse and very wide blocks are first reduced to their leading singular directions."""
    values, state = block.values, {}
    if (sparse.issparse(values) or values.shape[1] > WIDEST_BLOCK) and values.shape[1]:
        from sklearn.utils.extmath import randomized_svd

        count = min(COMPONENTS, *values.shape)
        state["axes"] = randomized_svd(values, count, n_iter=2, random_state=seed)[2].T.copy()
    together = "axes" in state or not block.standardize
    state |= column_scaling(_reduced(block, state), together=together)
    if together:  # Their leading columns are rightly many times the common spread.
        state["unclipped"] = True
    return state


def scaled_block(block: Block, scaling: State) -> np.ndarray:
    """Rows whose mean squared length is 1, or less for a narrow block."""
    values = _reduced(block, scaling)
    if scaling.get("unclipped"):
        scaled = (values - scaling["centre"]) * scaling["factor"]
    else:
        scaled = standardised(values, scaling)
    scaled *= max(values.shape[1], NARROW_BLOCK) ** -0.5
    return scaled


def side_by_side(blocks: Mapping[str, np.ndarray], names: Sequence[str], rows: int) -> np.ndarray:
    return np.hstack([np.zeros((rows, 0), np.float32), *(blocks[name] for name in names)])


def _reduced(block: Block, scaling: State) -> np.ndarray:
    if "axes" not in scaling:
        return block.dense()
    # A sparse product adds up each row alone, so the batch cannot change it.
    return sparse.csr_matrix(block.values) @ scaling["axes"]
