"""The ways in which teachers lay out a table, each turned into the usual one.

That has a header with the levels, and under it a row for each criterion, with its name first.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile, zip_longest

from aesfeat.corpora.ladders import is_level
from aesfeat.corpora.rubric.cells import are_levels, heading_in
from aesfeat.corpora.rubric.headers import (
    Cells,
    has_levels,
    is_corner,
    names_criteria,
    side_of,
)

Rows = Sequence[Cells]
HEADER_ROWS = 3


def in_usual_shape(rows: Rows) -> tuple[Rows, str]:
    """With a sentence on how it was laid out."""
    if single := _single_point(rows):
        return single, "It describes only the standard, which an essay may also miss or exceed."
    rows = _names_first(rows)
    table = [cells for cells in rows if len(cells) > 1]
    above = list(takewhile(lambda cells: len(cells) == 1, rows))
    below = [cells for cells in rows[len(above) :] if len(cells) == 1]
    if table and (gathered := _gathered(table)):
        return [*above, *gathered, *below], "Each row of the table is one level of a criterion."
    if table and _runs_down(table):
        layout = "The levels run down the table, and each column is a criterion."
        return [*above, *_turned(table), *below], layout
    return _with_points_inside(list(_with_corners(rows))), "Each row of the table is a criterion."


def _single_point(rows: Rows) -> Rows:
    """Such a rubric has its standards in the middle, and room for comments on either side."""
    table = [cells for cells in rows if len(cells) > 1]
    body = table[1:]
    is_flanked = all(cells[1] and not any([cells[0], *cells[2:]]) for cells in body)
    if not (body and is_flanked and len(table[0]) == 3 and all(table[0])):
        return []
    parts = (re.split(r":\s|\n|\s[-–—]\s", cells[1], maxsplit=1) for cells in body)
    return [
        *(cells for cells in rows if len(cells) == 1),
        ["Criterion", "Not yet", "Meets standard", "Exceeds"],
        *([own[0].rstrip("."), "", own[-1], ""] for own in parts),
    ]


def _names_first(rows: Rows) -> Rows:
    """Columns before "Criterion" number or group the rows, or hold their weights."""
    header = next((cells for cells in rows if any(map(names_criteria, cells[1:HEADER_ROWS]))), None)
    if not header or len(header) < HEADER_ROWS:
        return rows
    at = max(at for at, cell in enumerate(header[:HEADER_ROWS]) if names_criteria(cell))
    kept = [c for c in range(at) if side_of(header[c]) in ("weight", "points")]
    if not has_levels(header[at:]):
        return rows
    return [
        [*row[at:], *[""] * (len(header) - len(row)), *(row[c] for c in kept)] if row[at:] else row
        for row in rows
    ]


def _gathered(table: Rows) -> Rows:
    """From a table such as "Criterion, Level, Points, Description", whose names come again."""
    header, *body = ([*cells, *[""] * (len(table[0]) - len(cells))] for cells in table)
    kinds = [side_of(cell) for cell in header]
    named = [at for at, kind in enumerate(kinds) if kind in ("levels", "points", "blank")][:2]
    if not (names_criteria(header[0]) and named and "about" in kinds):
        return []
    levels: dict[str, list[tuple[str, str]]] = {}
    name = ""
    for cells in body:
        name, heading = cells[0] or name, " ".join(cells[at] for at in named)
        levels.setdefault(name, []).append((heading, cells[kinds.index("about")]))
    if len(levels) == len(body):
        return []
    pairs = (
        (["Criterion", *(h for h, _ in own)], [name, *(d for _, d in own)])
        for name, own in levels.items()
    )
    return [cells for pair in pairs for cells in pair]


def _runs_down(table: Rows) -> bool:
    if any(has_levels(cells) for cells in table[:HEADER_ROWS] if side_of(cells[0]) != "weight"):
        return False
    first_column = [cells[0] for cells in table if not is_corner(cells[0])]
    down = [heading_in(cell) for cell in first_column]
    if side_of(table[0][0]) == "levels" and all(down):
        return True
    # "1. Ideas" and "2. Style" are numbered criteria.
    listed = [h._replace(is_numbered=False) for h in down if h and re.match(r"\d\d?[.)] ", h.text)]
    return (are_levels(down) or are_levels(down[1:])) and (not listed or are_levels(listed))


def _turned(table: Rows) -> Rows:
    first = heading_in(table[0][0])
    is_headless = first and (first.is_numbered or is_level(first.name))
    turned = [
        list(cells) for cells in zip_longest(*([[""]] if is_headless else []), *table, fillvalue="")
    ]
    if side_of(turned[-1][0]) == "about" or names_criteria(turned[-1][0]):
        turned[-1][0] = ""
    turned[0][0] = ""
    return turned


def _with_corners(rows: Rows) -> Iterator[Cells]:
    """A header's empty first cell is lost in copying, and one criterion's table may have none."""
    is_lone, skipped = sum(len(cells) > 1 for cells in rows) == 2, set[int]()
    for at, cells in enumerate(rows):
        if at in skipped:
            continue
        # A line above the header may name the criterion.
        start = at + (len(cells) == 1)
        header, below = [*rows[start : start + 2], (), ()][:2]
        first = heading_in(header[0]) if len(header) > 1 else None
        is_a_level = first and (
            is_level(first.name) or (first.is_numbered and not is_corner(header[0]))
        )
        if not (is_a_level and has_levels(["", *header])):
            yield cells
        elif len(below) == len(header) and (is_lone or len(cells) == 1):
            yield from [cells] if is_lone and len(cells) == 1 else []
            yield ["" if is_lone else cells[0], *header]
            yield ["", *below]
            skipped |= {start, start + 1}
        else:
            yield ["", *cells] if cells is header and len(below) > len(header) else cells


def _with_points_inside(rows: Rows) -> Rows:
    """Where a row of points follows each row of descriptors, each cell gets its own."""

    def is_of_points(cells: Cells) -> bool:
        found = [heading_in(cell) for cell in cells[1:] if cell]
        is_bare = all(heading and heading.is_numbered and not heading.name for heading in found)
        return (not cells[0] or is_corner(cells[0])) and is_bare and are_levels(found)

    table = [cells for cells in rows if len(cells) > 1]
    if len(table) < HEADER_ROWS or not is_of_points(table[-1]):
        return rows
    merged: list[Cells] = []
    for cells in rows:
        if merged and len(merged[-1]) > 1 and is_of_points(cells) and not has_levels(merged[-1]):
            pairs = zip_longest(cells[1:], merged[-1][1:], fillvalue="")
            merged[-1] = [merged[-1][0], *(f"{points}\n{text}".strip() for points, text in pairs)]
        else:
            merged.append(cells)
    return merged
