"""Dividing raw scores among blocks and features."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from aesfeat.corpora.corpus import Corpus
from aesfeat.featurizers.base import Block
from aesfeat.featurizers.encoder_vector import EncoderLayers
from aesfeat.featurizers.prompt_match import PromptMatch
from aesfeat.models.base import Examples, Explained
from aesfeat.models.credit import Credited
from aesfeat.models.model import Model
from aesfeat.models.scoring import raw_scores
from aesfeat.support.messages import counted

FEWEST_PEERS, MOST_PEERS = 10, 200
SHARED_PART = "less the average essay’s total"


@dataclass(frozen=True, slots=True)
class FeaturePart:
    name: str
    part: float
    value: float | None = None
    """The essay's measurement. None on a line that sums many columns."""


@dataclass(frozen=True)
class BlockPart:
    name: str
    summary: str
    part: float
    features: tuple[FeaturePart, ...] = ()
    """Largest first. They sum to `part`; a scorer that is not linear has none."""


@dataclass(frozen=True)
class Parts:
    """What each block did to the raw score, largest first, in the scale's units."""

    blocks: tuple[BlockPart, ...] = ()
    baseline: float | None = None
    """For a linear scorer, the raw score of the average training essay."""
    compared_with: int = 0
    """Otherwise, the number of essays whose mean took each block's place in turn."""
    prompt_match: str | None = None
    """The block whose effect then leaves out any attention to the prompt."""

    @property
    def additive(self) -> bool:
        """Whether the baseline and the blocks' parts sum to the raw score."""
        return self.baseline is not None


class PartFinder:
    """Explains essays on one prompt. `peers` are all of its essays in the corpus, none empty."""

    def __init__(self, model: Model, peers: Corpus, most_features: int | None) -> None:
        self.model, self.most_features = model, most_features
        spread = np.linspace(0, len(peers) - 1, min(len(peers), MOST_PEERS)).round().astype(int)
        self.peers = peers.take(spread)

    def divide(self, essays: Corpus) -> list[Parts]:
        (prompt,) = essays.prompts.values()
        span, credited = prompt.known_scale.span, self.model.credited(essays).values()
        return [
            replace(parts, blocks=_largest_first([*parts.blocks, *_losses(essay, span)]))
            for parts, essay in zip(self._of_blocks(essays), credited, strict=True)
        ]

    def _of_blocks(self, essays: Corpus) -> list[Parts]:
        (prompt,) = essays.prompts
        examples = self.model.examples(essays)
        explained = self.model.plan.scorer.explain(self.model.regressor(prompt).weights, examples)
        if explained is not None:
            return [self._exact(explained, examples, row) for row in range(len(essays))]
        if len(self.peers) < FEWEST_PEERS:
            return [Parts()] * len(essays)
        return self._by_replacement(examples)

    def _exact(self, explained: Explained, examples: Examples, row: int) -> Parts:
        blocks, selection = [], self.model.plan.selection
        for name, block in explained.parts.items():
            parts = _row(block, row)
            needed = (selection.featurizers[other] for other in selection.needs[name])
            if any(isinstance(step, EncoderLayers) for step in needed):
                lines = [FeaturePart(counted(len(parts), "encoder dimension"), float(parts.sum()))]
            else:
                lines = self._named(block, parts, _row(examples.blocks[name], row))
            if shared := explained.rest[name]:
                lines.append(FeaturePart(SHARED_PART, float(shared)))
            blocks.append(self._block(name, sum(line.part for line in lines), tuple(lines)))
        return Parts(_largest_first(blocks), baseline=explained.baseline)

    def _named(self, block: Block, parts: np.ndarray, values: np.ndarray) -> list[FeaturePart]:
        active = np.flatnonzero(parts)
        ranked = active[np.argsort(-np.abs(parts[active]), kind="stable")]
        shown = ranked[: self.most_features]
        lines = [
            FeaturePart(block.columns[at], float(parts[at]), float(values[at])) for at in shown
        ]
        if len(others := ranked[len(shown) :]):
            name = counted(len(others), "smaller feature")
            lines.append(FeaturePart(name, float(parts[others].sum())))
        return lines

    @cached_property
    def _means(self) -> dict[str, np.ndarray]:
        """A saved model keeps no training essays, so the mean is that of the essays at hand."""
        blocks = self.model.examples(self.peers).blocks
        return {name: block.dense().mean(axis=0) for name, block in blocks.items()}

    def _by_replacement(self, examples: Examples) -> list[Parts]:
        raw, effects = raw_scores(self.model, examples), {}
        for name, block in examples.blocks.items():
            rows = np.tile(self._means[name], (len(examples), 1))
            values = sparse.csr_matrix(rows) if sparse.issparse(block.values) else rows
            mean = replace(block, values=values)
            without = replace(examples, blocks={**examples.blocks, name: mean})
            effects[name] = raw - raw_scores(self.model, without)
        match = self.model.plan.selection.first(PromptMatch)
        peers = Parts(compared_with=len(self.peers), prompt_match=match.name if match else None)
        each = ([self._block(n, effects[n][row]) for n in effects] for row in range(len(examples)))
        return [replace(peers, blocks=_largest_first(blocks)) for blocks in each]

    def _block(self, name: str, part: float, features: tuple[FeaturePart, ...] = ()) -> BlockPart:
        summary = self.model.plan.selection.featurizers[name].summary()
        return BlockPart(name, summary, float(part), features)


def _losses(essay: Credited, span: float) -> list[BlockPart]:
    losses = (
        ("padding", "Part of the essay adds nothing.", essay.padding_loss),
        ("disorder", "Neighbouring sentences have little in common.", essay.disorder_loss),
    )
    return [
        BlockPart(name, summary, -loss * span, (FeaturePart("taken off", -loss * span),))
        for name, summary, loss in losses
        if loss
    ]


def _row(block: Block, row: int) -> np.ndarray:
    return block.take(np.array([row])).dense()[0].astype(float)


def _largest_first(blocks: list[BlockPart]) -> tuple[BlockPart, ...]:
    return tuple(sorted(blocks, key=lambda block: -abs(block.part)))
