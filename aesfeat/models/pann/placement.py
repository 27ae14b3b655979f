"""From quality, which ranks essays on any prompt, to a rating on one prompt's scale.

    unit rating = typical rating + slope × spread × (quality − demand)

A prompt's demand is the quality that earns the typical rating. Demand and spread are predicted from
what is known of a prompt before any essay is: its scale, and whether it sets a reading. An essay
that is far from its prompt, a mismatch, is placed below the typical rating.
"""

import re
from collections.abc import Sequence

import numpy as np

from aesfeat.corpora.corpus import Prompt
from aesfeat.featurizers.encoder_vector import as_essays
from aesfeat.models.calibration.cohort import STEPS_EXPONENT, log_steps
from aesfeat.models.pann.inputs import Feed
from aesfeat.support.state import State
from aesfeat.text.vectors import unit_rows

PRIOR_ESSAYS = 10
LEAST_SPREAD = 0.02
SLOPES = (0.1, 1.5)
"""Never 0, so that raw scores keep their order for `cohort` and `anchors`."""
# Ridge penalties on the effects of log steps and of a reading.
DEMAND_PENALTIES, SPREAD_PENALTIES = np.array([2.25, 0.25]), np.array([1.125, 0.125])
SPREAD_PRIOR = np.array([STEPS_EXPONENT, 0.0])
RAMP_QUANTILES = (0.3, 0.7)
"""Of mismatched pairs' cosines: where the whole penalty applies, and where none does."""
MOST_REAL_ESSAYS_TOUCHED = 0.03
FEWEST_MISMATCHED = 20
READING = re.compile(
    r"\b(?:from|in|on|of|to|read|reading|using|use|summari[sz]e) (?:the|this|these|both) "
    r"(?:\w+ )?(?:article|chapter|document|essay|excerpt|extract|lecture|memoir|novel|passage|"
    r"poem|reading|source|speech|story|text)s?\b|\bthe (?:author|narrator)\b",
    re.IGNORECASE,
)


def sets_a_reading(prompt: Prompt) -> float:
    """1 for source-dependent writing, 0 for open writing, NaN where nothing tells."""
    if prompt.source.strip() or READING.search(" ".join(prompt.text.split())):
        return 1.0
    return 0.0 if prompt.text.strip() else np.nan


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
    prompts: Sequence[Prompt],
    prompt: np.ndarray,
    unit: np.ndarray,
    quality: np.ndarray,
    mismatch: np.ndarray | float = 0.0,
    penalty: float = 0.0,
) -> tuple[State, np.ndarray]:
    """The placement, and each essay's unit score under one fitted without its prompt."""
    spread, described = spreads(prompts, prompt, unit), np.array([*map(_describe, prompts)])
    sizes = np.bincount(prompt)
    ratings, qualities = (np.bincount(prompt, values) / sizes for values in (unit, quality))
    weights = sizes / (sizes + PRIOR_ESSAYS)
    every = np.arange(len(prompts))

    def fit(kept: np.ndarray) -> State:
        return _fit(described[kept], weights[kept], ratings[kept], qualities[kept], spread[kept])

    others = (fit(every != number if len(every) > 1 else every) for number in every)
    lines = np.array([*map(_line, others, described)])
    typical, predicted_spread, demand = lines[prompt].T
    # The further demand can be from its prediction, the less an essay's quality says.
    said = _credited(quality - demand, mismatch, penalty)
    rated = (unit - typical) / predicted_spread
    slope = float(np.clip((said @ rated + PRIOR_ESSAYS) / (said @ said + PRIOR_ESSAYS), *SLOPES))
    state = fit(every) | {"slope": slope, "penalty": penalty}
    return state, typical + slope * predicted_spread * said


def place(
    state: State, prompt: Prompt, quality: np.ndarray, mismatch: np.ndarray | float = 0.0
) -> np.ndarray:
    typical, spread, demand = _line(state, _describe(prompt))
    said = _credited(quality - demand, mismatch, state["penalty"])
    return typical + state["slope"] * spread * said


def _credited(excess: np.ndarray, mismatch: np.ndarray | float, penalty: float) -> np.ndarray:
    """Writing on another topic earns nothing above the typical, and then loses the penalty."""
    return excess - mismatch * (excess.clip(min=0) + penalty)


def _describe(prompt: Prompt) -> np.ndarray:
    return np.array([log_steps(prompt.known_scale), sets_a_reading(prompt)])


def _fit(
    described: np.ndarray,
    weights: np.ndarray,
    ratings: np.ndarray,
    qualities: np.ndarray,
    spread: np.ndarray,
) -> State:
    """Two small ridge regressions, with one row for each source prompt."""
    typical = np.average(ratings, weights=weights)
    known = np.isfinite(described) * weights[:, None]
    centre = (np.nan_to_num(described) * known).sum(0) / known.sum(0).clip(min=1e-9)
    cues = np.nan_to_num(described - centre)

    def regress(target: np.ndarray, cues: np.ndarray, penalties: np.ndarray) -> np.ndarray:
        mean, weighted = np.average(target, weights=weights), cues.T * weights
        effects = np.linalg.solve(weighted @ cues + np.diag(penalties), weighted @ (target - mean))
        return np.array([mean, *effects])

    # The scale is a weaker sign of demand than the kind of task, and serves only in its absence.
    demand_cues = cues * (0, 1) if np.ptp(cues[:, 1]) > 0.5 else cues * (1, 0)
    demand = regress(qualities - (ratings - typical) / spread, demand_cues, DEMAND_PENALTIES)
    log_spread = regress(np.log(spread) - cues @ SPREAD_PRIOR, cues, SPREAD_PENALTIES)
    log_spread[1:] += SPREAD_PRIOR
    return {"typical": typical, "centre": centre, "demand": demand, "log_spread": log_spread}


def _line(state: State, described: np.ndarray) -> tuple[float, float, float]:
    """A prompt's typical rating, spread and demand."""
    cues = np.array([1, *np.nan_to_num(described - state["centre"])])
    return state["typical"], min(np.exp(cues @ state["log_spread"]), 0.5), cues @ state["demand"]


def fit_mismatch(feed: Feed, random: np.random.Generator) -> State | None:
    """The cosines between which the penalty sets in; None where there is nothing to learn from.

    Rated essays are nearly all on topic, so they are also put under other source prompts.
    """
    essays, wordings, own = _directions(feed)
    if len(wordings) < 2 or (own >= 0).sum() < FEWEST_MISMATCHED:
        return None
    essays, own = essays[own >= 0], own[own >= 0]
    other = (own + random.integers(1, len(wordings), len(own))) % len(wordings)
    return ramp(*((essays * wordings[rows]).sum(1) for rows in (own, other)))


def ramp(right: np.ndarray, wrong: np.ndarray) -> State | None:
    """Where the encoder tells topics apart badly, the ramp moves down, out of real essays' way."""
    low, high = np.quantile(wrong, RAMP_QUANTILES)
    start = min(high, np.quantile(right, MOST_REAL_ESSAYS_TOUCHED))
    return {"start": start, "length": high - low} if high > low else None


def mismatches(state: State | None, feed: Feed) -> np.ndarray:
    """From 0 for an essay that fits its prompt, to 1 for one as far from it as mismatched ones."""
    found = np.zeros(len(feed.examples))
    if state:
        essays, wordings, own = _directions(feed)
        cosines = (essays[own >= 0] * wordings[own[own >= 0]]).sum(1)
        found[own >= 0] = (state["start"] - cosines) / state["length"]
    return found.clip(0, 1)


def _directions(feed: Feed) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The frozen top layer's unit vectors of essays and wordings; each essay's wording, or -1."""
    vector, features, corpus = feed.vector, feed.features, feed.examples.corpus
    texts = [corpus.prompts[essay.prompt].text for essay in corpus]
    number = {text: row for row, text in enumerate(sorted(filter(str.strip, set(texts))))}
    own = np.array([number.get(text, -1) for text in texts])
    if not (vector and number):
        return np.empty((len(own), 0)), np.empty((0, 0)), own
    layers = vector.layers(features.encoder)
    block = feed.examples.blocks.get(vector.name) or features.block(vector.name, corpus)
    essays, wordings = (
        unit_rows(np.split(part.values, len(layers), axis=1)[np.argmax(layers)].astype(float))
        for part in (block, features.block(vector.name, as_essays(number)))
    )
    return essays, wordings, own
