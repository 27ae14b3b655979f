"""Scales as people write them: 1:6, 1:5:0.5, 0:100:continuous, or low,medium,high."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from aesfeat.corpora.formats.cells import is_missing, parse_number
from aesfeat.corpora.ladders import direction
from aesfeat.corpora.limits import SCALE_POINTS, check_limit
from aesfeat.corpora.names import name_key
from aesfeat.support.messages import AesfeatError, notice, shown

CONTINUOUS_BINS = 100
_RANGE = re.compile(r"(-?[\d.,]+?)\s*(?:-|–|\.\.|to)\s*(-?[\d.,]+)")
_NO_STEP = ("continuous", "any", "0")
_OUT_OF = re.compile(r"([^/]{0,30}?)\s*(?:/|out of)\s*(\d+(?:[.,]\d+)?)")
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
        return direction(self.levels) == -1 if self.levels else False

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


def parse_scale(written: Scale | str | Sequence[str]) -> Scale:
    if isinstance(written, Scale):
        return written
    if not isinstance(written, str):
        parts = [str(part) for part in written]
        written = (":" if all(parse_number(p) is not None for p in parts) else "<").join(parts)
    text = written.strip().replace(" (continuous)", ":continuous")
    dashed = _RANGE.fullmatch(text)
    scale = _numeric(dashed.groups() if dashed else text.split(":"))
    scale = scale or _worded([word.strip() for word in text.split("<" if "<" in text else ",")])
    if scale is None:
        raise AesfeatError(
            f"Cannot read the scale {shown(written)}. Write MIN:MAX, MIN:MAX:STEP, "
            "MIN:MAX:continuous, or the levels from lowest to highest, such as low,medium,high."
        )
    fix = "Use a larger step, or MIN:MAX:continuous."
    check_limit(scale.point_count, SCALE_POINTS, f"The scale {scale}", "points", fix)
    if warning := best_first(scale):
        notice(warning)
    return scale


def best_first(scale: Scale) -> str | None:
    """Letter grades are mostly listed best first, and an A would then get the fewest points."""
    levels = scale.levels or ()
    is_grades = bool(levels) and all(re.fullmatch(r"(?i)[A-FU][-+−*]?", one) for one in levels)
    if not (is_grades and levels[0][0].upper() < levels[-1][0].upper()):
        return None
    fix = ", ".join(reversed(levels))
    return f"This scale makes {levels[0]} the worst. Start at the lowest: “{fix}”."


def split_mark(cell: str) -> tuple[str, float | None]:
    """The rating in a cell such as 3 / 6, and what it is out of."""
    found = _OUT_OF.fullmatch(cell.strip())
    return (found[1], parse_number(found[2])) if found else (cell, None)


def parse_mark(cell: str) -> float | None:
    return parse_number(split_mark(cell)[0])


def is_unrated(cell: str) -> bool:
    mark = split_mark(cell)[0]
    return is_missing(mark) or bool(_NOT_RATED.fullmatch(mark.strip()))


def level_scale(levels: Sequence[str], *, inferred: bool = False) -> Scale:
    """Levels count from 1, lowest first."""
    return Scale(1.0, float(len(levels)), 1.0, tuple(levels), inferred)


def _numeric(parts: Sequence[str]) -> Scale | None:
    if len(parts) not in (2, 3):
        return None
    minimum, maximum = parse_number(parts[0]), parse_number(parts[1])
    if minimum is None or maximum is None:
        return None
    if len(parts) == 3 and name_key(parts[2]) in _NO_STEP:
        return Scale(minimum, maximum, None)
    step = parse_number(parts[2]) if len(parts) == 3 else 1.0
    return None if step is None else Scale(minimum, maximum, step)


def _worded(levels: list[str]) -> Scale | None:
    distinct = {name_key(level) for level in levels if level and ":" not in level}
    if len(distinct) < max(len(levels), 2) or all(parse_number(x) is not None for x in levels):
        return None
    return level_scale(levels)
