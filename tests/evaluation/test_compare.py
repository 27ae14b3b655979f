import json
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from aesfeat.corpora.scale import Scale
from aesfeat.evaluation.compare import compare
from aesfeat.evaluation.metrics import metrics
from aesfeat.evaluation.protocols import evaluate
from aesfeat.models.scores import Flag
from aesfeat.outputs.run_files import write_results
from aesfeat.support.messages import AesfeatError
from tests.evaluation.made_results import changed, given, joined, simulated
from tests.evaluation.made_study import essays, recipe


def run(noise):
    """The same ratings whatever the noise. Nobody reaches the wide scale's ends."""
    wide = simulated(40, Scale(20, 40, 0.5), prompt="007", noise=noise, seed=1)
    prompts = {"007": replace(wide.corpus.prompts["007"], scale=Scale(0, 60, 0.5))}
    wide = replace(wide, corpus=replace(wide.corpus, prompts=prompts))
    return joined(simulated(80, noise=noise), wide)


def only(results, rows):
    corpus = results.corpus.with_essays(results.corpus.essays[row] for row in rows)
    return replace(results, corpus=corpus, scores=tuple(results.scores[row] for row in rows))


def test_the_figures_are_those_of_metrics_json():
    a, b = run(0.05), run(0.2)
    comparison = compare(a, b)
    first, second = (m["mean"] | {"pc": m["pooled_unit_pc"]} for m in map(metrics, (a, b)))
    assert [row.metric for row in comparison.rows] == ["qwk", "s1", "s2", "s3", "pc"]
    for row in comparison.rows:
        assert (row.a, row.b) == pytest.approx((first[row.metric], second[row.metric]))
        assert row.delta_low < row.delta == pytest.approx(row.b - row.a)
        assert row.delta < row.delta_high
        assert row.better == "A"
    assert {row.better for row in compare(b, a).rows} == {"B"}
    assert [note[:12] for note in comparison.notes] == ["PC is pooled"]


def test_a_small_case_by_hand():
    human, a, b = [1, 2, 3, 6], [1, 2, 4, 9], [2, 4, 3, 5]
    comparison = compare(given(human, a), given(human, b), metrics="S3")
    p = stats.ttest_rel([0, 0, 1, 0], [1, 4, 0, 1]).pvalue
    assert comparison.table() == (
        ["metric", "A", "B", "B - A", "95% interval", "p", "better"],
        [["S3", "0.250", "1.500", "+1.250", "undefined", f"{p:.3f}", "unclear"]],
    )


def test_folders_give_what_their_results_give(tmp_path):
    a, b = run(0.05), replace(run(0.2), protocol="cross-prompt", adapt="cohort")
    write_results(a, tmp_path / "a")
    write_results(b, tmp_path / "b")
    comparison = compare(tmp_path / "a", str(tmp_path / "b" / "scores.csv"))
    assert comparison == compare(a, b)
    assert "A: within-prompt, B: cross-prompt" in comparison.notes[0]
    assert "A: none, B: cohort" in comparison.notes[1]


def test_essays_are_joined_by_id_and_anchors_are_left_out_of_both():
    a, b = run(0.05), changed(run(0.2), 5, flags=(Flag("anchor"),))
    shuffled = only(b, np.random.default_rng(0).permutation(100))
    shared = [row for row in range(100) if row != 5]
    comparison = compare(a, shuffled)
    assert comparison.rows == compare(only(a, shared), only(b, shared)).rows
    assert comparison.essays == 99
    assert "A has 120 and B 99" in comparison.notes[0]


def test_several_runs_are_each_tested_against_the_first_on_what_all_share():
    a, b, c = run(0.1), run(0.3), only(run(0.02), range(100))
    comparison = compare(a, b, c, metrics="qwk")
    assert comparison.rows[0] == compare(only(a, range(100)), b, metrics="qwk").rows[0]
    assert [row.better for row in comparison.rows] == ["A", "C"]
    assert "A has 120 and B 120 and C 100" in comparison.notes[0]
    own = metrics(c)["mean"]["intervals"]["qwk"]
    assert [comparison.figures[2].low, comparison.figures[2].high] == pytest.approx(own, abs=0.01)
    with pytest.raises(AesfeatError, match="in A and 0 in C"):
        compare(a, b, changed(a, 3, human=0.0))


def test_runs_of_several_targets_are_compared_on_those_they_share():
    good, poor = run(0.02), run(0.3)
    comparison = compare({"x": good, "y": poor, "z": good}, {"y": good, "x": poor}, metrics="qwk")
    assert [(row.target, row.better) for row in comparison.rows] == [("x", "A"), ("y", "B")]
    assert comparison.notes == ("Left out, since not every run has it: z.",)
    with pytest.raises(AesfeatError, match="No target is in every run"):
        compare({"x": good, "y": good}, good)


def test_other_folds_and_other_scales_are_noted():
    corpus = essays(20)
    first, same, other = (
        evaluate(corpus, recipe(names, tune=tune), folds=folds)
        for names, tune, folds in [("strong", "s3", 3), ("weak", "pc", 3), ("weak", "s3", 4)]
    )
    assert compare(first, same, metrics=["s3"]).notes == ()
    assert compare(first, other, metrics=["s3"]).notes[0].startswith("The folds differ")
    scaled = (given([1, 2, 3], [1, 2, 2], scale) for scale in (Scale(1, 3), Scale(1, 6)))
    assert "scales" in compare(*scaled).notes[0]


def test_mistakes_are_refused(tmp_path):
    a = run(0.05)
    with pytest.raises(AesfeatError, match=r"different ratings for 1 essay: .p-3. has . in A"):
        compare(a, changed(a, 3, human=0.0))
    with pytest.raises(AesfeatError, match="no rated, scored essay in common"):
        compare(a, simulated(prompt="other"))
    with pytest.raises(AesfeatError, match="Did you mean 'qwk'"):
        compare(a, a, metrics=["qwkk"])
    with pytest.raises(AesfeatError, match=r"scores\.csv does not exist"):
        compare(a, tmp_path)
    write_results(a, tmp_path / "a")
    (tmp_path / "a/run.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(AesfeatError, match=r"run\.json has format 99"):
        compare(a, tmp_path / "a")
    (tmp_path / "a/run.json").write_text("[")
    with pytest.raises(AesfeatError, match=r"Cannot read .*run\.json"):
        compare(a, tmp_path / "a")
