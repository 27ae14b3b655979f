"""The rows of a rubric's table that head its columns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from aesfeat.corpora.rubric.cells import Heading, are_levels, heading_in
from aesfeat.corpora.rubric.criteria import BEST_FIRST

Cells = Sequence[str]
_SIDES = {
    "weight": r"weight(?:s|ing|age)?(?: ?\(?%\)?)?|multiplier|factor|%|percent(?:age)?|[x×]",
    "points": r"(?:(?:max(?:imum)?\.?|possible) )?(?:points|pts\.?|marks)(?: possible| available)?"
    r"|max(?:imum)?(?: score)?|out of|value|worth",
    "scale": r"scale|range",
    "about": r"descriptions?|descriptors?|definition|details?|what (?:it means|i look for)",
    "blank": r"(?:(?:your|my|student|self|teacher|peer|weighted|total|points|raw)\S* )?"
    r"(?:scores?|comments?|remarks|notes?|feedback|total|grade|mark|rating|earned|awarded|assessment)"
    r"|punt(?:aje|os|uación)|punkte|nota",
    "levels": r"ratings|bands?|levels?(?: of \w+)?|performance(?: levels?)?",
}
_CORNER = re.compile(
    r"(?:\w+ )?(?:criteri(?:a|on)|categor(?:y|ies)|traits?|skills?|dimensions?|strands?|domains?|"
    rf"areas?|aspects?)(?: \({BEST_FIRST}\))?:?",
    re.IGNORECASE,
)
_FORM = re.compile(
    r"(?:\S+ )?(?:name|student|date|class|period|teacher|signature|comments?) ?(?:[:_]|$)", re.I
)


@dataclass
class Header:
    """Each mapping is by column."""

    corner: str = ""
    levels: dict[int, Heading] = field(default_factory=dict)
    sides: dict[int, str] = field(default_factory=dict)


def side_of(cell: str) -> str:
    text = " ".join(cell[:60].lower().split()).rstrip(":")
    return next((kind for kind, words in _SIDES.items() if re.fullmatch(words, text)), "")


def is_corner(cell: str) -> bool:
    return names_criteria(cell) or bool(side_of(cell))


def is_a_form(cells: Cells) -> bool:
    """A place for the student's name, or for comments."""
    return bool(_FORM.match(cells[0])) and all(_FORM.match(c) or not c.strip("_ ") for c in cells)


def names_criteria(cell: str) -> bool:
    return bool(_CORNER.fullmatch(cell))


def header_in(cells: Cells, *, is_first: bool = False, is_named: bool = False) -> Header | None:
    """Only the first may have unknown words. One that `is_named` has a criterion's name."""
    sides = {at: kind for at, cell in enumerate(cells) if at and (kind := side_of(cell))}
    others = {at: heading_in(c) for at, c in enumerate(cells) if at and c and at not in sides}
    levels = {at: heading for at, heading in others.items() if heading}
    header, is_open = Header(cells[0], levels, sides), not cells[0] or is_corner(cells[0])
    if are_levels(list(others.values())):
        # "Spelling | Excellent | Good | Poor" under a header is a row with short descriptors.
        return header if is_first or is_named or is_open else None
    may_be_levels = BEST_FIRST in cells[0] or (is_first and is_open)
    return (
        header if len(levels) == len(others) != 1 and (may_be_levels if levels else sides) else None
    )


def has_levels(cells: Cells) -> bool:
    """Whether it is a header whose levels are plainly that."""
    header = header_in(cells, is_first=True)
    return header is not None and are_levels(list(header.levels.values()))


def joined(header: Header, cells: Cells) -> Header | None:
    """With a second row of headings, which has the points of the first's words, or the reverse."""
    is_label = not cells[0] or is_corner(cells[0])
    below = {at: heading_in(cells[at]) if at < len(cells) else None for at in header.levels}
    pairs = [(header.levels[at], own) for at, own in below.items() if own]
    if not (is_label and pairs and len(pairs) == len(below) and are_levels([b for _, b in pairs])):
        return None
    if any(a.is_numbered == b.is_numbered and (a.name or b.low == b.high) for a, b in pairs):
        return None
    texts = (f"{a.text} ({b.text})" if b.is_numbered else f"{b.text} ({a.text})" for a, b in pairs)
    levels = {at: own for at, text in zip(below, texts, strict=True) if (own := heading_in(text))}
    extra = {at: kind for at, cell in enumerate(cells) if at and (kind := side_of(cell))}
    return Header(header.corner, levels, header.sides | extra)
