import csv
from dataclasses import replace

from aesfeat import Flag, Scale, write_results
from tests.evaluation.made_results import changed, given


def written(results, folder):
    write_results(results, folder)
    with (folder / "scores.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


def test_columns_flags_and_blanks(tmp_path):
    flags = (Flag("too-short", 12, 25), Flag("anchor"))
    results = changed(given([3, None], [0.1 + 2.7, None]), 0, flags=flags, low=2.0, high=3.5)
    header, first, second = written(results, tmp_path)
    assert header[:8] == ["id", "prompt", "score", "raw_score", "human", "flags", "low", "high"]
    assert first[:8] == ["p-0", "p", "3", repr(0.1 + 2.7), "3", "too-short;anchor", "2", "3.5"]
    assert first[header.index("flag_details")] == "too-short (value 12, threshold 25); anchor"
    assert second[2:8] == [""] * 6


def test_ordinary_ids_are_written_exactly(tmp_path):
    ids = ["007", "1.99E+11", "-3", 'a,"b"', "line\nbreak", "é漢", "'quoted"]
    results = given([1] * 7, [1] * 7)
    for row, essay_id in enumerate(ids):
        results = changed(results, row, essay={"id": essay_id})
    assert [row[0] for row in written(results, tmp_path)[1:]] == ids


def test_levels_and_overrides_stand_beside_the_machines_score(tmp_path):
    results = given([1, 2], [1.2, 2.9], Scale(1, 3, 1, ("low", "medium", "high")))
    header, *rows = written(replace(results, overrides={"p-1": 2.0}), tmp_path)
    assert header[-6:] == ["level", "override", "final_score", "final_level", "held", "model"]
    assert [[row[2], *row[-6:-2]] for row in rows] == [
        ["1", "low", "", "1", "low"],
        ["3", "high", "2", "2", "medium"],
    ]
