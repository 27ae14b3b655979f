"""Whether an essay is about its prompt, judged by the prompt's other essays or by its text."""

import numpy as np
from scipy import sparse

from aesfeat.corpora.corpus import Corpus, Essay, Prompt
from aesfeat.featurizers.builtin.bert import Bert, EncoderLayers
from aesfeat.featurizers.features import Features
from aesfeat.models.flags.pieces import pieces
from aesfeat.support.state import State

WORDS_KEPT = 1500
# Above 1, the words that most essays share count for more than general vocabulary.
SHARPNESS = 1.5
# A prompt with fewer content words can be answered well without using any of them.
FEWEST_PROMPT_WORDS = 8


def fit_topic(topics: sparse.csr_matrix) -> State:
    """The mean essay's content words, as hash slots and weights of unit length."""
    totals = np.asarray(topics.sum(axis=0)).ravel()
    used = np.flatnonzero(totals)
    slots = np.sort(used[np.argsort(-totals[used], kind="stable")[:WORDS_KEPT]])
    weights = totals[slots] ** SHARPNESS
    weights /= np.linalg.norm(weights) or 1
    return {"slots": slots.astype(np.int32), "weights": weights.astype(np.float32)}


def topic_similarity(state: State, topics: sparse.csr_matrix) -> np.ndarray:
    return topics[:, state["slots"]] @ state["weights"]


def is_detailed(prompt_text: str) -> bool:
    topics = {piece.topic for piece in pieces(prompt_text) if piece.is_content}
    return len(topics) >= FEWEST_PROMPT_WORDS


def has_encoder(features: Features) -> bool:
    """Whether the model has read every essay with the encoder anyway."""
    return Bert.name in features.selection.measured


def meanings(corpus: Corpus, features: Features) -> np.ndarray:
    """Each essay's mean vector in the encoder's last layer, at unit length."""
    block = features.block(EncoderLayers.name, corpus)
    layers = block.values.reshape(len(corpus), features.encoder.depth + 1, -1)
    return _unit(layers[:, -1].astype(float))


def prompt_cosines(
    essays: np.ndarray, centre: np.ndarray, prompt: Prompt, features: Features
) -> np.ndarray:
    """Each essay's cosine with the prompt, or with its passage if that is nearer.

    Taking off `centre`, the mean of other prompts' essays, removes what all essays have in common.
    """
    texts = [text for text in (prompt.text, prompt.source) if text.strip()]
    told = tuple(Essay(str(number), prompt.id, text) for number, text in enumerate(texts))
    asked = meanings(Corpus(told, {prompt.id: prompt}), features)
    return (_unit(essays - centre) @ _unit(asked - centre).T).max(axis=1)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
