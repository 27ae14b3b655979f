"""Time a leave-one-out `aesfeat ablate` beside SKLL's, on the same exported blocks, folds and grid.

    AESFEAT_DATA=FOLDER AESFEAT_RSMTOOL=VENV python benchmarks/ablation_speed.py

Each time is that of a whole command, which reads the exported files and starts from an empty
cache. Both fit a linear epsilon-SVR and choose C by squared error. SKLL chooses by an inner
cross-validation and aesfeat on one tuning fold, so SKLL makes three to four times the fits.
The n-grams were chosen with all ratings: the errors show agreement, and are no fair test.

This file is also the plugin through which aesfeat reads the blocks.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy import sparse

from aesfeat import Corpus, Featurizer, read_corpus
from aesfeat import Settings as BaseSettings
from aesfeat.corpora.folds import read_folds
from aesfeat.corpora.formats.delimited import write_csv

BLOCKS = ("ngrams", "ri", "thesis-keywords")
GRID, EPSILON = [0.1, 1.0, 10.0], 0.1
# The two ways of tuning may choose different values of C on a fold.
TOLERANCE = 0.03


class Exported(Featurizer):
    """A block in SKLL's format. Each essay's text is its ID."""

    learns_from = "text"

    class Settings(BaseSettings):
        path: Path

    def fit(self, batch):
        rows = [json.loads(line) for line in self.settings.path.read_text().splitlines()]
        column_of: dict[str, int] = {}
        cells = [
            (value, number, column_of.setdefault(column, len(column_of)))
            for number, row in enumerate(rows)
            for column, value in row["x"].items()
        ]
        values, *places = zip(*cells, strict=True)
        matrix = sparse.csr_matrix((values, places), (len(rows), len(column_of)))
        row_of = {row["id"]: number for number, row in enumerate(rows)}
        return {"columns": list(column_of), "row_of": row_of, "matrix": matrix}

    def columns(self, batch, state):
        return state["columns"]

    def measure(self, batch, state):
        return state["matrix"][[state["row_of"][text] for text in batch.texts]]


class Ngrams(Exported):
    name = "exported-ngrams"


class Ri(Exported):
    name = "exported-ri"


class ThesisKeywords(Exported):
    name = "exported-thesis-keywords"


def seconds(*command: object) -> float:
    start = time.perf_counter()
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{command[0]} failed:\n{done.stderr[-3000:]}")
    return time.perf_counter() - start


def export(corpus: Corpus, asap: Path, folder: Path, common: list[object]) -> dict[str, Path]:
    rows = [(essay.id, essay.prompt, essay.text, essay.human) for essay in corpus]
    write_csv(folder / "essays.csv", ["id", "prompt", "text", "score"], rows)
    write_csv(
        folder / "ids.csv", ["id", "prompt", "text", "score"], [(i, p, i, h) for i, p, _, h in rows]
    )
    write_csv(folder / "folds.csv", ["id", "fold"], read_folds(asap / "folds.csv", corpus).items())
    seconds(
        *(aesfeat(), "extract", folder / "essays.csv", "--prompts", asap / "prompts.csv", *common),
        *("--features", ",".join(BLOCKS), "--format=skll", "--out", folder / "blocks"),
    )
    listed = json.loads((folder / "blocks/manifest.json").read_text())["files"]
    return {file["featurizer"]: folder / "blocks" / file["path"] for file in listed}


def aesfeat() -> Path:
    return Path(sys.executable).with_name("aesfeat")


def ours(files: dict[str, Path], folder: Path, common: list[object]) -> tuple[float, dict]:
    settings = [f"exported-{name}.path={path}" for name, path in files.items()]
    settings += [f"svr.c={','.join(map(str, GRID))}", f"svr.epsilon={EPSILON}"]
    settings += ["svr.standardize=false", "svr.refit=true", "svr.tune=s3"]
    taken = seconds(
        *(aesfeat(), "ablate", folder / "ids.csv", "--model=svr", "--plugin", __file__, *common),
        f"--features={','.join(f'exported-{name}' for name in files)}",
        *("--strategy=leave-one-out", "--metric=s3", "--folds", folder / "folds.csv"),
        *(f"--set={setting}" for setting in settings),
        *("--cache-dir", folder / "cache", "--out", folder / "ours"),
    )
    with (folder / "ours/ablation.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    return taken, {row["removed"].removeprefix("exported-"): float(row["value"]) for row in rows}


def theirs(files: dict[str, Path], folder: Path, corpus: Corpus, jobs: int) -> tuple[float, dict]:
    (folder / "skll.cfg").write_text(
        "[General]\nexperiment_name = speed\ntask = cross_validate\n"
        f"[Input]\ntrain_directory = {folder / 'blocks'}\nsuffix = .jsonlines\n"
        f"featuresets = {[[path.stem for path in files.values()]]}\nfeatureset_names = ['blocks']\n"
        f"folds_file = {folder / 'folds.csv'}\nlearners = ['SVR']\n"
        f"fixed_parameters = {[{'kernel': 'linear', 'epsilon': EPSILON}]}\n"
        f"[Tuning]\ngrid_search = true\ngrid_search_jobs = {jobs}\n"
        f"objectives = ['neg_mean_squared_error']\nparam_grids = {[{'C': GRID}]}\n"
        f"[Output]\nresults = {folder / 'theirs'}\npredictions = {folder / 'theirs'}\n"
        f"logs = {folder / 'theirs'}\n"
    )
    program = Path(os.environ["AESFEAT_RSMTOOL"]) / "bin/run_experiment"
    taken = seconds(program, "--local", "--ablation=1", folder / "skll.cfg")
    (prompt,), errors = corpus.prompts.values(), {}
    for removed, ending in [("", "all"), *((n, f"minus_{p.stem}") for n, p in files.items())]:
        with (folder / f"theirs/speed_blocks_{ending}_SVR_predictions.tsv").open() as file:
            rows = csv.DictReader(file, delimiter="\t")
            predicted = {row["id"]: float(row["prediction"]) for row in rows}
        scores = prompt.known_scale.clip([predicted[name] for name in corpus.ids])
        errors[removed] = float(np.mean((scores - corpus.human) ** 2))
    return taken, errors


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--prompt", default="4", help="the ASAP set (default: 4)")
    parser.add_argument("--essays", type=int, default=1400, help="the first N (default: 1400)")
    parser.add_argument("--jobs", type=int, default=2, help="processes for each tool (default: 2)")
    options = parser.parse_args()
    if not (os.environ.get("AESFEAT_DATA") and os.environ.get("AESFEAT_RSMTOOL")):
        parser.error("set AESFEAT_DATA, and AESFEAT_RSMTOOL to a virtual environment that has SKLL")
    asap = Path(os.environ["AESFEAT_DATA"]) / "asap"
    corpus = read_corpus(asap / "training_set_rel3.tsv", only_prompts=[options.prompt]).rated()
    corpus = corpus.with_essays(corpus.essays[: options.essays])
    common = [f"--scale={corpus.prompts[options.prompt].scale}", f"--jobs={options.jobs}"]
    with tempfile.TemporaryDirectory() as name:
        files = export(corpus, asap, Path(name), common)
        our_time, our_errors = ours(files, Path(name), common)
        their_time, their_errors = theirs(files, Path(name), corpus, options.jobs)
    print(f"ASAP set {options.prompt}, {len(corpus):,} essays, five folds, C in {GRID}")
    for removed, error in our_errors.items():
        print(f"S3 without {removed or 'nothing'}: {error:.4f}; SKLL {their_errors[removed]:.4f}")
    print(f"Fits for each fold and configuration: {len(GRID) + 1}; SKLL {4 * len(GRID) + 1}")
    ratio = their_time / our_time
    print(f"aesfeat ablate {our_time:.1f} s, SKLL {their_time:.1f} s: {ratio:.1f} times faster")
    if not all(
        abs(our_errors[name] / error - 1) <= TOLERANCE for name, error in their_errors.items()
    ):
        sys.exit(f"The errors differ by more than {TOLERANCE:.0%}.")


if __name__ == "__main__":
    main()
