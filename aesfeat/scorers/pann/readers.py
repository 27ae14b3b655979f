"""EQ-net's two sources of vectors. Both take texts as rows of (first, second), to be joined."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from aesfeat.scorers.pann.network import GAIN, rows_of
from aesfeat.text.encoder.reading import blocks_of, hidden_states, on_device, padded

NO_TEXT = -1
ESSAYS_FOR_SCALING = 64
ALIGNMENT = 8  # Tensor cores work on multiples of eight.
Windows = Callable[[int, int], Sequence[np.ndarray]]
"""The token windows of a text, or of two joined."""


class FrozenReader(nn.Module):
    """Looks vectors up. A concatenation's vector is the length-weighted mean of its parts'."""

    def __init__(self, vectors: Tensor, lengths: np.ndarray) -> None:
        super().__init__()
        self.vectors, self.lengths, self.width = vectors, lengths, vectors.shape[1]

    def forward(self, texts: np.ndarray) -> Tensor:
        first = rows_of(self.vectors, texts[:, 0])
        if (texts[:, 1] == NO_TEXT).all():
            return first
        lengths = np.where(texts == NO_TEXT, 0, self.lengths[texts])
        share = (lengths[:, 1:] / lengths.sum(1, keepdims=True)).astype(np.float32)
        return first.lerp(
            rows_of(self.vectors, texts[:, 1].clip(0)), on_device(share, first.device)
        )

    def sizes(self, texts: np.ndarray) -> np.ndarray:
        """A cached vector counts as one token."""
        return np.ones((len(texts), 2), dtype=int)


class LiveReader(nn.Module):
    """Runs the encoder and takes each text's mean token vector at the given layers."""

    centre: Tensor
    scale: Tensor

    def __init__(self, model: Any, windows: Windows, layers: Sequence[int], bfloat16: bool) -> None:
        super().__init__()
        self.model, self.windows = model, cache(windows)
        self.layers, self.autocasts = layers, bfloat16
        self.width = len(layers) * model.config.hidden_size
        self.register_buffer("centre", torch.zeros(self.width))
        self.register_buffer("scale", torch.ones(1))

    def start(self, moving: int | str, texts: np.ndarray) -> None:
        """Let the top layers train, or "all" of it, and scale vectors by the first of `texts`."""
        self.model.requires_grad_(moving == "all")
        if getattr(self.model, "pooler", None) is not None:
            self.model.pooler.requires_grad_(False)
        if isinstance(moving, int):
            blocks_of(self.model)[-moving:].requires_grad_(True)
        sample = self.read_each(texts[:ESSAYS_FOR_SCALING])
        self.centre = sample.mean(0)
        spread = (sample - self.centre).square().sum(1).mean().sqrt()
        self.scale.fill_(float(spread) / GAIN or 1.0)

    @torch.no_grad()
    def read_each(self, texts: np.ndarray) -> Tensor:
        """One text at a time, so that no other's length changes its padding."""
        self.eval()
        return torch.cat([self(text[None]) for text in alone(texts)])

    def forward(self, texts: np.ndarray) -> Tensor:
        device = self.centre.device
        ids, real, shares = (on_device(array, device) for array in self._padded(texts))
        with torch.autocast(device.type, torch.bfloat16, enabled=self.autocasts):
            states = hidden_states(self.model, ids, real)
        weights = real.float().unsqueeze(1)
        sums = [torch.bmm(weights, states[layer].float()) for layer in self.layers]
        return (shares @ torch.cat(sums, dim=-1).squeeze(1) - self.centre) / self.scale

    def sizes(self, texts: np.ndarray) -> np.ndarray:
        """Each text's number of windows, and the length of its longest."""
        windows = [self.windows(*text) for text in texts.tolist()]
        return np.array([(len(parts), max(map(len, parts))) for parts in windows])

    def _padded(self, texts: np.ndarray) -> tuple[np.ndarray, ...]:
        """Token IDs, which are not padding, and the matrix that turns window sums into means."""
        parts = [self.windows(*text) for text in texts.tolist()]
        ids, real = padded(self.model, [window for part in parts for window in part], ALIGNMENT)
        owns = np.arange(len(parts))[:, None] == np.repeat(range(len(parts)), list(map(len, parts)))
        return ids, real, (owns / (owns @ real.sum(1))[:, None]).astype(np.float32)


def alone(texts: np.ndarray) -> np.ndarray:
    return np.column_stack([texts, np.full(len(texts), NO_TEXT)])
