"""The scorer contract."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

import numpy as np

from aesfeat.corpora.corpus import Corpus
from aesfeat.featurizers.base import Block, stack_rows
from aesfeat.featurizers.features import Features
from aesfeat.featurizers.selection import Selection
from aesfeat.support.settings import Component
from aesfeat.support.state import State

WITHIN_PROMPT = "within-prompt"
CROSS_PROMPT = "cross-prompt"
PROTOCOLS = (WITHIN_PROMPT, CROSS_PROMPT)
OTHER_TARGETS = "(other traits)"
"""Among several targets, the label that holds the mean of an essay's other unit ratings."""
BORROWED = 0.3
"""Its share in what a scorer learns. One rating is noisy, and the others tell of the same essay."""


@dataclass(frozen=True)
class Examples:
    """Essays with their feature blocks. None is empty, and every prompt has its scale."""

    corpus: Corpus
    blocks: Mapping[str, Block]
    features: Features
    """For measuring further texts, and for the encoder and the workspace."""

    def __len__(self) -> int:
        return len(self.corpus)

    def take(self, rows: np.ndarray) -> "Examples":
        blocks = {name: block.take(rows) for name, block in self.blocks.items()}
        return Examples(self.corpus.take(rows), blocks, self.features)

    def __add__(self, other: "Examples") -> "Examples":
        blocks = {
            name: Block(b.columns, stack_rows([b.values, other.blocks[name].values]), b.standardize)
            for name, b in self.blocks.items()
        }
        return Examples(self.corpus + other.corpus, blocks, self.features)

    @property
    def unit_ratings(self) -> np.ndarray:
        """What to learn: ratings mapped to [0, 1], drawn towards the essay's other targets."""
        minimum, span = self._bounds()
        unit = (self.corpus.human - minimum) / span
        others = np.array([essay.labels.get(OTHER_TARGETS, np.nan) for essay in self.corpus])
        for rows in self.corpus.rows_by_prompt().values():
            rows = rows[np.isfinite(others[rows])]
            if len(rows) and (spread := others[rows].std()) > 1e-9:
                own, standard = unit[rows], (others[rows] - others[rows].mean()) / spread
                unit[rows] = (own + BORROWED * (own.mean() + own.std() * standard - own)).clip(0, 1)
        return unit

    def from_unit(self, values: np.ndarray) -> np.ndarray:
        minimum, span = self._bounds()
        return minimum + values * span

    def _bounds(self) -> tuple[np.ndarray, np.ndarray]:
        scales = [self.corpus.prompts[essay.prompt].known_scale for essay in self.corpus]
        return np.array([s.minimum for s in scales]), np.array([s.span for s in scales])


@dataclass(frozen=True)
class Task:
    """What one regressor may learn from: one prompt's essays, or the source prompts'.

    Across prompts, `tune` holds whole prompts wherever there are two or more. A scorer may divide
    `train + tune` in its own way, but featurizers that learn from ratings have seen `train`.
    """

    train: Examples
    tune: Examples
    protocol: str
    seed: int
    scratch: Path | None = None
    """In an ablation, a cache folder for work that several configurations share."""

    @property
    def corpus(self) -> Corpus:
        """The essays of `train`, then of `tune`."""
        return self.train.corpus + self.tune.corpus

    @property
    def has_rated_columns(self) -> bool:
        """Whether a block has learned from `train`'s ratings, so only `tune` is a fair test."""
        return any(map(self.train.features.selection.uses_ratings, self.train.blocks))


@dataclass(frozen=True)
class Fit:
    """A fitted regressor, and how it does on essays that it had not learned from."""

    state: State
    held_out: Examples
    held_out_raw: np.ndarray
    """Raw scores of `held_out`, made without their ratings. Calibration learns from them."""
    chosen: Mapping[str, object] = field(default_factory=dict)
    """What tuning chose, for the record."""


class Scorer(Component):
    """Learns ratings from feature blocks. Subclasses give `name`, `fit` and `predict`."""

    default_protocol: ClassVar[str] = WITHIN_PROMPT
    default_features: ClassVar[Sequence[str]] = ("surface",)
    paper_features: ClassVar[Sequence[str] | None] = None
    paper_encoder: ClassVar[str | None] = None
    metric_setting: ClassVar[str | None] = None
    """The setting that says what tuning optimises. An ablation sets it to its own metric."""
    components: ClassVar[Mapping[str, Mapping[str, object]]] = {}
    """Named variants for an ablation of parts, the full one first: settings, a featurizer's as
    `owner.name`, and under the key `features` the featurizers to leave out."""

    @property
    def tunes_jointly(self) -> bool:
        """Whether `fit_together` must get all prompts' tasks at once."""
        return False

    @property
    def trains_encoder(self) -> bool:
        """If so, its models are fitted one at a time, each on every core."""
        return False

    @property
    def replaces(self) -> Sequence[str]:
        """Selected featurizers whose columns the scorer computes itself."""
        return ()

    def replaced(self, selection: Selection) -> Sequence[str]:
        """`replaces`, for a scorer that finds them by what they declare."""
        return self.replaces

    def fit_together(self, tasks: Sequence[Task]) -> list[Fit]:
        return [self.fit(task) for task in tasks]

    def fit(self, task: Task) -> Fit:
        raise NotImplementedError(f"{type(self).__name__} must define fit(task).")

    def predict(self, state: State, examples: Examples) -> np.ndarray:
        """Raw scores in the scale's units, for one prompt's essays. Their ratings are hidden.

        An essay's score must not depend on the others.
        """
        raise NotImplementedError(f"{type(self).__name__} must define predict(state, examples).")

    def explain(self, state: State, examples: Examples) -> "Explained | None":
        """Each column's exact part in the raw score, if the scorer is linear."""
        return None


@dataclass(frozen=True)
class Explained:
    """Raw scores as `baseline` plus the sum of every part."""

    baseline: float
    """The raw score of the average training essay."""
    parts: Mapping[str, Block]
    """For each block, each column's part for each essay."""
    rest: Mapping[str, float]
    """For each block, a part that all essays share: sparse columns are not centred one by one."""

    def by_block(self) -> dict[str, np.ndarray]:
        return {
            name: np.asarray(block.values.sum(axis=1)).ravel() + self.rest[name]
            for name, block in self.parts.items()
        }
