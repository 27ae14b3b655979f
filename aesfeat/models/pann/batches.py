"""Batches of like length, cut into pieces that fit in memory."""

import numpy as np

BATCHES_SORTED_TOGETHER = 8
"""Few enough that a batch still mixes short and long essays, and so low and high scores."""


def bucketed(lengths: np.ndarray, size: int, random: np.random.Generator) -> list[np.ndarray]:
    """Every row once, in shuffled batches of at most `size` whose rows need little padding."""
    order = random.permutation(len(lengths))
    batches: list[np.ndarray] = []
    for start in range(0, len(order), size * BATCHES_SORTED_TOGETHER):
        pool = order[start : start + size * BATCHES_SORTED_TOGETHER]
        pool = pool[np.argsort(lengths[pool], kind="stable")]
        batches += np.array_split(pool, -(-len(pool) // size))
    return [batches[index] for index in random.permutation(len(batches))]


def pieces(rows: np.ndarray, sizes: np.ndarray, most_tokens: int) -> list[np.ndarray]:
    """Runs of `rows`, each sorted, that hold at most `most_tokens` once padded, or a lone row.

    `sizes` gives each row's number of windows and the length of its longest.
    """
    if sizes[rows, 0].sum() * sizes[rows, 1].max() <= most_tokens:
        return [np.sort(rows)]
    runs: list[list[int]] = [[]]
    windows = longest = 0
    for row in rows.tolist():
        count, length = sizes[row]
        if runs[-1] and (windows + count) * max(longest, length) > most_tokens:
            runs.append([])
            windows = longest = 0
        runs[-1].append(row)
        windows, longest = windows + count, max(longest, length)
    return [np.sort(run) for run in runs]
