"""A rubric from whatever a teacher has, with an account of how it was read."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise

from aesfeat.corpora.corpus import UNNAMED
from aesfeat.corpora.rubric import Rubric
from aesfeat.corpora.rubric.bands import is_band, pairs_in, read_bands
from aesfeat.corpora.rubric.cells import NUMBER, fault, number
from aesfeat.corpora.rubric.grid import read_grid
from aesfeat.corpora.rubric.lines import read_lines, typed_scale, weights_last
from aesfeat.corpora.rubric.outline import as_table, read_outline
from aesfeat.corpora.rubric.rows import Found, Row, criteria_of
from aesfeat.corpora.rubric.sources import Rows, Source, rows_of
from aesfeat.corpora.scale import Scale
from aesfeat.support.messages import AesfeatError, first_few, shown

LONGEST_TITLE = 100
_TOTAL = re.compile(
    r"\W*(?:(?:grand |sub-? ?)?totals?(?: (?:score|points|marks))?(?: possible| earned)?|"
    r"(?:final|overall) (?:score|grade|mark)(?=\W*_))\b"
    r"[^a-z]*(?:(?:out of|points|pts|marks|x)[^a-z]*)*",
    re.IGNORECASE,
)
_STATED = re.compile(
    rf"(?:/ ?|out of )({NUMBER})|({NUMBER}) ?(?:points|pts|marks)|^({NUMBER})$", re.I | re.M
)
_TOTALS_ROW = re.compile(r"(?:rubric |raw )?(?:total|score|points)\b.{0,12}", re.IGNORECASE)
_MARKS_ROW = re.compile(r".{0,12}(?:grade|mark|percent|%|points).{0,12}", re.IGNORECASE)
_BANDS_HEADING = re.compile(
    r"(?:(?:totals?|scores?|points|grad(?:es?|ing)|marks?|percent\w*|letter|scale|conversion|table|"
    r"rubric|range|to)\b[ :]*|%)*",
    re.IGNORECASE,
)


def read_rubric(source: Source, scale: str = "", *, best: str = "", points: str = "") -> Rubric:
    """From pasted text, the `Path` of a document or a spreadsheet, or rows of cells.

    `scale` serves the criteria that have none, and `best` names the best of levels whose words do
    not show it. `points` is a table from totals to marks, such as "14-16 = A, 11-13 = B".
    """
    usual = typed_scale(scale, "scale") if scale.strip() else None
    rows, bands = _without_bands(rows_of(source))
    totals = [row for row in rows if _is_total(row)]
    found = _read([row for row in rows if row not in totals])
    if not found.rows and (totals or bands or not isinstance(source, str | list | tuple)):
        raise fault("No criteria were found in the rubric. Give it as a table, or one to a line.")
    stated = [x for row in totals if "sub" not in " ".join(row).lower() for x in _stated(row)]
    written = found.rows or ([Row(UNNAMED)] if usual else [])
    criteria = criteria_of(written, usual, best, stated[-1] if stated else None)
    titles = (line for line in found.above if len(line) <= LONGEST_TITLE and "__" not in line)
    rubric = Rubric(tuple(criteria), title := next(titles, ""))
    if not (found.layout or stated or any(row.weight for row in found.rows)):
        rubric = rubric.by_overall_row()
    _check_total(rubric, stated)
    notes = [found.layout, *_account(rubric, usual)]
    if points.strip() and criteria:
        rubric = rubric.with_points(points)
    elif bands:
        try:
            rubric = replace(rubric, bands=read_bands(bands, rubric.least, rubric.out_of))
            notes.append("Its table from totals to marks is used.")
        except AesfeatError as error:
            notes.append(f"{error} So that table is not used.")
    if unused := [line for line in found.above + found.unused if line != title]:
        notes.append(f"Not used: {first_few((shown(line, 40) for line in unused), 6)}.")
    return replace(rubric, notes=tuple(filter(None, notes)))


def _read(rows: Rows) -> Found:
    firsts = [row[0] for row in rows if len(row) > 1]
    is_an_outline = all(len(row) <= 2 for row in rows) and len(set(firsts)) < len(firsts)
    if is_an_outline and (outline := read_outline([": ".join(filter(None, row)) for row in rows])):
        return outline
    if firsts:
        # The only table may be a form for the student's name.
        is_a_form = all(not any(row[1:]) or "__" in "".join(row) for row in rows)
        outline = read_outline([row[0] for row in rows if len(row) == 1]) if is_a_form else None
        return outline or read_grid(rows)
    lines = weights_last([row[0] for row in rows])
    if table := as_table(lines):
        return read_grid(table)
    return read_outline(lines) or read_lines(lines)


def _is_total(row: Sequence[str]) -> bool:
    """With nothing beside it but numbers, blanks, or the heading of a table of marks."""
    first, *rest = (cell[:LONGEST_TITLE] for cell in row if cell)
    is_a_scale = re.search(r"\d ?[-–:] ?\d", first)
    return (
        bool(_TOTAL.fullmatch(first)) and not is_a_scale and all(len(c.split()) < 5 for c in rest)
    )


def _stated(row: Sequence[str]) -> list[float]:
    """What a row "Total" says that the rubric is out of. A sum of weights says nothing."""
    text = "\n".join(row).replace(":", "\n").replace("\n ", "\n")
    found = (number("".join(groups)) for groups in _STATED.findall(text))
    return [total for total in found if total > 1]


def _check_total(rubric: Rubric, stated: Sequence[float]) -> None:
    weights = sum(row.weight for row in rubric.criteria)
    if stated and not any(abs(x - own) < 0.01 for x in stated for own in (rubric.out_of, weights)):
        parts = " + ".join(f"{row.out_of:g}" for row in rubric.criteria)
        raise fault(
            f"The rubric’s total is given as {stated[-1]:g}, but its criteria add up to {parts} = "
            f"{rubric.out_of:g}. Give each one’s points beside its name, as in "
            "“Ideas (20 points)”, or take the total out."
        )


def _without_bands(rows: Rows) -> tuple[Rows, list[Sequence[str]]]:
    """The other rows, and the entries of any table from totals to marks."""
    for at, (upper, lower) in enumerate(pairwise(rows)):
        across = [pair for pair in zip(upper[1:], lower[1:], strict=False) if any(pair)]
        is_named = at and _TOTALS_ROW.fullmatch(upper[0]) and _MARKS_ROW.fullmatch(lower[0])
        if is_named and len(across) > 1 and all(map(is_band, across)):
            return rows[:at] + rows[at + 2 :], list(across)
    kept, bands = Rows(), list[Sequence[str]]()
    for is_of_bands, group in groupby(rows, key=lambda row: bool(_bands_in(row))):
        own = list(group)
        entries = [entry for row in own for entry in _bands_in(row)]
        if is_of_bands and len(entries) > 1:
            bands += entries
            if kept and all(map(_BANDS_HEADING.fullmatch, kept[-1])):
                kept.pop()
        else:
            kept += own
    return kept, bands


def _bands_in(row: Sequence[str]) -> list[Sequence[str]]:
    cells = [cell for cell in row if cell]
    if len(cells) > 1:
        return [cells] if is_band(cells) else []
    # A label may stand before them, as in "Grades: 14-16 = A, …".
    entries = pairs_in(re.sub(r"^[A-Za-z ]{4,30}: (?=.*=)", "", cells[0]))
    return list(entries) if all(map(is_band, entries)) else []


def _account(rubric: Rubric, usual: Scale | None) -> Iterator[str]:
    """What the rubric's own table would not show."""
    described = [row for row in rubric.criteria if row.levels]
    ends = {(row.scale.minimum, row.scale.maximum) for row in rubric.criteria}
    if usual and described and (usual.minimum, usual.maximum) not in ends:
        yield f"The rubric’s own levels are used, and not the scale {usual.in_words()}."
    for row in described:
        empty = [row.heading(level) for level in row.levels if not level.descriptor]
        if 0 < len(empty) < len(row.levels):
            yield f"{row.name} has no descriptor for {', '.join(empty)}, which can still be given."
    if len(rubric.counting) < len(rubric.criteria):
        yield f"Only {first_few(row.name for row in rubric.counting)} counts for the mark."
    if rubric.has_total:
        unnumbered = (r for r in rubric.counting if r.scale.levels)
        if any(not row.levels or row.levels[0].points is None for row in unnumbered):
            yield "In the total, levels that have no points count 1, 2, 3 and so on from the worst."
        yield f"The total runs from {round(rubric.least, 2):g} to {round(rubric.out_of, 2):g}."
