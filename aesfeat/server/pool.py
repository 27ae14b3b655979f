"""Worker processes, and the queue for them. Each request is scored alone, by one of them."""

import asyncio
import multiprocessing
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from typing import Any

from fastapi import Request

from aesfeat.server import worker
from aesfeat.server.errors import Refusal
from aesfeat.support.context import LOGGER
from aesfeat.support.messages import AesfeatError, notice

MOST_REQUESTS, MOST_WAITING_ESSAYS = 64, 2000
LATER = {"Retry-After": "2"}


class Pool:
    def __init__(self, loaders: worker.Loaders, size: int) -> None:
        self.loaders, self.accepted = loaders, list[int]()
        self.workers = [self._started() for _ in range(size)]
        # The one that worked last goes first: its weights are still in the processor's cache.
        self.idle: asyncio.LifoQueue[int] = asyncio.LifoQueue()
        for number in range(size):
            self.idle.put_nowait(number)

    def _started(self) -> tuple[ProcessPoolExecutor, Future]:
        process = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        return process, process.submit(worker.load, self.loaders)

    def models(self) -> list[worker.Json]:
        """Waits until every worker is ready."""
        try:
            (described, notices), *_ = [loading.result() for _, loading in self.workers]
        except BrokenProcessPool:
            raise AesfeatError(
                "A worker died, most often for lack of memory. Lower --jobs."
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

    async def answer(self, request: Request, essays: int, *task: Any) -> worker.Json:
        if len(self.accepted) >= MOST_REQUESTS or sum(self.accepted) + essays > MOST_WAITING_ESSAYS:
            raise Refusal(503, "The queue is full. Send the request again shortly.", None, LATER)
        self.accepted.append(essays)
        number = await self.idle.get()
        process, loading = self.workers[number]
        try:
            if await request.is_disconnected():
                raise Refusal(408, "The client stopped waiting.")
            await asyncio.wrap_future(loading)
            return await asyncio.wrap_future(process.submit(worker.answer, *task))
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
