"""The encoder's feed-forward neurons, which answer to single constructions, words and slips."""

from collections.abc import Sequence

import numpy as np
from pydantic import PositiveInt

from aesfeat.featurizers.base import IMPRESSION, Batch, Featurizer
from aesfeat.featurizers.encoder_vector import BEST_STOP_LAYER, STOP_LAYER, LowerLayers
from aesfeat.support.settings import Settings as BaseSettings
from aesfeat.support.state import State


class Neurons(Featurizer):
    """How strongly the essay sets off each of the encoder's detectors of wording and grammar."""

    name = "neurons"
    writing_aspect = IMPRESSION
    reads_prompt = False
    needs_encoder = True
    cached = False
    block_weight = 1.0
    best = {"stop": BEST_STOP_LAYER}

    class Settings(BaseSettings):
        stop: PositiveInt = STOP_LAYER
        """Which layer of the encoder to read. A lower number is quicker, since the encoder stops
        there. An encoder with fewer layers is read at its last."""

    @property
    def step(self) -> LowerLayers:
        return LowerLayers(self.settings.stop)

    def needs(self, selected: Sequence[str]) -> Sequence[Featurizer]:
        return [self.step]

    def columns(self, batch: Batch, state: State) -> Sequence[str]:
        return self.step.neuron_names(batch.encoder)

    def measure(self, batch: Batch, state: State) -> np.ndarray:
        return batch.block(self.step.name).values[:, -len(self.columns(batch, state)) :]
