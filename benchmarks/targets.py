"""The figures for several targets in docs/results.md.

    AESFEAT_DATA=DIR python benchmarks/targets.py within|across|ellipse [--preset best] [--jobs N]
    AESFEAT_DATA=DIR python benchmarks/targets.py time [--essays 400]

`within` is `svr` on ASAP's standard folds, `across` is `pann` on each held-out ASAP prompt under
`--adapt cohort`, and `ellipse` is `svr` on five drawn folds. `time` runs the whole command from an
empty cache, on one of ELLIPSE's targets and then on all six.
"""

import argparse
import gzip
import os
import resource
import tempfile
import time
from csv import reader, writer
from itertools import islice
from pathlib import Path

import numpy as np
from commands import cost_of

from aesfeat import Recipe, Workspace, evaluate, metrics, read_corpus

ELLIPSE_SCALE = "1:5:0.5"


def results_of(task, data, preset, workspace):
    recipe = Recipe("pann" if task == "across" else "svr", preset=preset)
    if task == "ellipse":
        corpus = read_corpus(data / "ellipse" / "train.csv.gz", target="all", scale=ELLIPSE_SCALE)
        return evaluate(corpus, recipe, workspace=workspace)
    asap = data / "asap"
    files = {"labels": asap / "all-traits.csv", "prompts": asap / "prompts.csv"}
    corpus = read_corpus(asap / "training_set_rel3.tsv", target="all", **files)
    if task == "within":
        return evaluate(corpus, recipe, folds=asap / "folds.csv", workspace=workspace)
    return evaluate(corpus, recipe, adapt="cohort", workspace=workspace)


def show(results):
    measured, errors = metrics(results), []
    for target, own in measured["targets"].items():
        scores = [score for score in results.targets[target].scores if score.human is not None]
        errors.append(np.sqrt(np.mean([(s.raw_score - s.human) ** 2 for s in scores])))
        gap = own["difference"]
        print(
            f"{target}: QWK {own['mean']['qwk']:.3f}, RMSE {errors[-1]:.4f}, difference "
            f"{gap['pearson']:.3f} ({gap['verdict']}); by prompt:",
            *(f"{entry['qwk']:.3f}" for entry in own["prompts"].values()),
        )
    print(f"Mean of {len(errors)}: QWK {measured['mean']['qwk']:.4f}, RMSE {np.mean(errors):.4f}")


def time_both(data, essays):
    """In processor seconds too, which a busy machine disturbs less."""
    with tempfile.TemporaryDirectory() as name:
        folder, used = Path(name), [0.0]
        with (
            gzip.open(
                data / "ellipse" / "train.csv.gz", "rt", encoding="utf-8", newline=""
            ) as file,
            (folder / "essays.csv").open("w", encoding="utf-8", newline="") as sample,
        ):
            writer(sample).writerows(islice(reader(file), essays + 1))
        for target in ("cohesion", "all"):
            places = "--cache-dir", folder / f"cache-{target}", "--out", folder / target
            options = "--target", target, "--scale", ELLIPSE_SCALE, "--jobs", 1
            cost = cost_of("score", folder / "essays.csv", *options, *places)
            used.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(used))
            print(f"--target {target}: {cost}, {used[-1]:.1f} processor seconds", flush=True)
    print(f"Six targets take {used[2] / used[1]:.3f} times the processor time of one")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("task", choices=["within", "across", "ellipse", "time"])
    parser.add_argument("--essays", type=int, default=400, help="for `time`")
    parser.add_argument("--preset")
    parser.add_argument("--jobs", type=int)
    args = parser.parse_args()
    data, start = Path(os.environ["AESFEAT_DATA"]), time.perf_counter()
    if args.task == "time":
        time_both(data, args.essays)
    else:
        show(results_of(args.task, data, args.preset, Workspace(jobs=args.jobs)))
    print(f"{args.task}: {time.perf_counter() - start:.0f} s")


if __name__ == "__main__":
    main()
