"""Counts of work really done, so that a run can show what the cache saved."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Tally = Counter[tuple[str, str]]
"""Counts by kind of work and by name, such as ("measured", "surface")."""

_open: ContextVar[tuple[Tally, ...]] = ContextVar("tallies", default=())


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
