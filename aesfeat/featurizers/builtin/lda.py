"""LDA topic mixtures: Persing and Ng's type 5."""

from collections.abc import Sequence
from importlib.metadata import version

import numpy as np
from pydantic import Field

from aesfeat.featurizers.base import Batch, Featurizer
from aesfeat.support.settings import Settings as BaseSettings
from aesfeat.support.state import State
from aesfeat.text.analysis import content_lemmas
from aesfeat.text.encoder import Encoder
from aesfeat.text.topics import learn_topics, mixtures

WORDS_IN_A_NAME = 3


class TopicSettings(BaseSettings):
    topics: int = Field(100, ge=2, le=5000)
    """How many topics to look for among each prompt's essays. A topic is a group of words that tend
    to occur together."""
    passes: int = Field(10, ge=1)
    """How many times to go through the essays while finding topics. More takes longer."""


class TopicFeaturizer(Featurizer):
    """Learns a topic model for each prompt."""

    learns_from = "text"
    per_prompt = True
    block_weight = 0.05
    Settings = TopicSettings

    def fit(self, batch: Batch) -> State:
        essays = [content_lemmas(text) for text in batch.texts]
        return learn_topics(essays, self.settings.topics, self.settings.passes, batch.seed)

    def cache_tag(self, encoder: Encoder) -> str:
        return version("gensim")


class Lda(TopicFeaturizer):
    """How much of the essay is about each of the topics found among its prompt's essays."""

    name = "lda"
    writing_aspect = "The subjects that it covers"
    standardize = False
    paper = {"topics": 1000}

    def columns(self, batch: Batch, state: State) -> Sequence[str]:
        return [
            "_".join([f"topic{topic}", *words[:WORDS_IN_A_NAME]])
            for topic, words in enumerate(state["top_words"])
        ]

    def measure(self, batch: Batch, state: State) -> np.ndarray:
        return mixtures(state, [content_lemmas(text) for text in batch.texts])
