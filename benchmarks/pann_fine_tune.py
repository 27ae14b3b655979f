"""PANN with a moving encoder on ASAP's holistic scores.

    AESFEAT_DATA=DIR python benchmarks/pann_fine_tune.py across|within|table3 [--essays N]

`across` holds each prompt out, and `within` tests on the first standard fold: both set the default
`pann` beside the same with `--trainable-layers`. `table3` is Jiang et al.'s, from scratch, with a
small encoder and learning rates for few steps. It also says what CNAA did to the quality vectors.
"""

import argparse
import os
import time
from functools import partial
from pathlib import Path

import numpy as np
import torch

from aesfeat import Recipe, Results, Workspace, compare, read_corpus, score, train
from aesfeat.corpora.folds import read_folds
from aesfeat.scorers.pann.ensemble import restored
from aesfeat.scorers.pann.inputs import Feed
from aesfeat.scorers.pann.trainer import Trainer, angular_shift_loss, norm_invariant_loss
from aesfeat.scorers.subject import SUBJECT_ENCODER
from aesfeat.support.workers import run_tasks

SMALL_STEPS = {"epochs": 2, "batch_size": 8, "learning_rate": 1e-3, "decay": True, "width": 64}
ESSAYS_INSPECTED = 120


def table_3(layers):
    def row(features, parts="", **settings):
        pann = SMALL_STEPS | {"trainable_layers": layers, "encoder_learning_rate": 2e-4}
        pann |= {part: part in parts for part in ("nia", "asa", "cst")}
        settings = {"pann": pann, **settings}
        return Recipe("pann", features, encoder=SUBJECT_ENCODER, preset="paper", settings=settings)

    both = ["bert", "panet"]
    return {
        "both": row(both),
        "PA-net": row(["panet"]),
        "PA-net, normalised": row(["panet"], panet={"normalize": True}),
        "EQ-net": row(["bert"]),
        "+ NIA": row(both, "nia"),
        "+ ASA": row(both, "nia asa"),
        "+ CST": row(both, "nia asa cst"),
    }


def geometry(model, sources):
    """Of some source essays: CNAA's two losses over all pairs of the high and low ones, the
    correlation of norm and rating, and the mean cosine within a prompt and between two.
    """
    drawn = sources.take(np.linspace(0, len(sources) - 1, ESSAYS_INSPECTED).astype(int))
    state, examples = model.regressor(None).weights, model.examples(drawn)
    network, read = restored(state, Feed(examples, state["layout"]))
    vectors = network.quality(read)[0].detach()
    unit = np.array([drawn.prompts[e.prompt].scale.to_unit(e.human) for e in drawn])
    settings, prompt = model.plan.scorer.settings, np.array([essay.prompt for essay in drawn])
    first, second = np.triu_indices(len(drawn), 1)
    is_high, pair = unit >= settings.high, (vectors[first], vectors[second])
    is_used = is_high | (unit <= settings.low)
    used, same = is_used[first] & is_used[second], torch.tensor(prompt[first] == prompt[second])
    alike, cosines = torch.tensor(is_high[first] == is_high[second]), torch.cosine_similarity(*pair)
    return {
        "NIA loss": norm_invariant_loss(*pair, alike, settings.norm_margin)[used].mean(),
        "ASA loss": angular_shift_loss(*pair, same, settings.cosine_margin)[used].mean(),
        "norm with rating": abs(np.corrcoef(vectors.norm(dim=1), unit)[0, 1]),
        "cosine within": cosines[same].mean(),
        "between": cosines[~same].mean(),
    }


def play(recipe, job):
    sources, test = job
    Trainer.encoder_drops = False  # Its dropout is slow on a CPU.
    start = time.process_time()
    model = train(sources, recipe, Workspace(jobs=1))
    (chosen,) = (regressor.chosen for regressor in model.regressors.values())
    facts = {"CPU seconds": time.process_time() - start, "kept": chosen.get("tuning_epochs", 0)}
    if model.plan.selection.replaced:
        facts |= geometry(model, sources)
    scores = score(test, model).scores
    print(test.essays[0].prompt, *(f"{k} {v:.2f}," for k, v in facts.items()), flush=True)
    return scores, {name: float(value) for name, value in facts.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("table", choices=["across", "within", "table3"])
    parser.add_argument("--prompts", nargs="+", default=[*"12345678"], help="those to test")
    parser.add_argument("--essays", type=int, help="to train on, of each prompt; default: all")
    parser.add_argument("--tested", type=int, help="of each prompt; default: all")
    parser.add_argument("--rows", nargs="+", help="of table 3; default: all")
    parser.add_argument("--layers", type=int, default=1)
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    asap = Path(os.environ["AESFEAT_DATA"], "asap")
    corpus = read_corpus(asap / "training_set_rel3.tsv", prompts=asap / "prompts.csv")
    random, fold = np.random.default_rng(0), read_folds(asap / "folds.csv", corpus)
    parts = {p: part.take(random.permutation(len(part))) for p, part in corpus.by_prompt().items()}
    jobs, is_within = [], options.table == "within"
    for prompt in options.prompts:
        test = [e for e in parts[prompt] if not is_within or fold[e.id] == 0]
        pools = [part.essays for name, part in parts.items() if name != prompt]
        if is_within:
            pools = [[essay for essay in parts[prompt] if fold[essay.id] != 0]]
        sources = [essay for pool in pools for essay in pool[: options.essays]]
        jobs.append((corpus.with_essays(sources), corpus.with_essays(test[: options.tested])))

    protocol = "within-prompt" if is_within else "cross-prompt"
    rows = table_3(options.layers)
    recipes = {name: rows[name] for name in options.rows or rows}
    if options.table != "table3":
        recipes = {
            name: Recipe("pann", protocol=protocol, settings={"pann": {"trainable_layers": layers}})
            for name, layers in (("frozen", 0), ("fine-tuned", options.layers))
        }
    tested, runs = corpus.with_essays(essay for _, test in jobs for essay in test), []
    sizes, workspace = (
        [len(sources) + len(test) for sources, test in jobs],
        Workspace(jobs=options.jobs),
    )
    for name, recipe in recipes.items():
        played = run_tasks(partial(play, recipe), jobs, workspace, name, sizes)
        scores, facts = zip(*played, strict=True)
        runs.append(Results(tested, sum(scores, ()), protocol))
        for figure in compare(runs[0], runs[-1], metrics="qwk,pc").figures[1::2]:
            numbers = figure.value, figure.low, figure.high
            numbers += figure.delta, figure.delta_low, figure.delta_high
            shape = "{:.3f} ({:.3f} to {:.3f}), {:+.3f} ({:+.3f} to {:+.3f}) on the first row;"
            each = (f"{value or 0:.3f}" for value in figure.by_prompt.values())
            print(f"{name}: {figure.metric}", shape.format(*numbers), *each)
        print(*(f"{k} {np.mean([each[k] for each in facts]):.2f}," for k in facts[0]), flush=True)


if __name__ == "__main__":
    main()
