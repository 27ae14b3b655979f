"""Seconds of CPU to score, and to give feedback on, an essay that holds one very long run.

    python benchmarks/long_runs.py [--features a,b] [--characters 48000]

Each run is timed at a quarter of that length too: a time that grows 16-fold is quadratic.
"""

import argparse
import random
import time
from dataclasses import replace

import aesfeat
from aesfeat.corpora.sample import ESSAYS, PROMPTS

PIECES = [
    *".!?,-'\"“(@_a1 \n😀é\u0301",
    ". ",
    "! ",
    "' ",
    "'a ",
    "😀 ",
    "1 ",
    "1,",
    "a ",
    "a-",
    "a.",
    "i ",
]
PIECES += ["\n ", "A. ", "if ", "👨‍👩‍👧"]
MIXTURES = {
    "punctuation": "!?.,;:()'\"-",
    "emoji": [chr(code) for code in range(0x1F600, 0x1F650)],
    "digits": "0123456789 ",
    "letters": "etaoinshr ",
}


def long_runs(size):
    for piece in PIECES:
        yield repr(piece), piece * (size // len(piece))
    for name, characters in MIXTURES.items():
        yield name, "".join(random.Random(size).choices(characters, k=size))


def seconds(model, corpus, run):
    (essay,) = corpus.essays
    opening = "I think that school should start later for all of us"
    text = f"{opening} {run} and that is my view. {essay.text}"
    began = time.process_time()
    results = aesfeat.score(corpus.with_essays([replace(essay, text=text)]), model)
    scored = time.process_time()
    aesfeat.feedback(results, model)
    return scored - began, time.process_time() - scored


def main(features, characters):
    sample = aesfeat.read_corpus(ESSAYS, prompts=PROMPTS, only_prompts=["late_start"])
    recipe = aesfeat.Recipe(features=features.split(",")) if features else aesfeat.Recipe()
    model = aesfeat.train(sample, recipe, workspace=aesfeat.Workspace(jobs=1))
    corpus = sample.take([0]).without_ratings()
    seconds(model, corpus, "becuase")  # Loads the word lists.
    print("| Run | Score, a quarter | Score | Feedback, a quarter | Feedback |")
    for (name, short), (_, long) in zip(
        *map(long_runs, (characters // 4, characters)), strict=True
    ):
        times = zip(seconds(model, corpus, short), seconds(model, corpus, long), strict=True)
        print(f"| {name} |", *(f"{value:.2f} |" for pair in times for value in pair), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--features", help="by default the recipe's own")
    parser.add_argument("--characters", type=int, default=48_000)
    main(**vars(parser.parse_args()))
