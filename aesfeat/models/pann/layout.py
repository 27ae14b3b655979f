"""Which blocks feed which part of the network, and how they are scaled on the way."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from aesfeat.featurizers.base import Block
from aesfeat.featurizers.builtin.bert import Bert
from aesfeat.featurizers.builtin.panet import Panet
from aesfeat.models.base import Examples
from aesfeat.models.pann.columns import block_scaling, scaled_block, side_by_side
from aesfeat.models.pann.matching import Matched, as_matches, kernel_scaling, match_essays
from aesfeat.models.pann.tensors import Inputs
from aesfeat.support.state import State

GAIN = 10.0
"""Blocks have rows of unit length, and the network's initial weights expect unit columns."""


@dataclass(frozen=True)
class Pairs:
    """Essays under prompts."""

    essay: np.ndarray
    blocks: Mapping[str, np.ndarray]
    """The scaled blocks; at least those that read the prompt."""
    matched: Sequence[Matched]
    """Empty without `panet`."""
    match: np.ndarray
    """Each pair's row among all of `matched`."""

    def __len__(self) -> int:
        return len(self.essay)


@dataclass(frozen=True)
class Layout:
    essay: Sequence[str]
    """The blocks, `bert` aside, that are the same under any prompt."""
    pair: Sequence[str]
    """The blocks that read the prompt."""
    scalings: Mapping[str, State]
    kernels: State | None
    """How soft term frequencies are scaled; None without `panet`."""

    @classmethod
    def fit(cls, examples: Examples, matched: Sequence[Matched], seed: int) -> "Layout":
        features, names = examples.features, sorted(examples.blocks)
        lineage = features.selection.lineage
        pair = [name for name in names if any(step.reads_prompt for step in lineage(name))]
        essay = [name for name in names if name not in (*pair, Bert.name)]
        scalings = {name: block_scaling(examples.blocks[name], seed) for name in names}
        kernels = kernel_scaling(matched, features.encoder.word_vectors) if matched else None
        return cls(essay, pair, scalings, kernels)

    def scaled(self, blocks: Mapping[str, Block]) -> dict[str, np.ndarray]:
        return {name: scaled_block(block, self.scalings[name]) for name, block in blocks.items()}

    def linear_columns(self, real: Pairs) -> np.ndarray:
        return side_by_side(real.blocks, sorted(self.scalings), len(real))

    def vectors(self, real: Pairs) -> np.ndarray:
        return GAIN * side_by_side(real.blocks, [Bert.name] * (Bert.name in real.blocks), len(real))

    def inputs(
        self, examples: Examples, groups: Sequence[Pairs], device: str, dtype: torch.dtype
    ) -> Inputs:
        """The network's input. The first group holds the real pairs."""
        essay_columns = side_by_side(groups[0].blocks, self.essay, len(groups[0]))
        pair_columns = np.vstack([side_by_side(g.blocks, self.pair, len(g)) for g in groups])
        starts = np.cumsum([0, *(sum(map(len, group.matched)) for group in groups[:-1])])
        matches = None
        if self.kernels:
            matched = [part for group in groups for part in group.matched]
            word_vectors = examples.features.encoder.word_vectors
            matches = as_matches(matched, self.kernels, word_vectors, device, dtype)
        return Inputs(
            torch.as_tensor(GAIN * essay_columns, device=device, dtype=dtype),
            np.concatenate([group.essay for group in groups]),
            torch.as_tensor(GAIN * pair_columns, device=device, dtype=dtype),
            np.concatenate([start + g.match for start, g in zip(starts, groups, strict=True)]),
            matches,
        )


def match_examples(examples: Examples) -> tuple[list[Matched], np.ndarray]:
    if Panet.name not in examples.blocks:
        return [], np.arange(len(examples))
    return match_essays(examples.features, examples.corpus)
