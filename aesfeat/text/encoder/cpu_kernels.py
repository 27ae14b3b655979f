"""Quicker arithmetic for a frozen bfloat16 or int8 encoder on the CPU."""

from typing import Any

import torch
from torch.nn import functional

from aesfeat.support.messages import AesfeatError
from aesfeat.text.encoder.eight_bit import EightBitLinear, input_sizes
from aesfeat.text.encoder.padding import ROW_MULTIPLE, TYPICAL_ROWS, pad_rows

ATTENTION = "aesfeat_products"
FULL_ATTENTION = ("bert", "distilbert", "roberta", "xlm-roberta")
# Softmax is slow on rows that do not fill the processor's vectors.
KEY_MULTIPLE = 32


class PackedLinear(torch.nn.Module):
    """A linear layer whose weights are laid out for oneDNN once, not at every call."""

    def __init__(self, layer: torch.nn.Linear, activation: str = "none") -> None:
        super().__init__()
        self.packed = torch.ops.mkldnn._reorder_linear_weight(layer.weight.data, TYPICAL_ROWS)
        self.offsets = None if layer.bias is None else layer.bias.data
        self.activation = activation

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        variant = "none" if self.activation == "gelu" else ""
        rows = inputs.reshape(-1, inputs.shape[-1])
        outputs = torch.ops.mkldnn._linear_pointwise(
            pad_rows(rows, ROW_MULTIPLE), self.packed, self.offsets, self.activation, [], variant
        )
        return outputs[: len(rows)].reshape(*inputs.shape[:-1], -1)


def speed_up(model: Any, *, eight_bit: bool = False) -> None:
    """Change the model in place, as far as this build of PyTorch and its architecture allow."""
    from transformers import AttentionInterface

    is_plain = model.config.model_type in FULL_ATTENTION
    if is_plain and model.dtype == torch.bfloat16 and model._supports_attention_backend:
        AttentionInterface.register(ATTENTION, _attend)
        model.set_attn_implementation(ATTENTION)
    eight_bit &= is_plain
    if eight_bit and not has_eight_bit():
        raise AesfeatError("This PyTorch cannot work in int8 here. Use --precision float32.")
    if not (eight_bit or (model.dtype == torch.bfloat16 and _works(PackedLinear))):
        return
    sizes = input_sizes(model) if eight_bit else {}
    for parent in list(model.modules()):
        # BERT's feed-forward layer applies its GELU while the products are still in the cache.
        fused = hasattr(parent, "intermediate_act_fn") and model.config.hidden_act == "gelu"
        for name, child in list(parent.named_children()):
            if type(child) is torch.nn.Linear:
                setattr(parent, name, _quicker(child, sizes.get(child), fused))
        if fused:
            parent.intermediate_act_fn = torch.nn.Identity()


def has_eight_bit() -> bool:
    return _works(EightBitLinear, torch.ones(8))


def _quicker(layer: torch.nn.Linear, sizes: torch.Tensor | None, gelu: bool) -> torch.nn.Module:
    activation = "gelu" if gelu else "none"
    if sizes is None:
        return PackedLinear(layer, activation)
    return EightBitLinear(layer, sizes, activation)


def _works(kind: type[torch.nn.Module], *settings: torch.Tensor) -> bool:
    """The operators are not public, so they are tried before they are trusted."""
    layer = torch.nn.Linear(8, 8, dtype=torch.bfloat16)
    inputs = torch.ones(1, 2, 8, dtype=torch.bfloat16)
    try:
        with torch.inference_mode():
            quicker = kind(layer, *settings, "gelu")(inputs)
            return torch.allclose(quicker, functional.gelu(layer(inputs)), atol=0.05)
    except (AttributeError, RuntimeError, TypeError):
        return False


def _attend(
    module: torch.nn.Module,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    mask: torch.Tensor | None,
    scaling: float | None = None,
    **unused: Any,
) -> tuple[torch.Tensor, None]:
    """Two oneDNN products, which in bfloat16 beat the fused attention. No window is padded."""
    if mask is not None or len(query) != 1:
        raise ValueError("The frozen encoder reads one unpadded window at a time.")
    _, _, length, width = query.shape
    query = pad_rows(query[0] * (scaling or width**-0.5), ROW_MULTIPLE)
    key, value = pad_rows(key[0], KEY_MULTIPLE), pad_rows(value[0], KEY_MULTIPLE)
    scores = torch.bmm(query, key.transpose(1, 2))
    scores[..., length:] = -torch.inf
    mixed = torch.bmm(scores.softmax(-1), value)
    return mixed[None, :, :length].transpose(1, 2).contiguous(), None
