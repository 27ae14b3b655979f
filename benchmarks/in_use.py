"""The batch check's alarms, and the second reader's estimates against ASAP's second raters.

    AESFEAT_DATA=FOLDER python benchmarks/in_use.py [--draws 100] [--features surface]

Each ASAP set's essays are halved at random. A model learns from one half, and batches are drawn
from the other. For the second reader it learns the first rater's ratings and is given them again.
"""

import argparse
import os
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from aesfeat import Corpus, Model, Recipe, Results, Workspace, read_corpus, score, train
from aesfeat.evaluation.in_use import MOVED, check_batch, second_reading
from aesfeat.support.context import quietly

RANDOM = np.random.default_rng(2)
OTHER_ESSAYS = 350


def drawn(corpus: Corpus, count: int) -> Corpus:
    return corpus.take(RANDOM.permutation(len(corpus))[:count])


def scored_as(essays: Corpus, model: Model) -> Results:
    """As if they answered the model's own prompt."""
    (name,) = model.prompts
    renamed = tuple(replace(essay, prompt=name) for essay in essays.without_ratings())
    return score(Corpus(renamed, model.prompts), model)


def alarms(results: Results, model: Model, size: int, draws: int) -> float:
    (trained,) = model.trained.values()

    def batch() -> Results:
        rows = RANDOM.permutation(len(results.scores))[:size]
        return Results(results.corpus.take(rows), tuple(results.scores[row] for row in rows))

    verdicts = [check_batch(batch(), trained)["verdict"] for _ in range(draws)]
    return verdicts.count(MOVED) / draws


def older(model: Model) -> Model:
    """Without what only newer models keep for the check."""
    ((target, trained),) = model.trained.items()
    kept = {
        name: replace(own, screen={**(own.screen or {}), "populations": {}})
        for name, own in trained.regressors.items()
    }
    return Model({target: replace(trained, regressors=kept)})


def first_rater(corpus: Corpus, *, with_second: bool) -> Corpus:
    (prompt,) = corpus.prompts.values()
    return corpus.with_essays(
        replace(e, human=e.raters[0] * prompt.rater_factor, raters=e.raters if with_second else ())
        for e in corpus
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=100)
    parser.add_argument("--features", default="surface")
    args, data = parser.parse_args(), Path(os.environ["AESFEAT_DATA"])
    asap = read_corpus(data / "asap/training_set_rel3.tsv", prompts=data / "asap/prompts.csv")
    ellipse = drawn(read_corpus(data / "ellipse/ellipse.csv"), OTHER_ESSAYS)
    recipe = Recipe(features=args.features.split(","), settings={"credit": {"enabled": False}})
    workspace, halves = Workspace(jobs=1), {}
    for name, essays in asap.by_prompt().items():
        order = RANDOM.permutation(len(essays))
        halves[name] = essays.take(order[::2]), essays.take(order[1::2])

    rates: dict[tuple[str, str, int], list[float]] = defaultdict(list)
    readings = []
    for name, (learned, fresh) in halves.items():
        model = train(first_rater(learned, with_second=False), recipe, workspace, folds=0)
        small = train(drawn(learned, 40), recipe, workspace, folds=0)
        others = [drawn(pair[1], 60) for other, pair in halves.items() if other != name]
        sources = {"fresh": [fresh], "another set": others, "ELLIPSE": [ellipse]}
        sources["best third"] = [fresh.take(np.argsort(-fresh.human)[: len(fresh) // 3])]
        for source, corpora in sources.items():
            draws = args.draws if source == "fresh" else 3
            for kind, own in {"half a set": model, "40 essays": small}.items():
                for results in (scored_as(corpus, own) for corpus in corpora):
                    for size in (size for size in (5, 30, 300) if size < len(results.scores)):
                        rates[kind, source, size].append(alarms(results, own, size, draws))
                        if own is model:
                            rate = alarms(results, older(own), size, draws)
                            rates["older", source, size].append(rate)
        results = score(first_rater(fresh, with_second=False), model)
        both = replace(results, corpus=first_rater(fresh, with_second=True))
        advised = {essay.id for essay in second_reading(results).essays if essay.is_advised}
        some = (e if e.id in advised else replace(e, raters=()) for e in both.corpus)
        runs = results, replace(results, corpus=fresh.with_essays(some)), both
        readings.append([second_reading(run).summary["thresholds"] for run in runs])
    print("Share of batches that warn: the mean over sets, the least and the most")
    for (kind, source, size), found in sorted(rates.items()):
        figures = (f"{figure(found):6.1%}" for figure in (np.mean, min, max))
        print(f"{kind:11} {source:12} {size:4}", *figures)

    print("Across prompts, on a new prompt: share of batches of 30 and of 300 that warn")
    for name, fresh in {**{n: pair[1] for n, pair in halves.items()}, "ELLIPSE": ellipse}.items():
        sources = [drawn(pair[0], 200) for other, pair in halves.items() if other != name]
        crossing = replace(recipe, protocol="cross-prompt")
        model = train(sum(sources[1:], sources[0]), crossing, workspace, folds=0)
        results = score(fresh, model)
        print(f"{name:8}", *(f"{alarms(results, model, size, 10):5.0%}" for size in (30, 300)))

    print("Second reader: the share read. Then for QWK, and for the disagreement found: measured;")
    print(
        "assumed, and its largest error; estimated from the advised essays, and its largest error"
    )
    for at, row in enumerate(readings[0][0]):
        share = np.mean([runs[0][at]["share"] for runs in readings])
        line = f"{row['threshold'] or 'never':>5} {share:6.1%}"
        for figure in ("qwk", "disagreement_found"):
            *told, true = np.array([[run[at][figure] for run in runs] for runs in readings]).T
            line += f"   {true.mean():.3f}"
            line += "".join(f" {x.mean():.3f} {np.abs(x - true).max():.3f}" for x in told)
        print(line)


if __name__ == "__main__":
    with quietly():
        main()
