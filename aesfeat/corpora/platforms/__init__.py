"""Learning platforms and survey tools. Their layouts are described apart from the rules for all."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from aesfeat.corpora.formats.cells import mark_out_of
from aesfeat.corpora.formats.table import Table, grouped
from aesfeat.corpora.platforms import canvas, forms, grade_columns, listings, moodle, qualtrics
from aesfeat.corpora.platforms.layouts import Export, Gradebook
from aesfeat.corpora.platforms.roster import match
from aesfeat.support.messages import first_few, notice, option, shown


def find_export(table: Table, text_col: str | None = None) -> Export | None:
    """The table's layout, if it is a platform's. Rows that are no answers leave the table."""
    by_column = (platform.export(table) for platform in (qualtrics, canvas, moodle, forms))
    return listings.export(table, text_col) or next(filter(None, by_column), None)


def find_gradebook(table: Table) -> Gradebook | None:
    return moodle.gradebook(table) or canvas.gradebook(table) or grade_columns.gradebook(table)


def as_ratings(sheet: Table, ids: Sequence[str], names: Mapping[str, str]) -> Table:
    """A gradebook as the essays' IDs and ratings such as 4 / 6. Canvas's only loses its totals.

    `names` are the writers', by ID. A group's essay gets its members' mark.
    """
    if not ((book := moodle.gradebook(sheet) or grade_columns.gradebook(sheet)) and book.out_of):
        return canvas.without_totals(sheet)
    matches = match(sheet, book, ids, names if any(book.groups or ()) or not book.groups else {})
    claims = grouped((row, essay_id) for essay_id, rows in matches.rows.items() for row in rows)
    # Any other row keeps the platform's ID, unless that is an essay's which is not this student's.
    taken = {essay_id.rpartition("/")[2] for essay_id in ids}
    students = {
        row: claims[row][0] if len(claims[row]) == 1 else own
        for row, own in book.students.items()
        if claims[row] or own not in taken
    }
    titles = ["rating"] if len(book.out_of) == 1 else list(book.titles.values())
    if len(titles) > 1:
        notice(
            f"{sheet.name} has the marks of {first_few(map(shown, titles), 12)}.",
            f"Name the essays' own with {option('target')}.",
        )
    marks = [[_rating(book, at, cell) for cell in sheet.cells_at(at)] for at in book.out_of]
    rows = [[student, *(own[row] for own in marks)] for row, student in students.items()]
    positions = [sheet.positions[row] for row in students]
    return replace(sheet, columns=["id", *titles], rows=rows, positions=positions)


def _rating(book: Gradebook, column: int, cell: str) -> str:
    # A mark beside words, as in Needs Grading (4), is an earlier attempt's.
    is_waiting = book.unmarked and re.fullmatch(r"\D{4,40}\(.*\)", cell)
    rating = mark_out_of(cell, book.out_of[column])
    return "" if is_waiting or rating.startswith(" /") else rating
