"""What may be used from a prompt when its essays are placed on its scale."""

import re
from dataclasses import dataclass
from typing import Literal

from aesfeat.support.errors import AesfeatError

CHOICES = "Use none, cohort or anchors:N, where N is a number of rated essays, as in anchors:30."


@dataclass(frozen=True)
class Adapt:
    """Nothing but the prompt, also its batch of unrated essays, or also `count` rated ones."""

    level: Literal["none", "cohort", "anchors"] = "none"
    count: int = 0

    def __post_init__(self) -> None:
        counted = self.level == "anchors" and self.count > 0
        if not (counted or (self.level in ("none", "cohort") and self.count == 0)):
            raise AesfeatError(f"--adapt cannot be '{self.level}:{self.count}'. {CHOICES}")

    def __str__(self) -> str:
        return f"anchors:{self.count}" if self.level == "anchors" else self.level

    @classmethod
    def parse(cls, written: "Adapt | str") -> "Adapt":
        text = str(written).strip().lower()
        if text == "none":
            return cls("none")
        if text == "cohort":
            return cls("cohort")
        counted = re.fullmatch(r"anchors\s*:\s*([0-9]{1,9})", text)
        if counted is None:
            raise AesfeatError(f"--adapt cannot be {written!r}. {CHOICES}")
        return cls("anchors", int(counted[1]))
