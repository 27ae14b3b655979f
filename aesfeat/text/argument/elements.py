"""What the reader finds in one essay."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

TYPES = ("lead", "position", "claim", "evidence", "counterclaim", "rebuttal", "conclusion")
LEVELS = ("ineffective", "adequate", "effective")
WORTH = np.linspace(0, 1, len(LEVELS))
LIKELY = 0.5
"""The certainty from which a student is shown an element."""


@dataclass(frozen=True)
class Element:
    """A stretch of the essay, in code points, that does one job in its argument."""

    type: str
    start: int
    end: int
    strength: float
    """From 0, for surely ineffective, to 1, for surely effective."""
    certainty: float = 1.0
    """The chance that a rater would give its words this type."""


@dataclass(frozen=True, eq=False)
class Reading:
    """The reader's chances for each of an essay's phrases, which are sentences or their parts."""

    spans: np.ndarray
    """(phrases, 2): where each starts and ends."""
    words: np.ndarray
    """(phrases,): how many words each has."""
    types: np.ndarray
    """(phrases, 8): the chance of each of `TYPES`, and last of none."""
    opens: np.ndarray
    """(phrases,): the chance that a new element starts with it."""
    levels: np.ndarray
    """(phrases, 3): the chance of each of `LEVELS`."""
    argues: float
    """The chance that the text argues a case, and is no story, summary or short answer."""

    @cached_property
    def all_elements(self) -> tuple[Element, ...]:
        """As if the text were an argument."""
        kinds = self.types.argmax(1)
        starts = np.flatnonzero((np.diff(kinds, prepend=-1) != 0) | (self.opens > 0.5))
        runs = np.split(np.arange(len(kinds)), starts[1:]) if len(kinds) else []
        return tuple(
            self._element(run, kinds[run[0]]) for run in runs if kinds[run[0]] < len(TYPES)
        )

    @property
    def elements(self) -> tuple[Element, ...]:
        """In order. A text that does not argue has none."""
        return self.all_elements if self.argues >= 0.5 else ()

    def _element(self, run: np.ndarray, kind: int) -> Element:
        share = self.words[run] / self.words[run].sum()
        start, end = int(self.spans[run[0], 0]), int(self.spans[run[-1], 1])
        strength, certainty = share @ self.levels[run] @ WORTH, share @ self.types[run, kind]
        return Element(TYPES[kind], start, end, round(float(strength), 3), float(certainty))
