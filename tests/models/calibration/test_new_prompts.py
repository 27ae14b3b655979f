from dataclasses import replace

import numpy as np
import pytest

from aesfeat import Scale
from aesfeat.models.calibration import CalibratorV2
from aesfeat.models.calibration.anchors import pick_anchors
from aesfeat.models.calibration.spread import CohortPrior, PromptRatings
from tests.models.calibration.made_scores import coverage, draw, fit_across, fit_within, place


@pytest.fixture(scope="module")
def misplaced():
    """Every prompt's ratings centre near 50, and the scorer misses that by far."""
    prompts = zip([48, 52, 50, 47, 53, 50], [-20, 15, 20, -15, 10, -10], strict=True)
    return fit_across(
        [draw(n, 400, mean=m, bias=b, prompt=f"s{n}") for n, (m, b) in enumerate(prompts)]
    )


def test_a_cohort_gets_the_sources_mean_and_spread(misplaced):
    new = draw(10, 2000, bias=-20)
    placed = place(misplaced, new, "cohort")
    assert placed.calibrated.mean() == pytest.approx(50, abs=2.5)  # from 30
    assert placed.calibrated.std() == pytest.approx(10, abs=1)
    assert 0.86 < coverage(placed, new) < 0.94


def test_a_cohort_keeps_its_own_level_where_the_scorer_places_well():
    means = [35, 65, 42, 58, 50, 45, 55, 50]
    state = fit_across([draw(n, 400, mean=m, r=0.95, prompt=f"s{n}") for n, m in enumerate(means)])
    scores = place(state, draw(10, 1000, mean=68, r=0.95), "cohort").calibrated
    assert scores.mean() == pytest.approx(68, abs=1.5)


def test_a_smaller_cohort_stays_nearer_to_none(misplaced):
    def moved(count):
        new = draw(10, 100, bias=-20).take(slice(count))
        return np.mean(
            place(misplaced, new, "cohort").calibrated - place(misplaced, new).calibrated
        )

    assert moved(1) == pytest.approx(0)
    assert 0 < moved(3) < 0.6 * moved(100)


def test_one_strong_class_is_not_put_on_a_curve(misplaced):
    strong = draw(10, 25, mean=80, spread=2)
    alone, together = (place(misplaced, strong, level).calibrated for level in ("none", "cohort"))
    assert alone.min() > 70
    assert together == pytest.approx(alone, abs=3)
    curved = place(misplaced, strong, "cohort", step=CalibratorV2).calibrated
    assert curved.mean() < 60  # A released version keeps its scores.


def test_the_spread_follows_the_number_of_score_points():
    def source(steps):
        spread = 0.5 * steps**-0.4
        return PromptRatings(Scale(0, steps), np.tile([0.5 - spread, 0.5 + spread], 100))

    prior = CohortPrior.of([source(steps) for steps in (3, 4, 5, 30, 60, 100)])
    for steps in (2, 10, 80):
        assert prior.spread(Scale(0, steps)) == pytest.approx(0.5 * steps**-0.4, rel=0.03)


def test_anchors_find_a_mean_and_spread_unlike_the_sources():
    means = [40, 60, 50, 45, 55]
    state = fit_across(
        [draw(n, 400, mean=m, spread=6 + 2 * n, prompt=f"s{n}") for n, m in enumerate(means)]
    )
    found = []
    for seed in range(20):
        new = draw(seed, 400, mean=35, spread=6, bias=20)
        new = replace(new, features=np.random.default_rng(seed + 99).normal(size=(400, 20)))
        placed = place(state, new, "anchors:30", pick_anchors(new.examples, new.raw, 30, seed))
        found.append([placed.calibrated.mean(), placed.calibrated.std(), coverage(placed, new)])
    mean, spread, covered = np.mean(found, axis=0)
    assert (mean, spread) == pytest.approx((35, 6), abs=0.7)
    assert 0.87 < covered < 0.95


def test_anchors_learn_from_a_feature_that_the_scorer_missed(misplaced):
    new = draw(10, 600, r=0.6)
    scores = place(misplaced, new, "anchors:30", range(30)).calibrated
    assert np.corrcoef(scores[30:], new.human[30:])[0, 1] > 0.9


def test_an_anchors_score_does_not_follow_its_own_rating(misplaced):
    new = draw(10, 100)
    new = replace(new, features=np.random.default_rng(0).normal(size=(100, 30)))
    raised = replace(new, human=new.human + 20 * (np.arange(100) == 0))
    before, after = (place(misplaced, b, "anchors:30", range(30)) for b in (new, raised))
    assert after.calibrated[0] == pytest.approx(before.calibrated[0], abs=1)


def test_few_anchors_give_the_whole_scale_and_none_give_the_cohort(misplaced):
    new = draw(10, 100)
    few = place(misplaced, new, "anchors:8", range(8))
    assert (set(few.low), set(few.high)) == ({0}, {100})
    assert np.array_equal(
        place(misplaced, new, "anchors:8").calibrated, place(misplaced, new, "cohort").calibrated
    )


def test_a_within_prompt_model_adapts_to_a_new_batch():
    state = fit_within(draw(0, 1000))
    drifted = draw(1, 500, bias=12)
    assert place(state, drifted).calibrated.mean() == pytest.approx(65, abs=1.5)
    assert place(state, drifted, "cohort").calibrated.mean() == pytest.approx(50, abs=1)
    anchored = place(state, drifted, "anchors:40", range(40)).calibrated
    assert anchored.mean() == pytest.approx(50, abs=2)
    assert np.all(np.diff(anchored[40:][np.argsort(drifted.raw[40:])]) >= 0)


def narrowed(batch, times):
    return replace(batch, raw=50 + (batch.raw - 50) / times)


def fit_narrowed(times):
    sources = [narrowed(draw(n, 400, prompt=f"s{n}"), each) for n, each in enumerate(times)]
    return fit_across(sources, stretch=False)


@pytest.mark.parametrize(
    ("sources", "batch", "spread"),
    [
        ((20, 20, 20), 20, 10),
        ((20, 20, 20), 200, 1),  # A class that is all alike stays close.
        ((20, 20, 2000), 200, 1),  # One flat source does not lift the limit.
        ((2000, 2000, 2000), 200, 8 / 200 * 30),
        ((0.5, 0.5, 0.5), 200, 8 / 200 * 3),
    ],
)
def test_a_cohort_undoes_only_the_narrowing_that_held_out_prompts_had(sources, batch, spread):
    placed = place(fit_narrowed(sources), narrowed(draw(10, 2000), batch), "cohort")
    assert placed.calibrated.std() == pytest.approx(spread, rel=0.1)


def test_version_2_stretches_threefold_at_most_and_its_losses_with_the_scores():
    state, batch = fit_narrowed((20, 20, 20)), narrowed(draw(10, 2000), 20)
    del state["prior"]["most_stretch"]  # Its models did not learn this.
    clean, lost = (
        place(state, batch, "cohort", losses=loss * np.eye(2000)[0], step=CalibratorV2).calibrated
        for loss in (0, 2)
    )
    assert clean.std() == pytest.approx(8 / 20 * 3, abs=0.1)
    assert clean[0] - lost[0] == pytest.approx(2 * 3, abs=0.1)


@pytest.mark.parametrize("adapt", ["none", "cohort", "anchors:10"])
def test_a_loss_costs_the_same_at_every_level_and_moves_no_other_essay(adapt):
    state, batch = fit_narrowed((20, 20, 20)), narrowed(draw(10, 30), 20)
    losses = 2 * np.eye(30)[-1]
    clean, lost = (place(state, batch, adapt, range(10), each).calibrated for each in (0, losses))
    assert clean - lost == pytest.approx(losses)
