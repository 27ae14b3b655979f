"""Putting feature blocks on a common footing, so that none wins by its units or its width."""

from dataclasses import asdict, dataclass

import numpy as np
from scipy import sparse

from aesfeat.featurizers.base import Block, Matrix
from aesfeat.support.state import State

# As in RSMTool: one freak value must not carry an essay off the scale.
FARTHEST_DEVIATIONS = 4.0


@dataclass(frozen=True)
class Scaler:
    """How one block's columns are shifted and scaled, learned from training essays."""

    mean: np.ndarray
    spread: np.ndarray | None
    """Each column's standard deviation, where columns are standardised."""
    variance: float
    """The total variance of the transformed columns."""

    @classmethod
    def fit(cls, block: Block, *, standardize: bool = True) -> "Scaler":
        values = block.values
        if sparse.issparse(values):
            mean = np.bincount(values.indices, values.data, values.shape[1]) / values.shape[0]
            squares = np.square(values.data, dtype=float).sum() / values.shape[0]
            return cls(mean, None, max(float(squares - mean @ mean), 0.0))
        mean, deviation = values.mean(axis=0, dtype=float), values.std(axis=0, dtype=float)
        # Rounding noise in a constant column must not be blown up to a full unit.
        varies = deviation > 1e-6 * np.abs(mean)
        if not (standardize and block.standardize):
            return cls(mean, None, float(np.square(deviation[varies]).sum()))
        return cls(mean, np.where(varies, deviation, 0.0), float(varies.sum()))

    def transform(self, values: Matrix, dtype: type = np.float64) -> Matrix:
        """Centred columns; sparse ones stay as they are, and `offset` centres their products."""
        if sparse.issparse(values):
            return values.astype(dtype, copy=False)
        centred = values - self.mean.astype(dtype)
        if self.spread is None:
            return centred
        centred *= np.divide(1, self.spread, np.zeros_like(self.spread), where=self.spread > 0)
        return centred.clip(-FARTHEST_DEVIATIONS, FARTHEST_DEVIATIONS, out=centred)

    def offset(self, values: Matrix, weights: np.ndarray) -> float:
        return float(self.mean @ weights) if sparse.issparse(values) else 0.0

    def gain(self, weight: float) -> float:
        """The factor on the block's Gram matrix that gives it a total variance of `weight`."""
        return weight / self.variance if self.variance > 1e-12 else 0.0

    def as_state(self) -> State:
        return asdict(self)
