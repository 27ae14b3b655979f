"""How much work is done: progress bars on stderr, and tallies that show what the cache saved."""

import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from aesfeat.support.messages import harmless

SECONDS_BETWEEN_LOG_LINES = 15

Tally = Counter[tuple[str, str]]
"""Counts by kind of work and by name, such as ("measured", "surface")."""

_open: ContextVar[tuple[Tally, ...]] = ContextVar("tallies", default=())
_bar_is_free: ContextVar[bool] = ContextVar("bar_is_free", default=False)
Listener = Callable[[str, int, int], None]
"""Is told a stage's name, how much of it is done, and its total."""
_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def show_progress(shown: bool = True) -> Iterator[None]:
    """Show progress bars for the work done in this block."""
    token = _bar_is_free.set(shown)
    try:
        yield
    finally:
        _bar_is_free.reset(token)


@contextmanager
def report_progress(listener: Listener) -> Iterator[None]:
    """Tell a listener what the bars would show."""
    token = _listener.set(listener)
    try:
        with show_progress():
            yield
    finally:
        _listener.reset(token)


@contextmanager
def progress(description: str, total: int) -> Iterator[Callable[[int], None]]:
    """Yield a function that advances a bar. Only the outermost bar is shown."""
    if not _bar_is_free.get():
        yield lambda steps: None
        return
    with show_progress(False):
        if _listener.get() or not sys.stderr.isatty():
            yield _counter(_listener.get() or _log_lines(), description, total)
            return
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import MofNCompleteColumn, Progress

        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task(escape(description), total=total)
            yield lambda steps: bar.advance(task, steps)


def _counter(listener: Listener, description: str, total: int) -> Callable[[int], None]:
    done = 0

    def advance(steps: int) -> None:
        nonlocal done
        listener(description, done := done + steps, total)

    advance(0)
    return advance


def _log_lines() -> Listener:
    last_shown = time.monotonic()

    def log(description: str, done: int, total: int) -> None:
        nonlocal last_shown
        if time.monotonic() - last_shown >= SECONDS_BETWEEN_LOG_LINES:
            last_shown = time.monotonic()
            print(f"{harmless(description)}: {done:,}/{total:,}", file=sys.stderr, flush=True)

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
