"""Whether an essay is about its prompt, judged by the prompt's other essays or by its text."""

import numpy as np
from scipy import sparse

from aesfeat.corpora.corpus import Corpus, Prompt
from aesfeat.featurizers.encoder_vector import EncoderVector, as_essays
from aesfeat.featurizers.features import Features
from aesfeat.models.flags.pieces import pieces
from aesfeat.support.state import State
from aesfeat.text.vectors import unit_rows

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


def meanings(corpus: Corpus, features: Features) -> np.ndarray:
    """Each essay's mean vector in the last layer that is read, at unit length."""
    vector, encoder = features.selection.first(EncoderVector), features.encoder
    assert vector
    rows = features.block(vector.step.name, corpus).values
    return unit_rows(vector.step.means(rows, vector.step.kept(encoder)[-1:], encoder).astype(float))


def prompt_cosines(
    essays: np.ndarray, centre: np.ndarray, prompt: Prompt, features: Features
) -> np.ndarray:
    """Each essay's cosine with the prompt, or with its passage if that is nearer.

    Taking off `centre`, the mean of other prompts' essays, removes what all essays have in common.
    """
    asked = meanings(as_essays(filter(str.strip, (prompt.text, prompt.source))), features)
    return (unit_rows(essays - centre) @ unit_rows(asked - centre).T).max(axis=1)
