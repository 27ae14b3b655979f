"""PANN's network, for a whole ensemble at once: EQ-net, PA-net's attention and the predictor.

Members share their inputs and nothing else. Every output has the member as its first dimension.
Matrices stay on the device, and row numbers on the host. This module, `trainer` and `synthetic`
need no library but torch and numpy, so that a benchmark can run them on a bare GPU machine.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

from aesfeat.text.encoder.reading import blocks_of, hidden_states, on_device, padded

ATTENTION_WIDTH = 8
KERNEL_WIDTH = 0.1
GAIN = 10.0
"""The length of a block's rows that the initial weights expect."""
ESSAYS_FOR_SCALING = 64
# cuDNN's attention, which PyTorch prefers on an H100, plans anew for each shape of batch.
ATTENTION_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
ALIGNMENT = 8  # Tensor cores work on multiples of eight.
NO_TEXT = -1
Tokens = Sequence[int] | np.ndarray
Windows = Callable[[int, int], Sequence[np.ndarray]]
"""The token windows of a text, or of two joined."""


@dataclass(frozen=True)
class Matches:
    """Soft term frequencies of texts under prompts, padded to the longest prompt."""

    frequencies: Tensor
    """(matches, prompt tokens, kernels)"""
    prompt: np.ndarray
    """Each match's row in `tokens` and `log_counts`."""
    tokens: np.ndarray
    """Each prompt's distinct tokens, as rows of `word_vectors`."""
    log_counts: Tensor
    """How often each occurs in the prompt; minus infinity for padding."""
    word_vectors: Tensor
    common: Tensor
    """The vectors of the essays' words that may train."""
    bags: Tensor
    """How often each match's text uses each of those."""

    @classmethod
    def of(
        cls,
        parts: Sequence[tuple[np.ndarray, np.ndarray, np.ndarray]],
        word_vectors: np.ndarray,
        word_spread: float,
        common: np.ndarray,
        bags: np.ndarray,
        tensor: Callable[[np.ndarray], Tensor],
    ) -> "Matches":
        """A part is a prompt's distinct token IDs, their counts, and its texts' frequencies."""
        words = np.unique(np.concatenate([ids for ids, _, _ in parts]))
        prompt = np.repeat(np.arange(len(parts)), [len(values) for _, _, values in parts])
        tokens = np.zeros((len(parts), max(len(ids) for ids, _, _ in parts)), dtype=int)
        logs = np.full(tokens.shape, -np.inf)
        frequencies = np.zeros((len(prompt), tokens.shape[1], parts[0][2].shape[2]), np.float32)
        for row, (ids, counts, values) in enumerate(parts):
            frequencies[prompt == row, : len(ids)] = values
            tokens[row, : len(ids)] = np.searchsorted(words, ids)
            logs[row, : len(ids)] = np.log(counts)
        rest = logs, word_vectors[words] / word_spread, word_vectors[common] / word_spread, bags
        return cls(tensor(frequencies), prompt, tokens, *map(tensor, rest))


@dataclass(frozen=True)
class Inputs:
    """Essays, and their pairs with prompts. The real pairs come first, then counterfactuals."""

    essay_columns: Tensor
    essay: np.ndarray
    """Each pair's essay."""
    pair_columns: Tensor
    match: np.ndarray
    """Each pair's row in `matches`."""
    matches: Matches | None

    def __len__(self) -> int:
        return len(self.essay_columns)


def shape_of(
    inputs: Inputs, vector: int, members: int, width: int, word_width: int = 0
) -> dict[str, int]:
    """A network's sizes. An input of size 0 is absent."""
    return {
        "members": members,
        "width": width,
        "vector": vector,
        "essay_columns": inputs.essay_columns.shape[1],
        "pair_columns": inputs.pair_columns.shape[1],
        "word_vector": inputs.matches.word_vectors.shape[1] if inputs.matches else 0,
        "kernels": inputs.matches.frequencies.shape[2] if inputs.matches else 0,
        "word_width": word_width if inputs.matches else 0,
    }


class Network(nn.Module):
    """Equation 1. Its first layer is split by input, so an essay's part serves all its pairs."""

    def __init__(self, shape: Mapping[str, int], seed: int = 0, dropout: float = 0.0) -> None:
        super().__init__()
        self.shape, self.dropout = shape, dropout
        random = torch.Generator().manual_seed(seed)

        def layer(inputs: int, outputs: int = shape["width"]) -> MemberLinear:
            return MemberLinear(shape["members"], inputs, outputs, random)

        self.quality = layer(shape["vector"])
        self.from_quality = layer(shape["width"])
        self.from_essay = layer(shape["essay_columns"])
        self.from_pair = layer(shape["pair_columns"])
        self.attention = PromptAttention(shape, random)
        self.from_adherence = layer(shape["kernels"] * (2 if self.attention.words else 1))
        self.second = layer(shape["width"])
        self.score = layer(shape["width"], 1)
        self.noise: torch.Generator | None = None

    def forward(self, vectors: Tensor, inputs: Inputs, pairs: np.ndarray) -> Tensor:
        """Scores in (0, 1) for `pairs`. `vectors` has a row for each of their essays, in order."""
        device = vectors.device
        essays, essay_of_pair = np.unique(inputs.essay[pairs], return_inverse=True)
        hidden = self.from_essay(self._drop(_rows(inputs.essay_columns, essays)))
        if self.shape["vector"]:
            hidden = hidden + self.from_quality(self.quality(self._drop(vectors)))
        hidden = hidden.index_select(1, on_device(essay_of_pair, device))
        hidden = hidden + self.from_pair(_rows(inputs.pair_columns, pairs))
        if inputs.matches is not None:
            adherence = self.attention(inputs.matches, inputs.match[pairs])
            hidden = hidden + self.from_adherence(adherence)
        return self.score(self.second(hidden.relu()).relu()).squeeze(-1).sigmoid()

    def _drop(self, values: Tensor) -> Tensor:
        if not (self.training and self.dropout and values.numel()):
            return values
        draws = torch.rand(values.shape, generator=self.noise, device=values.device)
        return values * ((draws >= self.dropout) / (1 - self.dropout))


class MemberLinear(nn.Module):
    """One linear layer for each member."""

    def __init__(self, members: int, inputs: int, outputs: int, random: torch.Generator) -> None:
        super().__init__()
        weight = torch.randn(members, outputs, inputs, generator=random)
        self.weight = nn.Parameter(weight / (3 * max(inputs, 1)) ** 0.5)
        self.bias = nn.Parameter(torch.zeros(members, 1, outputs))

    def forward(self, values: Tensor) -> Tensor:
        if values.dim() == 3:
            return torch.baddbmm(self.bias, values, self.weight.mT)
        if values.shape[1]:  # An input that all members share takes one wide product.
            wide = functional.linear(values, self.weight.flatten(0, 1), self.bias.flatten())
        else:  # On MPS a product with no columns aborts the process.
            wide = self.bias.flatten().expand(len(values), -1).contiguous()
        return wide.unflatten(1, self.weight.shape[:2]).transpose(0, 1)


class PromptAttention(nn.Module):
    """Appendix A: weighs each prompt token's soft term frequencies by its word vector."""

    def __init__(self, shape: Mapping[str, int], random: torch.Generator) -> None:
        super().__init__()
        members, word_vector = shape["members"], shape["word_vector"]
        self.hidden = MemberLinear(members, word_vector, ATTENTION_WIDTH, random)
        self.context = MemberLinear(members, ATTENTION_WIDTH, 1, random)
        width = shape.get("word_width")
        self.words = MemberLinear(members, word_vector, width, random) if width else None

    def forward(self, matches: Matches, rows: np.ndarray) -> Tensor:
        device = matches.frequencies.device
        prompts, prompt_of_row = np.unique(matches.prompt[rows], return_inverse=True)
        words, word_of_token = np.unique(matches.tokens[prompts], return_inverse=True)
        vectors = matches.word_vectors[on_device(words, device)]
        salience = self.context(self.hidden(vectors).tanh()).squeeze(-1)
        word = on_device(word_of_token.reshape(len(prompts), -1), device)
        logits = salience.index_select(1, word.flatten())
        # A token that the prompt repeats n times gets n times the weight.
        log_counts = matches.log_counts[on_device(prompts, device)]
        weights = (logits.view(-1, *log_counts.shape) + log_counts).softmax(-1)
        row, prompt = on_device(rows, device), on_device(prompt_of_row, device)
        frequencies = matches.frequencies.index_select(0, row)
        fixed = torch.bmm(weights.transpose(0, 1).index_select(0, prompt), frequencies)
        if not self.words:
            return fixed.transpose(0, 1)
        # Both sums are linear, so each common word's kernels are pooled over the prompt first.
        shares = weights.new_zeros(*weights.shape[:2], len(words))
        shares = shares.scatter_add(2, word.expand_as(weights), weights)
        own, common = (
            functional.normalize(self.words(v), dim=2) for v in (vectors, matches.common)
        )
        count = frequencies.shape[2]
        table = [s @ kernels(o @ c.T, count) for s, o, c in zip(shares, own, common, strict=True)]
        sums = torch.stack(table) @ matches.bags.index_select(0, row).T
        trained = sums[:, :, prompt, torch.arange(len(rows), device=device)].log1p()
        return torch.cat([fixed.transpose(0, 1), trained.mT], dim=2)


def kernels(cosines: Tensor, count: int) -> Tensor:
    """The values of `count` RBF kernels from -1 to 1, along a new first dimension."""
    means = torch.linspace(-1, 1, count, device=cosines.device, dtype=cosines.dtype)[:, None, None]
    away = (cosines - means) * (0.5**0.5 / KERNEL_WIDTH)
    return away.square().clamp(max=30).neg().exp()  # Subnormal numbers are slow.


def commonest(texts: Sequence[Tokens], count: int) -> np.ndarray:
    """The token IDs that the texts use most, in ascending order."""
    uses = np.bincount(np.concatenate([[0], *texts]).astype(int))
    return np.sort(np.argsort(-uses, kind="stable")[:count])


def bags_of(texts: Sequence[Tokens], words: np.ndarray) -> np.ndarray:
    """How often each text uses each of the ascending token IDs `words`."""
    counts = (np.bincount(np.asarray(ids, int), minlength=words[-1] + 1)[words] for ids in texts)
    return np.array(list(counts), dtype=np.float32)


class FrozenReader(nn.Module):
    """Looks vectors up. A concatenation's vector is the length-weighted mean of its parts'."""

    def __init__(self, vectors: Tensor, lengths: np.ndarray, origin: Tensor | None = None) -> None:
        """`origin` is where the encoder's own zero lies among the centred `vectors`."""
        super().__init__()
        self.origin = vectors.new_zeros(vectors.shape[1]) if origin is None else origin
        self.vectors, self.lengths, self.width = vectors, lengths, vectors.shape[1]

    def forward(self, texts: np.ndarray) -> Tensor:
        device = self.vectors.device
        if not self.width:
            return _rows(self.vectors, texts)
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

    @property
    def origin(self) -> Tensor:
        return -self.centre / self.scale

    def standardise(self, texts: int, random: np.random.Generator) -> None:
        """Centre and scale the vectors as a sample of the first `texts` texts has them now."""
        sample = self.read_each(random.permutation(texts)[:ESSAYS_FOR_SCALING])
        self.centre = sample.mean(0)
        spread = (sample - self.centre).square().sum(1).mean().sqrt()
        self.scale.fill_(float(spread) / GAIN or 1.0)

    @torch.no_grad()
    def read_each(self, texts: np.ndarray) -> Tensor:
        """One text at a time, so that no other's length changes its padding."""
        return torch.cat([self.eval()(text[None]) for text in alone(texts)])

    def forward(self, texts: np.ndarray) -> Tensor:
        device = self.centre.device
        ids, real, shares = (on_device(array, device) for array in self._padded(texts))
        precision = torch.autocast(device.type, torch.bfloat16, enabled=self.autocasts)
        with precision, sdpa_kernel(ATTENTION_KERNELS):
            states = hidden_states(self.model, ids, real)
        weights = real.float().unsqueeze(1)
        sums = [torch.bmm(weights, states[layer].float()) for layer in self.layers]
        return (shares @ torch.cat(sums, dim=-1).squeeze(1) - self.centre) / self.scale

    def sizes(self, texts: np.ndarray) -> np.ndarray:
        """Each text's number of windows, and the length of its longest."""
        windows = [self.windows(*text) for text in texts.tolist()]
        return np.array([(len(parts), max(map(len, parts))) for parts in windows])

    def _padded(self, texts: np.ndarray) -> tuple[np.ndarray, ...]:
        """Token IDs, which are not padding, and the matrix that turns window sums into means."""
        parts = [self.windows(*text) for text in texts.tolist()]
        ids, real = padded(self.model, [window for part in parts for window in part], ALIGNMENT)
        owns = np.arange(len(parts))[:, None] == np.repeat(range(len(parts)), list(map(len, parts)))
        return ids, real, (owns / (owns @ real.sum(1))[:, None]).astype(np.float32)


Reader = FrozenReader | LiveReader
"""EQ-net's source of text vectors."""


def unfreeze(model: Any, layers: int | str) -> None:
    """Leave only the top `layers` trainable; "all" includes the embeddings."""
    model.requires_grad_(layers == "all")
    if getattr(model, "pooler", None) is not None:
        model.pooler.requires_grad_(False)
    if isinstance(layers, int):
        blocks_of(model)[-layers:].requires_grad_(True)


def alone(texts: np.ndarray) -> np.ndarray:
    """Texts as rows of (first, second), the form that also names concatenations."""
    return np.column_stack([texts, np.full(len(texts), NO_TEXT)])


def _rows(matrix: Tensor, rows: np.ndarray) -> Tensor:
    """No kernel runs on a matrix without columns: several of MPS's fail on one."""
    if not matrix.shape[1]:
        return matrix.new_empty(len(rows), 0)
    return matrix[on_device(rows, matrix.device)]


def arrays(values: Mapping[str, Tensor]) -> dict[str, np.ndarray]:
    return {name: value.detach().cpu().numpy() for name, value in values.items()}


def tensors(values: Mapping[str, np.ndarray]) -> dict[str, Tensor]:
    return {name: torch.tensor(value) for name, value in values.items()}
