"""Without a cache, measured rows are held in memory until the call that needs them returns."""

from collections.abc import Iterator, MutableMapping
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np
from cachetools import LRUCache

from aesfeat.corpora.corpus import Prompt
from aesfeat.featurizers.base import Matrix
from aesfeat.support.workers import ONE_THREAD_AT_A_TIME

WORDINGS = Prompt("")
"""Its "essays" are prompts' wordings. Every call needs their rows, so those are held for longer."""
WORDINGS_KEPT = 256
Rows = MutableMapping[tuple[str, bytes], Matrix]

_this_call: ContextVar[Rows] = ContextVar("held rows")
_wordings: Rows = LRUCache(WORDINGS_KEPT)


@contextmanager
def holding_rows() -> Iterator[None]:
    """The outermost of these blocks lets the rows go."""
    token = _this_call.set(_this_call.get({}))
    try:
        yield
    finally:
        _this_call.reset(token)


class HeldRows:
    """Stands in for a `CacheEntry` of rows."""

    def __init__(self, key: str, prompt: Prompt) -> None:
        self.key, self.rows = key, _wordings if prompt is WORDINGS else _this_call.get({})

    def load_rows(self, keys: np.ndarray) -> tuple[list[np.ndarray], list[Matrix]]:
        with ONE_THREAD_AT_A_TIME:
            found = [at for at, text in enumerate(keys) if (self.key, text) in self.rows]
            return [np.array([at]) for at in found], [self.rows[self.key, keys[at]] for at in found]

    def save_rows(self, keys: np.ndarray, rows: Matrix) -> None:
        with ONE_THREAD_AT_A_TIME:
            self.rows.update({(self.key, text): rows[[at]] for at, text in enumerate(keys)})
