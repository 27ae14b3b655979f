"""The live encoder in the place of its cached vectors: its reader, checkpoints and weights."""

import weakref
from collections.abc import Hashable, Sequence
from functools import cache, partial

import numpy as np
import torch
from torch import Tensor

from aesfeat.featurizers.cache import CacheEntry
from aesfeat.scorers.pann.inputs import Feed
from aesfeat.scorers.pann.network import NO_TEXT, LiveReader, arrays, tensors, unfreeze
from aesfeat.scorers.pann.trainer import Trainer
from aesfeat.support.context import progress
from aesfeat.support.messages import AesfeatError, notice, option
from aesfeat.support.state import State
from aesfeat.text.encoder import Encoder
from aesfeat.text.encoder.files import LIKE_BERT
from aesfeat.text.encoder.reading import blocks_of

ARCHITECTURES = (*FULL_ATTENTION, "modernbert")
"""Those whose layers hand on one tensor and nothing else."""

_tuned: dict[Hashable, LiveReader] = {}
"""Each fine-tuned model's reader, for as long as its weights live."""


def fine_tune(trainer: Trainer, reader: LiveReader, checkpoints: CacheEntry) -> State:
    """Train, keeping the latest checkpoint in the cache, and give the changed weights."""

    def save(state: State) -> None:
        newest = checkpoints.save_state(state).digest
        for path in checkpoints.folder.glob("[!.]*"):
            if path.stem != newest:
                path.unlink(missing_ok=True)

    if saved := checkpoints.load_state():
        notice("PANN resumes from a checkpoint in the cache.")
        trainer.restore(saved.state)
    done, total = trainer.texts_read()
    with progress("Fine-tuning", total, done=done, is_long=True) as advance:
        trainer.run(save, advance)
    return arrays(trainer.encoder | {"centre": reader.centre, "scale": reader.scale})


def trainable_reader(
    feed: Feed, texts: Sequence[str], layers: int | str, random: np.random.Generator
) -> LiveReader:
    """A fresh copy of the encoder, whose vectors start out centred and scaled."""
    encoder = feed.features.encoder
    if isinstance(layers, int) and layers > encoder.depth:
        raise AesfeatError(
            f"{option('trainable_layers')} is {layers}, but {encoder.name} has {encoder.depth} "
            f"layers. Give 0 to {encoder.depth}, or all."
        )
    reader = _reader(feed, texts, encoder.precision == "bfloat16")
    depth = reader.model.config.num_hidden_layers
    if feed.vector and isinstance(layers, int) and max(reader.layers) <= depth - layers:
        raise AesfeatError(
            f"{feed.vector.name}.layers reads none of the top {layers} layers, which are the ones "
            "to train.",
            f"Add last to it, or raise {option('trainable_layers')}.",
        )
    unfreeze(reader.model, layers)
    _speed_up_frozen_layers(reader, encoder, layers)
    reader.standardise(len(texts), random)
    return reader


def _speed_up_frozen_layers(reader: LiveReader, encoder: Encoder, moved: int | str) -> None:
    config = reader.model.config
    frozen = min(config.num_hidden_layers - moved, *reader.layers) if isinstance(moved, int) else 0
    if frozen > 0 and encoder.device == "cpu" and config.model_type in ARCHITECTURES:
        FrozenLayers(reader, frozen, encoder)


def tuned_vectors(feed: Feed, state: State) -> torch.Tensor:
    weights, encoder = state["encoder"], feed.features.encoder
    key = encoder, feed.features.workspace, state.get("moved_layers"), *map(id, weights.values())
    if key not in _tuned:
        _tuned[key] = _tuned_reader(feed, state)
        weakref.finalize(weights["scale"], _tuned.pop, key, None)
    reader = _tuned[key]
    reader.windows = cache(partial(_windows, encoder, feed.examples.corpus.texts))
    try:
        return reader.read_each(np.arange(len(feed.examples)))
    finally:
        del reader.windows  # It holds the essays.


def _tuned_reader(feed: Feed, state: State) -> LiveReader:
    """In the arithmetic of training; or in float32, for a state that names no `moved_layers`."""
    weights, layers = state["encoder"], state.get("moved_layers")
    bfloat16 = bool(layers) and feed.features.encoder.precision == "bfloat16"
    reader = _reader(feed, (), bfloat16)
    if layers:
        _speed_up_frozen_layers(reader, feed.features.encoder, layers)
    reader.scale = reader.scale.new_empty(weights["scale"].shape)
    reader.load_state_dict(tensors(weights), strict=False)
    return reader


def _windows(encoder: Encoder, texts: Sequence[str], first: int, second: int) -> list[np.ndarray]:
    text = texts[first] if second == NO_TEXT else f"{texts[first]}\n{texts[second]}"
    return [np.array(window, dtype=np.int32) for window in encoder.windows(text)]


def _reader(feed: Feed, texts: Sequence[str], bfloat16: bool) -> LiveReader:
    assert feed.vector
    encoder, layers = feed.features.encoder, feed.vector.layers(feed.features.encoder)
    model = encoder.new_model(feed.vector.step.kept(encoder)[-1])
    windows = partial(_windows, encoder, texts)
    return LiveReader(model, windows, layers, bfloat16).to(encoder.device)


class FrozenLayers:
    """Has the frozen encoder, in its quick arithmetic, run a reader's lowest `depth` layers."""

    def __init__(self, reader: LiveReader, depth: int, encoder: Encoder) -> None:
        self.reader, self.depth, self.encoder = reader, depth, encoder
        self.outputs = torch.empty(0)
        reader.register_forward_pre_hook(lambda _, inputs: self._gather(*inputs))
        for block in blocks_of(reader.model)[:depth]:
            block.forward = self._hand_on

    def _hand_on(self, states: Tensor, *others: object, **named: object) -> Tensor:
        missing = states.shape[1] - self.outputs.shape[1]
        return torch.nn.functional.pad(self.outputs, (0, 0, 0, missing))

    def _gather(self, texts: np.ndarray) -> None:
        windows = [window for text in texts.tolist() for window in self.reader.windows(*text)]
        outputs = [self._read(np.asarray(window).tolist()) for window in windows]
        self.outputs = torch.nn.utils.rnn.pad_sequence(outputs, batch_first=True).float()

    def _read(self, ids: list[int]) -> Tensor:
        """Taken at the layer itself, since some models normalise what their last one gives."""
        outputs = []
        with (
            self.encoder.running(self.depth, self.encoder.arithmetic) as model,
            blocks_of(model)[-1].register_forward_hook(lambda *call: outputs.append(call[2])),
            torch.no_grad(),
        ):
            model(input_ids=torch.tensor([ids]))
        limit = torch.finfo(torch.float16).max  # Saved models' scores rest on this rounding.
        return outputs[0][0].float().clamp(-limit, limit).half()
