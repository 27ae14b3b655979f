"""The means, variances and covariance from which most agreement statistics follow."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

Figure = Any
"""A float for flat arrays; for stacked ones, an array with a value for each row."""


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
        return ratio(self.shift, np.sqrt(ratio(self.human_variance * self.n, self.n - 1)))

    @property
    def pooled_smd(self) -> Figure:
        variance = (self.human_variance + self.system_variance) / 2
        return ratio(self.shift, np.sqrt(ratio(variance * self.n, self.n - 1)))
