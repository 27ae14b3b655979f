"""Split-conformal intervals, on the scale's grid.

An interval holds the score, the grid point nearest to the expected rating, and every grid point
within a radius of the expected rating. Ratings, estimates and radii are on the unit scale.
"""

import math

import numpy as np

from aesfeat.corpora.scale import Scale
from aesfeat.models.calibration.stretch import Estimates

COVERAGE = 0.9
SLACK = 1e-9


def misses(scale: Scale, human: np.ndarray, estimates: Estimates) -> np.ndarray:
    """For each essay, the radius at which its interval comes to hold its rating; NaN if unrated."""
    low, high = (scale.to_unit(ends) for ends in bounds(scale, estimates, 0.0))
    inside = (low - SLACK <= human) & (human <= high + SLACK)
    return np.where(inside, 0.0, np.abs(human - estimates.expected.clip(0, 1)))


def radius(held_out_misses: np.ndarray) -> float | None:
    """The least radius with guaranteed coverage; None where there are too few essays for one."""
    rank = math.ceil(COVERAGE * (len(held_out_misses) + 1) - SLACK)
    return float(np.sort(held_out_misses)[rank - 1]) if rank <= len(held_out_misses) else None


def bounds(
    scale: Scale, estimates: Estimates, reach: float | None
) -> tuple[np.ndarray, np.ndarray]:
    """`low` and `high` in the scale's units. No `reach` gives the whole scale."""
    centre = estimates.expected.clip(0, 1)
    reach = 1.0 if reach is None else reach
    low, high = centre - reach, centre + reach
    if scale.step is not None:
        # Ratings lie on the grid, so rounding inwards loses none.
        steps = scale.point_count - 1
        low, high = np.ceil(low * steps - SLACK) / steps, np.floor(high * steps + SLACK) / steps
    low, high = np.minimum(low, centre), np.maximum(high, centre)
    low, high = np.minimum(low, estimates.calibrated), np.maximum(high, estimates.calibrated)
    return scale.snap(scale.from_unit(low)), scale.snap(scale.from_unit(high))
