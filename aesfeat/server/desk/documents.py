"""The documents in which the page stores its work, and how an earlier format becomes this one.

Names of classes and fields here are the format. The library's classes are only converted to and
from them, so those can change while teachers' folders stay as they are.
"""

import json
from collections.abc import Collection, Mapping
from datetime import datetime
from typing import Any, Literal, Self

from pydantic import Field

import aesfeat
from aesfeat import workflows
from aesfeat.server.desk.shapes import (
    Accuracy,
    Draft,
    Feedback,
    File,
    Outlook,
    Passages,
    Prompt,
    Ratings,
    Scale,
    Score,
    Shape,
    restored,
)

FORMAT = 2
JobKind = Literal["pick", "learn", "reuse", "catch-up"]


class Document(Shape):
    """Stored as JSON under its class's name."""


class Card(Document):
    """What a list shows of an assignment or a saved model."""

    title: str
    prompt: Prompt
    scales: dict[str, Scale]
    described: dict[str, Any] | None = None
    """The whole rubric, in the library's own stored form."""
    created: datetime = Field(default_factory=lambda: datetime.now().astimezone())
    is_sample: bool = False
    accuracy: dict[str, Accuracy] = {}
    outlooks: dict[str, Outlook] = {}

    @staticmethod
    def task(classroom: workflows.Classroom) -> dict[str, Any]:
        """The fields that the class decides."""
        return {
            "prompt": Prompt.of(classroom.prompt),
            "scales": {target: Scale.of(scale) for target, scale in classroom.scales.items()},
            "described": classroom.rubric.as_dict(),
        }

    @property
    def rubric(self) -> workflows.Rubric:
        if self.described:
            return workflows.Rubric.from_dict(self.described)
        return workflows.Rubric.of({t: aesfeat.Scale(**dict(s)) for t, s in self.scales.items()})


class Essays(Document):
    """Each mapping is by essay ID."""

    texts: dict[str, str]
    """In the order of their coming, which gives each the number in its address."""
    unscored: dict[str, str] = {}
    students: dict[str, str]
    unread: dict[str, str]
    decisions: list[str]
    notes: list[str]
    alternatives: dict[str, list[File]] = {}
    drafts: dict[str, Draft] = {}
    removed: list[str] = []
    """They keep their numbers and marks, and can be put back."""
    read_with: dict[str, str] = {}
    """The columns and the part that the teacher chose, for the next download."""
    news: str = ""
    """What the latest files changed."""

    @staticmethod
    def held_by(classroom: workflows.Classroom) -> dict[str, Any]:
        """The fields that the class decides."""
        corpus = classroom.essays
        return {
            "texts": {essay.id: essay.text for essay in corpus},
            "unscored": {essay.id: essay.unscored for essay in corpus if essay.unscored},
            "alternatives": {i: list(map(File.of, own)) for i, own in corpus.alternatives.items()},
            "notes": classroom.notes,
            **{name: getattr(corpus, name) for name in ("students", "unread", "decisions")},
        }

    @property
    def numbers(self) -> dict[str, int]:
        return {essay: number for number, essay in enumerate(self.texts, 1)}

    def corpus(self, prompt: Prompt, without: Collection[str]) -> aesfeat.Corpus:
        return aesfeat.Corpus(
            tuple(
                aesfeat.Essay(essay, prompt.id, text, unscored=self.unscored.get(essay, ""))
                for essay, text in self.texts.items()
                if essay not in without
            ),
            {prompt.id: aesfeat.Prompt(**dict(prompt))},
            decisions=tuple(self.decisions),
            unread=self.unread,
            students=self.students,
            alternatives={
                essay: tuple(workflows.Alternative(file.name, file.text) for file in files)
                for essay, files in self.alternatives.items()
            },
        )


class Wellbeing(Document):
    """By essay ID, the passages to read today, and the essays that the teacher says are read."""

    passages: dict[str, Passages]
    read: list[str] = []

    @property
    def unread(self) -> list[str]:
        return [essay for essay in self.passages if essay not in self.read]


class Picks(Document):
    """The essays to rate, in order."""

    ids: list[str] = []
    strays: dict[str, str] = {}
    """By essay ID, why it was passed over."""
    carried: int = 0


class Earlier(Document):
    """What the ratings of earlier assignments taught, in the library's own stored form."""

    lessons: list[dict[str, Any]] = []


class Words(Document):
    edits: dict[str, dict[str, str]] = {}
    """The teacher's changes to feedback, by essay ID and the library's key."""


class Job(Document):
    kind: JobKind
    stage: str = "Waiting for the work on another assignment to end"
    share: float = 0
    """How much of it is done, from 0 to 1."""
    is_resumed: bool = False
    error: str = ""


class Outcome(Document):
    run: str
    """The folder of its report and model, and that model's key once it is saved."""
    scores: dict[str, list[Score]]
    feedback: list[Feedback]
    accuracy: dict[str, Accuracy]
    warnings: list[str]
    ratings: Ratings
    """Those that it learned from or was tested on."""
    borrowed: Card | None = None
    outlooks: dict[str, Outlook] = {}
    lessons: list[dict[str, Any]] = []
    is_reworded: bool = False
    """Whether the assignment's wording has changed since."""

    @property
    def is_first_look(self) -> bool:
        outlooks = [workflows.Outlook(**dict(own)) for own in self.outlooks.values()]
        return bool(outlooks) and all(own.is_provisional for own in outlooks)

    def without(self, essays: Collection[str]) -> Self:
        scores = {t: [s for s in own if s.id not in essays] for t, own in self.scores.items()}
        feedback = [one for one in self.feedback if one.id not in essays]
        return self.model_copy(update={"scores": scores, "feedback": feedback})

    def scoring(self, classroom: workflows.Classroom) -> workflows.Scoring:
        texts, prompt = {essay.id: essay.text for essay in classroom.essays}, classroom.prompt

        def score(stored: Score, target: str) -> aesfeat.Score:
            known = {"prompt": prompt.id, "target": target}
            return restored(aesfeat.Score, stored.model_dump() | known)

        def accuracy(stored: Mapping[str, Accuracy]) -> dict[str, workflows.Accuracy]:
            return {t: restored(workflows.Accuracy, own.model_dump()) for t, own in stored.items()}

        return workflows.Scoring(
            {t: [score(s, t) for s in own if s.id in texts] for t, own in self.scores.items()},
            [feedback_of(one, prompt, texts[one.id]) for one in self.feedback if one.id in texts],
            accuracy(self.accuracy),
            self.warnings,
            accuracy(self.borrowed.accuracy) if self.borrowed else None,
            {target: workflows.Outlook(**dict(own)) for target, own in self.outlooks.items()},
        )


def feedback_of(stored: Feedback, prompt: aesfeat.Prompt, text: str) -> aesfeat.Feedback:
    known = {"prompt": prompt, "text": text, "scores": {}}
    return restored(aesfeat.Feedback, stored.model_dump() | known)


class Issued(Document):
    """What has gone out, to students or into a gradebook."""

    marks: Ratings = {}
    """The machine's."""
    cells: dict[str, dict[str, str]] = {}
    """By the gradebook's column and the essay's ID."""


class Gradebook(Document):
    file: str
    """The teacher's upload, within the assignment's folder."""
    column: str | None
    points: dict[str, str] = {}
    """The teacher's own table from levels to marks."""
    out_of: str = ""
    """The points or levels of the column that this table was made for."""


def from_format_1(name: str, text: str) -> Document:
    """It held the library's classes whole. What these shapes drop was a copy, or never read."""
    stored = json.loads(text)
    if name == "Essays":
        corpus = stored.pop("corpus")
        stored |= corpus | {"texts": {essay["id"]: essay["text"] for essay in corpus["essays"]}}
    kinds = {kind.__name__: kind for kind in Document.__subclasses__()}
    return kinds[name].model_validate(stored)
