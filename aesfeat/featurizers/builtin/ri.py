"""Random Indexing similarities of essay and prompt: Persing and Ng's type 1."""

from collections.abc import Iterator, Sequence
from itertools import repeat
from pathlib import Path

import numpy as np
from pydantic import Field

from aesfeat.corpora.corpus import Corpus, Prompt
from aesfeat.featurizers.base import ON_TOPIC, Batch, Featurizer, Fitted
from aesfeat.support.messages import AesfeatError, first_few, notice, option
from aesfeat.support.settings import Settings as BaseSettings
from aesfeat.support.state import State
from aesfeat.text.analysis import content_lemmas, sentence_contents
from aesfeat.text.keywords import Keywords, draft_keywords, read_keywords
from aesfeat.text.random_indexing import (
    IndexedSpace,
    ReadySpace,
    background_lines,
    learn_space,
    read_space,
)
from aesfeat.text.vectors import NON_ZEROS, Space, WordLookup, Words, group_vectors

COLUMNS = (
    "essay_prompt",
    "best_sentence_prompt",
    "essay_best_prompt_sentence",
    "best_sentence_best_prompt_sentence",
    "essay_core",
)
WORDS_A_TABLE = 2500


class KeywordSettings(BaseSettings):
    keywords: Path | None = None
    """A drafted keywords file that you have edited, which lists each prompt's parts and their
    keywords. Left unset, they are worked out from the prompt's wording."""


class KeywordFeaturizer(Featurizer):
    """Keeps the keywords in its state, so that a saved model needs neither file nor draft."""

    learns_from = "text"
    needs_prompt_text = True
    block_weight = 0.05
    writing_aspect = ON_TOPIC
    Settings = KeywordSettings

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


class RandomIndexing(KeywordFeaturizer):
    """How near the essay is to the prompt in meaning, by Random Indexing of their words."""

    name = "ri"

    class Settings(KeywordSettings):
        dimensions: int = Field(4000, ge=NON_ZEROS, le=20_000)
        """How many numbers stand for each word's meaning. More tell words apart better, and take
        more time and memory."""
        window: int = Field(2, ge=1, le=10)
        """A word's meaning is learned from this many words on each side of it. Small words such as
        "the" are skipped."""
        background: tuple[Path, ...] = ()
        """Text files, or folders of them, from which to learn words' meanings as well as from the
        essays."""
        vectors: Path | None = None
        """A file of ready-made word vectors (word2vec or GloVe). With it, no meanings are learned,
        so `dimensions` and `window` have no effect and `background` is refused."""

    def unavailable(self, corpus: Corpus) -> str | None:
        if self.settings.vectors and self.settings.background:
            raise AesfeatError(
                "Ready-made word vectors learn nothing from background text.",
                f"Give one or the other: {option('vectors')} or {option('background')}.",
            )
        return super().unavailable(corpus)

    def fit(self, batch: Batch) -> State:
        settings = self.settings
        if settings.vectors:
            return {**super().fit(batch), "space": read_space(settings.vectors)}
        essays = map(content_lemmas, batch.texts)
        background = background_lines(settings.background)
        space = learn_space(essays, background, settings.dimensions, settings.window, batch.seed)
        return {**super().fit(batch), "space": space}

    def columns(self, batch: Batch, state: State) -> Sequence[str]:
        return COLUMNS

    def measure(self, batch: Batch, state: State) -> np.ndarray:
        space, prompt = space_of(batch.fitted[self.name]), batch.prompt
        core = content_lemmas(keywords_of(prompt, state).core)
        groups = [core, content_lemmas(prompt.text), *_sentences(prompt.text)]
        targets = group_vectors(space, groups)
        rows = []
        for table, text in _with_tables(space, batch.texts):
            cosines = group_vectors(table, [content_lemmas(text), *_sentences(text)]) @ targets.T
            essay, sentences = cosines[0], cosines[1:]
            best = sentences[:, 1].max(), essay[2:].max(), sentences[:, 2:].max()
            rows.append([essay[1], *best, essay[0]])
        return np.array(rows)

    def word_space(self, fitted: Fitted) -> Space:
        return space_of(fitted)


def space_of(fitted: Fitted) -> Space:
    """The word vectors of a fitted `ri`."""
    return fitted.derive(_space)


def essay_similarities(batch: Batch, groups: Sequence[Words]) -> np.ndarray:
    """The similarity of each whole essay to each group of lemmas, for those that need `ri`."""
    space = space_of(batch.fitted[RandomIndexing.name])
    targets = group_vectors(space, groups)
    tables = _with_tables(space, batch.texts)
    return np.array([targets @ group_vectors(t, [content_lemmas(text)])[0] for t, text in tables])


def _space(state: State) -> Space:
    space = state["space"]
    return ReadySpace(space) if "vectors" in space else IndexedSpace(space)


def _sentences(text: str) -> list[list[str]]:
    return [words for words in sentence_contents(text) if words] or [[]]


def _with_tables(space: Space, texts: Sequence[str]) -> Iterator[tuple[WordLookup, str]]:
    """Essays share most of their words, so a few at a time share the work of making vectors."""
    waiting: list[str] = []
    words: set[str] = set()
    for number, text in enumerate(texts, 1):
        waiting.append(text)
        words.update(content_lemmas(text))
        if len(words) >= WORDS_A_TABLE or number == len(texts):
            yield from zip(repeat(WordLookup(space, [list(words)])), waiting)
            waiting, words = [], set()
