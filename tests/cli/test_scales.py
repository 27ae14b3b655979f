"""Word scales from the command line, through rating sheets and saved models."""

import shlex

import pytest

import aesfeat
from tests.commands import (
    PLUGIN,
    QUICK,
    read_rows,
    refusal,
    sample_rows,
    scored,
    succeed,
    write_rows,
)

ROWS = sample_rows("service", ["id", "essay", "score"])


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("scale", "levels"),
    [
        ("--,-,0,+,++", "-- - 0 + ++"),
        ("A-F", "F D C B A"),
        ("Oak>Tree>Sapling>Shoot>Acorn", "Acorn Shoot Sapling Tree Oak"),
    ],
)
def test_anchors_and_the_command_that_it_prints_agree(scale, levels, tmp_path):
    points = {row["id"]: row["score"] for row in ROWS}
    essays = write_rows(tmp_path / "class.csv", [row | {"score": ""} for row in ROWS])
    done = succeed("anchors", essays, *QUICK, "--scale", scale, "-n", 15, "--out", "sheet.csv")
    sheet = read_rows("sheet.csv")
    filled = [row | {"rating": levels.split()[int(points[row["id"]]) - 1]} for row in sheet]
    write_rows(tmp_path / "sheet.csv", filled)
    succeed(*shlex.split(done.out.splitlines()[-1])[1:], "--features", "lengths")
    rated = {row["id"]: row["human"] for row in read_rows("scores/scores.csv") if row["human"]}
    assert rated == {row["id"]: points[row["id"]] for row in sheet}


def test_anchors_asks_about_other_words_before_anyone_rates(tmp_path):
    essays = write_rows(tmp_path / "class.csv", [row | {"score": ""} for row in ROWS])
    assert '"Acorn<Oak"' in refusal("anchors", essays, "--scale", "Oak,Acorn")


def test_a_model_that_holds_its_levels_best_first_is_matched_and_overridden_in_them(tmp_path):
    rows = [row | {"score": "FDCBA"[int(row["score"]) - 1]} for row in ROWS]
    essays = write_rows(tmp_path / "class.csv", rows)
    succeed("train", essays, *QUICK, "--scale", "A<B<C<D<F", "--folds", 0, "--out", "model")
    changed = write_rows(tmp_path / "changed.csv", [{"id": rows[0]["id"], "rating": "B"}])
    given = (essays, "--plugin", PLUGIN, "--model", "model", "--overrides", changed)
    again = scored(tmp_path / "again", *given, "--scale", "A,B,C,D,F")
    assert again == scored(tmp_path / "plain", *given)
    assert again[0]["final_score"] == "2"
    corpus = aesfeat.read_corpus(essays, scale="A,B,C,D,F")
    in_python = aesfeat.score(corpus, aesfeat.load_model("model", plugins=[PLUGIN])).scores
    assert [(s.score, s.human) for s in in_python] == [
        (float(row["score"]), float(row["human"])) for row in again
    ]


def test_a_scale_that_a_model_inferred_counts_as_stated_only_once_it_is_given(tmp_path):
    essays = write_rows(tmp_path / "class.csv", ROWS)
    succeed("train", essays, *QUICK, "--folds", 0, "--out", "model")
    model = aesfeat.load_model("model", plugins=[PLUGIN])
    for scale in (None, "1:5"):
        results = aesfeat.score(aesfeat.read_corpus(["An essay."], scale=scale), model)
        assert [p.scale.inferred for p in results.corpus.prompts.values()] == [scale is None]
