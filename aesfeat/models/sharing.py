"""Work that depends on no rating, done once for targets that are fitted in turn."""

from collections.abc import Callable, Collection, Hashable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from aesfeat.corpora.corpus import Corpus
from aesfeat.featurizers.features import Features
from aesfeat.featurizers.held import holding_rows
from aesfeat.support.messages import AesfeatError

Made = TypeVar("Made")
_Kept = dict[Hashable, Any]

_this_and_last: ContextVar[tuple[_Kept, _Kept] | None] = ContextVar("shared", default=None)


@contextmanager
def _keeping(kept: tuple[_Kept, _Kept] | None) -> Iterator[None]:
    token = _this_and_last.set(kept)
    try:
        yield
    finally:
        _this_and_last.reset(token)


@holding_rows()
def in_turn(work: Callable[[str], Made], targets: Collection[str]) -> dict[str, Made]:
    """Each target's work. What one does not use is let go, so memory holds two targets' at most."""
    done: dict[str, Made] = {}
    kept: _Kept = {}
    for target in targets:
        kept, last = {}, kept
        if len(targets) == 1:
            return {target: work(target)}
        try:
            with _keeping((kept, last)):
                done[target] = work(target)
        except AesfeatError as error:
            raise AesfeatError(f"{target}: {error}") from error
    return done


def unshared() -> AbstractContextManager[None]:
    """For work that goes a chunk at a time, and whose memory must stay flat."""
    return _keeping(None)


def shared(key: Hashable, make: Callable[[], Made]) -> Made:
    """Within `in_turn`, what was last made for this key. Nobody may change it."""
    if (found := _this_and_last.get()) is None:
        return make()
    kept, last = found
    if key not in kept:
        kept[key] = last.pop(key) if key in last else make()
    return kept[key]


def measured(features: Features, *corpora: Corpus) -> Hashable:
    """A key for these essays as these features see them."""
    states = tuple(fitted.digest for fitted in features.fitted.values())
    return states, *(tuple((e.id, e.prompt, e.text) for e in corpus) for corpus in corpora)
