"""How much an essay says, as a block of its own."""

from collections.abc import Sequence

import numpy as np

from aesfeat.featurizers.base import Batch, Featurizer, Meaning
from aesfeat.featurizers.builtin.surface import meanings
from aesfeat.support.state import State

COLUMNS = (
    "root_letters",
    "root_distinct_correct_words",
    "root_distinct_content_words",
    "root_distinct_long_words",
)


class Extent(Featurizer):
    """How much the essay says: its length in letters, and how many different words it uses."""

    name = "extent"
    reads_prompt = False
    cached = False
    # Among all of `surface`, these would weigh too little for a few ratings to find them.
    block_weight = 0.15

    def needs(self, selected: Sequence[str]) -> Sequence[str]:
        return ["surface"]

    def columns(self, batch: Batch, state: State) -> Sequence[str]:
        return COLUMNS

    def measure(self, batch: Batch, state: State) -> np.ndarray:
        surface = batch.block("surface")
        return surface.values[:, list(map(surface.columns.index, COLUMNS))]

    def column_meaning(self, column: str) -> Meaning:
        return meanings()[column]
