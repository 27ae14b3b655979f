"""What the training essays are like, and each flag's threshold, within bounds for any corpus."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from aesfeat.corpora.corpus import Corpus, Prompt
from aesfeat.featurizers.base import Block
from aesfeat.featurizers.encoder_vector import EncoderVector, as_essays
from aesfeat.featurizers.features import Features
from aesfeat.models.flags.measures import KINDS, PROFILE, FlagMeasures, pieces
from aesfeat.scorers.assignments import asks_for_a_story
from aesfeat.scorers.subject import has_sentence_encoder, subject_vectors, topic_words
from aesfeat.support.state import State
from aesfeat.text.vectors import unit_rows

SMOOTHING = 2.0
STRONGEST = 2.0
FOLDS = 5
RARE = 0.003
OFF_TOPIC_RATE = 0.01
"""The share of honest essays that may be flagged as off the topic."""
STORY_QUANTILE = 0.25
PASTED = 0.9
MOST_COPIED = 0.85
# The least standard deviation of each profile measure, since a few essays can be alike by chance.
LEAST_SPREAD = np.array([0.35, 0.2, 0.04, 0.04, 0.03, 0.02])

WORDS_KEPT = 1500
# Above 1, the words that most essays share count for more than general vocabulary.
SHARPNESS = 1.5
# A prompt with fewer content words can be answered well without using any of them.
FEWEST_PROMPT_WORDS = 8
MOST_USUAL_WORDS, USUAL_SHARE, FEWEST_USERS = 100, 0.1, 5

FEWEST_ESSAYS = 10
LEAST_SPREADS = dict(zip(PROFILE, LEAST_SPREAD.tolist(), strict=True)) | {
    "unknown": 0.06,
    "repeated": 0.07,
    "sentence_length": 0.3,
    "topic": 0.03,
}

MOST_RANKED_COLUMNS = 200
QUANTILES = (np.arange(20) + 0.5) / 20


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


def fit_known_topic(measures: FlagMeasures) -> State:
    similarities = _held_out(measures.topics, fit_topic, topic_similarity)
    usual = np.median(similarities)
    # Among few essays, the least typical one says little about how low an honest one can go.
    caution = min(1, len(similarities) * OFF_TOPIC_RATE)
    limit = np.clip(caution * np.quantile(similarities, OFF_TOPIC_RATE), 0.1 * usual, 0.3 * usual)
    return {"topic": round(float(limit), 4), "topic_words": fit_topic(measures.topics)}


def fit_new_topic(told: Corpus, features: Features) -> State:
    """A cosine that few essays miss with their own prompt, and many with another one."""
    by_subject = has_sentence_encoder(features.encoder.name)
    essays = meanings(told, features, by_subject)
    own, other = {}, []
    for prompt, rows in told.rows_by_prompt().items():
        centre = np.delete(essays, rows, axis=0).mean(axis=0)
        cosines = prompt_cosines(essays, centre, told.prompts[prompt], features, by_subject)
        own[prompt] = cosines[rows]
        other.append(np.delete(cosines, rows))
    stories = {name for name in own if asks_for_a_story(told.prompts[name])}
    right = np.concatenate([own[name] for name in own.keys() - stories or own])
    story_limit, usual_limit = np.quantile(np.concatenate(other), [STORY_QUANTILE, 0.75])
    limit = round(float(min(np.quantile(right, OFF_TOPIC_RATE / 2), usual_limit)), 4)
    return {
        "prompt_cosine": limit,
        "centre": essays.mean(axis=0),
        "by_subject": by_subject,
        "story_cosine": min(limit, round(float(story_limit), 4)),
    }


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


def fit_topic(topics: sparse.csr_matrix) -> State:
    """The mean essay's content words, as hash slots and weights of unit length."""
    totals = np.asarray(topics.sum(axis=0)).ravel()
    used = np.flatnonzero(totals)
    slots = np.sort(used[np.argsort(-totals[used], kind="stable")[:WORDS_KEPT]])
    weights = totals[slots] ** SHARPNESS
    weights /= np.linalg.norm(weights) or 1
    return {"slots": slots.astype(np.int32), "weights": weights.astype(np.float32)}


def topic_similarity(state: State, topics: sparse.csr_matrix) -> np.ndarray:
    return topics[:, state["slots"]] @ state["weights"]


def is_detailed(prompt_text: str) -> bool:
    topics = {piece.topic for piece in pieces(prompt_text) if piece.is_content}
    return len(topics) >= FEWEST_PROMPT_WORDS


def usual_words(texts: Sequence[str]) -> list[str]:
    """Those that so many essays use that they are the topic's, and give no writer away."""
    counts = Counter(word for text in texts for word in sorted(topic_words(text)))
    fewest = max(USUAL_SHARE * len(texts), FEWEST_USERS)
    return [word for word, count in counts.most_common(MOST_USUAL_WORDS) if count >= fewest]


def meanings(corpus: Corpus, features: Features, by_subject: bool) -> np.ndarray:
    """Each essay's mean last-layer vector at unit length, from the model's encoder or another."""
    if by_subject:
        return subject_vectors(corpus, features)
    vector, encoder = features.selection.first(EncoderVector), features.encoder
    assert vector
    rows = features.block(vector.step.name, corpus).values
    return unit_rows(vector.step.means(rows, vector.step.kept(encoder)[-1:], encoder).astype(float))


def prompt_cosines(
    essays: np.ndarray, centre: np.ndarray, prompt: Prompt, features: Features, by_subject: bool
) -> np.ndarray:
    """Each essay's cosine with the prompt, or with its passage if that is nearer.

    Taking off `centre`, the mean of other prompts' essays, removes what all essays have in common.
    """
    asked = meanings(
        as_essays(filter(str.strip, (prompt.text, prompt.source))), features, by_subject
    )
    return (unit_rows(essays - centre) @ unit_rows(asked - centre).T).max(axis=1)


class Usual(NamedTuple):
    """The range of one measure's means over the prompts in question, and its spread within one."""

    low: float
    high: float
    spread: float
    essays: float


def measured(measures: FlagMeasures) -> dict[str, np.ndarray]:
    """Roots and logarithms make each nearly normal."""
    values, edge = measures.values, KINDS.index("<edge>") * len(KINDS)
    stops = np.asarray(measures.pairs[:, edge : edge + len(KINDS)].sum(axis=1)).ravel()
    return {
        **{name: values[name] for name in PROFILE},
        **{name: np.sqrt(values[name]) for name in ("unknown", "repeated")},
        "sentence_length": np.log((values["words"] + 1) / (stops + 1)),
    }


def fit_populations(corpus: Corpus, measures: FlagMeasures) -> State:
    """By prompt. Topic words are kept as hashes, so nothing that anyone wrote is stored."""
    state, values = {}, measured(measures)
    for prompt, rows in corpus.rows_by_prompt().items():
        if len(rows) >= FEWEST_ESSAYS:
            # Half of the essays give the words, so that the others meet them as new essays will.
            words = fit_topic(measures.topics[rows[::2]])
            own = {name: column[rows] for name, column in values.items()}
            own["topic"] = topic_similarity(words, measures.topics[rows[1::2]])
            usual = {
                name: Usual(x.mean(), x.mean(), max(x.std(ddof=1), LEAST_SPREADS[name]), len(x))
                for name, x in own.items()
            }
            state[prompt] = {"topic_words": words, "usual": usual}
    return state


def typical_columns(*parts: Mapping[str, Block]) -> State:
    """Over the essays of all parts: each block's means and, if it is narrow, its quantiles."""
    state: State = {"means": {}, "quantiles": {}}
    for name in parts[0]:
        rows: Sequence[np.ndarray] = [part[name].values for part in parts]
        state["essays"] = sum(values.shape[0] for values in rows)
        total = sum(np.asarray(values.sum(axis=0, dtype=float)).ravel() for values in rows)
        state["means"][name] = np.asarray(total / state["essays"], dtype=np.float32)
        if not sparse.issparse(rows[0]) and rows[0].shape[1] <= MOST_RANKED_COLUMNS:
            # Values that occur, so that the many essays without a fault tie exactly.
            found = np.quantile(np.vstack(rows), QUANTILES, axis=0, method="inverted_cdf")
            state["quantiles"][name] = found.astype(np.float32)
    return state
