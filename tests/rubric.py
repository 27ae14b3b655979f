"""Made essays on two prompts, rated on traits that their text partly shows."""

import numpy as np

from tests.commands import PLUGIN, write_rows

TRAITS = ("Ideas", "Word Choice", "Echo", "Voice")
FAST = ("--plugin", PLUGIN, "--features", "lengths", "--set", "credit.enabled=false", "--jobs", 1)
SHORT = "the cat sat on a mat and we saw it run to my old red barn".split()  # noqa: SIM905
LONG = "beautiful yesterday important mountains carefully wonderful".split()  # noqa: SIM905


def rubric_rows(count=40, prompts="ab", seed=0):
    """Ideas follows length, Word Choice long words and Echo Ideas. Only prompt b has Voice."""
    random, rows = np.random.default_rng(seed), []
    for prompt in prompts:
        for number in range(count):
            ideas, choice = random.integers(1, 7), random.integers(0, 4)
            words = [*random.choice(LONG, 2 + 5 * choice)]
            words += [*random.choice(SHORT, 20 + 15 * ideas + random.integers(8) - len(words))]
            text = " ".join(random.permutation(words)).capitalize() + "."
            ratings = ideas, choice, 2 * ideas, ideas + choice if prompt == "b" else ""
            row = {"id": f"{prompt}{number}", "prompt": prompt, "essay": text}
            rows.append(row | dict(zip(TRAITS, map(str, ratings), strict=True)))
    return rows


def unrated(rows):
    return [{name: row[name] for name in ("id", "prompt", "essay")} for row in rows]


def rubric_file(folder, rows=None, name="essays.csv"):
    return write_rows(folder / name, rows or rubric_rows())
