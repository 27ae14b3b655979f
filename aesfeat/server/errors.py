"""Every error is answered as `{"error": message, "field": name or null}`."""

import traceback
from collections.abc import Callable, Mapping

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from aesfeat.support.context import LOGGER
from aesfeat.support.messages import AesfeatError, harmless, shorten


class Problem(BaseModel):
    error: str
    field: str | None


class Refusal(HTTPException):
    """An error with its own status, or with a field to blame."""

    def __init__(
        self,
        status: int,
        message: str,
        field: str | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(status, message, headers)
        self.field = field


def _as_json(request: Request, error: Exception) -> Response:
    return error_response(refusal_for(error))


def explain_errors(
    app: FastAPI, explain: Callable[[Request, Exception], Response] = _as_json
) -> None:
    for kind in (HTTPException, RequestValidationError, AesfeatError, Exception):
        app.add_exception_handler(kind, explain)


def error_response(error: HTTPException, **more: object) -> JSONResponse:
    problem = Problem(error=harmless(error.detail), field=getattr(error, "field", None))
    return JSONResponse(problem.model_dump() | more, error.status_code, error.headers)


def log_failure(error: BaseException) -> None:
    """Its message may quote an essay, so only its kind and place are logged."""
    place = "".join(traceback.format_tb(error.__traceback__))
    LOGGER.error("A request failed with %s at:\n%s", type(error).__name__, place)


def refusal_for(error: Exception) -> HTTPException:
    if isinstance(error, HTTPException):
        return error
    if isinstance(error, RequestValidationError):
        return _invalid(error)
    if isinstance(error, AesfeatError):
        return Refusal(422, str(error), error.option)
    return Refusal(500, "aesfeat failed unexpectedly. Its log says where.")


def _invalid(error: RequestValidationError) -> Refusal:
    """The first fault's place and cause. Its value is left out, since it may be an essay."""
    fault = error.errors()[0]
    if fault["type"] == "json_invalid":
        return Refusal(400, f"The body is not valid JSON, at character {fault['loc'][-1]}.")
    if isinstance(error.body, bytes):
        return Refusal(415, "Send JSON, with `Content-Type: application/json`.", "Content-Type")
    steps = [
        f"[{step}]" if isinstance(step, int) else f".{shorten(harmless(step), 40)}"
        for step in fault["loc"][1:]
    ]
    field = "".join(steps).removeprefix(".") or None
    cause = fault["msg"].removeprefix("Value error, ").rstrip(".")
    return Refusal(422, f"{field or 'The body'}: {cause}.", field)
