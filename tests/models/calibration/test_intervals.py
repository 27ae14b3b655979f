import numpy as np
import pytest

from aesfeat import Scale
from aesfeat.models.calibration import interval_bounds, interval_radius
from aesfeat.models.calibration.spread import Estimates
from tests.models.calibration.made_scores import PERCENT, coverage, draw, fit_within, place
from tests.observing import told


@pytest.mark.parametrize(("count", "rank"), [(0, None), (8, None), (9, 9), (19, 18), (30, 28)])
def test_the_radius_is_the_conformal_order_statistic(count, rank):
    assert interval_radius(np.arange(count, 0, -1.0)) == rank


@pytest.mark.parametrize(
    ("step", "calibrated", "expected", "reach", "ends"),
    [
        (1, 0.52, 0.52, 0.19, (4, 7)),
        (None, 0.52, 0.52, 0.19, (3.3, 7.1)),
        (1, 0.54, 0.54, 0.01, (5, 5)),
        (1, 0.91, 0.7, 0.1, (6, 9)),
        (1, 1.4, 1.2, 0.1, (9, 10)),
        (1, 0.5, 0.5, None, (0, 10)),
    ],
)
def test_bounds_by_hand(step, calibrated, expected, reach, ends):
    estimates = Estimates(np.array([calibrated]), np.array([expected]))
    low, high = interval_bounds(Scale(0, 10, step), estimates, reach)
    assert (low[0], high[0]) == pytest.approx(ends)


@pytest.mark.parametrize("scale", [PERCENT, Scale(20, 80, 10), Scale(0, 100, None)], ids=str)
@pytest.mark.parametrize("held_out", [19, 300])
def test_intervals_cover_nine_in_ten_and_little_more(scale, held_out):
    new = draw(1000, 500, scale=scale)
    states = (fit_within(draw(seed, held_out, scale=scale)) for seed in range(60))
    assert 0.88 < np.mean([coverage(place(state, new), new) for state in states]) < 0.93


def test_width_is_that_of_the_normal_errors():
    placed = place(fit_within(draw(0, 5000)), draw(1, 500))
    assert np.mean(placed.high - placed.low + 1) == pytest.approx(2 * 1.645 * 6, abs=0.6)


def test_too_few_held_out_essays_give_the_whole_scale():
    with told() as notices:
        placed = place(fit_within(draw(0, 8), draw(1, 100)), draw(2, 20))
    assert "span the whole scale" in notices[0]
    assert (set(placed.low), set(placed.high)) == ({0}, {100})
