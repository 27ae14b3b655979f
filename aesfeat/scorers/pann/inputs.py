"""Feature blocks of any kind as the network's input: which feeds what, and how it is scaled."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import torch
from scipy import sparse

from aesfeat.featurizers.base import Block
from aesfeat.featurizers.encoder_vector import EncoderVector
from aesfeat.featurizers.prompt_match import PromptMatch
from aesfeat.featurizers.selection import Selection
from aesfeat.scorers.base import Examples
from aesfeat.scorers.pann.network import GAIN, Inputs, Matches, commonest
from aesfeat.scorers.scaling import Scaler
from aesfeat.support.state import State

WIDEST_BLOCK = 2048
SINGULAR_DIRECTIONS = 128
NARROW_BLOCK = 100
"""A block with fewer columns than this weighs less in proportion."""


class Feed:
    """Essays' scaled blocks. The `vector` feeds EQ-net, and the `match` PA-net's attention."""

    def __init__(
        self,
        examples: Examples,
        layout: State | None = None,
        seed: int = 0,
        declaring: Selection | None = None,
    ) -> None:
        """Without a stored `layout`, the scalings are learnt from these essays."""
        features, corpus = examples.features, examples.corpus
        declaring = declaring or features.selection
        self.examples, self.features = examples, features
        self.vector = declaring.first(EncoderVector)
        self.match = match = declaring.first(PromptMatch)
        parts = list(corpus.by_prompt().values()) if self.match else []
        self.matched = [match.matched(features.batch(match.name, p)) for p in parts if match]
        self.texts = [np.array(features.encoder.token_ids(t), int) for p in parts for t in p.texts]
        self.match_row = np.argsort(np.concatenate(list(corpus.rows_by_prompt().values())))
        self.layout = layout or self._fit(seed)
        self.blocks = {name: self.scaled(name, block) for name, block in examples.blocks.items()}

    def _fit(self, seed: int) -> State:
        """The `pair` blocks read the prompt, and the `essay` blocks are the same under any."""
        blocks, lineage = self.examples.blocks, self.features.selection.lineage
        names = sorted(blocks.keys() - {self.vector and self.vector.name})
        pair = [name for name in names if any(step.reads_prompt for step in lineage(name))]
        kernels = None
        if self.matched:
            cells = np.vstack([np.concatenate(part.frequencies) for part in self.matched])
            words = np.concatenate([part.tokens for part in self.matched])
            spread = float(self.features.encoder.word_vectors[words].std()) or 1.0
            scaler = vars(Scaler.fit(Block((), cells)))
            kernels = {"scaler": scaler, "word_spread": spread, "common": commonest(self.texts)}
        essay = [name for name in names if name not in pair]
        scalings = {name: _scaling(blocks[name], seed) for name in sorted(blocks)}
        return {"essay": essay, "pair": pair, "scalings": scalings, "kernels": kernels}

    def scaled(self, name: str, block: Block) -> np.ndarray:
        """Rows whose mean squared length is 1, or less for a narrow block."""
        scaling = self.layout["scalings"][name]
        scaled = Scaler(**scaling["scaler"]).transform(_reduced(block, scaling["axes"]), np.float32)
        scaled *= scaling["factor"]
        return scaled

    def columns(self, names: Sequence[str] | None = None) -> np.ndarray:
        """These scaled blocks, or all, side by side."""
        blocks = (self.blocks[name] for name in (sorted(self.blocks) if names is None else names))
        return np.hstack([np.zeros((len(self.examples), 0), np.float32), *blocks])

    def frozen_vectors(self) -> np.ndarray:
        return GAIN * self.columns([self.vector.name] if self.vector else [])

    def inputs(
        self,
        device: str,
        dtype: torch.dtype,
        made_up: Sequence[tuple[np.ndarray, Sequence[np.ndarray]]] = (),
        copy_row: np.ndarray | None = None,
    ) -> Inputs:
        """The real pairs, then any that `synthetic.counterfactuals` gave."""
        tensor = partial(torch.as_tensor, device=device, dtype=dtype)
        essay, rows = np.arange(len(self.examples)), self.match_row
        pair_columns, encoder, copies = self.columns(self.layout["pair"]), self.features.encoder, []
        if self.match and copy_row is not None:
            copies = [self.match.compared(encoder, *each) for each in made_up]
            copied = np.repeat(essay, copy_row.shape[1])
            pooled = np.vstack([part.pooled() for part in copies]).astype(np.float32)
            blocks = {name: self.blocks[name][copied] for name in self.layout["pair"]}
            name = self.match.name
            blocks[name] = self.scaled(name, Block((), pooled[copy_row.ravel()]))
            pair_columns = np.vstack([pair_columns, np.hstack(list(blocks.values()))])
            essay, rows = np.append(essay, copied), np.append(rows, len(essay) + copy_row)
        essay_columns, matches = GAIN * self.columns(self.layout["essay"]), None
        if kernels := self.layout["kernels"]:
            scale = partial(Scaler(**kernels["scaler"]).transform, dtype=np.float32)
            matches = Matches.of(
                [replace(p, frequencies=scale(p.frequencies)) for p in (*self.matched, *copies)],
                [*self.texts, *(text for _, own in made_up for text in own)],
                kernels.get("common", np.zeros(0, int)),
                lambda ids: encoder.word_vectors[ids] / kernels["word_spread"],
                tensor,
            )
        return Inputs(tensor(essay_columns), essay, tensor(GAIN * pair_columns), rows, matches)


def _scaling(block: Block, seed: int) -> State:
    """Sparse and very wide blocks are first reduced to their leading singular directions."""
    values, axes = block.values, None
    if (sparse.issparse(values) or values.shape[1] > WIDEST_BLOCK) and values.shape[1]:
        from sklearn.utils.extmath import randomized_svd

        count = min(SINGULAR_DIRECTIONS, *values.shape)
        axes = randomized_svd(values, count, n_iter=2, random_state=seed)[2].T.copy()
    reduced = Block((), _reduced(block, axes), block.standardize and axes is None)
    scaler = Scaler.fit(reduced)
    factor = scaler.gain(min(values.shape[1] / NARROW_BLOCK, 1)) ** 0.5
    return {"axes": axes, "scaler": vars(scaler), "factor": factor}


def _reduced(block: Block, axes: np.ndarray | None) -> np.ndarray:
    # A sparse product adds up each row alone, so the batch cannot change it.
    return block.dense() if axes is None else sparse.csr_matrix(block.values) @ axes
