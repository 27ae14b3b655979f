"""Files for the teacher, written at each request so that they hold the latest marks."""

import re
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse

from aesfeat import workflows
from aesfeat.server.desk.documents import Card, Issued, Outcome
from aesfeat.server.desk.forms import Assignment, SavedModel
from aesfeat.server.desk.store import Folder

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


def attached(content: bytes, folder: Folder, name: str) -> Response:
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
        return attached(path.read_bytes().decode().encode("utf-8-sig"), folder, path.name)


@router.get("/assignments/{key}/download/feedback.zip")
def feedback_files(folder: Assignment) -> Response:
    with folder.scratch() as scratch, going_out(folder) as marks:
        marks.write_feedback(pages := scratch / "feedback")
        return attached(_zipped(pages, scratch), folder, "feedback.zip")


@router.get("/assignments/{key}/download/feedback.html")
def feedback_to_print(folder: Assignment) -> Response:
    with folder.scratch() as scratch, going_out(folder) as marks:
        page = marks.write_feedback(scratch / "feedback")
        return HTMLResponse(page.read_bytes(), headers=STATIC_PAGE)


@router.get("/assignments/{key}/download/report.html")
def report(folder: Assignment) -> Response:
    path = folder.path / folder.get(Outcome).run / "report.html"
    return HTMLResponse(path.read_bytes(), headers=STATIC_PAGE)


@router.get("/models/{key}/model.zip")
def model_files(model: SavedModel) -> Response:
    with model.scratch() as scratch:
        return attached(_zipped(model.path / "model", scratch), model, "model.zip")
