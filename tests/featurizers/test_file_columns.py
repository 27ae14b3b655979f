import pyarrow as pa
import pytest
from pyarrow import parquet

from tests.commands import (
    ONE_PROMPT,
    PLUGIN,
    read_rows,
    refusal,
    sample_rows,
    scored,
    succeed,
    write_rows,
)

LINE = ("--plugin", PLUGIN, "--model", "line")
AS_WRITTEN = ("--set", "credit.enabled=false")


def oracle():
    """A column that gives the rating away, in another order than the corpus's."""
    return [{"id": row["id"], "hint": 10 * float(row["score"])} for row in sample_rows()[::-1]]


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_columns_are_joined_by_id(suffix, tmp_path):
    path = tmp_path / f"mine.{suffix}"
    if suffix == "csv":
        write_rows(path, oracle())
    else:
        parquet.write_table(pa.Table.from_pylist(oracle()), path)
    rows = scored(tmp_path / "out", *ONE_PROMPT, *LINE, *AS_WRITTEN, "--features", f"file:{path}")
    assert [float(r["raw_score"]) for r in rows] == pytest.approx([float(r["human"]) for r in rows])


def test_a_saved_model_takes_the_new_essays_table(tmp_path):
    old, model = write_rows(tmp_path / "old.csv", oracle()), tmp_path / "model"
    succeed("train", *ONE_PROMPT, *LINE, "--features", f"file:{old}", "--folds", 0, "--out", model)
    essays = write_rows(tmp_path / "essays.csv", [{"id": i, "essay": "Text."} for i in "ab"])
    command = ("score", essays, "--plugin", PLUGIN, "--model", model, "--out", tmp_path / "out")
    message = refusal(*command)
    assert "no row for essay a, b" in message
    assert "--features file:PATH" in message

    old.unlink()
    new = [{"id": "b", "extra": 9, "hint": 20}, {"id": "a", "extra": 9, "hint": 40}]
    succeed(*command, "--features", f"file:{write_rows(tmp_path / 'new.csv', new)}")
    raw = [float(row["raw_score"]) for row in read_rows(tmp_path / "out" / "scores.csv")]
    assert raw == pytest.approx([4, 2])
    other = write_rows(tmp_path / "other.csv", [{"id": i, "extra": 1} for i in "ab"])
    assert "lacks the model's columns hint" in refusal(*command, "--features", f"file:{other}")


FAULTS = {
    "no row for essay": lambda rows: rows[:50],
    "stands twice": lambda rows: [*rows, rows[0]],
    "no value in column 'hint'": lambda rows: [rows[0] | {"hint": ""}, *rows[1:]],
    "lots": lambda rows: [rows[0] | {"hint": "lots"}, *rows[1:]],
    "needs a column named id": lambda rows: [{"a": 1, "b": 2}],
    "the ratings' own column": lambda rows: [row | {"Score": 1} for row in rows],
    "group columns are never features": lambda rows: [row | {"cohort": 1} for row in rows],
}


@pytest.mark.parametrize("complaint", FAULTS)
def test_a_faulty_table_is_refused(complaint, tmp_path):
    path = write_rows(tmp_path / "mine.csv", FAULTS[complaint](oracle()))
    options = ("--groups", "cohort", "--features", f"file:{path}", "--out", tmp_path / "out")
    assert complaint in refusal("score", *ONE_PROMPT, *options)
