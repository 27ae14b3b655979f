"""The pages. Each is drawn from what is stored, so a reload or a second tab shows the same."""

from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from aesfeat import AesfeatError, workflows
from aesfeat.models import strays
from aesfeat.models.scores import READ_TODAY
from aesfeat.models.splits import FEWEST_RATED
from aesfeat.outputs.concerns import concerns_in
from aesfeat.server.desk import wording
from aesfeat.server.desk.gradebook import standing_of
from aesfeat.server.desk.marks import Marks
from aesfeat.server.desk.requests import Assignment, address, numbered
from aesfeat.server.desk.store import Card, Essays, Folder, Gradebook, Job, Outcome, Picks, Shelf
from aesfeat.server.desk.work import advised, fully_rated, wellbeing_of

router = APIRouter()


def page(template: str, status: int = 200, **context: Any) -> HTMLResponse:
    shared = {"wording": wording, "fewest": FEWEST_RATED, "read_today": READ_TODAY}
    return HTMLResponse(workflows.render(f"desk/{template}", **shared, **context), status)


@router.get("/shared.css")
def shared_look() -> Response:
    return Response(workflows.render("shared.css"), media_type="text/css")


def _step(template: str, folder: Folder, **context: Any) -> HTMLResponse:
    return page(template, card=folder.get(Card), base=address(folder), **_today(folder), **context)


def _today(folder: Folder) -> dict[str, Any]:
    """Every step opens with the essays to read today, until the teacher has read them."""
    found, unread = wellbeing_of(folder), []
    if found.unread:
        corpus = folder.get(Essays).corpus
        for concern in concerns_in(corpus.among(found.unread), found.passages):
            row = corpus.ids.index(concern.id)
            unread.append((row + 1, concern, corpus.essays[row].text))
    return {"unread": unread, "confided": found.passages}


def _go(folder: Folder, step: str) -> RedirectResponse:
    return RedirectResponse(address(folder, step), 303)


@router.get("/")
def front(request: Request) -> Response:
    faults: dict[str, str] = {}
    unread: dict[str, int] = {}

    def cards(shelf: Shelf) -> list[tuple[str, Card]]:
        found = []
        for folder in shelf:
            try:
                found.append((folder.key, folder.get(Card)))
                if shelf is request.app.state.assignments:
                    unread[folder.key] = len(wellbeing_of(folder).unread)
            except AesfeatError as error:
                faults[f"/{shelf.path.name}/{folder.key}/delete"] = str(error)
        return sorted(found, key=lambda pair: pair[1].created, reverse=True)

    assignments, models = cards(request.app.state.assignments), cards(request.app.state.models)
    return page("front.html", assignments=assignments, models=models, faults=faults, unread=unread)


def _next_step(folder: Folder) -> str:
    job = folder.find(Job)
    return "scores" if (job.kind != "pick" if job else folder.find(Outcome)) else "rate"


@router.get("/assignments/{key}")
def where_it_stands(folder: Assignment) -> Response:
    return _go(folder, _next_step(folder))


@router.get("/assignments/{key}/essays")
def what_was_read(folder: Assignment) -> Response:
    return _step("essays.html", folder, read=folder.get(Essays), next_step=_next_step(folder))


@router.get("/assignments/{key}/job")
def progress(folder: Assignment) -> Job | None:
    return folder.find(Job)


def _rating(folder: Folder) -> dict[str, Any]:
    corpus, ratings = folder.get(Essays).corpus, folder.ratings(teaching=True)
    picks = folder.find(Picks) or Picks()
    return {
        "corpus": corpus,
        "ratings": ratings,
        "picks": picks.ids,
        "rated": fully_rated(corpus, ratings),
        "passed_over": strays.listed(picks.strays, corpus),
        "advised": advised(corpus, picks.strays),
        "has_saved_model": bool(folder.borrowed),
    }


@router.get("/assignments/{key}/rate")
def next_to_rate(folder: Assignment, after: int = 0) -> Response:
    if (job := folder.find(Job)) and job.kind == "pick":
        return _step("job.html", folder, job=job, step="rate")
    facts = _rating(folder)
    left = [n for n, essay in enumerate(facts["picks"], 1) if essay not in facts["rated"]]
    if left:
        return _go(folder, f"rate/{next((n for n in left if n > after), left[0])}")
    return _step("rated.html", folder, **facts)


@router.get("/assignments/{key}/rate/{place}")
def essay_to_rate(folder: Assignment, place: int) -> Response:
    facts = _rating(folder)
    number = facts["corpus"].ids.index(numbered(facts["picks"], place)) + 1
    essay = numbered(facts["corpus"].essays, number)
    return _step("rate.html", folder, place=place, number=number, essay=essay, **facts)


def _unscored(folder: Folder, step: str) -> Response | None:
    if (job := folder.find(Job)) and job.kind != "pick":
        return _step("job.html", folder, job=job, step=step)
    return None if folder.find(Outcome) else _step("unscored.html", folder, step=step)


@router.get("/assignments/{key}/scores")
def the_class(folder: Assignment, by: str = "check", down: bool = False) -> Response:
    if waiting := _unscored(folder, "scores"):
        return waiting
    marks = Marks(folder)
    is_stale = marks.outcome.ratings != folder.ratings(teaching=True)
    rows = marks.ordered(by, reverse=down)
    return _step("scores.html", folder, marks=marks, rows=rows, by=by, down=down, is_stale=is_stale)


@router.get("/assignments/{key}/scores/{number}")
def one_essay(folder: Assignment, number: int) -> Response:
    if waiting := _unscored(folder, "scores"):
        return waiting
    marks = Marks(folder)
    row, rows = numbered(marks.rows, number), marks.by_doubt()
    return _step("essay.html", folder, row=row, rows=rows, place=rows.index(row))


@router.get("/assignments/{key}/download")
def downloads(request: Request, folder: Assignment) -> Response:
    if waiting := _unscored(folder, "download"):
        return waiting
    marks = Marks(folder)
    gradebook = standing_of(marks, given) if (given := folder.find(Gradebook)) else None
    models = (model.key for model in request.app.state.models)
    is_saved = marks.outcome.run in models
    held = sum(row.waits for row in marks.rows)
    facts = {"marks": marks, "gradebook": gradebook, "is_saved": is_saved, "held": held}
    return _step("download.html", folder, **facts)
