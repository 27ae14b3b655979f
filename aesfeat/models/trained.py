"""All that training learned for one target, and that scoring a new essay needs, as plain data."""

import hashlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from aesfeat.corpora.corpus import Corpus, Prompt
from aesfeat.featurizers.cache import text_keys
from aesfeat.featurizers.features import Features, for_prompts, measure_ahead
from aesfeat.models.credit import Credited, as_credited
from aesfeat.models.recipe import Plan
from aesfeat.models.set_aside import essays_alone
from aesfeat.scorers.base import CROSS_PROMPT, Examples
from aesfeat.scorers.sharing import measured, shared
from aesfeat.support.messages import AesfeatError
from aesfeat.support.state import State, to_bytes

ID_LETTERS = 12


def text_marks(texts: Sequence[str]) -> np.ndarray:
    """Short hashes, by which a model knows an essay that it was trained on."""
    return text_keys(texts).view(np.int64)[::2].copy()


@dataclass(frozen=True)
class Regressor:
    """What was learned for one prompt, or for all when crossing prompts."""

    weights: State
    calibration: State
    screen: State | None
    chosen: dict[str, Any]
    trained_on: np.ndarray
    credit: State | None = None


@dataclass(frozen=True, repr=False)
class Trained:
    plan: Plan
    features: Features
    prompts: Mapping[str, Prompt]
    """The prompts that it was trained on."""
    regressors: Mapping[str | None, Regressor]
    target: str | None = None
    agreement: Mapping[str, Any] | None = None
    """What the run that fitted it measured on held-out essays, for its card."""

    @cached_property
    def id(self) -> str:
        """A hash of what was learned, which saving and moving do not change."""
        learned = [[r.weights, r.calibration, r.trained_on] for r in self.regressors.values()]
        with suppress(AesfeatError):  # A plugin's state may serve a run and not a file.
            letters = hashlib.sha256(to_bytes(learned)).hexdigest()[:ID_LETTERS]
            return f"{self.plan.scorer.name}-{letters}"
        return ""

    def describe_agreement(self) -> str:
        if not (measured := self.agreement):
            return "not measured"
        qwk = "undefined" if measured["qwk"] is None else f"{measured['qwk']:.3f}"
        if ends := measured["interval"]:
            qwk += f" (95% interval {ends[0]:.3f} to {ends[1]:.3f})"
        return (
            f"QWK {qwk} on {measured['n']:,} essays, each scored by a model that had not seen its "
            f"rating ({measured['protocol']}, adapt {measured['adapt']}; the mean over prompts)"
        )

    def regressor(self, prompt: str) -> Regressor:
        return self.regressors[None if self.plan.protocol == CROSS_PROMPT else prompt]

    def credited(self, corpus: Corpus) -> dict[str, Credited]:
        """What counts of each essay, by its ID. Its offsets are into the essay alone."""
        found: dict[str, Credited] = {}
        for prompt, part in essays_alone(corpus, self.plan).by_prompt().items():
            found |= self.plan.credit.credit(self.regressor(prompt).credit, part, self.features)
        return found

    def measure_ahead(self, corpus: Corpus, only: Sequence[str] | None = None) -> None:
        self.plan.credit.judge_ahead(essays_alone(corpus, self.plan), self.features)
        measure_ahead(self.features, as_credited(corpus, self.credited(corpus)), only)

    def examples(self, corpus: Corpus) -> Examples:
        """What counts of one prompt's non-empty essays, measured, with their ratings hidden."""
        hidden = as_credited(corpus, self.credited(corpus)).without_ratings()
        blocks = shared(measured(self.features, hidden), lambda: self.features.blocks(hidden))
        return Examples(hidden, blocks, self.features)

    def part_for(self, corpus: Corpus) -> Self:
        """Only what these essays need, to send to a worker."""
        kept = {key: r for key, r in self.regressors.items() if key in (None, *corpus.prompts)}
        return replace(self, features=for_prompts(self.features, corpus), regressors=kept)

    @classmethod
    def joined(cls, models: Sequence[Self]) -> Self:
        """One model from those of single prompts."""
        fitted = {slot: s for model in models for slot, s in model.features.fitted.items()}
        return replace(
            models[0],
            features=replace(models[0].features, fitted=fitted),
            prompts={name: p for model in models for name, p in model.prompts.items()},
            regressors={name: r for model in models for name, r in model.regressors.items()},
        )
