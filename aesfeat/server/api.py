"""The scoring API: what it takes and gives, and its routes. OpenAPI describes it from these."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, FastAPI, Request
from fastapi.security import HTTPBearer
from pydantic import BaseModel, BeforeValidator, Field

from aesfeat import Essay, __version__, workflows
from aesfeat.server.errors import Problem, Refusal, explain_errors
from aesfeat.server.pool import LATER, Pool
from aesfeat.support.messages import first_few, shown

MOST_BYTES, MOST_ESSAYS, MOST_NAME_CHARACTERS = 5_000_000, 500, 200
ERRORS: dict[int | str, Any] = {
    "4XX": {"model": Problem, "description": "`field` names what to mend."},
    503: {"model": Problem, "description": "Send it again after `Retry-After` seconds."},
}

Name = Annotated[
    str,
    Field(min_length=1, max_length=MOST_NAME_CHARACTERS),
    BeforeValidator(lambda name: str(name) if type(name) is int else name, str | int),
]
# Only described here: pydantic's own check of a length would refuse half of a broken emoji.
Text = Annotated[str, Field(json_schema_extra={"maxLength": workflows.Service.MOST_CHARACTERS})]


class GivenEssay(BaseModel, extra="forbid"):
    id: Name
    text: Text
    prompt: Name | None = Field(None, description="A prompt's ID. A lone prompt needs none.")


class NewPrompt(BaseModel, extra="forbid"):
    """For a cross-prompt model: an assignment that it was not trained on."""

    id: Name
    text: Text
    scale: Name = Field(description="Such as 1:6, 1:5:0.5 or low,medium,high.")
    scales: dict[Name, Name] = Field({}, description="For those targets whose scale differs.")
    source: Text = Field("", description="The reading passage, if there is one.")
    grade: float | None = Field(None, ge=0, le=20, description="The writers' US school grade.")


class Essays(BaseModel, extra="forbid"):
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


class Scores(BaseModel):
    scores: list[Row]
    notices: list[str]


class Annotation(BaseModel):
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


class Element(BaseModel):
    """A part of the essay's argument."""

    type: str
    start: int
    end: int
    strength: float = Field(description="From 0, for ineffective, to 1, for effective.")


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
    marks: list[Annotation]
    elements: list[Element]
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
    ids: dict[str, str] = Field(description="By target, the `model` of its score rows.")
    agreement: dict[str, dict[str, Any] | None] = Field(
        description="By target, what was measured on held-out essays when the model was fitted."
    )
    prompts: list[KnownPrompt]


class Models(BaseModel):
    models: list[Served]


def api_app(pool: Pool) -> FastAPI:
    """Returns once the pool's models are ready."""
    served = {model["name"]: Served(**model) for model in pool.models()}
    # FastAPI's pages of documentation load from a CDN, and its telemetry's logs quote errors.
    app = FastAPI(
        title="aesfeat",
        version=__version__,
        docs_url=None,
        redoc_url=None,
        telemetry={"logs": False},
        strict_content_type=False,  # The guard turns other sites away.
    )
    app.state.most_bytes = MOST_BYTES
    explain_errors(app)
    # This describes the token. The guard checks it.
    v1 = APIRouter(
        prefix="/v1", dependencies=[Depends(HTTPBearer(auto_error=False))], responses=ERRORS
    )

    async def answer(kind: str, given: Essays, request: Request) -> Any:
        name = _model_name(given.model, list(served))
        essays = [Essay(essay.id, essay.prompt or "", essay.text) for essay in given.essays]
        prompts = [workflows.NewPrompt(**dict(prompt)) for prompt in given.prompts]
        return await pool.answer(request, len(essays), kind, name, essays, prompts)

    @v1.post("/score", response_model=Scores, response_model_exclude_unset=True)
    async def score(given: Essays, request: Request) -> Any:
        """A row for each essay, or for each essay and target, in order."""
        return await answer("scores", given, request)

    @v1.post("/feedback", response_model=Feedback)
    async def feedback(given: Essays, request: Request) -> Any:
        """Scores, strengths, next steps and annotations for each essay, in order."""
        return await answer("feedback", given, request)

    @v1.get("/models")
    async def models() -> Models:
        return Models(models=list(served.values()))

    @app.get("/healthz", responses={503: ERRORS[503]})
    async def health() -> dict[str, str]:
        if not pool.is_ready():
            raise Refusal(503, "No worker is ready.", None, LATER)
        return {"status": "ready"}

    app.include_router(v1)
    return app


def _model_name(name: str | None, choices: list[str]) -> str:
    if name in choices or (name is None and len(choices) == 1):
        return name or choices[0]
    fault = "Name the model" if name is None else f"Unknown model {shown(name)}"
    raise Refusal(422, f"model: {fault}. Choose from: {first_few(choices, 40)}.", "model")
