"""Training essays as the solvers take them: scaled, weighted blocks and their targets."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from aesfeat.featurizers.base import Matrix
from aesfeat.models.base import Examples
from aesfeat.models.scaling import Scaler

Weights = dict[str, np.ndarray]
"""For each block, a weight for each of its scaled columns."""


@dataclass(frozen=True)
class Design:
    scalers: Mapping[str, Scaler]
    blocks: Mapping[str, Matrix]
    gains: Mapping[str, float]
    """The kernel is the sum of the blocks' Gram matrices, each times its gain."""
    targets: np.ndarray

    @classmethod
    def of(
        cls, examples: Examples, targets: np.ndarray, weights: Mapping[str, float] | None
    ) -> "Design":
        """Without `weights`, the blocks are taken as they are, as in the paper."""
        scalers = {
            name: Scaler.fit(block, standardize=weights is not None)
            for name, block in examples.blocks.items()
        }
        blocks = {n: s.transform(examples.blocks[n].values, np.float32) for n, s in scalers.items()}
        gains = dict.fromkeys(scalers, 1.0)
        if weights is not None:
            gains = {name: scaler.gain(weights[name]) for name, scaler in scalers.items()}
        return cls(scalers, blocks, gains, targets)
