"""The QWK that a school can expect from rating 20, 40 or 80 of its 300 essays.

    AESFEAT_DATA=FOLDER python benchmarks/school_ratings.py [--classes 5]

Classes are drawn from each ASAP prompt. `aesfeat anchors` picks the essays with no model, or they
are picked at random; the default `svr` learns from those ratings alone and scores the others.
"""

import argparse
import os
import sys
from collections import defaultdict
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np

from aesfeat.corpora.corpus import Corpus
from aesfeat.corpora.read import read_corpus
from aesfeat.evaluation.anchors import choose_anchors
from aesfeat.models.recipe import Recipe
from aesfeat.models.training import train
from aesfeat.stats.agreement import qwk
from aesfeat.support.workspace import Workspace

CLASS_SIZE = 300


def drawn(corpus: Corpus, count: int, random: np.random.Generator) -> Corpus:
    rows = np.sort(random.choice(len(corpus), count, replace=False))
    return corpus.with_essays(corpus.essays[row] for row in rows)


def outcome(pupils: Corpus, rated: set[str], seed: int, workspace: Workspace) -> list[float]:
    """QWK, the intervals' coverage and their share of the scale, on the essays left unrated."""
    hidden = pupils.without_ratings()
    known = hidden.with_essays(
        replace(blank, human=essay.human) if essay.id in rated else blank
        for blank, essay in zip(hidden, pupils, strict=True)
    )
    rest = pupils.where(lambda essay: essay.id not in rated)
    scores = train(known, Recipe(seed=seed), workspace).score(rest.without_ratings())
    low, score, high = np.array([(s.low, s.score, s.high) for s in scores], dtype=float).T
    (prompt,) = pupils.prompts.values()
    covered = np.mean((low <= rest.human) & (rest.human <= high))
    return [qwk(rest.human, score), covered, np.mean(high - low) / prompt.known_scale.span]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--classes", type=int, default=5, help="classes drawn from each prompt")
    parser.add_argument("--counts", type=int, nargs="+", default=[20, 40, 80])
    parser.add_argument("--jobs", type=int, default=1)
    args = parser.parse_args()
    if not os.environ.get("AESFEAT_DATA"):
        sys.exit("Set AESFEAT_DATA to the folder that holds asap/.")
    asap = Path(os.environ["AESFEAT_DATA"]) / "asap"
    corpus = read_corpus(asap / "training_set_rel3.tsv", prompts=asap / "prompts.csv").rated()
    workspace, outcomes = Workspace(jobs=args.jobs), defaultdict(list)
    for (name, essays), seed in product(corpus.by_prompt().items(), range(args.classes)):
        print(f"prompt {name}, class {seed + 1}", file=sys.stderr)
        random = np.random.default_rng(seed)
        pupils = drawn(essays, CLASS_SIZE, random)
        for count in args.counts:
            picks = {
                "anchors": choose_anchors(
                    pupils.without_ratings(), count, seed=seed, workspace=workspace
                ),
                "random": drawn(pupils, count, random).essays,
            }
            for method, picked in picks.items():
                rated = {essay.id for essay in picked}
                outcomes[count, method].append(outcome(pupils, rated, seed, workspace))
    print("| Ratings | Picked by | Mean QWK | Standard error | Worst class | Coverage | Width |")
    print("|---|---|---|---|---|---|---|")
    for (count, method), rows in outcomes.items():
        kappas, covered, width = np.array(rows).T
        by_prompt = kappas.reshape(-1, args.classes)
        # Prompts are fixed, so only the classes of one prompt differ by chance.
        variance = by_prompt.var(axis=1, ddof=1).mean() if args.classes > 1 else np.nan
        error = np.sqrt(variance / len(kappas))
        figures = [kappas.mean(), error, kappas.min(), covered.mean(), width.mean()]
        print(f"| {count} | {method} | {' | '.join(f'{figure:.3f}' for figure in figures)} |")


if __name__ == "__main__":
    main()
