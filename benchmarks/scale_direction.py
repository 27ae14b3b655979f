"""How often a few ratings show which end of a scale of unknown words is the best.

    AESFEAT_DATA=FOLDER python benchmarks/scale_direction.py

Ratings are drawn at random from one prompt at a time. Each draw is settled rightly, settled the
wrong way round, or left for the user to say.
"""

import os
from pathlib import Path

import numpy as np

from aesfeat import read_corpus
from aesfeat.corpora.fields.direction import length_direction

DRAWS, COUNTS, FEWEST_ESSAYS = 2000, (10, 15, 20, 40), 40
SOURCES = (
    ("asap/training_set_rel3.tsv", None),
    ("persuade/essays.csv.gz", None),
    ("ellipse/ellipse.csv", None),
    ("ellipse/ellipse.csv", "Grammar"),
)


def main() -> None:
    random = np.random.default_rng(0)
    print("corpus, target, ratings, right, inverted, asked")
    for path, target in SOURCES:
        corpus = read_corpus(Path(os.environ["AESFEAT_DATA"], path), target=target).rated()
        pairs = np.array([(essay.human, len(essay.text)) for essay in corpus])
        prompts = [rows for rows in corpus.rows_by_prompt().values() if len(rows) >= FEWEST_ESSAYS]
        for count in COUNTS:
            own = (prompts[draw % len(prompts)] for draw in range(DRAWS))
            drawn = (pairs[random.choice(rows, count, replace=False)].tolist() for rows in own)
            ways = np.array([length_direction([ratings]) for ratings in drawn])
            shares = ", ".join(f"{np.mean(ways == way):.2%}" for way in (1, -1, 0))
            print(f"{path}, {corpus.target}, {count}, {shares}", flush=True)


if __name__ == "__main__":
    main()
