"""The teacher's gradebook: its file, its column and its table of points, and the filled copy."""

from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from aesfeat import AesfeatError, Scale
from aesfeat.corpora.platforms.gradebooks import (
    Column,
    GradebookFile,
    match_students,
    read_gradebook,
)
from aesfeat.outputs.gradebook import Filled, counting, fill_gradebook
from aesfeat.outputs.points import default_table
from aesfeat.server.desk.marks import Marks
from aesfeat.server.desk.store import Gradebook
from aesfeat.server.desk.wording import GRADEBOOK_FIELDS, FieldError, for_the_page
from aesfeat.support.context import quietly

UNNAMED = "This file has several assignments. Choose the one that these essays are for."


@dataclass
class Standing:
    """How far the gradebook can be filled. `question` is what the teacher has yet to settle."""

    assignments: list[str] = field(default_factory=list)
    column: Column | None = None
    table: dict[str, str] = field(default_factory=dict)
    is_own_table: bool = False
    is_of_ends: bool = False
    question: str = ""
    filled: Filled | None = None
    content: bytes = b""
    notes: list[str] = field(default_factory=list)


def standing_of(marks: Marks, given: Gradebook) -> Standing:
    """A stored file that cannot be filled must not cost the teacher the rest of the page."""
    file, standing = marks.folder.path / given.file, Standing()
    try:
        with quietly() as context:
            _fill(marks, given, read_gradebook(file), standing)
        standing.notes = [for_the_page(notice, file.parent) for notice in context.notices]
    except AesfeatError as error:
        standing.question = for_the_page(error, file.parent, {})
    return standing


def _fill(marks: Marks, given: Gradebook, book: GradebookFile, standing: Standing) -> None:
    standing.assignments = list(book.assignments.values())
    if given.column is None and len(standing.assignments) > 1:
        raise AesfeatError(UNNAMED)
    column = standing.column = book.column(given.column)
    own = given.points if given.out_of == column.out_of else {}
    if scale := lone_scale(marks):
        standing.table, standing.is_own_table = own or default_table(scale, column), bool(own)
        standing.is_of_ends = len(standing.table) < scale.point_count
    comments = {row.essay.id: row.feedback.comment for row in marks.rows}
    with TemporaryDirectory(dir=marks.folder.path) as scratch:
        copy = Path(scratch) / "gradebook.csv"
        standing.filled = fill_gradebook(
            marks.results(), book, copy, given.column, comments, own or None
        )
        standing.content = copy.read_bytes()


def lone_scale(marks: Marks) -> Scale | None:
    """A table needs one, which traits on different scales lack."""
    first, *others = set(counting(marks.scales))
    return None if others else first


def check_file(marks: Marks, given: Gradebook) -> None:
    file = marks.folder.path / given.file
    try:
        book = read_gradebook(file)
        match_students(book, marks.corpus)
        titles = list(book.assignments.values())
        if len(titles) > 1 and not given.column:
            # The blank comes first, so that no assignment is chosen for the teacher.
            raise FieldError("column", UNNAMED, ["", *titles])
        book.column(given.column)
    except AesfeatError as error:
        raise FieldError.of(error, file.parent, GRADEBOOK_FIELDS) from error
