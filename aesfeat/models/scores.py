"""What a model says about one essay."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Flag:
    """A reason to have a person look, with the measurement behind it."""

    name: str
    value: float | None = None
    threshold: float | None = None


@dataclass(frozen=True, slots=True)
class Score:
    """One row of `scores.csv`. An empty essay has a flag and no numbers."""

    id: str
    prompt: str
    score: float | None
    """Calibrated, clipped and on the scale's grid."""
    raw_score: float | None
    """The scorer's continuous output, in the scale's units."""
    human: float | None = None
    flags: tuple[Flag, ...] = ()
    low: float | None = None
    high: float | None = None
    """With `low`, a 90% interval for the human rating."""
    calibrated: float | None = None
    """`score` before it was put on the grid."""

    @property
    def warnings(self) -> tuple[Flag, ...]:
        """The flags that ask for a reader. The others only say what the essay was used for."""
        return tuple(flag for flag in self.flags if flag.name not in ("anchor", "training"))

    @property
    def is_anchor(self) -> bool:
        return any(flag.name == "anchor" for flag in self.flags)
