"""Pooled encoder vectors of the whole essay."""

from collections.abc import Sequence

import numpy as np
from pydantic import Field

from aesfeat.featurizers.base import Batch, Featurizer
from aesfeat.support.errors import AesfeatError
from aesfeat.support.settings import Settings as BaseSettings
from aesfeat.support.state import State
from aesfeat.text.encoder import Encoder


class EncoderLayers(Featurizer):
    """Every layer's mean vector, so that choosing other layers never reads an essay again."""

    name = "encoder"
    reads_prompt = False
    needs_encoder = True

    def columns(self, batch: Batch, state: State) -> Sequence[str]:
        return _column_names(range(batch.encoder.depth + 1), batch.encoder.width)

    def measure(self, batch: Batch, state: State) -> np.ndarray:
        return batch.encoder.layer_means(batch.texts).reshape(len(batch), -1)

    def cache_tag(self, encoder: Encoder) -> str:
        return f"{encoder.device.partition(':')[0]} {encoder.precision}"


class Bert(Featurizer):
    """Mean token vectors from the transformer encoder, which reads the whole essay in windows."""

    name = "bert"
    reads_prompt = False
    needs_encoder = True
    cached = False
    paper = {"layers": ("last",)}

    class Settings(BaseSettings):
        layers: tuple[int | str, ...] = Field(("middle", "last"), min_length=1)
        """Layer numbers (0 is the embeddings), `middle` or `last`."""

    def needs(self, selected: Sequence[str]) -> Sequence[Featurizer]:
        return [EncoderLayers()]

    def layers(self, encoder: Encoder) -> list[int]:
        known = {str(layer): layer for layer in range(encoder.depth + 1)}
        known |= {"middle": (encoder.depth + 1) // 2, "last": encoder.depth}
        for layer in self.settings.layers:
            if str(layer) not in known:
                raise AesfeatError(
                    f"bert.layers cannot hold {layer!r}: use middle, last or 0 to {encoder.depth}."
                )
        return list(dict.fromkeys(known[str(layer)] for layer in self.settings.layers))

    def columns(self, batch: Batch, state: State) -> Sequence[str]:
        return _column_names(self.layers(batch.encoder), batch.encoder.width)

    def measure(self, batch: Batch, state: State) -> np.ndarray:
        means = batch.block(EncoderLayers.name).values.reshape(len(batch), -1, batch.encoder.width)
        return means[:, self.layers(batch.encoder)].reshape(len(batch), -1)


def _column_names(layers: Sequence[int], width: int) -> list[str]:
    return [f"layer{layer}_{unit}" for layer in layers for unit in range(width)]
