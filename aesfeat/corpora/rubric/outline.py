"""A rubric in running lines: each criterion above its levels, or a table with a cell to a line."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from aesfeat.corpora.corpus import UNNAMED
from aesfeat.corpora.ladders import is_level
from aesfeat.corpora.rubric.cells import (
    BULLETS,
    LONGEST_CRITERION,
    Heading,
    are_levels,
    fault,
    heading_in,
    name_in,
    own_points,
    weight_in,
)
from aesfeat.corpora.rubric.lines import scale_in
from aesfeat.corpora.rubric.rows import Found, Row
from aesfeat.support.messages import shown

FEWEST_ACROSS = 3
_PARTS = re.compile(
    r"(.{1,60}?)(?:\s*[:=]\s*|\s[-–—]\s(?![\d.]+ ?(?:[%:)]|p(?:oin)?ts|[-–—] |$))|"
    r"(?<=\d)[.)–—-]\s*(?=[^\W\d])|$)(.*)",
    re.S,
)
_LISTED = re.compile(r"(\d\d?)(?:[.)] | (?=[A-Z][a-z]))(.+)", re.S)
_BAND = re.compile(r"(\d\d?[-–]\d\d?) (?!Points|Pts|Marks)([A-Z] ?[a-z].+)", re.S)


@dataclass
class _Level:
    heading: Heading
    text: str
    below: list[str] = field(default_factory=list)
    """The lines before the next level."""


def as_table(lines: Sequence[str]) -> list[list[str]]:
    """The rows, if the lines are the cells of a table whose levels run across."""
    headings = [h if (h := heading_in(line)) and _is_level(h) else None for line in lines]
    start = next(
        (at for at in range(len(lines)) if _is_header(headings[at:][:FEWEST_ACROSS])), None
    )
    if start is None:
        return []
    width = len(list(takewhile(bool, headings[start:])))
    cells = lines[start + width :]
    rows = [list(cells[at : at + width + 1]) for at in range(0, len(cells), width + 1)]
    if not rows:
        return []
    if bad := [row for row in rows if len(row) <= width or not _is_a_name(row[0])]:
        raise fault(
            f"These lines seem to be the cells of a table with {width} levels, but from "
            f"{shown(bad[0][0])} on they do not fall into its rows. Give the Word or Excel file "
            "itself, or put each row on one line, with | between its cells."
        )
    above = [[line] for line in lines[:start] if not re.match(r"criteri|categor", line, re.I)]
    return [*above, ["", *lines[start : start + width]], *rows]


def _is_header(headings: Sequence[Heading | None]) -> bool:
    return len(headings) == FEWEST_ACROSS and are_levels(headings)


def _is_level(heading: Heading) -> bool:
    return is_level(heading.name) if heading.name else heading.is_numbered


def _is_a_name(line: str) -> bool:
    name, _, _ = name_in(line)
    return 0 < len(name) <= LONGEST_CRITERION and name[-1] not in ".?!" and not name[0].islower()


def _unfolded(line: str) -> list[str]:
    """A criterion and its levels may share a line: "Ideas: 2 = clear, 1 = vague"."""
    name, _, rest = line.partition(":")
    levels = re.split(r"[,;] +(?=[^,;]{1,30}?(?:[:=]| [-–—] ))", rest.strip())
    found = [_split(level) for level in levels]
    is_folded = len(levels) > 1 and all(own and own[1] and _is_level(own[0]) for own in found)
    # In "Ideas: 1 - Poor, 2 - Good" they are the names of a scale.
    return [name, *levels] if is_folded and not is_level(name) else [line]


def _listed_criteria(lines: Sequence[str]) -> set[int]:
    """Which lines are such as "1. Ideas". Numbers that fall, or that come again, are levels."""
    found = [_LISTED.match(line.strip(BULLETS)) for line in lines]
    numbers = {at: int(own[1]) for at, own in enumerate(found) if own}
    falling = {n for at, x in numbers.items() if numbers.get(at + 1) == x - 1 for n in (at, at + 1)}
    counts = Counter(() if falling else numbers.values())
    names = {at: own[2].partition(":")[0] for at, own in enumerate(found) if own}
    return {
        at
        for at, name in names.items()
        if at not in falling and counts[numbers[at]] < 2 and _is_a_name(name) and not is_level(name)
    }


def _split(line: str) -> tuple[Heading, str] | None:
    """What may be a level's heading, and the rest of the line."""
    if not (line := line.strip(BULLETS)):
        return None
    parts = _LISTED.match(line) or _BAND.match(line) or _PARTS.fullmatch(line)
    if not parts or not (heading := heading_in(parts[1])):
        return own_points(line)
    if not (rest := parts[2].strip()) and (line[0].islower() or line.endswith(".")):
        return None
    if weight_in(rest) or (scale_in(rest) and not rest.endswith(".")):
        return None
    # "4 - Excellent: …" and "Excellent: 4 points - …" have their heading in two parts.
    more = _PARTS.fullmatch(rest)
    is_a_word = more and not more[1].endswith(".") and not more[1][0].islower()
    if more and is_a_word and (second := heading_in(more[1])) and _is_level(second):
        is_other_half = second.is_numbered != heading.is_numbered and not (
            heading.name and second.name
        )
        if is_other_half and (whole := heading_in(f"{heading.text} ({second.text})")):
            return whole, more[2].strip()
    return heading, rest


def read_outline(lines: Sequence[str]) -> Found | None:
    """None unless some lines describe levels."""
    lines = [own for line in lines for own in _unfolded(line)]
    listed = _listed_criteria(lines)
    parts = [None if at in listed else _split(line) for at, line in enumerate(lines)]
    counts = Counter(own[0].text.lower() for own in parts if own and own[1])
    above, runs = list[str](), list[list[_Level]]()
    for line, own in zip(lines, parts, strict=True):
        # Words that are not known are a level where they come again.
        if not (own and (_is_level(own[0]) or counts[own[0].text.lower()] > 1)):
            (runs[-1][-1].below if runs else above).append(line)
        elif runs and _continues(runs[-1], own[0]):
            runs[-1].append(_Level(*own))
        else:
            runs.append([_Level(*own)])
    if not any(len(run) > 1 and any(level.text or level.below for level in run) for run in runs):
        return None
    found, before = Found(above=above, layout="Each level is described in a paragraph."), above
    for run in runs:
        named = [at for at, line in enumerate(before) if _is_a_name(line)]
        if len(runs) > 1 and not named:
            raise fault(
                f"No criterion is named above {shown(f'{run[0].heading.text}: {run[0].text}')}. "
                "Put each criterion’s name on a line of its own, above its levels."
            )
        found.rows.append(row := Row(UNNAMED) if len(runs) == 1 else Row.named(before[named[-1]]))
        if len(runs) > 1:
            row.about = "\n".join([row.about, *before[named[-1] + 1 :]]).strip()
            del before[named[-1] :]
        before = run[-1].below
    last = runs[-1][-1]
    is_long = any(level.below for level in runs[-1][:-1]) and bool(last.text)
    rest = list(
        takewhile(lambda line: is_long or line[0] in BULLETS or line[0].islower(), last.below)
    )
    kept = max(len(rest), 0 if last.text else 1)
    last.below, found.unused = last.below[:kept], last.below[kept:]
    if typed := [line for line in above + found.unused if _has_a_scale(line)]:
        raise fault(
            f"{shown(typed[0])} has a scale, and other lines describe levels. Put every "
            "criterion’s levels under its name, or give the rubric as a table."
        )
    for row, run in zip(found.rows, runs, strict=True):
        row.levels = [(level.heading, _descriptor(level)) for level in run]
    return found


def _has_a_scale(line: str) -> bool:
    name, _, rest = line.partition(":")
    return bool(scale_in(rest)) and not re.search(r"scale|grade|year|age|score|level", name, re.I)


def _continues(run: Sequence[_Level], heading: Heading) -> bool:
    headings = [*(level.heading for level in run), heading]
    if all(one.is_numbered for one in headings):
        lows = [one.low for one in headings]
        return lows in (sorted(set(lows)), sorted(set(lows), reverse=True))
    return len({one.text.lower() for one in headings}) == len(headings)


def _descriptor(level: _Level) -> str:
    """A line that starts in lower case was broken in the middle of a sentence."""
    breaks = ((" " if line[0].islower() else "\n") + line for line in level.below)
    return (level.text + "".join(breaks)).strip()
