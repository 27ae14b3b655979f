"""Accuracy by score level: what a person says of the essays to which the machine gave each mark."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.special import bdtr, stdtrit

from aesfeat.corpora.scale import Scale
from aesfeat.stats.agreement import standard_deviation
from aesfeat.stats.bootstrap import CONFIDENCE, FEWEST_FOR_AN_INTERVAL
from aesfeat.stats.verdicts import (
    ENOUGH_ESSAYS,
    FAIL,
    FEWEST_FOR_ANY_VERDICT,
    PASS,
    TOO_FEW,
    UNDEFINED,
)

MOST_BANDS = 11
CONTINUOUS_BANDS = 10
MOST_ERROR = 1.0
"""A level's mean error, in standard deviations of the ratings. Even a second rater's extreme marks
are too extreme: at a correlation of .7, by 0.75 for a mark 2.5 deviations from the mean."""
MOST_EXCESS, CHANCE = 1.5, 0.05
"""The machine may give an end of the scale this many times as often as people do: beyond that, a
third of those marks would be wrong even if it ranked perfectly. A sign test must bear it out."""
FEWEST_AT_AN_END, LEAST_SHARE_AT_AN_END = 5, 0.02
"""An end takes in further levels until it has so many scores. Fewer cannot fail the sign test."""


@dataclass(frozen=True)
class Bands:
    """The part of a scale that is in use, cut into few enough bands to draw."""

    labels: list[str]
    edges: np.ndarray
    """Where each band but the first begins."""
    merged: bool

    @classmethod
    def covering(cls, scale: Scale, values: np.ndarray) -> "Bands":
        if scale.step is None:
            cuts = np.linspace(scale.minimum, scale.maximum, CONTINUOUS_BANDS + 1)
            labels = ["–".join(map(scale.name_of, ends)) for ends in pairwise(cuts)]
            return cls(labels, cuts[1:-1], merged=True)
        low, high = scale.minimum, scale.maximum
        if scale.point_count > MOST_BANDS:
            low, high = scale.snap([values.min(), values.max()])
        points = round((high - low) / scale.step) + 1
        width = math.ceil(points / MOST_BANDS)
        starts = low + scale.step * np.arange(0, points, width)
        stops = np.minimum(starts + scale.step * (width - 1), high)
        names = (dict.fromkeys(map(scale.name_of, e)) for e in zip(starts, stops, strict=True))
        return cls(["–".join(name) for name in names], starts[1:] - scale.step / 2, width > 1)

    def index(self, values: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.edges, values, side="right")

    def shares(self, values: np.ndarray) -> list[float]:
        return (np.bincount(self.index(values), minlength=len(self.labels)) / len(values)).tolist()


def by_level(
    human: np.ndarray, score: np.ndarray, scale: Scale, prompts: int
) -> tuple[dict[str, Any], str]:
    """`levels` and `ends` in `metrics.json`, and their one verdict.

    Where several `prompts` are judged, they share the allowance for chance.
    """
    if not len(human):
        return {"levels": [], "ends": {}}, UNDEFINED
    bands = Bands.covering(scale, np.concatenate([human, score]))
    rated, scored, labels = bands.index(human), bands.index(score), bands.labels
    most, last = MOST_ERROR * standard_deviation(human), len(labels) - 1
    levels = [
        {"level": label, **_level(rated == at, scored == at, score - human, most)}
        for at, label in enumerate(labels)
        if at in rated or at in scored
    ]
    ends = {
        "bottom": _end(rated, scored, labels, CHANCE / prompts),
        "top": _end(last - rated, last - scored, labels[::-1], CHANCE / prompts),
    }
    if len(human) < FEWEST_FOR_ANY_VERDICT:
        verdict = TOO_FEW
    elif not most:
        verdict = UNDEFINED
    elif any(row["is_off"] for row in levels) or any(end["too_many"] for end in ends.values()):
        verdict = FAIL
    else:
        verdict = PASS if len(human) >= ENOUGH_ESSAYS else TOO_FEW
    return {"levels": levels, "ends": ends}, verdict


def _level(rated: np.ndarray, scored: np.ndarray, errors: np.ndarray, most: float) -> dict:
    """`rated` and `scored` say which essays people and the machine put at this level."""
    n, own = int(scored.sum()), errors[scored]
    found: dict[str, Any] = {"n": n, "n_human": int(rated.sum()), "is_off": False}
    found |= dict.fromkeys(("agreement", "mean_error", "interval"))
    if n:
        found |= {"agreement": float(rated[scored].mean()), "mean_error": float(own.mean())}
    if n >= FEWEST_FOR_AN_INTERVAL:
        margin = stdtrit(n - 1, (1 + CONFIDENCE) / 2) * standard_deviation(own) / math.sqrt(n)
        found["interval"] = [float(own.mean() - margin), float(own.mean() + margin)]
        found["is_off"] = bool(abs(own.mean()) - margin > most)
    return found


def _end(rated: np.ndarray, scored: np.ndarray, labels: list[str], chance: float) -> dict[str, Any]:
    """Bands are counted from this end."""
    fewest = max(FEWEST_AT_AN_END, LEAST_SHARE_AT_AN_END * len(scored))
    filled = (size for size in range(1, len(labels) // 2 + 1) if (scored < size).sum() >= fewest)
    size = next(filled, 1)
    machine, person = scored < size, rated < size
    disputed, only_person = int((machine != person).sum()), int((person & ~machine).sum())
    n, n_human = int(machine.sum()), int(person.sum())
    too_many = n > MOST_EXCESS * n_human and bdtr(only_person, disputed, 0.5) < chance
    return {"levels": labels[:size], "n": n, "n_human": n_human, "too_many": bool(too_many)}
