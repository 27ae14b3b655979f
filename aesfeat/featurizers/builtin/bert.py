"""Pooled encoder vectors of the whole essay."""

from pydantic import Field, PositiveInt

from aesfeat.featurizers.encoder_vector import (
    BEST_STOP_LAYER,
    STOP_LAYER,
    EncoderLayers,
    EncoderVector,
    LowerLayers,
)
from aesfeat.support.messages import AesfeatError
from aesfeat.support.settings import Settings as BaseSettings
from aesfeat.text.encoder import Encoder


class Bert(EncoderVector):
    """Mean token vectors from the transformer encoder, which reads the whole essay in windows."""

    name = "bert"
    version = 2
    paper = {"layers": ("last",)}
    best = {"stop": BEST_STOP_LAYER}

    class Settings(BaseSettings):
        layers: tuple[int | str, ...] | None = Field(None, min_length=1)
        """Layer numbers (0 is the embeddings), `middle` or `last`."""
        stop: PositiveInt = STOP_LAYER
        """Without `layers`: take this layer and the one below, and run the encoder no further."""

    @property
    def step(self) -> EncoderLayers:
        return EncoderLayers() if self.settings.layers else LowerLayers(self.settings.stop)

    def layers(self, encoder: Encoder) -> list[int]:
        if not self.settings.layers:
            return list(self.step.kept(encoder))
        known = {str(layer): layer for layer in range(encoder.depth + 1)}
        known |= {"middle": (encoder.depth + 1) // 2, "last": encoder.depth}
        for layer in self.settings.layers:
            if str(layer) not in known:
                raise AesfeatError(
                    f"{self.name}.layers cannot hold {layer!r}: use middle, last or 0 to "
                    f"{encoder.depth}."
                )
        return list(dict.fromkeys(known[str(layer)] for layer in self.settings.layers))


class BertV1(Bert):
    version = 1
    best = {}

    class Settings(BaseSettings):
        layers: tuple[int | str, ...] = Field(("middle", "last"), min_length=1)
        """Layer numbers (0 is the embeddings), `middle` or `last`."""
