"""The `surface` featurizer."""

import csv
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from aesfeat.featurizers.base import Batch, Featurizer, Meaning
from aesfeat.featurizers.builtin.surface import shape, syntax
from aesfeat.featurizers.builtin.surface.conventions import grammar, mechanics
from aesfeat.featurizers.builtin.surface.prose import Prose
from aesfeat.featurizers.builtin.surface.vocabulary import diversity, spelling, style, vocabulary
from aesfeat.support.settings import Settings as BaseSettings
from aesfeat.support.state import State
from aesfeat.text.encoder import Encoder

FAMILIES = (
    shape.length,
    vocabulary,
    diversity,
    spelling,
    mechanics,
    grammar,
    style,
    shape.sentence_variety,
    shape.cohesion,
    shape.readability,
)


class Surface(Featurizer):
    """Length, vocabulary, spelling, punctuation, grammar slips, cohesion and readability."""

    name = "surface"
    version = 2
    reads_prompt = False
    block_weight = 0.2

    class Settings(BaseSettings):
        pipeline: str | None = None
        """A trained spaCy pipeline, by package name or folder. It adds tag and syntax measures."""

    def columns(self, batch: Batch, state: State) -> Sequence[str]:
        return [*_names(), *(syntax.NAMES if self.settings.pipeline else ())]

    def measure(self, batch: Batch, state: State) -> np.ndarray:
        return np.array([self._row(Prose.of(analysis)) for analysis in batch.analyses])

    def cache_tag(self, encoder: Encoder) -> str:
        pipeline = self.settings.pipeline
        return syntax.fingerprint(pipeline) if pipeline else ""

    def column_meaning(self, column: str) -> Meaning:
        return meanings().get(column, Meaning("Sentence structure"))

    def _row(self, prose: Prose) -> list[float]:
        pipeline = self.settings.pipeline
        return [*measures(prose).values(), *(syntax.measure(prose, pipeline) if pipeline else ())]


def measures(prose: Prose) -> dict[str, float]:
    return {name: value for family in FAMILIES for name, value in family(prose).items()}


@cache
def meanings() -> dict[str, Meaning]:
    """Of every column but a pipeline's."""
    lines = Path(__file__).with_name("meanings.csv").read_text(encoding="utf-8").splitlines()
    return {
        column: Meaning(row["aspect"], row["words"], int(row["merit"]))
        for row in csv.DictReader(lines)
        for column in row["columns"].split()
    }


@cache
def _names() -> tuple[str, ...]:
    """Read off an essay with no words, for which no word list is loaded."""
    return tuple(measures(Prose([])))
