"""The scoring API's routes, and the checks of a request against the model that it names."""

from typing import Any

from fastapi import APIRouter, Depends, FastAPI, Request
from fastapi.security import HTTPBearer

from aesfeat import AesfeatError, Essay, Prompt, __version__
from aesfeat.corpora.corpus import LONE_PROMPT
from aesfeat.corpora.scale import parse_scale
from aesfeat.server.errors import Problem, Refusal, explain_errors
from aesfeat.server.pool import LATER, Pool
from aesfeat.server.schemas import Essays, Feedback, Models, Scores, Served
from aesfeat.support.messages import first_few, shown

MOST_BYTES = 5_000_000
CROSS_PROMPT = "cross-prompt"
ERRORS: dict[int | str, Any] = {
    "4XX": {"model": Problem, "description": "`field` names what to mend."},
    503: {"model": Problem, "description": "Send it again after `Retry-After` seconds."},
}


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
        model = served[_chosen(given.model, list(served), "model", "model")]
        new, essays = _new_prompts(given, model), _essays(given, model)
        return await pool.answer(request, len(essays), kind, model.name, essays, new)

    @v1.post("/score", response_model=Scores, response_model_exclude_unset=True)
    async def score(given: Essays, request: Request) -> Any:
        """A row for each essay, or for each essay and target, in order."""
        return await answer("scores", given, request)

    @v1.post("/feedback", response_model=Feedback)
    async def feedback(given: Essays, request: Request) -> Any:
        """Scores, strengths, next steps and marks for each essay, in order."""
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


def _chosen(name: str | None, choices: list[str], kind: str, field: str, hint: str = "") -> str:
    if name in choices or (name is None and len(choices) == 1):
        return name or choices[0]
    fault = f"Name the {kind}" if name is None else f"Unknown {kind} {shown(name)}"
    raise Refusal(422, f"{field}: {fault}. Choose from: {first_few(choices, 40)}.{hint}", field)


def _essays(given: Essays, model: Served) -> list[Essay]:
    _check_distinct([essay.id for essay in given.essays], "essays")
    choices = list(dict.fromkeys([p.id for p in given.prompts] + [p.id for p in model.prompts]))
    crosses, lone = model.protocol == CROSS_PROMPT, None
    if len(given.prompts or model.prompts) == 1:
        lone = choices[0]
    elif crosses and not given.prompts and len({str(p.scales) for p in model.prompts}) == 1:
        lone = LONE_PROMPT  # As for a file without a prompt column: the model's one scale serves.
    hint, essays = " Or describe a new one in `prompts`." * crosses, []
    for number, essay in enumerate(given.essays):
        field = f"essays[{number}].prompt"
        prompt = (not essay.prompt and lone) or _chosen(
            essay.prompt, choices, "prompt", field, hint
        )
        essays.append(Essay(essay.id, prompt, essay.text))
    return essays


def _new_prompts(given: Essays, model: Served) -> dict[str, list[Prompt]]:
    if given.prompts and model.protocol != CROSS_PROMPT:
        message = f"prompts: {model.name} scores only the prompts that it was trained on."
        raise Refusal(422, message, "prompts")
    _check_distinct([prompt.id for prompt in given.prompts], "prompts")
    found: dict[str, list[Prompt]] = {target: [] for target in model.targets}
    stored = {
        target: [parse_scale(p.scales[target]) for p in model.prompts if target in p.scales]
        for target in (model.targets if given.prompts else ())
    }
    for number, new in enumerate(given.prompts):
        for target in new.scales:
            _chosen(target, model.targets, "target", f"prompts[{number}].scales")
        for target, prompts in found.items():
            try:
                scale = parse_scale(new.scales.get(target, new.scale), stored[target])
            except AesfeatError as error:
                field = f"prompts[{number}].{'scales' if target in new.scales else 'scale'}"
                raise Refusal(422, f"{field}: {error}", field) from None
            prompts.append(Prompt(new.id, new.text, new.source, scale, grade=new.grade))
    return found


def _check_distinct(ids: list[str], name: str) -> None:
    for number, own in enumerate(ids):
        if (first := ids.index(own)) < number:
            field = f"{name}[{number}].id"
            raise Refusal(
                422, f"{field}: {name}[{first}] has the same ID. Give each its own.", field
            )
