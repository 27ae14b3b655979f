"""The percentile bootstrap, vectorised and in bounded memory."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import ArrayLike

from aesfeat.stats.moments import Figure, Moments, centred, mean

RESAMPLES = 1000
CONFIDENCE = 0.95
FEWEST_FOR_AN_INTERVAL = 10
CELLS_AT_ONCE = 200_000
MOST_BAGS = 1000
LEAST_DEFINED = 0.9
"""An interval is undefined unless this share of the resamples gave a value."""


def resampled_rows(n: int, rng: np.random.Generator, resamples: int) -> Iterator[np.ndarray]:
    """Row numbers drawn with replacement, as blocks of resamples x `n`."""
    block = max(1, CELLS_AT_ONCE // max(n, 1))
    for done in range(0, resamples, block):
        yield rng.integers(max(n, 1), size=(min(block, resamples - done), n))


def resample(
    statistic: Callable[..., Figure],
    *columns: ArrayLike,
    rng: np.random.Generator,
    resamples: int = RESAMPLES,
) -> np.ndarray:
    """Any statistic that works along the last axis, on each resample of the columns' rows."""
    arrays = [np.asarray(column) for column in columns]
    blocks = resampled_rows(len(arrays[0]), rng, resamples)
    return np.concatenate([statistic(*(array[rows] for array in arrays)) for rows in blocks])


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
        self._counts = np.concatenate(
            [_count_rows(rows) for rows in resampled_rows(bags, rng, RESAMPLES)], dtype=float
        )
        self._sizes = self._counts @ np.bincount(self._bag_of)

    def means(self, *columns: np.ndarray) -> np.ndarray:
        """For each column, its mean in each resample."""
        sums = np.array([np.bincount(self._bag_of, weights=column) for column in columns])
        return sums @ self._counts.T / self._sizes

    def moments(self, human: np.ndarray, system: np.ndarray) -> Moments:
        h, s = centred(human), centred(system)
        mean_h, mean_s, hh, ss, hs, shift = self.means(h, s, h * h, s * s, h * s, system - human)
        # A resample that is constant must have no variance, not the remains of a subtraction.
        noise = 1e-10 * (mean(h * h) + mean(s * s))
        second = np.array([hh - mean_h**2, ss - mean_s**2, hs - mean_h * mean_s])
        second[np.abs(second) <= noise] = 0
        return Moments(len(human), shift, *second)


def _count_rows(rows: np.ndarray) -> np.ndarray:
    offsets = np.arange(len(rows))[:, None] * rows.shape[1]
    return np.bincount((rows + offsets).ravel(), minlength=rows.size).reshape(rows.shape)
