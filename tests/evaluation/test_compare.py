import json
import re
from dataclasses import replace

import numpy as np
import pytest
import xlsxwriter
from scipy import stats
from sklearn.metrics import cohen_kappa_score

from aesfeat import (
    AesfeatError,
    Corpus,
    Flag,
    Results,
    Scale,
    compare,
    evaluate,
    metrics,
    read_predictions,
    write_results,
)
from tests.commands import read_rows, refusal, succeed, write_rows
from tests.evaluation.made_results import changed, given, joined, simulated
from tests.evaluation.made_study import essays, recipe


def run(noise):
    """The same ratings whatever the noise. Nobody reaches the wide scale's ends."""
    wide = simulated(40, Scale(20, 40, 0.5), prompt="007", noise=noise, seed=1)
    prompts = {"007": replace(wide.corpus.prompts["007"], scale=Scale(0, 60, 0.5))}
    scores = tuple(replace(s, score=round(2 * s.raw_score) / 2) for s in wide.scores)
    wide = replace(wide, corpus=replace(wide.corpus, prompts=prompts), scores=scores)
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
    assert [note[:10] for note in comparison.notes] == ["PC is pool", "The row of"]
    assert comparison.raters[0].value == pytest.approx(first["human_qwk"])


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
    assert "of 120, B lacks 21 (p-5, " in comparison.notes[0]


def test_several_runs_are_each_tested_against_the_first_on_what_all_share():
    a, b, c = run(0.1), run(0.3), only(run(0.02), range(100))
    comparison = compare(a, b, c, metrics="qwk")
    assert comparison.rows[0] == compare(only(a, range(100)), b, metrics="qwk").rows[0]
    assert [row.better for row in comparison.rows] == ["A", "C"]
    assert "of 120, C lacks 20 (007-20, " in comparison.notes[0]
    own = metrics(c)["mean"]["intervals"]["qwk"]
    assert [comparison.figures[2].low, comparison.figures[2].high] == pytest.approx(own, abs=0.01)
    with pytest.raises(AesfeatError, match="in A and 0 in C"):
        compare(a, b, changed(a, 3, human=0.0))


def of_targets(**runs):
    return Results.of(runs, Corpus.of({name: own.corpus for name, own in runs.items()}))


def test_runs_of_several_targets_are_compared_on_those_they_share():
    good, poor = run(0.02), run(0.3)
    runs = of_targets(x=good, y=poor, z=good), of_targets(y=good, x=poor)
    comparison = compare(*runs, metrics="qwk")
    assert [(row.target, row.better) for row in comparison.rows] == [("x", "A"), ("y", "B")]
    assert comparison.notes[0] == "Left out, since not every run has it: z."
    with pytest.raises(AesfeatError, match="No target is in every run"):
        compare(of_targets(x=good, y=good), good)


def bare(results, key="id", column="score"):
    return [{key: score.id, column: score.raw_score} for score in reversed(results.scores)]


@pytest.mark.parametrize(
    ("key", "column", "more"),
    [
        ("id", "score", {}),
        ("Essay ID", "gpt", {"comment": "Fine."}),
        ("uid", "prediction", {"confidence": 0.5, "score": 3}),
    ],
)
def test_a_file_of_bare_scores_is_judged_as_its_run_would_be(tmp_path, key, column, more):
    a, b = run(0.05), run(0.2)
    file = write_rows(tmp_path / "b.csv", [row | more for row in bare(b, key, column)])
    assert compare(a, file).rows == compare(a, b).rows
    first = compare(file, a, metrics="qwk").rows[0]
    assert (first.a, first.better) == (pytest.approx(metrics(b)["mean"]["qwk"]), "B")


def test_other_separators_no_header_and_a_workbook(tmp_path):
    a, b = run(0.05), run(0.2)
    rows = [list(row.values()) for row in bare(b)]
    lines = "".join(f"{name};{str(score).replace('.', ',')}\n" for name, score in rows)
    (tmp_path / "semicolons.csv").write_text(f"id;Note\n{lines}")
    (tmp_path / "bare.txt").write_text("".join(f"{name}\t{score}\n" for name, score in rows))
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([["id", "score"], *rows]):
            sheet.write_row(number, 0, row)
    figures = compare(a, *tmp_path.iterdir(), metrics="s3").figures[1:]
    assert [f.value for f in figures] == pytest.approx([metrics(b)["mean"]["s3"]] * 3)


def test_a_file_may_hold_the_ratings_words_or_several_targets(tmp_path):
    a = given([1, 2, 3, 3], [1, 2, 2, 3], Scale(1, 3, 1, ("low", "mid", "top")))
    rows = [{"id": s.id, "score": s.human, "llm": "top"} for s in a.scores]
    assert compare(a, write_rows(tmp_path / "b.csv", rows), metrics="s1").rows[0].b == 0.5
    write_rows(tmp_path / "b.csv", [row | {"human": 1} for row in rows])
    with pytest.raises(AesfeatError, match="different ratings for 3 essays"):
        compare(a, tmp_path / "b.csv")
    assert [
        row.target
        for row in compare(
            of_targets(llm=a, x=a, score=a), write_rows(tmp_path / "c.csv", rows), metrics="s1"
        ).rows
    ] == ["llm", "score"]
    with pytest.raises(AesfeatError, match="a column of scores for any of x, y"):
        compare(of_targets(x=a, y=a), tmp_path / "c.csv")


def test_the_command_shows_one_table_with_the_best_and_the_raters(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_results(run(0.2), "svr")
    rows = [row | {"other": 2} for row in bare(run(0.02), column="gpt")[3:]]
    write_rows(tmp_path / "llm.csv", [*rows, {"id": "stranger", "gpt": 1, "other": 1}])
    assert "Name it with --system-col" in refusal("compare", "svr", "llm.csv")
    done = succeed("compare", "svr", "llm.csv", "--system-col", "gpt", "--out", "table")
    assert "B lacks 3 (007-37, " in done.out and "no essay for 1 ID: 'stranger'" in done.err
    svr, llm, raters, *_ = read_rows("table/comparison.csv")
    marks = [(row["run"], row["best"], row["significant"]) for row in (svr, llm, raters)]
    assert marks == [("svr", "0", "0"), ("llm", "1", "1"), ("human raters", "0", "0")]
    pairs = np.array([essay.raters for essay in run(0.2).corpus][:80])
    assert float(raters["prompt:p"]) == pytest.approx(
        cohen_kappa_score(*pairs.T.astype(int), weights="quadratic")
    )
    best, human = (f"{float(row['value']):.3f}" for row in (llm, raters))
    assert re.search(
        rf"B llm( +\S+){{2}} +{best}\* .*\nhuman raters( +\S+){{2}} +{human} ", done.out
    )
    assert re.search(r"\nbest( +B){7}\n", done.out)
    table = (tmp_path / "table/comparison.tex").read_text()
    assert table.count(r"\caption") == 1 and table.count(r"\textbf") == 7
    assert rf"\textbf{{\boldmath${best}${{*}}}}" in table and f"${human}$" in table
    assert "no ratings to test them against" in refusal("compare", "llm.csv", "llm.csv")
    write_rows(tmp_path / "llm.csv", [{"id": "stranger", "score": 1}])
    assert "No ID in the column 'id' of llm.csv" in refusal("compare", "svr", "llm.csv")


def test_an_older_folder_gives_the_raters_qwk_from_its_metrics(tmp_path):
    measured = write_results(run(0.1), tmp_path)
    rows = read_rows(tmp_path / "scores.csv")
    write_rows(tmp_path / "scores.csv", [{k: r[k] for k in r if "rater" not in k} for r in rows])
    qwk, s1 = compare(tmp_path, tmp_path, metrics="qwk,s1").raters
    assert (qwk.value, s1.value) == (pytest.approx(measured["mean"]["human_qwk"]), None)


def test_a_folder_keeps_ratings_that_are_added_up(tmp_path):
    first, second = np.random.default_rng(0).integers(1, 7, (2, 40)).tolist()
    rows = [
        {"rater1": a, "rater2": b, "human": a + b, "system": 2 * a}
        for a, b in zip(first, second, strict=True)
    ]
    results = read_predictions(rows, system_col="system", target="human", scale="2:12")
    write_results(results, tmp_path)
    (s2,) = compare(tmp_path, tmp_path, metrics="s2").raters
    assert s2.value == pytest.approx(2 * np.abs(np.subtract(first, second)).mean())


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
