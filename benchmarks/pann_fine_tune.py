"""Fine-tuning on ASAP, beside the frozen encoder on the same essays.

AESFEAT_DATA=... python benchmarks/pann_fine_tune.py [--held-out 5 7] [--essays 250]
"""

import argparse
import os
import time
from pathlib import Path

import numpy as np

from aesfeat import Recipe, metrics, read_corpus, score, train


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--held-out", nargs="+", default=[*"12345678"])
    parser.add_argument("--essays", type=int, help="from each prompt; default: all")
    parser.add_argument("--layers", default="1")
    options = parser.parse_args()
    asap = Path(os.environ["AESFEAT_DATA"], "asap")
    corpus = read_corpus(asap / "training_set_rel3.tsv", prompts=asap / "prompts.csv")
    random = np.random.default_rng(0)
    rows = (random.permutation(r)[: options.essays] for r in corpus.rows_by_prompt().values())
    drawn = [corpus.essays[row] for part in rows for row in part]
    for prompt in options.held_out:
        sources = corpus.with_essays(essay for essay in drawn if essay.prompt != prompt)
        test = corpus.with_essays(essay for essay in drawn if essay.prompt == prompt)
        for layers in (0, options.layers):
            start = time.perf_counter()
            model = train(sources, Recipe("pann", settings={"pann": {"trainable_layers": layers}}))
            seconds, kept = time.perf_counter() - start, model.regressor(None).chosen
            mean = metrics(score(test, model))["mean"]
            print(
                f"set {prompt}, {layers} layers move: QWK {mean['qwk']:.3f}, Pearson "
                f"{mean['pc']:.3f}, {seconds:.0f} s, {kept.get('tuning_epochs', 0)} epochs kept",
                flush=True,
            )


if __name__ == "__main__":
    main()
