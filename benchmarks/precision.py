"""How far a new model's scores move when it is used in another precision than its own.

    AESFEAT_DATA=DIR python benchmarks/precision.py [--essays 300] [--to float32 bfloat16]

The default `svr` learns from ASAP's set 3 and from one PERSUADE prompt, and scores essays that it
has not seen. Shifts are in standard deviations of the ratings.
"""

import argparse
import os
import tempfile
from pathlib import Path

import numpy as np
from accuracy import corpus_for

from aesfeat import Workspace, load_model, score, train


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--essays", type=int, default=300, help="scored from each corpus")
    parser.add_argument("--to", nargs="+", default=["float32"])
    options, data = parser.parse_args(), Path(os.environ["AESFEAT_DATA"])
    persuade, *_ = corpus_for("persuade", data).by_prompt().values()
    for name, corpus in (
        ("ASAP", corpus_for("holistic", data).by_prompt()["3"]),
        ("PERSUADE", persuade),
    ):
        new = corpus.with_essays(corpus.essays[: options.essays])
        with tempfile.TemporaryDirectory() as folder:
            train(corpus.with_essays(corpus.essays[options.essays :]), folds=0).save(folder)
            own, *others = (
                score(new, load_model(folder, workspace=Workspace(precision=precision))).scores
                for precision in ("auto", *options.to)
            )
        for precision, other in zip(options.to, others, strict=True):
            pairs = list(zip(own, other, strict=True))
            changed = sum(a.score != b.score for a, b in pairs)
            shifts = np.array([b.raw_score - a.raw_score for a, b in pairs]) / corpus.human.std()
            print(
                f"{name} in {precision}: {changed} of {len(pairs)} marks changed, mean shift "
                f"{shifts.mean():+.4f}, mean size of a shift {np.abs(shifts).mean():.4f}"
            )


if __name__ == "__main__":
    main()
