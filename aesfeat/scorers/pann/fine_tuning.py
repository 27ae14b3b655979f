"""The live encoder in the place of its cached vectors: its reader, checkpoints and weights."""

import time
import weakref
from collections.abc import Hashable, Sequence
from functools import cache, partial

import numpy as np
import torch
from torch import Tensor

from aesfeat.featurizers.cache import CacheEntry
from aesfeat.scorers.pann.inputs import Feed
from aesfeat.scorers.pann.network import arrays, tensors
from aesfeat.scorers.pann.readers import NO_TEXT, LiveReader
from aesfeat.scorers.pann.trainer import Trainer
from aesfeat.support.context import progress
from aesfeat.support.messages import AesfeatError, notice, option
from aesfeat.support.state import State
from aesfeat.text.encoder import Encoder
from aesfeat.text.encoder.reading import blocks_of

SECONDS_BETWEEN_CHECKPOINTS = 120.0
VERSION_2_ARCHITECTURES = ("bert", "distilbert", "roberta", "xlm-roberta", "modernbert")

_tuned: dict[Hashable, LiveReader] = {}
"""Each fine-tuned model's reader, for as long as its weights live."""


def fine_tune(trainer: Trainer, checkpoints: CacheEntry) -> State:
    """Train, keeping the latest checkpoint in the cache, and give the changed weights."""
    last_saved = time.monotonic()

    def save() -> None:
        newest = checkpoints.save_state(trainer.snapshot()).digest
        for path in checkpoints.folder.glob("[!.]*"):
            if path.stem != newest:
                path.unlink(missing_ok=True)

    def after_step() -> None:
        nonlocal last_saved
        advance(1)
        if time.monotonic() - last_saved >= SECONDS_BETWEEN_CHECKPOINTS:
            save()
            last_saved = time.monotonic()

    if saved := checkpoints.load_state():
        notice("PANN resumes from a checkpoint in the cache.")
        trainer.restore(saved.state)
    done = sum(trainer.steps[: len(trainer.log)]) + trainer.step
    with progress("Fine-tuning", sum(trainer.steps), done=done, is_long=True) as advance:
        trainer.run(after_step)
    save()
    return arrays(trainer.encoder | dict(trainer.reader.named_buffers(recurse=False)))


def trainable_reader(
    feed: Feed, texts: Sequence[str], layers: int | str, random: np.random.Generator
) -> LiveReader:
    """A fresh copy of the encoder, ready to train."""
    encoder = feed.features.encoder
    if isinstance(layers, int) and layers > encoder.depth:
        raise AesfeatError(
            f"{option('trainable_layers')} is {layers}, but {encoder.name} has {encoder.depth} "
            f"layers. Give 0 to {encoder.depth}, or all."
        )
    reader = _reader(feed, texts, encoder.in_pytorch().precision == "bfloat16")
    depth = reader.model.config.num_hidden_layers
    if feed.vector and isinstance(layers, int) and max(reader.layers) <= depth - layers:
        raise AesfeatError(
            f"{feed.vector.name}.layers reads none of the top {layers} layers, which are the ones "
            "to train.",
            f"Add last to it, or raise {option('trainable_layers')}.",
        )
    reader.start(layers, random.permutation(len(feed.examples)))
    return reader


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
    """In float32, but for a model of version 2 that names its `moved_layers`."""
    weights, moved, encoder = state["encoder"], state.get("moved_layers"), feed.features.encoder
    reader = _reader(feed, (), bool(moved) and encoder.precision == "bfloat16")
    if isinstance(moved, int) and encoder.device == "cpu":
        read_as_version_2(reader, moved, encoder)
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


def read_as_version_2(reader: LiveReader, moved: int, encoder: Encoder) -> None:
    """It took the unmoved layers' output from the frozen encoder, rounded to half precision."""
    config, heard = reader.model.config, list[Tensor]()
    depth = min(config.num_hidden_layers - moved, *reader.layers)

    def listen(_: object, given: tuple[np.ndarray]) -> None:
        heard.clear()
        with (
            encoder.running(depth, encoder.arithmetic) as model,
            blocks_of(model)[-1].register_forward_hook(lambda *call: heard.append(call[2][0])),
        ):
            for window in reader.windows(*given[0][0].tolist()):
                model(input_ids=torch.tensor(window).long()[None])

    def hand_on(states: Tensor, *others: object, **named: object) -> Tensor:
        limit, rounded = torch.finfo(torch.float16).max, torch.zeros_like(states, dtype=torch.half)
        for row, output in zip(rounded, heard, strict=True):
            row[: len(output)] = output.float().clamp(-limit, limit)
        return rounded.float()

    if depth > 0 and config.model_type in VERSION_2_ARCHITECTURES:
        reader.register_forward_pre_hook(listen)
        for block in blocks_of(reader.model)[:depth]:
            block.forward = hand_on
