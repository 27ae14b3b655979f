"""Climbing the grid of C, and choosing among its held-out predictions."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from aesfeat.scorers.base import Examples
from aesfeat.scorers.svr.solvers import Solution, Solve
from aesfeat.stats.agreement import CRITERIA
from aesfeat.stats.spread import stretch_factor, trust_in

STEPS_FOR_EACH_CANDIDATE = 60
RESTARTS = 4
HOTTEST, COLDEST = 0.05, 1e-5
# LIBSVM has no iteration limit to set, and its iterations grow about in line with C. So a C is
# tried only while the last one predicts at most this many iterations for each training essay.
MOST_EFFORT = 150
# The same for small problems, where many iterations an essay still take no time.
FREE_WORK = 5e7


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


def climb(solve: Solve, costs: Sequence[float], essays: int) -> tuple[list[Solution], bool]:
    """Solutions for the first of the rising `costs`, and whether the rest would not converge."""
    budget = max(MOST_EFFORT, FREE_WORK / essays**2)
    solutions: list[Solution] = []
    # A grid that starts high is approached from below too, so that its first C cannot stall.
    approach = [10.0**power for power in range(int(np.ceil(np.log10(costs[0]))))]
    last: tuple[float, Solution] | None = None
    for cost in [*approach, *costs]:
        if last and last[1].is_final:
            return solutions or [last[1]], False
        if last and (not last[1].converged or last[1].effort * cost / last[0] > budget):
            return solutions, True
        last = cost, solve(cost)
        if cost >= costs[0] and (last[1].converged or not solutions):
            solutions.append(last[1])
    return solutions, bool(last and not last[1].converged)


@dataclass(frozen=True)
class Candidates:
    """Held-out raw scores for each C that was tried: (costs, essays)."""

    held_out: Examples
    raw: np.ndarray

    def best(self, metric: str, *, stretch: bool) -> int:
        """The best row by the metric's mean over prompts; ties go to the smaller C."""
        criterion, corpus = CRITERIA[metric], self.held_out.corpus
        values = []
        for prompt, rows in corpus.rows_by_prompt().items():
            scale = corpus.prompts[prompt].known_scale
            human, raw = corpus.human[rows], self.raw[:, rows]
            if criterion.uses_grid:
                raw = scale.snap(_stretched(raw, human) if stretch else raw)
            system, human = scale.to_unit(scale.clip(raw)), scale.to_unit(human)
            values.append(criterion.function(human, system))
        signed = np.array(values) * (1 if criterion.higher_is_better else -1)
        return int(np.argmax(np.nan_to_num(signed, nan=0.0).mean(axis=0).round(12)))

    def on_unit_scale(self) -> np.ndarray:
        zero, one = (self.held_out.from_unit(np.full(len(self.held_out), end)) for end in (0, 1))
        return ((self.raw - zero) / (one - zero)).clip(0, 1)


def best_jointly(tasks: Sequence[Candidates], seed: int) -> list[int]:
    ratings = [candidates.held_out.unit_ratings for candidates in tasks]
    return anneal([candidates.on_unit_scale() for candidates in tasks], ratings, seed)


def _stretched(raw: np.ndarray, human: np.ndarray) -> np.ndarray:
    """No further than calibration will stretch, or a C that is far too small would look good."""
    factors = [[stretch_factor(row.std(), human.std(), trust_in(human, row))] for row in raw]
    return human.mean() + (raw - raw.mean(axis=1, keepdims=True)) * factors
