"""Changing an assignment: its name, wording and rubric, late essays, and a student's file."""

from dataclasses import replace

from fastapi import APIRouter, Request

from aesfeat import AesfeatError, workflows
from aesfeat.server.desk import intake
from aesfeat.server.desk.documents import (
    Card,
    Earlier,
    Essays,
    Issued,
    Job,
    Outcome,
    Picks,
    Wellbeing,
)
from aesfeat.server.desk.forms import (
    Answer,
    Assignment,
    EssayId,
    Form,
    Posted,
    go,
    numbered,
    title_in,
)
from aesfeat.server.desk.rubrics import rubric_in
from aesfeat.server.desk.shapes import Draft, Feedback
from aesfeat.server.desk.store import Folder
from aesfeat.support.messages import first_few
from aesfeat.workflows import Classroom

router = APIRouter()


@router.post("/assignments/{key}/task")
def correct_the_task(request: Request, folder: Assignment, form: Form) -> Answer:
    card, before = folder.get(Card), folder.classroom()
    card.title = title_in(form, card.title)
    if folder.borrowed:  # A saved model brings its own wording and rubric.
        folder.put(card)
        return go(folder, "essays")
    with folder.scratch() as place:
        rubric, lessons = rubric_in(form, place, before.rubric)
    if lessons:
        folder.put(Earlier(lessons=lessons))
    after = before.with_wording(intake.wording_in(form, "text"), intake.wording_in(form, "source"))
    after = replace(after, rubric=rubric.settled(None))
    card = card.model_copy(update=Card.task(after))
    if (after.scales, after.prompt) == (before.scales, before.prompt):
        folder.put(card)
        return go(folder, "essays")
    moves = before.moves_to(after.rubric, form.fields.get("marks", ""))
    with request.app.state.jobs.changing(folder):
        job, outcome = folder.find(Job), folder.find(Outcome)
        folder.put(card, folder.get(Essays).model_copy(update={"notes": after.notes}))
        if after.scales != before.scales:
            folder.move_marks(moves)
            folder.put(drop=Outcome)
            if outcome or (job and job.kind == "learn"):
                is_enough = (
                    len(folder.classroom().rated) >= request.app.state.jobs.advice(folder).fewest
                )
                folder.put(Job(kind="learn" if is_enough else "catch-up"))
        elif outcome:
            folder.put(outcome.model_copy(update={"is_reworded": True}))
    return go(folder, "essays")


@router.post("/assignments/{key}/essays")
def add_work(request: Request, folder: Assignment, form: Form) -> Answer:
    """Late essays, the whole class's download again, or the file of one `student`."""
    student, found = form.fields.get("student", ""), _read_again(folder, form)
    with request.app.state.jobs.changing(folder):
        after = before = folder.classroom(with_removed=True)
        roster = folder.roster(folder.classroom())
        students = roster.names | dict(roster.missing)
        if student and student not in {*before.essays.ids, *students}:
            raise AesfeatError("That student is not in the class any more. Reload this page.")
        for read in found:
            after = after.with_work(read.essays, students=students, student=student)
        intake.check_size(after)
        _keep(folder, before, after, is_draft=True)
    return go(folder, "essays")


def _read_again(folder: Folder, form: Posted) -> list[Classroom]:
    """With the columns of the first download, unless these files are of another kind."""
    rubric, chosen = folder.get(Card).rubric, intake.choices_in(form)
    try:
        earlier = folder.get(Essays).read_with
        return intake.read(folder, form.files(), rubric=rubric, **earlier | chosen)
    except AesfeatError:
        return intake.read(folder, form.files(), rubric=rubric, **chosen)


@router.post("/assignments/{key}/essays/{number}/files/{place}")
def choose_file(request: Request, folder: Assignment, essay: EssayId, place: int) -> Answer:
    with request.app.state.jobs.changing(folder):
        before = folder.classroom(with_removed=True)
        file = numbered(before.essays.alternatives.get(essay, ()), place)
        _keep(folder, before, before.with_text(essay, file.text), is_draft=False)
    return {"go": "?"}


def _keep(folder: Folder, before: Classroom, after: Classroom, *, is_draft: bool) -> None:
    """The teacher's marks stay. What the machine made of a replaced text goes with that text."""
    stored, wellbeing, old = (
        folder.get(Essays),
        folder.wellbeing(),
        {e.id: e for e in before.essays},
    )
    new = [e.id for e in after.essays if e.id not in old or e.text != old[e.id].text]
    replaced = [essay for essay in new if essay in old and not old[essay].is_empty]
    drafts = {essay: own for essay, own in stored.drafts.items() if is_draft or essay not in new}
    if outcome := folder.find(Outcome):
        rows = (row for row in folder.marks().essays if is_draft and row.essay.id in replaced)
        said = {one.id: one for one in outcome.feedback}
        drafts |= {r.essay.id: _draft(r, said[r.essay.id]) for r in rows if r.essay.id in said}
        folder.put(outcome.without(new))
    issued = folder.find(Issued) or Issued()
    issued.marks = {t: {i: own[i] for i in own.keys() - new} for t, own in issued.marks.items()}
    changed = Essays.held_by(after)
    changed.update(drafts=drafts, news=_news(after, new, replaced))
    for essay in set(wellbeing.unread).intersection(replaced):
        changed["unscored"][essay] = old[essay].handed_in  # It must still be read.
    folder.put(Essays.of(dict(stored) | changed), issued)
    folder.outdate(replaced)
    passages = folder.classroom(with_removed=True).passages_to_read()
    folder.put(Wellbeing(passages=passages, read=[i for i in wellbeing.read if i not in new]))
    if picks := folder.find(Picks):
        picks.strays = {essay: why for essay, why in picks.strays.items() if essay not in new}
        folder.put(picks)


def _draft(row: workflows.MarkedEssay, said: Feedback) -> Draft:
    given = {target: mark for target, mark in row.final.items() if mark.released is not None}
    marks = {
        target: (mark.scale.name_of(mark.value), mark.by_person) for target, mark in given.items()
    }
    return Draft(text=row.essay.text, feedback=said, marks=marks)


def _news(classroom: Classroom, new: list[str], replaced: list[str]) -> str:
    kinds = {"Added": [essay for essay in new if essay not in replaced], "Replaced": replaced}
    name_of = classroom.essays.name_of
    told = [f"{kind}: {first_few(map(name_of, own), 12)}." for kind, own in kinds.items() if own]
    return " ".join(told) or "Those files held nothing new."


@router.post("/assignments/{key}/essays/{number}/remove")
def remove(folder: Assignment, essay: EssayId) -> Answer:
    with folder.together():
        if not set(folder.classroom().essays.written().ids) - {essay}:
            raise AesfeatError("This is the only essay. Add the others first.")
        stored = folder.get(Essays)
        folder.put(stored.model_copy(update={"removed": [*{*stored.removed, essay}], "news": ""}))
    return go(folder, "essays")


@router.post("/assignments/{key}/essays/{number}/put-back")
def put_back(request: Request, folder: Assignment, essay: EssayId) -> Answer:
    with request.app.state.jobs.changing(folder):
        stored = folder.get(Essays)
        folder.put(stored.model_copy(update={"removed": [*set(stored.removed) - {essay}]}))
    return go(folder, "essays")
