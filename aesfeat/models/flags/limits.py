"""Learning each flag's threshold from the training essays, within bounds that suit any corpus."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from aesfeat.corpora.corpus import Corpus
from aesfeat.featurizers.features import Features
from aesfeat.models.flags.measures import PROFILE, FlagMeasures
from aesfeat.models.flags.pieces import KINDS
from aesfeat.models.flags.topic import fit_topic, meanings, prompt_cosines, topic_similarity
from aesfeat.scorers.assignments import asks_for_a_story
from aesfeat.support.state import State

SMOOTHING = 2.0
STRONGEST = 2.0
FOLDS = 5
RARE = 0.003
STORY_QUANTILE = 0.25
PASTED = 0.9
MOST_COPIED = 0.85
# The least standard deviation of each profile measure, since a few essays can be alike by chance.
LEAST_SPREAD = np.array([0.35, 0.2, 0.04, 0.04, 0.03, 0.02])


def fit_order(pairs: sparse.csr_matrix) -> np.ndarray:
    """For each two kinds, the log of how much more often they are neighbours than by chance."""
    counts = np.asarray(pairs.sum(axis=0)).reshape(len(KINDS), len(KINDS))
    chance = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / max(counts.sum(), 1)
    table = np.log((counts + SMOOTHING) / (chance + SMOOTHING))
    return table.clip(-STRONGEST, STRONGEST).astype(np.float32)


def order_gain(table: np.ndarray, pairs: sparse.csr_matrix) -> np.ndarray:
    """The mean of the table over an essay's neighbours, less that over all its pairs of words."""
    cells, shape = pairs.tocoo(), (pairs.shape[0], len(KINDS))
    firsts, seconds = (
        sparse.csr_matrix((cells.data, (cells.row, kinds)), shape)
        for kinds in np.divmod(cells.col, len(KINDS))
    )
    counts = np.maximum(np.asarray(pairs.sum(axis=1)).ravel(), 1)
    shuffled = ((firsts @ table) * seconds.toarray()).sum(axis=1)
    return pairs @ table.ravel() / counts - shuffled / counts**2


def fit_limits(measures: FlagMeasures, *, across_prompts: bool) -> State:
    values = measures.values
    words = values["words"]
    shortest = min(np.quantile(words, RARE), np.median(words) / 4)
    profile = measures.profile
    spread = np.maximum(profile.std(axis=0), LEAST_SPREAD)
    usual = {"mean": profile.mean(axis=0), "spread": spread}
    order = np.median(_held_out(measures.pairs, fit_order, order_gain))
    quoted_whole = np.mean(values["prompt_pasted"] > PASTED) > 0.02
    return {
        "words": float(np.clip(np.ceil(shortest), 1, 10 if across_prompts else 25)),
        "repeated": _high(values["repeated"], 0.3, 0.45),
        "copied": _high(values["copied"], 0.6, MOST_COPIED),
        "prompt_pasted": None if quoted_whole else PASTED,
        "foreign": 0.25,
        "unknown": _high(values["unknown"], 0.4, 0.6),
        "longest_list": _high(values["longest_list"], 12, 30),
        "distance": _high(distances(usual, measures), 5, 8),
        "usual": usual,
        # Too few or too short essays teach nothing about order.
        "order": round(0.3 * order, 4) if order > 0.2 else None,
        "order_table": fit_order(measures.pairs),
    }


def fit_known_topic(measures: FlagMeasures, rate: float) -> State:
    """`rate` is the share of honest essays that may fall below the threshold."""
    similarities = _held_out(measures.topics, fit_topic, topic_similarity)
    usual = np.median(similarities)
    # Among few essays, the least typical one says little about how low an honest one can go.
    caution = min(1, len(similarities) * rate)
    limit = np.clip(caution * np.quantile(similarities, rate), 0.1 * usual, 0.3 * usual)
    return {"topic": round(float(limit), 4), "topic_words": fit_topic(measures.topics)}


def fit_new_topic(
    told: Corpus, features: Features, by_subject: bool, rate: float, *, knows_stories: bool
) -> State:
    """A cosine that few essays miss with their own prompt, and many with another one."""
    essays, own, other = meanings(told, features, by_subject), {}, []
    for prompt, rows in told.rows_by_prompt().items():
        centre = np.delete(essays, rows, axis=0).mean(axis=0)
        cosines = prompt_cosines(essays, centre, told.prompts[prompt], features, by_subject)
        own[prompt] = cosines[rows]
        other.append(np.delete(cosines, rows))
    stories = {name for name in own if knows_stories and asks_for_a_story(told.prompts[name])}
    right = np.concatenate([own[name] for name in own.keys() - stories or own])
    story_limit, usual_limit = np.quantile(np.concatenate(other), [STORY_QUANTILE, 0.75])
    limit = round(float(min(np.quantile(right, rate / 2), usual_limit)), 4)
    state = {"prompt_cosine": limit, "centre": essays.mean(axis=0), "by_subject": by_subject}
    if knows_stories:
        state["story_cosine"] = min(limit, round(float(story_limit), 4))
    return state


def distances(usual: State, measures: FlagMeasures) -> np.ndarray:
    """The most standard deviations that any profile measure lies from the training mean."""
    deviations = (measures.profile - usual["mean"]) / usual["spread"]
    length = PROFILE.index("log_words")
    deviations[:, length] = deviations[:, length].clip(min=0)  # Short essays have their own flag.
    return np.abs(deviations).max(axis=1)


def _high(values: np.ndarray, least: float, most: float) -> float:
    return round(float(np.clip(np.quantile(values, 1 - RARE), least, most)), 4)


def _held_out(
    rows: sparse.csr_matrix,
    fit: Callable[[sparse.csr_matrix], Any],
    measure: Callable[[Any, sparse.csr_matrix], np.ndarray],
) -> np.ndarray:
    """Each essay's value, in no particular order, under a fit that has not seen the essay."""
    folds = np.arange(rows.shape[0]) % FOLDS
    return np.concatenate(
        [measure(fit(rows[folds != fold]), rows[folds == fold]) for fold in np.unique(folds)]
    )
