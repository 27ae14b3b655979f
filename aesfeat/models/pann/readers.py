"""EQ-net's two sources of text vectors: cached matrices, or the encoder itself."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from aesfeat.models.pann.tensors import NO_TEXT, on_device

Windows = Callable[[int, int], Sequence[np.ndarray]]
"""The token windows of a text, or of two joined."""

ALIGNMENT = 8  # Tensor cores work on multiples of eight.


class FrozenReader(nn.Module):
    """Looks vectors up. A concatenation's vector is the length-weighted mean of its parts'."""

    def __init__(self, vectors: Tensor, lengths: np.ndarray) -> None:
        super().__init__()
        self.vectors, self.lengths, self.width = vectors, lengths, vectors.shape[1]

    def forward(self, texts: np.ndarray) -> Tensor:
        device = self.vectors.device
        first = self.vectors.index_select(0, on_device(texts[:, 0], device))
        if (texts[:, 1] == NO_TEXT).all():
            return first
        lengths = np.where(texts == NO_TEXT, 0, self.lengths[texts])
        share = on_device((lengths[:, 1:] / lengths.sum(1, keepdims=True)).astype("f"), device)
        return first.lerp(self.vectors[on_device(texts[:, 1], device)], share)

    def sizes(self, texts: np.ndarray) -> np.ndarray:
        """No windows and no tokens: batches of cached vectors need no bucketing or splitting."""
        return np.zeros((len(texts), 2), dtype=int)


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

    def forward(self, texts: np.ndarray) -> Tensor:
        device = self.centre.device
        ids, real, shares = (on_device(array, device) for array in self._padded(texts))
        # Given a ready mask, transformers does not stop the GPU to look at it.
        fused = self.model.config._attn_implementation == "sdpa"
        mask = real[:, None, None, :] if fused else real.long()
        with torch.autocast(device.type, torch.bfloat16, enabled=self.autocasts):
            states = self.model(input_ids=ids, attention_mask=mask, output_hidden_states=True)
        weights = real.float().unsqueeze(1)
        sums = [torch.bmm(weights, states.hidden_states[layer].float()) for layer in self.layers]
        return (shares @ torch.cat(sums, dim=-1).squeeze(1) - self.centre) / self.scale

    def sizes(self, texts: np.ndarray) -> np.ndarray:
        """Each text's number of windows, and the length of its longest."""
        windows = [self.windows(*text) for text in texts.tolist()]
        return np.array([(len(parts), max(map(len, parts))) for parts in windows])

    def _padded(self, texts: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Token IDs, which are not padding, and the matrix that turns window sums into means."""
        parts = [self.windows(*text) for text in texts.tolist()]
        windows = [window for part in parts for window in part]
        lengths = np.array(list(map(len, windows)))
        aligned = -(-lengths.max() // ALIGNMENT) * ALIGNMENT
        longest = min(aligned, max(lengths.max(), self.model.config.max_position_embeddings - 2))
        real = np.arange(longest) < lengths[:, None]
        ids = np.full(real.shape, self.model.config.pad_token_id or 0)
        ids[real] = np.concatenate(windows)
        owns = np.arange(len(parts))[:, None] == np.repeat(range(len(parts)), list(map(len, parts)))
        return ids, real, (owns / (owns @ lengths)[:, None]).astype(np.float32)


Reader = FrozenReader | LiveReader


def unfreeze(model: Any, layers: int | str) -> None:
    """Leave only the top `layers` trainable; "all" includes the embeddings."""
    model.requires_grad_(layers == "all")
    if getattr(model, "pooler", None) is not None:
        model.pooler.requires_grad_(False)
    if isinstance(layers, int):
        # Encoders that share one block among their layers have no such list.
        lists = (module for module in model.modules() if isinstance(module, nn.ModuleList))
        for block in list(next(lists))[-layers:]:
            block.requires_grad_(True)
