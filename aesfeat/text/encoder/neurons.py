"""Listening to the feed-forward neurons of an encoder's top layer."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch

from aesfeat.text.encoder.cpu_kernels import PackedLinear
from aesfeat.text.encoder.eight_bit import EightBitLinear
from aesfeat.text.encoder.padding import blocks_of

LINEAR = (torch.nn.Linear, PackedLinear, EightBitLinear)


@contextmanager
def listening(model: Any) -> Iterator[Sequence[torch.Tensor]]:
    """Holds that layer's latest activations: (windows, tokens, neurons).

    Whatever an architecture calls it, the last linear map of a layer is the one that takes them.
    Where layers share their weights it runs for each, and last for the top one.
    """
    heard: deque[torch.Tensor] = deque(maxlen=1)
    *_, last = (part for part in blocks_of(model).modules() if type(part) in LINEAR)
    with last.register_forward_pre_hook(lambda _, inputs: heard.append(inputs[0])):
        yield heard


def mean_and_maximum(parts: Sequence[torch.Tensor]) -> np.ndarray:
    rows = torch.cat(list(parts))
    if not len(rows):  # A tokenizer may empty a text, such as one zero-width space.
        return np.zeros((2, rows.shape[1]), dtype=np.float32)
    return torch.stack([rows.float().mean(0), rows.amax(0).float()]).cpu().numpy()
