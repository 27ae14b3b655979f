"""What the routes take from a request, and the addresses that they give."""

from collections.abc import AsyncIterator, Sequence
from typing import Annotated, NamedTuple, TypeVar

from fastapi import Depends, Request
from starlette.datastructures import UploadFile

from aesfeat.server.desk.store import Folder, Missing

MOST_FILES = 5000
Item = TypeVar("Item")


class Posted(NamedTuple):
    fields: dict[str, str]
    files: list[UploadFile]


async def _posted(request: Request) -> AsyncIterator[Posted]:
    async with request.form(max_files=MOST_FILES) as form:
        fields = {name: value.strip() for name, value in form.items() if isinstance(value, str)}
        files = [value for value in form.getlist("files") if isinstance(value, UploadFile)]
        yield Posted(fields, [file for file in files if file.filename])


def _assignment(request: Request, key: str) -> Folder:
    return request.app.state.assignments[key]


def _model(request: Request, key: str) -> Folder:
    return request.app.state.models[key]


def numbered(items: Sequence[Item], number: int) -> Item:
    """Addresses count from 1, so that no name or ID is ever in one."""
    if not 1 <= number <= len(items):
        raise Missing
    return items[number - 1]


def address(folder: Folder, step: str = "") -> str:
    return f"/assignments/{folder.key}/{step}".rstrip("/")


def go(folder: Folder, step: str = "") -> dict[str, str]:
    """A form's answer that sends the browser on."""
    return {"go": address(folder, step)}


Form = Annotated[Posted, Depends(_posted)]
Assignment = Annotated[Folder, Depends(_assignment)]
SavedModel = Annotated[Folder, Depends(_model)]
