"""The statistics that tuning, ablation and comparison can optimise."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from aesfeat.stats.moments import Figure, Moments, centred, mean, paired, ratio

TOLERANCE = 1e-6
"""Scores closer than this are the same score: steps such as 0.1 have no exact binary form."""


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


def rmse(human: ArrayLike, system: ArrayLike) -> Figure:
    return s3(human, system) ** 0.5


def r2(human: ArrayLike, system: ArrayLike) -> Figure:
    """The share of the ratings' variance that the scores account for."""
    return 1 - ratio(s3(human, system), Moments.of(human, system).human_variance)


def smd(human: ArrayLike, system: ArrayLike) -> Figure:
    """How far the system's mean lies above the humans', in the humans' standard deviations."""
    return Moments.of(human, system).smd


def pooled_smd(first: ArrayLike, second: ArrayLike) -> Figure:
    """SMD between two raters: neither is the reference, so their spreads are pooled."""
    return Moments.of(first, second).pooled_smd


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
