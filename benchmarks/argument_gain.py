"""What the featurizers `argument` and `thesis-errors` add to the default scorers.

    AESFEAT_DATA=DIR python benchmarks/argument_gain.py across READERS [--essays 400]
    AESFEAT_DATA=DIR python benchmarks/argument_gain.py within [--essays 800] [--preset paper]

`across` holds each PERSUADE prompt out of the scorer and of the reader, with the folder that
`argument_reader.py fit` wrote. `within` uses ASAP's standard folds. Both take each prompt's first
essays.
"""

import argparse
import os
from dataclasses import replace
from pathlib import Path

import numpy as np
from accuracy import corpus_for
from argument_reader import reader_without

from aesfeat import Recipe, Workspace, evaluate, read_corpus, score, train
from aesfeat.stats.agreement import pearson, qwk

RESAMPLES = 1000


def first(corpus, most):
    return corpus.with_essays(e for part in corpus.by_prompt().values() for e in part.essays[:most])


def show(label, measure, prompts):
    """Each prompt's rows are the ratings, and the scores without and with the featurizer."""

    def means(samples):
        return np.mean([[measure(rows[0], said) for said in rows[1:]] for rows in samples], axis=0)

    def resampled(rows):
        return rows[:, random.integers(rows.shape[1], size=rows.shape[1])]

    random, (without, with_it) = np.random.default_rng(0), means(prompts)
    gains = [np.diff(means(map(resampled, prompts))) for _ in range(RESAMPLES)]
    low, high = np.percentile(gains, [2.5, 97.5])
    print(f"{label}: {without:.3f} to {with_it:.3f}, {with_it - without:+.3f}", end=" ")
    print(f"({low:+.3f} to {high:+.3f})", flush=True)


def across(data, readers, most, models, workspace):
    corpus = first(read_corpus(data / "persuade" / "essays.csv.gz", scale="1:6"), most)
    for model in models:
        prompts = []
        for prompt, unseen in corpus.by_prompt().items():
            sources = corpus.where(lambda essay, prompt=prompt: essay.prompt != prompt)
            plain = Recipe(model, protocol="cross-prompt")
            settings = {"argument": {"reader": reader_without(prompt, readers)}}
            rows = [[essay.human for essay in unseen]]
            for recipe in plain, replace(plain, features=["+argument"], settings=settings):
                fitted = train(sources, recipe, workspace, folds=0)
                rows.append([one.raw_score for one in score(unseen, fitted, adapt="none").scores])
            prompts.append(np.array(rows))
            show(f"  {prompt}", pearson, prompts[-1:])
        show(f"{model} with argument, mean r", pearson, prompts)


def within(data, most, preset, workspace):
    holistic = corpus_for("holistic", data).where(lambda essay: essay.prompt in "12")
    tasks = {"Prompt Adherence": corpus_for("adherence", data), "Sets 1 and 2": holistic}
    pairs = {name: (None, [f"+{name}"]) for name in ("argument", "thesis-errors")}
    pairs |= {"thesis-errors": (["-thesis-errors"], None)} if preset == "paper" else {}
    for task, whole in tasks.items():
        corpus, folds, runs = first(whole.rated(), most), data / "asap" / "folds.csv", {}
        for name, pair in pairs.items():
            for features in (features for features in pair if str(features) not in runs):
                recipe = Recipe(features=features, preset=preset)
                found = evaluate(corpus, recipe, folds=folds, workspace=workspace).scores
                runs[str(features)] = [one.score for one in found]
            rows = np.array([[essay.human for essay in corpus], *(runs[str(own)] for own in pair)])
            prompts = [rows[:, own] for own in corpus.rows_by_prompt().values()]
            show(f"{task} with {name}, mean QWK", qwk, prompts)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("table", choices=["across", "within"])
    parser.add_argument("readers", nargs="?", type=Path, default=Path("aesfeat-readers"))
    parser.add_argument("--essays", type=int, help="of each prompt (default: all)")
    parser.add_argument("--model", nargs="+", default=["pann", "svr"])
    parser.add_argument("--preset")
    parser.add_argument("--jobs", type=int)
    args = parser.parse_args()
    data, workspace = Path(os.environ["AESFEAT_DATA"]), Workspace(jobs=args.jobs)
    if args.table == "across":
        across(data, args.readers, args.essays, args.model, workspace)
    else:
        within(data, args.essays, args.preset, workspace)


if __name__ == "__main__":
    main()
