"""Thesis clarity keywords: Persing and Ng's type 3."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from aesfeat.corpora.corpus import Corpus, Prompt
from aesfeat.featurizers.base import Batch, Featurizer
from aesfeat.featurizers.builtin.ri import RandomIndexing, essay_similarities
from aesfeat.support.messages import first_few, notice
from aesfeat.support.settings import Settings as BaseSettings
from aesfeat.support.state import State
from aesfeat.text.analysis import content_lemmas
from aesfeat.text.keywords import Keywords, Stems
from aesfeat.text.keywords.draft import draft_keywords
from aesfeat.text.keywords.file import read_keywords

KINDS = ("primary", "secondary", "combined")
SUMMARIES = ("min", "max", "mean")


class KeywordFeaturizer(Featurizer):
    """Keeps the keywords in its state, so that a saved model needs neither file nor draft."""

    learns_from = "text"
    needs_prompt_text = True
    block_weight = 0.05

    class Settings(BaseSettings):
        keywords: Path | None = None
        """A file from `aesfeat keywords`. Without it, the automatic draft is used."""

    def unavailable(self, corpus: Corpus) -> str | None:
        # Here the file's faults show before any long work, and even when the fit is cached.
        if path := self.settings.keywords:
            given = read_keywords(path)
            told = [prompt for prompt in corpus.prompts.values() if prompt.text.strip()]
            if missing := [p.id for p in told if p.id not in given]:
                notice(f"{path} lacks prompt {first_few(missing)}, so its keywords are drafted.")
            if other := [p.id for p in told if p.id in given and not given[p.id].suits(p.text)]:
                notice(
                    f"{path} has another text for prompt {first_few(other)}, so its keywords are "
                    "drafted. To use the file's, copy the prompt into its `text`."
                )
        return None

    def fit(self, batch: Batch) -> State:
        kept = read_keywords(self.settings.keywords) if self.settings.keywords else {}
        for prompt in batch.corpus.prompts.values():
            if prompt.id not in kept or not kept[prompt.id].suits(prompt.text):
                kept[prompt.id] = draft_keywords(prompt.text)
        return {"keywords": {prompt: entry.model_dump() for prompt, entry in kept.items()}}

    def prompt_keywords(self, prompt: Prompt, state: State) -> Keywords:
        return keywords_of(prompt, state)


def keywords_of(prompt: Prompt, state: State) -> Keywords:
    """The state's keywords for this prompt, or a draft for one that the fit never saw."""
    stored = state["keywords"].get(prompt.id)
    if stored and (keywords := Keywords(**stored)).suits(prompt.text):
        return keywords
    return draft_keywords(prompt.text)


class ThesisKeywords(KeywordFeaturizer):
    """Similarity to, and coverage of, the primary and secondary keywords of the components."""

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
