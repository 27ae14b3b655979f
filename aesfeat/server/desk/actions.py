"""Marks and jobs. Each form is answered with where to `go` next, or with what was `saved`."""

import shutil

from fastapi import APIRouter, Request

from aesfeat import AesfeatError
from aesfeat.server.desk.documents import Card, Issued, JobKind, Outcome, Picks
from aesfeat.server.desk.forms import Answer, Assignment, EssayId, Form, SavedModel, go, numbered
from aesfeat.support.messages import shown
from aesfeat.workflows import Classroom

FEWEST = Classroom.FEWEST_RATINGS
router = APIRouter()


@router.post("/assignments/{key}/essays/{number}/{place:int}")
def give_score(folder: Assignment, essay: EssayId, place: int, form: Form) -> Answer:
    """`place` is the target's. The answer is sent once the score is on disk."""
    target, scale = numbered(list(folder.get(Card).rubric.scales.items()), place)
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
def note_as_read(folder: Assignment, essay: EssayId) -> Answer:
    found = folder.wellbeing()
    folder.put(found.model_copy(update={"read": [*found.read, essay]}))
    return {"go": "?"}  # The page that the teacher is on.


@router.post("/assignments/{key}/sample-ratings")
def rate_as_the_sample_does(folder: Assignment) -> Answer:
    if not folder.get(Card).is_sample:
        raise AesfeatError("Only the sample comes with ratings.")
    classroom, picks = folder.classroom(), folder.get(Picks).ids
    for target, known in Classroom.sample().ratings.items():
        left = set(picks).intersection(known).difference(classroom.given.get(target, known))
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


@router.post("/assignments/{key}/new-marks")
def let_issued_marks_change(folder: Assignment) -> Answer:
    with folder.together():
        folder.put(Issued(cells=(folder.find(Issued) or Issued()).cells))
    return go(folder, "scores")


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
