"""Ratings and scores of a set of essays, as columns."""

from dataclasses import dataclass, fields, replace

import numpy as np

from aesfeat.stats.agreement import standard_deviation
from aesfeat.stats.moments import mean


@dataclass(frozen=True)
class Sample:
    """Every column has a value for each essay, in the scale's units, and NaN where it has none."""

    human: np.ndarray
    score: np.ndarray
    """The reported score, on the scale's grid."""
    raw: np.ndarray
    """The scorer's own output, clipped to the scale."""
    unrounded: np.ndarray
    """The reported score before rounding, trimmed as RSMTool trims it."""
    low: np.ndarray
    high: np.ndarray
    first: np.ndarray
    second: np.ndarray
    """With `first`, the independent ratings, stretched to the scale where ratings are added."""
    step: np.ndarray
    rater_step: np.ndarray
    """One step of a single rater's scale, stretched likewise."""

    def __len__(self) -> int:
        return len(self.human)

    def take(self, rows: np.ndarray) -> "Sample":
        return Sample(*(getattr(self, column.name)[rows] for column in fields(self)))

    def double_rated(self) -> "Sample":
        return self.take(np.isfinite(self.first) & np.isfinite(self.second))

    def standardised_within(self, parts: list[np.ndarray]) -> "Sample":
        """In standard deviations of each part's ratings; NaN where those don't vary."""
        centre, spread = np.full((2, len(self)), np.nan)
        for rows in parts:
            centre[rows] = mean(self.human[rows])
            spread[rows] = standard_deviation(self.human[rows]) or np.nan
        moved = Sample(*((getattr(self, column.name) - centre) / spread for column in fields(self)))
        return replace(moved, step=self.step / spread, rater_step=self.rater_step / spread)
