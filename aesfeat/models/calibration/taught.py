"""Placing a pretrained scorer's raw scores, by what a class's ratings have taught it."""

from collections.abc import Sequence

import numpy as np

from aesfeat.corpora.scale import Scale
from aesfeat.models.calibration import Placed, interval_bounds
from aesfeat.models.calibration.spread import Estimates
from aesfeat.scorers.pretrained import Placing
from aesfeat.support.state import State

INTERVAL_ERRORS = 1.75
"""The reach of a 90% interval. It is more than a normal's, since the error itself is unsure."""


def placed(placing: Placing, scale: Scale, expected: np.ndarray) -> Placed:
    """`expected` holds raw scores on the unit scale."""
    stretched = placing.centre + placing.stretch * (expected - placing.centre)
    ends = interval_bounds(scale, Estimates(stretched, expected), INTERVAL_ERRORS * placing.error)
    return Placed(scale.clip(scale.from_unit(stretched)), *ends)


def place_as_taught(
    state: State, scale: Scale, raw: np.ndarray, hashes: Sequence[str], ratings: np.ndarray
) -> tuple[Placed, np.ndarray]:
    """Also gives the ratings that it was taught for these very texts, with NaN elsewhere.

    Such an essay is no test, whichever assignment it taught. Without a rating, it gets that one.
    """
    left_out, marks = (
        np.array([state[name].get(text, np.nan) for text in hashes])
        for name in ("left_out", "marks")
    )
    expected = np.where(np.isnan(left_out), scale.to_unit(raw), left_out)
    found = placed(Placing(**state["placing"]), scale, expected)
    comes_again = np.isnan(ratings) & np.isfinite(marks)
    for values in vars(found).values():
        values[comes_again] = marks[comes_again]
    return found, marks
