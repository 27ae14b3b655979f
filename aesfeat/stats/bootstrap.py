"""The percentile bootstrap, vectorised and in bounded memory."""

import numpy as np
from numpy.typing import ArrayLike

from aesfeat.stats.agreement import Moments, centred, mean

RESAMPLES = 1000
CONFIDENCE = 0.95
FEWEST_FOR_AN_INTERVAL = 10
MOST_BAGS = 1000
LEAST_DEFINED = 0.9
"""An interval is undefined unless this share of the resamples gave a value."""


def interval(draws: ArrayLike) -> tuple[float, float]:
    """The central 95% of a statistic's resampled values."""
    values = np.asarray(draws, dtype=float)
    defined = np.sort(values[np.isfinite(values)])
    if len(defined) < max(1, LEAST_DEFINED * len(values)):
        return np.nan, np.nan
    tail = int(len(defined) * (1 - CONFIDENCE) / 2)
    return float(defined[tail]), float(defined[-1 - tail])


class Resampler:
    """One set of resamples of `n` essays, for statistics that are functions of means.

    Each resample is a row of counts, so a mean costs one matrix product. More than `MOST_BAGS`
    essays are first dealt at random into that many bags, which are resampled whole: the spread of
    a mean is the same, and the cost stops growing.
    """

    def __init__(self, n: int, rng: np.random.Generator) -> None:
        bags = min(n, MOST_BAGS)
        self._bag_of = rng.permutation(n) % bags
        drawn = rng.integers(bags, size=(RESAMPLES, bags)) + bags * np.arange(RESAMPLES)[:, None]
        counts = np.bincount(drawn.ravel(), minlength=drawn.size)
        self._counts = counts.reshape(drawn.shape).astype(float)
        self._sizes = self._counts @ np.bincount(self._bag_of)

    def means(self, *columns: np.ndarray) -> np.ndarray:
        """For each column, its mean in each resample."""
        sums = np.array([np.bincount(self._bag_of, weights=column) for column in columns])
        return sums @ self._counts.T / self._sizes

    def moments(self, human: np.ndarray, system: np.ndarray) -> Moments:
        terms = moment_terms(human, system)
        return from_means(self.means(*terms), terms)


def moment_terms(human: np.ndarray, system: np.ndarray) -> np.ndarray:
    """The six terms of each essay from whose means the moments follow."""
    h, s = centred(human), centred(system)
    return np.array([h, s, h * h, s * s, h * s, system - human])


def from_means(means: np.ndarray, terms: np.ndarray) -> Moments:
    """The moments of samples of `terms`, given each sample's means."""
    h, s, hh, ss, hs, shift = means
    second = np.array([hh - h * h, ss - s * s, hs - h * s])
    # A sample that is constant must have no variance, not the remains of a subtraction.
    second[np.abs(second) <= 1e-10 * mean(terms[2] + terms[3])] = 0
    return Moments(terms.shape[1], shift, *second)
