"""The context of a run: whom it tells what, and all that it remembers until it ends."""

import logging
import uuid
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar, Token
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self, TypeVar

LOGGER = logging.getLogger("aesfeat")
Kept = TypeVar("Kept")
Tally = Counter[tuple[str, str]]
"""Counts by kind of work and by name, such as ("measured", "surface")."""
Shared = dict[Hashable, Any]

_current: ContextVar["Context | None"] = ContextVar("context", default=None)


@dataclass
class Context:
    """Calls inside `with Context(...)` are one run. A call outside any is a run by itself."""

    on_notice: Callable[[str], object] | None = LOGGER.warning
    on_progress: Callable[[str, int, int], object] | None = None
    """Is told a stage's name, how much of it is done, and its total."""
    options: Literal["keywords", "flags"] | Mapping[str, str] = "keywords"
    """How messages name an option: as in Python, as on the command line, or by these labels."""
    notices: list[str] = field(default_factory=list)
    """Each notice so far, once."""
    work: Tally = field(default_factory=Counter)
    """What was computed, as against taken from the cache."""
    memory: dict[str, Any] = field(default_factory=dict, repr=False)
    """What was worked out from the essays. It holds their text, so it goes with the run."""
    shared: tuple[Shared, Shared] | None = field(default=None, repr=False)
    """While targets take turns, the work of this one and of the last."""
    stages: list[str] = field(default_factory=list, repr=False)
    is_worker: bool = False
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    _entered: list[Token] = field(default_factory=list, init=False, repr=False)

    def __enter__(self) -> Self:
        self._entered.append(_current.set(self))
        return self

    def __exit__(self, *error: object) -> None:
        _current.reset(self._entered.pop())

    def remembered(self, name: str, make: Callable[[], Kept]) -> Kept:
        if name not in self.memory:
            self.memory[name] = make()
        return self.memory[name]


def current() -> Context:
    return _current.get() or Context()


@contextmanager
def in_context() -> Iterator[Context]:
    """The caller's run, or else a new one for this block or function."""
    context = current()
    token = _current.set(context)
    try:
        yield context
    finally:
        _current.reset(token)


def quietly() -> Context:
    """A part of the run whose notices are only gathered, for the caller to repeat or drop."""
    return replace(current(), on_notice=None, notices=[])


def tally(kind: str, name: str, count: int = 1) -> None:
    current().work[kind, name] += count


@contextmanager
def progress(
    stage: str, total: int, *, done: int = 0, is_long: bool = False
) -> Iterator[Callable[[int], None]]:
    """Yield a function that advances a stage. One inside another is told only if it `is_long`."""
    context = current()
    if (tell := context.on_progress) is None or (context.stages and not is_long):
        yield lambda steps: None
        return

    def advance(steps: int) -> None:
        nonlocal done
        tell(stage, done := done + steps, total)

    context.stages.append(stage)
    try:
        advance(0)
        yield advance
        if done < total:
            advance(total - done)
    finally:
        context.stages.remove(stage)
