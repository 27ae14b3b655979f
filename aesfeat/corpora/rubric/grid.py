"""A rubric as a table, with its levels across or down."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile, zip_longest

from aesfeat.corpora.corpus import UNNAMED
from aesfeat.corpora.formats.cells import parse_number
from aesfeat.corpora.ladders import is_level
from aesfeat.corpora.rubric.cells import (
    Heading,
    Weight,
    are_levels,
    fault,
    heading_in,
    own_points,
    weight_in,
)
from aesfeat.corpora.rubric.criteria import BEST_FIRST
from aesfeat.corpora.rubric.lines import scale_in, typed_scale
from aesfeat.corpora.rubric.rows import Found, Row
from aesfeat.support.messages import shown

Cells = Sequence[str]
_SIDES = {
    "weight": r"weight(?:s|ing|age)?(?: ?\(?%\)?)?|multiplier|factor|%|percent(?:age)?|[x×]",
    "points": r"(?:(?:max(?:imum)?\.?|possible) )?(?:points|pts\.?|marks)(?: possible| available)?"
    r"|max(?:imum)?(?: score)?|out of|value|worth",
    "scale": r"scale|range",
    "about": r"descriptions?|descriptors?|definition|details?|what (?:it means|i look for)",
    "blank": r"(?:(?:your|my|student|self|teacher|peer|weighted|total|points|raw)\S* )?"
    r"(?:scores?|comments?|notes?|feedback|total|grade|mark|rating|earned|awarded|assessment)",
    "levels": r"ratings|levels?(?: of \w+)?|performance(?: levels?)?",
}
_CORNER = re.compile(
    r"(?:\w+ )?(?:criteri(?:a|on)|categor(?:y|ies)|traits?|skills?|dimensions?|strands?|domains?|"
    rf"areas?|aspects?)(?: \({BEST_FIRST}\))?:?",
    re.IGNORECASE,
)
_NO_LEVEL = re.compile(r"n/?a|not applicable|[-–—]+", re.IGNORECASE)
_FORM = re.compile(
    r"(?:\S+ )?(?:name|student|date|class|period|teacher|comments?) ?(?:[:_]|$)", re.I
)


@dataclass
class _Header:
    """Each mapping is by column."""

    corner: str = ""
    levels: dict[int, Heading] = field(default_factory=dict)
    sides: dict[int, str] = field(default_factory=dict)

    @property
    def width(self) -> int:
        return max([0, *self.levels, *self.sides]) + 1


def _side(cell: str) -> str:
    text = " ".join(cell[:60].lower().split()).rstrip(":")
    return next((kind for kind, words in _SIDES.items() if re.fullmatch(words, text)), "")


def _is_corner(cell: str) -> bool:
    return bool(_CORNER.fullmatch(cell) or _side(cell))


def _is_a_form(cells: Cells) -> bool:
    """A place for the student's name, or for comments."""
    return bool(_FORM.match(cells[0])) and all(_FORM.match(c) or not c.strip("_ ") for c in cells)


def _header(cells: Cells, *, is_first: bool = False) -> _Header | None:
    """Only the first header may have levels in words that are not known."""
    sides = {at: kind for at, cell in enumerate(cells) if at and (kind := _side(cell))}
    others = {at: heading_in(c) for at, c in enumerate(cells) if at and c and at not in sides}
    levels = {at: heading for at, heading in others.items() if heading}
    is_corner = _is_corner(cells[0])
    if are_levels(list(others.values())):
        # "Spelling | Excellent | Good | Poor" under a header is a row with short descriptors.
        is_bare = all(heading.is_numbered and not heading.name for heading in levels.values())
        return (
            _Header(cells[0], levels, sides)
            if is_first or is_corner or is_bare or not cells[0]
            else None
        )
    may_be_levels = BEST_FIRST in cells[0] or (is_first and (is_corner or not cells[0]))
    if len(levels) == len(others) != 1 and (may_be_levels if levels else sides):
        return _Header(cells[0], levels, sides)
    return None


def _joined(header: _Header, cells: Cells) -> _Header | None:
    """With a second row of headings, which has the points of the first's words, or the reverse."""
    is_label = not cells[0] or _is_corner(cells[0])
    below = {at: heading_in(cells[at]) if at < len(cells) else None for at in header.levels}
    pairs = [(header.levels[at], own) for at, own in below.items() if own]
    if not (is_label and pairs and len(pairs) == len(below) and are_levels([b for _, b in pairs])):
        return None
    if any(a.is_numbered == b.is_numbered and (a.name or b.low == b.high) for a, b in pairs):
        return None
    texts = (f"{a.text} ({b.text})" if b.is_numbered else f"{b.text} ({a.text})" for a, b in pairs)
    levels = {at: own for at, text in zip(below, texts, strict=True) if (own := heading_in(text))}
    extra = {at: kind for at, cell in enumerate(cells) if at and (kind := _side(cell))}
    return _Header(header.corner, levels, header.sides | extra)


def read_grid(rows: Sequence[Cells]) -> Found:
    """A row of one cell is a line of text."""
    table = [cells for cells in rows if len(cells) > 1 and not _is_a_form(cells)]
    is_across = any(
        (header := _header(cells, is_first=True)) and are_levels(list(header.levels.values()))
        for cells in table[:3]
    )
    first_column = [cells[0] for cells in table if not _is_corner(cells[0])]
    down = [heading_in(cell) for cell in first_column]
    if is_across or not (are_levels(down) or are_levels(down[1:])) or _is_a_list(first_column):
        return _across(_with_corners(rows))
    first = heading_in(table[0][0])
    if first and are_levels(down) and (first.is_numbered or is_level(first.name)):
        table.insert(0, [""])
    turned = [list(cells) for cells in zip_longest(*table, fillvalue="")]
    if _side(turned[-1][0]) == "about" or _CORNER.fullmatch(turned[-1][0]):
        turned[-1][0] = ""
    turned[0][0] = ""
    found = _across(turned)
    lines = [cells[0] for cells in rows if len(cells) == 1]
    above = [cells[0] for cells in takewhile(lambda cells: len(cells) == 1, rows)]
    layout = "The levels run down the table, and each column is a criterion."
    return Found(found.rows, above, found.unused + lines[len(above) :], layout)


def _is_a_list(cells: Cells) -> bool:
    """Of numbered criteria: "1. Ideas", "2. Style"."""
    numbered = [
        heading for cell in cells if re.match(r"\d\d?[.)] ", cell) and (heading := heading_in(cell))
    ]
    return bool(numbered) and not are_levels([h._replace(is_numbered=False) for h in numbered])


def _with_corners(rows: Sequence[Cells]) -> list[Cells]:
    """A header's empty first cell is lost in copying, and a holistic rubric has no first column."""
    table = [cells for cells in rows if len(cells) > 1 and not _is_a_form(cells)]
    if not (table and table[0][0] and not _is_corner(table[0][0])):
        return list(rows)
    header = _header(["", *table[0]])
    first = header and header.levels.get(1)
    if not (first and table[1:]):
        return list(rows)
    if len(table[1]) > len(table[0]):
        return [["", *cells] if cells is table[0] else cells for cells in rows]
    if len(table) == 2:
        return [["", *cells] if len(cells) > 1 else cells for cells in rows]
    return list(rows)


def _across(rows: Sequence[Cells]) -> Found:
    found, header, lines, is_fresh = Found(), _Header(), list[str](), False
    is_described = any(len(cells) > 1 and not _header(cells, is_first=True) for cells in rows)
    for cells in rows:
        if _is_a_form(cells):
            found.unused.append(cells[0])
        elif len(cells) == 1 and (is_described or not header.levels):
            lines.append(cells[0])
        elif is_fresh and (joined := _joined(header, cells)):
            header, is_fresh = joined, False
        elif new := _header(cells, is_first=not (header.levels or found.rows)):
            header, is_fresh = new, True
        elif not (header.levels or found.rows or any(map(_is_a_value, cells[1:]))):
            lines += filter(None, cells)
        else:
            row = _row(cells[0] or _name_above(header), cells, header)
            (found.unused if found.rows else found.above).extend(lines)
            found.rows.append(row)
            lines, is_fresh = [], False
    if not found.rows:
        raise fault(
            "No levels were found in this table. Head its columns or its rows with them, such as "
            "“4, 3, 2, 1” or “Excellent, Good, Fair, Poor”, and name the criteria."
        )
    if len(found.rows) == 1 and not found.rows[0].name:
        found.rows[0].name = UNNAMED
    found.unused += lines
    found.layout = "Each row of the table is a criterion."
    return found


def _is_a_value(cell: str) -> bool:
    return bool(own_points(cell) or weight_in(cell) or scale_in(cell))


def _name_above(header: _Header) -> str:
    """For a row of descriptors alone: what its header's corner says."""
    return "" if _is_corner(header.corner) else header.corner


def _row(name: str, cells: Cells, header: _Header) -> Row:
    row, free = Row.named(name), []
    row.best = BEST_FIRST if BEST_FIRST in header.corner else ""
    for at, cell in enumerate(cells):
        side = header.sides.get(at, "")
        if not (at and cell) or at in header.levels:
            continue
        if side == "scale":
            row.scale = typed_scale(cell, "rubric")
        elif side == "about":
            row.about = f"{row.about}\n{cell}".strip()
        elif side in ("weight", "points", "blank"):
            row.weight = _weight(cell, side, row) or row.weight
        else:
            free.append(cell)
    if header.levels:
        if free:
            raise fault(
                f"The row {shown(row.name)} has more cells than the header has levels, such as "
                f"{shown(free[-1])}. Give every column a heading."
            )
        written = {at: cells[at] if at < len(cells) else "" for at in header.levels}
        kept = [(header.levels[at], c) for at, c in written.items() if not _NO_LEVEL.fullmatch(c)]
        row.levels = _own_levels(kept) or kept
    else:
        _take_unheaded(row, free)
    return row


def _weight(cell: str, side: str, row: Row) -> Weight | None:
    """A bare number under "Score" is some student's, and a weight counts before the points."""
    weight, amount = weight_in(cell), parse_number(cell)
    if side == "weight" and not weight and (amount is None or amount < 0):
        raise fault(
            f"{shown(cell)} is no weight for {shown(row.name)}. Write 40%, x2 or 20 points."
        )
    if side == "weight":
        return weight or Weight("bare", amount or 0)
    if row.weight:
        return None
    return weight or (Weight("points", amount) if side == "points" and amount else None)


def _own_levels(described: Sequence[tuple[Heading, str]]) -> list[tuple[Heading, str]]:
    """Where every cell carries its own points, they count, under the header's names."""
    filled = [(heading, own_points(cell)) for heading, cell in described if cell]
    own = [(a, *found) for a, found in filled if found]
    if len(own) < max(len(filled), 2):
        return []
    return [(b._replace(name=b.name or a.name), descriptor) for a, b, descriptor in own]


def _take_unheaded(row: Row, cells: Sequence[str]) -> None:
    """Cells that no heading explains are told by what they hold."""
    levels = [own_points(cell) for cell in cells]
    if len(levels) > 2 and weight_in(cells[-1]) and (levels[0] or ("", ""))[1]:
        row.weight, levels, cells = row.weight or weight_in(cells[-1]), levels[:-1], cells[:-1]
    if len(levels) > 1 and all(levels):
        row.levels = list(filter(None, levels))
        return
    prose = []
    for cell in cells:
        if weight := weight_in(cell) or weight_in(f"{cell} points"):
            row.weight = weight
        elif scale := scale_in(cell):
            row.scale = scale
        else:
            prose.append(cell)
    if len(prose) > 1:
        raise fault(
            f"The row {shown(row.name)} seems to describe levels, but nothing says which. Put a "
            "row above it such as “4, 3, 2, 1” or “Excellent, Good, Fair, Poor”."
        )
    row.about = "\n".join([row.about, *prose]).strip()
