"""A rubric as a table with a criterion in each row."""

import re
from collections.abc import Sequence
from itertools import zip_longest

from aesfeat.corpora.corpus import UNNAMED
from aesfeat.corpora.formats.cells import parse_number
from aesfeat.corpora.ladders import direction
from aesfeat.corpora.rubric.cells import Heading, Weight, fault, own_points, weight_in
from aesfeat.corpora.rubric.criteria import BEST_FIRST
from aesfeat.corpora.rubric.headers import Cells, Header, header_in, is_a_form, is_corner, joined
from aesfeat.corpora.rubric.lines import scale_in, typed_scale
from aesfeat.corpora.rubric.rows import Found, Row
from aesfeat.corpora.rubric.shapes import in_usual_shape
from aesfeat.support.messages import shown

_NO_LEVEL = re.compile(r"n/?a|not applicable|[-–—]+", re.IGNORECASE)
_ADJUSTMENT = re.compile(
    r"^(?:late(?:ness| \w+)?|penalt\w+|deductions?|bonus.*|extra credit)\b\W*$", re.I
)


def read_grid(written: Sequence[Cells]) -> Found:
    """A row of one cell is a line of text."""
    rows, layout = in_usual_shape([cells for cells in written if not is_a_form(cells)])
    found, header, lines, is_fresh = Found(layout=layout), Header(), list[str](), False
    is_described = any(len(cells) > 1 and not header_in(cells, is_first=True) for cells in rows)
    for cells, below in zip_longest(rows, rows[1:], fillvalue=["end"]):
        is_headed = header.levels or (header.sides and cells[0] and not is_corner(cells[0]))
        is_first = not (is_headed or found.rows)
        is_a_line = len(cells) == 1 and (is_described or not header.levels)
        if is_a_line or _ADJUSTMENT.search(cells[0].partition("\n")[0]):
            lines.append(cells[0])
        elif is_fresh and (both := joined(header, cells)):
            header, is_fresh = both, False
        elif new := header_in(cells, is_first=is_first, is_named=not below[0]):
            header, is_fresh = new, True
        elif is_first and not any(map(_is_a_value, cells[1:])):
            lines += filter(None, cells)
        else:
            (found.unused if found.rows else found.above).extend(lines)
            found.rows.append(_row(cells[0] or _name_above(header), cells, header))
            lines, is_fresh = [], False
    if not found.rows or any(parse_number(row.name) is not None for row in found.rows):
        raise fault(
            "No levels were found in this table. Head its columns or its rows with them, such as "
            "“4, 3, 2, 1” or “Excellent, Good, Fair, Poor”, and name the criteria in words."
        )
    if len(found.rows) == 1 and not found.rows[0].name:
        found.rows[0].name = UNNAMED
    found.unused += lines
    blank = [row.name for row in found.rows if _is_blank(row)]
    # Such rows head groups of criteria.
    if (
        _is_blank(found.rows[0])
        and not _is_blank(found.rows[-1])
        and (blank[1:] or blank[0].isupper())
    ):
        found.unused += blank
        found.rows = [row for row in found.rows if not _is_blank(row)]
    return found


def _is_blank(row: Row) -> bool:
    is_bare = not any(text or heading.has_unit for heading, text in row.levels)
    return is_bare and not (row.weight or row.scale)


def _is_a_value(cell: str) -> bool:
    return bool(own_points(cell) or weight_in(cell) or scale_in(cell))


def _name_above(header: Header) -> str:
    """For a row of descriptors alone: what its header's corner says."""
    return "" if is_corner(header.corner) else header.corner


def _row(name: str, cells: Cells, header: Header) -> Row:
    row, free = Row.named(name), []
    row.best = BEST_FIRST if BEST_FIRST in header.corner else ""
    # One heading, such as Canvas's "Ratings", may stand over several cells.
    is_spread = "levels" in header.sides.values() and any(cells[max(header.sides) + 1 :])
    sides = {} if is_spread and not header.levels else header.sides
    for at, cell in enumerate(cells):
        side = sides.get(at, "")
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
        row.levels = _own_levels(row.name, kept) or kept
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


def _own_levels(name: str, described: Sequence[tuple[Heading, str]]) -> list[tuple[Heading, str]]:
    """Where every cell carries its own points, they count, under the header's names."""
    filled = [(heading, own_points(cell)) for heading, cell in described if cell]
    own = [(a, *found) for a, found in filled if found]
    if len(own) < max(len(filled), 2):
        return []
    # Numbers that grow as the levels get worse count errors.
    (first, start, _), (last, end, _) = own[0], own[-1]
    way = direction([a.name for a, _, _ in own]) or last.low - first.low
    if way * (end.low - start.low) < 0 and not any(b.has_unit for _, b, _ in own):
        return []
    is_bare = not any(b.has_unit or text for _, b, text in own)
    if is_bare and any(a.is_numbered and (a.low, a.high) != (b.low, b.high) for a, b, _ in own):
        raise fault(
            f"The row {shown(name)} has bare numbers under numbered levels. Say what they are, as "
            f"in “{own[0][1].text} points” or “{own[0][1].text} sources”."
        )
    return [
        (b._replace(name=b.name or a.name, has_unit=True), descriptor) for a, b, descriptor in own
    ]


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
