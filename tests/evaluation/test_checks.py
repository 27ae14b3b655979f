"""Spread, accuracy by score level, and raters who are harsh or lenient."""

import numpy as np
import pytest
from scipy import stats

from aesfeat import Recipe, Scale, evaluate, metrics, read_corpus, read_predictions
from tests.commands import QUICK, read_json, refusal, sample_rows, succeed, write_rows
from tests.evaluation.made_results import SIX, given, joined
from tests.example_plugin import Lengths, Line


def pair(seed, n, correlation=0.75, slope=None):
    """Ratings, and the scores of a second rater or, with `slope`, of a scorer that stretches."""
    noise = np.random.default_rng(seed).normal(size=(2, n))
    human = correlation * noise[0] + np.sqrt(1 - correlation**2) * noise[1]
    return SIX.snap(3.4 + human), 3.4 + noise[0] * (slope or 1)


def misses(human, raw):
    verdicts = metrics(given(human, raw))["pooled"]["verdicts"]
    return {name for name in ("sd_ratio", "levels") if verdicts[name] != "pass"}


@pytest.mark.parametrize(("n", "trials"), [(100, 60), (300, 30), (2000, 10)])
@pytest.mark.parametrize(
    ("correlation", "slope"), [(0.75, 1), (0.8, 0.8)], ids=["as a rater", "expected"]
)
def test_a_well_calibrated_scorer_passes_nine_times_in_ten(n, trials, correlation, slope):
    assert (
        sum(not misses(*pair(seed, n, correlation, slope)) for seed in range(trials))
        >= 0.9 * trials
    )


def test_many_prompts_do_not_multiply_false_alarms():
    runs = (given(*pair(seed, 100), prompt=str(seed)) for seed in range(40))
    assert metrics(joined(*runs))["verdicts"]["levels"]["pass"] == 40


def test_a_wide_spread_with_too_many_top_marks_heads_the_report(tmp_path):
    human = np.repeat([1, 2, 3, 4, 5, 6], [3, 14, 42, 40, 16, 5])
    machine = np.repeat([1, 2, 3, 4, 5, 6], [9, 21, 31, 30, 16, 13])
    rows = [{"human": h, "score": m} for h, m in zip(human, machine, strict=True)]
    shown = succeed("report", write_rows(tmp_path / "p.csv", rows), "--out", tmp_path / "out").out
    found = read_json(tmp_path / "out/metrics.json")["pooled"]
    low, high = found["intervals"]["sd_ratio"]
    assert 1 < low < found["sd_ratio"] == pytest.approx(machine.std() / human.std())
    assert found["sd_ratio"] < high
    # The machine's 13 sixes are the reader's 5 sixes and 8 of the fives.
    assert found["ends"]["top"] == {"levels": ["6"], "n": 13, "n_human": 5, "too_many": True}
    top = found["levels"][-1]
    assert (top["agreement"], top["mean_error"]) == pytest.approx((5 / 13, 8 / 13))
    errors = [0] * 5 + [1] * 8
    assert top["interval"] == pytest.approx(stats.ttest_1samp(errors, 0).confidence_interval())
    for text in (shown, (tmp_path / "out/report.html").read_text(encoding="utf-8")):
        assert "fall short on 2 of 6 checks" in text
        assert "1.31 times the spread" in text and "13 top marks where people gave 5" in text


def test_a_scorer_that_hugs_the_mean_misses_only_the_spread():
    assert misses(*pair(0, 300, slope=0.5)) == {"sd_ratio"}


def test_one_level_that_is_far_off_fails():
    human = np.repeat([1, 2, 3, 4, 5, 6], [10, 30, 60, 60, 30, 10])
    swapped = np.array([0, 1, 5, 3, 4, 2, 6])[human]
    found = metrics(given(human, swapped))["pooled"]
    assert [row["level"] for row in found["levels"] if row["is_off"]] == ["2", "5"]
    assert (found["verdicts"]["sd_ratio"], found["verdicts"]["levels"]) == ("pass", "fail")


def test_on_a_long_scale_an_end_takes_in_bands_until_it_can_be_judged():
    human = np.repeat([0, 20, 30, 40, 50, 60], [1, 30, 100, 60, 8, 1])
    machine = np.repeat([0, 20, 30, 40, 50, 60], [1, 30, 100, 43, 25, 1])
    top = metrics(given(human, machine, Scale(0, 60)))["pooled"]["ends"]["top"]
    assert top == {"levels": ["60", "54–59", "48–53"], "n": 26, "n_human": 9, "too_many": True}


def marked(seed, shifts, each=60):
    """Each rater's ratings lie `shift` above the truth, which the machine sees with a bias."""
    rng, rows = np.random.default_rng(seed), []
    for name, shift in shifts.items():
        truth, own, machine = rng.normal(0, [[0.9], [0.4], [0.4]], (3, each))
        ratings = SIX.snap(3.5 + truth + own + shift)
        rows += [
            {"human": rating, "score": round(3.8 + score, 3), "marker": name}
            for rating, score in zip(ratings, truth + machine, strict=True)
        ]
    return rows


def raters(rows, **options):
    results = read_predictions(rows, system_col="score", target="human", scale="1:6", **options)
    return metrics(results)["raters"]


def test_one_harsh_rater_does_not_make_the_others_lenient(tmp_path):
    rows = marked(0, {"Ann": 0, "<b>Bo": -0.8, "Cy": 0}, 200)
    shown = succeed("report", write_rows(tmp_path / "p.csv", rows), "--out", tmp_path / "out").out
    measured = read_json(tmp_path / "out/metrics.json")
    found, unclear = measured["raters"], "no clear difference"
    verdicts = {name: own["verdict"] for name, own in found.items()}
    assert verdicts == {"<b>Bo": "harsh", "Ann": unclear, "Cy": unclear}
    gaps = np.array([row["human"] - np.clip(row["score"], 0.5, 6.5) for row in rows]).reshape(3, -1)
    expected = gaps[1].mean() - gaps[[0, 2]].mean()
    assert (found["<b>Bo"]["n"], found["<b>Bo"]["difference"]) == pytest.approx(
        (200, expected), 1e-3
    )
    assert found["Ann"]["interval"][0] > 0
    assert f"Raters: compared with the others, <b>Bo is harsh ({expected:+.2f}).\n" in shown
    assert "&lt;b&gt;Bo is harsh" in (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert measured["groups"] == {}
    succeed("report", tmp_path / "out/scores.csv", "--out", tmp_path / "again")
    assert read_json(tmp_path / "again/metrics.json")["raters"] == found


def test_two_raters_are_a_t_test():
    rows = marked(1, {"Ann": 0, "Bo": 0.6})
    for row in rows:
        row["score"] = min(max(row["score"], 1), 6)
    ann, bo = np.reshape([row["human"] - row["score"] for row in rows], (2, -1))
    found, steadier = raters(rows), "Ann" if ann.std() < bo.std() else "Bo"
    test = stats.ttest_ind(ann, bo) if steadier == "Ann" else stats.ttest_ind(bo, ann)
    assert found[steadier]["interval"] == pytest.approx(test.confidence_interval())
    assert [own["verdict"] for own in found.values()] == ["harsh", "lenient"]


def test_many_like_raters_are_seldom_accused():
    alike = dict.fromkeys("ABCDEFGHIJKL", 0)
    runs = (raters(marked(seed, alike, 20)).values() for seed in range(40))
    assert sum(any(own["verdict"] in ("harsh", "lenient") for own in run) for run in runs) <= 4


def test_a_rater_is_compared_only_on_shared_prompts_and_with_enough_essays():
    rows = [row | {"prompt": "p"} for row in marked(2, {"Ann": 0, "Bo": 0})]
    rows += [row | {"prompt": "q"} for row in marked(3, {"Cy": -1})]
    rows += [row | {"prompt": "p"} for row in marked(4, {"Di": -2, "": 0}, 5)]
    found = [(name, own["verdict"]) for name, own in raters(rows).items()]
    assert found[2:] == [("Cy", "undefined"), ("Di", "too few essays")]


def test_raters_on_different_scales_are_compared_in_deviations():
    rows = marked(5, {"Ann": 0, "Bo": -0.8})
    tenfold = [row | {name: 10 * row[name] for name in ("human", "score")} for row in rows]
    runs = [
        read_predictions(
            [r | {"prompt": p, "id": f"{p}{n}"} for n, r in enumerate(own)],
            system_col="score",
            target="human",
            scale=scale,
        )
        for p, own, scale in (("p", rows, "1:6"), ("q", tenfold, "10:60:10"))
    ]
    alone, both = metrics(runs[0]), metrics(joined(*runs))
    in_points = both["raters"]["Bo"]["difference"] * alone["pooled"]["human_sd"]
    assert in_points == pytest.approx(alone["raters"]["Bo"]["difference"])


@pytest.mark.parametrize(
    ("column", "cells", "is_found"),
    [
        ("Scorer", ["Ann", "ann ", "Bo"], True),
        ("rater_id", [1, 1, 2], True),
        ("reader", [101, 101, 102], True),
        ("grader", [1, 1, 2], True),
        ("reader", ["yes", "no", "no"], False),
        ("rater", None, False),
        ("teacher", ["Ann", "Ann", "Bo"], False),
    ],
)
def test_the_column_is_found_where_it_holds_people_and_not_ratings(column, cells, is_found):
    rows = sample_rows(columns=("essay", "score", "score2"))
    rows = [
        {
            "essay": row["essay"],
            "mark": row["score"],
            column: cells[n % 3] if cells else row["score2"],
        }
        for n, row in enumerate(rows)
    ]
    corpus = read_corpus(rows)
    assert len({essay.rated_by for essay in corpus}) == (2 if is_found else 1)
    assert not any(essay.groups or (is_found and essay.labels) for essay in corpus)
    assert list(read_corpus(rows, target="all").targets) == ["mark"]


def test_raters_never_reach_training():
    seen = []

    class Spy(Lengths):
        name, learns_from, cached = "spy", "ratings", False

        def fit(self, batch):
            seen.extend(batch.corpus)
            return {}

    class Eye(Line):
        name = "eye"

        def fit(self, task):
            seen.extend(task.train.corpus + task.tune.corpus)
            return super().fit(task)

    rows = [row | {"rater_id": n % 3} for n, row in enumerate(sample_rows("service"))]
    recipe = Recipe("eye", ["spy"], plugins=[Spy, Eye], settings={"credit": {"enabled": False}})
    results = evaluate(read_corpus(rows), recipe, folds=2)
    assert seen and not any(essay.rated_by or essay.labels for essay in seen)
    assert [own["n"] for own in metrics(results)["raters"].values()] == [14, 13, 13]


def test_score_takes_a_named_column_of_raters(tmp_path):
    rows = [row | {"who": "AB"[n % 2]} for n, row in enumerate(sample_rows("service"))]
    words = (
        "score",
        write_rows(tmp_path / "e.csv", rows),
        *QUICK,
        "--folds",
        2,
        "--out",
        tmp_path / "o",
    )
    assert "Raters: of the 2 compared, none is" in succeed(*words, "--rater-col", "who").out
    assert "holds the ratings" in refusal(*words, "--rater-col", "score", "--target", "score")
