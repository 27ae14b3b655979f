"""EQ-net's projection, PA-net's attention and the predictor, for a whole ensemble at once.

Members share their inputs and nothing else. Every output has the member as its first dimension.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from aesfeat.models.pann.tensors import Inputs, Matches, on_device

ATTENTION_WIDTH = 8


@dataclass(frozen=True)
class Shape:
    """Sizes. An input of size 0 is absent."""

    members: int
    width: int
    vector: int
    essay_columns: int
    pair_columns: int
    word_vector: int
    kernels: int


def shape_of(inputs: Inputs, vector: int, members: int, width: int) -> Shape:
    columns = inputs.essay_columns.shape[1], inputs.pair_columns.shape[1]
    if inputs.matches is None:
        return Shape(members, width, vector, *columns, word_vector=0, kernels=0)
    words, kernels = inputs.matches.word_vectors.shape[1], inputs.matches.frequencies.shape[2]
    return Shape(members, width, vector, *columns, words, kernels)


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
        # An input that all members share takes one wide product.
        wide = functional.linear(values, self.weight.flatten(0, 1), self.bias.flatten())
        return wide.unflatten(1, self.weight.shape[:2]).transpose(0, 1)


class PromptAttention(nn.Module):
    """Appendix A: weighs each prompt token's soft term frequencies by its word vector."""

    def __init__(self, shape: Shape, random: torch.Generator) -> None:
        super().__init__()
        self.hidden = MemberLinear(shape.members, shape.word_vector, ATTENTION_WIDTH, random)
        self.context = MemberLinear(shape.members, ATTENTION_WIDTH, 1, random)

    def forward(self, matches: Matches, rows: np.ndarray) -> Tensor:
        device = matches.frequencies.device
        prompts, prompt_of_row = np.unique(matches.prompt[rows], return_inverse=True)
        words, word_of_token = np.unique(matches.tokens[prompts], return_inverse=True)
        vectors = matches.word_vectors[on_device(words, device)]
        salience = self.context(self.hidden(vectors).tanh()).squeeze(-1)
        logits = salience.index_select(1, on_device(word_of_token.ravel(), device))
        # A token that the prompt repeats n times gets n times the weight.
        log_counts = matches.log_counts[on_device(prompts, device)]
        weights = (logits.view(-1, *log_counts.shape) + log_counts).softmax(-1).transpose(0, 1)
        weights = weights.index_select(0, on_device(prompt_of_row, device))
        frequencies = matches.frequencies.index_select(0, on_device(rows, device))
        return torch.bmm(weights, frequencies).transpose(0, 1)


class Network(nn.Module):
    """Equation 1. Its first layer is split by input, so an essay's part serves all its pairs."""

    def __init__(self, shape: Shape, seed: int = 0, dropout: float = 0.0) -> None:
        super().__init__()
        self.shape, self.dropout = shape, dropout
        random = torch.Generator().manual_seed(seed)

        def layer(inputs: int, outputs: int = shape.width) -> MemberLinear:
            return MemberLinear(shape.members, inputs, outputs, random)

        self.quality = layer(shape.vector)
        self.from_quality = layer(shape.width)
        self.from_essay = layer(shape.essay_columns)
        self.from_pair = layer(shape.pair_columns)
        self.attention = PromptAttention(shape, random)
        self.from_adherence = layer(shape.kernels)
        self.second = layer(shape.width)
        self.score = layer(shape.width, 1)
        self.noise: torch.Generator | None = None

    def forward(self, vectors: Tensor, inputs: Inputs, pairs: np.ndarray) -> Tensor:
        """Scores in (0, 1) for `pairs`. `vectors` has a row for each of their essays, in order."""
        device = vectors.device
        essays, essay_of_pair = np.unique(inputs.essay[pairs], return_inverse=True)
        hidden = self.from_essay(self._drop(inputs.essay_columns[on_device(essays, device)]))
        if self.shape.vector:
            hidden = hidden + self.from_quality(self.quality(self._drop(vectors)))
        hidden = hidden.index_select(1, on_device(essay_of_pair, device))
        hidden = hidden + self.from_pair(inputs.pair_columns[on_device(pairs, device)])
        if inputs.matches is not None:
            adherence = self.attention(inputs.matches, inputs.match[pairs])
            hidden = hidden + self.from_adherence(adherence)
        return self.score(self.second(hidden.relu()).relu()).squeeze(-1).sigmoid()

    def _drop(self, values: Tensor) -> Tensor:
        if not (self.training and self.dropout):
            return values
        draws = torch.rand(values.shape, generator=self.noise, device=values.device)
        return values * ((draws >= self.dropout) / (1 - self.dropout))
