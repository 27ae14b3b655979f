"""Prompt adherence keywords: Persing and Ng's type 4."""

from collections.abc import Sequence

import numpy as np

from aesfeat.featurizers.base import Batch
from aesfeat.featurizers.builtin import thesis_keywords as thesis
from aesfeat.featurizers.builtin.ri import RandomIndexing
from aesfeat.support.state import State


class PromptKeywords(thesis.KeywordFeaturizer):
    """Similarity to, and coverage of, each prompt component's adherence keywords."""

    name = "prompt-keywords"
    per_prompt = True

    def needs(self, selected: Sequence[str]) -> Sequence[str]:
        return [RandomIndexing.name]

    def columns(self, batch: Batch, state: State) -> Sequence[str]:
        numbers = range(1, len(thesis.keywords_of(batch.prompt, state).components) + 1)
        return [f"component{n}_{kind}" for kind in ("similarity", "coverage") for n in numbers]

    def measure(self, batch: Batch, state: State) -> np.ndarray:
        components = thesis.keywords_of(batch.prompt, state).components
        return np.hstack(thesis.keyword_measures(batch, [part.adherence for part in components]))
