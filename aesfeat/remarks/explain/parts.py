"""Dividing raw scores among blocks and features, and among the sides of writing."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
from scipy import sparse

from aesfeat.corpora.corpus import Corpus
from aesfeat.featurizers.base import Block, Meaning
from aesfeat.featurizers.encoder_vector import EncoderLayers
from aesfeat.featurizers.prompt_match import PromptMatch
from aesfeat.models.credit import Credited
from aesfeat.models.flags.limits import MOST_RANKED_COLUMNS, typical_columns
from aesfeat.models.scoring import DECIMALS, raw_scores
from aesfeat.models.trained import Trained
from aesfeat.scorers.base import Examples, Explained
from aesfeat.support.messages import counted
from aesfeat.support.state import State

MOST_COLUMNS, MOST_FACTS = 5, 2
NOTABLE_SHARE = 0.65


@dataclass(frozen=True, slots=True)
class Column:
    """One measurement behind a reason, or a whole block whose columns mean nothing one by one."""

    block: str
    name: str
    words: str = ""
    value: float | None = None
    part: float | None = None
    """Only a linear scorer gives each column its own."""
    lower: float = 0.0
    higher: float = 0.0
    """With `lower`, the shares of the compared essays on either side of `value`; 0 if unknown."""
    merit: int = 0

    @property
    def standing(self) -> float:
        """The larger of those shares, and negative if most essays have more."""
        return self.lower if self.lower > self.higher else -self.higher


@dataclass(frozen=True)
class Reason:
    aspect: str
    part: float
    """In the scale's units. The reasons sum to the raw score less the baseline."""
    facts: tuple[Column, ...] = ()
    """Plain measurements that stand out and point the same way as `part`."""
    columns: tuple[Column, ...] = ()
    """Those with the largest parts or, if the scorer is not linear, the least usual values."""


def gathered(pieces: Iterable[Reason]) -> tuple[Reason, ...]:
    """One reason for each aspect, largest first, from pieces that list all of their columns."""
    by_aspect: dict[str, list[Reason]] = {}
    for piece in pieces:
        by_aspect.setdefault(piece.aspect, []).append(piece)
    reasons = []
    for aspect, own in by_aspect.items():
        part = sum(piece.part for piece in own)
        columns = [column for piece in own for column in piece.columns]
        columns.sort(key=lambda column: -abs(column.standing))
        facts: dict[str, Column] = {}
        for column in columns:
            if abs(column.standing) >= NOTABLE_SHARE and column.merit * column.standing * part > 0:
                facts.setdefault(column.words, column)
        columns.sort(key=lambda column: -abs(column.part or 0))
        shown = tuple(facts.values())[:MOST_FACTS], tuple(columns[:MOST_COLUMNS])
        reasons.append(Reason(aspect, part, *shown))
    return tuple(sorted(reasons, key=lambda reason: -abs(reason.part)))


FEWEST_PEERS, MOST_PEERS = 10, 200
SHARED_PART = "less the average essay’s total"
ORDERS = 2
TEXTS_FOR_A_BASELINE = 20
DIRECT_READING = "What the scorer reads directly in the text"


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
    """The raw score of the average essay."""
    compared_with: int = 0
    """If the parts are estimates, as for a scorer that is not linear: the essays averaged."""
    prompt_match: str | None = None
    """The block whose part then leaves out any attention to the prompt."""
    reasons: tuple[Reason, ...] = ()
    """The same total as `blocks`, divided by the sides of writing."""
    against_training: bool = True
    """Whether estimates and facts compare with the training essays, or with those in the file."""

    @property
    def additive(self) -> bool:
        """Whether the baseline and the blocks' parts sum to the raw score."""
        return self.baseline is not None


@dataclass(frozen=True, eq=False)
class _Group:
    """One block's columns of one aspect."""

    block: str
    aspect: str
    columns: np.ndarray


class PartFinder:
    """Explains essays on one prompt. `peers` are all of its essays in the corpus, none empty."""

    def __init__(self, model: Trained, peers: Corpus, most_features: int | None) -> None:
        self.model, self.most_features = model, most_features
        self.peers, self.selection = _spread(peers, MOST_PEERS), model.plan.selection
        (self.prompt,) = peers.prompts.values()
        self.regressor = model.regressor(self.prompt.id)
        self.stored: State | None = (self.regressor.screen or {}).get("typical")

    @cached_property
    def _typical(self) -> State | None:
        """An older model has not kept its own, so the essays at hand stand in."""
        if self.stored or len(self.peers) < FEWEST_PEERS:
            return self.stored
        return typical_columns(self.model.examples(self.peers).blocks)

    def divide(self, essays: Corpus) -> list[Parts]:
        examples = self.model.examples(essays)
        groups = [g for name, block in examples.blocks.items() for g in self._groups(name, block)]
        explained = self.model.plan.scorer.explain(self.regressor.weights, examples)
        if explained is not None:
            found = [self._exact(explained, examples, groups, row) for row in range(len(essays))]
        elif self._typical:
            found = self._estimated(examples, groups, self._typical)
        else:
            found = [Parts()] * len(essays)
        return list(map(self._finished, found, self.model.credited(essays).values()))

    def _finished(self, parts: Parts, essay: Credited) -> Parts:
        losses = _losses(essay, self.prompt.known_scale.span)
        reasons = [Reason(loss.summary.rstrip("."), loss.part) for loss in losses]
        return replace(
            parts,
            blocks=tuple(sorted([*parts.blocks, *losses], key=lambda block: -abs(block.part))),
            reasons=gathered([*parts.reasons, *reasons]),
            against_training=bool(self.stored),
        )

    def _groups(self, name: str, block: Block) -> list[_Group]:
        """A sparse block is not centred column by column, so it stays whole."""
        columns = block.columns[:1] if sparse.issparse(block.values) else block.columns
        aspects = np.resize([self._meaning(name, c).aspect for c in columns], len(block.columns))
        named = dict.fromkeys(aspects.tolist())
        return [_Group(name, aspect, np.flatnonzero(aspects == aspect)) for aspect in named]

    def _meaning(self, name: str, column: str) -> Meaning:
        return Meaning(*self.selection.featurizers[name].column_meaning(column))

    def _is_encoded(self, name: str) -> bool:
        needed = (self.selection.featurizers[other] for other in self.selection.needs[name])
        return any(isinstance(step, EncoderLayers) for step in needed)

    def _exact(
        self, explained: Explained, examples: Examples, groups: list[_Group], row: int
    ) -> Parts:
        blocks, reasons = [], []
        for name, block in explained.parts.items():
            parts, values = _row(block, row), _row(examples.blocks[name], row)
            if self._is_encoded(name):
                lines = [FeaturePart(counted(len(parts), "encoder dimension"), float(parts.sum()))]
            else:
                lines = self._named(block, parts, values)
            if shared := explained.rest[name]:
                lines.append(FeaturePart(SHARED_PART, float(shared)))
            blocks.append(self._block(name, sum(line.part for line in lines), tuple(lines)))
            for group in (group for group in groups if group.block == name):
                total = parts[group.columns].sum() + shared * len(group.columns) / len(parts)
                reasons.append(self._reason(group, float(total), block, values, parts))
        return Parts(tuple(blocks), explained.baseline, reasons=tuple(reasons))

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

    def _reason(
        self, group: _Group, part: float, block: Block, values: np.ndarray, parts: np.ndarray | None
    ) -> Reason:
        name, places = group.block, group.columns
        quantiles = self._typical["quantiles"].get(name) if self._typical else None
        is_wide = len(places) > MOST_RANKED_COLUMNS or sparse.issparse(block.values)
        if self._is_encoded(name) or (is_wide and parts is None):
            whole = Column(name, f"all {counted(len(places), 'column')}", part=part)
            return Reason(group.aspect, part, columns=(whole,))
        if is_wide and parts is not None:
            places = places[np.argsort(-np.abs(parts[places]), kind="stable")[:MOST_COLUMNS]]
        columns = []
        for at in places:
            _, words, merit = self._meaning(name, block.columns[at])
            value, own = float(values[at]), None if parts is None else float(parts[at])
            others = np.array([value]) if quantiles is None else quantiles[:, at]
            shares = float(np.mean(others < value)), float(np.mean(others > value))
            columns.append(Column(name, block.columns[at], words, value, own, *shares, merit))
        return Reason(group.aspect, part, columns=tuple(columns))

    def _estimated(self, examples: Examples, groups: list[_Group], typical: State) -> list[Parts]:
        """Shapley values: what each group adds as the average essay is turned into this one.

        An order and its reverse share every interaction of two groups equally, so few are needed.
        """
        average = _averaged(examples, typical)

        @cache
        def scored(own: frozenset[_Group]) -> np.ndarray:
            return raw_scores(self.model, _mixed(examples, average, own))

        effects, random = np.zeros((len(groups), len(examples))), np.random.default_rng(0)
        for order in (random.permutation(len(groups)) for _ in range(ORDERS)):
            for way in (order, order[::-1]):
                steps = (frozenset(groups[at] for at in way[:n]) for n in range(len(way) + 1))
                effects[way] += np.diff(list(map(scored, steps)), axis=0) / (2 * ORDERS)
        # A scorer may also read the text itself, which no column stands for.
        texts = self.model.examples(_spread(self.peers, TEXTS_FOR_A_BASELINE))
        baseline = float(raw_scores(self.model, _averaged(texts, typical)).mean())
        match, found = self.selection.first(PromptMatch), []
        for row, direct in enumerate((scored(frozenset()) - baseline).tolist()):
            blocks, reasons = [], []
            for name, block in examples.blocks.items():
                own = [
                    (g, float(effects[at, row])) for at, g in enumerate(groups) if g.block == name
                ]
                values = _row(block, row)
                reasons += [self._reason(g, part, block, values, None) for g, part in own]
                blocks.append(self._block(name, sum(part for _, part in own)))
            if abs(direct) > 10**-DECIMALS:
                blocks.append(BlockPart("text", f"{DIRECT_READING}.", direct))
                reasons.append(Reason(DIRECT_READING, direct))
            estimated = typical["essays"], match.name if match else None, tuple(reasons)
            found.append(Parts(tuple(blocks), baseline, *estimated))
        return found

    def _block(self, name: str, part: float, features: tuple[FeaturePart, ...] = ()) -> BlockPart:
        return BlockPart(name, self.selection.featurizers[name].summary(), float(part), features)


def _spread(corpus: Corpus, most: int) -> Corpus:
    return corpus.take(np.linspace(0, len(corpus) - 1, min(len(corpus), most)).round().astype(int))


def _averaged(examples: Examples, typical: State) -> Examples:
    blocks = {}
    for name, block in examples.blocks.items():
        mean = typical["means"][name][None]
        mean = sparse.csr_matrix(mean) if sparse.issparse(block.values) else mean
        blocks[name] = replace(block, values=mean[np.zeros(len(examples), dtype=int)])
    return replace(examples, blocks=blocks)


def _mixed(examples: Examples, average: Examples, own: frozenset[_Group]) -> Examples:
    """The average essay, but for these groups of columns."""
    blocks = dict(average.blocks)
    for group in own:
        block = examples.blocks[group.block]
        if len(group.columns) < len(block.columns):
            values = blocks[group.block].values.copy()
            values[:, group.columns] = block.values[:, group.columns]
            block = replace(block, values=values)
        blocks[group.block] = block
    return replace(examples, blocks=blocks)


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
