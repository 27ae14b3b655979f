"""Linear layers in 8-bit integers, whose products take half the time of floats' on a CPU."""

from typing import Any

import torch
from torch import Tensor

from aesfeat.text.encoder.padding import ROW_MULTIPLE, TYPICAL_ROWS, pad_rows

LARGEST_INPUT = 255
# Without VNNI, two products are added in 16 bits, which a larger weight would overflow.
LARGEST_WEIGHT = 63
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
        weights = layer.weight.data / self.shrink
        self.steps = weights.abs().amax(1).clamp(min=1e-12) / LARGEST_WEIGHT
        whole = (weights / self.steps[:, None]).round().to(torch.int8)
        self.packed = torch.ops.onednn.qlinear_prepack(whole, [TYPICAL_ROWS, len(sizes)])
        self.zeros = torch.zeros(len(whole), dtype=torch.long)
        self.offsets = (self.zeros if layer.bias is None else layer.bias.data).float()
        # Inputs count up from their token's lowest, whose share is added with the bias.
        self.sums = whole.sum(1) * self.steps
        self.activation = activation

    def forward(self, inputs: Tensor) -> Tensor:
        rows = inputs.reshape(-1, inputs.shape[-1]).float() * self.shrink
        lowest = rows.amin(1, keepdim=True)
        steps = (rows.amax(1, keepdim=True) - lowest).clamp_(min=1e-12) / LARGEST_INPUT
        # PyTorch turns floats into bytes five times faster by way of 16 bits.
        whole = pad_rows(rows.sub_(lowest).mul_(1 / steps).round_().short().byte(), ROW_MULTIPLE)
        outputs = torch.ops.onednn.qlinear_pointwise(
            whole, 1.0, 0, self.packed, self.steps, self.zeros, None, 1.0, 0, torch.float32,
            "none", [], "",
        )[: len(rows)]  # fmt: skip
        outputs.mul_(steps).addcmul_(lowest, self.sums).add_(self.offsets)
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
