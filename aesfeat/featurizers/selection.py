"""Which featurizers a run uses, and the others that they need."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from aesfeat.corpora.corpus import LONE_PROMPT, Corpus
from aesfeat.featurizers.base import Featurizer
from aesfeat.featurizers.catalog import chosen_names, names_of
from aesfeat.support.messages import AesfeatError, command, first_few, notice, option, told
from aesfeat.support.registry import split_version

Kind = TypeVar("Kind", bound=Featurizer)


@dataclass(frozen=True)
class Selection:
    names: tuple[str, ...]
    """The featurizers whose columns the scorer gets."""
    featurizers: Mapping[str, Featurizer]
    """Those and all that they need, each after what it needs."""
    needs: Mapping[str, tuple[str, ...]]
    replaced: tuple[str, ...] = ()
    """Those of `names` that the scorer computes itself, as fine-tuning does."""

    @classmethod
    def of(cls, names: Sequence[str], build: Callable[[str], Featurizer]) -> "Selection":
        featurizers: dict[str, Featurizer] = {}
        needs: dict[str, tuple[str, ...]] = {}
        plain = [split_version(name)[0] for name in names]

        def add(wanted: str | Featurizer, path: tuple[str, ...]) -> str:
            featurizer = build(wanted) if isinstance(wanted, str) else wanted
            name = featurizer.name
            if name in path:
                raise AesfeatError(f"Featurizers need each other: {' -> '.join([*path, name])}.")
            if name not in featurizers:
                needs[name] = tuple(add(other, (*path, name)) for other in featurizer.needs(plain))
                featurizers[name] = featurizer
            return name

        return cls(tuple(dict.fromkeys(add(name, ()) for name in names)), featurizers, needs)

    @property
    def measured(self) -> list[str]:
        return [name for name in self.names if name not in self.replaced]

    def first(self, kind: type[Kind]) -> Kind | None:
        """The first selected featurizer of a kind. One that defines other columns is not of it."""
        for found in map(self.featurizers.__getitem__, self.names):
            if isinstance(found, kind) and type(found).columns is kind.columns:
                return found
        return None

    def lineage(self, name: str) -> list[Featurizer]:
        """A featurizer and all that it needs, directly or not."""
        inherited = [other for need in self.needs[name] for other in self.lineage(need)]
        return [self.featurizers[name], *inherited]

    def uses_ratings(self, name: str) -> bool:
        return any(featurizer.learns_from == "ratings" for featurizer in self.lineage(name))

    def is_per_prompt(self, name: str) -> bool:
        return any(featurizer.per_prompt for featurizer in self.lineage(name))

    def crosses_prompts(self, name: str) -> bool:
        return self.featurizers[name].crosses_prompts and not self.is_per_prompt(name)

    @property
    def needs_encoder(self) -> bool:
        return any(featurizer.needs_encoder for featurizer in self.featurizers.values())

    def uses_encoder(self, name: str) -> bool:
        return any(featurizer.needs_encoder for featurizer in self.lineage(name))

    def unfed(self, name: str, corpus: Corpus) -> str | None:
        """Why these essays cannot be measured for lack of prompt text, or None."""
        untold = [prompt.id for prompt in corpus.prompts.values() if not prompt.text.strip()]
        if untold and any(featurizer.needs_prompt_text for featurizer in self.lineage(name)):
            which = "the prompt" if untold == [LONE_PROMPT] else f"prompt {first_few(untold)}"
            fix = f"Give it with {option('prompts', 'FILE')}"
            return told(f"it needs the text of {which}.", fix).rstrip(".")
        return None

    def obstacle(self, name: str, corpus: Corpus, *, across_prompts: bool) -> str | None:
        """Why a featurizer cannot be fitted on this corpus, with the fix; None if it can."""
        if across_prompts and not self.crosses_prompts(name):
            return told(
                "its columns differ from prompt to prompt.",
                f"It needs {option('protocol', 'within-prompt')}.",
            )
        if self.uses_ratings(name):
            rated = corpus.rated().prompts
            if not rated:
                return told(
                    "it learns from ratings, and the corpus has none.",
                    f"Give {option('target')} or {option('labels')}, "
                    f"or let {command('anchors')} pick essays to rate.",
                )
            unrated = [prompt for prompt in corpus.written().prompts if prompt not in rated]
            if unrated and self.is_per_prompt(name):
                return told(
                    f"it learns from each prompt's ratings, and prompt {first_few(unrated)} has "
                    "none.",
                    f"Leave that out with {option('only_prompts')}.",
                )
        reasons = (featurizer.unavailable(corpus) for featurizer in self.lineage(name))
        return self.unfed(name, corpus) or next(filter(None, reasons), None)


def check_some_text(corpus: Corpus) -> None:
    if all(essay.is_empty for essay in corpus):
        raise AesfeatError(
            "Every essay is empty.",
            f"Check the text column ({option('text_col')}).",
            option="text_col",
        )


def suiting(build: Callable[[str], Featurizer], corpus: Corpus) -> Callable[[str], Featurizer]:
    return lambda name: build(name).suited_to(corpus)


def select(
    features: Sequence[str | Featurizer] | None,
    defaults: Sequence[str],
    build: Callable[[str], Featurizer],
    corpus: Corpus,
    *,
    across_prompts: bool,
) -> Selection:
    """Drop unsuitable defaults with a notice; refuse those that the user named."""
    named = {name.lstrip("+") for name in names_of(features or ())}
    kept, build = [], suiting(build, corpus)
    for name in chosen_names(features, defaults):
        alone = Selection.of([name], build)
        reason = alone.obstacle(alone.names[0], corpus, across_prompts=across_prompts)
        if reason and name in named:
            raise AesfeatError(f"The featurizer {name} cannot be used: {reason.rstrip('.')}.")
        if reason:
            notice(f"Left out {name}: {reason.rstrip('.')}.")
        else:
            kept.append(name)
    if not kept:
        fix = f"Name one with {option('features')}, such as surface."
        raise AesfeatError("No featurizer is left.", fix)
    return Selection.of(kept, build)
