"""What the routes take from a request, and how they answer a form or name its fields.

An error is shown beside the field that its `option` names.
"""

import os
import re
import shutil
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath
from typing import Annotated, NamedTuple, TypeVar

from fastapi import Depends, Request
from starlette.datastructures import UploadFile

from aesfeat import AesfeatError, workflows
from aesfeat.server.desk.documents import Essays
from aesfeat.server.desk.store import Folder, Missing
from aesfeat.support.files import PRIVATE_FILE
from aesfeat.support.messages import shorten

MOST_FILES, LONGEST_TITLE = 5000, 120
LABELS = {
    "text_col": "“Column of essays”",
    "id_col": "“Column of students”",
    "target": "“Column of your scores”",
    "scale": "“Scale”",
    "assignment": "“Assignment’s column”",
    "points": "the table of points",
    "rubric": "“Rubric”",
}
"""The options that the page has, as the library's messages name them."""
Item = TypeVar("Item")
Answer = dict[str, str]


@contextmanager
def beside_fields(fields: Mapping[str, str], folder: Path, files: str = "files") -> Iterator[None]:
    """An error goes to the field that stands for its option, or else to the `files` in `folder`."""
    try:
        yield
    except AesfeatError as error:
        field = fields.get(error.option or "", files)
        choices = error.choices if isinstance(error, workflows.Question) else None
        raise workflows.Question(without_path(error, folder), field, choices) from error


def without_path(message: object, folder: Path) -> str:
    """A teacher knows the files by their names, and not by where the server keeps them."""
    return str(message).replace(f"{folder}{os.sep}", "")


def saved_as(upload: UploadFile, folder: Path) -> Path:
    """Under enough of its own name for the readers and their messages."""
    name = re.sub(r"[^\w .()+,-]", "_", PureWindowsPath(upload.filename or "").name)
    name = name[-60:].strip(". ")
    path = folder / (name if name and not PureWindowsPath(name).is_reserved() else f"_{name}")
    path.touch(PRIVATE_FILE)
    with path.open("wb") as file:
        shutil.copyfileobj(upload.file, file)
    return path


class Posted(NamedTuple):
    fields: dict[str, str]
    uploads: dict[str, list[UploadFile]]

    def files(self, field: str = "files") -> list[UploadFile]:
        return self.uploads.get(field, [])


async def _posted(request: Request) -> AsyncIterator[Posted]:
    async with request.form(max_files=MOST_FILES) as form:
        fields = {name: value.strip() for name, value in form.items() if isinstance(value, str)}
        uploads: dict[str, list[UploadFile]] = {}
        for name, value in form.multi_items():
            if isinstance(value, UploadFile) and value.filename:
                uploads.setdefault(name, []).append(value)
        yield Posted(fields, uploads)


def _assignment(request: Request, key: str) -> Folder:
    return request.app.state.assignments[key]


def _model(request: Request, key: str) -> Folder:
    return request.app.state.models[key]


def title_in(form: Posted, otherwise: str) -> str:
    return shorten(form.fields.get("title") or otherwise, LONGEST_TITLE)


def numbered(items: Sequence[Item], number: int) -> Item:
    """Addresses count from 1, so that no name or ID is ever in one."""
    if not 1 <= number <= len(items):
        raise Missing
    return items[number - 1]


def _essay(folder: Annotated[Folder, Depends(_assignment)], number: int) -> str:
    return numbered(list(folder.get(Essays).texts), number)


def address(folder: Folder, step: str = "") -> str:
    return f"/assignments/{folder.key}/{step}".rstrip("/")


def go(folder: Folder, step: str = "") -> Answer:
    """A form's answer that sends the browser on."""
    return {"go": address(folder, step)}


Form = Annotated[Posted, Depends(_posted)]
Assignment = Annotated[Folder, Depends(_assignment)]
EssayId = Annotated[str, Depends(_essay)]
SavedModel = Annotated[Folder, Depends(_model)]
