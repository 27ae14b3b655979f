import json
import shutil
from pathlib import Path

import pytest

from tests.commands import PLUGIN, read_json, refusal, sample_rows, scored, succeed, write_rows

RUN = (
    *("essays.csv", "--plugin", "mine.py", "--features", "lengths,file:extra.csv", "--seed", 3),
    *("--set", "lengths.long=5", "--set", "lengths.ignored=ignored.txt", "--folds", 3),
    *("--tune", "s2", "--set", "svr.c=0.1,1"),
)
TOML = """
corpus = "essays.csv"
plugin = ["mine.py"]
features = ["lengths", "file:extra.csv"]
seed = 3
folds = 3

[lengths]
long = 5
ignored = "ignored.txt"

[svr]
tune = "s2"
c = [0.1, 1]
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A folder of inputs, which is the working directory at first."""
    folder, rows = tmp_path / "project", sample_rows("service")
    folder.mkdir()
    write_rows(folder / "essays.csv", rows)
    write_rows(
        folder / "extra.csv", [{"id": r["id"], "commas": r["essay"].count(",")} for r in rows]
    )
    (folder / "ignored.txt").write_text("the and")
    shutil.copy(PLUGIN, folder / "mine.py")
    monkeypatch.chdir(folder)
    return folder


def test_run_json_and_toml_repeat_a_run_from_anywhere(project, tmp_path, monkeypatch):
    first = scored(project / "first", *RUN)
    (project / "run.toml").write_text(TOML)
    monkeypatch.chdir(tmp_path)
    assert scored(Path("second"), "--config", "project/first/run.json") == first
    assert scored(Path("third"), "--config", "second/run.json") == first
    assert scored(Path("toml"), "--config", "project/run.toml") == first
    assert scored(Path("toml again"), "--config", "toml/run.json") == first


def test_one_file_serves_every_command(project):
    (project / "run.toml").write_text(TOML)
    assert "svr have no effect" in succeed("extract", "--config", "run.toml").err
    assert read_json("aesfeat-features/manifest.json")["seed"] == 3
    succeed("train", "--config", "run.toml", "--out", "model")
    assert read_json("model/model.json")["plan"]["settings"]["lengths"]["long"] == 5
    options = ("--model", "model", "--protocol", "within-prompt")
    assert len(scored(project / "scores", "--config", "run.toml", *options)) == 40


def test_flags_beat_the_file(project):
    first = scored(project / "first", *RUN)
    changes = ("--seed", 4, "--set", "lengths.long=9", "--set", "svr.tune=s1")
    assert scored(project / "second", "--config", "first/run.json", *changes) != first
    plan = read_json("second/run.json")["plan"]
    assert (plan["seed"], plan["settings"]["lengths"]["long"]) == (4, 9)
    assert (plan["settings"]["svr"]["c"], plan["settings"]["svr"]["tune"]) == ([0.1, 1], "s1")


def test_a_saved_models_run_repeats_and_changed_inputs_are_named(project, tmp_path, monkeypatch):
    succeed("train", *RUN[:5], "--folds", 0, "--out", "model")
    options = ("--plugin", "mine.py", "--model", "model", "--features", "file:extra.csv")
    first = scored(project / "first", "essays.csv", *options)
    (project / "run.toml").write_text('corpus = "essays.csv"\nplugin = "mine.py"\nmodel = "model"')
    monkeypatch.chdir(tmp_path)
    assert scored(Path("second"), "--config", "project/first/run.json") == first
    assert scored(Path("toml"), "--config", "project/run.toml") == first
    write_rows(project / "essays.csv", sample_rows("service")[1:])
    assert "essays.csv has changed" in succeed("score", "--config", "second/run.json").err


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("sede = 3", "Did you mean 'seed'?"),
        ("seed = -1", "seed cannot be -1"),
        ("seed = [1, 2]", "seed cannot be"),
        ('protocol = "sideways"', "protocol cannot be"),
        ("seed = ", "Cannot read the configuration"),
        ("[lda]\ntopcis = 3", "Did you mean 'topics'?"),
        ("[dla]\ntopics = 3", "'dla'"),
        ("format_version = 2", "newer aesfeat"),
        (json.dumps({"plan": {}}), "not a whole run.json"),
    ],
)
def test_a_faulty_file_is_refused(content, complaint, project):
    (project / "run.toml").write_text(content)
    assert complaint in refusal("score", "essays.csv", "--config", "run.toml")
