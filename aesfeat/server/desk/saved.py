"""What outlasts an assignment: its rubric with what was learned, to use again or to pass on."""

import json
import shutil
from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel

from aesfeat import AesfeatError
from aesfeat.server.desk.documents import Card, Earlier, Essays, Outcome
from aesfeat.server.desk.downloads import attached
from aesfeat.server.desk.forms import Answer, Assignment, Form, SavedModel, go, title_in
from aesfeat.server.desk.shapes import Lesson, restored
from aesfeat.server.desk.store import Folder
from aesfeat.workflows import Rubric

MOST_BYTES = 5_000_000
router = APIRouter()


class Passed(BaseModel):
    """A rubric as a file. It holds nothing that a student wrote, and no name."""

    format: Literal[1] = 1
    rubric: dict[str, Any]
    lessons: list[Lesson]


def lessons_of(folder: Folder) -> list[dict[str, Any]]:
    """Of an assignment or a saved rubric, oldest first. The sample teaches nothing."""
    if folder.get(Card).is_sample:
        return []
    earlier, outcome = (folder.find(Earlier) or Earlier()).lessons, folder.find(Outcome)
    if not folder.find(Essays):
        return earlier
    taught = outcome.lessons if outcome else []
    return [*earlier, *folder.classroom().lessons(taught, folder.outdated())]


def read_passed(file: Path) -> tuple[Rubric, list[dict[str, Any]]]:
    try:
        with file.open("rb") as content:
            passed = Passed.model_validate_json(content.read(MOST_BYTES))
        rubric = _checked(passed.rubric)
    except ValueError:
        message = (
            f"{file.name} is no rubric from this aesfeat. Ask for it again, or give its table."
        )
        raise AesfeatError(message, option="rubric") from None
    return rubric, [lesson.model_dump() for lesson in passed.lessons]


def _checked(stored: dict[str, Any]) -> Rubric:
    """The library trusts the types of what it stored, but this file came from elsewhere."""
    json.dumps(stored, allow_nan=False)
    rubric = restored(Rubric, asdict(Rubric.from_dict(stored)))
    weights = [row.weight for row in rubric.criteria]
    if len(rubric.scales) < len(weights) or not any(weights) or min(weights) < 0:
        raise ValueError("its criteria give no mark")
    return rubric


def _passed(folder: Folder) -> Response:
    rubric = folder.get(Card).rubric.as_dict()
    passed = Passed.model_validate({"rubric": rubric, "lessons": lessons_of(folder)})
    return attached(passed.model_dump_json().encode(), folder, "rubric.json")


@router.get("/assignments/{key}/download/rubric.json")
def assignments_rubric(folder: Assignment) -> Response:
    return _passed(folder)


@router.get("/models/{key}/rubric.json")
def saved_rubric(model: SavedModel) -> Response:
    return _passed(model)


@router.get("/models/{key}/model.zip")
def model_files(model: SavedModel) -> Response:
    with model.scratch() as scratch:
        packed = shutil.make_archive(str(scratch / "packed"), "zip", model.path / "model")
        return attached(Path(packed).read_bytes(), model, "model.zip")


@router.post("/assignments/{key}/model")
def save_model(request: Request, folder: Assignment) -> Answer:
    """Of the starter, only its lessons are kept, and they serve for any wording."""
    card, outcome = folder.get(Card), folder.get(Outcome)
    if outcome.borrowed:
        raise AesfeatError("These scores come from a model that is saved already.")
    with request.app.state.models.adding(outcome.run) as model:
        if outcome.outlooks:
            model.put(Earlier(lessons=lessons_of(folder)))
        else:
            shutil.copytree(folder.path / outcome.run / "model", model.path / "model")
        shared = card.model_dump(exclude={"created", "accuracy", "outlooks"})
        model.put(Card(**shared, accuracy=outcome.accuracy, outlooks=outcome.outlooks))
    return go(folder, "download")


@router.post("/models/{key}/name")
def rename_model(model: SavedModel, form: Form) -> Answer:
    card = model.get(Card)
    model.put(card.model_copy(update={"title": title_in(form, card.title)}))
    return {"go": "/"}


@router.post("/models/{key}/delete")
def delete_model(model: SavedModel) -> Answer:
    model.delete()
    return {"go": "/"}
