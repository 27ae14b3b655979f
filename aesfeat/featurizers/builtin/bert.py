"""Pooled encoder vectors of the whole essay."""

from pydantic import Field, PositiveInt

from aesfeat.featurizers.catalog import OnlyScores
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
    """The essay's style and content as the encoder (a pretrained language model) sums them up."""

    name = "bert"
    version = 2
    paper = {"layers": ("last",)}
    best = {"stop": BEST_STOP_LAYER}

    class Settings(BaseSettings):
        layers: tuple[int | str, ...] | None = Field(None, min_length=1)
        """Which of the encoder's layers give the columns: numbers, `middle` or `last`. Layer 0
        sees each word without its context. Left unset, `stop` chooses the layers."""
        stop: PositiveInt = STOP_LAYER
        """Use this layer of the encoder and the one below it. A lower number is quicker, since the
        encoder stops there. It has no effect if `layers` is set."""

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


class BertV1(OnlyScores, Bert):
    """As `bert`, for saved models that name their layers and have no `stop`."""

    version = 1

    class Settings(BaseSettings):
        layers: tuple[int | str, ...] = Field(("middle", "last"), min_length=1)
        """Which of the encoder's layers give the columns: numbers, `middle` or `last`."""
