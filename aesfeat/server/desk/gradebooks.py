"""The teacher's gradebook: taking it in, its table of points, and its filled copy."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from fastapi import APIRouter, Response
from starlette.datastructures import UploadFile

from aesfeat import AesfeatError, Context, workflows
from aesfeat.server.desk.documents import Card, Essays, Gradebook, Issued
from aesfeat.server.desk.downloads import attached, going_out
from aesfeat.server.desk.forms import (
    LABELS,
    Answer,
    Assignment,
    Form,
    beside_fields,
    go,
    saved_as,
    without_path,
)
from aesfeat.server.desk.store import Folder
from aesfeat.support.files import make_private_folder

UNNAMED = "This file has several assignments. Choose the one that these essays are for."
GRADEBOOK_LABELS = LABELS | {"id_col": f"{LABELS['id_col']} in a new assignment"}
FIELDS = {"assignment": "column", "points": ""}
router = APIRouter()


@dataclass
class Standing:
    """How far the gradebook can be filled. `question` is what the teacher has yet to settle."""

    assignments: list[str] = field(default_factory=list)
    column: workflows.Column | None = None
    table: dict[str, str] = field(default_factory=dict)
    is_own_table: bool = False
    is_of_ends: bool = False
    question: str = ""
    filled: workflows.Filled | None = None
    content: bytes = b""
    notes: list[str] = field(default_factory=list)


def standing_of(folder: Folder, marks: workflows.Marks, given: Gradebook) -> Standing:
    """A stored file that cannot be filled must not cost the teacher the rest of the page."""
    file, standing = folder.path / given.file, Standing()
    try:
        with Context(None, options={}) as context:  # The page has its own advice beside these.
            _fill(folder, marks, given, standing)
        standing.notes = [without_path(notice, file.parent) for notice in context.notices]
    except AesfeatError as error:
        standing.question = without_path(error, file.parent)
    return standing


def _fill(folder: Folder, marks: workflows.Marks, given: Gradebook, standing: Standing) -> None:
    book = workflows.Gradebook(folder.path / given.file, given.column)
    standing.assignments = book.assignments
    standing.column = _column(book)
    scale, sent = marks.rubric.mark_scale, (folder.find(Issued) or Issued()).cells
    usual = book.usual_points(scale)
    is_own = given.out_of == book.column.out_of and given.points.keys() == usual.keys()
    standing.table, standing.is_own_table = given.points if is_own else usual, is_own
    standing.is_of_ends = len(usual) < scale.point_count
    with folder.scratch() as scratch:
        copy, points = scratch / "gradebook.csv", given.points if is_own else None
        earlier = sent.get(book.column.title, {})
        # A mark that was sent moves only at the teacher's wish, or with a new draft.
        totals = marks.totals(adopted=earlier.keys() - folder.get(Essays).drafts)
        standing.filled = book.fill(totals, copy, marks.feedback, points, earlier)
        standing.content = copy.read_bytes()


def _column(book: workflows.Gradebook) -> workflows.Column:
    if book.assignment is None and len(book.assignments) > 1:
        # The blank comes first, so that no assignment is chosen for the teacher.
        raise workflows.Question(UNNAMED, "assignment", ["", *book.assignments])
    return book.column


@contextmanager
def _opened(
    folder: Folder, given: Gradebook, field: str = "files"
) -> Iterator[workflows.Gradebook]:
    """For a form, whose errors go beside its fields."""
    file = folder.path / given.file
    with Context(None, options=GRADEBOOK_LABELS), beside_fields(FIELDS, file.parent, field):
        yield workflows.Gradebook(file, given.column)


def take(folder: Folder, upload: UploadFile, field: str) -> None:
    """In place of any earlier one, if it lists this class. Its column can be chosen later."""
    place = folder.path / f"gradebook-{secrets.token_hex(4)}"
    make_private_folder(place)
    given = folder.find(Gradebook) or Gradebook(file="", column=None)
    given.file = saved_as(upload, place).relative_to(folder.path).as_posix()
    try:
        with _opened(folder, given, field) as book:
            book.roster(folder.classroom().essays)
            given.column = given.column if given.column in book.assignments else None
    except AesfeatError:
        shutil.rmtree(place)
        raise
    folder.put(given)
    for earlier in set(folder.path.glob("gradebook-*")) - {place}:
        shutil.rmtree(earlier)


@router.post("/assignments/{key}/gradebook")
def take_gradebook(folder: Assignment, form: Form, then: str = "download") -> Answer:
    if len(form.files()) != 1:
        raise AesfeatError("Choose the gradebook that your platform exports.", option="files")
    take(folder, form.files()[0], "files")
    return go(folder, "essays" if then == "essays" else "download")


@router.post("/assignments/{key}/gradebook/column")
def choose_column(folder: Assignment, form: Form) -> Answer:
    given = folder.get(Gradebook)
    given.column = form.fields.get("column") or None
    with _opened(folder, given) as book:
        _column(book)
    folder.put(given)
    return go(folder, "download")


@router.post("/assignments/{key}/gradebook/points")
def set_points(folder: Assignment, form: Form) -> Answer:
    """The fields are numbered as the table's rows are. `reset` brings the default back."""
    given, scale = folder.get(Gradebook), folder.get(Card).rubric.mark_scale
    with _opened(folder, given) as book:
        given.points, given.out_of = {}, _column(book).out_of
        if "reset" not in form.fields:
            levels = enumerate(book.usual_points(scale), 1)
            given.points = {level: form.fields.get(f"mark-{row}", "") for row, level in levels}
            book.check_points(scale, given.points)
    folder.put(given)
    return go(folder, "download") if form.fields.keys() & {"save", "reset"} else {"saved": ""}


@router.get("/assignments/{key}/download/gradebook.csv")
def gradebook(folder: Assignment) -> Response:
    with going_out(folder) as marks:
        standing = standing_of(folder, marks, folder.get(Gradebook))
        if not (standing.filled and standing.column):
            raise AesfeatError(standing.question)
        issued = folder.find(Issued) or Issued()
        issued.cells.setdefault(standing.column.title, {}).update(standing.filled.written)
        folder.put(issued)
    return attached(standing.content, folder, "gradebook.csv")
