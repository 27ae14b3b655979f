"""What each release stored still opens, and still gives what it gave, beside newer versions."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import aesfeat
from aesfeat.cli.main import main
from aesfeat.corpora.sample import ESSAYS, PROMPTS
from aesfeat.text.encoder import files
from tests.commands import ONE_PROMPT, read_json, read_rows, scored, succeed

NEWER = [Path(__file__).with_name("newer_versions.py")]


@pytest.fixture(params=["format-1", "format-2"])
def stored(request, tmp_path, monkeypatch, tiny_encoder):
    # It stood in for the sentence encoder too.
    monkeypatch.setattr(files, "_from_hub", lambda name: Path(tiny_encoder))
    files.encoder_folder.cache_clear()
    folder = shutil.copytree(Path(__file__).parent / request.param, tmp_path / "stored")
    for source in (ESSAYS, PROMPTS):
        shutil.copy(source, folder)
    monkeypatch.chdir(folder)
    yield folder
    files.encoder_folder.cache_clear()


@pytest.fixture
def service(sample):
    return sample.where(lambda essay: essay.prompt == "service")


@pytest.mark.parametrize("name", ["svr", "blend", "pann", "pann-tuned"])
def test_a_model_gives_its_scores(stored, service, tiny_encoder, name):
    workspace = aesfeat.Workspace(device="cpu", precision="float32")
    model = aesfeat.load_model(name, encoder=tiny_encoder, plugins=NEWER, workspace=workspace)
    scores = model.score(service)
    expected = json.loads((stored / "expected.json").read_text())[name]
    assert [s.raw_score for s in scores] == pytest.approx([row[1] for row in expected], abs=1e-4)
    found = [[s.id, s.score, s.low, s.high, [flag.name for flag in s.flags]] for s in scores]
    assert found == [[row[0], *row[2:]] for row in expected]
    (named,) = model.ids.values()
    assert {s.model for s in scores} == {named}
    assert re.fullmatch(f"{model.plan.scorer.name}-[0-9a-f]{{12}}", named)
    model.save("again")
    assert aesfeat.load_model("again", workspace=workspace).ids == model.ids


def test_a_run_repeats_with_todays_components_and_says_which_differ(stored):
    done = succeed("score", "--config", "run.json", "--out", "again")
    (said,) = [line for line in done.err.splitlines() if "this run uses today's" in line]
    old, new = (read_json(path)["plan"] for path in ("run.json", "again/run.json"))
    differing = [
        "credit",
        "calibration",
        *(["svr", "flags"] if old["versions"]["svr"] == 1 else []),
    ]
    assert sorted(re.findall(r"(\w+) \(version \d+, not \d+\)", said)) == sorted(differing)
    assert (new["features"], new["seed"]) == (old["features"], old["seed"])
    fresh = ("--features", "surface,ngrams", "--seed", 4)
    today = scored(stored / "today", *ONE_PROMPT, *fresh)
    assert read_rows("again/scores.csv") == today
    before, after = (
        [float(r["raw_score"]) for r in rows] for rows in (read_rows("run-scores.csv"), today)
    )
    assert np.corrcoef(before, after)[0, 1] > 0.95


def test_keyword_and_topic_files_and_matrices_serve_as_features(stored, service):
    files = ["--keywords", "keywords.toml", "--topic-ratings", "topics.toml"]
    features = ["--features", "thesis-keywords,rated-topics", "--format", "npz"]
    corpus = ["essays.csv", "--prompts", "prompts.csv", "--only-prompts", "service"]
    assert main(["extract", *corpus, *files, *features, "--out", "again"]) == 0
    sums = np.load(stored / "again/rated-topics--service.npz")["values"]
    # Topics rated 1 or more, and those rated 0, make up the whole essay.
    assert sums[:, 0] + sums[:, 5] == pytest.approx(1, abs=1e-4)
    blocks = aesfeat.featurize(service, ["ri", "file:matrices/ri.parquet"])["service"]
    assert blocks["file:matrices/ri.parquet"].values == pytest.approx(blocks["ri"].values, abs=1e-4)
