"""Scales as people write them: 1:6, 1 to 5 by 0.5, out of 20, A-F, or low,medium,high."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike

from aesfeat.corpora.formats.cells import is_missing, parse_number
from aesfeat.corpora.ladders import direction
from aesfeat.corpora.limits import SCALE_POINTS, check_limit
from aesfeat.corpora.names import name_key
from aesfeat.corpora.scale_text import Range, ladders_between, listed_levels, ranges_of
from aesfeat.support.messages import AesfeatError, notice, shown

CONTINUOUS_BINS = 100
LONGEST_MARK = 60
_OUT_OF = re.compile(r"([^/]{0,30}?)\s*(?:/|out of)\s*(\d+(?:[.,]\d+)?)", re.IGNORECASE)
_PERCENT = re.compile(r"([-+−\d.,]{1,20})\s?(?:[%％]|per ?cent)", re.IGNORECASE)
_NOT_RATED = re.compile(
    r"(not (yet )?|un)(graded|marked|rated|scored)( yet)?|(needs|requires) grading|'-+|"
    r"(bisher |noch )?nicht bewertet|pas encore évaluée?|sin calificar( aún)?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Scale:
    """Scores from `minimum` to `maximum` by `step`; no step means a continuous scale.

    `levels` names the points of a word or letter scale, lowest first.
    """

    minimum: float
    maximum: float
    step: float | None = 1.0
    levels: tuple[str, ...] = ()
    inferred: bool = field(default=False, compare=False)
    """Nobody stated it: it only covers the ratings that were seen."""
    is_order_stated: bool = field(default=False, compare=False)
    """The user said with < or > which level is the best, whatever such words usually mean."""

    def __post_init__(self) -> None:
        if not (math.isfinite(self.span) and self.span > 0):
            raise AesfeatError(f"The scale {self} needs a maximum above its minimum.")
        if self.step is not None:
            steps = self.span / self.step if self.step > 0 else 0
            if round(steps) < 1 or not math.isclose(steps, round(steps), abs_tol=1e-6):
                raise AesfeatError(f"The scale {self} needs a step that divides its range.")

    def __str__(self) -> str:
        if self.levels:
            return " < ".join(self.levels)
        step = {None: " (continuous)", 1: ""}.get(self.step, f":{self.step or 0:g}")  # type: ignore[arg-type]
        return f"{self.minimum:g}:{self.maximum:g}{step}"

    @property
    def is_best_first(self) -> bool:
        """Whether the levels are a known ladder upside down, as in some stored work."""
        return not self.is_order_stated and direction(self.levels) == -1

    @property
    def span(self) -> float:
        return self.maximum - self.minimum

    @property
    def point_count(self) -> int:
        """The number of score points; a continuous scale counts as 101."""
        return round(self.span / self.step) + 1 if self.step else CONTINUOUS_BINS + 1

    @property
    def points(self) -> np.ndarray:
        return np.linspace(self.minimum, self.maximum, self.point_count).round(9)

    def level_of(self, score: float | None) -> str:
        """The word or letter for a score; empty if there is no score or the scale has no words."""
        if score is None or not self.levels:
            return ""
        return self.levels[round(float(self.to_unit(self.clip(score))) * (len(self.levels) - 1))]

    def name_of(self, score: float) -> str:
        """As a teacher would type it."""
        return self.level_of(score) or f"{score:zg}"

    def clip(self, scores: ArrayLike) -> np.ndarray:
        return np.clip(np.asarray(scores, dtype=float), self.minimum, self.maximum)

    def snap(self, scores: ArrayLike) -> np.ndarray:
        """The nearest valid scores, with halves going up."""
        clipped = self.clip(scores)
        if self.step is None:
            return clipped
        steps = np.floor((clipped - self.minimum) / self.step + 0.5)
        return (self.minimum + steps * self.step).round(9)

    def to_unit(self, scores: ArrayLike) -> np.ndarray:
        return (np.asarray(scores, dtype=float) - self.minimum) / self.span

    def from_unit(self, values: ArrayLike) -> np.ndarray:
        return self.minimum + np.asarray(values, dtype=float) * self.span


Scales = Mapping[str, Scale | None]


@dataclass(frozen=True)
class Draft(Scale):
    """A scale whose text has several `readings`, among which a model or the ratings choose."""

    readings: tuple[Scale, ...] = ()

    @property
    def lacks_direction(self) -> bool:
        return bool(self.levels) and self.readings[-1].levels == self.levels[::-1]


class UnknownDirection(AesfeatError):
    """Nothing shows which end of a list of levels is the best."""

    @classmethod
    def of(cls, levels: Sequence[str], *, is_rated: bool = False) -> "UnknownDirection":
        cause = "These words do not show it" + ", nor do the ratings" * is_rated
        if direction(levels) == 0:
            cause = "They are not in their usual order"
        return cls(
            f"Which is the best level, {shown(levels[0])} or {shown(levels[-1])}? {cause}. Say it "
            f'with < from worst to best: "{"<".join(levels)}", or "{"<".join(levels[::-1])}".'
        )


def parse_scale(written: Scale | str | Sequence[str], stored: Collection[Scale] = ()) -> Scale:
    """The scale where no ratings can help to read it. `stored` are a saved model's scales."""
    scale = as_stored(draft_scale(written), stored)
    if isinstance(scale, Draft) and scale.lacks_direction:
        raise UnknownDirection.of(scale.levels)
    return scale.readings[0] if isinstance(scale, Draft) else scale


def draft_scale(written: Scale | str | Sequence[str]) -> Scale:
    """A `Draft` where the text leaves something open."""
    if isinstance(written, Scale):
        return written
    if not (readings := _readings(written)):
        raise AesfeatError(
            f"Cannot read the scale {shown(str(written))}. Write MIN:MAX, MIN:MAX:STEP, "
            "MIN:MAX:continuous, out of 20, percent, A-F, or the levels, such as low,medium,high."
        )
    first, fix = readings[0], "Use a larger step, or MIN:MAX:continuous."
    check_limit(first.point_count, SCALE_POINTS, f"The scale {first}", "points", fix)
    if first.is_order_stated and direction(first.levels) == -1:
        notice(f"As written with < or >, {shown(first.levels[0])} is the worst level of {first}.")
    if len(readings) == 1:
        return first
    return Draft(first.minimum, first.maximum, first.step, first.levels, readings=tuple(readings))


def as_stored(scale: Scale, stored: Collection[Scale]) -> Scale:
    """The saved model's scale that this one means, if any: its numbers are what the model learnt.

    A model may hold a ladder best first, and the same words must then still find it.
    """
    readings = scale.readings if isinstance(scale, Draft) else (scale,)
    for known in stored:
        keys = [name_key(level) for level in known.levels]
        for reading in readings:
            own = [name_key(level) for level in reading.levels]
            if own == keys if keys else reading == known:
                is_order_stated = known.is_order_stated or scale.is_order_stated
                return replace(known, inferred=scale.inferred, is_order_stated=is_order_stated)
            may_turn = known.is_best_first or not scale.is_order_stated
            if own == keys[::-1] and may_turn and direction(known.levels) == -1:
                return replace(known, inferred=scale.inferred)
    return scale


def _readings(written: str | Sequence[str]) -> list[Scale]:
    if not isinstance(written, str):
        parts = [str(part).strip() for part in written]
        if len(parts) > 1 and any(parse_number(part) is None for part in parts):
            return _listed(parts, is_order_stated=False)
        written = ":".join(parts)
    if ranges := ranges_of(written):
        return _numeric(ranges)
    if ladders := [ladder for ladder in ladders_between(written) if len(ladder) > 1]:
        return list(dict.fromkeys(map(level_scale, ladders)))
    levels, is_order_stated = listed_levels(written.strip())
    return _listed(levels, is_order_stated=is_order_stated)


def _numeric(ranges: Sequence[Range]) -> list[Scale]:
    if len(ranges) == 1:
        return [Scale(*ranges[0])]
    return [
        Scale(low, high, step)
        for low, high, step in ranges
        if step is None
        or (round((high - low) / step, 6) % 1 == 0 and high - low < step * SCALE_POINTS)
    ]


def _listed(levels: Sequence[str], *, is_order_stated: bool) -> list[Scale]:
    check_limit(len(levels), SCALE_POINTS, "The scale", "points", "Give fewer levels.")
    distinct = {name_key(level) for level in levels if level and not re.search(r"[:<]|.>", level)}
    if len(distinct) < max(len(levels), 2):
        return []
    numbers = [number for number in map(parse_number, levels) if number is not None]
    if len(numbers) == len(levels):
        steps = set(np.diff(numbers).round(9).tolist())
        step = steps.pop() if len(steps) == 1 else 0
        # 1,5 may be a decimal, and 6<5<4 names levels of which 4 is the best.
        if step > 0 if is_order_stated else step and len(numbers) > 2:
            return [Scale(min(numbers), max(numbers), abs(step))]
        if not is_order_stated:
            return []
    if is_order_stated:
        return [replace(level_scale(levels), is_order_stated=True)]
    way = direction(levels)
    return [level_scale(levels[::own]) for own in ([way] if way else [1, -1])]


def split_mark(cell: str) -> tuple[str, float | None]:
    """The rating in a cell such as 3 / 6 or 85%, and what it is out of."""
    if len(text := cell.strip()) > LONGEST_MARK:
        return cell, None
    if found := _PERCENT.fullmatch(text.removeprefix("'")):
        return found[1], 100.0
    found = _OUT_OF.fullmatch(text)
    return (found[1], parse_number(found[2])) if found else (cell, None)


def parse_mark(cell: str) -> float | None:
    return parse_number(split_mark(cell)[0])


def is_unrated(cell: str) -> bool:
    mark = split_mark(cell)[0]
    return is_missing(mark) or bool(_NOT_RATED.fullmatch(mark.strip()))


def level_scale(levels: Sequence[str], *, inferred: bool = False) -> Scale:
    """Levels count from 1, lowest first."""
    return Scale(1.0, float(len(levels)), 1.0, tuple(levels), inferred)
