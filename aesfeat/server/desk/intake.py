"""A new assignment, and reading the files that a teacher uploads. Only their text is kept."""

import secrets
import shutil
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import Any

from fastapi import APIRouter, Request
from starlette.datastructures import UploadFile

from aesfeat import AesfeatError
from aesfeat.server.desk import gradebooks
from aesfeat.server.desk.documents import Card, Earlier, Essays, Job
from aesfeat.server.desk.forms import (
    Answer,
    Form,
    Posted,
    beside_fields,
    go,
    saved_as,
    title_in,
    without_path,
)
from aesfeat.server.desk.rubrics import rubric_in
from aesfeat.server.desk.saved import lessons_of
from aesfeat.server.desk.store import Folder, Shelf
from aesfeat.support.messages import shown
from aesfeat.workflows import Classroom, Rubric

MOST_ESSAYS, LONGEST_WORDING = 2000, 100_000
CHOICES = ("text_col", "id_col", "target", "part")
FIELDS = {name: name for name in (*CHOICES, "scale", "rubric", "text", "source")}
"""Those of a new assignment's form, by the option that each stands for."""
router = APIRouter()


@router.post("/assignments")
def add(request: Request, form: Form, sample: bool = False) -> Answer:
    state, key = request.app.state, secrets.token_hex(8)
    with state.assignments.adding(key) as folder:
        if sample:
            classroom = Classroom.sample()
            card = Card(title="Sample: a later start", is_sample=True, **Card.task(classroom))
            folder.put(card, Essays(**Essays.held_by(classroom)), Job(kind="pick"))
        else:
            shelves = [*state.models, *state.assignments]
            earlier = next((own for own in shelves if own.key == form.fields.get("model")), None)
            if form.fields.get("model") and not earlier:
                raise AesfeatError("That has been deleted. Choose another.", option="model")
            _take_in(folder, form, earlier, state.assignments)
    state.jobs.queue(state.assignments[key])
    return go(state.assignments[key], "essays")


def _take_in(folder: Folder, form: Posted, earlier: Folder | None, assignments: Shelf) -> None:
    model = earlier if earlier and earlier.has_model else None
    saved, files = model.get(Card) if model else None, form.files()
    if earlier:
        rubric, lessons = earlier.get(Card).rubric, lessons_of(earlier)
    else:
        with folder.scratch() as place:
            rubric, lessons = rubric_in(form, place)
        lessons = lessons or _taught_by(rubric, assignments)
    first, *others = read(
        folder,
        files,
        rubric=rubric,
        wording=saved.prompt.text if saved else wording_in(form, "text") or None,
        passage=saved.prompt.source if saved else wording_in(form, "source") or None,
        **choices_in(form),
    )
    for other in others:
        first = first.with_work(other.essays)
    check_size(first)
    lone_name = PureWindowsPath(files[0].filename or "").stem if len(files) == 1 else ""
    card = Card(title=title_in(form, lone_name or "Untitled assignment"), **Card.task(first))
    essays = Essays(**Essays.held_by(first), read_with=choices_in(form))
    folder.put(card, essays, Earlier(lessons=lessons), Job(kind="reuse" if model else "pick"))
    folder.rate(first.ratings, teaches=True)
    for upload in form.files("gradebook"):
        gradebooks.take(folder, upload, "gradebook")
    if model:
        folder.borrow(model)


def _taught_by(rubric: Rubric, assignments: Shelf) -> list[dict[str, Any]]:
    """The lessons of those with the same descriptors. A bare "1 to 6" may mean anything."""
    if not any(level.descriptor for row in rubric.criteria for level in row.levels):
        return []
    found = []
    for other in assignments:
        with suppress(AesfeatError):  # The front page says what is wrong with it.
            if (card := other.get(Card)).rubric.criteria == rubric.criteria:
                found.append((card.created, lessons_of(other)))
    every = (lesson for _, own in sorted(found, key=lambda pair: pair[0]) for lesson in own)
    return list({str(lesson): lesson for lesson in every}.values())


def read(folder: Folder, files: Sequence[UploadFile], **options: Any) -> list[Classroom]:
    """Each zip by itself, and then the other files together."""
    if not files:
        raise AesfeatError("Choose the essays, or drop them here.", option="files")
    zips = [file for file in files if _is_zip(str(file.filename))]
    loose = [file for file in files if file not in zips]
    found = []
    for group in [[file] for file in zips] + [loose] * bool(loose):
        with folder.scratch() as place, beside_fields(FIELDS, place):
            for file in group:
                file.file.seek(0)
            source = saved_as(group[0], place) if len(group) == 1 else _packed(group, place)
            found.append(_without_paths(Classroom.read(source, **options), place))
    return found


def _is_zip(name: str) -> bool:
    """One within a folder is a student's."""
    return name.lower().endswith(".zip") and "/" not in name


def _packed(files: Sequence[UploadFile], folder: Path) -> Path:
    """As an archive, in which their names are data and never paths on this machine."""
    with zipfile.ZipFile(path := folder / "your files", "w") as archive:
        for upload in files:
            if (name := str(upload.filename)[-500:]) in archive.NameToInfo:
                raise AesfeatError(
                    f"Two files are named {shown(name)}. Clear them, and rename one."
                )
            with archive.open(name, "w") as member:
                shutil.copyfileobj(upload.file, member)
    return path


def _without_paths(classroom: Classroom, place: Path) -> Classroom:
    corpus = classroom.essays
    corpus = replace(
        corpus,
        unread={essay: without_path(cause, place) for essay, cause in corpus.unread.items()},
        decisions=tuple(without_path(decision, place) for decision in corpus.decisions),
    )
    return replace(
        classroom, essays=corpus, notes=[without_path(n, place) for n in classroom.notes]
    )


def choices_in(form: Posted) -> dict[str, str]:
    return {name: form.fields[name] for name in CHOICES if form.fields.get(name)}


def wording_in(form: Posted, field: str) -> str:
    if len(text := form.fields.get(field, "")) > LONGEST_WORDING:
        message = f"This is over {LONGEST_WORDING:,} characters. Shorten it."
        raise AesfeatError(message, option=field)
    return text


def check_size(classroom: Classroom) -> None:
    if (size := len(classroom.essays)) > MOST_ESSAYS:
        message = (
            f"That makes {size:,} essays, and an assignment takes {MOST_ESSAYS:,}. Split them."
        )
        raise AesfeatError(message, option="files")
    if not classroom.essays.written():
        raise AesfeatError("These files hold no essay. Choose others.", option="files")
