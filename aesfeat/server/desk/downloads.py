"""Files for the teacher, written at each request so that they hold the latest marks."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import PurePath
from urllib.parse import quote

from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse

from aesfeat import workflows
from aesfeat.server.desk.documents import Card, Issued, Outcome
from aesfeat.server.desk.forms import Assignment, EssayId
from aesfeat.server.desk.store import Folder, Missing

KINDS = {
    ".csv": "text/csv",
    ".html": "text/html",
    ".json": "application/json",
    ".zip": "application/zip",
}
# The library's pages carry their own styles and pictures, and run nothing.
STATIC_PAGE = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"
    )
}


router = APIRouter()


@contextmanager
def going_out(folder: Folder, only: Collection[str] = ()) -> Iterator[workflows.Marks]:
    """The marks, of the class or `only` of some. From now on no scoring changes them unasked."""
    with folder.together():
        yield (marks := folder.marks())
        issued = folder.find(Issued) or Issued()
        for target, own in marks.released.items():
            issued.marks.setdefault(target, {}).update({i: own[i] for i in only or own if i in own})
        folder.put(issued)


def attached(content: bytes, folder: Folder, name: str, own_name: str = "") -> Response:
    """It is saved under the assignment's title and `name`, unless it has its `own_name`."""
    title = " ".join(re.findall(r"\w+", folder.get(Card).title))[:60]
    saved_as = quote(own_name or f"{title} {name}".strip(), safe="")
    headers = {"Content-Disposition": f"attachment; filename={name}; filename*=utf-8''{saved_as}"}
    return Response(content, media_type=KINDS[PurePath(name).suffix], headers=headers)


def _handouts(folder: Folder, only: Collection[str] = ()) -> workflows.Handouts:
    with going_out(folder, only) as marks:
        return marks.handouts(folder.get(Card).title)


@router.get("/assignments/{key}/download/marks.csv")
def marks_for_the_teacher(folder: Assignment) -> Response:
    return attached(_handouts(folder).marks_csv(), folder, "marks.csv")


@router.get("/assignments/{key}/download/scores.csv")
def scores(folder: Assignment) -> Response:
    with going_out(folder) as marks, folder.scratch() as scratch:
        marks.write_scores(path := scratch / "scores.csv")
        # A byte order mark tells Excel that names are in UTF-8.
        return attached(path.read_bytes().decode().encode("utf-8-sig"), folder, path.name)


@router.get("/assignments/{key}/download/feedback.zip")
def feedback_files(folder: Assignment) -> Response:
    return attached(_handouts(folder).zipped(), folder, "feedback.zip")


@router.get("/assignments/{key}/download/feedback.html")
def feedback_to_print(folder: Assignment) -> Response:
    return HTMLResponse(_handouts(folder).to_print(), headers=STATIC_PAGE)


@router.get("/assignments/{key}/download/students/{number}")
def one_students_page(folder: Assignment, essay: EssayId, save: bool = False) -> Response:
    if essay not in folder.classroom().essays.ids:
        raise Missing
    page = (handouts := _handouts(folder, [essay])).page(essay)
    if save:
        return attached(page.encode(), folder, "feedback.html", handouts.file_name(essay))
    return HTMLResponse(page, headers=STATIC_PAGE)


@router.get("/assignments/{key}/download/class.html")
def what_the_class_needs(folder: Assignment) -> Response:
    page = folder.marks().handouts(folder.get(Card).title).class_page()
    return HTMLResponse(page, headers=STATIC_PAGE)


@router.get("/assignments/{key}/download/report.html")
def report(folder: Assignment) -> Response:
    path = folder.path / folder.get(Outcome).run / "report.html"
    return HTMLResponse(path.read_bytes(), headers=STATIC_PAGE)
