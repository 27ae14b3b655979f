"""A reduced fine-tuning run on ASAP, beside the frozen encoder on the same essays.

    AESFEAT_DATA=... python benchmarks/pann_fine_tune.py [--essays 50] [--layers 2] [--epochs 2]

One prompt is held out. Both models get `bert` and `panet` alone, the same epochs and batches, and
no linear path, so that the encoder is all that differs. The frozen defaults follow, for scale.
"""

import argparse
import os
import time
from pathlib import Path

import numpy as np

from aesfeat import Recipe, Workspace, metrics, read_corpus, score, train


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--held-out", default="5")
    parser.add_argument("--essays", type=int, default=50, help="from each source prompt")
    parser.add_argument("--test-essays", type=int, default=200)
    parser.add_argument("--layers", default="2")
    parser.add_argument("--epochs", type=int, default=2)
    options = parser.parse_args()
    asap = Path(os.environ["AESFEAT_DATA"], "asap")
    corpus = read_corpus(asap / "training_set_rel3.tsv", prompts=asap / "prompts.csv")
    random, drawn = np.random.default_rng(0), []
    for name, rows in corpus.rows_by_prompt().items():
        count = options.test_essays if name == options.held_out else options.essays
        drawn += [corpus.essays[row] for row in random.permutation(rows)[:count]]
    sources = corpus.with_essays(essay for essay in drawn if essay.prompt != options.held_out)
    test = corpus.with_essays(essay for essay in drawn if essay.prompt == options.held_out)
    print(f"{len(sources)} source essays; {len(test)} essays of prompt {options.held_out}")

    shared = {"epochs": options.epochs, "batch_size": 8, "members": 1}
    shared |= {"linear_share": 0, "mismatch_penalty": 0}
    tuned = shared | {"trainable_layers": options.layers}
    recipes = {
        "frozen": Recipe("pann", ["bert", "panet"], settings={"pann": shared}),
        "fine-tuned": Recipe("pann", ["bert", "panet"], settings={"pann": tuned}),
        "frozen, all defaults": Recipe("pann"),
    }
    for label, recipe in recipes.items():
        start = time.process_time()
        model = train(sources, recipe, Workspace(jobs=1))
        seconds = time.process_time() - start
        mean = metrics(score(test, model))["mean"]
        print(f"{label}: QWK {mean['qwk']:.3f}, Pearson {mean['pc']:.3f}, {seconds:.0f} CPU s")


if __name__ == "__main__":
    main()
