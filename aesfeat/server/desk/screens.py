"""The pages. Each is drawn from what is stored, so a reload or a second tab shows the same."""

import math
import re
import string
from bisect import bisect
from collections import Counter
from typing import Any, NamedTuple

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from aesfeat import AesfeatError, Concern, Scale, workflows
from aesfeat.server.desk.documents import Card, Gradebook, Job, Outcome, Picks
from aesfeat.server.desk.downloads import standing_of
from aesfeat.server.desk.forms import Assignment, address, numbered
from aesfeat.server.desk.store import Folder, Shelf

MOST_BARS = 13
router = APIRouter()


class Bar(NamedTuple):
    label: str
    by_teacher: int
    essays: int


def page(template: str, status: int = 200, **context: Any) -> HTMLResponse:
    fewest = workflows.Classroom.FEWEST_RATINGS
    text = workflows.render(f"desk/{template}", fewest=fewest, keys_of=_keys_of, **context)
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


def _step(template: str, folder: Folder, **context: Any) -> HTMLResponse:
    return page(template, card=folder.get(Card), base=address(folder), **_today(folder), **context)


def _today(folder: Folder) -> dict[str, Any]:
    """Every step opens with the essays to read today, until the teacher has read them."""
    found, unread = folder.wellbeing(), []
    if found.unread:
        corpus = folder.classroom().essays
        for number, essay in enumerate(corpus, 1):
            if essay.id in found.unread:
                passages = [essay.handed_in[start:end] for start, end in found.passages[essay.id]]
                concern = Concern(essay.id, corpus.name_of(essay.id), passages)
                unread.append((number, concern, essay.text))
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
                    unread[folder.key] = len(folder.wellbeing().unread)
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
    return _step("essays.html", folder, classroom=folder.classroom(), next_step=_next_step(folder))


@router.get("/assignments/{key}/job")
def progress(folder: Assignment) -> Job | None:
    return folder.find(Job)


def _rating(folder: Folder) -> dict[str, Any]:
    classroom, picks = folder.classroom(), folder.find(Picks) or Picks()
    return {
        "corpus": classroom.essays,
        "given": classroom.given,
        "marked": classroom.marked,
        "picks": picks.ids,
        "rated": classroom.rated,
        "passed_over": classroom.describe_strays(picks.strays),
        "advised": classroom.advised(picks.strays),
        "has_saved_model": bool(folder.borrowed),
    }


@router.get("/assignments/{key}/rate")
def next_to_rate(folder: Assignment, after: int = 0) -> Response:
    if (job := folder.find(Job)) and job.kind == "pick":
        return _step("job.html", folder, job=job, step="rate")
    facts = _rating(folder)
    left = [n for n, essay in enumerate(facts["picks"], 1) if essay not in facts["marked"]]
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
    marks, outcome, rubric = folder.marks(), folder.get(Outcome), folder.get(Card).rubric
    return _step(
        "scores.html",
        folder,
        marks=marks,
        outcome=outcome,
        is_stale=outcome.ratings != folder.classroom().ratings,
        charts={target: _bars(marks, target, scale) for target, scale in rubric.items()},
        rows=_ordered(marks, by, reverse=down),
        by=by,
        down=down,
    )


def _bars(marks: workflows.Marks, target: str, scale: Scale) -> list[Bar]:
    """A long scale's points are grouped, and a group is named by its lowest."""
    stride = math.ceil(scale.point_count / MOST_BARS)
    lows, suffix = scale.points[::stride].tolist(), "+" if stride > 1 else ""
    own, every = Counter[int](), Counter[int]()
    for score in (row.final[target] for row in marks.essays):
        if score.value is not None:
            place = bisect(lows, score.value)
            every[place] += 1
            own[place] += score.by_person
    return [Bar(scale.name_of(low) + suffix, own[at], every[at]) for at, low in enumerate(lows, 1)]


def _ordered(marks: workflows.Marks, by: str, *, reverse: bool) -> list[workflows.MarkedEssay]:
    """`by` is `name`, `words` or a target's place. Otherwise those that wait come first."""
    targets = {str(place): target for place, target in enumerate(marks.scoring.scores, 1)}

    def key(row: workflows.MarkedEssay) -> Any:
        if by in targets:  # Essays with no score come last either way.
            value = row.final[targets[by]].value
            return (value is None) != reverse, value or 0
        name = re.sub(r"\d+", lambda digits: digits[0].zfill(20), row.name.casefold())
        return {"name": name, "words": row.words}.get(by, not row.waits)

    rows = sorted(marks.by_doubt(), key=key, reverse=reverse)
    return sorted(rows, key=lambda row: not row.feedback.passages)


@router.get("/assignments/{key}/scores/{number}")
def one_essay(folder: Assignment, number: int) -> Response:
    if waiting := _unscored(folder, "scores"):
        return waiting
    marks = folder.marks()
    row, rows = numbered(marks.essays, number), marks.by_doubt()
    return _step("essay.html", folder, row=row, rows=rows, place=rows.index(row))


@router.get("/assignments/{key}/download")
def downloads(request: Request, folder: Assignment) -> Response:
    if waiting := _unscored(folder, "download"):
        return waiting
    marks, outcome, given = folder.marks(), folder.get(Outcome), folder.find(Gradebook)
    return _step(
        "download.html",
        folder,
        marks=marks,
        outcome=outcome,
        gradebook=standing_of(folder, marks, given) if given else None,
        is_saved=any(model.key == outcome.run for model in request.app.state.models),
        held=sum(row.waits for row in marks.essays),
    )
