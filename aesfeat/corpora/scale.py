"""A scale: how people write it (1:6, out of 20, A-F), how it is printed, and a mark on it."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike

from aesfeat.corpora.formats.cells import parse_number, split_mark
from aesfeat.corpora.ladders import CEFR, direction, numbers_in, place_of
from aesfeat.corpora.limits import SCALE_POINTS, check_limit
from aesfeat.corpora.names import name_key
from aesfeat.support.messages import AesfeatError, notice, shown

CONTINUOUS_BINS = 100
TOLERANCE = 1e-6
PERCENT = 100
LONGEST_RANGE = 80
STEPS = (1.0, 0.5, 0.25, 0.2, 0.1)
Range = tuple[float, float, float | None]
"""The least, the most and the step."""

_NUMBER = r"[-−]?\d*[.,]?\d+\.?"
_TO = r" ?(?:[-–—]|\.\.\.?|…|to|through) ?"
_PERCENT = r"(?:%|per ?cent(?:ages?)?)"
_POINTS = r"(?:points|pts\.?|marks)"
_STEP = (
    rf"(?:,? \(?(?:(?:by|(?:in |with )?steps?(?: of)?) (?P<step>{_NUMBER})|(?P<any>continuous)|"
    r"(?P<half>(?:in|with|by) hal(?:ves|f[ -](?:points|marks|steps))))\)?)?"
)
_FROM_TO = re.compile(
    rf"(?:from )?(?P<low>{_NUMBER}) ?%?{_TO}\+?(?P<high>{_NUMBER}) ?"
    rf"(?:(?P<percent>{_PERCENT})|{_POINTS}|scale)?{_STEP}"
)
_FROM_NOUGHT = re.compile(
    rf"(?:(?:(?:{_POINTS} )?out of |/ ?)(?P<high>{_NUMBER})(?: ?{_POINTS})?|"
    rf"(?P<most>{_NUMBER}) ?{_POINTS}|(?:100 ?)?{_PERCENT}){_STEP}"
)
_NO_STEP = ("continuous", "any", "0")

_GRADE = r"([a-gu])([-+*]?)"
_LETTERS = re.compile(rf"(?:from |(?:letter )?grades? )?{_GRADE}{_TO}{_GRADE}")
_CEFR_LEVELS = re.compile(rf"(?:from |cefr )?([abc][12]){_TO}([abc][12])")
_NUMBERED = re.compile(rf"(level|band|stage)s? ?(\d\d?){_TO}(?:\1 ?)?(\d\d?)")
_ARROW = re.compile(r"[-=]>|→")
_LAST_OF_LIST = re.compile(r"(?:^| )(?:and|or) ")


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

    @classmethod
    def parse(
        cls, written: "Scale | str | Sequence[str]", stored: Collection["Scale"] = ()
    ) -> "Scale":
        """The scale where no ratings can help to read it. `stored` are a saved model's scales."""
        scale = as_stored(draft_scale(written), stored)
        if not isinstance(scale, Draft):
            return scale
        if scale.lacks_direction:
            raise unknown_direction(scale.levels)
        return scale.readings[0]

    def __str__(self) -> str:
        if self.levels:
            return " < ".join(self.levels)
        ends = f"{self.minimum:g}:{self.maximum:g}"
        if self.step is None:
            return f"{ends} (continuous)"
        return ends if self.step == 1 else f"{ends}:{self.step:g}"

    def in_words(self) -> str:
        """Such as "1 to 5, in steps of 0.5", or "Poor (lowest) to Good (highest)"."""
        if self.levels:
            return f"{self.levels[0]} (lowest) to {self.levels[-1]} (highest)"
        ends = f"{self.name_of(self.minimum)} to {self.name_of(self.maximum)}"
        return ends if self.step in (1, None) else f"{ends}, in steps of {self.step:g}"

    def as_cell(self) -> str:
        """What `parse` reads back exactly. A spreadsheet would take 1:6 for a time."""
        if self.levels:
            return str(self)
        low, high = _exactly(self.minimum), _exactly(self.maximum)
        if self.step == 1:
            return f"{low} to {high}"
        return f"{low}:{high}:{_exactly(self.step) if self.step else 'continuous'}"

    def level_of(self, score: float | None) -> str:
        """The word or letter for a score; empty if there is no score or the scale has no words."""
        if score is None or not self.levels:
            return ""
        return self.levels[round(float(self.to_unit(self.clip(score))) * (len(self.levels) - 1))]

    def name_of(self, score: float | None) -> str:
        """As people read it: the level, or the number to two decimals, or "–" for no score."""
        if score is None:
            return "–"
        # A point such as 0.125 is not rounded, so that it can be typed back.
        number = score if self.step and self.fits(score) else round(score, 2)
        return self.level_of(score) or f"{number:zg}".replace("-", "−")

    def rating(self, written: str) -> float | None:
        """The value of a typed mark, such as 4, Good or 17/20; None if it is not on the scale."""
        value = rating_of(written, self)
        return float(self.snap(value)) if value is not None and self.fits(value) else None

    def fits(self, value: float) -> bool:
        """Whether the value is one of the scale's scores."""
        if not self.minimum - TOLERANCE <= value <= self.maximum + TOLERANCE:
            return False
        steps = (value - self.minimum) / self.step if self.step else 0
        return abs(steps - round(steps)) < TOLERANCE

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


def _exactly(number: float) -> str:
    return repr(float(number) + 0.0).removesuffix(".0")


def unknown_direction(levels: Sequence[str], *, is_rated: bool = False) -> AesfeatError:
    """Nothing shows which end of a list of levels is the best."""
    if direction(levels) == 0:
        cause = "They are not in their usual order"
    elif is_rated:
        cause = "These words do not show it, nor do the ratings"
    else:
        cause = "These words do not show it"
    return AesfeatError(
        f"Which is the best level, {shown(levels[0])} or {shown(levels[-1])}? {cause}. Say it "
        f'with < from worst to best: "{"<".join(levels)}", or "{"<".join(levels[::-1])}".',
        option="scale",
    )


def draft_scale(written: Scale | str | Sequence[str]) -> Scale:
    """A `Draft` where the text leaves something open."""
    if isinstance(written, Scale):
        return written
    if not (readings := _readings(written)):
        raise AesfeatError(
            f"Cannot read the scale {shown(str(written))}. Write MIN:MAX, MIN:MAX:STEP, "
            "MIN:MAX:continuous, out of 20, percent, A-F, or the levels, such as low,medium,high.",
            option="scale",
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
    if ranges := _ranges_of(written):
        return _numeric(ranges)
    if ladders := [ladder for ladder in _ladders_between(written) if len(ladder) > 1]:
        return list(dict.fromkeys(map(level_scale, ladders)))
    levels, is_order_stated = _listed_levels(written.strip())
    return _listed(levels, is_order_stated=is_order_stated)


def _ranges_of(text: str) -> list[Range]:
    """What a numeric scale may mean, the plainest first. "Out of 20" leaves the step open."""
    if len(text := " ".join(text.casefold().split())) > LONGEST_RANGE:
        return []
    if not (found := _FROM_TO.fullmatch(text) or _FROM_NOUGHT.fullmatch(text)):
        return _with_colons(text.replace(" (continuous)", ":continuous").split(":"))
    parts = found.groupdict()
    low = parse_number(parts.get("low") or "0")
    high = parse_number(parts["high"] or parts.get("most") or "100")
    if low is None or high is None:
        return []
    if parts["any"] or parts["half"] or parts["step"]:
        step = 0.5 if parts["half"] else parse_number(parts["step"] or "0")
        return [(low, high, step or None)]
    if "low" in parts and not parts["percent"]:
        return [(low, high, 1.0)]
    return [(low, high, step) for step in (*STEPS, None)]


def _with_colons(parts: list[str]) -> list[Range]:
    if len(parts) not in (2, 3):
        return []
    low, high = parse_number(parts[0]), parse_number(parts[1])
    if low is None or high is None:
        return []
    if len(parts) == 3 and name_key(parts[2]) in _NO_STEP:
        return [(low, high, None)]
    step = parse_number(parts[2]) if len(parts) == 3 else 1.0
    return [] if step is None else [(low, high, step)]


def _numeric(ranges: Sequence[Range]) -> list[Scale]:
    if len(ranges) == 1:
        return [Scale(*ranges[0])]
    return [
        Scale(low, high, step)
        for low, high, step in ranges
        if step is None
        or (round((high - low) / step, 6) % 1 == 0 and high - low < step * SCALE_POINTS)
    ]


def _ladders_between(text: str) -> list[list[str]]:
    """What A-F, A1 to C2 or Level 1-4 may mean, the plainest first, each from the worst up."""
    if len(text := " ".join(text.casefold().replace("−", "-").split())) > LONGEST_RANGE:
        return []
    if found := _NUMBERED.fullmatch(text):
        low, high = sorted(map(int, found.groups()[1:]))
        return [[f"{found[1].title()} {number}" for number in range(low, high + 1)]]
    if found := _CEFR_LEVELS.fullmatch(text):
        low, high = sorted(CEFR.index(end.upper()) for end in found.groups())
        return [list(CEFR[low : high + 1])]
    if found := _LETTERS.fullmatch(text):
        return _letter_grades(*sorted((found[1] + found[2], found[3] + found[4])))
    return []


def _letter_grades(best: str, worst: str) -> list[list[str]]:
    """A to F has no E in some countries, and plus and minus grades in some schools."""
    best, worst = best.upper(), worst.upper()
    letters = [letter for letter in "UGFEDCBA" if best[0] <= letter <= worst[0]]
    omitted = {"F": "E", "U": "GF"}.get(worst[0], "")
    choices = [[x for x in letters if x not in omitted or x == best[0]], letters]
    plain = [[*own, best] if best.endswith("*") else own for own in choices]
    shaded = [
        [x + shade for x in own for shade in (("-", "", "+") if x <= "E" else ("",))]
        for own in choices
    ]
    if best.endswith(("+", "-")):
        return [own[: own.index(best) + 1] for own in shaded if best in own]
    return plain if best.endswith("*") else [*plain, *(own[:-1] for own in shaded), *shaded]


def _listed_levels(text: str) -> tuple[list[str], bool]:
    """The levels, and whether < or > says which is the best. Then they stand from the worst up."""
    if "<" in text:
        return _parted(text, "<"), True
    if (arrows := _ARROW.findall(text)) and text.count(">") <= len(arrows):
        return [level.strip() for level in _ARROW.split(text)], False
    if ">" in text and "," not in text:
        return _parted(text, ">")[::-1], True
    for separator in ("\n", ";", ",", "|", "/", " - "):
        if separator in text:
            *levels, last = _parted(text.rstrip(",;. "), separator)
            ending = [level for level in _LAST_OF_LIST.split(last) if level]
            # "Pass, Merit and Distinction", but not "Meets, Above and beyond".
            is_listed = ending and all(direction([*levels[:1], level]) for level in ending)
            return [*levels, *(ending if is_listed else [last])], False
    words = text.split()
    return words if all(len(word) <= 3 for word in words) and direction(words) else [text], False


def _parted(text: str, separator: str) -> list[str]:
    return [level.strip() for level in text.split(separator)]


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


def rating_of(cell: str, scale: Scale | None) -> float | None:
    """None where the cell holds no rating, or one that has no sure place on this scale."""
    if scale and scale.levels:
        return _level_value(cell, scale)
    mark, most = split_mark(cell)
    value = parse_number(mark)
    if value is None or most is None or scale is None or most == scale.maximum:
        return value
    if scale.inferred:
        # Its top is only the best rating so far, so there is nothing to convert to.
        return value if most / 2 < scale.maximum < most else None
    # Half the marks of a scale that starts at 1 could be its middle, or half of its top.
    is_proportional = scale.minimum == 0 or scale.maximum == PERCENT
    return round(value * scale.maximum / most, 9) if most and is_proportional else None


def _level_value(cell: str, scale: Scale) -> float | None:
    """A level by its name, or by its number: its own, or else its place from 1."""
    if (level := named_level(cell, scale)) is not None:
        return level
    mark, most = split_mark(cell)
    numbers = numbers_in(scale.levels)
    if most in (None, max(numbers, default=scale.maximum)):
        return named_level(mark, scale) if numbers else parse_number(mark)
    return None


def named_level(cell: str, scale: Scale) -> float | None:
    place = place_of(cell, scale.levels)
    return None if place is None else float(scale.points[place])


def level_scale(levels: Sequence[str], *, inferred: bool = False) -> Scale:
    """Levels count from 1, lowest first."""
    return Scale(1.0, float(len(levels)), 1.0, tuple(levels), inferred)
