"""A Gaussian process from a class's few ratings, whose mean, spread and noise are all unsure.

A rating is `spread * (mean + design @ weights + noise)`, plus rounding. The weights are standard
normal beforehand, so a design's wide columns are learned first and its narrow ones last.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

SPREADS = np.geomspace(0.01, 0.6, 48)
"""Standard deviations of the ratings, on the unit scale."""
LOG_SPREAD_ERROR, FREEDOM = 0.5, 3
"""Of a Student's t. Its tails leave room for a class that is all alike."""
NOISES = np.array([0.08, 0.14, 0.22, 0.33, 0.5, 0.8])
"""The shares of their variance that nothing explains."""
USUAL_NOISE, LOG_NOISE_ERROR = 0.22, 0.6


@dataclass(frozen=True)
class Posterior:
    spread: float
    slopes: np.ndarray
    weights: np.ndarray
    """The rating to expect is `slopes @ means + design @ weights`."""
    variance: float
    """Of a new rating about that, without its rounding, on average over the class."""
    left_out: np.ndarray
    """What is expected of each rating from the others."""


def posterior(
    design: np.ndarray,
    means: np.ndarray,
    odds: np.ndarray,
    ratings: np.ndarray,
    whole_class: np.ndarray,
    usual_spread: float,
    step: float,
) -> Posterior:
    """One row of `means` is the true one, by these `odds`. `whole_class` is designed alike."""
    sizes, axes = np.linalg.eigh(design @ design.T)
    grids = np.meshgrid(SPREADS, NOISES, np.arange(len(means)))
    spread, noise, which = (grid.ravel() for grid in grids)
    variances = spread[:, None] ** 2 * (sizes.clip(min=0) + noise[:, None]) + step**2 / 12
    misses = ratings @ axes - spread[:, None] * (means @ axes)[which]
    surprise = (
        np.sum(misses**2 / variances + np.log(variances), axis=1)
        + (FREEDOM + 1)
        * np.log1p((np.log(spread / usual_spread) / LOG_SPREAD_ERROR) ** 2 / FREEDOM)
        + (np.log(noise / USUAL_NOISE) / LOG_NOISE_ERROR) ** 2
    )
    chances = softmax(np.log(odds)[which] - surprise / 2)
    pulls = (misses / variances) @ axes.T
    shown = np.mean((whole_class @ design.T @ axes) ** 2, axis=0)
    unknown = np.mean(np.sum(whole_class**2, axis=1)) - spread**2 * ((1 / variances) @ shown)
    return Posterior(
        spread=float(chances @ spread),
        slopes=np.bincount(which, chances * spread),
        weights=(chances * spread**2) @ pulls @ design,
        variance=float(chances @ (spread**2 * (unknown + noise))),
        left_out=ratings - chances @ (pulls / ((1 / variances) @ axes.T**2)),
    )
