"""The default `svr` on PERSUADE from an empty cache, start-up included, beside an older version.

    AESFEAT_DATA=DIR python benchmarks/cold_run.py [--essays 600] [--against CHECKOUT]

Each run has one process and one thread, so that its processor time can be compared. Any further
words are passed to the older version alone, such as `--precision float32`.
"""

import argparse
import csv
import os
import tempfile
from pathlib import Path

from accuracy import corpus_for
from commands import cost_of


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--essays", type=int, default=600)
    parser.add_argument("--against", metavar="CHECKOUT")
    options, theirs = parser.parse_known_args()
    os.environ["OMP_NUM_THREADS"] = "1"
    prompt, *_ = corpus_for("persuade", Path(os.environ["AESFEAT_DATA"])).by_prompt().values()
    (wording,) = (own.text for own in prompt.prompts.values())
    rows = [(e.id, e.text, e.human, wording) for e in prompt.essays[: options.essays]]
    for checkout, more in {options.against: theirs, None: []}.items():
        with tempfile.TemporaryDirectory() as folder:
            with (essays := Path(folder, "essays.csv")).open("w", encoding="utf-8") as file:
                csv.writer(file).writerows([("id", "essay", "score", "assignment"), *rows])
            places = "--cache-dir", Path(folder, "cache"), "--out", Path(folder, "out")
            words = "score", essays, "--scale", "1:6", "--jobs", 1, *places, *more
            print(f"{checkout or 'this version'}: {cost_of(*words, checkout=checkout)}", flush=True)


if __name__ == "__main__":
    main()
