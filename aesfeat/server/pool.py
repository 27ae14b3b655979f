"""Worker processes, and the queue for them. Each request is scored alone, by one of them."""

import asyncio
import multiprocessing
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from typing import Any

from fastapi import Request

from aesfeat import AesfeatError, Context, Essay, Model, workflows
from aesfeat.server.errors import Refusal, log_failure
from aesfeat.server.running import belong_to_server
from aesfeat.support.context import LOGGER
from aesfeat.support.messages import notice, option
from aesfeat.support.workers import share_cores

Json = dict[str, Any]
Loaders = Mapping[str, Callable[[], Model]]
MOST_REQUESTS, MOST_WAITING_ESSAYS = 64, 2000
LATER = {"Retry-After": "2"}
FIELDS = {"prompts": "`prompts`", "scale": "a `scale` in `prompts`"}
"""The options that a request has, as messages name them."""
FIRST_ESSAY = (
    "Many people beleive that a school should teach more than facts. In my opinion they is right, "
    "because pupils who ask questions learn to think for themselves. For example, our class built "
    "a garden last year, and we measured what grew in it.\n\nHowever, some say that this takes "
    "too much time. In conclusion, an hour outside is worth a day of copying from the board."
)
"""Its slips make the checkers load."""

_services: dict[str, workflows.Service] = {}
"""In a worker, which holds every model."""


class Pool:
    def __init__(self, loaders: Loaders, size: int) -> None:
        self.loaders, self.size, self.accepted = loaders, size, list[int]()
        self.workers = [self._started() for _ in range(size)]
        # The one that worked last goes first: its weights are still in the processor's cache.
        self.idle: asyncio.LifoQueue[int] = asyncio.LifoQueue()
        for number in range(size):
            self.idle.put_nowait(number)

    def _started(self) -> tuple[ProcessPoolExecutor, Future]:
        process = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        return process, process.submit(_load, self.loaders, self.size)

    def models(self) -> list[Json]:
        """Waits until every worker is ready."""
        try:
            (described, notices), *_ = [loading.result() for _, loading in self.workers]
        except BrokenProcessPool:
            raise AesfeatError(
                "A worker died, most often for lack of memory.", f"Lower {option('jobs')}."
            ) from None
        for message in notices:
            notice(message)
        return described

    def is_ready(self) -> bool:
        """A load balancer sends an unready server nothing else, so this mends it too."""
        for number in range(len(self.workers)):
            self._replace_if_dead(number)
        return any(loading.done() and not loading.exception() for _, loading in self.workers)

    def _replace_if_dead(self, number: int) -> None:
        process, loading = self.workers[number]
        if not loading.done():
            return
        with suppress(BrokenProcessPool):
            if not loading.exception():
                process.submit(int)  # Only a live one takes work.
                return
        LOGGER.error("A worker died or could not load its models, so another is started.")
        process.shutdown(wait=False)
        self.workers[number] = self._started()

    async def answer(self, request: Request, essays: int, *task: Any) -> Json:
        if len(self.accepted) >= MOST_REQUESTS or sum(self.accepted) + essays > MOST_WAITING_ESSAYS:
            raise Refusal(503, "The queue is full. Send the request again shortly.", None, LATER)
        self.accepted.append(essays)
        number = await self.idle.get()
        process, loading = self.workers[number]
        try:
            if await request.is_disconnected():
                raise Refusal(408, "The client stopped waiting.")
            await asyncio.wrap_future(loading)
            return await asyncio.wrap_future(process.submit(_answer, *task))
        except Exception:
            self._replace_if_dead(number)
            if self.workers[number][0] is process:
                raise
            raise Refusal(503, "A worker failed. Send the request again.", None, LATER) from None
        finally:
            self.accepted.remove(essays)
            self.idle.put_nowait(number)

    def close(self) -> None:
        for process, _ in self.workers:
            process.shutdown()


def _load(loaders: Loaders, workers: int) -> tuple[list[Json], list[str]]:
    """Load the models and use each once. Gives what they are, and the notices of loading."""
    belong_to_server()
    share_cores(workers)
    with Context(None, options="flags") as context:  # These are for whoever starts the server.
        _services.update({name: workflows.Service(load()) for name, load in loaders.items()})
    for service in _services.values():
        with Context(None, options="flags"):
            service.feedback([Essay(name, name, FIRST_ESSAY) for name in service.model.prompts])
    described = [{"name": name, **service.description()} for name, service in _services.items()]
    return described, context.notices


def _answer(kind: str, name: str, essays: list[Essay], prompts: list[workflows.NewPrompt]) -> Json:
    """`kind` is `scores` or `feedback`."""
    service = _services[name]
    try:
        with Context(None, options=FIELDS) as context:
            rows = (service.scores if kind == "scores" else service.feedback)(essays, prompts)
    except Exception as error:
        if isinstance(error, AesfeatError) and not error.__cause__:
            raise AesfeatError(str(error), option=_field_of(error.option or "")) from None
        log_failure(error.__cause__ or error)  # A plugin's crash is not the client's to see.
        raise ChildProcessError from None
    return {kind: rows, "notices": context.notices}


def _field_of(option: str) -> str | None:
    if option in FIELDS:
        return "prompts"
    return option if option.startswith(("essays[", "prompts[")) else None
