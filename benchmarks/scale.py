"""Show that time grows in line with the corpus while memory stays flat.

    AESFEAT_DATA=DIR python benchmarks/scale.py [--part scoring|training] [--jobs N]

`scoring` puts ASAP, then ten times ASAP, through one saved model with empty caches. `training`
fits one prompt of 20,000 rated essays. Each is a whole command. Memory is the peak of the sum
over its processes, which counts shared libraries once for each. `--share 0.05` is a quick trial.
"""

import argparse
import csv
import os
import random
import re
import sys
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, cycle, islice
from pathlib import Path

from commands import Cost, cost_of

from aesfeat import Corpus, Essay, read_corpus

ONE_FIT = ("--features", "surface,ngrams", "--folds", 0)
TIMES = 10
MOST_TIME_RATIO, MOST_MEMORY_RATIO = 12, 1.5
RATED_IN_ONE_PROMPT, MOST_TRAINING_GB = 20_000, 8


def recombined(corpus: Corpus, seed: int = 0) -> Iterator[Essay]:
    """Endless distinct essays. Each takes a real one's prompt, rating and number of sentences,
    and draws those sentences from the essays that share that prompt and rating."""
    chance = random.Random(seed)
    sentences = [re.split(r"(?<=[.!?])\s+", text) for text in corpus.texts]
    pools: dict[tuple[str, float | None], list[str]] = {}
    for essay, own in zip(corpus, sentences, strict=True):
        pools.setdefault((essay.prompt, essay.human), []).extend(own)
    seen = set(corpus.texts)
    for essay, own in cycle(zip(corpus, sentences, strict=True)):
        pool = pools[essay.prompt, essay.human]
        text = " ".join(chance.choices(pool, k=len(own)))
        while text in seen:
            text += f" {chance.choice(pool)}"
        seen.add(text)
        yield replace(essay, id=f"made-{len(seen)}", text=text)


def written(path: Path, essays: Iterable[Essay]) -> Path:
    with path.open("w", encoding="utf-8", newline="") as file:
        rows = ((essay.id, essay.prompt, essay.text, essay.human) for essay in essays)
        csv.writer(file).writerows(chain([("id", "prompt_id", "essay", "score")], rows))
    return path


def cold_cost(folder: Path, *words: object) -> Cost:
    return cost_of(*words, "--cache-dir", tempfile.mkdtemp(dir=folder))


def scoring(asap: Corpus, folder: Path, options: list[object]) -> bool:
    small = written(folder / "small.csv", asap)
    made = islice(recombined(asap), (TIMES - 1) * len(asap))
    large = written(folder / "large.csv", chain(asap, made))
    model = folder / "model"
    cold_cost(folder, "train", small, *ONE_FIT, *options, "--out", model)
    one, ten = (
        cold_cost(folder, "score", path, "--model", model, *options, "--out", folder / path.stem)
        for path in (small, large)
    )
    times, memory = ten.seconds / one.seconds, ten.gigabytes / one.gigabytes
    print(f"Scoring {len(asap):,} essays: {one}\nScoring {TIMES * len(asap):,} essays: {ten}")
    print(f"Time: {times:.1f} times (at most {MOST_TIME_RATIO})")
    print(f"Memory: {memory:.2f} times (at most {MOST_MEMORY_RATIO})")
    return times <= MOST_TIME_RATIO and memory <= MOST_MEMORY_RATIO


def training(prompt: Corpus, count: int, folder: Path, options: list[object]) -> bool:
    path = written(folder / "prompt.csv", islice(chain(prompt, recombined(prompt)), count))
    cost = cold_cost(folder, "train", path, *ONE_FIT, *options, "--out", folder / "one-prompt")
    print(f"Training one prompt of {count:,} rated essays: {cost} (at most {MOST_TRAINING_GB} GB)")
    return cost.gigabytes <= MOST_TRAINING_GB


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--part", choices=["scoring", "training"], help="default: both")
    parser.add_argument("--jobs", type=int, help="default: aesfeat's own")
    parser.add_argument("--share", type=float, default=1, help="the share of the essays to use")
    args = parser.parse_args()
    if not os.environ.get("AESFEAT_DATA"):
        sys.exit("Set AESFEAT_DATA to the folder that holds asap/.")
    data = Path(os.environ["AESFEAT_DATA"]) / "asap"
    asap = read_corpus(data / "training_set_rel3.tsv")
    asap = asap.with_essays(asap.essays[:: round(1 / args.share)])
    options: list[object] = ["--prompts", data / "prompts.csv"]
    options += ["--jobs", args.jobs] if args.jobs else []
    met = []
    with tempfile.TemporaryDirectory() as folder:
        if args.part != "training":
            met.append(scoring(asap, Path(folder), options))
        if args.part != "scoring":
            count = round(RATED_IN_ONE_PROMPT * args.share)
            met.append(training(asap.by_prompt()["1"], count, Path(folder), options))
    sys.exit(None if all(met) else "A limit was passed.")


if __name__ == "__main__":
    main()
