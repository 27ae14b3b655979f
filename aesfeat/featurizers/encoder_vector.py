"""The kind of featurizer whose columns are the encoder's pooled vector of the essay."""

from collections.abc import Iterable, Sequence

import numpy as np

from aesfeat.corpora.corpus import Corpus, Essay
from aesfeat.featurizers.base import IMPRESSION, Batch, Featurizer
from aesfeat.featurizers.features import WORDINGS
from aesfeat.support.state import State
from aesfeat.text.encoder import Encoder

# A masked language model's lower layers tell most of what raters notice, at a part of the cost.
# Above the seventh, nothing more was gained.
STOP_LAYER = 5
BEST_STOP_LAYER = 7


class EncoderVector(Featurizer):
    """Mean token vectors at some layers. PANN can fine-tune it, and flags judge topics by it."""

    reads_prompt = False
    needs_encoder = True
    cached = False
    block_weight = 0.32
    writing_aspect = IMPRESSION

    def layers(self, encoder: Encoder) -> list[int]:
        """Layer 0 is the embeddings."""
        return [encoder.depth]

    @property
    def step(self) -> "EncoderLayers":
        """The pass through the encoder that gives those layers."""
        return EncoderLayers()

    def needs(self, selected: Sequence[str]) -> Sequence[Featurizer]:
        return [self.step]

    def columns(self, batch: Batch, state: State) -> Sequence[str]:
        return _column_names(self.layers(batch.encoder), batch.encoder.width)

    def measure(self, batch: Batch, state: State) -> np.ndarray:
        rows = batch.block(self.step.name).values
        return self.step.means(rows, self.layers(batch.encoder), batch.encoder)


class EncoderLayers(Featurizer):
    """Every layer's mean vector, so that choosing other layers never reads an essay again."""

    name = "encoder"
    uses_word_lists = False
    reads_prompt = False
    needs_encoder = True

    def kept(self, encoder: Encoder) -> range:
        """The layers whose means are stored. The encoder is not run above them."""
        return range(encoder.depth + 1)

    def means(self, rows: np.ndarray, layers: Sequence[int], encoder: Encoder) -> np.ndarray:
        starts = [self.kept(encoder).index(layer) * encoder.width for layer in layers]
        return np.hstack([rows[:, start : start + encoder.width] for start in starts])

    def columns(self, batch: Batch, state: State) -> Sequence[str]:
        return _column_names(self.kept(batch.encoder), batch.encoder.width)

    def measure(self, batch: Batch, state: State) -> np.ndarray:
        return batch.encoder.layer_means(batch.texts).reshape(len(batch), -1)

    def cache_tag(self, encoder: Encoder) -> str:
        return f"{encoder.device.partition(':')[0]} {encoder.precision}"


class LowerLayers(EncoderLayers):
    """A pass that stops early: the means of its last two layers, then the last one's neurons."""

    def __init__(self, stop: int) -> None:
        super().__init__()
        self.stop = stop
        vars(self)["name"] = f"{self.name}-{stop}"

    def kept(self, encoder: Encoder) -> range:
        top = min(self.stop, encoder.depth)
        return range(top - 1, top + 1)

    def neuron_names(self, encoder: Encoder) -> list[str]:
        top, neurons = self.kept(encoder)[-1], range(encoder.neurons)
        return [f"layer{top}_{pool}{neuron}" for pool in ("mean", "max") for neuron in neurons]

    def columns(self, batch: Batch, state: State) -> Sequence[str]:
        return [*super().columns(batch, state), *self.neuron_names(batch.encoder)]

    def measure(self, batch: Batch, state: State) -> np.ndarray:
        means, pools = batch.encoder.read_all(batch.texts, self.kept(batch.encoder)[-1])
        return np.hstack([part.reshape(len(batch), -1) for part in (means[:, -2:], pools)])

    def cache_tag(self, encoder: Encoder) -> str:
        return f"{encoder.device.partition(':')[0]} {encoder.arithmetic}"


def as_essays(texts: Iterable[str]) -> Corpus:
    """For measuring prompts' wordings as if they were essays."""
    essays = tuple(Essay(str(row), WORDINGS.id, text) for row, text in enumerate(texts))
    return Corpus(essays, {WORDINGS.id: WORDINGS})


def _column_names(layers: Sequence[int], width: int) -> list[str]:
    return [f"layer{layer}_{unit}" for layer in layers for unit in range(width)]
