"""Notices and progress bars, both on stderr."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from aesfeat.support.errors import harmless

LOGGER = logging.getLogger("aesfeat")
SECONDS_BETWEEN_LOG_LINES = 15

_collected: ContextVar[list[str] | None] = ContextVar("collected", default=None)
_muted: ContextVar[bool] = ContextVar("muted", default=False)
_bar_is_free: ContextVar[bool] = ContextVar("bar_is_free", default=False)


def notice(message: str) -> None:
    """Tell the user of something that was decided, skipped or repaired for them."""
    message, collected = harmless(message), _collected.get()
    if collected is not None:
        if message in collected:
            return
        collected.append(message)
    if not _muted.get():
        LOGGER.warning(message)


@contextmanager
def collect_notices(*, mute: bool = False) -> Iterator[list[str]]:
    """Gather the block's notices, each once. `mute` is for workers, whose caller repeats them."""
    outer = _collected.get()
    collected = outer if outer is not None and not mute else []
    tokens = _collected.set(collected), _muted.set(mute or _muted.get())
    try:
        yield collected
    finally:
        _collected.reset(tokens[0])
        _muted.reset(tokens[1])


@contextmanager
def _bars(*, free: bool) -> Iterator[None]:
    token = _bar_is_free.set(free)
    try:
        yield
    finally:
        _bar_is_free.reset(token)


@contextmanager
def show_progress() -> Iterator[None]:
    """Show progress bars for the work done in this block."""
    with _bars(free=True):
        yield


@contextmanager
def progress(description: str, total: int) -> Iterator[Callable[[int], None]]:
    """Yield a function that advances a bar. Only the outermost bar is shown."""
    if not _bar_is_free.get():
        yield lambda steps: None
        return
    with _bars(free=False):
        if not sys.stderr.isatty():
            yield _log_lines(description, total)
            return
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import MofNCompleteColumn, Progress

        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task(escape(description), total=total)
            yield lambda steps: bar.advance(task, steps)


def _log_lines(description: str, total: int) -> Callable[[int], None]:
    done, last_shown = 0, time.monotonic()

    def advance(steps: int) -> None:
        nonlocal done, last_shown
        done += steps
        if time.monotonic() - last_shown >= SECONDS_BETWEEN_LOG_LINES:
            last_shown = time.monotonic()
            print(f"{harmless(description)}: {done:,}/{total:,}", file=sys.stderr, flush=True)

    return advance
