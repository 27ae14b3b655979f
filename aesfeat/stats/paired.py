"""Whether two systems differ on the same essays: a paired bootstrap and a paired t-test."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from aesfeat.stats import bootstrap
from aesfeat.stats.agreement import CRITERIA, mean
from aesfeat.stats.bootstrap import FEWEST_FOR_AN_INTERVAL, RESAMPLES, Resampler, interval

# The other criteria are means of a loss for each essay.
FROM_MOMENTS = {"qwk": "qwk", "pc": "pearson"}


@dataclass(frozen=True)
class Estimate:
    """One system's figure. Two of them pair up if they share essays, prompts and seed."""

    value: float
    deviations: np.ndarray
    """How far the figure moves in each resample."""
    terms: np.ndarray
    """A term for each essay, whose mean is `value`: its loss, or its jackknife pseudo-value."""


@dataclass(frozen=True)
class Difference:
    """The second figure less the first, its 95% interval and a two-sided p. Undefined is NaN."""

    delta: float
    low: float
    high: float
    p: float


def estimate(
    metric: str,
    human: np.ndarray,
    system: np.ndarray,
    prompts: Sequence[np.ndarray],
    *,
    pooled: bool = False,
    seed: int = 0,
) -> Estimate:
    """The metric's mean over the prompts where it is defined, or over all essays if `pooled`.

    `prompts` holds each prompt's rows. Either way, essays are resampled within their prompt.
    """
    prompts = [rows for rows in prompts if len(rows)]
    groups = [prompts] if pooled and prompts else [[rows] for rows in prompts]
    # Both systems must draw the same resamples, whichever prompts are undefined for one of them.
    rng = np.random.default_rng(seed)
    parts = [(np.concatenate(g), _of_group(metric, human, system, g, rng)) for g in groups]
    parts = [(rows, part) for rows, part in parts if np.isfinite(part.value)]
    terms = np.zeros(len(human))
    if not parts:
        return Estimate(np.nan, np.full(RESAMPLES, np.nan), terms + np.nan)
    for rows, part in parts:
        terms[rows] = part.terms * len(human) / (len(rows) * len(parts))
    value = float(np.mean([part.value for _, part in parts]))
    return Estimate(value, np.mean([part.deviations for _, part in parts], axis=0), terms)


def bounds(figure: Estimate) -> tuple[float, float]:
    """The 95% interval of one system's figure."""
    is_enough = len(figure.terms) >= FEWEST_FOR_AN_INTERVAL
    return interval(figure.value + figure.deviations) if is_enough else (np.nan, np.nan)


def difference(first: Estimate, second: Estimate) -> Difference:
    delta, low, high = second.value - first.value, np.nan, np.nan
    if len(first.terms) >= FEWEST_FOR_AN_INTERVAL:
        low, high = interval(delta + (second.deviations - first.deviations))
    return Difference(delta, low, high, paired_t_test(first.terms, second.terms))


def paired_t_test(first: np.ndarray, second: np.ndarray) -> float:
    """The two-sided p. It is 1 where no pair differs."""
    from scipy.special import stdtr

    gaps = second - first
    if len(gaps) < 2:
        return np.nan
    error = gaps.std(ddof=1) / np.sqrt(len(gaps))
    if error == 0:
        return float(gaps[0] == 0)
    return float(2 * stdtr(len(gaps) - 1, -abs(gaps.mean()) / error))


def _of_group(
    metric: str,
    human: np.ndarray,
    system: np.ndarray,
    prompts: Sequence[np.ndarray],
    rng: np.random.Generator,
) -> Estimate:
    """Every criterion is a function of a few means, so no resample is ever laid out."""
    rows, sizes = np.concatenate(prompts), [len(part) for part in prompts]
    human, system, n = human[rows], system[rows], len(rows)
    function = CRITERIA[metric].function
    value = float(function(human, system))
    if metric in FROM_MOMENTS:
        columns = bootstrap.moment_terms(human, system)
    else:
        columns = function(human[:, None], system[:, None])[None]
    pieces = np.split(columns, np.cumsum(sizes)[:-1], axis=1)
    sums = [Resampler(p.shape[1], rng).means(*p) * p.shape[1] for p in pieces]
    draws = np.sum(sums, axis=0) / n
    if metric not in FROM_MOMENTS:
        return Estimate(value, _deviations(draws[0]), columns[0])
    without_each = (columns.sum(axis=1, keepdims=True) - columns) / max(n - 1, 1)
    moments = (bootstrap.from_means(means, columns) for means in (draws, without_each))
    resampled, jackknifed = (getattr(sample, FROM_MOMENTS[metric]) for sample in moments)
    return Estimate(value, _deviations(resampled), value - (n - 1) * _deviations(jackknifed))


def _deviations(values: np.ndarray) -> np.ndarray:
    """Centred, since a mean over small prompts would keep all of their resamples' bias."""
    defined = np.isfinite(values)
    return np.where(defined, values - mean(values[defined]), 0.0)
