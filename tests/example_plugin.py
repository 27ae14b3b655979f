"""A plugin file with quick featurizers and a scorer, for the tests of everything around them."""

import os
import time
from pathlib import Path

import numpy as np

import aesfeat


class Lengths(aesfeat.Featurizer):
    """Counts of words and of long words."""

    name = "lengths"
    reads_prompt = False

    class Settings(aesfeat.Settings):
        long: int = 7
        """The letters of a long word."""
        ignored: Path | None = None
        """A file of words that are not counted."""

    def columns(self, batch, state):
        return ["words", "long_words"]

    def measure(self, batch, state):
        stall_if_asked(batch)
        ignored = self.settings.ignored.read_text().split() if self.settings.ignored else ()
        essays = [[word for word in text.split() if word not in ignored] for text in batch.texts]
        return [[len(words), sum(len(w) >= self.settings.long for w in words)] for words in essays]


class FreshLengths(Lengths):
    """The same, measured only while the output is being written."""

    name = "fresh-lengths"
    cached = False


class Line(aesfeat.Scorer):
    """Least squares on every column."""

    name = "line"
    default_features = ("lengths",)

    def fit(self, task):
        weights = np.linalg.lstsq(design(task.train), task.train.unit_ratings)[0]
        state = {"weights": weights}
        return aesfeat.Fit(state, task.tune, self.predict(state, task.tune), {"pid": os.getpid()})

    def predict(self, state, examples):
        return examples.from_unit(design(examples) @ state["weights"])


def design(examples):
    blocks = [block.dense() for block in examples.blocks.values()]
    return np.hstack([np.ones((len(examples), 1)), *blocks])


def stall_if_asked(batch):
    """The first process to find STALL/<prompt> signs it, and waits there to be killed."""
    if folder := os.environ.get("STALL"):
        try:
            Path(folder, batch.prompt.id).rename(Path(folder, f"pid-{os.getpid()}"))
        except FileNotFoundError:
            return
        time.sleep(300)
