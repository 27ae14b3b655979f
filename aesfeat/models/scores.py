"""What a model says about one essay."""

import json
import math
import re
from dataclasses import dataclass

import numpy as np

SCORE_COLUMNS = ("id", "prompt", "score", "raw_score", "human", "flags", "low", "high")
"""The first columns of `scores.csv`."""
TARGET_AT = 2
"""Where the column `target` stands among them, in a run of several targets."""
NO_TRAIT = "no-trait"
"""The flag of a row whose prompt lacks its target."""
_NUMBER = r"-?(?:\d+(?:\.\d+)?(?:e[+-]\d+)?|inf|nan)"
_ID = r'"(?:[^"\\\x00-\x1f]|\\["\\bfnrt]|\\u[0-9a-f]{4})*"'
_FLAG_DETAIL = re.compile(
    rf"([^;()]+) \(value ({_NUMBER}), threshold ({_NUMBER})(?:, with ({_ID}(?:, {_ID})*))?\)"
)


@dataclass(frozen=True, slots=True)
class Flag:
    """A reason to have a person look, with the measurement behind it."""

    name: str
    value: float | None = None
    threshold: float | None = None
    others: tuple[str, ...] = ()
    """The IDs of other essays that it concerns."""


REASONS = {
    "copies-prompt": "Copies the prompt, or more of the passage than a quotation needs.",
    "repeats": "Says again what an earlier sentence said.",
    "no-language": "A list of words, or words that make no sentence.",
    "stock": "Would fit an essay on any topic.",
    "empty": "Names the topic and says nothing about it.",
    "off-topic": "Has nothing to do with the prompt or the rest of the essay.",
}
"""Why a sentence earns no credit. It is given the first that holds."""


@dataclass(frozen=True, slots=True)
class Discounted:
    """A sentence that was not measured, as offsets into the essay's text."""

    start: int
    stop: int
    reason: str


@dataclass(frozen=True, slots=True)
class Score:
    """One row of `scores.csv`. An empty essay has a flag and no numbers."""

    id: str
    prompt: str
    score: float | None
    """Calibrated, clipped and on the scale's grid."""
    raw_score: float | None
    """The scorer's continuous output, in the scale's units."""
    human: float | None = None
    flags: tuple[Flag, ...] = ()
    low: float | None = None
    high: float | None = None
    """With `low`, a 90% interval for the human rating."""
    calibrated: float | None = None
    """`score` before it was put on the grid."""
    discounted: tuple[Discounted, ...] = ()

    @property
    def warnings(self) -> tuple[Flag, ...]:
        """The flags that ask for a reader. The others only say what the essay was used for."""
        return tuple(flag for flag in self.flags if flag.name not in ("anchor", "training"))

    @property
    def is_anchor(self) -> bool:
        return any(flag.name == "anchor" for flag in self.flags)


def with_none(values: np.ndarray) -> list[float | None]:
    """Arrays mark a missing score with NaN; scores and files mark it with None."""
    return [None if math.isnan(value) else value for value in values.tolist()]


def describe_flags(flags: tuple[Flag, ...]) -> str:
    """Such as `too-short (value 12, threshold 25); anchor`."""
    return "; ".join(map(_described, flags))


def _described(flag: Flag) -> str:
    if flag.value is None or flag.threshold is None:
        return flag.name
    others = f", with {json.dumps(flag.others, ensure_ascii=False)[1:-1]}" if flag.others else ""
    return f"{flag.name} (value {flag.value:.4g}, threshold {flag.threshold:.4g}{others})"


def parse_flags(names: str, details: str = "") -> tuple[Flag, ...]:
    """The flags of one row, from its `flags` and `flag_details` cells."""
    measured = {
        name.strip(): (float(value), float(threshold), tuple(json.loads(f"[{others}]")))
        for name, value, threshold, others in _FLAG_DETAIL.findall(details)
    }
    found = filter(None, map(str.strip, names.split(";")))
    return tuple(Flag(name, *measured.get(name, ())) for name in found)
