"""Feature blocks of any kind as the network's input: which feeds what, and how it is scaled."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch
from scipy import sparse

from aesfeat.featurizers.base import Block
from aesfeat.featurizers.encoder_vector import EncoderVector
from aesfeat.featurizers.prompt_match import PromptMatch
from aesfeat.featurizers.selection import Selection
from aesfeat.scorers.base import Examples
from aesfeat.scorers.pann.network import GAIN, Inputs, Matches, bags_of, commonest
from aesfeat.scorers.scaling import Scaler
from aesfeat.support.state import State

TRAINED_WORDS = 512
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
        trains_words: bool = False,
    ) -> None:
        """Without a stored `layout`, the scalings are learnt from these essays."""
        self.examples, self.features, corpus = examples, examples.features, examples.corpus
        declaring = declaring or self.features.selection
        self.vector, self.match = declaring.first(EncoderVector), declaring.first(PromptMatch)
        self.matched = [
            self.match.matched(self.features.batch(self.match.name, part))
            for part in corpus.by_prompt().values()
            if self.match
        ]
        self.match_row = np.argsort(np.concatenate(list(corpus.rows_by_prompt().values())))
        self.layout = layout or self._fit(seed, trains_words)
        self.blocks = {name: self.scaled(name, block) for name, block in examples.blocks.items()}

    @cached_property
    def _token_ids(self) -> list[list[int]]:
        """In the order of `matched`."""
        parts = self.examples.corpus.by_prompt().values()
        return [self.features.encoder.token_ids(text) for part in parts for text in part.texts]

    def _fit(self, seed: int, trains_words: bool) -> State:
        """The `pair` blocks read the prompt, and the `essay` blocks are the same under any."""
        blocks, lineage = self.examples.blocks, self.features.selection.lineage
        names = sorted(blocks.keys() - {self.vector and self.vector.name})
        pair = [name for name in names if any(step.reads_prompt for step in lineage(name))]
        kernels = None
        if self.matched:
            cells = np.vstack([np.concatenate(part.frequencies) for part in self.matched])
            words = np.concatenate([part.tokens for part in self.matched])
            spread = float(self.features.encoder.word_vectors[words].std()) or 1.0
            kernels = {"scaler": vars(Scaler.fit(Block((), cells))), "word_spread": spread}
            if trains_words:
                kernels["common"] = commonest(self._token_ids, TRAINED_WORDS)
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

    def origin(self) -> np.ndarray:
        """Where the encoder's own zero lies among `frozen_vectors`."""
        if not self.vector:
            return np.zeros(0, np.float32)
        scaling = self.layout["scalings"][self.vector.name]
        mean, spread = scaling["scaler"]["mean"], scaling["scaler"]["spread"]
        unit = 1 if spread is None else np.where(spread > 0, spread, np.inf)
        return (-GAIN * scaling["factor"] * mean / unit).astype(np.float32)

    def inputs(
        self,
        device: str,
        dtype: torch.dtype,
        made_up: Sequence[tuple[np.ndarray, Sequence[np.ndarray]]] = (),
        copy_row: np.ndarray | None = None,
    ) -> Inputs:
        """The real pairs, then any that `synthetic.counterfactuals` gave."""

        def tensor(values: np.ndarray) -> torch.Tensor:
            return torch.as_tensor(values, device=device, dtype=dtype)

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
            scaler, common = Scaler(**kernels["scaler"]), kernels.get("common", np.zeros(0, int))
            parts = [
                (part.tokens, part.counts, scaler.transform(part.frequencies, np.float32))
                for part in [*self.matched, *copies]
            ]
            bags = np.zeros(0)
            if len(common):
                bags = bags_of([*self._token_ids, *(t for _, own in made_up for t in own)], common)
            matches = Matches.of(
                parts, encoder.word_vectors, kernels["word_spread"], common, bags, tensor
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
