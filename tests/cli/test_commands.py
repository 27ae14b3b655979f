"""The commands around `score`, each used as its help describes."""

import re
import shlex
import tomllib

import pytest

import aesfeat
from aesfeat.featurizers.catalog import Catalog
from tests.commands import (
    ONE_PROMPT,
    PLUGIN,
    QUICK,
    SAMPLE,
    contents,
    read_json,
    read_rows,
    sample_rows,
    scored,
    succeed,
    write_rows,
)


@pytest.fixture(autouse=True)
def desk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def suggested(done):
    """The command that a run's last line proposes."""
    program, *words = shlex.split(done.out.splitlines()[-1])
    assert program == "aesfeat"
    return words


def test_the_demo_runs_twice_and_its_suggestion_works(tmp_path):
    out = tmp_path / "my demo"
    succeed("demo", "--features", "surface", "--out", out)
    first = contents(out)
    done = succeed("demo", "--features", "surface", "--out", out)
    assert contents(out).keys() == first.keys() >= {"report.html", "pann/report.html"}
    assert (out / "scores.csv").read_bytes() == first["scores.csv"]
    assert "model-written" in done.err
    assert "late_start_01" in succeed(*suggested(done)).out


def test_inspect_counts_and_says_what_it_decided():
    out = succeed("inspect", *SAMPLE).out
    assert "120 essays, 3 prompts: 120 rated, 0 empty" in out
    assert "rating 'score'" in out
    assert re.search(r"service +40 +40 +1:5", out)


def test_inspect_shows_a_grade_and_a_reading_as_read(tmp_path):
    (tmp_path / "one.csv").write_text("id,essay\n1,Phones help us.\n")
    (tmp_path / "asked.csv").write_text("prompt,year,source\nShould schools ban phones?,9,No.\n")
    out = succeed("inspect", "one.csv", "--prompts", "asked.csv").out
    assert re.search(r" 8 +no +Should schools", out)


def test_featurizers_lists_built_ins_and_plugins_with_their_settings(tmp_path):
    # Help is read from the source, which Python attributes wrongly if a test has imported it too.
    (tmp_path / "mine.py").write_text(f"{PLUGIN.read_text()}# A copy.")
    out = succeed("featurizers", "--plugin", "mine.py").out
    listed = set(re.findall(r"^(\S+) \(version \d+\)", out, re.MULTILINE))
    assert listed >= {*Catalog().registry.names(), "svr", "pann", "blend", "lengths", "line"}
    assert "lengths.long = 7   The letters of a long word." in out


def test_explain_gives_the_saved_models_score(tmp_path):
    succeed("train", *ONE_PROMPT, *QUICK, "--out", "model")
    saved = (*ONE_PROMPT, "--plugin", PLUGIN, "--model", "model")
    row = scored(tmp_path / "scores", *saved)[4]
    out = succeed("explain", *saved, "--id", row["id"], "--out", "scores").out
    assert f"{float(row['raw_score']):.3f}" in out
    assert "long_words" in out
    assert (tmp_path / "scores" / "scores.csv").exists()
    succeed("explain", *saved, "--all", "--out", "pages")
    assert len(list((tmp_path / "pages").rglob("*.html"))) == 41


def test_report_compare_and_overrides_agree_with_the_run(tmp_path):
    rows = scored(tmp_path / "a", *SAMPLE, *QUICK, "--folds", 2, "--export", "rsmtool")
    scored(tmp_path / "b", *SAMPLE, *QUICK, "--folds", 2, "--model", "line")
    assert list((tmp_path / "a" / "rsmtool").glob("*.json"))
    a, b = (read_json(f"{run}/metrics.json")["mean"]["qwk"] for run in "ab")
    assert re.search(rf"QWK +{a:.3f} +{b:.3f}", succeed("compare", "a", "b").out)

    overrides = write_rows(tmp_path / "mine.csv", [{"id": rows[0]["id"], "rating": 1}])
    options = ("--system-col", "score", "--target", "human", "--overrides", overrides)
    succeed("report", "a/scores.csv", *options, "--out", "report")
    assert read_json("report/metrics.json")["mean"]["qwk"] == pytest.approx(a)
    assert read_rows("report/scores.csv")[0]["final_score"] == "1"


def test_an_ablation_starts_from_the_full_model_and_repeats(tmp_path):
    run = (*ONE_PROMPT, "--plugin", PLUGIN, "--features", "lengths,ri", "--folds", 3)
    succeed("ablate", *run, "--metric", "s2", "--out", "study")
    full, *others = read_rows("study/ablation.csv")
    assert ",".join(full).startswith("step,removed,features,value,delta,delta_low,delta_high,p")
    assert {row["removed"] for row in others} == {"lengths", "ri"}
    scored(tmp_path / "alone", *run, "--tune", "s2")
    assert float(full["value"]) == pytest.approx(read_json("alone/metrics.json")["mean"]["s2"])
    succeed("ablate", "--config", "study/run.json", "--out", "again")
    assert read_rows("again/ablation.csv") == [full, *others]


def test_blend_scores_and_saves(tmp_path):
    options = (*ONE_PROMPT, "--model", "blend", "--features", "surface")
    scored(tmp_path / "scores", *options, "--folds", 2)
    assert read_json("scores/metrics.json")["mean"]["qwk"] > 0.5
    succeed("train", *options, "--out", "model")
    assert all(row["score"] for row in scored(tmp_path / "new", *ONE_PROMPT, "--model", "model"))


@pytest.mark.parametrize(
    ("command", "flag", "features", "pattern", "edit"),
    [
        ("keywords", "--keywords", "prompt-keywords", r'"community"', '"banana"'),
        ("topics", "--topic-ratings", "rated-topics", r"rating = \d", "rating = 5"),
    ],
)
def test_a_drafted_file_changes_nothing_until_it_is_edited(
    command, flag, features, pattern, edit, tmp_path
):
    def matrix(*options):
        succeed("extract", *ONE_PROMPT, "--features", features, "--format", "csv", *options)
        return read_rows(f"aesfeat-features/{features}--service.csv")

    succeed(command, *ONE_PROMPT)
    file = tmp_path / f"{command}.toml"
    assert tomllib.loads(file.read_text())
    assert matrix(flag, file) == matrix()
    file.write_text(re.sub(pattern, edit, file.read_text()))
    assert matrix(flag, file) != matrix()


@pytest.mark.parametrize("with_model", [False, True])
def test_the_command_that_anchors_suggests_scores_the_rest(with_model, tmp_path, tiny_encoder):
    rated = {row["id"]: row["score"] for row in sample_rows("service")}
    rows = [{"pupil": row["id"], "work": row["essay"]} for row in sample_rows("service")]
    corpus = (write_rows(tmp_path / "class 9.csv", rows), "--id-col", "pupil", "--text-col", "work")
    options = ("--encoder", tiny_encoder)
    if with_model:
        succeed("train", *SAMPLE, *QUICK, "--protocol", "cross-prompt", "--out", "model")
        options = ("--plugin", PLUGIN, "--model", "model")
    done = succeed("anchors", *corpus, *options, "--scale", "1:5", "-n", 15, "--out", "sheet.csv")
    sheet = [row | {"rating": rated[row["id"]]} for row in read_rows("sheet.csv")]
    write_rows(tmp_path / "sheet.csv", sheet)
    succeed(*suggested(done))
    scores = read_rows("scores/scores.csv")
    assert sum(bool(row["human"]) for row in scores) == 15
    assert sum(abs(int(row["score"]) - int(rated[row["id"]])) <= 1 for row in scores) >= 34


def test_every_public_name_loads():
    names = [getattr(aesfeat, name).__name__.removeprefix("aesfeat.") for name in aesfeat.__all__]
    assert names == aesfeat.__all__
