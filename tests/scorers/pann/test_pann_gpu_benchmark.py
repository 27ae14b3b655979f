"""The GPU benchmark in miniature, on the CPU."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from aesfeat.featurizers.prompt_match import Matched, soft_term_frequencies
from aesfeat.scorers.pann import Pann
from aesfeat.text.encoder import Encoder

BENCHMARKS = Path(__file__).parents[3] / "benchmarks"
ABSENT = "cachetools joblib lazy_loader onnxruntime platformdirs pydantic scipy sklearn spacy"


@pytest.fixture(scope="module")
def corpus(sample):
    two = list(sample.by_prompt().values())[:2]
    return two[0].take(np.arange(10)) + two[1].take(np.arange(10))


@pytest.fixture(scope="module")
def folder(corpus, tiny_encoder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("prepared")
    prepare = runpy.run_path(BENCHMARKS / "pann_gpu_folder.py")["prepare"]
    prepare(folder, corpus, Encoder(tiny_encoder))
    return folder


@pytest.fixture
def benchmark(monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)
    return runpy.run_path(BENCHMARKS / "pann_gpu.py")


def test_every_part_runs_without_the_other_libraries_and_stops_in_time(folder, tmp_path):
    code = (
        f"import sys; sys.modules.update(dict.fromkeys({ABSENT.split()}));"
        "import pann_gpu; pann_gpu.main()"
    )
    options = ["--miniature", "--epochs", "1", "--minutes", "0", "--out", tmp_path]
    command = [sys.executable, "-c", code, folder, *options]
    said = subprocess.check_output(command, cwd=BENCHMARKS, text=True)
    assert said.count("against the CPU") == 2
    assert "weights on 10 essays" in said
    assert "Time is up" in said and len(list(tmp_path.iterdir())) == 1
    assert set(re.findall(r"^(.+): QWK -?[01]\.\d", said, re.MULTILINE)) == set(Pann.components)
    assert all(f"{loss} loss" in said for loss in ("nia", "asa", "scoring", "cst"))


def test_it_reads_essays_as_the_product_does(benchmark, folder, corpus, tiny_encoder):
    prepared, encoder = benchmark["Folder"](folder, "cpu"), Encoder(tiny_encoder)
    windows = prepared.windows(prepared.essays[0])
    assert [window.tolist() for window in windows] == encoder.windows(corpus.texts[0])
    found = prepared.matched(prepared.wordings[0], prepared.essays[:3])
    sums = soft_term_frequencies(prepared.word_vectors, found.tokens, prepared.essays[:3])
    expected = Matched(found.tokens, found.counts, sums).pooled()
    assert benchmark["poolings"](found) == pytest.approx(expected, abs=0.01)


def test_its_settings_are_the_preset_s(benchmark):
    assert benchmark["AS_IN_THE_PAPER"].items() - dict(Pann(**Pann.paper).settings).items() == {
        ("batch_tokens", 16384)
    }
