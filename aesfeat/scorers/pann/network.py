"""PANN's network, for a whole ensemble at once: EQ-net, PA-net and the predictor.

Members share their inputs and nothing else. Every output has the member as its first dimension.
Matrices stay on the device, and row numbers on the host. This module, `readers`, `synthetic` and
`trainer` need no library but torch and numpy, so that a benchmark can run them on a bare machine.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from aesfeat.text.encoder.reading import on_device

ATTENTION_WIDTH, WORD_WIDTH = 8, 16
TRAINED_WORDS = 512
KERNEL_WIDTH = 0.1
GAIN = 10.0
"""The length of a block's rows that the initial weights expect."""
QUALITY_OFFSET = 0.5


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
    """The vectors of the essays' commonest words, whose matches train."""
    bags: Tensor
    """How often each match's text uses each of those."""

    @classmethod
    def of(
        cls,
        parts: Sequence[Any],
        texts: Sequence[np.ndarray],
        common: np.ndarray,
        vectors: Callable[[np.ndarray], np.ndarray],
        tensor: Callable[[np.ndarray], Tensor],
    ) -> Self:
        """From each prompt's `Matched`, and its texts' token IDs. `vectors` looks IDs up."""
        words = np.unique(np.concatenate([part.tokens for part in parts]))
        prompt = np.repeat(np.arange(len(parts)), [len(part.frequencies) for part in parts])
        tokens = np.zeros((len(parts), max(len(part.tokens) for part in parts)), dtype=int)
        logs = np.full(tokens.shape, -np.inf)
        frequencies = np.zeros((len(prompt), tokens.shape[1], parts[0].frequencies.shape[2]), "f")
        for row, part in enumerate(parts):
            frequencies[prompt == row, : len(part.tokens)] = part.frequencies
            tokens[row, : len(part.tokens)] = np.searchsorted(words, part.tokens)
            logs[row, : len(part.tokens)] = np.log(part.counts)
        size = common.max(initial=0) + 1
        bags = np.array([np.bincount(text, minlength=size)[common] for text in texts])
        rest = logs, vectors(words), vectors(common), bags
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

    def shape(self, vector: int, members: int, width: int) -> dict[str, int]:
        """The sizes of a network for them. An input of size 0 is absent."""
        return {
            "members": members,
            "width": width,
            "vector": vector,
            "essay_columns": self.essay_columns.shape[1],
            "pair_columns": self.pair_columns.shape[1],
            "word_vector": self.matches.word_vectors.shape[1] if self.matches else 0,
            "kernels": self.matches.frequencies.shape[2] if self.matches else 0,
            "word_width": WORD_WIDTH if self.matches else 0,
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
        self.attention = PromptAttention(shape, layer)
        self.from_adherence = layer(shape["kernels"] * (2 if self.attention.words else 1))
        self.second = layer(shape["width"])
        self.score = layer(shape["width"], 1)
        # As in the encoder's own space, zero lies outside the essays. Were it among them, a
        # vector's norm would be its distance from the average essay.
        nn.init.normal_(self.quality.bias, std=QUALITY_OFFSET, generator=random)
        self.noise: torch.Generator | None = None

    def forward(self, vectors: Tensor, inputs: Inputs, pairs: np.ndarray) -> Tensor:
        """Scores in (0, 1) for `pairs`. `vectors` has a row for each of their essays, in order."""
        essays, essay_of_pair = np.unique(inputs.essay[pairs], return_inverse=True)
        hidden = self.from_essay(self._drop(rows_of(inputs.essay_columns, essays)))
        if self.shape["vector"]:
            hidden = hidden + self.from_quality(self.quality(self._drop(vectors)))
        hidden = hidden.index_select(1, on_device(essay_of_pair, vectors.device))
        hidden = hidden + self.from_pair(rows_of(inputs.pair_columns, pairs))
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
    """Appendix A: weighs each prompt token's soft term frequencies by its word vector.

    They are counted twice: by the encoder's word vectors, and by a projection of them that trains.
    """

    def __init__(self, shape: Mapping[str, int], layer: Callable[[int, int], MemberLinear]) -> None:
        super().__init__()
        self.hidden = layer(shape["word_vector"], ATTENTION_WIDTH)
        self.context = layer(ATTENTION_WIDTH, 1)
        width = shape.get("word_width")
        self.words = layer(shape["word_vector"], width) if width else None

    def forward(self, matches: Matches, rows: np.ndarray) -> Tensor:
        prompts, prompt_of_row = np.unique(matches.prompt[rows], return_inverse=True)
        words, word_of_token = np.unique(matches.tokens[prompts], return_inverse=True)
        vectors = rows_of(matches.word_vectors, words)
        prompt = on_device(prompt_of_row, vectors.device)
        word = on_device(word_of_token.reshape(len(prompts), -1), vectors.device)
        salience = self.context(self.hidden(vectors).tanh()).squeeze(-1)
        # A token that the prompt repeats n times gets n times the weight.
        weights = (salience[:, word] + rows_of(matches.log_counts, prompts)).softmax(-1)
        fixed = weights.transpose(0, 1).index_select(0, prompt) @ rows_of(matches.frequencies, rows)
        if not self.words:
            return fixed.transpose(0, 1)
        # Training every pair of words would be far slower, so the prompt is one weighted mean.
        asked = (weights[..., None] * self.words(vectors)[:, word]).sum(2)
        used = self.words(matches.common)
        cosines = functional.normalize(asked, dim=2) @ functional.normalize(used, dim=2).mT
        sums = kernels(cosines, fixed.shape[2]) @ rows_of(matches.bags, rows).T
        trained = sums.take_along_dim(prompt[None, None, None], dim=2).squeeze(2).log1p()
        return torch.cat([fixed.transpose(0, 1), trained.permute(1, 2, 0)], dim=2)


def kernels(cosines: Tensor, count: int) -> Tensor:
    """The values of `count` RBF kernels from -1 to 1, along a new first dimension."""
    means = torch.linspace(-1, 1, count).tolist()
    exponents = torch.stack([cosines - mean for mean in means]).square() / (-2 * KERNEL_WIDTH**2)
    return exponents.clamp(min=-30).exp()  # Subnormal numbers are slow.


def commonest(texts: Sequence[np.ndarray]) -> np.ndarray:
    """The token IDs whose matches train."""
    return np.argsort(-np.bincount(np.concatenate(texts)), kind="stable")[:TRAINED_WORDS]


def rows_of(matrix: Tensor, rows: np.ndarray) -> Tensor:
    """No kernel runs on a matrix without columns: several of MPS's fail on one."""
    if not matrix.shape[1]:
        return matrix.new_empty(len(rows), 0)
    return matrix.index_select(0, on_device(rows, matrix.device))


def arrays(values: Mapping[str, Tensor]) -> dict[str, np.ndarray]:
    return {name: value.detach().cpu().numpy() for name, value in values.items()}


def tensors(values: Mapping[str, np.ndarray]) -> dict[str, Tensor]:
    return {name: torch.tensor(value) for name, value in values.items()}
