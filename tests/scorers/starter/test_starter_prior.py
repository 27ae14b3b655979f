"""What a few ratings teach the starter, on made classes whose truth is known."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aesfeat import Scale
from aesfeat.models.calibration.anchors import even_picks
from aesfeat.models.calibration.taught import placed
from aesfeat.models.outlook import contradicts, essays_to_check
from aesfeat.scorers.pretrained import Rated
from aesfeat.scorers.starter import process
from aesfeat.scorers.starter.prior import TRAITS, Prior, nearest_trait

COLUMNS, PERCENT = 40, Scale(0, 100)
PRIOR = Prior(np.eye(len(TRAITS), COLUMNS), np.full(COLUMNS, 1 / COLUMNS))


def made_class(seed, size=30, mean=75, spread=8, r=0.8, by=0, scale=PERCENT):
    """Every trait follows the first column, and the ratings follow the column `by`."""
    random = np.random.default_rng(seed)
    rows = random.standard_normal((size, COLUMNS))
    rows[:, 1 : len(TRAITS)] = 0.8 * rows[:, :1] + 0.6 * rows[:, 1 : len(TRAITS)]
    quality = r * rows[:, by] + np.sqrt(1 - r**2) * random.standard_normal(size)
    return rows, scale.snap(mean + spread * quality)


def marked(rows, human, count=8, scale=PERCENT, earlier=()):
    rated = np.isin(range(len(rows)), even_picks(rows[:, 0], np.zeros(len(rows), bool), count))
    ratings = np.where(rated, scale.to_unit(human), np.nan)
    found = PRIOR.taught("overall", rows, ratings, earlier, scale)
    raw = found.state["baseline"] + rows[~rated] @ found.state["weights"]
    return placed(found.placing, scale, raw), human[~rated], found


def test_the_process_is_ridge_regression_once_spread_and_noise_are_known(monkeypatch):
    monkeypatch.setattr(process, "SPREADS", np.array([0.2]))
    monkeypatch.setattr(process, "NOISES", np.array([0.3]))
    random = np.random.default_rng(0)
    design, new, (mean, ratings) = (random.normal(size=s) for s in ((6, 9), (4, 9), (2, 6)))

    def ridge(rows):
        system = design[rows].T @ design[rows] + 0.3 * np.eye(9)
        return np.linalg.solve(system, design[rows].T @ (ratings - 0.2 * mean)[rows]), system

    found, (weights, system) = (
        process.posterior(design, mean[None], np.ones(1), ratings, new, 0.1, 0),
        ridge(range(6)),
    )
    assert found.weights == pytest.approx(weights)
    leverage = np.diag(new @ np.linalg.solve(system, new.T)).mean()
    assert found.variance == pytest.approx(0.2**2 * 0.3 * (1 + leverage))
    assert found.left_out[0] == pytest.approx(0.2 * mean[0] + design[0] @ ridge(range(1, 6))[0])


@pytest.mark.parametrize(
    ("scale", "mean", "spread"), [(PERCENT, 75, 8), (PERCENT, 50, 18), (Scale(1, 6), 3.5, 1)]
)
def test_eight_ratings_find_level_and_spread_on_any_scale(scale, mean, spread):
    classes = (made_class(seed, mean=mean, spread=spread, scale=scale) for seed in range(60))
    runs = [marked(*own, scale=scale)[:2] for own in classes]
    marks, low, high = (np.hstack([vars(p)[name] for p, _ in runs]) for name in vars(runs[0][0]))
    human = np.hstack([own for _, own in runs])
    assert abs(marks.mean() - human.mean()) < 0.1 * spread
    assert marks.std() == pytest.approx(human.std(), rel=0.2)
    assert np.abs(scale.snap(marks) - human).mean() < 0.8 * np.abs(mean - human).mean()
    assert np.mean((low <= human) & (human <= high)) == pytest.approx(0.9, abs=0.06)


def test_a_class_that_is_rated_alike_is_marked_alike():
    rows, _ = made_class(0, size=25)
    marks, _, _ = marked(rows, np.full(25, 5.0), scale=Scale(1, 6))
    assert set(Scale(1, 6).snap(marks.calibrated)) == {5}


def test_many_ratings_teach_what_it_did_not_know():
    marks, human, _ = marked(*made_class(0, size=300, r=0.95, by=COLUMNS - 1), count=120)
    assert np.corrcoef(marks.calibrated, human)[0, 1] > 0.8


def test_an_earlier_assignment_makes_three_ratings_go_further():
    errors = []
    for seed in range(40):
        rows, human = made_class(100 + seed, size=12)
        earlier = [Rated(rows @ PRIOR.heads.T, human / 100)]
        runs = (marked(*made_class(seed), count=3, earlier=own) for own in ((), earlier))
        errors.append([np.mean((marks.calibrated - human) ** 2) for marks, human, _ in runs])
    alone, carried = np.mean(errors, axis=0)
    assert carried < 0.9 * alone


def test_ratings_that_go_against_its_order_contradict_it_and_usual_ones_do_not():
    def share(r):
        runs = (marked(*made_class(seed, r=r))[2] for seed in range(50))
        return np.mean([contradicts(found.agreement, 8) for found in runs])

    assert share(0.8) <= 0.06
    assert share(0.0) > 0.5
    assert share(-0.8) > 0.8


def test_picks_stand_at_even_quantiles_and_further_ones_fill_the_gaps():
    raw, none = np.arange(40.0)[::-1], np.zeros(40, bool)
    picks = even_picks(raw, none, 8)
    assert sorted(raw[picks]) == [2, 7, 12, 17, 22, 27, 32, 37]
    assert all(abs(raw[picks[:count]].mean() - 19.5) < 4 for count in range(2, 9))
    assert raw[even_picks(raw, raw >= 36, 4)].max() < 20


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(0, 5), st.booleans()), max_size=30), st.integers(1, 35))
def test_picks_are_distinct_and_never_taken(essays, count):
    raw, taken = np.array(essays, dtype=float).reshape(-1, 2).T
    picks = even_picks(raw, taken == 1, count)
    assert len(set(picks)) == len(picks) == min(count, np.sum(taken == 0))
    assert not taken[picks].any()


def test_a_rubrics_rows_share_one_budget_of_checks():
    ideas, style = (dict.fromkeys(map(str, range(22)), 1.0) for _ in range(2))
    assert essays_to_check([ideas | {"7": 2, "8": 1.5}, style | {"9": 3}]) == ("9", "7")
    assert essays_to_check([dict.fromkeys(ideas, 0.2)]) == ()


@pytest.mark.parametrize(
    ("row", "trait"),
    [
        ("Use of Evidence", "argument"),
        ("word_choice", "vocabulary"),
        ("SPELLING & punctuation", "conventions"),
        ("Grammar and mechanics", "language"),
        ("Thesis and style", "overall"),
        ("rating", "overall"),
        ("Prediction", "overall"),
    ],
)
def test_a_rubrics_row_starts_from_the_nearest_trait(row, trait):
    assert nearest_trait(row) == trait
