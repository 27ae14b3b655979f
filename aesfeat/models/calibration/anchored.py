"""Placing a batch by a few rated essays: Bayesian linear regression under the cohort's prior."""

import math

import numpy as np

from aesfeat.models.calibration.cohort import Expectation
from aesfeat.models.calibration.samples import Estimates, standardised
from aesfeat.models.calibration.stretch import population_moments, stretch_factor

# Prior standard deviations, in units of the ratings' spread.
SLOPE_DOUBT = 0.15
FEATURE_DOUBT = 0.35
LEAST_NOISE = 0.4

LEAST_SPREAD_RATIO = 0.25
MOST_STRETCH = 2.0


def place_by_anchors(
    alone: np.ndarray,
    features: np.ndarray,
    anchors: np.ndarray,
    prior: Expectation,
    agreement: float,
) -> Estimates:
    """`alone` holds the scores under `none`, which correlate with ratings by about `agreement`.

    An anchor's own estimates leave its rating out of the regression.
    """
    rows = np.flatnonzero(np.isfinite(anchors))
    quality = standardised(alone)
    spread = _spread(quality[rows], anchors[rows], prior)
    start = prior.mean + agreement * spread * quality
    # Columns are scaled so that each weight's prior, and the noise, have a variance of 1.
    noise = max(math.sqrt(max(1 - agreement**2, 0)), LEAST_NOISE)
    level = np.full(len(alone), prior.mean_doubt / spread)
    design = np.column_stack([level, SLOPE_DOUBT * quality, FEATURE_DOUBT * features]) / noise
    known = design[rows]
    gain = np.linalg.solve(known.T @ known + np.eye(design.shape[1]), known.T)
    expected = start + design @ (gain @ (anchors[rows] - start[rows]))
    mean = expected.mean()
    factor = min(stretch_factor(expected.std(), spread), MOST_STRETCH)
    leverage = np.einsum("ij,ji->i", known, gain)
    expected[rows] = anchors[rows] - (anchors[rows] - expected[rows]) / (1 - leverage)
    return Estimates(mean + factor * (expected - mean), expected)


def _spread(quality: np.ndarray, ratings: np.ndarray, prior: Expectation) -> float:
    """The prior's spread and the anchors', averaged by precision on a log scale."""
    if len(ratings) < 3:
        return prior.spread
    _, seen = population_moments(quality, ratings, 0.0, 1.0)
    ratio = np.clip(seen / prior.spread, LEAST_SPREAD_RATIO, 1 / LEAST_SPREAD_RATIO)
    variance = 1 / (2 * (len(ratings) - 2))
    weight = prior.log_spread_doubt**2 / (prior.log_spread_doubt**2 + variance)
    return float(prior.spread * ratio**weight)
