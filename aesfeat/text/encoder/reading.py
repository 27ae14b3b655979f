"""Running a frozen model over texts' windows and pooling: singly on a CPU, in batches on a GPU.

Both give mean token vectors (texts, layers, width), and the top layer's neurons' mean and maximum
(texts, 2, neurons). `margins` count the special tokens at a window's two ends, which the neurons
leave out. Without margins no neuron is heard.
"""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
import torch
from torch import Tensor

from aesfeat.support.devices import lacks_room
from aesfeat.text.encoder.neurons import listening, mean_and_maximum
from aesfeat.text.encoder.padding import Window, hidden_states, on_device, padded

BATCH_TOKENS = 16384
# Windows share a batch if they round up to the same length, so none is padded for another's sake.
LENGTH_STEP = 32
Margins = tuple[int, int] | None


@torch.inference_mode()
def read_singly(
    model: Any, texts: Sequence[Sequence[Window]], margins: Margins
) -> tuple[np.ndarray, np.ndarray]:
    """One unpadded window at a time: in bfloat16, padding would change the vector."""
    means, pools = [], []
    with _listening_if(margins, model) as heard:
        for windows in texts:
            sums, fired = [], []
            for window in windows:
                states = model(input_ids=torch.tensor([window]), output_hidden_states=True)
                sums.append(torch.cat(states.hidden_states).sum(1, dtype=torch.float32).numpy())
                if margins:
                    fired.append(heard[-1][0, margins[0] : len(window) - margins[1]])
            means.append(sum(sums) / np.float32(sum(map(len, windows))))
            pools.append(mean_and_maximum(fired) if margins else np.zeros((2, 0), np.float32))
    return np.array(means), np.array(pools)


@torch.inference_mode()
def read_in_batches(
    model: Any, texts: Sequence[Sequence[Window]], margins: Margins
) -> tuple[np.ndarray, np.ndarray]:
    """Tokens are pooled on the device, and the host waits for it only at the end."""
    windows = [window for text in texts for window in text]
    starts = np.cumsum([0, *map(len, texts)])[:-1]
    tokens = np.array(list(map(len, windows)), dtype=np.float32)
    sums, *neurons = _pool_windows(model, windows, margins)
    means = np.add.reduceat(sums, starts) / np.add.reduceat(tokens, starts)[:, None, None]
    if not margins:
        return means, np.zeros((len(texts), 2, 0), np.float32)
    own = np.add.reduceat(tokens - sum(margins), starts)[:, None]
    mean = np.add.reduceat(neurons[0], starts) / own.clip(1)
    maximum = np.where(own > 0, np.maximum.reduceat(neurons[1], starts), 0)
    return means, np.stack([mean, maximum], axis=1)


def _pool_windows(model: Any, windows: Sequence[Window], margins: Margins) -> list[np.ndarray]:
    """The rows of `_pool_batch` for every window. A batch that does not fit is halved."""
    lengths = np.array([-(-len(window) // LENGTH_STEP) * LENGTH_STEP for window in windows])
    # Longest first: the memory that those take serves all the later batches.
    order = waiting = np.argsort(-lengths, kind="stable")
    batches, most_tokens = [], BATCH_TOKENS
    while len(waiting):
        length = lengths[waiting[0]]
        rows = waiting[lengths[waiting] == length][: max(1, most_tokens // length)]
        try:
            batches.append(_pool_batch(model, [windows[row] for row in rows], margins))
            waiting = waiting[len(rows) :]
        except RuntimeError as error:
            if len(rows) == 1 or not lacks_room(error):
                raise
            most_tokens = len(rows) // 2 * length
    parts = ([part.cpu() for part in kind] for kind in zip(*batches, strict=True))
    return [np.concatenate(kind)[np.argsort(order)] for kind in parts]


def _pool_batch(model: Any, windows: Sequence[Window], margins: Margins) -> list[Tensor]:
    """Each window's sum of token vectors at each layer; then its neurons' sums and maxima."""
    ids, real = (on_device(array, model.device) for array in padded(model, windows, LENGTH_STEP))
    with _listening_if(margins, model) as heard:
        layers = hidden_states(model, ids, real)
    pooled = [torch.stack([_sum(layer, real) for layer in layers], dim=1)]
    if margins:
        place = torch.arange(real.shape[1], device=real.device)
        own = (place >= margins[0]) & (place < real.sum(1, keepdim=True) - margins[1])
        maxima = heard[-1].masked_fill(~own[..., None], -torch.inf).amax(1).float()
        pooled += [_sum(heard[-1], own), maxima]
    return pooled


def _listening_if(margins: Margins, model: Any) -> AbstractContextManager[Sequence[Tensor]]:
    return listening(model) if margins else nullcontext([])


def _sum(vectors: Tensor, wanted: Tensor) -> Tensor:
    return vectors.masked_fill(~wanted[..., None], 0).sum(1, dtype=torch.float32)
