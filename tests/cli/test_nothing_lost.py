"""A command never costs a person their marks, their model or another command's files."""

import errno
import os
import shutil
from pathlib import Path

import pytest

import aesfeat
from tests.commands import (
    ONE_PROMPT,
    PLUGIN,
    QUICK,
    SAMPLE,
    contents,
    read_json,
    read_rows,
    refusal,
    run,
    sample_rows,
    scored,
    succeed,
    write_rows,
)
from tests.example_plugin import Lengths

ESCAPE = "\x1b]0;owned\x07"


@pytest.fixture
def desk(tmp_path, monkeypatch):
    """Two prompts' essays, and a sheet that rates all of one and half of the other."""
    monkeypatch.chdir(tmp_path)
    rows = sample_rows("service") + sample_rows("beavers")
    write_rows(Path("essays.csv"), [{k: r[k] for k in ("id", "prompt_id", "essay")} for r in rows])
    write_rows(Path("sheet.csv"), [{"id": r["id"], "rating": r["score"]} for r in rows[20:]])
    return ("essays.csv", "--labels", "sheet.csv", "--scale", "1:5", *QUICK)


def test_a_run_with_unrated_essays_serves_as_a_model(desk):
    first = scored(Path("run"), *desk)
    again = scored(Path("next"), "essays.csv", "--plugin", PLUGIN, "--model", "run")
    assert [row["raw_score"] for row in again[:20]] == [row["raw_score"] for row in first[:20]]
    assert all(row["score"] for row in again)
    explained = succeed("explain", "essays.csv", *QUICK, "--model", "run", "--id", first[0]["id"])
    assert f"Score {first[0]['score']} on a scale" in explained.out
    qwk = read_json("run/metrics.json")["mean"]["qwk"]
    assert f"QWK {qwk:.3f} (95% interval" in Path("run/model/README.md").read_text()
    assert " on 60 essays" in Path("run/model/README.md").read_text()
    again = ("score", "essays.csv", "--plugin", PLUGIN, "--model", "run", "--out", "run")
    assert "would replace the input run" in refusal(*again)


def test_a_runs_model_never_takes_the_place_of_a_trained_one(desk):
    succeed("score", *ONE_PROMPT, *QUICK, "--out", "run")
    succeed("train", *ONE_PROMPT, *QUICK, "--folds", 0, "--out", "run/model")
    trained = contents(Path("run/model"))
    for _ in range(2):
        succeed("score", *desk, "--out", "run")
    assert contents(Path("run/model")) == trained
    assert set(aesfeat.load_model("run", plugins=[PLUGIN]).prompts) == {"service", "beavers"}


def test_a_folder_never_stands_for_an_earlier_runs_model(desk):
    assert "give --model run\n" in succeed("score", *desk, "--out", "run").out
    succeed("score", *ONE_PROMPT, *QUICK, "--folds", 2, "--out", "run")
    assert f"Try {Path('run/model')}." in refusal("score", "essays.csv", "--model", "run")
    succeed("train", *ONE_PROMPT, *QUICK, "--folds", 0, "--out", "both")
    assert f"give --model {Path('both/model')}" in succeed("score", *desk, "--out", "both").out
    assert list(aesfeat.load_model("both", plugins=[PLUGIN]).prompts) == ["service"]
    assert "results of your own" in refusal("demo", "--out", "run")


def test_overrides_that_a_second_run_drops_are_named(desk):
    write_rows(Path("marks.csv"), [{"id": read_rows("essays.csv")[0]["id"], "rating": 1}])
    succeed("score", *desk, "--overrides", "marks.csv")
    assert "had overrides" in succeed("score", *desk).err


def test_scoring_into_the_demos_folder_keeps_its_model(tmp_path):
    succeed("demo", *QUICK, "--out", tmp_path)
    before = [contents(tmp_path / name) for name in ("model", "pann")]
    succeed("score", *SAMPLE, "--plugin", PLUGIN, "--model", tmp_path / "model", "--out", tmp_path)
    assert [contents(tmp_path / name) for name in ("model", "pann")] == before


@pytest.mark.parametrize("kind", ["ablation", "results"])
def test_scoring_into_an_ablations_folder_keeps_its_files(kind, tmp_path):
    command = (*ONE_PROMPT, "--plugin", PLUGIN, "--folds", 2, "--out", tmp_path)
    succeed("ablate", *command, "--features", "lengths,fresh-lengths")
    marker = tmp_path / ".aesfeat-output.json"
    marker.write_text(marker.read_text().replace('"ablation"', f'"{kind}"'))
    before = {name: data for name, data in contents(tmp_path).items() if name[0] != "."}
    succeed("score", *command, "--features", "lengths")
    assert set(before.values()) <= set(contents(tmp_path).values())
    assert (tmp_path / "ablation.csv").read_bytes() == before["ablation.csv"]


def test_an_interrupt_while_a_model_is_replaced_leaves_a_whole_one(tmp_path, monkeypatch):
    command = (*ONE_PROMPT, *QUICK, "--folds", 0, "--out", tmp_path)
    replace, interrupts = os.replace, [1]

    def interrupted(source, target):
        if Path(target) == tmp_path / "state.json" and interrupts and interrupts.pop():
            raise KeyboardInterrupt
        replace(source, target)

    succeed("train", *command)
    monkeypatch.setattr(os, "replace", interrupted)
    assert run("train", *command, "--seed", 1).code == 130
    assert read_json(tmp_path / "model.json")["plan"]["seed"] == 1
    assert aesfeat.load_model(tmp_path, plugins=[PLUGIN]).plan.seed == 1


def test_a_result_that_is_open_in_excel_costs_neither_run(tmp_path, monkeypatch):
    command = ("score", *ONE_PROMPT, *QUICK, "--folds", 2, "--out", tmp_path)
    succeed(*command)
    before = contents(tmp_path)

    def as_on_windows(function, paths_taken=2):
        def guarded(*paths, **options):
            if tmp_path / "scores.csv" in map(Path, paths[:paths_taken]):
                raise PermissionError(errno.EACCES, "In use", str(tmp_path / "scores.csv"))
            return function(*paths, **options)

        return guarded

    monkeypatch.setattr(Path, "open", as_on_windows(Path.open, 1))
    for name in ("replace", "rename", "unlink"):
        monkeypatch.setattr(os, name, as_on_windows(getattr(os, name)))
    assert f"the new ones are in {tmp_path / 'results.new-1'}" in refusal(*command, "--seed", 1)
    monkeypatch.undo()
    assert contents(tmp_path).items() >= before.items()
    assert read_json(tmp_path / "results.new-1/run.json")["plan"]["seed"] == 1
    assert len(read_rows(tmp_path / "results.new-1/scores.csv")) == 40


def test_a_run_outlives_the_clearing_of_its_cache(tmp_path, monkeypatch):
    command, write = (*ONE_PROMPT, *QUICK, "--folds", 2), Path.write_bytes
    expected = scored(tmp_path / "calm", *command)

    def cleared_meanwhile(path, data):
        shutil.rmtree(tmp_path / "cache", ignore_errors=True)
        return write(path, data)

    monkeypatch.setattr(Path, "write_bytes", cleared_meanwhile)
    assert scored(tmp_path / "out", *command, "--cache-dir", tmp_path / "cache") == expected


def test_labels_anchor_a_saved_model_in_python_as_on_the_command_line(desk):
    sources = ("--only-prompts", "late_start,beavers", "--protocol", "cross-prompt")
    succeed("train", *SAMPLE, *QUICK, *sources, "--folds", 0, "--out", "model")
    write_rows(Path("sheet.csv"), read_rows("sheet.csv")[:15])
    rows = scored(Path("run"), *desk, "--model", "model")
    model = aesfeat.load_model("model", plugins=[PLUGIN])
    corpus = aesfeat.read_corpus("essays.csv", labels="sheet.csv", scale="1:5")
    results = aesfeat.score(corpus, model)
    assert results.adapt == "anchors:15"
    assert [s.score for s in results.scores] == [float(row["score"]) for row in rows]
    assert model.score(corpus) == list(results.scores)
    assert next(aesfeat.explain(model, corpus, corpus.ids[0])).score == results.scores[0]
    assert aesfeat.score(corpus, model, adapt="none").adapt == "none"


def test_a_scale_from_the_held_out_ratings_is_called_a_leak(tmp_path):
    essays = write_rows(tmp_path / "essays.csv", sample_rows())
    command = ("score", essays, *QUICK, "--protocol", "cross-prompt", "--out", tmp_path / "run")
    assert "That is a leak" in succeed(*command).out
    assert "That is a leak" in (tmp_path / "run/report.html").read_text(encoding="utf-8")
    assert len(read_json(tmp_path / "run/metrics.json")["scales_from_test_ratings"]) == 3
    stated = succeed(*command, "--scale", "1:5")
    assert "is a leak" not in stated.out + stated.err


@pytest.mark.parametrize("text", [None, float("nan"), b"An essay.", ["An essay."]])
def test_what_is_no_text_gets_a_clear_error(text, sample):
    model = aesfeat.train(sample, aesfeat.Recipe(features=[Lengths()]), folds=0)
    with pytest.raises(aesfeat.AesfeatError, match="must be a str"):
        model.score_text(text, "service")


def test_a_files_escape_codes_reach_no_error_notice_or_card(tmp_path):
    rows = [row | {"prompt_id": f"{ESCAPE}<b>p"} for row in sample_rows("service")]
    essays = write_rows(tmp_path / "essays.csv", rows)
    trained = succeed("train", essays, *QUICK, "--folds", 0, "--out", tmp_path / "model")
    card = (tmp_path / "model/README.md").read_text()
    error = refusal("score", *SAMPLE, *QUICK, "--model", tmp_path / "model")
    assert "owned" in error and "<b>p`" in card
    assert not {"\x1b", "\x07"} & set(trained.out + trained.err + card + error)
