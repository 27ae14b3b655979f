"""Table 3 of Jiang et al. (2023) on all of ASAP, with EQ-net trained over cached encoder vectors.

    AESFEAT_DATA=DIR python benchmarks/pann_table3.py test|sources [--default] [--rows ROW ...]

`test` is the paper's protocol: each prompt is held out, the others' essays are split four to one,
the epoch with the best validation QWK scores, and scores are only rounded. Five seeds train side by
side. Each has its own first weights, split and best epoch. For one test prompt they share the order
of batches, CNAA's pairs and CST's scrambles, so the intervals leave out the chance in those.

`sources` is for choosing settings. It leaves the test prompt out, and holds out each other in turn.
Only the figure without a prompt is free of its ratings. The mean over all of them is not.

With `--default`, the rows are those of `aesfeat ablate --model pann --components`, with one seed.
"""

import argparse
import json
import os
import time
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import torch
from accuracy import corpus_for, show
from pann_rows import PAPER, Seeds, print_row, print_stages, switches

from aesfeat import Recipe, Task, Workspace, evaluate
from aesfeat.models.calibration.spread import Line, by_prompt
from aesfeat.models.recipe import Plan
from aesfeat.scorers.base import Examples
from aesfeat.scorers.pann import Pann, ensemble
from aesfeat.scorers.pann.inputs import Feed
from aesfeat.scorers.pann.trainer import Trainer
from aesfeat.stats.agreement import qwk
from aesfeat.text.encoder import Encoder
from aesfeat.text.encoder.files import DEFAULT_ENCODER

SEEDS = 5
OVER_CACHED_VECTORS = {
    "trainable_layers": 0,
    "width": 32,
    "batch_size": 512,
    "epochs": 10,
    "cnaa_epochs": 10,
    "learning_rate": 2e-3,
    "decay": True,
}
"""In the place of the paper's, which are for fine-tuning."""
WIDTH_WITHOUT_EQ_NET = 128

Encoder.token_ids = cache(Encoder.token_ids)  # Every fit reads the same essays.
torch.set_float32_matmul_precision("medium")  # On AMD's processors it avoids MKL's slow products.


def recipe_for(row, changes, *, default):
    if default:
        own = dict(Pann.components[row])
        names = sorted({*Pann.default_features, "panet"} - set(own.pop("features", ())))
    else:
        own = OVER_CACHED_VECTORS | switches(row) | {"credit.enabled": False}
        own |= {"bert.layers": None} if "EQ-net" in row else {"width": WIDTH_WITHOUT_EQ_NET}
        names = [name for part, name in (("EQ-net", "bert"), ("PA-net", "panet")) if part in row]
    settings, preset = {}, None if default else "paper"
    for place, value in (own | changes).items():
        owner, _, name = place.rpartition(".")
        settings.setdefault(owner or "pann", {})[name] = value
    return Recipe("pann", names, encoder=DEFAULT_ENCODER, preset=preset, settings=settings)


def planned(corpus, recipe):
    """The plan, and every essay with its features."""
    plan = Plan.of(recipe, corpus)
    features = plan.unfitted_features(Workspace(jobs=1))
    return plan, Examples(corpus, features.blocks(corpus), features)


class LastEpoch(Seeds):
    """The prompt that a member holds out stands for a test prompt, so it chooses no epoch."""

    def _set_weights(self, values):
        pass


def fitted(plan, examples, prompt, kind, **settings):
    """On the other prompts, by this kind of trainer. Gives the task, the fit and the log."""
    made = []
    ensemble.Trainer = lambda *given: made.append(kind(*given)) or made[0]
    sources = examples.take(np.flatnonzero([essay.prompt != prompt for essay in examples.corpus]))
    task = Task(sources, sources.take(np.arange(0)), plan.protocol, seed=int(prompt))
    fit = ensemble.Fitting(plan.scorer.settled(task).model_copy(update=settings), task).run()
    return task, fit, made[0].log


def on_test_prompt(plan, examples, prompt):
    _, fit, log = fitted(plan, examples, prompt, Seeds, members=SEEDS)
    test = examples.take(examples.corpus.rows_by_prompt()[prompt])
    feed = Feed(replace(test, corpus=test.corpus.without_ratings()), fit.state["layout"])
    network, vectors = ensemble.restored(fit.state, feed)
    with torch.no_grad():
        unit = network(vectors, feed.inputs("cpu", torch.float64), np.arange(len(test))).numpy()
    return test.corpus.human, test.corpus.prompts[prompt].scale.snap(test.from_unit(unit)), [log]


def on_source_prompts(plan, examples, prompt):
    """Each source prompt's QWK under a network that did not learn from it, and the log."""
    kind = Trainer if plan.scorer.settings.placement else LastEpoch
    task, fit, log = fitted(plan, examples, prompt, kind, members=8, validation="prompts")
    line = Line(**plan.calibrator.fit(fit, task)["line"]) if kind is Trainer else Line()
    return [
        qwk(p.human, p.scale.to_unit(p.scale.snap(p.scale.from_unit(line(p.raw)))))
        for p in by_prompt(fit.held_out.corpus, fit.held_out_raw)
    ], log


def asap():
    return corpus_for("holistic", Path(os.environ["AESFEAT_DATA"]))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("on", choices=["test", "sources"])
    parser.add_argument("--rows", nargs="+", default=list(PAPER), choices=list(PAPER))
    parser.add_argument("--prompts", nargs="+", default=[*"12345678"], help="those to hold out")
    parser.add_argument("--set", nargs="+", default=[], help="such as epochs=20")
    parser.add_argument("--default", action="store_true")
    options = parser.parse_args()
    changes = {name: json.loads(value) for name, value in (s.split("=") for s in options.set)}
    corpus, earlier = asap(), {}
    for row in options.rows:
        start, recipe = time.process_time(), recipe_for(row, changes, default=options.default)
        given = planned(corpus, recipe)
        if options.on == "test" and options.default:
            show(row, [evaluate(corpus, recipe, workspace=Workspace(jobs=1))], "mean")
        elif options.on == "test":
            print_row(row, [on_test_prompt(*given, name) for name in options.prompts], earlier)
        else:
            played = [on_source_prompts(*given, name) for name in options.prompts]
            means = [np.mean(agreement) for agreement, _ in played]
            print(f"{row}: QWK {np.mean(means):.3f}; without each:", *(f"{m:.3f}" for m in means))
            if not options.default:
                print_stages([log for _, log in played])
        print(f"  {time.process_time() - start:.0f} s of processor time", flush=True)


if __name__ == "__main__":
    main()
