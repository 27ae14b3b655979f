"""A Gaussian process from a class's few ratings, whose spread and noise are themselves unsure.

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
    weights: np.ndarray
    """The rating to expect is `spread * mean + design @ weights`."""
    variance: float
    """Of a new rating about that, without its rounding, on average over the class."""
    left_out: np.ndarray
    """What is expected of each rating from the others."""


def posterior(
    design: np.ndarray,
    mean: np.ndarray,
    ratings: np.ndarray,
    whole_class: np.ndarray,
    usual_spread: float,
    step: float,
) -> Posterior:
    """`whole_class` has the design's rows for the essays that will be scored."""
    sizes, axes = np.linalg.eigh(design @ design.T)
    spread, noise = (grid.reshape(-1, 1) for grid in np.meshgrid(SPREADS, NOISES))
    variances = spread**2 * (sizes.clip(min=0) + noise) + step**2 / 12
    misses = ratings @ axes - spread * (mean @ axes)
    surprise = (
        np.sum(misses**2 / variances + np.log(variances), axis=1, keepdims=True)
        + (FREEDOM + 1)
        * np.log1p((np.log(spread / usual_spread) / LOG_SPREAD_ERROR) ** 2 / FREEDOM)
        + (np.log(noise / USUAL_NOISE) / LOG_NOISE_ERROR) ** 2
    )
    chances = softmax(-surprise.ravel() / 2)
    pulls = (misses / variances) @ axes.T
    shown = np.mean((whole_class @ design.T @ axes) ** 2, axis=0)
    unknown = np.mean(np.sum(whole_class**2, axis=1)) - spread.T**2 * (shown @ (1 / variances).T)
    return Posterior(
        spread=float(chances @ spread.ravel()),
        weights=chances @ (spread**2 * pulls) @ design,
        variance=float(chances @ (spread.T**2 * (unknown + noise.T)).ravel()),
        left_out=ratings - chances @ (pulls / ((1 / variances) @ axes.T**2)),
    )
