"""Thesis clarity keywords: Persing and Ng's type 3."""

from collections.abc import Sequence

import numpy as np

from aesfeat.featurizers.base import Batch
from aesfeat.featurizers.builtin.ri import (
    KeywordFeaturizer,
    RandomIndexing,
    essay_similarities,
    keywords_of,
)
from aesfeat.support.state import State
from aesfeat.text.analysis import content_lemmas
from aesfeat.text.keywords import Stems

KINDS = ("primary", "secondary", "combined")
SUMMARIES = ("min", "max", "mean")


class ThesisKeywords(KeywordFeaturizer):
    """How far the essay uses the words that a thesis on each part of the prompt would need."""

    name = "thesis-keywords"

    def needs(self, selected: Sequence[str]) -> Sequence[str]:
        return [RandomIndexing.name]

    def columns(self, batch: Batch, state: State) -> Sequence[str]:
        return [
            f"{kind}_{measure}_{summary}"
            for kind in KINDS
            for measure in ("similarity", "coverage")
            for summary in SUMMARIES
        ]

    def measure(self, batch: Batch, state: State) -> np.ndarray:
        components = keywords_of(batch.prompt, state).components
        groups = [
            keywords
            for c in components
            for keywords in (c.primary, c.secondary, tuple(dict.fromkeys(c.primary + c.secondary)))
        ]
        similarity, coverage = keyword_measures(batch, groups)
        columns = []
        for kind in range(len(KINDS)):
            # A component with no keywords of this kind says nothing of the essay.
            listed = [group for group in range(kind, len(groups), len(KINDS)) if groups[group]]
            for values in (similarity, coverage):
                chosen = values[:, listed] if listed else np.zeros((len(batch), 1))
                columns += [chosen.min(axis=1), chosen.max(axis=1), chosen.mean(axis=1)]
        return np.column_stack(columns)


def keyword_measures(
    batch: Batch, groups: Sequence[Sequence[str]]
) -> tuple[np.ndarray, np.ndarray]:
    """Each essay's similarity to each group of keywords, and the share of them that it uses."""
    similarity = essay_similarities(batch, [content_lemmas(", ".join(group)) for group in groups])
    coverage = [[stems.coverage(group) for group in groups] for stems in map(Stems, batch.texts)]
    return similarity.astype(float), np.array(coverage)
