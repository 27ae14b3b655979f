"""How well scores predict the true score that raters measure with error (Loukina et al., 2020)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from aesfeat.stats.moments import ratio


@dataclass(frozen=True)
class TrueScoreFit:
    """All are NaN unless some essay was rated twice."""

    error_variance: float
    true_variance: float
    true_mse: float

    @property
    def prmse(self) -> float:
        """The share of true-score variance explained; NaN where raters show none to explain."""
        return 1 - ratio(self.true_mse, self.true_variance)


def true_score_fit(ratings: ArrayLike, system: ArrayLike) -> TrueScoreFit:
    """`ratings` has a row for each essay and a column for each rater, with NaN for no rating."""
    table = np.asarray(ratings, dtype=float)
    counts = np.isfinite(table).sum(axis=1)
    rated = counts > 0
    table, scores, counts = table[rated], np.asarray(system, dtype=float)[rated], counts[rated]
    essays, total = len(counts), counts.sum()
    if total == essays:
        return TrueScoreFit(np.nan, np.nan, np.nan)
    origin = np.nanmin(table)  # so that constant ratings have a variance of exactly zero
    table, scores = table - origin, scores - origin
    averages = np.nansum(table, axis=1) / counts
    error = float(np.nansum((table - averages[:, None]) ** 2) / (total - essays))
    between = counts @ (averages - np.nansum(table) / total) ** 2
    return TrueScoreFit(
        error_variance=error,
        true_variance=ratio(between - (essays - 1) * error, total - counts @ counts / total),
        true_mse=ratio(counts @ (averages - scores) ** 2 - essays * error, total),
    )
