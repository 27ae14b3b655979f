"""Persing & Ng's table 4 on ASAP++ Prompt Adherence (sets 3-6), with ASAP's standard folds.

    AESFEAT_DATA=FOLDER python benchmarks/persing_ng_tables.py [--table 5]

Table 4 sets `ri` alone against the paper's preset, both tuned for each metric in turn. Table 5 is
the backward elimination that `aesfeat ablate --preset paper` runs. ICLE, the paper's own corpus,
was not available. ASAP has no labels for `thesis-errors`, which `argument_gain.py` tries apart.
"""

import argparse
import os
import time
from pathlib import Path

from aesfeat import Context, Corpus, Recipe, Workspace, ablate, compare, evaluate, read_corpus
from aesfeat.cli.printing import ProgressDisplay, print_table

SIX = ["-thesis-errors"]
ON_ICLE = {
    "s1": ".517 to .488",
    "s2": ".368 to .348",
    "s3": ".234 to .197",
    "pc": ".233 to .360",
}


def table_4(corpus: Corpus, folds: Path, metrics: list[str], workspace: Workspace) -> None:
    rows = []
    for metric in metrics:
        settings = {"svr": {"tune": metric}}
        recipes = (Recipe(preset="paper", features=f, settings=settings) for f in (["ri"], SIX))
        runs = [evaluate(corpus, recipe, folds=folds, workspace=workspace) for recipe in recipes]
        header, (row,) = compare(*runs, metrics=[metric]).table()
        rows.append([*row, ON_ICLE[metric]])
    print(
        f"{len(corpus):,} essays. A: ri alone. B: {', '.join(runs[1].record['plan']['features'])}."
    )
    print_table([*header, "the paper, on ICLE"], rows)


def table_5(corpus: Corpus, folds: Path, metrics: list[str], workspace: Workspace) -> None:
    for metric in metrics:
        start = time.perf_counter()
        recipe = Recipe(preset="paper", features=SIX)
        study = ablate(corpus, recipe, metric=metric, folds=folds, workspace=workspace)
        print_table(*study.table())
        print(*study.notes, f"It took {time.perf_counter() - start:.0f} s.\n", sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--table", type=int, choices=[4, 5], default=4)
    parser.add_argument("--metric", choices=ON_ICLE, action="append", help="default: all four")
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    if not os.environ.get("AESFEAT_DATA"):
        parser.error("set AESFEAT_DATA to the folder that holds asap/")
    asap = Path(os.environ["AESFEAT_DATA"]) / "asap"
    corpus = read_corpus(
        asap / "training_set_rel3.tsv",
        prompts=asap / "prompts.csv",
        labels=asap / "traits",
        target="Prompt Adherence",
        only_prompts=["3", "4", "5", "6"],
    )
    table = table_4 if options.table == 4 else table_5
    with ProgressDisplay() as display, Context(on_progress=display):
        metrics = options.metric or list(ON_ICLE)
        table(corpus, asap / "folds.csv", metrics, Workspace(jobs=options.jobs))


if __name__ == "__main__":
    main()
