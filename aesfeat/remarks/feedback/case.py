"""An essay's argument as the reader found it, and the chance that a remark on it is true."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from aesfeat.remarks.feedback.draft import SHORTEST, WORD, Draft, Place, Remark, Sentence
from aesfeat.text.argument.elements import LIKELY, TYPES, Element, Reading

ANY, SOUND, EFFECTIVE, IMPROVABLE = (1, 1, 1), (0, 1, 1), (0, 0, 1), (1, 1, 0)
"""Which of the raters' three levels would bear a remark out."""


class Finding(NamedTuple):
    remark: Remark
    chance: float


@dataclass(frozen=True)
class Case:
    draft: Draft
    reading: Reading

    @cached_property
    def elements(self) -> tuple[Element, ...]:
        return tuple(e for e in self.reading.all_elements if e.end <= len(self.draft.text))

    @cached_property
    def is_whole(self) -> bool:
        """Nothing can be called missing from an essay that was not read to its end."""
        read = min(len(self.draft.text), int(self.reading.spans.max(initial=0)))
        return not WORD.search(self.draft.written, read)

    @property
    def position(self) -> Element | None:
        """The first that the margin shows."""
        return next((e for e in self.of_type("position") if e.certainty >= LIKELY), None)

    @property
    def opening(self) -> Place:
        """Its position, or else where one would go."""
        return self.position or self._sentences[0]

    @property
    def close(self) -> Place:
        """Its last sentence."""
        return self._sentences[-1]

    @cached_property
    def _sentences(self) -> list[Sentence]:
        """Without a title or a signature, unless there is nothing else."""
        return [s for s in self.draft.sentences if len(s.words) >= SHORTEST] or self.draft.sentences

    def of_type(self, *types: str) -> list[Element]:
        return [element for element in self.elements if element.type in types]

    def chance(self, place: Place, types: str, levels: tuple[int, int, int] = ANY) -> float:
        """That a rater would give the place one of these types, at one of these levels."""
        starts, ends = self.reading.spans.T
        shared = (np.minimum(ends, place.end) - np.maximum(starts, place.start)).clip(0)
        return float(shared @ self._chances(types, levels) / max(shared.sum(), 1))

    def lacks(self, types: str, levels: tuple[int, int, int] = ANY) -> float:
        """The chance that no phrase is of these types, at one of these levels."""
        return float(np.prod(1 - self._chances(types, levels))) if self.is_whole else 0.0

    @property
    def strength(self) -> float:
        """Of the whole, from 0 to 1."""
        lengths = [element.end - element.start for element in self.elements]
        strengths = [element.strength for element in self.elements]
        return float(np.average(strengths, weights=lengths)) if lengths else 0.0

    def _chances(self, types: str, levels: tuple[int, int, int]) -> np.ndarray:
        columns = [TYPES.index(name) for name in types.split()]
        return self.reading.types[:, columns].sum(1) * (self.reading.levels @ np.array(levels))
