"""What a school can expect from rating 20, 40 or 80 essays of a class.

    AESFEAT_DATA=FOLDER python benchmarks/school_ratings.py [--classes 5]
    python benchmarks/school_ratings.py --corpus persuade.csv --scale 1:6 --size 250 --counts 40

Classes are drawn from each prompt of ASAP, or of `--corpus`. `aesfeat anchors` picks the essays
with no model, or they are picked at random; the default `svr` learns from those ratings alone and
scores the others. A large error is two points on a scale of 1 to 6: 30% of any scale, or more.
"""

import argparse
import os
import sys
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np

from aesfeat import Corpus, Recipe, Workspace, choose_anchors, read_corpus, score, train
from aesfeat.stats.agreement import qwk

LARGE_ERROR = 0.3


def drawn(corpus: Corpus, count: int, random: np.random.Generator) -> Corpus:
    rows = np.sort(random.choice(len(corpus), count, replace=False))
    return corpus.with_essays(corpus.essays[row] for row in rows)


def outcome(
    pupils: Corpus, rated: set[str], seed: int, workspace: Workspace
) -> tuple[list[float], Counter[str]]:
    """On the unrated essays: QWK, the intervals' coverage and width, and counts of held marks."""
    hidden = pupils.without_ratings()
    known = hidden.with_essays(
        replace(blank, human=essay.human) if essay.id in rated else blank
        for blank, essay in zip(hidden, pupils, strict=True)
    )
    rest = pupils.where(lambda essay: essay.id not in rated)
    results = score(rest.without_ratings(), train(known, Recipe(seed=seed), workspace, folds=0))
    low, mark, high = np.array([(s.low, s.score, s.high) for s in results.scores], dtype=float).T
    (scale,) = (prompt.known_scale for prompt in pupils.prompts.values())
    covered = np.mean((low <= rest.human) & (rest.human <= high))
    held = np.array([bool(final.held) for final in results.final.values()])
    large = np.abs(mark - rest.human) >= max(LARGE_ERROR * scale.span, 2 * (scale.step or 0))
    bottom = mark == scale.minimum
    counts = Counter(
        essays=len(rest),
        held=held.sum(),
        large=large.sum(),
        caught=(large & held).sum(),
        bottom=bottom.sum(),
        skipped=(bottom & ~held).sum(),
        right=(bottom & ~held & (mark == rest.human)).sum(),
    )
    return [qwk(rest.human, mark), covered, np.mean(high - low) / scale.span], counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--corpus", type=Path, help="default: ASAP")
    parser.add_argument("--scale", help="of --corpus")
    parser.add_argument("--size", type=int, default=300, help="essays in a class")
    parser.add_argument("--classes", type=int, default=5, help="classes drawn from each prompt")
    parser.add_argument("--counts", type=int, nargs="+", default=[20, 40, 80])
    methods = ["anchors", "random"]
    parser.add_argument("--picked-by", nargs="+", choices=methods, default=methods)
    parser.add_argument("--jobs", type=int, default=1)
    args = parser.parse_args()
    if args.corpus:
        corpus = read_corpus(args.corpus, scale=args.scale)
    elif os.environ.get("AESFEAT_DATA"):
        asap = Path(os.environ["AESFEAT_DATA"]) / "asap"
        corpus = read_corpus(asap / "training_set_rel3.tsv", prompts=asap / "prompts.csv")
    else:
        sys.exit("Set AESFEAT_DATA to the folder that holds asap/, or give --corpus.")
    workspace = Workspace(jobs=args.jobs)
    outcomes, tallies = defaultdict(list), defaultdict(Counter)
    for (name, essays), seed in product(corpus.rated().by_prompt().items(), range(args.classes)):
        print(f"prompt {name}, class {seed + 1}", file=sys.stderr)
        random = np.random.default_rng(seed)
        pupils = drawn(essays, args.size, random)
        for count, method in product(args.counts, args.picked_by):
            if method == "anchors":
                unrated = pupils.without_ratings()
                picked = choose_anchors(unrated, count, seed=seed, workspace=workspace)
            else:
                picked = drawn(pupils, count, random).essays
            figures, counts = outcome(pupils, {essay.id for essay in picked}, seed, workspace)
            outcomes[count, method].append(figures)
            tallies[count, method, name].update(counts, qwk=figures[0] / args.classes)
    show_agreement(outcomes, args.classes)
    show_holds(tallies)


def show_agreement(outcomes: dict, classes: int) -> None:
    print("| Ratings | Picked by | Mean QWK | Standard error | Worst class | Coverage | Width |")
    print("|---|---|---|---|---|---|---|")
    for (count, method), rows in outcomes.items():
        kappas, covered, width = np.array(rows).T
        by_prompt = kappas.reshape(-1, classes)
        # Prompts are fixed, so only the classes of one prompt differ by chance.
        variance = by_prompt.var(axis=1, ddof=1).mean() if classes > 1 else np.nan
        error = np.sqrt(variance / len(kappas))
        figures = [kappas.mean(), error, kappas.min(), covered.mean(), width.mean()]
        print(f"| {count} | {method} | {' | '.join(f'{figure:.3f}' for figure in figures)} |")


def show_holds(tallies: dict) -> None:
    print(
        "\n| Ratings | Picked by | Prompt | QWK | Held | Large errors held "
        "| Times its share | Bottom marks | Those not held that are right |"
    )
    print("|---|---|---|---|---|---|---|---|---|")
    for (count, method, prompt), n in tallies.items():
        share = n["held"] / n["essays"]
        times = f"{n['caught'] / n['large'] / share:.1f}" if n["large"] else ""
        print(
            f"| {count} | {method} | {prompt} | {n['qwk']:.3f} | {share:.1%} | {n['caught']} of "
            f"{n['large']} | {times} | {n['bottom']} | {n['right']} of {n['skipped']} |"
        )


if __name__ == "__main__":
    main()
