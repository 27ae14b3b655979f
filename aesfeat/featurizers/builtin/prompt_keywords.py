"""Prompt adherence keywords: Persing and Ng's type 4."""

from collections.abc import Sequence

import numpy as np

from aesfeat.featurizers.base import Batch
from aesfeat.featurizers.builtin.ri import KeywordFeaturizer, RandomIndexing, keywords_of
from aesfeat.featurizers.builtin.thesis_keywords import keyword_measures
from aesfeat.support.state import State


class PromptKeywords(KeywordFeaturizer):
    """For each part of the prompt, how far the essay uses its keywords or words like them."""

    name = "prompt-keywords"
    per_prompt = True

    def needs(self, selected: Sequence[str]) -> Sequence[str]:
        return [RandomIndexing.name]

    def columns(self, batch: Batch, state: State) -> Sequence[str]:
        numbers = range(1, len(keywords_of(batch.prompt, state).components) + 1)
        return [f"component{n}_{kind}" for kind in ("similarity", "coverage") for n in numbers]

    def measure(self, batch: Batch, state: State) -> np.ndarray:
        components = keywords_of(batch.prompt, state).components
        return np.hstack(keyword_measures(batch, [part.adherence for part in components]))
