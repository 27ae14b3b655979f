"""Marks and jobs. Each form is answered with where to `go` next, or with what was `saved`."""

from fastapi import APIRouter, Request

from aesfeat import AesfeatError
from aesfeat.server.desk.documents import Card, Essays, Issued, JobKind, Picks
from aesfeat.server.desk.forms import Answer, Assignment, EssayId, Form, go, numbered
from aesfeat.support.messages import shown
from aesfeat.workflows import Classroom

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


@router.post("/assignments/{key}/essays/{number}/confirm")
def confirm_marks(folder: Assignment, essay: EssayId) -> Answer:
    """They become the teacher's own, and the next essay that needs a look is opened."""
    with folder.together():
        rows = folder.marks().by_doubt()
        for row in (row for row in rows if row.essay.id == essay and row.is_scored):
            folder.rate({t: {essay: mark.value} for t, mark in row.final.items()}, teaches=False)
    left = (row.essay.id for row in rows if row.needs_a_look and row.essay.id != essay)
    number = folder.get(Essays).numbers.get(next(left, ""))
    return go(folder, f"scores/{number}" if number else "scores")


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
    fewest = request.app.state.jobs.advice(folder).fewest
    if kind == "learn" and (rated := len(folder.classroom().rated)) < fewest:
        raise AesfeatError(f"Scoring needs {fewest} rated essays, and you have {rated}.")
    if kind == "reuse" and not folder.borrowed:
        raise AesfeatError("This assignment has no saved model.")
    classroom, picks = folder.classroom(), (folder.find(Picks) or Picks()).ids
    if kind != "pick" or set(picks).intersection(classroom.essays.ids) <= classroom.marked:
        request.app.state.jobs.start(folder, kind)
    return go(folder, "rate" if kind == "pick" else "scores")


@router.post("/assignments/{key}/new-marks")
def let_issued_marks_change(folder: Assignment) -> Answer:
    with folder.together():
        folder.put(Issued(cells=(folder.find(Issued) or Issued()).cells))
    return go(folder, "scores")


@router.post("/assignments/{key}/give-up")
def give_up_a_failed_job(request: Request, folder: Assignment) -> Answer:
    request.app.state.jobs.give_up(folder)
    return go(folder)


@router.post("/assignments/{key}/delete")
def delete_assignment(request: Request, folder: Assignment) -> Answer:
    request.app.state.jobs.delete(folder)
    return {"go": "/"}
