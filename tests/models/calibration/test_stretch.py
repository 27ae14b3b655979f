from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aesfeat import Scale
from aesfeat.models.calibration import Calibrator
from aesfeat.models.calibration.spread import population_moments
from aesfeat.stats.agreement import qwk
from tests.models.calibration.made_scores import Batch, draw, fit_across, fit_within, place


def test_scores_get_the_human_mean_and_spread():
    state = fit_within(draw(0, 2000, r=0.6, bias=4), draw(1, 4000))
    new = draw(2, 4000, r=0.6, bias=4)
    scores = place(state, new).calibrated
    assert scores.mean() == pytest.approx(50, abs=0.6)
    assert scores.std() == pytest.approx(10, abs=0.4)
    # With equal means and spreads, QWK is the correlation.
    assert qwk(new.human, scores) == pytest.approx(0.6, abs=0.03)


def test_a_held_out_fold_of_strong_essays_does_not_move_the_scores():
    everyone = draw(0, 6000)
    strong = everyone.human > 52
    state = fit_within(everyone.take(strong), everyone.take(~strong))
    scores = place(state, everyone).calibrated
    assert (scores.mean(), scores.std()) == pytest.approx((50, 10), abs=0.6)


def test_population_moments_by_hand():
    # The slope is 2; the residuals 1, -1, -1, 1 have a variance of 4 / 2.
    known, wanted = np.array([0.0, 1, 2, 3]), np.array([1.0, 1, 3, 7])
    assert population_moments(known, wanted, 4, 3) == pytest.approx((8, np.sqrt(36 + 2)))


@pytest.mark.parametrize("fit", [fit_within, lambda batch, **paper: fit_across([batch], **paper)])
def test_the_paper_preset_rounds_the_raw_score(fit):
    scale = Scale(1, 12)
    state = fit(draw(0, 200, mean=6, spread=2, scale=scale), **Calibrator.paper)
    halves = np.arange(-0.5, 14)
    placed = place(state, Batch(np.ones(len(halves)), halves, scale))
    assert scale.snap(placed.calibrated).tolist() == [1, *range(1, 13), 12, 12]


@pytest.mark.parametrize("adapt", ["none", "cohort"])
def test_noise_is_not_stretched(adapt):
    def noise(seed):
        return replace(draw(seed, 400), raw=draw(seed + 100, 400, spread=2, r=1).raw)

    spreads = [place(fit_within(noise(s)), noise(50), adapt).calibrated.std() for s in range(10)]
    assert np.mean(spreads) < 2.4


def test_five_lucky_essays_stretch_at_most_threefold():
    lucky = Batch(np.array([30.0, 40, 50, 60, 70]), 50 + np.array([-2, -1, 0, 1, 2]) / 100)
    scores = place(fit_within(lucky), replace(lucky, raw=np.array([48.0, 49, 50, 51, 52])))
    assert scores.calibrated == pytest.approx([44, 47, 50, 53, 56], abs=1e-3)


def test_constant_ratings_give_that_rating():
    state = fit_within(replace(draw(0, 40), human=np.full(40, 70.0)))
    assert place(state, draw(1, 10)).calibrated == pytest.approx(70)


def test_constant_raw_scores_give_the_mean_rating():
    flat = Batch(np.tile([40.0, 60.0], 10), np.full(20, 50.0))
    assert place(fit_within(flat), flat).calibrated == pytest.approx(50)


def test_across_prompts_well_placed_scores_are_stretched_and_never_shifted():
    state = fit_across([draw(n, 500, r=0.6, prompt=f"s{n}") for n in range(9)])
    new = draw(20, 3000, r=0.6)
    assert place(state, new).calibrated.std() == pytest.approx(9.6, abs=0.5)
    biased = fit_across([draw(0, 500, bias=15, prompt="a")], [draw(1, 500, prompt="b")])
    assert place(biased, new).calibrated.mean() == pytest.approx(50, abs=0.5)


SCALES = [Scale(0, 1), Scale(1, 5, 0.5), Scale(-3, 60), Scale(0, 10, None)]
PAIRS = st.lists(st.tuples(st.floats(0, 1), st.floats(-1, 2)), min_size=1, max_size=25)


@settings(derandomize=True, deadline=None, max_examples=120)
@given(st.sampled_from(SCALES), PAIRS, PAIRS, PAIRS, st.booleans(), st.integers(1, 25))
def test_any_ratings_give_ordered_scores_inside_their_intervals(scale, a, b, new, within, anchors):
    def batch(pairs, prompt):
        human, raw = scale.from_unit(pairs).T
        return Batch(scale.snap(human), raw, scale, prompt, np.c_[raw, np.cos(human)])

    state = fit_within(batch(a, "p")) if within else fit_across([batch(a, "a"), batch(b, "b")])
    essays = batch(new, "p")
    for adapt in ("none", "cohort", f"anchors:{anchors}"):
        placed = place(state, essays, adapt, range(min(anchors, len(new))))
        score = scale.snap(placed.calibrated)
        assert np.all((scale.minimum <= placed.low) & (placed.low <= score))
        assert np.all((score <= placed.high) & (placed.high <= scale.maximum))
        assert np.array_equal(scale.snap([placed.low, placed.high]), [placed.low, placed.high])
        if adapt in ("none", "cohort"):
            assert np.all(np.diff(placed.calibrated[np.argsort(essays.raw)]) >= -1e-9)
    whole, alone = place(state, essays), place(state, essays.take([-1]))
    for part in ("calibrated", "low", "high"):
        assert getattr(alone, part)[0] == getattr(whole, part)[-1]
