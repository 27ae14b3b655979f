"""What the forms do. Each answers with where to `go` next, or with what was `saved`."""

import secrets
import shutil

from fastapi import APIRouter, Request

from aesfeat.models.splits import FEWEST_RATED
from aesfeat.server.desk import intake
from aesfeat.server.desk.requests import Assignment, Form, SavedModel, go, numbered
from aesfeat.server.desk.store import Card, Essays, JobKind, Outcome, Picks
from aesfeat.server.desk.wording import FieldError, scale_name, score_name
from aesfeat.server.desk.work import fully_rated, wellbeing_of
from aesfeat.support.messages import shown

router = APIRouter()
Answer = dict[str, str]


@router.post("/assignments")
def add(request: Request, form: Form, sample: bool = False) -> Answer:
    state, key, model = request.app.state, secrets.token_hex(8), form.fields.get("model")
    with state.assignments.adding(key) as folder:
        if sample:
            intake.take_in_sample(folder)
        else:
            intake.take_in(folder, form.fields, form.files, state.models[model] if model else None)
    state.jobs.queue(state.assignments[key])
    return go(state.assignments[key], "essays")


@router.post("/assignments/{key}/essays/{number}/{place}")
def give_score(folder: Assignment, number: int, place: int, form: Form) -> Answer:
    """`place` is the trait's. The answer is sent once the score is on disk."""
    essay = numbered(folder.get(Essays).corpus.essays, number)
    trait, scale = numbered(list(folder.get(Card).scales.items()), place)
    written = form.fields.get("value", "")
    if (value := intake.valid_rating(written, scale)) is None and "clear" not in form.fields:
        given = f"{shown(written)} is not on the scale. " if written else ""
        raise FieldError("value", f"{given}Give a score from {scale_name(scale)}.")
    value = None if "clear" in form.fields else value
    folder.rate({trait: {essay.id: value}}, teaches="teaches" in form.fields)
    return {"saved": "" if value is None else score_name(scale, value)}


@router.post("/assignments/{key}/read/{number}")
def note_as_read(folder: Assignment, number: int) -> Answer:
    essay, found = numbered(folder.get(Essays).corpus.essays, number), wellbeing_of(folder)
    folder.put(found.model_copy(update={"read": [*found.read, essay.id]}))
    return {"go": "?"}  # The page that the teacher is on.


@router.post("/assignments/{key}/sample-ratings")
def rate_as_the_sample_does(folder: Assignment) -> Answer:
    if not folder.get(Card).is_sample:
        raise FieldError("", "Only the sample comes with ratings.")
    left = set(folder.get(Picks).ids) - folder.ratings()[intake.LONE_TRAIT].keys()
    ratings = {essay.id: essay.human for essay in intake.sample_corpus().among(left)}
    folder.rate({intake.LONE_TRAIT: ratings}, teaches=True)
    return go(folder, "rate")


@router.post("/assignments/{key}/jobs/{kind}")
def start_job(request: Request, folder: Assignment, kind: JobKind) -> Answer:
    rated = len(fully_rated(folder.get(Essays).corpus, folder.ratings(teaching=True)))
    if kind == "learn" and rated < FEWEST_RATED:
        raise FieldError("", f"Scoring needs {FEWEST_RATED} rated essays, and you have {rated}.")
    if kind == "reuse" and not folder.borrowed:
        raise FieldError("", "This assignment has no saved model.")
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
        raise FieldError("", "These scores come from a model that is saved already.")
    with request.app.state.models.adding(outcome.run) as model:
        shutil.copytree(folder.path / outcome.run / "model", model.path / "model")
        model.put(
            Card(**card.model_dump(exclude={"created", "accuracy"}), accuracy=outcome.accuracy)
        )
    return go(folder, "download")


@router.post("/assignments/{key}/delete")
def delete_assignment(request: Request, folder: Assignment) -> Answer:
    request.app.state.jobs.delete(folder)
    return {"go": "/"}


@router.post("/models/{key}/delete")
def delete_model(model: SavedModel) -> Answer:
    model.delete()
    return {"go": "/"}
