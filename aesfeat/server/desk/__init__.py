"""The page on which one teacher takes a class's download to its marks."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from fastapi import Depends, FastAPI, Request, Response
from fastapi.staticfiles import StaticFiles
from filelock import FileLock, Timeout
from platformdirs import user_data_path

from aesfeat import AesfeatError, Context, Recipe, Workspace
from aesfeat.server.desk import (
    actions,
    changes,
    downloads,
    gradebooks,
    intake,
    review,
    saved,
    screens,
    words,
)
from aesfeat.server.desk.forms import LABELS
from aesfeat.server.desk.jobs import Jobs
from aesfeat.server.desk.store import Shelf
from aesfeat.server.errors import error_response, explain_errors, refusal_for
from aesfeat.support.files import check_writable, make_private_folder
from aesfeat.support.messages import option
from aesfeat.workflows import Marker

MOST_BYTES = 500_000_000


def desk_app(folder: Path | None, recipe: Recipe, workspace: Workspace) -> FastAPI:
    folder = (folder or user_data_path("aesfeat")).expanduser().absolute()
    check_writable(folder)
    make_private_folder(folder)
    recipe.scorer_kind()  # A faulty plugin is refused now, and not in the first job.
    lock, jobs = FileLock(folder / "desk.lock", thread_local=False), Jobs(Marker(recipe, workspace))
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise AesfeatError(
            f"aesfeat already serves {folder}. Use its page, or give another {option('folder')}."
        ) from None

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        for assignment in app.state.assignments:
            with suppress(AesfeatError):  # The front page says what is wrong with it.
                jobs.resume(assignment)
        yield
        jobs.close()
        lock.release()

    app = FastAPI(lifespan=lifespan, openapi_url=None, dependencies=[Depends(_in_context)])
    app.state.assignments = Shelf(folder / "assignments")
    app.state.models = Shelf(folder / "models")
    app.state.jobs, app.state.most_bytes = jobs, MOST_BYTES
    explain_errors(app, _explain)
    for part in (screens, review, intake, changes, actions, words, downloads, gradebooks, saved):
        app.include_router(part.router)
    app.mount("/static", StaticFiles(packages=[(__name__, "static")]))
    app.get("/healthz")(lambda: {"status": "ok"})
    return app


async def _in_context() -> AsyncIterator[None]:
    """Each request is a run of its own, whose messages name the page's fields."""
    with Context(None, options=LABELS):
        yield


def _explain(request: Request, error: Exception) -> Response:
    """A link leads to a page. A form shows the error beside its field, with any choices."""
    refusal = refusal_for(error)
    if request.method == "GET":
        return screens.page("problem.html", refusal.status_code, error=refusal)
    return error_response(refusal, choices=getattr(error, "choices", []))
