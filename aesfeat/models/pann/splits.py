"""Which essays each member of the ensemble holds out."""

import numpy as np

from aesfeat.models.base import Task

PAPER_PARTS = 5


def held_out_essays(
    task: Task, prompt: np.ndarray, members: int, validation: str, random: np.random.Generator
) -> np.ndarray:
    """A mask of (members, essays) over `train + tune`, whose essays' prompts are `prompt`.

    Members take turns, so that together they predict every source prompt from outside it.
    """
    count = len(prompt)
    selection = task.train.features.selection
    if any(map(selection.uses_ratings, selection.names)):
        # Those columns have seen the ratings of `train`, which can therefore test nothing.
        return np.tile(np.arange(count) >= len(task.train), (members, 1))
    whole = validation == "prompts" and prompt.max() > 0
    units = prompt if whole else np.arange(count)
    distinct = units.max() + 1
    parts = min(distinct, members if whole and members > 1 else max(members, PAPER_PARTS))
    if parts == 1:
        return np.zeros((members, count), dtype=bool)
    part = random.permutation(distinct)[units] % parts
    return part == np.arange(min(members, parts))[:, None]
