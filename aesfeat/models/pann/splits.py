"""Which essays each member of the ensemble holds out."""

import numpy as np

from aesfeat.models.base import Task

PAPER_PARTS = 5
MOST_HELD_OUT, MOST_HELD_OUT_ALONE = 0.8, 0.35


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
    held = part == np.arange(min(members, parts))[:, None]
    # A prompt that holds most essays is never held out: the rest would be too few to learn from.
    affordable = held.mean(axis=1) <= (MOST_HELD_OUT if members > 1 else MOST_HELD_OUT_ALONE)
    if not whole or affordable.all():
        return held
    if affordable.any():
        return held[affordable]
    return held_out_essays(task, prompt, members, "essays", random)
