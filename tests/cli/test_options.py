"""Options that mean the same on every command, and that never pass in silence."""

import pytest

import aesfeat
from aesfeat.cli.arguments import build_parser
from aesfeat.corpora.sample import ESSAYS, PROMPTS
from tests.commands import (
    ONE_PROMPT,
    PLUGIN,
    QUICK,
    SAMPLE,
    read_json,
    read_rows,
    refusal,
    sample_rows,
    scored,
    succeed,
    write_rows,
)

COMMANDS = list(build_parser()._actions[-1].choices)


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_takes_the_run_options(command):
    runs = ["a", "b"] if command == "compare" else []
    options = [
        "--seed",
        "1",
        "--jobs",
        "2",
        "--device",
        "cpu",
        "--encoder",
        "e",
        "--cache-dir",
        "c",
    ]
    args = build_parser().parse_args([command, *runs, *options])
    assert (args.seed, args.jobs) == ("1", "2")


def test_a_scale_may_start_below_zero():
    assert "-2:6" in succeed("inspect", ESSAYS, "--scale", "-2:6").out


def test_a_cache_may_lie_in_the_output_folder(tmp_path):
    assert len(scored(tmp_path, *ONE_PROMPT, *QUICK, "--cache-dir", tmp_path / "cache")) == 40


def test_a_faulty_overrides_sheet_is_refused_before_any_work(tmp_path):
    sheet = write_rows(tmp_path / "sheet.csv", [{"id": "service_01", "rating": 9}])
    options = ["--overrides", sheet, "--cache-dir", tmp_path / "cache", "--out", tmp_path / "out"]
    assert "sheet.csv" in refusal("score", *ONE_PROMPT, *QUICK, *options)
    assert not (tmp_path / "cache").exists()


def test_an_official_splits_training_essays_are_not_sent_for_review(tmp_path):
    rows = sample_rows("service")
    rows = [{**row, "part": "train" if n < 30 else "test"} for n, row in enumerate(rows)]
    corpus = write_rows(tmp_path / "split.csv", rows)
    scores = scored(tmp_path / "out", corpus, *QUICK, "--split-col", "part")
    assert [row["flags"] for row in scores[:30]] == ["training"] * 30
    warned = sum(bool(row["flags"]) for row in scores[30:])
    assert read_json(tmp_path / "out/metrics.json")["counts"]["flagged"] == warned
    reviewed = aesfeat.read_corpus(tmp_path / "out/review.xlsx").ids
    assert set(reviewed) <= {row["id"] for row in rows[30:]}


def test_a_few_labels_anchor_a_saved_model_as_the_anchors_flag_does(tmp_path):
    sources = ["--only-prompts", "late_start,beavers", "--protocol", "cross-prompt"]
    succeed("train", *SAMPLE, *QUICK, *sources, "--out", tmp_path / "model")
    new = write_rows(tmp_path / "new.csv", sample_rows("service", ("id", "prompt_id", "essay")))
    sheet = write_rows(tmp_path / "sheet.csv", sample_rows("service", ("id", "score"))[:12])
    base = [new, "--prompts", PROMPTS, "--model", tmp_path / "model", "--plugin", PLUGIN]
    anchored = scored(tmp_path / "a", *base, "--anchors", sheet)
    assert sum("anchor" in row["flags"] for row in anchored) == 12
    assert scored(tmp_path / "b", *base, "--labels", sheet) == anchored
    scored(tmp_path / "c", *base, "--labels", sheet, "--adapt", "none")
    assert read_json(tmp_path / "c/metrics.json")["counts"]["evaluated"] == 12
    many = ["--labels", sheet, "--adapt", "anchors:30", "--out", tmp_path / "d"]
    assert "fewer than 30 rated" in succeed("score", *base, *many).err
    both = ["--anchors", sheet, "--adapt", "cohort", "--out", tmp_path / "e"]
    assert "one or the other" in refusal("score", *base, *both)


def test_a_run_made_in_python_repeats_from_its_record(tmp_path, sample):
    recipe = aesfeat.Recipe(features=["lengths"], plugins=[PLUGIN])
    aesfeat.write_results(aesfeat.evaluate(sample, recipe, folds=3, adapt="cohort"), tmp_path / "a")
    again = scored(tmp_path / "b", *SAMPLE, "--plugin", PLUGIN, "--config", tmp_path / "a/run.json")
    assert again == read_rows(tmp_path / "a/scores.csv")


def test_a_report_repeats_from_its_record_and_claims_no_adapt_level(tmp_path):
    columns = ["--system-col", "score2", "--target", "score"]
    succeed("report", ESSAYS, *columns, "--out", tmp_path / "a")
    succeed("report", "--config", tmp_path / "a/run.json", "--out", tmp_path / "b")
    figures = read_json(tmp_path / "a/metrics.json")
    assert figures == read_json(tmp_path / "b/metrics.json")
    assert figures["adapt"] is None
    assert read_json(tmp_path / "a/run.json")["format_version"] == 1


def test_extract_from_python_writes_what_the_command_writes(tmp_path, sample):
    options = ["--features", "char-ngrams", "--set", "char-ngrams.size=9", "--format", "csv"]
    succeed("extract", *SAMPLE, *options, "--out", tmp_path / "a")
    settings = {"char-ngrams": {"size": 9}}
    aesfeat.extract(sample, tmp_path / "b", ["char-ngrams"], format="csv", settings=settings)
    first, second = (read_rows(tmp_path / f / "char-ngrams--service.csv") for f in "ab")
    assert first == second
    assert len(first[0]) == 10
