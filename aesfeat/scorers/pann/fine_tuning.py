"""The live encoder in the place of its cached vectors: its reader, checkpoints and weights."""

import weakref
from collections.abc import Hashable, Iterator, Sequence
from copy import deepcopy
from functools import cache, partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from aesfeat.featurizers.cache import CacheEntry, prune_cache
from aesfeat.scorers.pann.inputs import GAIN, Feed
from aesfeat.scorers.pann.network import (
    NO_TEXT,
    Excerpt,
    LiveReader,
    alone,
    arrays,
    tensors,
    unfreeze,
)
from aesfeat.scorers.pann.trainer import Trainer
from aesfeat.support.context import progress
from aesfeat.support.messages import AesfeatError, notice, option
from aesfeat.support.state import State, digest
from aesfeat.text.encoder import Encoder
from aesfeat.text.encoder.files import LIKE_BERT
from aesfeat.text.encoder.reading import blocks_of

ESSAYS_FOR_SCALING = 64
FITTED_RATE = 0.1
"""The share of its first learning rate at which a fitted network goes on."""

_tuned: dict[Hashable, LiveReader] = {}
"""Each fine-tuned model's reader, for as long as its weights live."""

KIND = "pann-layers"
MOST_BYTES = 8e9
ARCHITECTURES = (*LIKE_BERT, "modernbert")
"""Those whose layers hand on one tensor and nothing else."""


class Tuner(Trainer):
    """Goes on from a fitted ensemble, whose members all read one moving encoder.

    None learns from the essays that the first held out, which alone has never seen them and so
    judges each epoch. Epoch 0 is the frozen model.
    """

    encoder_drops = False  # On a CPU it would rule out the fused attention.

    def __init__(self, fitted: Trainer, reader: LiveReader, feed: Feed, batch_size: int) -> None:
        settings, held = fitted.settings, fitted.held_out
        changes = {"epochs": settings.tuning_epochs, "batch_size": batch_size}
        changes["learning_rate"] = FITTED_RATE * settings.learning_rate
        inputs = feed.inputs(feed.features.encoder.device, torch.float32)
        fitted.network.noise = None  # A generator cannot be copied on every device.
        super().__init__(
            deepcopy(fitted.network),
            reader,
            inputs,
            fitted.given[:, : len(inputs)],
            held | held[0],
            settings.model_copy(update=changes),
            fitted.seed,
            group=fitted.group,
        )
        self.judged = held[:1]
        self.frozen = torch.as_tensor(feed.frozen_vectors(), device=self.device)
        self.unmoved = {name: weight.detach().clone() for name, weight in self.encoder.items()}
        if settings.tuning_tokens:
            self.training_sizes = self.sizes.clip(max=[self.sizes.max(), settings.tuning_tokens])

    def _vectors(self, essays: np.ndarray) -> torch.Tensor:
        """An excerpt's vector is far from its essay's, so only its change is taken from it."""
        if not self.best:
            return self.frozen[essays]
        if not (self.network.training and self.settings.tuning_tokens):
            return super()._vectors(essays)
        given = alone(essays), partial(excerpt, self.settings.tuning_tokens, float(torch.rand(())))
        with torch.no_grad():
            before = torch.func.functional_call(self.reader, self.unmoved, given)
        return self.frozen[essays] + self.reader(*given) - before

    def _epoch(self) -> Iterator[int]:
        if not self.best:
            self._keep_if_best(0)
        yield from super()._epoch()

    def _next_epoch(self) -> int:
        return self.epoch + 1 if self.best_epoch > self.epoch else len(self.stages)


def excerpt(tokens: int, place: float, window: np.ndarray) -> np.ndarray:
    """The opening token, on which attention rests, and a run that starts at `place`, 0 to 1."""
    start = 1 + round(place * max(len(window) - tokens, 0))
    return np.concatenate([window[:1], window[start : start + tokens - 1]])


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
    _use_stored_layers(reader, feed, layers, adds=True)
    if feed.vector and feed.vector.name in feed.blocks:
        _scale_as_frozen(reader, feed.layout["scalings"][feed.vector.name])
        return reader
    sample = _read_each(reader, random.permutation(len(texts))[:ESSAYS_FOR_SCALING])
    reader.centre = sample.mean(0)
    spread = (sample - reader.centre).square().sum(1).mean().sqrt()
    reader.scale.fill_(float(spread) / GAIN or 1.0)
    return reader


def _use_stored_layers(reader: LiveReader, feed: Feed, layers: int | str, *, adds: bool) -> None:
    encoder, config = feed.features.encoder, reader.model.config
    frozen = (
        min(config.num_hidden_layers - layers, *reader.layers) if isinstance(layers, int) else 0
    )
    # A GPU runs the frozen layers faster than a disk gives their outputs.
    if frozen > 0 and encoder.device == "cpu" and config.model_type in ARCHITECTURES:
        workspace = feed.features.workspace
        folder = workspace.cache if workspace.caching else None
        StoredLayers(reader, frozen, encoder, folder, adds=adds)


def _scale_as_frozen(reader: LiveReader, scaling: State) -> None:
    if scaling["axes"] is not None:
        raise AesfeatError(
            f"The encoder's vector has {reader.width:,} columns, too many to fine-tune from the "
            "frozen model. Name fewer layers for it, or set pann.from_frozen=false."
        )
    centre, spread = scaling["scaler"]["mean"], scaling["scaler"]["spread"]
    scale = np.ones(1) if spread is None else np.where(spread > 0, spread, np.inf)
    reader.centre = reader.centre.new_tensor(centre)
    reader.scale = reader.scale.new_tensor(scale / (GAIN * scaling["factor"] or 1))


def tuned_vectors(feed: Feed, state: State) -> torch.Tensor:
    weights, encoder = state["encoder"], feed.features.encoder
    key = encoder, feed.features.workspace, state.get("moved_layers"), *map(id, weights.values())
    if key not in _tuned:
        _tuned[key] = _tuned_reader(feed, state)
        weakref.finalize(weights["scale"], _tuned.pop, key, None)
    reader = _tuned[key]
    reader.windows = cache(partial(_windows, encoder, feed.examples.corpus.texts))
    try:
        return _read_each(reader, np.arange(len(feed.examples)))
    finally:
        del reader.windows  # It holds the essays.


def _tuned_reader(feed: Feed, state: State) -> LiveReader:
    """In the arithmetic of training; or in float32, for a state that names no `moved_layers`."""
    weights, layers = state["encoder"], state.get("moved_layers")
    bfloat16 = bool(layers) and feed.features.encoder.precision == "bfloat16"
    reader = _reader(feed, (), bfloat16)
    if layers:
        _use_stored_layers(reader, feed, layers, adds=False)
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


def _read_each(reader: LiveReader, texts: np.ndarray) -> torch.Tensor:
    """One text at a time, so that no other's length changes its padding."""
    reader.eval()
    with torch.no_grad():
        return torch.cat([reader(text[None]) for text in alone(texts)])


class StoredLayers:
    """Makes a reader's lowest `depth` layers give their stored output, in half precision."""

    def __init__(
        self,
        reader: LiveReader,
        depth: int,
        encoder: Encoder,
        cache: Path | None,
        *,
        adds: bool = True,
    ) -> None:
        """Unless it `adds` them, missing outputs are computed and not kept."""
        self.reader, self.depth, self.encoder, self.cache = reader, depth, encoder, cache
        self.key = digest(encoder.fingerprint, encoder.arithmetic, depth)
        self.stored: set[str] = set()
        self.room = MOST_BYTES if adds else 0.0
        self.outputs = torch.empty(0)
        if cache and adds:
            prune_cache(cache, most_bytes=MOST_BYTES, kind=KIND)  # Of earlier corpora.
        reader.register_forward_pre_hook(lambda _, inputs: self._gather(*inputs))
        for block in blocks_of(reader.model)[:depth]:
            block.forward = self._hand_on

    def _hand_on(self, states: Tensor, *others: object, **named: object) -> Tensor:
        missing = states.shape[1] - self.outputs.shape[1]
        return torch.nn.functional.pad(self.outputs, (0, 0, 0, missing))

    def _gather(self, texts: np.ndarray, excerpt: Excerpt = np.asarray) -> None:
        # A concatenation is seldom drawn twice, so it is not worth its room.
        outputs = [
            torch.tensor(excerpt(self._output(window, keep=second == NO_TEXT)))
            for first, second in texts.tolist()
            for window in self.reader.windows(first, second)
        ]
        self.outputs = torch.nn.utils.rnn.pad_sequence(outputs, batch_first=True).float()

    def _output(self, window: Sequence[int] | np.ndarray, *, keep: bool) -> np.ndarray:
        ids = np.asarray(window).tolist()
        if not self.cache:
            return self._read(ids)
        entry = CacheEntry(self.cache, KIND, key := digest(self.key, ids))
        found = entry.load_state()
        output = found.state["output"] if found else self._read(ids)
        if keep and key not in self.stored and output.nbytes <= self.room:
            self.stored.add(key)
            self.room -= output.nbytes
            if not found:
                entry.save_state({"output": output})
        return output

    def _read(self, ids: list[int]) -> np.ndarray:
        """Taken at the layer itself, since some models normalise what their last one gives."""
        outputs = []
        with (
            self.encoder.running(self.depth, self.encoder.arithmetic) as model,
            blocks_of(model)[-1].register_forward_hook(lambda *call: outputs.append(call[2])),
            torch.no_grad(),
        ):
            model(input_ids=torch.tensor([ids]))
        limit = torch.finfo(torch.float16).max
        return outputs[0][0].float().clamp(-limit, limit).half().numpy()
