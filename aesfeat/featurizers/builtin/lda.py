"""LDA topic mixtures: Persing and Ng's type 5."""

from collections.abc import Sequence

import numpy as np
from pydantic import Field

from aesfeat.featurizers.base import Batch, Featurizer
from aesfeat.support.settings import Settings as BaseSettings
from aesfeat.support.state import State
from aesfeat.text.analysis import content_lemmas
from aesfeat.text.topics import learn_topics, mixtures

WORDS_IN_A_NAME = 3


class TopicSettings(BaseSettings):
    topics: int = Field(100, ge=2, le=5000)
    """The number of topics for each prompt."""
    passes: int = Field(10, ge=1)
    """How many times learning goes through the essays."""


class Lda(Featurizer):
    """How much of the essay each of its prompt's LDA topics accounts for."""

    name = "lda"
    learns_from = "text"
    per_prompt = True
    standardize = False
    paper = {"topics": 1000}
    Settings = TopicSettings

    def fit(self, batch: Batch) -> State:
        return topic_model(batch, self.settings)

    def columns(self, batch: Batch, state: State) -> Sequence[str]:
        return [
            "_".join([f"topic{topic}", *words[:WORDS_IN_A_NAME]])
            for topic, words in enumerate(state["top_words"])
        ]

    def measure(self, batch: Batch, state: State) -> np.ndarray:
        return mixtures(state, [content_lemmas(text) for text in batch.texts])


def topic_model(batch: Batch, settings: TopicSettings) -> State:
    essays = [content_lemmas(text) for text in batch.texts]
    return learn_topics(essays, settings.topics, settings.passes, batch.seed)
