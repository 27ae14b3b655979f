"""What the API takes and gives. The OpenAPI description is made from these."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator

from aesfeat.corpora.formats.cells import clean_text
from aesfeat.corpora.limits import ESSAY_CHARACTERS

MOST_ESSAYS, MOST_NAME_CHARACTERS = 500, 200

Name = Annotated[
    str,
    Field(min_length=1, max_length=MOST_NAME_CHARACTERS),
    BeforeValidator(lambda name: str(name) if type(name) is int else name, str | int),
]
Text = Annotated[
    str,
    Field(max_length=ESSAY_CHARACTERS),
    BeforeValidator(lambda text: clean_text(text) if isinstance(text, str) else text),
]


class Given(BaseModel):
    model_config = ConfigDict(extra="forbid")


class GivenEssay(Given):
    id: Name
    text: Text
    prompt: Name | None = Field(None, description="A prompt's ID. A lone prompt needs none.")


class NewPrompt(Given):
    """For a cross-prompt model: an assignment that it was not trained on."""

    id: Name
    text: Text
    scale: Name = Field(description="Such as 1:6, 1:5:0.5 or low,medium,high.")
    scales: dict[Name, Name] = Field({}, description="For those targets whose scale differs.")
    source: Text = Field("", description="The reading passage, if there is one.")
    grade: float | None = Field(None, ge=0, le=20, description="The writers' US school grade.")


class Essays(Given):
    model: Name | None = Field(None, description="Needed where several are served.")
    essays: list[GivenEssay] = Field(min_length=1, max_length=MOST_ESSAYS)
    prompts: list[NewPrompt] = Field([], max_length=MOST_ESSAYS)


class Row(BaseModel):
    """A row of `scores.csv`. Only several targets give `target`, and only worded scales levels."""

    id: str
    prompt: str
    target: str | None = None
    score: float | None
    raw_score: float | None
    human: float | None
    flags: list[str]
    low: float | None
    high: float | None
    flag_details: str | None
    calibrated: float | None
    score_scale: str | None
    level: str | None = None
    final_score: float | None
    final_level: str | None = None
    held: str | None = Field(description="Null, or why this mark may not go out yet.")
    model: str | None = Field(description="The ID of the model that gave the score.")
    passages: list[str] = Field([], description="With the flag wellbeing: what to read today.")

    @field_validator("*", mode="before")
    @classmethod
    def _from_cell(cls, cell: str, column: Any) -> object:
        return list(filter(None, cell.split(";"))) if column.field_name == "flags" else cell or None


class Scores(BaseModel):
    scores: list[Row]
    notices: list[str]


class Mark(BaseModel):
    """A place in `text`, in code points."""

    kind: str
    start: int
    end: int
    message: str
    fix: str


class Remark(BaseModel):
    kind: str
    title: str
    message: str
    start: int | None
    end: int | None


class Part(BaseModel):
    """What was handed in with the essay, and was not scored."""

    kind: str
    start: int
    end: int


class Comments(BaseModel):
    """A line of `feedback.jsonl`."""

    id: str
    prompt: str
    scores: dict[str, float | None] = Field(description="Null where a mark is held.")
    held: str | None = Field(description="For the teacher only: why a mark may not go out yet.")
    strengths: list[Remark]
    steps: list[Remark]
    marks: list[Mark]
    set_aside: list[Part]
    text: str


class Feedback(BaseModel):
    feedback: list[Comments]
    notices: list[str]


class KnownPrompt(BaseModel):
    id: str
    text: str
    scales: dict[str, str] = Field(description="For each target that this prompt has.")


class Served(BaseModel):
    name: str
    scorer: str
    protocol: str
    targets: list[str]
    prompts: list[KnownPrompt]


class Models(BaseModel):
    models: list[Served]
