"""Whether an essay is about its prompt, judged by the prompt's other essays or by its text."""

import numpy as np
from scipy import sparse

from aesfeat.corpora.corpus import Corpus, Essay
from aesfeat.featurizers.bert import Bert, EncoderLayers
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


def prompt_similarities(corpus: Corpus, features: Features) -> np.ndarray:
    """The encoder's cosine of each essay and each prompt, or its passage if that is nearer."""
    essays = _vectors(corpus, features)
    columns = []
    for prompt in corpus.prompts.values():
        texts = [text for text in (prompt.text, prompt.source) if text.strip()]
        told = corpus.with_essays(Essay(str(n), prompt.id, text) for n, text in enumerate(texts))
        columns.append((essays @ _vectors(told, features).T).max(axis=1))
    return np.column_stack(columns)


def _vectors(corpus: Corpus, features: Features) -> np.ndarray:
    block = features.block(EncoderLayers.name, corpus)
    layers = features.encoder.depth + 1
    last = block.values.reshape(len(corpus), layers, -1)[:, -1].astype(float)
    return last / np.maximum(np.linalg.norm(last, axis=1, keepdims=True), 1e-12)
