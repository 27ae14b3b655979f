"""The pages after the scoring: the class, one essay, and the downloads."""

import math
import re
from bisect import bisect
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from fastapi import APIRouter, Request, Response

from aesfeat import FinalScore, Scale, workflows
from aesfeat.server.desk.documents import Essays, Gradebook, Job, Outcome, feedback_of
from aesfeat.server.desk.forms import Assignment, EssayId
from aesfeat.server.desk.gradebooks import standing_of
from aesfeat.server.desk.screens import redirect, step
from aesfeat.server.desk.shapes import Draft
from aesfeat.server.desk.store import Folder

MOST_BARS, MOST_GROUPS = 13, 10
ROUND_WIDTHS = [base * 10**power for power in range(-1, 6) for base in (1, 2, 5)]
router = APIRouter()


class Bar(NamedTuple):
    label: str
    by_teacher: int
    essays: int


def _unscored(folder: Folder, name: str) -> Response | None:
    job, outcome = folder.find(Job), folder.find(Outcome)
    if job and not (job.kind == "pick" and outcome):
        return step("job.html", folder, job=job, step=name)
    return None if outcome else step("unscored.html", folder, step=name)


@router.get("/assignments/{key}/scores")
def the_class(
    request: Request, folder: Assignment, by: str = "check", down: bool = False
) -> Response:
    if waiting := _unscored(folder, "scores"):
        return waiting
    marks, outcome = folder.marks(), folder.get(Outcome)
    return step(
        "scores.html",
        folder,
        marks=marks,
        outcome=outcome,
        is_stale=outcome.is_reworded or outcome.ratings != folder.classroom().ratings,
        bars=_bars(marks),
        fewest=request.app.state.jobs.advice(folder).fewest,
        rated=len(folder.classroom().rated),
        rows=_ordered(marks, by, reverse=down),
        by=by,
        down=down,
    )


def _bars(marks: workflows.Marks) -> list[Bar]:
    """Of the totals, or of the one row that counts. A bar is named by its lowest score."""
    rubric, name = marks.rubric, marks.rubric.counting[0].name
    scale = Scale(rubric.least, rubric.out_of, None) if rubric.has_total else rubric[name].scale
    shown = [row.total or row.final[name] for row in marks.essays]
    lows = _lows(scale, [mark.value for mark in shown if mark.value is not None])
    own, every, is_grouped = Counter[int](), Counter[int](), False
    for mark in shown:
        if mark.value is not None:
            place = bisect(lows, mark.value)
            every[place] += 1
            own[place] += mark.by_person
            is_grouped |= mark.value != lows[place - 1]
    labels = (scale.name_of(low) + "+" * is_grouped for low in lows)
    return [Bar(label, own[at], every[at]) for at, label in enumerate(labels, 1)]


def _lows(scale: Scale, values: Sequence[float]) -> list[float]:
    """A long scale is cut at round numbers, such as every ten of a percentage."""
    if scale.levels or scale.point_count <= MOST_BARS:
        return scale.points.tolist()
    if scale.span < MOST_BARS and all(value % 1 == 0 for value in values):
        return list(range(math.floor(scale.minimum), math.floor(scale.maximum) + 1))
    widths = (width for width in ROUND_WIDTHS if scale.span / width <= MOST_GROUPS)
    width = next(widths, scale.span / MOST_GROUPS)
    first, last = (math.floor(end / width) for end in (scale.minimum, scale.maximum))
    return [round(place * width, 9) for place in range(first, last + 1)]


def _ordered(marks: workflows.Marks, by: str, *, reverse: bool) -> list[workflows.MarkedEssay]:
    """`by` is `name`, `words`, `total` or a target's place, or else what needs a look is first."""
    targets = {str(place): target for place, target in enumerate(marks.scoring.scores, 1)}

    def key(row: workflows.MarkedEssay) -> Any:
        if mark := row.final[targets[by]] if by in targets else by == "total" and row.total:
            return (mark.value is None) != reverse, mark.value or 0  # No score is last either way.
        name = re.sub(r"\d+", lambda digits: digits[0].zfill(20), row.name.casefold())
        return {"name": name, "words": row.words}.get(by, not row.needs_a_look)

    rows = sorted(marks.by_doubt(), key=key, reverse=reverse)
    return sorted(rows, key=lambda row: not row.feedback.passages)


@router.get("/assignments/{key}/scores/{number}")
def one_essay(folder: Assignment, essay: EssayId, number: int) -> Response:
    if waiting := _unscored(folder, "scores"):
        return waiting
    marks = folder.marks()
    rows = {row.essay.id: row for row in marks.by_doubt()}
    if not (row := rows.get(essay)):
        return redirect(folder, f"essays/{number}")
    others = [rows[other] for other in row.shares_with if other in rows]
    ids = [i for i, other in rows.items() if other.is_in_doubt or not row.is_in_doubt]
    said = (one for other in rows.values() if other.edits for one in other.editable)
    return step(
        "essay.html",
        folder,
        marks=marks,
        row=row,
        ids=ids,
        place=ids.index(essay),
        others=others,
        shared_texts={other.name: other.essay.text for other in others},
        revision=_revision(row, folder.get(Essays).drafts.get(essay)),
        comments=Counter((one.key, one.text) for one in said if one.part == "comment"),
        fresh_key=workflows.own_key("comment"),
    )


def _revision(row: workflows.MarkedEssay, draft: Draft | None) -> workflows.Revision | None:
    if not draft or row.unedited.passages:
        return None
    marks = {
        target: FinalScore(now.scale.rating(name), now.scale, by_person)
        for target, (name, by_person) in draft.marks.items()
        if (now := row.final.get(target))
    }
    first = replace(feedback_of(draft.feedback, row.unedited.prompt, draft.text), scores=marks)
    return workflows.compare_drafts(first, row.unedited)


@router.get("/assignments/{key}/download")
def downloads(request: Request, folder: Assignment) -> Response:
    if waiting := _unscored(folder, "download"):
        return waiting
    marks, outcome, given = folder.marks(), folder.get(Outcome), folder.find(Gradebook)
    return step(
        "download.html",
        folder,
        marks=marks,
        outcome=outcome,
        gradebook=standing_of(folder, marks, given) if given else None,
        is_saved=any(model.key == outcome.run for model in request.app.state.models),
        held=sum(row.waits for row in marks.essays),
    )
