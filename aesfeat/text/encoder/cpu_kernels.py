"""PyTorch's bfloat16 and int8 on the CPU, in which models that were saved so keep their scores."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from aesfeat.support.messages import AesfeatError, option
from aesfeat.text.encoder.files import LIKE_BERT

ATTENTION = "aesfeat_products"
# Softmax is slow on rows that do not fill the processor's vectors.
KEY_MULTIPLE = 32
TYPICAL_ROWS = 256
# oneDNN compiles and keeps about 2 MB of code for each number of rows, so few numbers may occur.
ROW_MULTIPLE = 16

LARGEST_INPUT = 255
# Without VNNI, two products are added in 16 bits, which a larger weight would overflow.
LARGEST_WEIGHT = 63
PROBE = range(1000, 1064)
"""Any tokens will do: the inputs that are far larger than the others are so in every text."""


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
            _pad_rows(rows, ROW_MULTIPLE), self.packed, self.offsets, self.activation, [], variant
        )
        return outputs[: len(rows)].reshape(*inputs.shape[:-1], -1)


def speed_up(model: Any, *, eight_bit: bool = False) -> None:
    """Change the model in place, as far as this build of PyTorch and its architecture allow."""
    from transformers import AttentionInterface

    is_plain = model.config.model_type in LIKE_BERT
    if is_plain and model.dtype == torch.bfloat16 and model._supports_attention_backend:
        AttentionInterface.register(ATTENTION, _attend)
        model.set_attn_implementation(ATTENTION)
    eight_bit &= is_plain
    if eight_bit and not has_eight_bit():
        raise AesfeatError(
            "This PyTorch cannot work in int8 here.", f"Use {option('precision', 'float32')}."
        )
    if not (eight_bit or (model.dtype == torch.bfloat16 and _works(PackedLinear))):
        return
    sizes = _input_sizes(model) if eight_bit else {}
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
    query = _pad_rows(query[0] * (scaling or width**-0.5), ROW_MULTIPLE)
    key, value = _pad_rows(key[0], KEY_MULTIPLE), _pad_rows(value[0], KEY_MULTIPLE)
    scores = torch.bmm(query, key.transpose(1, 2))
    scores[..., length:] = -torch.inf
    mixed = torch.bmm(scores.softmax(-1), value)
    return mixed[None, :, :length].transpose(1, 2).contiguous(), None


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
        whole = _pad_rows(rows.sub_(lowest).mul_(1 / steps).round_().short().byte(), ROW_MULTIPLE)
        outputs = torch.ops.onednn.qlinear_pointwise(
            whole, 1.0, 0, self.packed, self.steps, self.zeros, None, 1.0, 0, torch.float32,
            "none", [], "",
        )[: len(rows)]  # fmt: skip
        outputs.mul_(steps).addcmul_(lowest, self.sums).add_(self.offsets)
        outputs = outputs.to(inputs.dtype).reshape(*inputs.shape[:-1], -1)
        return torch.nn.functional.gelu(outputs) if self.activation == "gelu" else outputs


def _input_sizes(model: Any) -> dict[torch.nn.Module, Tensor]:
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


def _pad_rows(matrices: Tensor, multiple: int) -> Tensor:
    missing = -matrices.shape[-2] % multiple
    return functional.pad(matrices, (0, 0, 0, missing)) if missing else matrices.contiguous()
