"""Telling an argument from a story, a summary or a short answer."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit

from aesfeat.support.state import State
from aesfeat.text.argument.elements import Reading
from aesfeat.text.argument.phrases import Phrases

OTHERS = {("story", "account"): (0.55, 0), ("answer", "summary"): (0.5, 0.3)}
"""Families of other writing. On a line from their mean at 0 to the arguments' at 1, each has the
place where arguments begin, and how far a text moves for each unit of its log length."""
PENALTY, STEEPNESS, USUAL_WORDS = 10_000, 12, 200
SHORT_ANSWER, ESSAY = 80, 130
"""Between these numbers of words, a text becomes long enough to be asked for a whole argument."""
ROUNDS = 10


def argues(phrases: Phrases, genre: State) -> float:
    is_long = np.interp(phrases.words.sum(), (SHORT_ANSWER, ESSAY), (0, 1))
    length = np.log(max(phrases.words.sum(), 1) / USUAL_WORDS)
    odds = genre["weights"] @ np.r_[_manner(phrases), length, 1]
    return float(min(*expit(odds), is_long))


def as_a_class(readings: Sequence[Reading]) -> list[Reading]:
    """One task asks everyone for the same kind of writing, so a doubtful text follows the rest."""
    chances = alone = np.array([reading.argues for reading in readings])
    for _ in range(ROUNDS):
        share = (chances.sum() + 1) / (len(alone) + 2)
        chances = alone * share / (alone * share + (1 - alone) * (1 - share))
    return [replace(one, argues=float(own)) for one, own in zip(readings, chances, strict=True)]


def fit_genre(essays: Sequence[Phrases], examples: Sequence[tuple[Phrases, str]]) -> State:
    """It learns from the written `examples`, less the way in which they differ from real essays.

    Set against real essays, they would teach it to tell a model's writing from a pupil's.
    """
    from sklearn.linear_model import LogisticRegression

    real, written = (np.array([*map(_manner, own)]) for own in (essays, dict(examples)))
    kinds, spread = np.array([kind for _, kind in examples]), real.std(0) + 1e-4
    is_argument = kinds == "argument"
    voice = (real.mean(0) - written[is_argument].mean(0)) / spread
    rows = (written - real.mean(0)) / spread
    rows -= np.outer(rows @ voice, voice) / (voice @ voice)
    weights = []
    for family, (threshold, for_length) in OTHERS.items():
        is_other = np.isin(kinds, family)
        used = is_argument | is_other
        model = LogisticRegression(C=1 / PENALTY, class_weight="balanced", tol=1e-8, max_iter=1000)
        slopes = model.fit(rows[used], is_argument[used]).coef_[0] / spread
        low, high = (written[own].mean(0) @ slopes for own in (is_other, is_argument))
        weights.append([*slopes / (high - low), for_length, -low / (high - low) - threshold])
    return {"weights": STEEPNESS * np.array(weights)}


def _manner(phrases: Phrases) -> np.ndarray:
    return np.average(phrases.vectors[:, 0], axis=0, weights=phrases.words.astype(float))
