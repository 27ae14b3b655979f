"""An ablation's results, as the report takes them."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class AblationRow:
    """One row of `ablation.csv`. The full model comes first, with nothing removed."""

    step: int
    removed: str
    features: tuple[str, ...]
    value: float | None
    delta: float | None = None
    """The value minus the full model's."""
    delta_low: float | None = None
    delta_high: float | None = None
    p: float | None = None

    @property
    def ends(self) -> tuple[float, float] | None:
        low, high = self.delta_low, self.delta_high
        return None if low is None or high is None or math.isnan(low + high) else (low, high)


@dataclass(frozen=True)
class AblationSection:
    metric: str
    """A name in `CRITERIA`."""
    strategy: str
    rows: tuple[AblationRow, ...]
    notes: tuple[str, ...] = ()

    @property
    def reach(self) -> float:
        """Half the width of a chart that holds every change and its interval."""
        values = (value for row in self.rows for value in (row.delta, *(row.ends or ())))
        return 1.05 * max((abs(v) for v in values if v and math.isfinite(v)), default=0.01)
