"""Reasons in plain words: the parts of a score, gathered by the side of writing they measure."""

from collections.abc import Iterable
from dataclasses import dataclass

MOST_COLUMNS, MOST_FACTS = 5, 2
NOTABLE_SHARE = 0.65


@dataclass(frozen=True, slots=True)
class Column:
    """One measurement behind a reason, or a whole block whose columns mean nothing one by one."""

    block: str
    name: str
    words: str = ""
    value: float | None = None
    part: float | None = None
    """Only a linear scorer gives each column its own."""
    lower: float = 0.0
    higher: float = 0.0
    """With `lower`, the shares of the compared essays on either side of `value`; 0 if unknown."""
    merit: int = 0

    @property
    def standing(self) -> float:
        """The larger of those shares, and negative if most essays have more."""
        return self.lower if self.lower > self.higher else -self.higher


@dataclass(frozen=True)
class Reason:
    aspect: str
    part: float
    """In the scale's units. The reasons sum to the raw score less the baseline."""
    facts: tuple[Column, ...] = ()
    """Plain measurements that stand out and point the same way as `part`."""
    columns: tuple[Column, ...] = ()
    """Those with the largest parts or, if the scorer is not linear, the least usual values."""


def gathered(pieces: Iterable[Reason]) -> tuple[Reason, ...]:
    """One reason for each aspect, largest first, from pieces that list all of their columns."""
    by_aspect: dict[str, list[Reason]] = {}
    for piece in pieces:
        by_aspect.setdefault(piece.aspect, []).append(piece)
    reasons = []
    for aspect, own in by_aspect.items():
        part = sum(piece.part for piece in own)
        columns = [column for piece in own for column in piece.columns]
        columns.sort(key=lambda column: -abs(column.standing))
        facts: dict[str, Column] = {}
        for column in columns:
            if abs(column.standing) >= NOTABLE_SHARE and column.merit * column.standing * part > 0:
                facts.setdefault(column.words, column)
        columns.sort(key=lambda column: -abs(column.part or 0))
        shown = tuple(facts.values())[:MOST_FACTS], tuple(columns[:MOST_COLUMNS])
        reasons.append(Reason(aspect, part, *shown))
    return tuple(sorted(reasons, key=lambda reason: -abs(reason.part)))
