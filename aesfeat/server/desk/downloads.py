"""Files for the teacher, written at each request so that they hold the latest scores."""

import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse

import aesfeat
from aesfeat.corpora.platforms.gradebooks import read_gradebook
from aesfeat.outputs.feedback import ALL
from aesfeat.outputs.points import default_table, own_table
from aesfeat.outputs.run_files import write_scores
from aesfeat.server.desk.gradebook import check_file, lone_scale, standing_of
from aesfeat.server.desk.intake import saved_as
from aesfeat.server.desk.marks import Marks
from aesfeat.server.desk.requests import Assignment, Form, SavedModel, go
from aesfeat.server.desk.store import Card, Folder, Gradebook, Outcome
from aesfeat.server.desk.wording import FieldError
from aesfeat.server.errors import Refusal
from aesfeat.support.files import make_private_folder

router = APIRouter()
# The library's pages carry their own styles and pictures, and run nothing.
STATIC_PAGE = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"
    )
}


@contextmanager
def _scratch(folder: Folder) -> Iterator[Path]:
    """Within the folder, where a deletion finds whatever a kill has left."""
    with TemporaryDirectory(dir=folder.path) as name:
        yield Path(name)


def _attached(content: bytes, folder: Folder, name: str) -> Response:
    title = " ".join(re.findall(r"\w+", folder.get(Card).title))[:60]
    disposition = (
        f"attachment; filename={name}; filename*=utf-8''{quote(f'{title} {name}'.strip())}"
    )
    kind = "text/csv" if name.endswith(".csv") else "application/zip"
    return Response(content, media_type=kind, headers={"Content-Disposition": disposition})


def _zipped(source: Path, scratch: Path) -> bytes:
    return Path(shutil.make_archive(str(scratch / "packed"), "zip", source)).read_bytes()


@contextmanager
def _feedback(folder: Folder) -> Iterator[Path]:
    with _scratch(folder) as scratch:
        aesfeat.write_feedback([row.feedback for row in Marks(folder).rows], scratch / "feedback")
        yield scratch / "feedback"


@router.get("/assignments/{key}/download/scores.csv")
def scores(folder: Assignment) -> Response:
    with _scratch(folder) as scratch:
        write_scores(Marks(folder).results(), path := scratch / "scores.csv")
        # The mark tells Excel that names are in UTF-8.
        return _attached(path.read_bytes().decode().encode("utf-8-sig"), folder, path.name)


@router.get("/assignments/{key}/download/feedback.zip")
def feedback_files(folder: Assignment) -> Response:
    with _feedback(folder) as pages:
        return _attached(_zipped(pages, pages.parent), folder, "feedback.zip")


@router.get("/assignments/{key}/download/feedback.html")
def feedback_to_print(folder: Assignment) -> Response:
    with _feedback(folder) as pages:
        return HTMLResponse((pages / ALL).read_bytes(), headers=STATIC_PAGE)


@router.get("/assignments/{key}/download/report.html")
def report(folder: Assignment) -> Response:
    path = folder.path / folder.get(Outcome).run / "report.html"
    return HTMLResponse(path.read_bytes(), headers=STATIC_PAGE)


@router.get("/models/{key}/model.zip")
def model_files(model: SavedModel) -> Response:
    with _scratch(model) as scratch:
        return _attached(_zipped(model.path / "model", scratch), model, "model.zip")


@router.post("/assignments/{key}/gradebook")
def take_gradebook(folder: Assignment, form: Form) -> dict[str, str]:
    if len(form.files) != 1:
        raise FieldError("files", "Choose Moodle’s grading worksheet or Canvas’s gradebook export.")
    marks, place = Marks(folder), folder.path / f"gradebook-{secrets.token_hex(4)}"
    make_private_folder(place)
    file = saved_as(form.files[0], place).relative_to(folder.path).as_posix()
    given = folder.find(Gradebook) or Gradebook(file=file, column=None)
    given.file, given.column = file, form.fields.get("column") or None
    try:
        check_file(marks, given)
    except FieldError:
        shutil.rmtree(place)
        raise
    folder.put(given)
    for earlier in set(folder.path.glob("gradebook-*")) - {place}:
        shutil.rmtree(earlier)
    return go(folder, "download")


@router.post("/assignments/{key}/gradebook/column")
def choose_column(folder: Assignment, form: Form) -> dict[str, str]:
    given = folder.get(Gradebook)
    given.column = form.fields.get("column") or None
    check_file(Marks(folder), given)
    folder.put(given)
    return go(folder, "download")


@router.post("/assignments/{key}/gradebook/points")
def set_points(folder: Assignment, form: Form) -> dict[str, str]:
    """The fields are numbered as the table's rows are. `reset` brings the default back."""
    marks, given = Marks(folder), folder.get(Gradebook)
    column = read_gradebook(folder.path / given.file).column(given.column)
    given.points, given.out_of = {}, column.out_of
    if "reset" not in form.fields and (scale := lone_scale(marks)):
        levels = enumerate(default_table(scale, column), 1)
        given.points = {level: form.fields.get(f"mark-{row}", "") for row, level in levels}
        try:
            own_table(scale, column, given.points)
        except aesfeat.AesfeatError as error:
            raise FieldError("", str(error).replace("--points", "this table")) from error
    folder.put(given)
    return go(folder, "download")


@router.get("/assignments/{key}/download/gradebook.csv")
def gradebook(folder: Assignment) -> Response:
    standing = standing_of(Marks(folder), folder.get(Gradebook))
    if standing.question:
        raise Refusal(422, standing.question)
    return _attached(standing.content, folder, "gradebook.csv")
