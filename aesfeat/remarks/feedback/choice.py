"""Which of the true remarks go on the page, so that none contradicts another or a mark."""

import re
from collections.abc import Mapping, Sequence

from aesfeat.models.final import FinalScore
from aesfeat.remarks.feedback.draft import Remark
from aesfeat.remarks.feedback.needs import MECHANICS, NEEDS
from aesfeat.remarks.feedback.strengths import PRAISE

MOST_STRENGTHS, MOST_STEPS = 2, 2
"""One step on mechanics may follow these."""
LOW, MIDDLE = 0.25, 0.5
"""As shares of a mark's scale."""
FAULTS = ("missing", "weak")
_CONTENT = r"content|idea|argu|persua"
ROWS = {
    "task": r"task|prompt|adheren|relevan|focus",
    "position": rf"thesis|position|(?<!counter)(?<!counter.)claim|opinion|focus|purpose|{_CONTENT}",
    "reasons": rf"reason|analy|logic|develop|elaborat|{_CONTENT}",
    "support": rf"eviden|support|develop|elaborat|detail|source|example|{_CONTENT}",
    "voice": r"voice|style|word choice|vocab|diction",
    "other side": r"counter|rebut|oppos|other side|objection",
    "order": r"organi[sz]|structur(?<!sentence structur)|cohe[sr]|paragraph|introduc|conclu",
    "mechanics": r"convention|mechanic|spell|gramma|punctuat|accura|spag",
}
"""The words by which a rubric's row is known to be about each aspect of the writing."""


class Marks:
    """The marks that the page shows, each as a share of its scale."""

    def __init__(self, scores: Mapping[str, FinalScore]) -> None:
        self.shares = {
            target: abs(score.scale.is_best_first - float(score.scale.to_unit(score.released)))
            for target, score in scores.items()
            if score.released is not None
        }

    def rows(self, aspect: str) -> list[float]:
        named = re.compile(ROWS[aspect], re.IGNORECASE) if aspect else None
        return [share for row, share in self.shares.items() if named and named.search(row)]

    @property
    def overall(self) -> float:
        return sum(self.shares.values()) / len(self.shares) if self.shares else MIDDLE

    def allow_praise(self, kind: str) -> bool:
        aspect, least = PRAISE[kind].aspect, PRAISE[kind].least_mark
        rows = self.rows(aspect)
        return min(rows) > LOW and min(rows) >= least if rows else self.overall >= least

    def allow_step(self, kind: str) -> bool:
        need = NEEDS[kind]
        if need.degree == "further":
            return self.overall >= MIDDLE
        if rows := self.rows(need.aspect):
            return min(rows) < 1 or need.degree not in FAULTS
        return self.overall < 1 or need.degree != "missing"


def chosen(
    strengths: Sequence[Remark], steps: Sequence[Remark], scores: Mapping[str, FinalScore]
) -> tuple[tuple[Remark, ...], tuple[Remark, ...]]:
    """The page's strengths and steps, from all that are true, which come best first."""
    marks = Marks(scores)
    to_do = _steps([step for step in steps if marks.allow_step(step.kind)], marks)
    weak = (step for step in to_do if NEEDS[step.kind].degree == "weak")
    # An opening is asked for at the position, and finds no fault with it.
    faulted = [step for step in weak if step.kind not in (*MECHANICS, "opening")]
    said: list[Remark] = []
    for remark in strengths:
        praise = PRAISE[remark.kind]
        is_new = all(PRAISE[other.kind].aspect != praise.aspect for other in said)
        is_denied = any(step.kind in praise.denied_by.split() for step in steps)
        if not is_new or is_denied or not marks.allow_praise(remark.kind):
            continue
        is_apart = not any(_overlap(remark, other) for other in (*said, *faulted))
        if not said if praise.is_modest else is_apart:
            said.append(remark)
    return tuple(said[:MOST_STRENGTHS]), to_do


def _steps(steps: Sequence[Remark], marks: Marks) -> tuple[Remark, ...]:
    """One for an aspect. After the task and the position, a row with a low mark comes first."""

    def turn(step: Remark) -> int:
        aspect = NEEDS[step.kind].aspect
        if NEEDS[step.kind].degree == "spare":
            return 3
        is_low = min(marks.rows(aspect), default=1) < min(MIDDLE, marks.overall)
        return 0 if aspect == "task" or step.kind == "thesis" else 1 if is_low else 2

    found: list[Remark] = []
    for step in sorted((step for step in steps if step.kind not in MECHANICS), key=turn):
        need = NEEDS[step.kind]
        is_new = all(NEEDS[other.kind].aspect != need.aspect for other in found)
        if not found if need.degree == "spare" else is_new:
            found.append(step)
    return (*found[:MOST_STEPS], *[step for step in steps if step.kind in MECHANICS][:1])


def _overlap(one: Remark, other: Remark) -> bool:
    return (one.start or 0) < (other.end or 0) and (other.start or 0) < (one.end or 0)
