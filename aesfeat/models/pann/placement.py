"""From quality, which ranks essays on any prompt, to a rating on one prompt's scale.

    unit rating = typical rating + spread × slope × (quality − demand)

A prompt's demand is the quality that earns the typical rating. Demand and spread are predicted from
what is known of a prompt before any essay is: its scale and its wording.
"""

from collections.abc import Sequence

import numpy as np

from aesfeat.corpora.corpus import Prompt
from aesfeat.support.state import State

PRIOR_ESSAYS = 10
LEAST_SPREAD = 0.02
PENALTY = 1.0
TYPICAL_DIFFERENCES = np.array([0.1, 0.7])
"""For each descriptor, the difference between two prompts that counts as one unit."""


def describe(prompts: Sequence[Prompt]) -> np.ndarray:
    """The size of one score step on the unit scale, and the log length of the wording."""
    steps = [1 / (prompt.known_scale.point_count - 1) for prompt in prompts]
    words = [np.log(10 + len(prompt.text.split())) for prompt in prompts]
    return np.column_stack([steps, words]) / TYPICAL_DIFFERENCES


def spreads(prompts: Sequence[Prompt], prompt: np.ndarray, unit: np.ndarray) -> np.ndarray:
    """The spread of each prompt's ratings, shared among those with as many score points."""
    points = [prompt.known_scale.point_count for prompt in prompts]
    kind = np.unique(points, return_inverse=True)[1]
    sizes = np.bincount(kind[prompt])
    means = np.bincount(kind[prompt], unit) / sizes
    squares = np.bincount(kind[prompt], (unit - means[kind[prompt]]) ** 2)
    variances = (squares + PRIOR_ESSAYS * unit.var()) / (sizes + PRIOR_ESSAYS)
    return np.sqrt(variances).clip(min=LEAST_SPREAD)[kind]


def fit_placement(
    prompts: Sequence[Prompt], prompt: np.ndarray, unit: np.ndarray, quality: np.ndarray
) -> tuple[State, np.ndarray]:
    """The placement, and each essay's unit score under one that never saw its prompt."""
    spread, described = spreads(prompts, prompt, unit), describe(prompts)
    sizes = np.bincount(prompt)
    ratings, qualities = (np.bincount(prompt, values) / sizes for values in (unit, quality))
    weight = sizes / (sizes + PRIOR_ESSAYS)

    def fit(kept: np.ndarray) -> State:
        typical = np.average(ratings[kept], weights=weight[kept])
        demand = qualities - (ratings - typical) / spread
        targets = np.column_stack([demand, np.log(spread)])[kept]
        centre = np.average(described[kept], 0, weight[kept])
        mean = np.average(targets, 0, weight[kept])
        x = described[kept] - centre
        gram = (x.T * weight[kept]) @ x + PENALTY * np.eye(len(centre))
        effects = np.linalg.solve(gram, (x.T * weight[kept]) @ (targets - mean))
        return {"typical": typical, "centre": centre, "mean": mean, "effects": effects}

    every = np.arange(len(prompts))
    held = np.zeros(len(unit))
    for number in every:
        state = fit(every != number if len(every) > 1 else every)
        held[prompt == number] = place(state, prompts[number], quality[prompt == number])
    return fit(every), held


def place(state: State, prompt: Prompt, quality: np.ndarray) -> np.ndarray:
    shift = (describe([prompt])[0] - state["centre"]) @ state["effects"]
    demand, log_spread = state["mean"] + shift
    return state["typical"] + np.exp(log_spread) * (quality - demand)
