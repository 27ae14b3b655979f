"""The accuracy tables of docs/results.md.

    AESFEAT_DATA=DIR python benchmarks/accuracy.py within [--model svr blend] [--preset best]
    AESFEAT_DATA=DIR python benchmarks/accuracy.py across [--seeds 5] [--task holistic ...]
    AESFEAT_DATA=DIR python benchmarks/accuracy.py aside

`within` uses ASAP's standard folds, and five drawn ones for PERSUADE. `across` holds each prompt
out in turn, and scores it at every adapt level with one fitted `pann`, which gives what `aesfeat
score --adapt ... --seed N` gives. `aside` is for essays that must never choose a default.
"""

import argparse
import hashlib
import os
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from aesfeat import Recipe, Results, Workspace, evaluate, metrics, read_corpus
from aesfeat.evaluation.rounds import plan_rounds
from aesfeat.models.calibration import Adapt
from aesfeat.models.recipe import Plan
from aesfeat.models.scoring import ScoredPart, score_chunks
from aesfeat.models.training import fit_model, prepare_features
from aesfeat.support.workers import run_tasks

EVERY_LEVEL = ["none", "cohort", "anchors:30"]
TASKS = {
    "within": ["holistic", "adherence", "persuade"],
    "across": ["holistic", "holistic-graded", "adherence", "ellipse"],
    "aside": ["persuade-aside", "ellipse-aside"],
}
PERSUADE_ASIDE = ("Does the electoral college work?", "Facial action coding system")
TRAITS = ("cohesion", "syntax", "vocabulary", "phraseology", "grammar", "conventions")


def corpus_for(task, data, trait=None):
    if task == "ellipse":
        return read_corpus(data / "ellipse" / "ellipse.csv")
    if task == "ellipse-aside":
        corpus = read_corpus(data / "ellipse" / "train.csv.gz", target=trait, scale="1:5:0.5")
        return corpus.where(lambda essay: hashlib.sha256(essay.id.encode()).digest()[0] % 3 == 0)
    if task.startswith("persuade"):
        corpus, aside = read_corpus(data / "persuade" / "essays.csv.gz"), task != "persuade"
        return corpus.where(lambda essay: (essay.prompt in PERSUADE_ASIDE) == aside)
    asap = data / "asap"
    prompts = asap / ("prompts-full.csv" if task == "holistic-graded" else "prompts.csv")
    traits = {"labels": asap / "traits", "target": "Prompt Adherence", "only_prompts": [*"3456"]}
    options = traits if task == "adherence" else {}
    return read_corpus(asap / "training_set_rel3.tsv", prompts=prompts, **options)


def show(label, runs, overall):
    """One row: the runs' mean QWK with the mean of their 95% intervals, then what lies behind."""
    measured = [metrics(run) for run in runs]
    qwks = [each[overall]["qwk"] for each in measured]
    low, high = np.mean([each[overall]["intervals"]["qwk"] for each in measured], axis=0)
    seeds = f", seeds {min(qwks):.3f}-{max(qwks):.3f}" if len(runs) > 1 else ""
    pearson = np.mean([each[overall]["pc"] for each in measured])
    print(f"{label}: QWK {np.mean(qwks):.4f} ({low:.3f}-{high:.3f}){seeds}, PC {pearson:.3f}")
    if overall == "mean":
        each_prompt = [[entry["qwk"] for entry in each["prompts"].values()] for each in measured]
        print("  by prompt:", *(f"{qwk:.3f}" for qwk in np.mean(each_prompt, axis=0)))
    rows = [(s, run.corpus.prompts[s.prompt].scale) for run in runs for s in run.scores]
    rows = [(s, scale) for s, scale in rows if s.score is not None and not s.is_anchor]
    covered = np.mean([s.low <= s.human <= s.high for s, _ in rows])
    width = np.mean([(s.high - s.low) / scale.span for s, scale in rows])
    print(f"  intervals cover {covered:.1%} and span {width:.0%} of the scale")
    flagged = {}
    for score, _ in rows:
        flagged.setdefault(score.prompt if overall == "mean" else "", []).append(
            score.warnings != ()
        )
    print("  flagged:", *(f"{np.mean(each):.1%}" for each in flagged.values()))
    for column, groups in measured[0]["groups"].items():
        large = (name for name, entry in groups.items() if entry["n"] >= 100)
        gaps = {n: np.mean([each["groups"][column][n]["dsm"] for each in measured]) for n in large}
        print(f"  DSM by {column}:", "; ".join(f"{n} {gap:+.3f}" for n, gap in gaps.items()))


def within(task, data, recipe, workspace):
    folds = data / "asap" / "folds.csv" if task in ("holistic", "adherence") else None
    for trait in TRAITS if task == "ellipse-aside" else [None]:
        run = evaluate(corpus_for(task, data, trait), recipe, folds=folds, workspace=workspace)
        show(f"{task}, {trait or recipe.model}", [run], "mean")


def at_every_level(plan, features, levels, round_):
    model = fit_model(plan, features, round_.texts, round_.split)
    return [list(score_chunks(model, round_.test, Adapt.parse(level), None)) for level in levels]


def across(task, data, seeds, recipe, workspace):
    corpus, levels = corpus_for(task, data), EVERY_LEVEL[: 2 if task == "ellipse" else 3]
    runs = {level: [] for level in levels}
    for seed in range(seeds):
        plan = Plan.of(replace(recipe, seed=seed), corpus)
        rounds = plan_rounds(corpus, plan, None)
        features = prepare_features(plan, corpus, workspace, fit_on_text=False)
        work = partial(at_every_level, plan, features, levels)
        played = list(run_tasks(work, rounds, workspace, task, list(map(len, rounds))))
        for level, pieces in zip(levels, zip(*played, strict=True), strict=True):
            scored = ScoredPart.gathered([p for round_ in pieces for p in round_], corpus)
            runs[level].append(Results(corpus, tuple(scored.scores), plan.protocol, level))
    for level in levels:
        show(f"{task}, pann, {level}", runs[level], "pooled" if task == "ellipse" else "mean")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("table", choices=list(TASKS))
    parser.add_argument("--task", nargs="+", help="default: all of the table's")
    parser.add_argument("--model", nargs="+", default=["svr"])
    parser.add_argument("--preset")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--encoder", help="default: aesfeat's own")
    parser.add_argument("--jobs", type=int)
    args = parser.parse_args()
    data, workspace = Path(os.environ["AESFEAT_DATA"]), Workspace(jobs=args.jobs)
    recipe = Recipe("pann", encoder=args.encoder, preset=args.preset)
    for task in args.task or TASKS[args.table]:
        start = time.perf_counter()
        if args.table == "across":
            across(task, data, args.seeds, recipe, workspace)
        else:
            for model in args.model:
                within(task, data, replace(recipe, model=model), workspace)
        print(f"{task}: {time.perf_counter() - start:.0f} s", flush=True)


if __name__ == "__main__":
    main()
