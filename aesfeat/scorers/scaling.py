"""Putting feature blocks on a common footing, so that none wins by its units or its width."""

from dataclasses import dataclass
from pathlib import Path

import joblib
import numpy as np
from pydantic import Field, NonNegativeFloat
from scipy import sparse

from aesfeat.featurizers.base import Block, Matrix
from aesfeat.featurizers.cache import CacheEntry
from aesfeat.scorers.base import Examples, Scorer
from aesfeat.support.context import tally
from aesfeat.support.messages import AesfeatError, first_few, notice
from aesfeat.support.settings import Settings

USUAL_FEATURES = ("extent", "surface", "char-ngrams", "neurons", "relevance")
# As in RSMTool: one freak value must not carry an essay off the scale.
FARTHEST_DEVIATIONS = 4.0
WIDEST_NARROW = 200
# For a featurizer that declares no weight: those of the default block of the same shape, which
# minimise squared error on ASAP's tuning folds. A few columns weigh less, in proportion.
USUAL_WEIGHTS = {"sparse": 0.45, "wide": 0.32, "narrow": 0.2}
COLUMNS_FOR_FULL_WEIGHT, LEAST_WEIGHT = 100, 0.05

# A column that more essays than this share is quicker in a dense product than a sparse one.
DENSE_ABOVE = 0.03
DENSE_CELLS_AT_ONCE = 20_000_000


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


class WeightSettings(Settings):
    weights: dict[str, NonNegativeFloat] = Field(default_factory=dict)
    """How much each featurizer counts, by its name, such as `surface = 0.5`. The numbers are
    relative, and most are between 0.05 and 0.5. One that is not named keeps its usual weight."""


def block_weights(scorer: Scorer, examples: Examples) -> dict[str, float]:
    """By the scorer's settings, else as each featurizer declares, else by the block's shape."""
    given, weights = scorer.settings.weights, {}
    if unused := [name for name in given if name not in examples.blocks]:
        notice(f"The weight of {first_few(unused)} has no effect where it is not a feature.")
    for name, block in examples.blocks.items():
        weight = examples.features.selection.featurizers[name].block_weight
        if weight is None:
            share = min(block.values.shape[1] / COLUMNS_FOR_FULL_WEIGHT, 1)
            weight = max(share * USUAL_WEIGHTS[kind_of(block.values)], LEAST_WEIGHT)
        elif not weight >= 0:
            raise AesfeatError(f"{name} declares block_weight = {weight}. Give 0 or more.")
        weights[name] = given.get(name, weight)
    return weights


def kind_of(values: Matrix) -> str:
    if sparse.issparse(values):
        return "sparse"
    return "narrow" if values.shape[1] <= WIDEST_NARROW else "wide"


def gram(name: str, values: Matrix, scratch: Path | None = None) -> np.ndarray:
    """The essays' inner products, kept in `scratch` so that an ablation computes them once."""
    cells = (values.data, values.indices, values.indptr) if sparse.issparse(values) else values
    entry = CacheEntry(scratch, "gram", joblib.hash(cells)) if scratch else None
    if entry and (stored := entry.load_state()):
        return stored.state["gram"]
    products = _sparse_gram(values.tocsc()) if sparse.issparse(values) else values @ values.T
    tally("gram", name)
    if entry:
        entry.save_state({"gram": products})
    return products


def _sparse_gram(values: sparse.csc_matrix) -> np.ndarray:
    is_common = np.diff(values.indptr) > DENSE_ABOVE * values.shape[0]
    rare, common = values[:, ~is_common], np.flatnonzero(is_common)
    products = (rare.tocsr() @ rare.T).toarray()
    width = max(1, DENSE_CELLS_AT_ONCE // values.shape[0])
    for start in range(0, len(common), width):
        dense = values[:, common[start : start + width]].toarray()
        products += dense @ dense.T
    return products
