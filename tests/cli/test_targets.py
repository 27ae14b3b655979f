import json
import re
import shlex
import shutil

import pytest
import xlsxwriter

import aesfeat
from aesfeat import load_model
from tests.commands import (
    PLUGIN,
    contents,
    read_json,
    read_rows,
    refusal,
    scored,
    succeed,
    write_rows,
)
from tests.outputs.test_review import rows as sheet_rows
from tests.outputs.test_review import sheet_xml
from tests.rubric import FAST, TRAITS, rubric_file, rubric_rows, unrated

ROWS = rubric_rows()
SAVED = ("--plugin", PLUGIN, "--jobs", 1)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """The last four essays are unrated, so the run saves a model too."""
    folder = tmp_path_factory.mktemp("traits")
    essays = rubric_file(folder, ROWS[:-4] + unrated(ROWS[-4:]))
    words = "--target", "all", "--scale", "Ideas=0:6", "--export", "rsmtool", *FAST
    succeed("score", essays, *words, "--out", folder / "run")
    return folder / "run"


def fill(path, ratings):
    """As a rater does. `ratings` gives an essay's cells by column."""
    rows = sheet_rows(path)
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        for number, cells in enumerate([rows[0], *((r | ratings(r["id"])).values() for r in rows)]):
            sheet.write_row(number, 0, list(cells))
    return list(rows[0])


def test_scores_have_a_row_for_each_essay_and_target(run):
    rows = read_rows(run / "scores.csv")
    assert [(r["id"], r["target"]) for r in rows] == [(e["id"], t) for e in ROWS for t in TRAITS]
    assert [r["human"] for r in rows[:-16]] == [e[t] for e in ROWS[:-4] for t in TRAITS]
    assert [r["score_scale"] for r in rows[:3]] == ["0 to 6", "0 to 3", "2:12:2"]
    blank = {(r["prompt"], r["target"], r["flags"]) for r in rows if not r["score"]}
    assert blank == {("a", "Voice", "no-trait")}
    assert len(list(run.glob("rsmtool/*/rsmeval.json"))) == 4


def test_metrics_hold_each_target_and_their_mean(run):
    measured = read_json(run / "metrics.json")
    qwks = [measured["targets"][target]["mean"]["qwk"] for target in TRAITS]
    assert min(qwks) > 0.85
    assert measured["mean"]["qwk"] == pytest.approx(sum(qwks) / 4)
    assert measured["mean"]["n"] == 76
    assert list(measured["targets"]["Voice"]["prompts"]) == ["b"]
    found = [measured["targets"][target]["difference"] for target in TRAITS[:3]]
    assert [(d["verdict"], d["repeats"]) for d in found[1:]] == [
        ("adds", None),
        ("adds nothing", "Ideas"),
    ]


def test_the_report_says_when_a_trait_adds_nothing_and_its_links_hold(tmp_path):
    hostile = "<b>Echo</b>"
    rows = [row | {hostile: row["Echo"]} for row in ROWS]
    words = "--target", "Ideas", "--target", hostile, *FAST, "--out", tmp_path / "out"
    printed = succeed("score", rubric_file(tmp_path, rows), *words).out
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert f"Ideas, {hostile} add nothing" in printed
    assert "add nothing to the other targets" in page
    assert hostile not in page
    ids = re.findall(r' id="([^"]+)"', page)
    assert len(ids) == len(set(ids))
    assert {"t2-verdict", "t2-agreement"} <= set(re.findall(r'href="#([^"]+)"', page)) <= set(ids)


def test_a_flag_replaces_the_targets_of_run_json_which_repeats_its_run(run, tmp_path):
    words = "--config", run / "run.json", "--target", "Echo", "--target", "Ideas"
    assert [row["target"] for row in scored(tmp_path / "b", *words)[:3]] == [
        "Echo",
        "Ideas",
        "Echo",
    ]
    again = scored(tmp_path / "c", "--config", tmp_path / "b/run.json")
    assert again == read_rows(tmp_path / "b/scores.csv")


def test_one_target_gives_the_files_of_evaluate(tmp_path):
    essays, out = rubric_file(tmp_path), tmp_path / "out"
    succeed("score", essays, "--target", "Echo", *FAST, "--out", out)
    settings = {"credit": {"enabled": False}}
    recipe = aesfeat.Recipe(features=["lengths"], settings=settings, plugins=[PLUGIN])
    results = aesfeat.evaluate(aesfeat.read_corpus(essays, target="Echo"), recipe)
    aesfeat.write_results(results, tmp_path / "python")
    for name in ("scores.csv", "metrics.json", "review.xlsx"):
        assert contents(out)[name] == contents(tmp_path / "python")[name]
    assert read_json(out / "run.json")["options"]["target"] == "Echo"
    assert "targets" not in read_json(out / "run.json")


def test_the_runs_model_and_a_trained_one_give_the_runs_scores(run, tmp_path):
    new = rubric_file(tmp_path, unrated(ROWS[-4:]))
    words = "--config", run / "run.json", "--out", tmp_path / "model"
    assert "Word Choice" in succeed("train", *words).out
    for model in (run, tmp_path / "model"):
        rows = scored(tmp_path / "out", new, "--model", model, *SAVED)
        assert rows == read_rows(run / "scores.csv")[-16:]
    assert scored(tmp_path / "again", "--config", tmp_path / "out/run.json") == rows
    one = scored(tmp_path / "one", new, "--model", run, "--target", "voice", *SAVED)
    assert [r["raw_score"] for r in one] == [r["raw_score"] for r in rows[3::4]]
    assert "target" not in one[0]
    assert "Did you mean 'Voice'" in refusal(
        "score", new, "--model", run, "--target", "Vice", *SAVED
    )
    assert load_model(run, plugins=[PLUGIN]).agreement["Echo"]["n"] == 76


def test_a_run_of_one_target_replaces_the_whole_of_an_earlier_bundle(run, tmp_path):
    out = shutil.copytree(run, tmp_path / "out")
    succeed("score", "--config", run / "run.json", "--target", "Ideas", "--out", out)
    assert list(load_model(out, plugins=[PLUGIN]).targets) == ["Ideas"]
    assert not list(out.glob("model/*/*"))


def test_overrides_come_back_by_trait_and_report_reads_the_scores(run, tmp_path):
    sheet = tmp_path / "review.xlsx"
    sheet.write_bytes((run / "review.xlsx").read_bytes())
    essay = sheet_rows(sheet)[0]["id"]
    header = fill(sheet, lambda name: {"Ideas": 0, "Echo": 12} if name == essay else {})
    assert header[3:9] == [*TRAITS, "reason", "machine_Ideas"]
    rows = scored(tmp_path / "out", "--config", run / "run.json", "--overrides", sheet)
    changed = [(r["id"], r["target"], r["final_score"]) for r in rows if r["override"]]
    assert changed == [(essay, "Ideas", "0"), (essay, "Echo", "12")]
    succeed("report", tmp_path / "out/scores.csv", "--out", tmp_path / "report")
    assert read_rows(tmp_path / "report/scores.csv") == rows
    first, second = (read_json(tmp_path / name / "metrics.json") for name in ("out", "report"))
    assert (first["mean"], first["counts"]) == (second["mean"], second["counts"])
    fill(sheet, lambda name: {"Word Choice": 5})
    message = refusal("score", "--config", run / "run.json", "--overrides", sheet)
    assert "'Word Choice' is not on the scale 0:3" in message


@pytest.mark.parametrize("command", ["fit", "score", "feedback", "explain"])
def test_an_override_of_a_trait_that_the_prompt_lacks_is_refused(run, tmp_path, command):
    sheet = write_rows(tmp_path / "sheet.csv", [{"id": i, "Voice": 3} for i in ("b1", "a1")])
    words = (
        command,
        rubric_file(tmp_path),
        "--model",
        run,
        *SAVED,
        *["--all"] * (command == "explain"),
    )
    if command == "fit":
        words = "score", "--config", run / "run.json"
    message = refusal(*words, "--overrides", sheet, "--out", tmp_path / "out")
    assert "line 3: '3' in the column 'Voice' is for a target that is not scored on" in message
    assert "Training" not in message


def test_two_workers_give_the_same_scores(run, tmp_path):
    rows = scored(tmp_path, "--config", run / "run.json", "--jobs", 2)
    assert rows == read_rows(run / "scores.csv")


def test_one_sheet_takes_a_class_from_no_ratings_to_every_trait(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    essays, truth = rubric_file(tmp_path, unrated(ROWS[:40])), {row["id"]: row for row in ROWS}
    rubric = "--target", "Ideas", "--target", "Word Choice", "--scale", "1:6"
    printed = succeed("anchors", essays, *rubric, "--scale", "Word Choice=0:3", "-n", 15, *FAST).out
    found = dict(re.findall(r'sqref="(\S+)"><formula1>(.*?)<', sheet_xml("anchors.xlsx")))
    assert found == {"D2:D16": '"1,2,3,4,5,6"', "E2:E16": '"0,1,2,3"'}
    fill("anchors.xlsx", lambda name: {trait: int(truth[name][trait]) for trait in TRAITS[:2]})
    succeed(*shlex.split(printed.splitlines()[-1])[1:], *FAST)
    rows = read_rows(tmp_path / "scores/scores.csv")
    assert sum(bool(row["human"]) for row in rows) == 2 * 15
    assert sum(row["score"] == truth[row["id"]][row["target"]] for row in rows) > 0.6 * 80


def test_a_models_sheet_anchors_each_of_its_traits(run, tmp_path):
    new, sheet = rubric_file(tmp_path, unrated(ROWS)), tmp_path / "sheet.xlsx"
    succeed("anchors", new, "--model", run, "-n", 3, "--out", sheet, *SAVED)
    assert fill(sheet, lambda name: {"Ideas": 3, "Echo": 6})[3:] == list(TRAITS)
    rows = scored(tmp_path / "out", new, "--model", run, "--anchors", sheet, *SAVED)
    assert [r["target"] for r in rows if "anchor" in r["flags"]] == ["Ideas", "Echo"] * 6
    assert read_json(tmp_path / "out/metrics.json")["targets"]["Voice"]["adapt"] == "none"


def test_inspect_describes_each_target(tmp_path):
    printed = succeed(
        "inspect", rubric_file(tmp_path), "--target", "all", "--scale", "Echo=0:12"
    ).out
    assert "'Echo': 80 rated; 0:12 on prompt a, b." in printed
    assert "'Voice': 40 rated; 1:9 (inferred) on prompt b." in printed
    dumped = succeed("inspect", rubric_file(tmp_path), "--target", "Echo,Voice", "--dump").out
    assert json.loads(dumped.splitlines()[0])["ratings"] == {
        "Echo": int(ROWS[0]["Echo"]),
        "Voice": None,
    }


def test_ablate_studies_each_target(tmp_path):
    words = "--target", "Ideas,Voice", "--folds", 2, *FAST, "--features", "lengths,fresh-lengths"
    essays, out = rubric_file(tmp_path, rubric_rows(15)), tmp_path / "out"
    succeed("ablate", essays, *words, "--out", out)
    rows = read_rows(out / "ablation.csv")
    assert [row["target"] for row in rows] == ["Ideas"] * 3 + ["Voice"] * 3
    assert [bool(row["prompt:a"]) for row in rows] == [True] * 3 + [False] * 3
    full = read_json(out / "metrics.json")["targets"]["Voice"]["mean"]["qwk"]
    assert float(rows[3]["value"]) == pytest.approx(full)
    assert (out / "2-voice/ablation.tex").exists()
    assert 'id="t2-ablation"' in (out / "report.html").read_text(encoding="utf-8")
