"""The teacher's table from totals to marks."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NamedTuple

from aesfeat.corpora.formats.cells import parse_mark
from aesfeat.corpora.ladders import direction
from aesfeat.corpora.rubric.cells import RANGE, number
from aesfeat.corpora.scale import PERCENT, TOLERANCE
from aesfeat.support.messages import AesfeatError, shown

MOST_BANDS, LONGEST_BAND = 201, 80
_TOTALS = re.compile(RANGE, re.IGNORECASE)
_MARK = re.compile(r"[A-FU][-+*−]?|\d{1,3}(?:[.,]\d+)? ?%?")
_BETWEEN = re.compile(r"(= ?[^\s,]+(?: [-–] \S+)?) +(?=[^=]{1,30}=)")
"""Entries may share a line with only spaces between them."""
_SIGN = re.compile(r"\s*(?:=>?|->|→|:|\t|\|)\s*")
_EXAMPLE = "such as “14-16 = A, 11-13 = B, below 11 = C”"

Pair = tuple[str, str]


@dataclass(frozen=True)
class Band:
    least: float
    """The lowest total that earns the mark."""
    mark: str


class _Span(NamedTuple):
    low: float
    high: float | None
    """None where it reaches up to the next."""
    mark: str


def pairs_in(text: str) -> list[tuple[str, ...]]:
    """Commas part the entries, unless they can only be decimal ones."""
    entries = [entry.strip(" |.") for entry in re.split(r"[;\n]|, | {3,}", text)]
    split = (_BETWEEN.sub(r"\1,", e).split(",") if e.count("=") > 1 else [e] for e in entries)
    return [tuple(_SIGN.split(entry)) for own in split for entry in own if entry.strip()]


def is_band(cells: Sequence[str]) -> bool:
    """Whether these are totals and a mark in letters or numbers, in either order."""
    return len(cells) == 2 and any(
        _TOTALS.fullmatch(totals) and _MARK.fullmatch(mark) for totals, mark in (cells, cells[::-1])
    )


def read_bands(table: str | Sequence[Sequence[str]], least: float, most: float) -> tuple[Band, ...]:
    """For totals from `least` to `most`, all of which must get a mark."""
    entries = pairs_in(table[: MOST_BANDS * LONGEST_BAND]) if isinstance(table, str) else table
    if not entries:
        return ()
    if bad := [entry for entry in entries if len(entry) != 2 or not all(entry)]:
        raise _fault(f"{shown(' = '.join(bad[0]))} is not a total with its mark, {_EXAMPLE}.")
    if len(entries) > MOST_BANDS or len({entry[1] for entry in entries}) < 2:
        raise _fault(f"give from 2 to {MOST_BANDS} marks, {_EXAMPLE}.")
    sides = [[(entry[0], entry[1]) for entry in entries], [(e[1], e[0]) for e in entries]]
    if not (readings := [spans for pairs in sides if (spans := _spans(pairs, most))]):
        raise _fault(f"one side of every entry must be a total, {_EXAMPLE}.")
    spans = next((own for own in readings if _top(own) <= most + TOLERANCE), readings[0])
    _check_totals(spans, least, most)
    _check_marks(spans)
    return tuple(Band(span.low, span.mark) for span in spans)


def _spans(pairs: Sequence[Pair], most: float) -> list[_Span]:
    """From the lowest up; none if a first cell holds no totals. Percentages are of `most`."""
    found = [(m, mark) for totals, mark in pairs if (m := _TOTALS.fullmatch(totals))]
    if len(found) < len(pairs):
        return []
    unit, spans = most / PERCENT if any("%" in m[0] for m, _ in found) else 1, []
    for match, mark in found:
        ends = [number(match[end]) for end in ("bound", "one", "other") if match[end]]
        low = 0 if match["below"] or match["down"] else min(ends)
        # "89%" stands for all that is less than 90%.
        high = max(ends) - (1 if match["below"] else 0) + (0 if unit == 1 else 0.99)
        spans.append(_Span(round(low * unit, 6), None if match["up"] else high * unit, mark))
    return sorted(spans, key=lambda span: span.low)


def _top(spans: Sequence[_Span]) -> float:
    return max(spans[-1].low, math.floor(spans[-1].high or 0))


def _check_totals(spans: Sequence[_Span], least: float, most: float) -> None:
    totals = f"the rubric’s totals run from {least:g} to {most:g}"
    if spans[-1].low > most + TOLERANCE or _top(spans) > most * 1.01:
        raise _fault(f"{_top(spans):g} is given a mark, but {totals}.")
    missing = [least] if spans[0].low > least + TOLERANCE else []
    for lower, higher in pairwise(spans):
        if lower.low == higher.low or (lower.high or 0) >= higher.low > 0:
            raise _fault(f"a total of {higher.low:g} gets both {lower.mark} and {higher.mark}.")
        if lower.high is not None and math.floor(lower.high) + 1 < higher.low - TOLERANCE:
            missing.append(math.floor(lower.high) + 1)
    if spans[-1].high is not None and spans[-1].high + 1 <= most:
        missing.append(most)
    if missing:
        raise _fault(
            f"a total of {missing[0]:g} gets no mark, and {totals}. Give ranges, {_EXAMPLE}."
        )


def _check_marks(spans: Sequence[_Span]) -> None:
    marks = [span.mark for span in spans]
    values = [value for value in map(parse_mark, marks) if value is not None]
    if 0 < len(values) < len(marks):
        raise _fault("some marks are numbers and some are not. Give one kind.")
    steps = [mark for mark, _ in groupby(marks)]
    is_falling = values != sorted(values) if values else direction(steps) in (0, -1)
    if is_falling or len(set(steps)) < len(steps) or min(values, default=0) < 0:
        raise _fault(f"a higher total gets a lower mark. From the lowest up: {', '.join(steps)}.")


def _fault(problem: str) -> AesfeatError:
    return AesfeatError(f"In the table from totals to marks, {problem}", option="points")
