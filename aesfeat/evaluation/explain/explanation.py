"""An explanation, as plain data."""

from dataclasses import dataclass
from typing import Literal

from aesfeat.corpora.corpus import Essay, Prompt
from aesfeat.models.scores import Score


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

    @property
    def additive(self) -> bool:
        """Whether the baseline and the blocks' parts sum to the raw score."""
        return self.baseline is not None


@dataclass(frozen=True)
class Coverage:
    """One component of the prompt, and which of its keywords the essay uses."""

    component: str
    verdict: Literal["covered", "partly covered", "not found"]
    found: tuple[str, ...]
    missing: tuple[str, ...]
    closest: str | None
    """The sentence most like it, which may cover it in other words."""


@dataclass(frozen=True)
class RankedSentence:
    text: str
    start: int
    """Its offset in the essay's text."""
    similarity: float


@dataclass(frozen=True)
class Explanation:
    essay: Essay
    prompt: Prompt
    scorer: str
    score: Score
    parts: Parts = Parts()
    components: tuple[Coverage, ...] = ()
    """Empty if the prompt has no text."""
    least_relevant: tuple[RankedSentence, ...] = ()
    """The least first: to the prompt and passage or, if it has no text, to the essay's rest."""
    interval_is_guaranteed: bool = True
    """False on a prompt that the model has seen no rated essays for."""

    def strongest(self, sign: int, most: int = 5) -> list[tuple[str, FeaturePart]]:
        """The named features that most raised (1) or lowered (-1) the score, with their blocks."""
        named = [
            (block.name, feature)
            for block in self.parts.blocks
            for feature in block.features
            if feature.value is not None and sign * feature.part > 0
        ]
        return sorted(named, key=lambda pair: -abs(pair[1].part))[:most]
