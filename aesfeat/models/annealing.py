"""Choosing one candidate for each prompt so that the pooled correlation is highest."""

from collections.abc import Sequence

import numpy as np

STEPS_FOR_EACH_CANDIDATE = 60
RESTARTS = 4
HOTTEST, COLDEST = 0.05, 1e-5


def anneal(
    predictions: Sequence[np.ndarray], ratings: Sequence[np.ndarray], seed: int
) -> list[int]:
    """For each prompt, the row of its stored tuning `predictions` (candidates x essays) to use.

    Simulated annealing that changes one prompt's choice at a time, as in Persing & Ng. Pearson's
    correlation needs only three sums from each candidate, so a step takes constant time.
    """
    pooled = np.concatenate(ratings)
    centre = pooled.mean()
    sums = []
    for rows, human in zip(predictions, ratings, strict=True):
        rows = rows - centre
        sums.append(np.column_stack([rows.sum(1), np.square(rows).sum(1), rows @ (human - centre)]))
    rating_squares = np.square(pooled - centre).sum()

    def correlation(total: np.ndarray) -> float:
        product = (total[1] - total[0] ** 2 / len(pooled)) * rating_squares
        return total[2] / np.sqrt(product) if product > 1e-18 else -1.0

    random = np.random.default_rng(seed)
    steps = STEPS_FOR_EACH_CANDIDATE * sum(map(len, sums))
    best, best_value = [0] * len(sums), -np.inf
    for _ in range(RESTARTS):
        choice = [int(random.integers(len(options))) for options in sums]
        total = np.sum([options[row] for options, row in zip(sums, choice, strict=True)], axis=0)
        value = correlation(total)
        prompts, draws = random.integers(len(sums), size=steps), random.random(steps)
        # A change is taken when it loses less than an exponential draw at that temperature.
        allowances = np.geomspace(HOTTEST, COLDEST, steps) * random.exponential(size=steps)
        for prompt, draw, allowance in zip(prompts, draws, allowances, strict=True):
            row = int(draw * len(sums[prompt]))
            changed = total - sums[prompt][choice[prompt]] + sums[prompt][row]
            if (new_value := correlation(changed)) >= value - allowance:
                choice[prompt], total, value = row, changed, new_value
            if value > best_value:
                best, best_value = choice.copy(), value
    return best
