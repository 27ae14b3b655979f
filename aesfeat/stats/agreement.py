"""Agreement of scores with ratings, most of it from their means, variances and covariance."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

Figure = Any
"""A float for flat arrays; for stacked ones, an array with a value for each row."""
TOLERANCE = 1e-6
"""Scores closer than this are the same score: steps such as 0.1 have no exact binary form."""


@dataclass(frozen=True, slots=True)
class Moments:
    """Variances and the covariance divide by `n`. `shift` is the system's mean less the human."""

    n: int
    shift: Figure
    human_variance: Figure
    system_variance: Figure
    covariance: Figure

    @classmethod
    def of(cls, human: ArrayLike, system: ArrayLike) -> "Moments":
        first, second = paired(human, system)
        n, h, s = first.shape[-1], centred(first), centred(second)
        products = (ratio(np.vecdot(a, b), n) for a, b in ((h, h), (s, s), (h, s)))
        return cls(n, mean(second - first), *products)

    @property
    def qwk(self) -> Figure:
        chance = self.human_variance + self.system_variance + self.shift**2
        return ratio(2 * self.covariance, chance)

    @property
    def pearson(self) -> Figure:
        spreads = np.sqrt(self.human_variance * self.system_variance)
        return ratio(np.clip(self.covariance, -spreads, spreads), spreads)

    @property
    def smd(self) -> Figure:
        """How far the system's mean is above the humans', in the humans' standard deviations."""
        return ratio(self.shift, np.sqrt(ratio(self.human_variance * self.n, self.n - 1)))

    @property
    def sd_ratio(self) -> Figure:
        """The system's standard deviation over the humans'."""
        return ratio(self.system_variance, self.human_variance) ** 0.5

    @property
    def pooled_smd(self) -> Figure:
        """Between two raters: neither is the reference, so their spreads are pooled."""
        variance = (self.human_variance + self.system_variance) / 2
        return ratio(self.shift, np.sqrt(ratio(variance * self.n, self.n - 1)))


def ratio(numerator: Figure, denominator: Figure) -> Figure:
    """The quotient, or NaN where the denominator is not positive."""
    quotient = numerator / np.where(denominator > 0, denominator, np.nan)
    return float(quotient) if np.ndim(quotient) == 0 else quotient


def mean(values: np.ndarray) -> Figure:
    """The mean along the last axis; NaN, with no warning, when that is empty."""
    return ratio(values.sum(axis=-1), values.shape[-1])


def paired(human: ArrayLike, system: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    first, second = np.asarray(human, dtype=float), np.asarray(system, dtype=float)
    if first.shape[-1:] != second.shape[-1:]:
        raise ValueError(f"Ratings of shape {first.shape} don't match scores of {second.shape}.")
    return first, second


def centred(values: np.ndarray) -> np.ndarray:
    # Taking off one value first makes a constant row exactly zero, whatever its mean rounds to.
    shifted = values - values[..., :1]
    shifted -= np.expand_dims(mean(shifted), -1)
    return shifted


def qwk(human: ArrayLike, system: ArrayLike) -> Figure:
    """Quadratic weighted kappa from moments, so it needs no list of levels and no rounding."""
    return Moments.of(human, system).qwk


def pearson(human: ArrayLike, system: ArrayLike) -> Figure:
    return Moments.of(human, system).pearson


def s1(human: ArrayLike, system: ArrayLike) -> Figure:
    """The share of essays given the wrong score."""
    return 1 - exact_agreement(human, system)


def s2(human: ArrayLike, system: ArrayLike) -> Figure:
    """The mean absolute error."""
    return mean(_distances(human, system))


def s3(human: ArrayLike, system: ArrayLike) -> Figure:
    """The mean squared error."""
    return mean(_distances(human, system) ** 2)


def exact_agreement(human: ArrayLike, system: ArrayLike) -> Figure:
    """The share of essays given the same score."""
    return adjacent_agreement(human, system, step=0)


def adjacent_agreement(
    human: ArrayLike, system: ArrayLike, step: float | np.ndarray = 1.0
) -> Figure:
    """The share of essays scored at most one step apart."""
    return mean(np.heaviside(step + TOLERANCE - _distances(human, system), 1))


def kappa(human: ArrayLike, system: ArrayLike) -> Figure:
    """Cohen's unweighted kappa."""
    first, second = (values.round(6) for values in paired(human, system))
    chance = np.zeros(np.broadcast_shapes(first.shape, second.shape)[:-1])
    for level in np.intersect1d(first, second):
        chance += mean(first == level) * mean(second == level)
    return ratio(exact_agreement(first, second) - chance, 1 - chance)


def standard_deviation(values: ArrayLike) -> Figure:
    """The sample standard deviation."""
    deviations = centred(np.asarray(values, dtype=float))
    return ratio(np.vecdot(deviations, deviations), deviations.shape[-1] - 1) ** 0.5


def standardised_differences(human: ArrayLike, system: ArrayLike) -> np.ndarray:
    """Each essay's system z-score less its human z-score. A group's mean of these is its DSM."""
    human_z, system_z = (
        ratio(centred(values), np.expand_dims(standard_deviation(values), -1))
        for values in paired(human, system)
    )
    return system_z - human_z


def _distances(human: ArrayLike, system: ArrayLike) -> np.ndarray:
    first, second = paired(human, system)
    return np.abs(second - first)


@dataclass(frozen=True)
class Criterion:
    function: Callable[[ArrayLike, ArrayLike], Figure]
    """Takes the ratings and the system's scores."""
    higher_is_better: bool
    uses_grid: bool
    """Whether it takes `score`; otherwise it takes `raw_score`, clipped to the scale."""


CRITERIA: dict[str, Criterion] = {
    "qwk": Criterion(qwk, higher_is_better=True, uses_grid=True),
    "s1": Criterion(s1, higher_is_better=False, uses_grid=True),
    "s2": Criterion(s2, higher_is_better=False, uses_grid=False),
    "s3": Criterion(s3, higher_is_better=False, uses_grid=False),
    "pc": Criterion(pearson, higher_is_better=True, uses_grid=False),
}
