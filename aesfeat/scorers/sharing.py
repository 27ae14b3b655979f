"""Work that depends on no rating, done once for targets that are fitted in turn."""

from collections.abc import Callable, Collection, Hashable
from dataclasses import replace
from typing import TypeVar

from aesfeat.corpora.corpus import Corpus
from aesfeat.featurizers.features import Features
from aesfeat.support.context import Context, Shared, current, in_context
from aesfeat.support.messages import AesfeatError

Made = TypeVar("Made")


@in_context()
def in_turn(work: Callable[[str], Made], targets: Collection[str]) -> dict[str, Made]:
    """Each target's work. What one does not use is let go, so memory holds two targets' at most."""
    if len(targets) == 1:
        return {target: work(target) for target in targets}
    done: dict[str, Made] = {}
    kept: Shared = {}
    for target in targets:
        last, kept = kept, {}
        try:
            with replace(current(), shared=(kept, last)):
                done[target] = work(target)
        except AesfeatError as error:
            raise AesfeatError(f"{target}: {error}", option=error.option) from error
    return done


def unshared() -> Context:
    """For work that goes a chunk at a time, and whose memory must stay flat."""
    return replace(current(), shared=None)


def shared(key: Hashable, make: Callable[[], Made]) -> Made:
    """Within `in_turn`, what was last made for this key. Nobody may change it."""
    if (found := current().shared) is None:
        return make()
    kept, last = found
    if key not in kept:
        kept[key] = last.pop(key) if key in last else make()
    return kept[key]


def essays_key(corpus: Corpus) -> Hashable:
    return tuple((essay.id, essay.prompt, essay.text) for essay in corpus)


def measured(features: Features, *corpora: Corpus) -> Hashable:
    """A key for these essays as these features see them."""
    states = tuple(fitted.digest for fitted in features.fitted.values())
    return states, *map(essays_key, corpora)
