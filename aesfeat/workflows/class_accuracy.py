"""How far a teacher can trust the machine's marks, in their own points."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from statistics import fmean
from typing import NamedTuple, Self

from aesfeat.corpora.scale import Scale
from aesfeat.evaluation.metrics import metrics
from aesfeat.evaluation.results import Results
from aesfeat.models.final import is_a_test
from aesfeat.models.outlook import Outlook
from aesfeat.stats.verdicts import FEWEST_FOR_ANY_VERDICT, THRESHOLDS, WEAK_QWK

GOOD_QWK = THRESHOLDS["qwk"].least
FEW_STEPS = 3
"""On a scale of so few points, nearly any score is within a step of any other."""
MANY_STEPS = 13
"""On a longer scale, a step is too small to speak of."""


@dataclass(frozen=True)
class Accuracy:
    """On the teacher's ratings, each against a model that had not seen it."""

    essays: int
    exact: float
    adjacent: float
    qwk: float | None
    qwk_low: float | None
    given: tuple[float, float] | None
    """The lowest and the highest of the ratings."""
    error: float | None = None
    """The mean distance from them, in the scale's points."""

    @classmethod
    def of(cls, results: Results) -> Self | None:
        """On the same ratings as decide whether the machine's marks are held."""
        scores = tuple(s if is_a_test(s) else replace(s, human=None) for s in results.scores)
        if not (given := [score.human for score in scores if score.human is not None]):
            return None
        mean = metrics(replace(results, scores=scores))["mean"]
        return cls(
            essays=mean["n"],
            exact=mean["exact"] or 0,
            adjacent=mean["adjacent"] or 0,
            qwk=mean["qwk"],
            qwk_low=mean["intervals"].get("qwk", [None])[0],
            given=(min(given), max(given)),
            error=fmean(abs(s.human - (s.score or 0)) for s in scores if s.human is not None),
        )

    @property
    def verdict(self) -> tuple[str, str]:
        """`good`, `unsure` or `poor`, and a title."""
        if self.qwk is None:
            return "unsure", "Accuracy cannot be judged from these ratings"
        if self.qwk >= GOOD_QWK:
            return "good", "Good agreement with you"
        if self.qwk >= WEAK_QWK:
            return "unsure", "Fair agreement with you: treat the scores as a first draft"
        return "poor", "Weak agreement with you: do not rely on the scores"

    def sentences(self, scale: Scale) -> Iterator[str]:
        same, near = round(self.exact * self.essays), round(self.adjacent * self.essays)
        close = f", and came within one step for {near}" if scale.point_count > FEW_STEPS else ""
        found = f"gave the same score to {same}{close}"
        if scale.point_count > MANY_STEPS and self.error is not None:
            found = f"was {self.error:.1f} points from yours on average"
        yield (
            f"Tested on the {self.essays} essays that you rated, each with your score hidden, the "
            f"machine {found}."
        )
        if self.qwk is None or self.qwk < GOOD_QWK:
            yield "Rating more essays, both weak and strong, usually helps."
        elif self.essays < FEWEST_FOR_ANY_VERDICT or (self.qwk_low or 0) < GOOD_QWK:
            yield "That is a small test, so it may do worse on the others."
        else:
            yield "Expect about the same on the others."


class Trust(NamedTuple):
    tone: str
    """`good`, `unsure` or `poor`."""
    target: str
    """Empty where it speaks for all."""
    title: str
    sentences: list[str]


def trust(
    scales: Mapping[str, Scale], tested: Mapping[str, Accuracy], expected: Mapping[str, Outlook]
) -> list[Trust]:
    """What was measured on each target; or what to expect on the worst, since all are alike."""
    names = {target: target * (len(scales) > 1) for target in scales}
    if not expected:
        return [
            Trust(own.verdict[0], names[t], own.verdict[1], [*own.sentences(scales[t])])
            for t, own in tested.items()
        ]
    doubtful = [target for target, own in expected.items() if own.doubt]
    worst = max(doubtful or expected, key=lambda t: expected[t].error / scales[t].span)
    own, said = expected[worst], expected[worst].sentences(scales[worst])
    if not doubtful:
        title = f"In {worst}, the least sure criterion" if len(scales) > 1 else "An estimate"
        return [Trust("unsure" if own.more_would_help else "", "", title, said)]
    named = ", ".join(doubtful) * (len(doubtful) < len(scales))
    if own.is_provisional:
        return [Trust("unsure", named, "Not your marks yet", said)]
    return [Trust("poor", named, "The machine does not follow you yet", said)]
