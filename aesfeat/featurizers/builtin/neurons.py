"""The encoder's feed-forward neurons, which answer to single constructions, words and slips."""

from collections.abc import Sequence

import numpy as np
from pydantic import Field, PositiveInt

from aesfeat.featurizers.base import Batch, Featurizer
from aesfeat.featurizers.encoder_vector import STOP_LAYER, LowerLayers
from aesfeat.support.settings import Settings as BaseSettings
from aesfeat.support.state import State


class Neurons(Featurizer):
    """How strongly each of the encoder's neurons fires in the essay, on average and at most."""

    name = "neurons"
    reads_prompt = False
    needs_encoder = True
    cached = False
    block_weight = 1.0
    best = {"layers": (STOP_LAYER, 8)}

    class Settings(BaseSettings):
        layers: tuple[PositiveInt, ...] = Field((STOP_LAYER,), min_length=1)
        """Reading stops at the highest. A layer above the encoder's top stands for the top."""

    @property
    def step(self) -> LowerLayers:
        return LowerLayers(self.settings.layers)

    def needs(self, selected: Sequence[str]) -> Sequence[Featurizer]:
        return [self.step]

    def columns(self, batch: Batch, state: State) -> Sequence[str]:
        return self.step.neuron_names(batch.encoder)

    def measure(self, batch: Batch, state: State) -> np.ndarray:
        return batch.block(self.step.name).values[:, -len(self.columns(batch, state)) :]
