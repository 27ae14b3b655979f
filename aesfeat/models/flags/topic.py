"""Whether an essay is about its prompt, judged by the prompt's other essays or by its text."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from aesfeat.corpora.corpus import Corpus, Prompt
from aesfeat.featurizers.encoder_vector import EncoderVector, as_essays
from aesfeat.featurizers.features import Features
from aesfeat.models.flags.pieces import pieces
from aesfeat.scorers.subject import subject_vectors, topic_words
from aesfeat.support.state import State
from aesfeat.text.vectors import unit_rows

WORDS_KEPT = 1500
# Above 1, the words that most essays share count for more than general vocabulary.
SHARPNESS = 1.5
# A prompt with fewer content words can be answered well without using any of them.
FEWEST_PROMPT_WORDS = 8
MOST_USUAL_WORDS, USUAL_SHARE, FEWEST_USERS = 100, 0.1, 5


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


def usual_words(texts: Sequence[str]) -> list[str]:
    """Those that so many essays use that they are the topic's, and give no writer away."""
    counts = Counter(word for text in texts for word in sorted(topic_words(text)))
    fewest = max(USUAL_SHARE * len(texts), FEWEST_USERS)
    return [word for word, count in counts.most_common(MOST_USUAL_WORDS) if count >= fewest]


def meanings(corpus: Corpus, features: Features, by_subject: bool) -> np.ndarray:
    """Each essay's mean last-layer vector at unit length, from the model's encoder or another."""
    if by_subject:
        return subject_vectors(corpus, features)
    vector, encoder = features.selection.first(EncoderVector), features.encoder
    assert vector
    rows = features.block(vector.step.name, corpus).values
    return unit_rows(vector.step.means(rows, vector.step.kept(encoder)[-1:], encoder).astype(float))


def prompt_cosines(
    essays: np.ndarray, centre: np.ndarray, prompt: Prompt, features: Features, by_subject: bool
) -> np.ndarray:
    """Each essay's cosine with the prompt, or with its passage if that is nearer.

    Taking off `centre`, the mean of other prompts' essays, removes what all essays have in common.
    """
    asked = meanings(
        as_essays(filter(str.strip, (prompt.text, prompt.source))), features, by_subject
    )
    return (unit_rows(essays - centre) @ unit_rows(asked - centre).T).max(axis=1)
