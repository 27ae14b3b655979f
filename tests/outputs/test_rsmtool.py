import json
import os
import subprocess
from pathlib import Path

import pandas as pd
import pytest

from aesfeat import Scale, metrics, write_results
from tests.evaluation.made_results import changed, given, joined, simulated


def export(results, folder):
    write_results(results, folder, rsmtool=True)
    return sorted(folder.glob("rsmtool/*.json"))


def exported(results, folder):
    (path,) = export(results, folder)
    configuration = json.loads(path.read_text())
    return configuration, pd.read_csv(path.with_name(configuration["predictions_file"]))


def test_zeros_are_kept_and_unrated_essays_are_not(tmp_path):
    configuration, table = exported(given([0, None, 3], [0.2, 1, 9], Scale(0, 3)), tmp_path)
    assert configuration["exclude_zero_scores"] is False
    assert (configuration["trim_min"], configuration["trim_max"]) == (0, 3)
    assert table[["id", "human", "system"]].values.tolist() == [["p-0", 0, 0.2], ["p-2", 3, 3.4998]]


def test_half_points_are_counted_in_steps(tmp_path):
    configuration, table = exported(given([1.5, 5], [1.6, 4], Scale(1, 5, 0.5)), tmp_path)
    assert (configuration["trim_min"], configuration["trim_max"]) == (2, 10)
    assert table[["human", "system"]].values.tolist() == [[3, 3.2], [10, 8]]


def test_a_resolved_score_is_not_set_against_one_of_its_raters(tmp_path):
    results = given([2, 3], [2, 3], second=[2, 2])
    assert "second_human_score_column" in exported(results, tmp_path)[0]
    resolved = changed(results, 1, essay={"raters": (4, 2)})
    assert "second_human_score_column" not in exported(resolved, tmp_path)[0]


def test_group_names_are_made_safe(tmp_path):
    results = given([1, 2], [1, 2])
    for row in (0, 1):
        groups = dict.fromkeys(("race/ethnicity", "human", "length"), f"g{row}")
        results = changed(results, row, essay={"groups": groups})
    subgroups = exported(results, tmp_path)[0]["subgroups"]
    assert subgroups == ["race_ethnicity", "group_human", "group_length"]


def test_nothing_is_exported_without_ratings(tmp_path):
    assert export(given([None], [1]), tmp_path) == []


@pytest.mark.skipif(
    not os.environ.get("AESFEAT_RSMTOOL"),
    reason="AESFEAT_RSMTOOL does not name a virtual environment with RSMTool",
)
def test_rsmeval_runs_the_export_unchanged_and_agrees(tmp_path):
    programs = Path(os.environ["AESFEAT_RSMTOOL"]) / "bin"
    zeros = joined(*(simulated(60, Scale(0, 3), prompt=p, seed=int(p)) for p in "34"))
    runs = [zeros, simulated(80, Scale(1, 5, 0.5), prompt="halves")]
    assert 0 in zeros.corpus.human
    paths = export(joined(*runs), tmp_path / "export")
    for run, path in zip(runs, paths, strict=True):
        out = tmp_path / path.stem
        done = subprocess.run(
            [programs / "rsmeval", path, out],
            env=os.environ | {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr[-3000:]
        assert list(out.glob("report/*.html"))
        short, humans, groups = (
            pd.read_csv(next(out.glob(f"output/*_{name}.csv")), index_col=0)
            for name in ("eval_short", "consistency", "eval_by_group")
        )
        found, theirs = metrics(run), short.iloc[0]
        for ours, value in (
            (found["pooled"]["n"], theirs["N"]),
            (found["pooled"]["qwk_unrounded"], theirs["wtkappa.raw_trim"]),
            (found["pooled"]["kappa"], theirs["kappa.raw_trim_round"]),
            (found["pooled"]["adjacent"] * 100, theirs["adj_agr.raw_trim_round"]),
            (found["pooled"]["smd"], theirs["SMD.raw_trim"]),
            (found["pooled"]["human_qwk"], humans.iloc[0]["wtkappa"]),
            (found["groups"]["group"]["b"]["dsm"], groups.loc["b", "DSM.raw_trim"]),
        ):
            assert ours == pytest.approx(value, abs=1e-6)
