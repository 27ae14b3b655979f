"""From quality, which ranks essays on any prompt, to a rating on one prompt's scale.

    unit rating = typical rating + slope × spread × (quality − demand)

A prompt's demand is the quality that earns the typical rating. Demand and spread are predicted from
what is known of a prompt before any essay is: its scale, its kind of task and the writers' grade.
An essay that is far from its prompt, a mismatch, is placed below the typical rating. Ratings
cannot teach that, since few are of such essays.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from aesfeat.corpora.corpus import Corpus, Prompt
from aesfeat.featurizers.encoder_vector import as_essays
from aesfeat.scorers.assignments import (
    asks_for_a_short_answer,
    asks_for_a_story,
    mentions_a_reading,
    sets_a_reading,
)
from aesfeat.scorers.pann.inputs import Feed
from aesfeat.scorers.subject import despite_spelling, has_sentence_encoder, subject_vectors
from aesfeat.stats.spread import STEPS_EXPONENT, log_steps
from aesfeat.support.messages import notice
from aesfeat.support.state import State
from aesfeat.text.vectors import unit_rows

PRIOR_ESSAYS = 10
LEAST_SPREAD = 0.02
SLOPES = (0.1, 1.5)
"""Never 0, so that raw scores keep their order for `cohort` and `anchors`."""
STEPS, READING, SHORT_ANSWER, ESSAY_GRADE, ANSWER_GRADE = range(5)
"""The cues. A grade's effect is learnt for each kind: essays grow with age, short answers less."""
GRADES = slice(ESSAY_GRADE, None)
# Ridge penalties on each cue's effect.
DEMAND_PENALTIES = (2.25, 0.25, 0.25, 2.0, 2.0)
SPREAD_PENALTIES = (10.0, 0.125, 0.125, 1.0, 1.0)
MOST_GRADES_AWAY = 4

RAMP_QUANTILES = (0.3, 0.7)
"""Of mismatched pairs' cosines: where the whole penalty applies, and where none does."""
MOST_REAL_ESSAYS_TOUCHED = 0.03
FEWEST_MISMATCHED = 20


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
    spread = spreads(prompts, prompt, unit)
    described = np.array([_describe(source) for source in prompts])
    sizes = np.bincount(prompt)
    ratings, qualities = (np.bincount(prompt, values) / sizes for values in (unit, quality))
    weights = sizes / (sizes + PRIOR_ESSAYS)
    every = np.arange(len(prompts))

    def fit(kept: np.ndarray) -> State:
        columns = described, weights, ratings, qualities, spread
        return _fit(*(column[kept] for column in columns))

    others = (fit(every != number if len(every) > 1 else every) for number in every)
    lines = np.array([*map(_line, others, described)])
    typical, predicted_spread, demand = lines[prompt].T
    # The further demand can be from its prediction, the less an essay's quality says.
    said = _credited(quality - demand, mismatch, penalty)
    rated = (unit - typical) / predicted_spread
    slope = float(np.clip((said @ rated + PRIOR_ESSAYS) / (said @ said + PRIOR_ESSAYS), *SLOPES))
    state = fit(every) | {"slope": slope, "penalty": penalty, "version": 2}
    return state, typical + slope * predicted_spread * said


def place(
    state: State, prompt: Prompt, quality: np.ndarray, mismatch: np.ndarray | float = 0.0
) -> np.ndarray:
    described = _describe(prompt) if state.get("version", 1) > 1 else _first_cues(prompt)
    effects = np.isfinite(described) * state["demand"][1:]
    if prompt.grade is not None and np.allclose(effects[GRADES], 0):
        notice(
            "A prompt's grade moves no score where the model's source prompts of that kind had no "
            "grades, or all the same one."
        )
    typical, spread, demand = _line(state, described)
    said = _credited(quality - demand, mismatch, state["penalty"])
    return typical + state["slope"] * spread * said


def _credited(excess: np.ndarray, mismatch: np.ndarray | float, penalty: float) -> np.ndarray:
    """Writing on another topic earns nothing above the typical, and then loses the penalty."""
    return excess - mismatch * (excess.clip(min=0) + penalty)


def _describe(prompt: Prompt) -> np.ndarray:
    """The cues, with NaN for those that nothing tells."""
    cues = np.full(len(DEMAND_PENALTIES), np.nan)
    cues[STEPS] = log_steps(prompt.known_scale.point_count)
    is_told = bool(prompt.text.strip() or prompt.source.strip())
    is_short = asks_for_a_short_answer(prompt)
    if is_told or prompt.has_reading is not None:
        cues[[READING, SHORT_ANSWER]] = sets_a_reading(prompt), is_short
    if prompt.grade is not None:
        cues[ANSWER_GRADE if is_short else ESSAY_GRADE] = prompt.grade
    return cues


def _first_cues(prompt: Prompt) -> np.ndarray:
    """The two cues that models of PANN's first version learned."""
    is_told = prompt.text.strip() or prompt.source.strip() or prompt.has_reading
    reading = (prompt.has_reading or mentions_a_reading(prompt)) if is_told else np.nan
    return np.array([log_steps(prompt.known_scale.point_count), reading])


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
    every = np.arange(len(centre))

    def regress(target: np.ndarray, used: np.ndarray, penalties: Sequence[float]) -> np.ndarray:
        mean, weighted = np.average(target, weights=weights), (cues * used).T * weights
        system = weighted @ (cues * used) + np.diag(penalties)
        return np.array([mean, *np.linalg.solve(system, weighted @ (target - mean))])

    # A few prompts can teach one sign of the task: the strongest in which the sources differ.
    kinds = [cue for cue in every[READING:ESSAY_GRADE][::-1] if np.ptp(cues[:, cue]) > 0.5]
    task, prior = [*kinds, STEPS][0], STEPS_EXPONENT * (every == STEPS)
    demands = qualities - (ratings - typical) / spread
    demand = regress(demands, (every == task) | (every >= ESSAY_GRADE), DEMAND_PENALTIES)
    log_spreads = np.log(spread) - cues @ prior
    log_spread = regress(log_spreads, np.isin(every, [STEPS, task]), SPREAD_PENALTIES)
    log_spread[1:] += prior
    return {"typical": typical, "centre": centre, "demand": demand, "log_spread": log_spread}


def _line(state: State, described: np.ndarray) -> tuple[float, float, float]:
    """A prompt's typical rating, spread and demand."""
    away = np.nan_to_num(described - state["centre"])
    away[GRADES] = away[GRADES].clip(-MOST_GRADES_AWAY, MOST_GRADES_AWAY)
    cues = np.array([1, *away])
    return state["typical"], min(np.exp(cues @ state["log_spread"]), 0.5), cues @ state["demand"]


def fit_mismatch(feed: Feed, random: np.random.Generator) -> State | None:
    """The cosines between which the penalty sets in, from essays put under other source prompts.

    None where there is nothing to learn from.
    """
    if not feed.vector:
        return None
    by_subject = has_sentence_encoder(feed.features.encoder.name)
    essays, wordings, own = _directions(feed, by_subject, feed.examples.corpus)
    if len(wordings) < 2 or (own >= 0).sum() < FEWEST_MISMATCHED:
        return None
    essays, own = essays[own >= 0], own[own >= 0]
    other = (own + random.integers(1, len(wordings), len(own))) % len(wordings)
    found = ramp(*((essays * wordings[rows]).sum(1) for rows in (own, other)))
    return found and found | {"by_subject": by_subject, "is_lenient": True}


def ramp(right: np.ndarray, wrong: np.ndarray) -> State | None:
    """Where the encoder tells topics apart badly, the ramp moves down, out of real essays' way."""
    low, high = np.quantile(wrong, RAMP_QUANTILES)
    start = min(high, np.quantile(right, MOST_REAL_ESSAYS_TOUCHED))
    return {"start": start, "length": high - low} if high > low else None


def mismatches(state: State | None, feed: Feed) -> np.ndarray:
    """From 0 for an essay that fits its prompt, to 1 for one as far from it as mismatched ones."""
    corpus = feed.examples.corpus
    if not state:
        return np.zeros(len(corpus))
    measure = partial(_cosines, feed, state.get("by_subject", False))
    cosines, start = measure(corpus), state["start"]
    if state.get("is_lenient"):
        stories = {name for name, prompt in corpus.prompts.items() if asks_for_a_story(prompt)}
        start = start - state["length"] * np.array([essay.prompt in stories for essay in corpus])
        cosines = despite_spelling(cosines, cosines < start, measure, corpus)
    return ((start - cosines) / state["length"]).clip(0, 1)


def _cosines(feed: Feed, by_subject: bool, corpus: Corpus) -> np.ndarray:
    """Infinite where the prompt has no text to be far from."""
    essays, wordings, own = _directions(feed, by_subject, corpus)
    cosines = np.full(len(corpus), np.inf)
    cosines[own >= 0] = (essays[own >= 0] * wordings[own[own >= 0]]).sum(1)
    return cosines


def _directions(
    feed: Feed, by_subject: bool, corpus: Corpus
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Unit vectors of essays and of prompts' wordings; and each essay's wording, or -1."""
    vector, features = feed.vector, feed.features
    texts = [corpus.prompts[essay.prompt].text for essay in corpus]
    number = {text: row for row, text in enumerate(sorted(filter(str.strip, set(texts))))}
    own = np.array([number.get(text, -1) for text in texts])
    if not (vector and number):
        return np.empty((len(own), 0)), np.empty((0, 0)), own

    def vectors(part: Corpus) -> np.ndarray:
        if by_subject:
            return subject_vectors(part, features)
        measured = feed.examples.blocks if part is feed.examples.corpus else {}
        block = measured.get(vector.name) or features.block(vector.name, part)
        layers = vector.layers(features.encoder)
        top = np.split(block.values, len(layers), axis=1)[np.argmax(layers)]
        return unit_rows(top.astype(float))

    return vectors(corpus), vectors(as_essays(number)), own
