"""What each release stored still opens, and still gives what it gave, beside newer versions."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import aesfeat
from aesfeat.cli.main import main
from aesfeat.corpora.sample import ESSAYS, PROMPTS
from aesfeat.text.encoder import files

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


def raw_scores(path):
    with path.open(encoding="utf-8", newline="") as file:
        return {row["id"]: float(row["raw_score"]) for row in csv.DictReader(file)}


@pytest.mark.parametrize("name", ["svr", "blend", "pann", "pann-tuned"])
def test_a_model_gives_its_scores(stored, service, tiny_encoder, name):
    workspace = aesfeat.Workspace(device="cpu", precision="float32")
    model = aesfeat.load_model(name, encoder=tiny_encoder, plugins=NEWER, workspace=workspace)
    scores = model.score(service)
    expected = json.loads((stored / "expected.json").read_text())[name]
    assert [s.raw_score for s in scores] == pytest.approx([row[1] for row in expected], abs=1e-4)
    found = [[s.id, s.score, s.low, s.high, [flag.name for flag in s.flags]] for s in scores]
    assert found == [[row[0], *row[2:]] for row in expected]


def test_a_run_configuration_repeats_its_run(stored):
    newer = ["--plugin", str(Path(__file__).with_name("newer_versions.py"))]
    assert main(["score", "--config", "run.json", *newer, "--out", "again"]) == 0
    expected = raw_scores(stored / "run-scores.csv")
    assert raw_scores(stored / "again/scores.csv") == pytest.approx(expected, abs=1e-3)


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
