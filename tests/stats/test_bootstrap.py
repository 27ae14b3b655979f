import math

import numpy as np
import pytest

from aesfeat.stats.agreement import qwk
from aesfeat.stats.bootstrap import Resampler, interval
from aesfeat.stats.verdicts import THRESHOLDS

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("n", [200, 1500, 30_000])
def test_the_spread_of_a_mean_is_its_standard_error_even_in_bags_of_sorted_rows(n):
    rng = np.random.default_rng(0)
    values = np.sort(rng.normal(size=n))
    (means,) = Resampler(n, rng).means(values)
    assert means.std() == pytest.approx(values.std() / math.sqrt(n), rel=0.1)


def test_moments_give_the_values_of_plain_resampling():
    human, system = np.random.default_rng(0).integers(2, size=(2, 4)) / 10
    rows = np.random.default_rng(1).integers(len(human), size=(1000, len(human)))
    plain = qwk(human[rows], system[rows])
    quick = Resampler(4, np.random.default_rng(2)).moments(human, system).qwk
    assert set(quick[np.isfinite(quick)].round(9)) == set(plain[np.isfinite(plain)].round(9))
    assert np.isnan(quick).mean() == pytest.approx(np.isnan(plain).mean(), abs=0.05)


def test_intervals_cover_the_true_qwk_about_95_times_in_100():
    rng, covered = np.random.default_rng(0), []
    for _ in range(200):
        human, system = rng.normal(size=150) + rng.normal(0, 0.5, (2, 150))
        low, high = interval(Resampler(150, rng).moments(human, system).qwk)
        covered.append(low <= 1 / 1.25 <= high)
    assert 0.9 <= np.mean(covered) <= 0.99


def test_an_interval_needs_most_resamples():
    assert interval(np.arange(1000)) == (25, 974)
    assert np.isnan(interval([1, 2, np.nan])).all()


@pytest.mark.parametrize(
    ("name", "value", "ends", "n", "verdict"),
    [
        ("qwk", 0.70, (0.6, 0.8), 100, "pass"),
        ("qwk", 0.69, (0.6, 0.8), 100, "fail"),
        ("qwk", 0.75, (0.6, 0.8), 99, "too few essays"),
        ("qwk", 0.20, (0.0, 0.4), 30, "fail"),
        ("qwk", 0.95, (0.9, 1.0), 29, "too few essays"),
        ("qwk", math.nan, (math.nan, math.nan), 200, "undefined"),
        ("degradation", 0.8 - 0.7, (0, 0.2), 100, "pass"),
        ("degradation", 0.11, (0, 0.2), 100, "fail"),
        ("smd", -0.16, (-0.3, 0), 100, "fail"),
        ("dsm", 0.11, (0, 0.2), 100, "fail"),
        ("dsm", 0.0, (-0.3, 0.3), 50, "too few essays"),
    ],
)
def test_verdicts(name, value, ends, n, verdict):
    assert THRESHOLDS[name].verdict(value, ends, n) == verdict
