"""Linear layers in 8-bit integers, whose products take half the time of bfloat16's on a CPU."""

from typing import Any

import torch
from torch import Tensor

LARGEST = 127
PROBE = range(1000, 1064)
"""Any tokens will do: the inputs that are far larger than the others are so in every text."""


class EightBitLinear(torch.nn.Module):
    """Each token is scaled alone, so no other token changes how it is rounded."""

    def __init__(self, layer: torch.nn.Linear, sizes: Tensor, activation: str) -> None:
        """`sizes` are the inputs' usual magnitudes. Large ones hand half of theirs to the weights,
        as in SmoothQuant (Xiao et al. 2023), or they would round all the others to 0.
        """
        super().__init__()
        self.shrink = (sizes / sizes.median()).nan_to_num(1, 1).clamp(min=1).rsqrt()
        weights, steps = _rounded(layer.weight.data / self.shrink)
        self.weights, self.steps = weights.T.contiguous(), steps.T
        self.offsets = 0.0 if layer.bias is None else layer.bias.data.float()
        self.activation = activation

    def forward(self, inputs: Tensor) -> Tensor:
        rows, steps = _rounded(inputs.reshape(-1, inputs.shape[-1]) * self.shrink)
        outputs = torch._int_mm(rows, self.weights).float()
        outputs.mul_(steps).mul_(self.steps).add_(self.offsets)
        outputs = outputs.to(inputs.dtype).reshape(*inputs.shape[:-1], -1)
        return torch.nn.functional.gelu(outputs) if self.activation == "gelu" else outputs


def input_sizes(model: Any) -> dict[torch.nn.Module, Tensor]:
    """For each linear layer, the greatest magnitude of each input on some fixed tokens."""
    sizes = {}

    def note(layer: torch.nn.Module, inputs: tuple[Tensor, ...]) -> None:
        sizes[layer] = inputs[0].float().abs().flatten(0, -2).amax(0)

    layers = (part for part in model.modules() if type(part) is torch.nn.Linear)
    hooks = [layer.register_forward_pre_hook(note) for layer in layers]
    ids = torch.tensor([PROBE])[:, : model.config.max_position_embeddings - 2]
    with torch.no_grad():
        model(input_ids=ids % model.config.vocab_size)
    for hook in hooks:
        hook.remove()
    return sizes


def _rounded(rows: Tensor) -> tuple[Tensor, Tensor]:
    """Whole numbers, and what 1 stands for in each row. `rows` is overwritten."""
    steps = torch.maximum(rows.amax(1), -rows.amin(1)).clamp_(min=1e-12)[:, None] / LARGEST
    return rows.mul_(1 / steps).round_().to(torch.int8), steps
