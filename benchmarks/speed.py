"""Each stage beside the usual way to do it with the same libraries, and whether they agree.

    AESFEAT_DATA=DIR python benchmarks/speed.py svr|extract|whole|latency

`extract` and `whole` take all of ASAP from an empty cache, so about half an hour each; give
--cache-dir a new folder to keep what they compute.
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
from dataclasses import replace
from pathlib import Path

import numpy as np
from commands import cost_of

from aesfeat import Recipe, Workspace, evaluate, load_model, read_corpus, train
from aesfeat.corpora.folds import read_folds
from aesfeat.stats.agreement import qwk

ASAP = Path(os.environ.get("AESFEAT_DATA", "AESFEAT_DATA")) / "asap"
ESSAYS, PROMPTS = ASAP / "training_set_rel3.tsv", ASAP / "prompts.csv"
COSTS = [10.0**power for power in range(7)]


def timed(work):
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def require(agrees, what):
    if not agrees:
        sys.exit(f"The results disagree: {what}.")


def svr(folder, cache):
    """One prompt's five folds of n-gram selection and seven values of C, in one process."""
    from libsvm import svmutil
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.feature_selection import mutual_info_classif
    from sklearn.preprocessing import normalize

    from aesfeat.text.analysis import analyse

    corpus = read_corpus(ESSAYS, prompts=PROMPTS, only_prompts=["4"])
    lemmas = np.array([" ".join(analyse(text).lemmas) for text in corpus.texts])
    fold_of, human = read_folds(ASAP / "folds.csv", corpus), corpus.human
    folds = np.array([fold_of[essay] for essay in corpus.ids])

    def usual_way():
        raw = np.zeros(len(corpus))
        for fold in range(5):
            test, tune = folds == fold, folds == (fold + 1) % 5
            learn = ~test & ~tune
            # Leaving out n-grams seen once spares it most of the work that aesfeat does.
            counter = CountVectorizer(
                token_pattern=r"\S+", ngram_range=(1, 3), binary=True, min_df=2
            )
            gains = mutual_info_classif(counter.fit_transform(lemmas[learn]), human[learn])
            rows = normalize(
                counter.transform(lemmas)[:, np.argsort(-gains)[:10_000]].astype(float)
            )
            problem = svmutil.svm_problem(human[learn], rows[learn])
            models = [svmutil.svm_train(problem, f"-s 3 -t 0 -c {cost} -q") for cost in COSTS]
            errors = [svmutil.svm_predict(human[tune], rows[tune], m, "-q")[1][1] for m in models]
            raw[test] = svmutil.svm_predict([], rows[test], models[np.argmin(errors)], "-q")[0]
        return raw

    recipe = Recipe(features=["ngrams"], preset="paper", settings={"svr": {"tune": "s3"}})
    workspace = Workspace(cache, jobs=1)
    run, ours = timed(lambda: evaluate(corpus, recipe, folds=fold_of, workspace=workspace))
    theirs, usual = timed(usual_way)
    raw, scale = np.array([row.raw_score for row in run.scores]), corpus.prompts["4"].scale
    correlation = np.corrcoef(raw, theirs)[0, 1]
    agreement = " and ".join(f"{qwk(human, scale.snap(each)):.3f}" for each in (raw, theirs))
    print(f"aesfeat {ours:.1f} s, usual {usual:.1f} s: {usual / ours:.1f}x")
    print(f"Scores correlate {correlation:.3f}; QWK {agreement}")
    require(correlation > 0.95, f"a correlation of {correlation}")


def extract(folder, cache):
    """Every featurizer, into a new folder each time; then the encoder with ten essays more."""

    def run(corpus, out, *more):
        words = ["extract", corpus, "--prompts", PROMPTS, "--cache-dir", cache, *more]
        return cost_of(*words, "--out", folder / out, quiet=False)

    cold, warm = run(ESSAYS, "cold"), run(ESSAYS, "warm")
    print(f"Cold: {cold}. Warm: {warm}. {cold.seconds / warm.seconds:.0f}x", flush=True)
    marks = [(folder / out / ".aesfeat-output.json").read_text() for out in ("cold", "warm")]
    require(marks[0] == marks[1], "the files' hashes differ")
    asap = read_corpus(ESSAYS).essays
    added = [replace(e, id=f"new-{e.id}", text=f"{e.text} The end.") for e in asap[::1300]]
    with (folder / "more.csv").open("w", encoding="utf-8", newline="") as file:
        rows = [(essay.id, essay.prompt, essay.text) for essay in (*asap, *added)]
        csv.writer(file).writerows([("id", "prompt_id", "essay"), *rows])
    print(f"With {len(added)} added: {run(folder / 'more.csv', 'more', '--features', 'bert')}")


def whole(folder, cache):
    """From an empty cache to the report."""
    options = ["--prompts", PROMPTS, "--folds", ASAP / "folds.csv", "--cache-dir", cache]
    cost = cost_of("score", ESSAYS, *options, "--out", folder / "run", quiet=False)
    mean = json.loads((folder / "run" / "metrics.json").read_text())["mean"]["qwk"]
    print(f"Nothing to report: {cost}, mean QWK {mean:.4f}")


def latency(folder, cache):
    """`--help`, and essays that the cache has not seen through a loaded default model."""
    command = [sys.executable, "-m", "aesfeat", "--help"]
    runs = [
        timed(lambda: subprocess.run(command, capture_output=True, check=True)) for _ in range(9)
    ]
    print(f"--help: median {statistics.median(seconds for _, seconds in runs):.3f} s")
    for prompt in ("5", "1"):
        corpus = read_corpus(ESSAYS, prompts=PROMPTS, only_prompts=[prompt])
        workspace = Workspace(cache)
        train(corpus.take(range(300)), workspace=workspace, folds=0).save(folder / prompt)
        model, texts = load_model(folder / prompt, workspace=workspace), corpus.texts[-41:]
        first, *rest = (timed(lambda t=text, m=model: m.score_text(t))[1] for text in texts)
        words = statistics.median(len(text.split()) for text in texts)
        median = statistics.median(rest)
        print(f"One essay of {words} words: median {median:.3f} s, the first {first:.1f} s")


def main():
    stages = {stage.__name__: stage for stage in (svr, extract, whole, latency)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("stage", choices=list(stages))
    parser.add_argument("--cache-dir", type=Path, help="a new folder (default: a temporary one)")
    args = parser.parse_args()
    if args.cache_dir and args.cache_dir.exists():
        sys.exit(f"{args.cache_dir} exists, and the timings need an empty cache.")
    with tempfile.TemporaryDirectory() as folder:
        stages[args.stage](Path(folder), args.cache_dir or Path(folder) / "cache")


if __name__ == "__main__":
    main()
