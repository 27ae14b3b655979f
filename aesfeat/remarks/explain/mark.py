"""The mark that an essay was given, by whom, and how near the machine came to another."""

from dataclasses import dataclass, replace

import numpy as np

from aesfeat.corpora.scale import Scale
from aesfeat.models.final import FinalScore
from aesfeat.models.scores import Score

OVERRIDE, RATER, MACHINE = "override", "rater", "machine"


@dataclass(frozen=True)
class Mark:
    """`final_score` of `scores.csv`, and where it came from."""

    value: float | None
    given_by: str | None
    """`override`, `rater` or `machine`; None if there is no mark."""
    rating: float | None
    machine: Score
    """As the run gave it, or else as the model gives it."""
    held: str = ""
    """Empty, or why this mark may not go out yet."""
    neighbour: float | None = None
    """The score that the machine's was nearest to becoming. A continuous scale has none."""
    margin: float | None = None
    """How far its unrounded score lay from the line between the two."""

    @classmethod
    def of(cls, machine: Score, override: float | None, scale: Scale, doubt: str) -> "Mark":
        final = FinalScore.of(machine, override, scale, doubt)
        giver = MACHINE if not final.by_person else RATER if override is None else OVERRIDE
        known = None if final.value is None else giver
        mark = cls(final.value, known, machine.human, machine, final.held)
        if machine.score is None or machine.calibrated is None or scale.step is None:
            return mark
        beside = scale.snap(machine.score + np.array([-scale.step, scale.step]))
        beside = beside[~np.isclose(beside, machine.score)]
        margins = np.abs((beside + machine.score) / 2 - machine.calibrated)
        return replace(mark, neighbour=float(beside[margins.argmin()]), margin=float(margins.min()))
