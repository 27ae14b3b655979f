import json

import pytest

from tests.commands import (
    ONE_PROMPT,
    QUICK,
    contents,
    refusal,
    sample_rows,
    scored,
    succeed,
    write_rows,
)

PLAIN = (*QUICK, "--set", "credit.enabled=false", "--jobs", "1")
LOAD = (*QUICK[:2], "--jobs", "1")


def written(out, *words):
    succeed("feedback", *words, *LOAD, "--out", out)
    lines = map(json.loads, (out / "feedback.jsonl").read_text().splitlines())
    return {line["id"]: line for line in lines}


@pytest.fixture(scope="module")
def school(tmp_path_factory):
    """A class of 30, of which a teacher rated 24 and then overrode the last."""
    desk = tmp_path_factory.mktemp("school")
    rows = sample_rows("service")[:30]
    write_rows(desk / "class.csv", [{"id": r["id"], "essay": r["essay"]} for r in rows])
    write_rows(desk / "sheet.csv", [{"id": r["id"], "rating": r["score"]} for r in rows[:24]])
    write_rows(desk / "reviewed.csv", [{"id": "service_30", "rating": 9}])
    given = ("--labels", desk / "sheet.csv", "--overrides", desk / "reviewed.csv", "--scale", "1:9")
    return desk, scored(desk / "run", desk / "class.csv", *given, *PLAIN)


def test_a_runs_folder_gives_its_final_marks_with_no_other_option(school, tmp_path):
    desk, rows = school
    lines = written(tmp_path, desk / "class.csv", "--model", desk / "run")
    shown = {name: list(line["scores"].values()) for name, line in lines.items()}
    assert shown == {r["id"]: [None if r["held"] else float(r["final_score"])] for r in rows}
    assert shown["service_30"] == [9]
    assert "A person gave the score" in (tmp_path / "essay-service_30.html").read_text("utf-8")
    assert "A computer gave the score" in (tmp_path / "essay-service_29.html").read_text("utf-8")


def test_a_run_that_saved_no_model_serves_all_the_same(tmp_path):
    rows = sample_rows("service")[:20]
    essays = write_rows(
        tmp_path / "class.csv", [{"id": r["id"], "essay": r["essay"]} for r in rows]
    )
    sheet = write_rows(
        tmp_path / "sheet.csv", [{"id": r["id"], "rating": r["score"]} for r in rows]
    )
    (tmp_path / "task.txt").write_text("Should students do community service?")
    run, given = tmp_path / "run", ("--labels", sheet, "--prompts", tmp_path / "task.txt")
    scored(run, essays, *given, *PLAIN)
    before = contents(run)
    lines = written(tmp_path / "out", essays, "--model", run)
    assert [[*line["scores"].values()] for line in lines.values()] == [
        [int(r["score"])] for r in rows
    ]
    assert "community service?" in (tmp_path / "out/all.html").read_text("utf-8")
    assert contents(run) == before
    done = succeed("explain", essays, "--model", run, "--id", rows[0]["id"], *LOAD, "--out", run)
    assert "given by a person" in done.out and "One is fitted now" in done.err
    assert "lengths" in refusal(
        "feedback", essays, "--model", run
    )  # Its plugin is not run unasked.
    sheet.unlink()
    assert "sheet.csv" in refusal("feedback", essays, "--model", run, *LOAD)


def test_a_run_with_a_saved_model_stands_for_that_model(school, tmp_path):
    desk, _ = school
    new = write_rows(tmp_path / "new.csv", [{"id": n, "essay": f"No, {n}."} for n in "abcdef"])
    sheet = write_rows(tmp_path / "sheet.csv", [{"id": "a", "rating": 8}])
    scored(tmp_path / "run", new, "--model", desk / "run", "--overrides", sheet, *LOAD)
    done = succeed("feedback", new, "--model", tmp_path / "run", *LOAD, "--out", tmp_path / "out")
    assert "differ from the training essays" in done.out
    assert "<b>8</b> out of 9" in (tmp_path / "out/essay-a.html").read_text("utf-8")


def test_the_next_class_does_not_inherit_marks_by_id(school, tmp_path):
    desk, _ = school
    essays = write_rows(tmp_path / "next.csv", [{"id": "service_30", "essay": "I like to help."}])
    line = written(tmp_path / "out", essays, "--model", desk / "run")["service_30"]
    assert list(line["scores"].values()) == [None] and "too few words" in line["held"]


def test_a_model_of_several_targets_gives_each_score_and_takes_overrides(tmp_path):
    targets = ("--target", "score", "--target", "adherence")
    succeed("train", *ONE_PROMPT, *targets, *PLAIN, "--folds", 0, "--out", tmp_path / "model")
    essays = write_rows(tmp_path / "new.csv", [{"id": "a", "essay": "No."}])
    sheet = write_rows(tmp_path / "sheet.csv", [{"id": "a", "score": "", "adherence": 5}])
    lines = written(tmp_path / "out", essays, "--model", tmp_path / "model", "--overrides", sheet)
    assert list(lines["a"]["scores"].items()) == [("score", None), ("adherence", 5)]
    one = essays, "--model", tmp_path / "model", "--target", "adherence", "--overrides", sheet
    assert written(tmp_path / "out", *one)["a"]["scores"] == {"adherence": 5}
    scored(tmp_path / "run", *one, *LOAD)  # Its marks are for that target alone.
    again = written(tmp_path / "out", essays, "--model", tmp_path / "run")
    assert again["a"]["scores"] == lines["a"]["scores"]
    write_rows(sheet, [{"id": "a", "score": 2}])
    assert "ratings for any of adherence" in refusal("feedback", *one, *LOAD)


def test_a_scorers_name_is_refused(tmp_path):
    assert "--model FOLDER" in refusal("feedback", *ONE_PROMPT, "--model", "svr", "--out", tmp_path)
