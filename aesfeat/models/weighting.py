"""The default blocks of `svr` and `blend`, and how much each weighs as a whole.

The weights minimise squared error on ASAP's tuning folds, leaning towards `surface`, which small
training sets and ELLIPSE prefer.
"""

from collections.abc import Iterable

from pydantic import Field, NonNegativeFloat

from aesfeat.support.console import notice
from aesfeat.support.errors import first_few
from aesfeat.support.settings import Settings

DEFAULT_FEATURES = ("surface", "char-ngrams", "bert", "relevance")
BLOCK_WEIGHTS = {
    "surface": 0.2,
    "char-ngrams": 0.45,
    "ngrams": 0.3,
    "bert": 0.32,
    "relevance": 0.03,
}
OTHER_WEIGHT = 0.05


class WeightSettings(Settings):
    weights: dict[str, NonNegativeFloat] = Field(default_factory=dict)
    """Blocks' total variances, in place of their defaults."""

    def block_weights(self, blocks: Iterable[str]) -> dict[str, float]:
        weights = {name: BLOCK_WEIGHTS.get(name, OTHER_WEIGHT) for name in blocks}
        if unused := [name for name in self.weights if name not in weights]:
            notice(
                f"The weight of {first_few(unused)} has no effect where that block is not a "
                "feature."
            )
        return {name: self.weights.get(name, weight) for name, weight in weights.items()}
