"""The encoder's neurons from the argument reader's own pass, so that one pass serves both."""

from collections.abc import Sequence

import numpy as np

from aesfeat.featurizers.argument_reading import NEURONS_START, ArgumentReading, neurons_in
from aesfeat.featurizers.base import IMPRESSION, Batch, Featurizer
from aesfeat.support.state import State


class ArgumentNeurons(Featurizer):
    """As `neurons`, at no further cost beside `argument`. It does not see line breaks."""

    name = "argument-neurons"
    writing_aspect = IMPRESSION
    reads_prompt = False
    cached = False
    block_weight = 1.0

    def needs(self, selected: Sequence[str]) -> Sequence[str]:
        return ["argument"]

    def columns(self, batch: Batch, state: State) -> Sequence[str]:
        return batch.block(ArgumentReading.name).columns[NEURONS_START:]

    def measure(self, batch: Batch, state: State) -> np.ndarray:
        return neurons_in(batch.block(ArgumentReading.name).values)
