"""Files for the teacher, written at each request so that they hold the latest marks."""

import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse

from aesfeat import AesfeatError, Context, workflows
from aesfeat.server.desk.documents import Card, Gradebook, Outcome
from aesfeat.server.desk.forms import (
    LABELS,
    Assignment,
    Form,
    Posted,
    SavedModel,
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
# The library's pages carry their own styles and pictures, and run nothing.
STATIC_PAGE = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"
    )
}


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
    own = given.points if given.out_of == book.column.out_of else {}
    if scale := book.scale_of(folder.get(Card).rubric):
        standing.table, standing.is_own_table = own or book.usual_points(scale), bool(own)
        standing.is_of_ends = len(standing.table) < scale.point_count
    with folder.scratch() as scratch:
        copy = scratch / "gradebook.csv"
        standing.filled = book.fill(marks.results, copy, marks.feedback, own or None)
        standing.content = copy.read_bytes()


def _column(book: workflows.Gradebook) -> workflows.Column:
    if book.assignment is None and len(book.assignments) > 1:
        # The blank comes first, so that no assignment is chosen for the teacher.
        raise workflows.Question(UNNAMED, "assignment", ["", *book.assignments])
    return book.column


@contextmanager
def _opened(folder: Folder, given: Gradebook) -> Iterator[workflows.Gradebook]:
    """For a form, whose errors go beside its fields."""
    file = folder.path / given.file
    with Context(None, options=GRADEBOOK_LABELS), beside_fields(FIELDS, file.parent):
        yield workflows.Gradebook(file, given.column)


def _keep_if_usable(folder: Folder, given: Gradebook, form: Posted) -> None:
    given.column, essays = form.fields.get("column") or None, folder.classroom().essays
    with _opened(folder, given) as book:
        book.check_students(essays)
        _column(book)
    folder.put(given)


def _attached(content: bytes, folder: Folder, name: str) -> Response:
    title = " ".join(re.findall(r"\w+", folder.get(Card).title))[:60]
    disposition = (
        f"attachment; filename={name}; filename*=utf-8''{quote(f'{title} {name}'.strip())}"
    )
    kind = "text/csv" if name.endswith(".csv") else "application/zip"
    return Response(content, media_type=kind, headers={"Content-Disposition": disposition})


def _zipped(source: Path, scratch: Path) -> bytes:
    return Path(shutil.make_archive(str(scratch / "packed"), "zip", source)).read_bytes()


@router.get("/assignments/{key}/download/scores.csv")
def scores(folder: Assignment) -> Response:
    with folder.scratch() as scratch:
        folder.marks().write_scores(path := scratch / "scores.csv")
        # A byte order mark tells Excel that names are in UTF-8.
        return _attached(path.read_bytes().decode().encode("utf-8-sig"), folder, path.name)


@router.get("/assignments/{key}/download/feedback.zip")
def feedback_files(folder: Assignment) -> Response:
    with folder.scratch() as scratch:
        folder.marks().write_feedback(pages := scratch / "feedback")
        return _attached(_zipped(pages, scratch), folder, "feedback.zip")


@router.get("/assignments/{key}/download/feedback.html")
def feedback_to_print(folder: Assignment) -> Response:
    with folder.scratch() as scratch:
        page = folder.marks().write_feedback(scratch / "feedback")
        return HTMLResponse(page.read_bytes(), headers=STATIC_PAGE)


@router.get("/assignments/{key}/download/report.html")
def report(folder: Assignment) -> Response:
    path = folder.path / folder.get(Outcome).run / "report.html"
    return HTMLResponse(path.read_bytes(), headers=STATIC_PAGE)


@router.get("/models/{key}/model.zip")
def model_files(model: SavedModel) -> Response:
    with model.scratch() as scratch:
        return _attached(_zipped(model.path / "model", scratch), model, "model.zip")


@router.post("/assignments/{key}/gradebook")
def take_gradebook(folder: Assignment, form: Form) -> dict[str, str]:
    if len(form.files) != 1:
        message = "Choose Moodle’s grading worksheet or Canvas’s gradebook export."
        raise AesfeatError(message, option="files")
    place = folder.path / f"gradebook-{secrets.token_hex(4)}"
    make_private_folder(place)
    file = saved_as(form.files[0], place).relative_to(folder.path).as_posix()
    given = folder.find(Gradebook) or Gradebook(file=file, column=None)
    given.file = file
    try:
        _keep_if_usable(folder, given, form)
    except AesfeatError:
        shutil.rmtree(place)
        raise
    for earlier in set(folder.path.glob("gradebook-*")) - {place}:
        shutil.rmtree(earlier)
    return go(folder, "download")


@router.post("/assignments/{key}/gradebook/column")
def choose_column(folder: Assignment, form: Form) -> dict[str, str]:
    _keep_if_usable(folder, folder.get(Gradebook), form)
    return go(folder, "download")


@router.post("/assignments/{key}/gradebook/points")
def set_points(folder: Assignment, form: Form) -> dict[str, str]:
    """The fields are numbered as the table's rows are. `reset` brings the default back."""
    given, rubric = folder.get(Gradebook), folder.get(Card).rubric
    with _opened(folder, given) as book:
        given.points, given.out_of = {}, _column(book).out_of
        if "reset" not in form.fields and (scale := book.scale_of(rubric)):
            levels = enumerate(book.usual_points(scale), 1)
            given.points = {level: form.fields.get(f"mark-{row}", "") for row, level in levels}
            book.check_points(scale, given.points)
    folder.put(given)
    return go(folder, "download")


@router.get("/assignments/{key}/download/gradebook.csv")
def gradebook(folder: Assignment) -> Response:
    standing = standing_of(folder, folder.marks(), folder.get(Gradebook))
    if standing.question:
        raise AesfeatError(standing.question)
    return _attached(standing.content, folder, "gradebook.csv")
