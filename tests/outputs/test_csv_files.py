"""The CSV files that people open: their final marks, and no formulas."""

import pytest

import aesfeat
from tests.commands import PLUGIN, QUICK, read_rows, sample_rows, scored, succeed, write_rows

FORMULAS = ["=1+1", "'=1+1", "+A1", "-A1", "@SUM(1)"]


@pytest.fixture
def rows():
    plain = sample_rows("service")
    ids = [*FORMULAS, "-3", "007", *(row["id"] for row in plain[7:])]
    return [row | {"id": i, "prompt_id": "=P"} for i, row in zip(ids, plain, strict=True)]


def formulas(folder):
    tables = {path.name: read_rows(path) for path in folder.rglob("*.csv")}
    cells = {c for table in tables.values() for row in table for c in (*row, *row.values())}
    assert {"'=1+1", "''=1+1", "-3", "007"} <= cells
    return [c for c in cells if c.startswith(("=", "+", "@", "-A"))]


def test_final_score_is_an_override_or_else_a_rating_or_else_the_score(tmp_path):
    rows = sample_rows("service")
    rows[0]["score"] = ""
    essays = write_rows(tmp_path / "essays.csv", rows)
    first, *rated = scored(tmp_path / "out", essays, *QUICK)
    assert first["final_score"] == first["score"] != ""
    assert [float(r["final_score"]) for r in rated] == [float(row["score"]) for row in rows[1:]]
    assert any(row["final_score"] != row["score"] for row in rated)

    other = "2" if rated[0]["human"] == "1" else "1"
    sheet = write_rows(tmp_path / "sheet.csv", [{"id": rated[0]["id"], "rating": other}])
    again = scored(tmp_path / "again", essays, *QUICK, "--overrides", sheet)
    assert [r["final_score"] for r in again] == [first["score"], other] + [
        r["human"] for r in rated[1:]
    ]


def test_the_final_mark_is_also_a_level_and_a_rating_of_0_counts(tmp_path):
    table = [{"human": "high", "system": "low"}, {"human": "", "system": "medium"}]
    results = aesfeat.read_predictions(table, system_col="system", target="human")
    aesfeat.write_results(results, tmp_path / "words")
    found = [(r["level"], r["final_level"]) for r in read_rows(tmp_path / "words/scores.csv")]
    assert found == [("low", "high"), ("medium", "medium")]
    table = [{"human": 0, "system": 2}, {"human": 3, "system": 2}]
    results = aesfeat.read_predictions(table, system_col="system", target="human")
    aesfeat.write_results(results, tmp_path / "zero")
    assert [r["final_score"] for r in read_rows(tmp_path / "zero/scores.csv")] == ["0", "3"]


def test_a_runs_files_hold_no_formula_and_read_back(rows, tmp_path):
    essays = write_rows(tmp_path / "essays.csv", [row | {"set": "=G"} for row in rows])
    written = scored(tmp_path / "out", essays, *QUICK, "--groups", "set")
    assert formulas(tmp_path / "out") == []
    back = aesfeat.read_predictions(tmp_path / "out/scores.csv", system_col="score", target="human")
    assert (back.corpus.ids, list(back.corpus.prompts)) == ([row["id"] for row in rows], ["=P"])
    marks = [row | {"rating": n + 1} for n, row in enumerate(written[:5])]
    rated = aesfeat.with_overrides(back, write_rows(tmp_path / "marks.csv", marks))
    assert rated.overrides == dict(zip(FORMULAS, range(1, 6), strict=True))


def test_extracted_tables_hold_no_formula_and_join_back(rows, tmp_path):
    essays = write_rows(tmp_path / "essays.csv", rows)
    succeed("extract", essays, *QUICK, "--format", "csv", "--out", tmp_path / "matrices")
    assert formulas(tmp_path / "matrices") == []
    line = (essays, "--plugin", PLUGIN, "--model", "line", "--features")
    joined = scored(tmp_path / "joined", *line, f"file:{tmp_path / 'matrices/lengths.csv'}")
    direct = scored(tmp_path / "direct", *line, "lengths")
    assert [row["raw_score"] for row in joined] == [row["raw_score"] for row in direct]


def test_a_rating_sheet_holds_no_formula_and_joins_back(rows, tmp_path):
    unrated = [row | {"essay": f"={row['essay']}", "score": ""} for row in rows[:7]]
    corpus = aesfeat.read_corpus(unrated)
    aesfeat.write_anchor_sheet(corpus, corpus.essays, tmp_path / "sheet.csv")
    assert formulas(tmp_path) == []
    marks = [row | {"rating": n} for n, row in enumerate(read_rows(tmp_path / "sheet.csv"))]
    rated = aesfeat.read_corpus(unrated, labels=write_rows(tmp_path / "sheet.csv", marks))
    assert list(rated.human) == list(range(7))
