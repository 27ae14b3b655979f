"""A fitted model: all that scoring a new essay needs."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from aesfeat.corpora.corpus import Corpus, Prompt
from aesfeat.featurizers.cache import text_keys
from aesfeat.featurizers.features import Features
from aesfeat.featurizers.fitting import for_prompts
from aesfeat.models.base import CROSS_PROMPT, Examples
from aesfeat.models.recipe import Plan
from aesfeat.models.scores import Score
from aesfeat.support.state import State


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


@dataclass(frozen=True, repr=False)
class Model:
    """Made by `train` or `load_model`."""

    plan: Plan
    features: Features
    prompts: Mapping[str, Prompt]
    """The prompts that it was trained on."""
    regressors: Mapping[str | None, Regressor]
    target: str | None = None

    def __repr__(self) -> str:
        plan = self.plan
        features = ", ".join(plan.selection.names)
        return (
            f"Model({plan.scorer.name}, {plan.protocol}, {len(self.prompts)} prompts: {features})"
        )

    def score(
        self, corpus: Corpus, *, adapt: str = "none", anchors: Collection[str] | None = None
    ) -> list[Score]:
        """A score for each essay, in order. `anchors` are the IDs of rated essays to adapt to."""
        from aesfeat.models.scoring import score_corpus

        return score_corpus(self, corpus, adapt, anchors).scores

    def score_text(self, text: str, prompt: str | Prompt | None = None) -> Score:
        """Score one essay. `prompt` is a known prompt's ID, or a new `Prompt`."""
        from aesfeat.models.prompt_matching import lone_essay

        return self.score(lone_essay(self, text, prompt))[0]

    def save(self, folder: str | Path) -> None:
        from aesfeat.models.storage import save_model

        save_model(self, Path(folder))

    def regressor(self, prompt: str) -> Regressor:
        return self.regressors[None if self.plan.protocol == CROSS_PROMPT else prompt]

    def examples(self, corpus: Corpus) -> Examples:
        """One prompt's non-empty essays, measured, with their ratings hidden."""
        hidden = corpus.without_ratings()
        return Examples(hidden, self.features.blocks(hidden), self.features)

    def part_for(self, corpus: Corpus) -> "Model":
        """Only what these essays need, to send to a worker."""
        kept = {
            key: r for key, r in self.regressors.items() if key is None or key in corpus.prompts
        }
        return replace(self, features=for_prompts(self.features, corpus), regressors=kept)

    @classmethod
    def joined(cls, models: Sequence["Model"]) -> "Model":
        """One model from those of single prompts."""
        fitted = {slot: s for model in models for slot, s in model.features.fitted.items()}
        return replace(
            models[0],
            features=replace(models[0].features, fitted=fitted),
            prompts={name: p for model in models for name, p in model.prompts.items()},
            regressors={name: r for model in models for name, r in model.regressors.items()},
        )
