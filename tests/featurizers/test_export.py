import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from libsvm.commonutil import svm_read_problem
from pyarrow import parquet
from scipy import sparse
from sklearn.datasets import load_svmlight_file

from aesfeat import featurize, read_corpus
from tests.commands import PLUGIN, read_json, read_rows, refusal, sample_rows, succeed, write_rows
from tests.example_plugin import Lengths

FEATURES = ("--plugin", PLUGIN, "--features", "lengths,ngrams", "--set", "ngrams.size=30")


@pytest.fixture(scope="module")
def essays(tmp_path_factory):
    rows = sample_rows()[30:50]
    rows[0] |= {"id": "007"}
    rows[1] |= {"id": 'é, "quoted"'}
    rows[2] |= {"essay": ""}
    rows[3] |= {"essay": "zzz", "score": ""}  # It has none of the n-grams.
    for row in rows[10:]:
        row["prompt_id"] = "Unit 2/B"
    return write_rows(tmp_path_factory.mktemp("export") / "essays.csv", rows)


def from_parquet(path):
    table = parquet.read_table(path).to_pydict()
    return table.pop("id"), list(table), np.array(list(table.values())).T


def from_csv(path):
    rows = read_rows(path)
    ids = [row.pop("id") for row in rows]
    return ids, list(rows[0]), np.array([list(row.values()) for row in rows], dtype=float)


def from_npz(path):
    with np.load(path) as arrays:
        values = arrays["values"] if "values" in arrays else sparse.load_npz(path).toarray()
        return arrays["ids"].tolist(), arrays["columns"].tolist(), values


def from_libsvm(path):
    names = read_json(path.with_suffix(".names.json"))
    values = load_svmlight_file(path, zero_based=False)[0].toarray()
    return names["ids"], names["columns"], values


def from_skll(path):
    rows = list(map(json.loads, path.read_text().splitlines()))
    columns = sorted({name for row in rows for name in row["x"]})
    values = np.array([[row["x"].get(name, 0) for name in columns] for row in rows])
    return [row["id"] for row in rows], columns, values


def expected_cells(essays, file):
    corpus = read_corpus(essays).where(lambda essay: not essay.is_empty)
    blocks = featurize(corpus, [Lengths(), "ngrams"], settings={"ngrams": {"size": 30}})
    name = file["featurizer"]
    return {
        (essay.id, f"{name}.{column}"): value
        for prompt, part in corpus.by_prompt().items()
        if file["prompt"] in (None, prompt)
        for essay, row in zip(part, blocks[prompt][name].dense(), strict=True)
        for column, value in zip(blocks[prompt][name].columns, row, strict=True)
    }


def cells(ids, columns, values):
    rows = zip(ids, np.asarray(values, dtype=np.float32), strict=True)
    return {(i, c): value for i, row in rows for c, value in zip(columns, row, strict=True)}


@pytest.mark.parametrize("form", ["parquet", "csv", "npz", "libsvm", "skll"])
def test_every_format_reads_back_with_ids_and_names(form, essays, tmp_path, monkeypatch):
    monkeypatch.setattr("aesfeat.featurizers.extract.CHUNK_ESSAYS", 7)
    done = succeed("extract", essays, *FEATURES, "--format", form, "--out", tmp_path)
    manifest = read_json(tmp_path / "manifest.json")
    assert [(f["featurizer"], f["prompt"], f["rows"]) for f in manifest["files"]] == [
        ("lengths", None, 19),
        ("ngrams", "late_start", 9),
        ("ngrams", "Unit 2/B", 10),
    ]
    for file in manifest["files"]:
        read = globals()[f"from_{form}"](tmp_path / file["path"])
        assert cells(*read) == expected_cells(essays, file)
        assert file["safe_to_cross_validate"] == (file["featurizer"] == "lengths")
    assert manifest["empty_essays"] == ["late_start_33"]
    assert "not safe to cross-validate" in done.err
    assert [row["id"] for row in read_rows(tmp_path / "essays.csv")] == read_corpus(essays).ids


def test_a_repeat_copies_parquet_files_unless_they_are_stale_or_damaged(tmp_path, monkeypatch):
    rows, cache, written = sample_rows()[:6], tmp_path / "cache", []

    def writer(path, *others, original=parquet.ParquetWriter, **options):
        written.append(path.name)
        return original(path, *others, **options)

    def extracted(rows, *settings):
        options = "--features", "char-ngrams", "--cache-dir", cache, "--out", tmp_path / "out"
        written.clear()
        succeed("extract", write_rows(tmp_path / "essays.csv", rows), *options, *settings)
        return bool(written), from_parquet(next((tmp_path / "out").glob("*.parquet")))[0]

    monkeypatch.setattr(parquet, "ParquetWriter", writer)
    ids = [row["id"] for row in rows]
    assert (extracted(rows), extracted(rows)) == ((True, ids), (False, ids))
    next(cache.glob("*/matrices/*/*")).write_bytes(b"cut short")
    assert extracted(rows) == (True, ids)
    assert extracted(rows[::-1]) == (True, ids[::-1])
    assert extracted([rows[0] | {"id": "new"}, *rows[1:]]) == (True, ["new", *ids[1:]])
    assert extracted([rows[0] | {"essay": "Other words."}, *rows[1:]]) == (True, ids)


def test_a_prompt_without_ratings_or_text_costs_only_what_needs_them(tmp_path):
    rows = sample_rows()[30:50]
    rows += [{"id": "x", "prompt_id": "blank", "essay": "", "score": ""}]
    command = ("extract", tmp_path / "essays.csv", "--out", tmp_path / "out", "--features")
    write_rows(tmp_path / "essays.csv", rows)
    succeed(*command, "ngrams,char-ngrams")
    assert len(read_json(tmp_path / "out" / "manifest.json")["files"]) == 4
    rows[-1]["essay"] = "An unrated essay."
    write_rows(tmp_path / "essays.csv", rows)
    assert "prompt blank has none" in refusal(*command, "ngrams")


def test_libsvm_itself_loads_the_libsvm_export(essays, tmp_path):
    succeed("extract", essays, *FEATURES, "--format", "libsvm", "--out", tmp_path)
    ratings, rows = svm_read_problem(str(tmp_path / "lengths.libsvm"))
    corpus = read_corpus(essays).where(lambda essay: not essay.is_empty)
    assert np.array_equal(ratings, corpus.human, equal_nan=True)
    assert [row[1] for row in rows] == [len(text.split()) for text in corpus.texts]


READ_WITH_SKLL = """
import json, sys
from skll.data import Reader
read = Reader.for_path(sys.argv[1]).read()
ids, names = list(map(str, read.ids)), read.vectorizer.feature_names_
print(json.dumps([ids, names, read.features.toarray().tolist()]))
"""


@pytest.mark.skipif(
    not os.environ.get("AESFEAT_RSMTOOL"),
    reason="AESFEAT_RSMTOOL does not name a virtual environment with SKLL",
)
def test_skll_itself_loads_the_skll_export(essays, tmp_path):
    succeed("extract", essays, *FEATURES, "--format", "skll", "--out", tmp_path)
    file = read_json(tmp_path / "manifest.json")["files"][1]
    python = Path(os.environ["AESFEAT_RSMTOOL"]) / "bin" / "python"
    command = [python, "-c", READ_WITH_SKLL, tmp_path / file["path"]]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert cells(*json.loads(done.stdout)) == expected_cells(essays, file)
