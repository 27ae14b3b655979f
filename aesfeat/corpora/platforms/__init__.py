"""Learning platforms and survey tools. Each has a module that knows its layouts, and no more."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from aesfeat.corpora.formats.document import DOCUMENT_SUFFIXES
from aesfeat.corpora.formats.files import Member
from aesfeat.corpora.formats.table import Table
from aesfeat.corpora.platforms import canvas, forms, moodle, qualtrics
from aesfeat.corpora.platforms.layouts import Export, Gradebook, Submission


def find_submissions(members: Sequence[Member]) -> tuple[str, list[Submission]]:
    """The platform that named most of the documents, and the files that students handed in."""
    visible = [member for member in members if not member.is_hidden]
    documents = sum(member.path.suffix.lower() in DOCUMENT_SUFFIXES for member in visible)
    for platform in (moodle, canvas):
        if (found := platform.submissions(visible)) and 2 * len(found) > documents:
            return platform.NAME, found
    return "", []


def find_export(table: Table) -> Export | None:
    """The table's layout, if it is a platform's. Rows that are no answers leave the table."""
    return next(filter(None, (p.export(table) for p in (qualtrics, canvas, moodle, forms))), None)


def find_gradebook(table: Table) -> Gradebook | None:
    return moodle.gradebook(table) or canvas.gradebook(table)


def as_ratings(sheet: Table, names: Mapping[str, str] | None = None) -> Table:
    """Moodle's worksheet as IDs and ratings such as 4 / 6. Canvas's gradebook loses its totals.

    By the `names` of the essays' writers, a group's essay gets its members' mark.
    """
    if not ((book := moodle.gradebook(sheet)) and book.out_of):
        return canvas.without_totals(sheet)
    ((column, out_of),) = book.out_of.items()
    marks, ending = sheet.cells_at(column), f" / {out_of}" if out_of and "<" not in out_of else ""
    others = moodle.rows_despite_number(book, names) if names and any(book.groups or ()) else {}
    taken = {essay_id.rpartition("/")[2] for essay_id in others}
    grouped = {row: essay_id for essay_id, rows in others.items() for row in rows}
    ids = {row: number for row, number in book.students.items() if number not in taken} | grouped
    rows = [[essay_id, marks[row] and marks[row] + ending] for row, essay_id in ids.items()]
    positions = [sheet.positions[row] for row in ids]
    return replace(sheet, columns=["id", "rating"], rows=rows, positions=positions)
