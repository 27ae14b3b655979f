"""Feature blocks of any kind as dense columns on one footing."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy import sparse

from aesfeat.featurizers.base import Block
from aesfeat.models.scaling import Scaler
from aesfeat.support.state import State

WIDEST_BLOCK = 2048
COMPONENTS = 128
NARROW_BLOCK = 100
"""A block with fewer columns than this weighs less in proportion."""


def block_scaling(block: Block, seed: int) -> State:
    """Sparse and very wide blocks are first reduced to their leading singular directions."""
    values, axes = block.values, None
    if (sparse.issparse(values) or values.shape[1] > WIDEST_BLOCK) and values.shape[1]:
        from sklearn.utils.extmath import randomized_svd

        count = min(COMPONENTS, *values.shape)
        axes = randomized_svd(values, count, n_iter=2, random_state=seed)[2].T.copy()
    reduced = Block((), _reduced(block, axes), block.standardize and axes is None)
    scaler = Scaler.fit(reduced)
    factor = scaler.gain(min(values.shape[1] / NARROW_BLOCK, 1)) ** 0.5
    return {"axes": axes, "scaler": scaler.as_state(), "factor": factor}


def scaled_block(block: Block, scaling: State) -> np.ndarray:
    """Rows whose mean squared length is 1, or less for a narrow block."""
    scaled = Scaler(**scaling["scaler"]).transform(_reduced(block, scaling["axes"]), np.float32)
    scaled *= scaling["factor"]
    return scaled


def side_by_side(blocks: Mapping[str, np.ndarray], names: Sequence[str], rows: int) -> np.ndarray:
    return np.hstack([np.zeros((rows, 0), np.float32), *(blocks[name] for name in names)])


def _reduced(block: Block, axes: np.ndarray | None) -> np.ndarray:
    # A sparse product adds up each row alone, so the batch cannot change it.
    return block.dense() if axes is None else sparse.csr_matrix(block.values) @ axes
