"""Learn what ordinary essays look like, and flag those that do not."""

import numpy as np

from aesfeat.models.base import Examples, Task
from aesfeat.models.scores import Flag
from aesfeat.support.state import State


def fit_screen(task: Task) -> State:
    words = [len(text.split()) for text in task.train.corpus.texts]
    return {"fewest_words": float(np.clip(np.quantile(words, 0.005), 3, 25))}


def screen(state: State, examples: Examples) -> list[tuple[Flag, ...]]:
    """Each essay's flags, for one prompt's essays. None of them is empty."""
    fewest = state["fewest_words"]
    counts = [len(text.split()) for text in examples.corpus.texts]
    return [(Flag("too-short", count, fewest),) if count < fewest else () for count in counts]
