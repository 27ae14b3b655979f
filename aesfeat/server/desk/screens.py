"""The pages. Each is drawn from what is stored, so a reload or a second tab shows the same."""

import string
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from aesfeat import AesfeatError, Concern, Scale, workflows
from aesfeat.server.desk import rubrics
from aesfeat.server.desk.documents import Card, Essays, Gradebook, Job, Outcome, Picks
from aesfeat.server.desk.forms import Assignment, EssayId, address, numbered
from aesfeat.server.desk.store import Folder, Shelf

router = APIRouter()


def page(template: str, status: int, /, **context: Any) -> HTMLResponse:
    text = workflows.render(f"desk/{template}", keys_of=_keys_of, **context)
    return HTMLResponse(text, status)


def _keys_of(scale: Scale) -> list[str]:
    """The one key that gives each score. There are none where scores are typed, as 3.5 or B+ is."""
    if scale.point_count > len(string.digits):
        return []
    names = list(map(scale.name_of, scale.points))
    if all(len(name) == 1 for name in names):
        return names
    is_worded = max(map(len, scale.levels), default=0) > len("A+")
    return list("1234567890"[: len(names)]) if is_worded else []


@router.get("/shared.css")
def shared_look() -> Response:
    return Response(workflows.render("shared.css"), media_type="text/css")


def step(template: str, folder: Folder, **context: Any) -> HTMLResponse:
    card, numbers = folder.get(Card), folder.get(Essays).numbers
    shared = {"card": card, "rubric": card.rubric, "base": address(folder), "numbers": numbers}
    return page(template, 200, **shared, **_today(folder), **context)


def _today(folder: Folder) -> dict[str, Any]:
    """Every step opens with the essays to read today, until the teacher has read them."""
    found, unread = folder.wellbeing(), []
    if found.unread:
        corpus = folder.classroom(with_removed=True).essays
        for number, essay in enumerate(corpus, 1):
            if essay.id in found.unread:
                passages = [essay.handed_in[start:end] for start, end in found.passages[essay.id]]
                concern = Concern(essay.id, corpus.name_of(essay.id), passages)
                unread.append((number, concern, essay.text))
    return {"unread": unread, "confided": found.passages}


def redirect(folder: Folder, step: str) -> RedirectResponse:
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
                    unread[folder.key] = len(folder.wellbeing().unread)
            except AesfeatError as error:
                faults[f"/{shelf.path.name}/{folder.key}/delete"] = str(error)
        return sorted(found, key=lambda pair: pair[1].created, reverse=True)

    assignments, models = cards(request.app.state.assignments), cards(request.app.state.models)
    whole = {folder.key for folder in request.app.state.models if folder.has_model}
    shelves = {"assignments": assignments, "models": models, "whole_models": whole}
    return page("front.html", 200, **shelves, faults=faults, unread=unread, typed=rubrics.Typed())


def _next_step(folder: Folder) -> str:
    job, outcome = folder.find(Job), folder.find(Outcome)
    if job and job.kind != "catch-up":
        return "rate" if job.kind == "pick" else "scores"
    return "scores" if outcome and not outcome.is_first_look else "rate"


@router.get("/assignments/{key}")
def where_it_stands(folder: Assignment) -> Response:
    return redirect(folder, _next_step(folder))


@router.get("/assignments/{key}/essays")
def what_was_read(request: Request, folder: Assignment) -> Response:
    classroom = folder.classroom()
    return step(
        "essays.html",
        folder,
        classroom=classroom,
        stored=folder.get(Essays),
        roster=folder.roster(classroom),
        has_gradebook=bool(folder.find(Gradebook)),
        next_step=_next_step(folder),
        has_first_look=request.app.state.jobs.marker.is_starter,
    )


@router.get("/assignments/{key}/essays/{number}")
def one_students_files(folder: Assignment, essay: EssayId) -> Response:
    stored, names = folder.get(Essays), folder.roster(folder.classroom()).names
    name = names.get(essay) or stored.students.get(essay, essay)
    return step("files.html", folder, essay=essay, name=name, stored=stored)


@router.get("/assignments/{key}/task")
def the_task(folder: Assignment) -> Response:
    typed = rubrics.Typed.of(folder.get(Card).rubric)
    return step("task.html", folder, typed=typed, has_saved_model=bool(folder.borrowed))


@router.get("/assignments/{key}/job")
def progress(folder: Assignment) -> Job | None:
    return folder.find(Job)


def _rating(request: Request, folder: Folder) -> dict[str, Any]:
    classroom, picks = folder.classroom(), folder.find(Picks) or Picks()
    ids = set(classroom.essays.ids)
    strays = {essay: why for essay, why in picks.strays.items() if essay in ids}
    fewest, advised = request.app.state.jobs.advice(folder)
    left = ids.intersection(picks.ids) - classroom.marked
    return {
        "corpus": classroom.essays,
        "given": classroom.given,
        "marked": classroom.marked,
        "picks": [essay for essay in picks.ids if essay in ids],
        "rated": classroom.rated,
        "passed_over": classroom.describe_strays(strays),
        "fewest": fewest,
        "advised": max(advised, len(classroom.rated | left)),
        "carried": picks.carried,
        "has_saved_model": bool(folder.borrowed),
    }


@router.get("/assignments/{key}/rate")
def next_to_rate(request: Request, folder: Assignment, after: int = 0) -> Response:
    if (job := folder.find(Job)) and job.kind == "pick":
        return step("job.html", folder, job=job, step="rate")
    facts = _rating(request, folder)
    left = [n for n, essay in enumerate(facts["picks"], 1) if essay not in facts["marked"]]
    if left:
        return redirect(folder, f"rate/{next((n for n in left if n > after), left[0])}")
    return step("rated.html", folder, **facts)


@router.get("/assignments/{key}/rate/{place}")
def essay_to_rate(request: Request, folder: Assignment, place: int) -> Response:
    facts = _rating(request, folder)
    (essay,) = facts["corpus"].among([numbered(facts["picks"], place)])
    return step("rate.html", folder, place=place, essay=essay, **facts)
