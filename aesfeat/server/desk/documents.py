"""The shapes in which the page stores its work, and how an earlier format becomes this one.

Names of classes and fields here are the format. The library's classes are only converted to and
from them, so those can change while teachers' folders stay as they are.
"""

import json
from collections.abc import Mapping
from datetime import datetime
from functools import cache
from typing import Any, Literal, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

import aesfeat
from aesfeat import workflows

FORMAT = 2
Ratings = dict[str, dict[str, float]]
"""By target and essay ID."""
Passages = tuple[tuple[int, int], ...]
JobKind = Literal["pick", "learn", "reuse"]
Restored = TypeVar("Restored")


class Shape(BaseModel):
    model_config = ConfigDict(ser_json_inf_nan="constants", from_attributes=True)

    @classmethod
    def of(cls, value: object) -> Self:
        """From the attributes of the same names."""
        return cls.model_validate(value)


class Document(Shape):
    """Stored as JSON under its class's name."""


def _restored(kind: type[Restored], values: Mapping[str, Any]) -> Restored:
    return _adapter(kind).validate_python([values])[0]  # type: ignore[arg-type]


@cache
def _adapter(kind: Any) -> TypeAdapter:
    """It refuses a value that the library has no field for, which would be lost unseen."""
    return TypeAdapter(list[kind], config=ConfigDict(extra="forbid"))


class Prompt(Shape):
    id: str
    """A saved model knows its assignment by this."""
    text: str
    source: str


class Scale(Shape):
    minimum: float
    maximum: float
    step: float | None
    levels: tuple[str, ...]
    is_order_stated: bool = False


class Accuracy(Shape):
    essays: int
    exact: float
    adjacent: float
    qwk: float | None
    qwk_low: float | None
    given: tuple[float, float] | None = None


class Card(Document):
    """What a list shows of an assignment or a saved model."""

    title: str
    prompt: Prompt
    scales: dict[str, Scale]
    created: datetime = Field(default_factory=lambda: datetime.now().astimezone())
    is_sample: bool = False
    accuracy: dict[str, Accuracy] = {}

    @property
    def rubric(self) -> dict[str, aesfeat.Scale]:
        return {target: aesfeat.Scale(**dict(scale)) for target, scale in self.scales.items()}


class Essays(Document):
    """Each mapping is by essay ID."""

    texts: dict[str, str]
    """In the class's order."""
    unscored: dict[str, str] = {}
    students: dict[str, str]
    unread: dict[str, str]
    decisions: list[str]
    notes: list[str]

    def corpus(self, prompt: Prompt) -> aesfeat.Corpus:
        return aesfeat.Corpus(
            tuple(
                aesfeat.Essay(essay, prompt.id, text, unscored=self.unscored.get(essay, ""))
                for essay, text in self.texts.items()
            ),
            {prompt.id: aesfeat.Prompt(**dict(prompt))},
            decisions=tuple(self.decisions),
            unread=self.unread,
            students=self.students,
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


class Job(Document):
    kind: JobKind
    stage: str = "Waiting for the work on another assignment to end"
    share: float = 0
    """How much of it is done, from 0 to 1."""
    is_resumed: bool = False
    error: str = ""


class Flag(Shape):
    name: str
    value: float | None
    threshold: float | None
    others: tuple[str, ...] = ()
    passages: Passages = ()


class Discounted(Shape):
    start: int
    stop: int
    reason: str


class SetAside(Shape):
    start: int
    stop: int
    kind: str


class Score(Shape):
    id: str
    score: float | None
    raw_score: float | None
    calibrated: float | None
    low: float | None
    high: float | None
    flags: list[Flag]
    discounted: list[Discounted]
    set_aside: list[SetAside] = []
    model: str = ""


class Remark(Shape):
    kind: str
    title: str
    message: str
    start: int | None
    end: int | None


class Annotation(Shape):
    kind: str
    start: int
    end: int
    message: str
    fix: str


class Element(Shape):
    type: str
    start: int
    end: int
    strength: float
    certainty: float = 1.0


class Feedback(Shape):
    """What it says. The text, the marks and the flags are those of the essay as it stands."""

    id: str
    strengths: list[Remark]
    steps: list[Remark]
    marks: list[Annotation]
    elements: list[Element] = []
    set_aside: list[SetAside] = []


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

    def scoring(self, classroom: workflows.Classroom) -> workflows.Scoring:
        essays, prompt = classroom.essays, classroom.prompt

        def score(stored: Score, target: str) -> aesfeat.Score:
            known = {"prompt": prompt.id, "target": target}
            return _restored(aesfeat.Score, stored.model_dump() | known)

        def feedback(stored: Feedback, text: str) -> aesfeat.Feedback:
            student = essays.students.get(stored.id, "")
            known = {"prompt": prompt, "text": text, "scores": {}, "student": student}
            return _restored(aesfeat.Feedback, stored.model_dump() | known)

        def accuracy(stored: Mapping[str, Accuracy]) -> dict[str, workflows.Accuracy]:
            return {target: workflows.Accuracy(**dict(own)) for target, own in stored.items()}

        return workflows.Scoring(
            {target: [score(one, target) for one in own] for target, own in self.scores.items()},
            list(map(feedback, self.feedback, essays.texts)),
            accuracy(self.accuracy),
            self.warnings,
            accuracy(self.borrowed.accuracy) if self.borrowed else None,
        )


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
