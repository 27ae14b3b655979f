"""What a model says about one essay."""

import json
import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from aesfeat.text.parts import Part

SCORE_COLUMNS = ("id", "prompt", "score", "raw_score", "human", "flags", "low", "high")
"""The first columns of `scores.csv`."""
TARGET_AT = 2
"""Where the column `target` stands among them, in a run of several targets."""
NO_TARGET = "no-trait"
"""The flag of a row whose prompt lacks its target."""
WELLBEING = "wellbeing"
READ_TODAY = (
    "The writer may be telling of harm to themselves or to others. Please read the essay today "
    "and, if that is so, follow your school’s procedure."
)
FLAG_MEANINGS = {
    WELLBEING: READ_TODAY,
    "empty": "No text was handed in.",
    "unreadable": "The file could not be read.",
    "too-short": "It has too few words to judge.",
    "off-topic": "It seems to have little to do with the assignment.",
    "copies-prompt": "Much of it is copied from the assignment or the reading passage.",
    "repeated-text": "It repeats its own text.",
    "shared-passage": "It shares a long passage with another essay. Either may be the copy.",
    "scrambled": "Its words are not in a natural order.",
    "gibberish": "Much of it is not words.",
    "not-english": "It does not seem to be English.",
    "unusual": "It is unlike every essay that the machine learned from.",
    "stray": "It is so unlike the rest of the class, or rated so far below it, that the machine "
    "did not learn from it.",
}
Passages = tuple[tuple[int, int], ...]
"""Where each starts and ends, in code points of the essay as written."""
_PASSAGES = re.compile(rf"{WELLBEING} \(characters ([-\d, ]+)\)")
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
    passages: Passages = ()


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
    set_aside: tuple[Part, ...] = ()
    """What was handed in with the essay, and was not scored."""
    target: str = field(default="", compare=False)
    model: str = field(default="", compare=False)
    """The ID of the model that gave it; or, where that model was not kept, its round's name."""

    @property
    def passages(self) -> Passages:
        """Where the writer may be telling of danger."""
        return next((flag.passages for flag in self.flags if flag.name == WELLBEING), ())

    def with_passages(self, passages: Passages) -> "Score":
        """With the flag `wellbeing` before any other, if there are any."""
        if not passages:
            return self
        others = (flag for flag in self.flags if flag.name != WELLBEING)
        return replace(self, flags=(Flag(WELLBEING, passages=passages), *others))

    @property
    def warnings(self) -> tuple[Flag, ...]:
        """The flags that ask for a reader. The others only say what the essay was used for."""
        return tuple(flag for flag in self.flags if flag.name not in ("anchor", "training"))

    @property
    def is_anchor(self) -> bool:
        return any(flag.name == "anchor" for flag in self.flags)


def in_essay_order(by_target: Mapping[str, Iterable[Score]], ids: Iterable[str]) -> list[Score]:
    """Each essay's scores together, as in `scores.csv`."""
    place = {name: at for at, name in enumerate(ids)}
    scores = (replace(s, target=target) for target, own in by_target.items() for s in own)
    return sorted(scores, key=lambda score: place[score.id])


def with_none(values: np.ndarray) -> list[float | None]:
    """Arrays mark a missing score with NaN; scores and files mark it with None."""
    return [None if math.isnan(value) else value for value in values.tolist()]


def describe_flags(flags: tuple[Flag, ...]) -> str:
    """Such as `too-short (value 12, threshold 25); anchor`."""
    return "; ".join(map(_described, flags))


def _described(flag: Flag) -> str:
    if flag.passages:
        return f"{flag.name} (characters {', '.join(f'{a}-{b}' for a, b in flag.passages)})"
    if flag.value is None or flag.threshold is None:
        return flag.name
    others = f", with {json.dumps(flag.others, ensure_ascii=False)[1:-1]}" if flag.others else ""
    return f"{flag.name} (value {flag.value:.4g}, threshold {flag.threshold:.4g}{others})"


def parse_flags(names: str, details: str = "") -> tuple[Flag, ...]:
    """The flags of one row, from its `flags` and `flag_details` cells."""
    detailed = [
        Flag(name.strip(), float(value), float(threshold), tuple(json.loads(f"[{others}]")))
        for name, value, threshold, others in _FLAG_DETAIL.findall(details)
    ]
    if places := _PASSAGES.match(details):
        spans = re.findall(r"(\d+)-(\d+)", places[1])
        detailed.append(Flag(WELLBEING, passages=tuple((int(a), int(b)) for a, b in spans)))
    by_name = {flag.name: flag for flag in detailed}
    found = filter(None, map(str.strip, names.split(";")))
    return tuple(by_name.get(name) or Flag(name) for name in found)
