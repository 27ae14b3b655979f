"""Windows of unequal length as one batch on a device."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

TYPICAL_ROWS = 256
# oneDNN compiles and keeps about 2 MB of code for each number of rows, so few numbers may occur.
ROW_MULTIPLE = 16
Window = Sequence[int] | np.ndarray


def padded(model: Any, windows: Sequence[Window], multiple: int) -> tuple[np.ndarray, np.ndarray]:
    """Token IDs, filled up to a `multiple` if the model has the positions, and which are real."""
    lengths = np.array(list(map(len, windows)))
    aligned = -(-lengths.max() // multiple) * multiple
    longest = min(aligned, max(lengths.max(), model.config.max_position_embeddings - 2))
    real = np.arange(longest) < lengths[:, None]
    ids = np.full(real.shape, model.config.pad_token_id or 0)
    ids[real] = np.concatenate(windows)
    return ids, real


def hidden_states(model: Any, ids: Tensor, real: Tensor) -> Sequence[Tensor]:
    """Each layer's token vectors, with the real tokens blind to the padding."""
    # Given a ready mask, transformers does not stop the GPU to look at it. But it then leaves out
    # the limit of layers that see only nearby tokens, as ModernBERT's do.
    config = model.config
    is_local = any(getattr(config, name, None) for name in ("local_attention", "sliding_window"))
    is_ready = config._attn_implementation == "sdpa" and not is_local
    mask = real[:, None, None, :] if is_ready else real.long()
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


def pad_rows(matrices: Tensor, multiple: int) -> Tensor:
    missing = -matrices.shape[-2] % multiple
    return functional.pad(matrices, (0, 0, 0, missing)) if missing else matrices.contiguous()
