"""What the forms do. Each answers with where to `go` next, or with what was `saved`."""

import secrets
import shutil
import zipfile
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath

from fastapi import APIRouter, Request
from starlette.datastructures import UploadFile

from aesfeat import AesfeatError
from aesfeat.server.desk.documents import Card, Essays, Job, JobKind, Outcome, Picks, Prompt, Scale
from aesfeat.server.desk.forms import (
    Assignment,
    Form,
    Posted,
    SavedModel,
    beside_fields,
    go,
    numbered,
    saved_as,
    without_path,
)
from aesfeat.server.desk.store import Folder
from aesfeat.support.messages import counted, shorten, shown
from aesfeat.workflows import Classroom

MOST_ESSAYS, LONGEST_TITLE, LONGEST_WORDING = 2000, 120, 100_000
FEWEST = Classroom.FEWEST_RATINGS
COLUMNS = ("text_col", "id_col", "target")
FIELDS = {name: name for name in (*COLUMNS, "scale", "rubric", "part", "text", "source")}
"""Those of a new assignment's form, by the option that each stands for."""

router = APIRouter()
Answer = dict[str, str]


@router.post("/assignments")
def add(request: Request, form: Form, sample: bool = False) -> Answer:
    state, key, model = request.app.state, secrets.token_hex(8), form.fields.get("model")
    with state.assignments.adding(key) as folder:
        if sample:
            classroom = Classroom.sample()
            card = _card(classroom, "Sample: a later start", is_sample=True)
            folder.put(card, _essays(classroom, folder.path), Job(kind="pick"))
        else:
            _take_in(folder, form, state.models[model] if model else None)
    state.jobs.queue(state.assignments[key])
    return go(state.assignments[key], "essays")


def _take_in(folder: Folder, form: Posted, model: Folder | None) -> None:
    """Only the text is kept, and not the files."""
    if not (files := form.files):
        raise AesfeatError("Choose the class’s essays, or drop them here.", option="files")
    saved = model.get(Card) if model else None
    with folder.scratch() as place, beside_fields(FIELDS, place):
        classroom = Classroom.read(
            saved_as(files[0], place) if len(files) == 1 else _packed(files, place),
            scale=form.fields.get("scale", ""),
            rubric=saved.rubric if saved else form.fields.get("rubric", ""),
            wording=saved.prompt.text if saved else _wording(form, "text"),
            passage=saved.prompt.source if saved else _wording(form, "source"),
            part=form.fields.get("part", ""),
            **{name: form.fields.get(name) or None for name in COLUMNS},
        )
        _check_size(classroom, 1 if saved else FEWEST)
    lone_name = PureWindowsPath(files[0].filename or "").stem if len(files) == 1 else ""
    card = _card(classroom, form.fields.get("title") or lone_name or "Untitled assignment")
    folder.put(card, _essays(classroom, place), Job(kind="reuse" if model else "pick"))
    folder.rate(classroom.ratings, teaches=True)
    if model:
        folder.borrow(model)


def _packed(files: Sequence[UploadFile], folder: Path) -> Path:
    """As an archive, in which their names are data and never paths on this machine."""
    with zipfile.ZipFile(path := folder / "your files", "w") as archive:
        for upload in files:
            name = str(upload.filename)[-500:]
            if name.lower().endswith(".zip") and "/" not in name:
                raise AesfeatError(f"{shown(name)} is a zip. Give one zip, and nothing else.")
            if name in archive.NameToInfo:
                raise AesfeatError(f"Two files are named {shown(name)}. Rename one.")
            with archive.open(name, "w") as member:
                shutil.copyfileobj(upload.file, member)
    return path


def _wording(form: Posted, field: str) -> str | None:
    if len(text := form.fields.get(field, "")) > LONGEST_WORDING:
        message = f"This is over {LONGEST_WORDING:,} characters. Shorten it."
        raise AesfeatError(message, option=field)
    return text or None


def _check_size(classroom: Classroom, fewest: int) -> None:
    if (size := len(classroom.essays)) > MOST_ESSAYS:
        raise AesfeatError(
            f"These files hold {size:,} essays, and the page takes {MOST_ESSAYS:,} at a time. "
            "Split them."
        )
    if (written := len(classroom.essays.written())) < fewest:
        raise AesfeatError(
            f"These files hold {counted(written, 'essay')}, and learning how you score takes "
            f"{FEWEST} or more. Add the rest of the class, or use a saved model."
        )


def _card(classroom: Classroom, title: str, *, is_sample: bool = False) -> Card:
    return Card(
        title=shorten(title, LONGEST_TITLE),
        prompt=Prompt.of(classroom.prompt),
        scales={target: Scale.of(scale) for target, scale in classroom.scales.items()},
        is_sample=is_sample,
    )


def _essays(classroom: Classroom, read_from: Path) -> Essays:
    corpus = classroom.essays
    return Essays(
        texts={essay.id: essay.text for essay in corpus},
        unscored={essay.id: essay.unscored for essay in corpus if essay.unscored},
        students=dict(corpus.students),
        unread={essay: without_path(cause, read_from) for essay, cause in corpus.unread.items()},
        decisions=[without_path(decision, read_from) for decision in corpus.decisions],
        notes=[without_path(note, read_from) for note in classroom.notes],
    )


@router.post("/assignments/{key}/essays/{number}/{place}")
def give_score(folder: Assignment, number: int, place: int, form: Form) -> Answer:
    """`place` is the target's. The answer is sent once the score is on disk."""
    essay = numbered(list(folder.get(Essays).texts), number)
    target, scale = numbered(list(folder.get(Card).rubric.items()), place)
    if form.fields.get("row", row := f"{target}: {scale}") != row:
        raise AesfeatError("The rubric was changed in another tab. Reload this page.")
    written, value = form.fields.get("value", ""), None
    # Among letters or words, a number is a slip, and not a level's place.
    is_slip = written.isdigit() and scale.levels and written not in "".join(scale.levels)
    if "clear" not in form.fields and (is_slip or (value := scale.rating(written)) is None):
        given = f"{shown(written)} is not on the scale. " if written else ""
        raise AesfeatError(f"{given}Give a score from {scale.in_words()}.", option="value")
    folder.rate({target: {essay: value}}, teaches="teaches" in form.fields)
    return {"saved": "" if value is None else scale.name_of(value)}


@router.post("/assignments/{key}/read/{number}")
def note_as_read(folder: Assignment, number: int) -> Answer:
    essay, found = numbered(list(folder.get(Essays).texts), number), folder.wellbeing()
    folder.put(found.model_copy(update={"read": [*found.read, essay]}))
    return {"go": "?"}  # The page that the teacher is on.


@router.post("/assignments/{key}/sample-ratings")
def rate_as_the_sample_does(folder: Assignment) -> Answer:
    if not folder.get(Card).is_sample:
        raise AesfeatError("Only the sample comes with ratings.")
    classroom, picks = folder.classroom(), folder.get(Picks).ids
    for target, known in Classroom.sample().ratings.items():
        left = set(picks).difference(classroom.ratings[target], classroom.changes[target])
        folder.rate({target: {essay: known[essay] for essay in left}}, teaches=True)
    return go(folder, "rate")


@router.post("/assignments/{key}/jobs/{kind}")
def start_job(request: Request, folder: Assignment, kind: JobKind) -> Answer:
    if kind == "learn" and (rated := len(folder.classroom().rated)) < FEWEST:
        raise AesfeatError(f"Scoring needs {FEWEST} rated essays, and you have {rated}.")
    if kind == "reuse" and not folder.borrowed:
        raise AesfeatError("This assignment has no saved model.")
    request.app.state.jobs.start(folder, kind)
    return go(folder)


@router.post("/assignments/{key}/give-up")
def give_up_a_failed_job(request: Request, folder: Assignment) -> Answer:
    request.app.state.jobs.give_up(folder)
    return go(folder)


@router.post("/assignments/{key}/model")
def save_model(request: Request, folder: Assignment) -> Answer:
    card, outcome = folder.get(Card), folder.get(Outcome)
    if outcome.borrowed:
        raise AesfeatError("These scores come from a model that is saved already.")
    with request.app.state.models.adding(outcome.run) as model:
        shutil.copytree(folder.path / outcome.run / "model", model.path / "model")
        shared = card.model_dump(exclude={"created", "accuracy"})
        model.put(Card(**shared, accuracy=outcome.accuracy))
    return go(folder, "download")


@router.post("/assignments/{key}/delete")
def delete_assignment(request: Request, folder: Assignment) -> Answer:
    request.app.state.jobs.delete(folder)
    return {"go": "/"}


@router.post("/models/{key}/delete")
def delete_model(model: SavedModel) -> Answer:
    model.delete()
    return {"go": "/"}
