from dataclasses import replace

import numpy as np
import pytest

from aesfeat import Flag, Scale, second_reading
from aesfeat.stats.agreement import qwk
from aesfeat.stats.rereading import Rereading
from tests.evaluation.made_results import changed, given, joined


def readers(seed, reliability, n=20_000):
    random = np.random.default_rng(seed)
    truth = random.normal(0, reliability**0.5, n)
    first, second = truth + random.normal(0, (1 - reliability) ** 0.5, (2, n))
    return first, second, truth + random.normal(0, random.uniform(0.2, 0.8), n)


def really(first, second, read):
    double, squares = (first + second) / 2, (first - second) ** 2
    return qwk(double, np.where(read, double, first)), squares[read].sum() / squares.sum()


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("basis", "reliability", "error"),
    [("assumed", 0.7, 0.015), ("estimated", 0.85, 0.015), ("measured", 0.5, 1e-9)],
)
def test_the_gain_is_what_second_readers_give(seed, basis, reliability, error):
    first, second, machine = readers(seed, reliability)
    gaps = np.abs(first - machine)
    known = gaps > {"assumed": np.inf, "estimated": 1, "measured": -1}[basis]
    rereading = Rereading.of(first, machine, np.where(known, second, np.nan))
    assert rereading.basis == basis
    for threshold in (0, 0.5, 1, 99):
        read = gaps > threshold
        assert rereading.outcome(read) == pytest.approx(really(first, second, read), abs=error)


def test_the_list_is_worst_first_and_leaves_out_what_is_settled():
    human, raw = [1, 2, 3, 4, 6, 1, None, 1, 1], [1.2, 2.6, 4.5, 2, 3, 5, 2, 6, 4]
    run = given(human, raw, second=[None] * 5 + [2] + [None] * 3)
    run = replace(changed(run, 7, flags=(Flag("anchor"),)), overrides={"p-8": 3.0})
    reading = second_reading(joined(run, given([20], [35], Scale(0, 80), prompt="q")))
    assert [(d.id, d.gap, d.is_advised) for d in reading.essays] == [
        *[("p-4", 3, True), ("p-3", 2, True), ("p-2", 1.5, True)],
        *[("q-0", 1.5, True), ("p-1", 0.6, False)],
    ]
    advised = reading.summary["advised"]
    assert (advised["essays"], advised["share"], advised["waiting"]) == (6, 0.75, 4)
    assert reading.summary["basis"] is advised["qwk"] is None


@pytest.mark.parametrize(
    ("human", "raw"),
    [([None], [3]), ([3] * 30, [3] * 30), ([1, 2] * 15, [3] * 30), ([1, 2] * 15,) * 2],
)
def test_flat_or_missing_ratings_give_no_nan(human, raw):
    assert "nan" not in repr(second_reading(given(human, raw)))
