"""What to expect of a pretrained model's marks, where the ratings are too few to measure it."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import NormalDist

from aesfeat.corpora.scale import Scale
from aesfeat.models.scores import Score
from aesfeat.support.messages import counted

FEWEST_RATINGS, FEWEST_WITH_EARLIER = 5, 3
ADVISED = {40: 8, 80: 12}
"""Ratings for a class of up to so many."""
MOST_ADVISED, SAVED_BY_EARLIER, FURTHER_RATINGS = 20, 3, 4
USUAL_AGREEMENT, LEAST_AGREEMENT, ENOUGH_AGREEMENT = 0.75, 0.05, 0.4
"""Correlations of the ratings with the model's scores."""
FALSE_ALARMS = 0.05
ESSAYS_FOR_A_CHECK = 10
WORTH_A_LOOK, BEYOND_THE_RATINGS = 0.9, 0.4
"""In standard errors: how far a mark is from the rating to expect, and what adds to that."""
NOT_YET = (
    "This level is the machine’s own, and is not yet your mark. Rate about eight essays, and it "
    "will mark the rest on your scale."
)
CONTRADICTED = (
    "Your ratings do not follow the machine’s order of the essays, so it cannot yet mark as you "
    "do. Rate more, or mark it yourself."
)
PAST_A_GUESSED_END = (
    "It may deserve a mark beyond the scale, which was only inferred from a few ratings. Give your "
    "rubric’s scale, or mark it yourself."
)
CHECK = "This is one of the few marks that the machine is least sure of. Please check it."


@dataclass(frozen=True)
class Outlook:
    """For one target and prompt. It is plain data."""

    ratings: int
    """How many taught the model on this assignment."""
    earlier: int
    """How many were carried over from others."""
    advised: int
    error: float
    """The mean error to expect, in the scale's points."""
    contradicted: bool
    checks: Sequence[str] = ()
    """The IDs of the essays where a look is worth most. All targets have the same."""

    @property
    def fewest(self) -> int:
        return FEWEST_WITH_EARLIER if self.earlier >= FEWEST_RATINGS else FEWEST_RATINGS

    @property
    def is_provisional(self) -> bool:
        return self.ratings < self.fewest

    @property
    def more_would_help(self) -> bool:
        return self.contradicted or self.ratings < max(self.advised, self.fewest)

    @property
    def doubt(self) -> str:
        """Why no mark of the machine's may go out, if none may."""
        return NOT_YET if self.is_provisional else CONTRADICTED if self.contradicted else ""

    def sentences(self, scale: Scale) -> list[str]:
        if self.is_provisional:
            wanted = counted(self.advised - self.ratings, "more essay" if self.ratings else "essay")
            return [
                "These levels are the machine’s own, and are not yet your marks.",
                f"Rate {wanted}, and it will mark the rest on your scale."
                if self.advised > self.fewest
                else f"It needs {self.fewest} ratings, so a class this small is yours to mark.",
            ]
        if self.contradicted:
            return [
                f"Your {self.ratings} ratings do not follow the machine’s order of the essays, so "
                "its marks are held.",
                f"Rate {FURTHER_RATINGS} more, which may settle it, or mark the rest yourself.",
            ]
        unit = "levels" if scale.levels else "points"
        error = self.error / (scale.step or 1) if scale.levels else self.error
        return [
            f"Expect the machine’s marks to differ from yours by about {float(f'{error:.2g}'):g} "
            f"{unit} on average. This comes from its tests on other classes and from your "
            f"{counted(self.ratings, 'rating')}; it was not measured on this class.",
            f"{counted(self.advised - self.ratings, 'more rating')} would help."
            if self.more_would_help
            else "A few more ratings would hardly change that.",
        ]


def advised_ratings(class_size: int, earlier: int = 0) -> int:
    """Beyond these, a further rating adds little to the agreement on the other essays."""
    usual = next((count for most, count in ADVISED.items() if class_size <= most), MOST_ADVISED)
    return min(class_size, usual - SAVED_BY_EARLIER * (earlier >= FEWEST_RATINGS))


def contradicts(agreement: float, ratings: int, targets: int = 1) -> bool:
    """Whether this correlation is too low to be chance on any of the targets, by Fisher's z."""
    chance = NormalDist().inv_cdf(FALSE_ALARMS / targets) / math.sqrt(max(ratings - 3, 1))
    least = math.tanh(math.atanh(USUAL_AGREEMENT) + chance)
    return agreement < min(max(least, LEAST_AGREEMENT), ENOUGH_AGREEMENT)


def is_past_a_guessed_end(score: Score, scale: Scale) -> bool:
    """A few ratings seldom reach the ends of their rubric, and a mark must not be cut to them."""
    if not scale.inferred or scale.levels or score.calibrated is None:
        return False
    return not scale.minimum < score.calibrated < scale.maximum


def worth_of_looks(
    scores: Iterable[Score], outlook: Outlook, given: tuple[float, float] | None
) -> dict[str, float]:
    """By ID, for the marks that would otherwise go out unread. `given` is the ratings' range."""
    error, found = outlook.error * math.sqrt(math.pi / 2), {}
    for one in () if outlook.doubt else scores:
        is_read = one.human is not None or one.flags
        if not is_read and one.score is not None and one.raw_score is not None:
            is_beyond = bool(given and not given[0] <= one.score <= given[1])
            off = abs(one.score - one.raw_score) / max(error, 1e-9)
            found[one.id] = off + BEYOND_THE_RATINGS * is_beyond
    return found


def essays_to_check(by_target: Sequence[Mapping[str, float]]) -> tuple[str, ...]:
    """An essay is read once for all its targets, so they share one budget."""
    worth = {name: max(own.get(name, 0) for own in by_target) for own in by_target for name in own}
    ranked = sorted(worth, key=lambda name: (-worth[name], name))
    return tuple(n for n in ranked[: len(worth) // ESSAYS_FOR_A_CHECK] if worth[n] >= WORTH_A_LOOK)
