"""The live encoder in the place of `bert`: its reader, its checkpoints and its saved weights."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from aesfeat.featurizers.builtin.bert import Bert
from aesfeat.featurizers.cache import CacheEntry
from aesfeat.featurizers.features import Features
from aesfeat.models.pann.layout import GAIN
from aesfeat.models.pann.readers import LiveReader, unfreeze
from aesfeat.models.pann.tensors import NO_TEXT, alone
from aesfeat.models.pann.trainer import arrays, tensors
from aesfeat.support.console import notice
from aesfeat.support.errors import AesfeatError
from aesfeat.support.state import State

ESSAYS_FOR_SCALING = 64
CPU_OPERATIONS_A_SECOND = 3e10
"""For one thread of a recent server processor."""


class CachedCheckpoints:
    """The latest checkpoint of one fit, in the cache."""

    def __init__(self, features: Features, key: str) -> None:
        self.entry = CacheEntry(features.workspace.cache, "pann-checkpoint", key)

    def load(self) -> State | None:
        saved = self.entry.load_state()
        if saved:
            notice("PANN resumes from a checkpoint in the cache.")
        return saved.state if saved else None

    def save(self, state: State) -> None:
        newest = self.entry.save_state(state).digest
        for path in self.entry.folder.glob("[!.]*"):
            if path.stem != newest:
                path.unlink(missing_ok=True)


def trainable_reader(
    features: Features, texts: Sequence[str], layers: int | str, random: np.random.Generator
) -> LiveReader:
    """A fresh copy of the encoder, whose vectors start out centred and scaled."""
    encoder = features.encoder
    if isinstance(layers, int) and layers > encoder.depth:
        raise AesfeatError(
            f"--trainable-layers is {layers}, but {encoder.name} has {encoder.depth} layers. "
            f"Give 0 to {encoder.depth}, or all."
        )
    if isinstance(layers, int) and max(_layers(features)) <= encoder.depth - layers:
        raise AesfeatError(
            f"bert.layers reads none of the top {layers} layers, which are the ones to train. "
            "Add last to bert.layers, or raise --trainable-layers."
        )
    reader = _reader(features, texts, encoder.precision == "bfloat16")
    unfreeze(reader.model, layers)
    sample = read_each(reader, random.permutation(len(texts))[:ESSAYS_FOR_SCALING])
    reader.centre = sample.mean(0)
    spread = (sample - reader.centre).square().sum(1).mean().sqrt()
    reader.scale.fill_(float(spread) / GAIN or 1.0)
    return reader


def learned_weights(reader: LiveReader) -> State:
    trained = {name: value for name, value in reader.named_parameters() if value.requires_grad}
    return arrays(trained | {"centre": reader.centre, "scale": reader.scale})


def tuned_vectors(features: Features, weights: State, texts: Sequence[str]) -> torch.Tensor:
    reader = _reader(features, texts, bfloat16=False)
    reader.load_state_dict(tensors(weights), strict=False)
    return read_each(reader, np.arange(len(texts)))


def read_each(reader: LiveReader, texts: np.ndarray) -> torch.Tensor:
    """One text at a time, so that no other's length changes its padding."""
    reader.eval()
    with torch.no_grad():
        return torch.cat([reader(text[None]) for text in alone(texts)])


def warn_of_cpu_time(reader: LiveReader, tokens_read: int) -> None:
    """A weight costs 2 operations a token, and 4 more if it is trained."""
    weights = [p for name, p in reader.named_parameters() if "embeddings" not in name]
    operations = tokens_read * sum(p.numel() * (6 if p.requires_grad else 2) for p in weights)
    minutes = operations / (CPU_OPERATIONS_A_SECOND * torch.get_num_threads()) / 60
    estimate = f"{minutes / 60:.0f} hours" if minutes > 120 else f"{max(minutes, 1):.0f} min"
    notice(
        f"Fine-tuning the encoder on a CPU is slow: roughly {estimate} for each model. "
        "Use a GPU, or keep the encoder frozen: leave out --trainable-layers and --preset paper."
    )


def _layers(features: Features) -> list[int]:
    bert: Any = features.selection.featurizers[Bert.name]
    return bert.layers(features.encoder)


def _reader(features: Features, texts: Sequence[str], bfloat16: bool) -> LiveReader:
    encoder = features.encoder

    def windows(first: int, second: int) -> list[np.ndarray]:
        text = texts[first] if second == NO_TEXT else f"{texts[first]}\n{texts[second]}"
        return [np.array(window, dtype=np.int32) for window in encoder.windows(text)]

    return LiveReader(encoder.new_model(), windows, _layers(features), bfloat16).to(encoder.device)
