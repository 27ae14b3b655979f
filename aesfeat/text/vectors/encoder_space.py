"""Word vectors from the encoder's input embeddings, which cost no pass through the encoder."""

from functools import lru_cache

import numpy as np

from aesfeat.text.encoder import Encoder
from aesfeat.text.encoder.loading import ENCODERS_KEPT
from aesfeat.text.vectors import Words, unit_rows

HALF_WEIGHT_FREQUENCY = 1e-3
"""A word that makes up this share of English counts half as much as a rare one."""
VECTORS_KEPT = 30_000


class EncoderSpace:
    """A word's centred token embeddings, summed, at a length that falls with its frequency."""

    def __init__(self, encoder: Encoder) -> None:
        self.encoder = encoder
        self.embeddings = encoder.word_vectors
        self.centre = self.embeddings.mean(0)
        self._vector = lru_cache(VECTORS_KEPT)(self._new_vector)

    def vectors(self, words: Words) -> np.ndarray:
        rows = [self._vector(word) for word in words]
        return np.array(rows, dtype=np.float32).reshape(len(words), len(self.centre))

    def _new_vector(self, word: str) -> np.ndarray:
        from wordfreq import word_frequency

        # With the space before it, byte-level tokenizers see the word as it stands in a sentence.
        ids = self.encoder.token_ids(" " + word.encode(errors="replace").decode())
        total = (self.embeddings[ids] - self.centre).sum(0, keepdims=True)
        weight = HALF_WEIGHT_FREQUENCY / (HALF_WEIGHT_FREQUENCY + word_frequency(word, "en"))
        return unit_rows(total)[0] * weight


def encoder_space(encoder: Encoder) -> EncoderSpace:
    return _space(encoder, encoder.fingerprint)


_space = lru_cache(ENCODERS_KEPT)(lambda encoder, fingerprint: EncoderSpace(encoder))
