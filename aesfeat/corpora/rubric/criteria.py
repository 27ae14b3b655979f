"""One row of a rubric, and how the headings of its levels become its scale."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

from aesfeat.corpora.ladders import direction
from aesfeat.corpora.names import name_key
from aesfeat.corpora.rubric.cells import Heading, fault
from aesfeat.corpora.scale import STEPS, TOLERANCE, Scale, level_scale
from aesfeat.support.messages import Question, first_few, shown

BEST_FIRST = "best first"
"""In a header's corner, it settles the order of levels whose words do not show it."""
MOST_STEPS = 1000


@dataclass(frozen=True)
class Level:
    """The scores from `low` to `high` on its row's scale."""

    low: float
    high: float
    name: str = ""
    descriptor: str = ""
    points: float | None = None
    """Where levels are unevenly spaced, as 0, 5, 8 and 10 are, and so are named and not counted."""


@dataclass(frozen=True)
class Criterion:
    name: str
    """Its target."""
    scale: Scale
    weight: float = 1.0
    """What its points are multiplied by in the total."""
    levels: tuple[Level, ...] = ()
    """From the worst up."""
    about: str = ""

    def level_of(self, score: float | None) -> Level | None:
        """The highest that the score reaches."""
        reached = [x for x in self.levels if score is not None and x.low <= score + TOLERANCE]
        return reached[-1] if reached else None

    def _unweighted(self, score: float) -> float:
        if (level := self.level_of(score)) and level.points is not None:
            return level.points
        is_turned = self.scale.is_best_first
        return self.scale.minimum + self.scale.maximum - score if is_turned else score

    def points(self, score: float) -> float:
        """What it adds to the total. Levels that have no numbers count from 1."""
        return self.weight * self._unweighted(score)

    @property
    def top(self) -> float:
        return max(map(self._unweighted, (self.scale.minimum, self.scale.maximum)))

    @property
    def out_of(self) -> float:
        return self.weight * self.top

    @property
    def least(self) -> float:
        return min(map(self.points, (self.scale.minimum, self.scale.maximum)))

    def worth(self, out_of: float) -> Self:
        """Weighted so that its best level gives this much."""
        return replace(self, weight=out_of / self.top) if self.top > 0 else self

    def heading(self, level: Level) -> str:
        """Such as "Good (3)" or "15–17"."""
        if self.scale.levels:
            return self.scale.level_of(level.low)
        scores = "–".join(dict.fromkeys(f"{end:g}" for end in (level.low, level.high)))
        return f"{level.name} ({scores})" if level.name else scores


Described = Sequence[tuple[Heading, str]]
"""Levels as they are written, each with its descriptor."""


def with_levels(name: str, described: Described, best: str) -> Criterion:
    """`best` names the best level, for words that do not show their order."""
    headings = [heading for heading, _ in described]
    listed = f"The levels of {shown(name)} are {first_few((shown(h.text) for h in headings), 12)}"
    if len(headings) < 2 or len({name_key(h.text) for h in headings}) < len(headings):
        raise fault(f"{listed}. Give it two or more, each of them once.")
    if not any(h.is_numbered for h in headings):
        return _named(name, described[:: _way([h.name for h in headings], best)])
    if not all(h.is_numbered for h in headings):
        raise fault(f"{listed}. Give points to all of them, or to none.")
    rising = sorted(described, key=lambda level: level[0].low)
    if any(a.high > b.low or a.low == b.low for (a, _), (b, _) in pairwise(rising)):
        raise fault(f"{listed}, whose points overlap. Give each level points of its own.")
    if direction([heading.name for heading, _ in rising]) == -1:
        if any(heading.has_unit or heading.low < heading.high for heading in headings):
            raise fault(f"{listed}, so a worse level has more points. Correct them.")
        return _named(name, rising[::-1])  # In some schools 1 is the best mark.
    return _numbered(name, rising)


def _way(words: list[str], best: str) -> int:
    if best == BEST_FIRST or name_key(best) == name_key(words[0]):
        return -1
    if way := 1 if name_key(best) == name_key(words[-1]) else direction(words):
        return way
    ends = words[0], words[-1]
    question = f"Which is the best level, {shown(ends[0])} or {shown(ends[1])}?"
    raise Question(question, "best", {f"“{end}” is the best": end for end in ends})


def _named(name: str, rising: Described, *, has_points: bool = False) -> Criterion:
    def label(heading: Heading) -> str:
        if not has_points:
            return heading.name
        return f"{heading.name} ({heading.low:g})" if heading.name else f"{heading.low:g}"

    labels = [label(heading) for heading, _ in rising]
    scale = replace(level_scale(labels), is_order_stated=direction(labels) != 1)
    levels = (
        Level(place, place, heading.name, descriptor, heading.low if has_points else None)
        for place, (heading, descriptor) in enumerate(rising, 1)
    )
    return Criterion(name, scale, levels=tuple(levels))


def _numbered(name: str, rising: Described) -> Criterion:
    headings = [heading for heading, _ in rising]
    low, high = headings[0].low, headings[-1].high
    if all(h.low == h.high and not h.is_below for h in headings):
        steps = {round(b.low - a.low, 9) for a, b in pairwise(headings)}
        if len(steps) > 1:
            return _named(name, rising, has_points=True)
        step: float | None = steps.pop()
    else:
        ends = [end - low for h in headings for end in (h.low, h.high)]
        fitting = (s for s in STEPS if all(round(end / s, 6) % 1 == 0 for end in ends))
        step = next((s for s in fitting if high - low <= s * MOST_STEPS), None)
    levels = (
        Level(h.low + h.is_above * (step or 0), h.high - h.is_below * (step or 0), h.name, text)
        for h, text in rising
    )
    return Criterion(name, Scale(low, high, step), levels=tuple(levels))
