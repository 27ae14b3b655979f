"""The kind of featurizer whose columns are the encoder's pooled vector of the essay."""

from collections.abc import Iterable, Sequence

import numpy as np

from aesfeat.corpora.corpus import Corpus, Essay, Prompt
from aesfeat.featurizers.base import Batch, Featurizer
from aesfeat.support.state import State
from aesfeat.text.encoder import Encoder


class EncoderVector(Featurizer):
    """Mean token vectors at some layers. PANN can fine-tune it, and flags judge topics by it."""

    reads_prompt = False
    needs_encoder = True
    cached = False
    block_weight = 0.32

    def layers(self, encoder: Encoder) -> list[int]:
        """Layer 0 is the embeddings."""
        return [encoder.depth]

    def needs(self, selected: Sequence[str]) -> Sequence[Featurizer]:
        return [EncoderLayers()]

    def columns(self, batch: Batch, state: State) -> Sequence[str]:
        return _column_names(self.layers(batch.encoder), batch.encoder.width)

    def measure(self, batch: Batch, state: State) -> np.ndarray:
        means = batch.block(EncoderLayers.name).values.reshape(len(batch), -1, batch.encoder.width)
        return means[:, self.layers(batch.encoder)].reshape(len(batch), -1)


class EncoderLayers(Featurizer):
    """Every layer's mean vector, so that choosing other layers never reads an essay again."""

    name = "encoder"
    uses_word_lists = False
    reads_prompt = False
    needs_encoder = True

    def columns(self, batch: Batch, state: State) -> Sequence[str]:
        return _column_names(range(batch.encoder.depth + 1), batch.encoder.width)

    def measure(self, batch: Batch, state: State) -> np.ndarray:
        return batch.encoder.layer_means(batch.texts).reshape(len(batch), -1)

    def cache_tag(self, encoder: Encoder) -> str:
        return f"{encoder.device.partition(':')[0]} {encoder.precision}"


def as_essays(texts: Iterable[str]) -> Corpus:
    """For measuring prompts' wordings as if they were essays."""
    essays = tuple(Essay(str(row), "", text) for row, text in enumerate(texts))
    return Corpus(essays, {"": Prompt("")})


def _column_names(layers: Sequence[int], width: int) -> list[str]:
    return [f"layer{layer}_{unit}" for layer in layers for unit in range(width)]
