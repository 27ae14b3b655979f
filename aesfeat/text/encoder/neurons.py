"""Listening to the neurons of an encoder's feed-forward layers."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch

from aesfeat.text.encoder.cpu_kernels import PackedLinear


@contextmanager
def listening(model: Any) -> Iterator[list[torch.Tensor]]:
    """A list that gains each layer's activations, (tokens, neurons), as the model reads a window.

    Whatever an architecture calls it, the last linear map of a layer is the one that takes them.
    """
    heard: list[torch.Tensor] = []
    layers = next(module for module in model.modules() if isinstance(module, torch.nn.ModuleList))
    with ExitStack() as hooks:
        for layer in layers:
            *_, last = (m for m in layer.modules() if isinstance(m, torch.nn.Linear | PackedLinear))
            hooks.enter_context(last.register_forward_pre_hook(lambda _, x: heard.append(x[0][0])))
        yield heard
