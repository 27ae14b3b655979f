"""How much work is done: progress bars on stderr, and tallies that show what the cache saved."""

import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from datetime import timedelta
from typing import Any

from aesfeat.support.messages import harmless

SECONDS_BETWEEN_LOG_LINES = 15

Tally = Counter[tuple[str, str]]
"""Counts by kind of work and by name, such as ("measured", "surface")."""

_open: ContextVar[tuple[Tally, ...]] = ContextVar("tallies", default=())
_is_shown: ContextVar[bool] = ContextVar("is_shown", default=False)
_in_stage: ContextVar[bool] = ContextVar("in_stage", default=False)
_bars: ContextVar[Any] = ContextVar("bars", default=None)
Listener = Callable[[str, int, int], None]
"""Is told a stage's name, how much of it is done, and its total."""
_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def _set(variable: ContextVar[Any], value: object) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


@contextmanager
def show_progress() -> Iterator[None]:
    """Show progress bars for the work done in this block."""
    with _set(_is_shown, True), _set(_in_stage, False):
        yield


@contextmanager
def report_progress(listener: Listener) -> Iterator[None]:
    """Tell a listener what the bars would show."""
    with _set(_listener, listener), show_progress():
        yield


@contextmanager
def progress(
    description: str, total: int, *, done: int = 0, is_long: bool = False
) -> Iterator[Callable[[int], None]]:
    """Yield a function that advances a bar. One inside another is shown only if it `is_long`."""
    if not _is_shown.get() or (_in_stage.get() and not is_long):
        yield lambda steps: None
        return
    with _set(_in_stage, True), ExitStack() as stack:
        if _listener.get() or not sys.stderr.isatty():
            yield _counter(_listener.get() or _log_lines(done), description, done, total)
            return
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import MofNCompleteColumn, Progress

        if (bars := _bars.get()) is None:
            columns = (*Progress.get_default_columns(), MofNCompleteColumn())
            bars = Progress(*columns, console=Console(stderr=True), transient=True)
            stack.enter_context(_set(_bars, stack.enter_context(bars)))
        task = bars.add_task(escape(description), total=total, completed=done)
        stack.callback(bars.remove_task, task)
        yield lambda steps: bars.advance(task, steps)


def _counter(listener: Listener, description: str, done: int, total: int) -> Callable[[int], None]:
    def advance(steps: int) -> None:
        nonlocal done
        listener(description, done := done + steps, total)

    advance(0)
    return advance


def _log_lines(done_before: int) -> Listener:
    start = last_shown = time.monotonic()

    def log(description: str, done: int, total: int) -> None:
        nonlocal last_shown
        if done > done_before and time.monotonic() - last_shown >= SECONDS_BETWEEN_LOG_LINES:
            last_shown = time.monotonic()
            left = timedelta(seconds=(last_shown - start) * (total - done) // (done - done_before))
            line = f"{harmless(description)}: {done:,}/{total:,}, {left} left"
            print(line, file=sys.stderr, flush=True)

    return log


def tally(kind: str, name: str, count: int = 1) -> None:
    for counts in _open.get():
        counts[kind, name] += count


@contextmanager
def counting() -> Iterator[Tally]:
    counts: Tally = Counter()
    token = _open.set((*_open.get(), counts))
    try:
        yield counts
    finally:
        _open.reset(token)
