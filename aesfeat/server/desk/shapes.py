"""The parts of the stored documents. Names of classes and fields here are the format."""

from collections.abc import Mapping
from functools import cache
from typing import Any, Self, TypeVar

from pydantic import BaseModel, ConfigDict, TypeAdapter, model_validator

Ratings = dict[str, dict[str, float]]
"""By target and essay ID."""
Passages = tuple[tuple[int, int], ...]
Restored = TypeVar("Restored")


class Shape(BaseModel):
    model_config = ConfigDict(ser_json_inf_nan="constants", from_attributes=True)

    @classmethod
    def of(cls, value: object) -> Self:
        """From the attributes of the same names."""
        return cls.model_validate(value)


def restored(kind: type[Restored], values: Mapping[str, Any]) -> Restored:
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
    error: float | None = None


class Outlook(Shape):
    ratings: int
    earlier: int
    advised: int
    error: float
    contradicted: bool
    checks: list[str]


class Lesson(Shape):
    """The library's own stored form, as far as a file from elsewhere must be checked."""

    model_config = ConfigDict(extra="allow", allow_inf_nan=False)
    target: str
    scale: str
    model: str
    hashes: list[str]
    ratings: list[float]
    profiles: list[list[float] | None]

    @model_validator(mode="after")
    def _check_lengths(self) -> Self:
        widths = {len(profile) for profile in self.profiles if profile}
        if not len(self.hashes) == len(self.ratings) == len(self.profiles) or len(widths) > 1:
            raise ValueError("its lists differ in length")
        return self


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
    all_strengths: list[Remark] = []
    all_steps: list[Remark] = []
    set_aside: list[SetAside] = []


class File(Shape):
    name: str
    text: str


class Draft(Shape):
    """An essay as it stood before it was replaced."""

    text: str
    feedback: Feedback
    marks: dict[str, tuple[str, bool]]
    """By target, in words, since the scale may change; and whether the teacher gave it."""
