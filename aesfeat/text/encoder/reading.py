"""Running a frozen model over texts' windows and pooling: singly on a CPU, in batches on a GPU.

Both give mean token vectors (texts, layers, width), and the top layer's neurons' mean and maximum
(texts, 2, neurons). `margins` count the special tokens at a window's two ends, which the neurons
leave out. Without margins no neuron is heard.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

from aesfeat.support.workspace import lacks_room
from aesfeat.text.encoder.cpu_kernels import EightBitLinear, PackedLinear

BATCH_TOKENS = 16384
# Windows share a batch if they round up to the same length, so none is padded for another's sake.
LENGTH_STEP = 32
# cuDNN's attention, which PyTorch prefers on an H100, plans anew for each shape of batch.
ATTENTION_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
Margins = tuple[int, int] | None

LINEAR = (torch.nn.Linear, PackedLinear, EightBitLinear)

Window = Sequence[int] | np.ndarray


@torch.inference_mode()
def read_singly(
    model: Any, texts: Sequence[Sequence[Window]], margins: Margins
) -> tuple[np.ndarray, np.ndarray]:
    """One unpadded window at a time: in bfloat16, padding would change the vector."""
    means, pools = [], []
    with _listening(model, margins) as heard:
        for windows in texts:
            sums, fired = [], []
            for window in windows:
                states = model(input_ids=torch.tensor([window]), output_hidden_states=True)
                sums.append(torch.cat(states.hidden_states).sum(1, dtype=torch.float32).numpy())
                if margins:
                    fired.append(heard[-1][0, margins[0] : len(window) - margins[1]])
            means.append(sum(sums) / np.float32(sum(map(len, windows))))
            pools.append(_mean_and_maximum(fired) if margins else np.zeros((2, 0), np.float32))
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


@torch.inference_mode()
def top_layer(model: Any, window: Window) -> tuple[np.ndarray, np.ndarray]:
    """Each token's vector and neurons."""
    ids = torch.tensor([window], device=model.device)
    with _listening(model, (0, 0)) as heard:
        states = hidden_states(model, ids, torch.ones_like(ids, dtype=torch.bool))[-1]
    return states[0].float().cpu().numpy(), heard[-1][0].float().cpu().numpy()


def sentence_sums(model: Any, sentences: Sequence[list[int]], wanted: Sequence[int]) -> np.ndarray:
    """BERT on the sentences end to end. Only attention, within each sentence, sees padding."""
    lengths = np.array(list(map(len, sentences)))
    filled = np.arange(lengths.max()) < lengths[:, None]
    owners, places = np.nonzero(filled)
    tensor = partial(torch.as_tensor, device=model.device)
    ids, place, real = tensor(np.concatenate(sentences)), tensor(places), tensor(filled)
    spread_out, gathered = tensor(filled.cumsum() - 1), tensor(np.flatnonzero(filled))
    belongs = tensor(np.arange(len(lengths))[:, None] == owners)
    with torch.inference_mode(), sdpa_kernel(ATTENTION_KERNELS):
        hidden = model.embeddings(input_ids=ids[None], position_ids=place[None])[0]
        layers = [hidden]
        for layer in model.encoder.layer:
            own = layer.attention.self
            parts = (f(hidden).index_select(0, spread_out) for f in (own.query, own.key, own.value))
            heads = (p.float().view(*real.shape, own.num_attention_heads, -1) for p in parts)
            query, key, value = (head.transpose(1, 2) for head in heads)
            mixed = functional.scaled_dot_product_attention(query, key, value, real[:, None, None])
            mixed = mixed.transpose(1, 2).reshape(len(spread_out), -1).index_select(0, gathered)
            hidden = layer.attention.output(mixed.to(hidden), hidden)
            layers.append(hidden := layer.output(layer.intermediate(hidden), hidden))
        tokens = torch.stack([layers[number] for number in wanted])
        return (belongs.float() @ tokens.float()).cpu().numpy()


def _pool_windows(model: Any, windows: Sequence[Window], margins: Margins) -> list[np.ndarray]:
    """The rows of `_pool_batch` for every window. A batch that does not fit is halved."""
    lengths = np.array([_rounded_up(len(window), LENGTH_STEP) for window in windows])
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
    with _listening(model, margins) as heard:
        layers = hidden_states(model, ids, real)
    pooled = [torch.stack([_sum(layer, real) for layer in layers], dim=1)]
    if margins:
        place = torch.arange(real.shape[1], device=real.device)
        own = (place >= margins[0]) & (place < real.sum(1, keepdim=True) - margins[1])
        maxima = heard[-1].masked_fill(~own[..., None], -torch.inf).amax(1).float()
        pooled += [_sum(heard[-1], own), maxima]
    return pooled


def _sum(vectors: Tensor, wanted: Tensor) -> Tensor:
    return vectors.masked_fill(~wanted[..., None], 0).sum(1, dtype=torch.float32)


@contextmanager
def _listening(model: Any, margins: Margins) -> Iterator[Sequence[Tensor]]:
    """With margins, holds the top layer's latest activations: (windows, tokens, neurons).

    Whatever an architecture calls it, the last linear map of a layer is the one that takes them.
    Where layers share their weights it runs for each, and last for the top one.
    """
    heard: deque[Tensor] = deque(maxlen=1)
    if not margins:
        yield heard
        return
    *_, last = (part for part in blocks_of(model).modules() if type(part) in LINEAR)
    with last.register_forward_pre_hook(lambda _, inputs: heard.append(inputs[0])):
        yield heard


def _mean_and_maximum(parts: Sequence[Tensor]) -> np.ndarray:
    rows = torch.cat(list(parts))
    if not len(rows):  # A tokenizer may empty a text, such as one zero-width space.
        return np.zeros((2, rows.shape[1]), dtype=np.float32)
    return torch.stack([rows.float().mean(0), rows.amax(0).float()]).cpu().numpy()


def padded(model: Any, windows: Sequence[Window], multiple: int) -> tuple[np.ndarray, np.ndarray]:
    """Token IDs, filled up to a `multiple` if the model has the positions, and which are real."""
    lengths = np.array(list(map(len, windows)))
    aligned = _rounded_up(lengths.max(), multiple)
    longest = min(aligned, max(lengths.max(), model.config.max_position_embeddings - 2))
    real = np.arange(longest) < lengths[:, None]
    ids = np.full(real.shape, model.config.pad_token_id or 0)
    ids[real] = np.concatenate(windows)
    return ids, real


def _rounded_up(length: int, multiple: int) -> int:
    return length + -length % multiple


def hidden_states(model: Any, ids: Tensor, real: Tensor) -> Sequence[Tensor]:
    """Each layer's token vectors, with the real tokens blind to the padding."""
    # Given a ready mask, transformers does not stop the GPU to look at it. But it then leaves out
    # the limit of layers that see only nearby tokens, as ModernBERT's do.
    config = model.config
    is_local = any(getattr(config, name, None) for name in ("local_attention", "sliding_window"))
    is_ready = config._attn_implementation == "sdpa" and not is_local
    mask = real[:, None, None, :] if is_ready else real.long()
    with sdpa_kernel(ATTENTION_KERNELS):
        return model(input_ids=ids, attention_mask=mask, output_hidden_states=True).hidden_states


def blocks_of(model: Any) -> Any:
    """Its transformer layers; or the one block that they share, as ALBERT's do."""
    return next(part for part in model.modules() if isinstance(part, torch.nn.ModuleList))


def on_device(values: np.ndarray, device: torch.device) -> Tensor:
    """Copy without waiting for the GPU, so that the host can prepare the next batch."""
    tensor = torch.from_numpy(np.ascontiguousarray(values))
    if device.type == "cuda":
        return tensor.pin_memory().to(device, non_blocking=True)
    return tensor.to(device)
