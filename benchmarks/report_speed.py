"""Time `aesfeat report` beside RSMTool's `rsmeval` on the same predictions, and compare figures.

    AESFEAT_RSMTOOL=VENV python benchmarks/report_speed.py RUN_FOLDER

RSMTool takes one scale at a time, so both get the run's essays on its commonest scale. Each time
is that of a whole command, from start-up to the written page.
"""

import argparse
import csv
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from aesfeat import read_predictions
from aesfeat.outputs.run_files import export_rsmtool

TOLERANCE = 1e-6
RSMTOOL_NAMES = {
    "n": "N",
    "qwk_unrounded": "wtkappa.raw_trim",
    "pearson": "corr.raw_trim",
    "rmse": "RMSE.raw_trim",
    "r2": "R2.raw_trim",
    "smd": "SMD.raw_trim",
    "kappa": "kappa.raw_trim_round",
    "exact": "exact_agr.raw_trim_round",
    "adjacent": "adj_agr.raw_trim_round",
}


def largest_experiment(run: Path, folder: Path) -> Path:
    results = read_predictions(run / "scores.csv", system_col="score", target="human")
    paths = export_rsmtool(results, folder)
    if not paths:
        sys.exit(f"{run} has no rated essays.")

    def rows(path: Path) -> int:
        name = json.loads(path.read_text())["predictions_file"]
        return path.with_name(name).read_bytes().count(b"\n")

    return max(paths, key=rows)


def seconds(programs: Path, name: str, *arguments: object) -> float:
    # rsmeval starts the notebook kernel that it finds on the path.
    environment = os.environ | {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}
    command = [programs / name, *map(str, arguments)]
    start = time.perf_counter()
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{name} failed:\n{done.stderr[-3000:]}")
    return time.perf_counter() - start


def differences(ours: dict, rsmtool_folder: Path) -> dict[str, float]:
    with next(rsmtool_folder.glob("output/*_eval_short.csv")).open() as file:
        (theirs,) = csv.DictReader(file)
    return {
        name: abs(ours[name] - float(theirs[column]) / (100 if "_agr" in column else 1))
        for name, column in RSMTOOL_NAMES.items()
        if ours[name] is not None
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("run", type=Path, help="a folder written by aesfeat score")
    parser.add_argument("--repeats", type=int, default=1, help="the median is reported")
    options = parser.parse_args()
    if not os.environ.get("AESFEAT_RSMTOOL"):
        parser.error("set AESFEAT_RSMTOOL to a virtual environment that has RSMTool 12")
    rsmtool = Path(os.environ["AESFEAT_RSMTOOL"]).absolute() / "bin"
    aesfeat = Path(sys.executable).parent
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        path = largest_experiment(options.run, folder)
        settings = json.loads(path.read_text())
        step = "1" if settings["trim_tolerance"] else "continuous"
        report = ["report", folder / settings["predictions_file"], "--system-col=system"]
        report += [
            "--target=human",
            f"--scale={settings['trim_min']}:{settings['trim_max']}:{step}",
        ]
        report += [f"--groups={','.join(settings['subgroups'])}"] if settings["subgroups"] else []
        times = [
            (
                seconds(aesfeat, "aesfeat", *report, "--out", folder / f"ours-{repeat}"),
                seconds(rsmtool, "rsmeval", path, folder / f"theirs-{repeat}"),
            )
            for repeat in range(options.repeats)
        ]
        pooled = json.loads((folder / "ours-0/metrics.json").read_text())["pooled"]
        gaps = differences(pooled, folder / "theirs-0")
    ours, theirs = map(statistics.median, zip(*times, strict=True))
    print(f"{pooled['n']:,} essays: {settings['description']}")
    print(f"aesfeat report {ours:.2f} s, rsmeval {theirs:.2f} s: {theirs / ours:.1f} times faster")
    print(f"Largest difference in {len(gaps)} figures: {max(gaps.values()):.1e}")
    if disagreeing := [name for name, gap in gaps.items() if not gap <= TOLERANCE]:
        sys.exit(f"The figures disagree: {', '.join(disagreeing)}.")


if __name__ == "__main__":
    main()
