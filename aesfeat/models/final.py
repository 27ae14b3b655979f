"""The one decision about each mark: what it is, who gave it, and whether it may go out."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import NormalDist, fmean, median, pvariance

from aesfeat.corpora.scale import Scale
from aesfeat.models import strays
from aesfeat.models.outlook import (
    CHECK,
    NOT_YET,
    PAST_A_GUESSED_END,
    Outlook,
    is_past_a_guessed_end,
)
from aesfeat.models.scores import FLAG_MEANINGS, READ_TODAY, WELLBEING, Score
from aesfeat.models.splits import FEWEST_RATED
from aesfeat.models.trained import Trained
from aesfeat.scorers.base import WITHIN_PROMPT
from aesfeat.stats.agreement import qwk
from aesfeat.stats.verdicts import WEAK_QWK

STRAY_FLAGS = frozenset((*strays.REASONS, "scrambled"))
"""Placing such an essay is easy or hopeless, and says nothing of how the others are marked."""
MUCH_DISCOUNTED = 0.25
"""The share of an essay's text from which a person should see what was not measured."""
STRONG_EVIDENCE = NormalDist().inv_cdf(0.7)
"""A top or bottom mark goes out if it has a 70% chance of being right."""
FAR_STEPS = 0.75
"""Rounding alone puts a mark half a step from the rating to expect."""
INTERVAL_DEVIATIONS = NormalDist().inv_cdf(0.95)
# As shares of the scale: the error of a score that has no interval, and the least of any score.
USUAL_ERROR, LEAST_ERROR = 0.12, 0.02
NO_SKILL = "The machine has not yet shown that it marks as you do. Rate more, or mark it yourself."


@dataclass(frozen=True)
class FinalScore:
    """An override, else a person's rating, else the machine's score."""

    value: float | None
    scale: Scale
    by_person: bool
    doubt: str = ""
    """Why the machine's score cannot stand by itself, as a sentence for the teacher."""

    @classmethod
    def of(cls, score: Score, override: float | None, scale: Scale, doubt: str) -> "FinalScore":
        given = score.human if override is None else override
        return cls(score.score if given is None else given, scale, given is not None, doubt)

    @property
    def held(self) -> str:
        """Empty, or why this mark may not go out yet. A person's always may."""
        return "" if self.by_person else self.doubt

    @property
    def is_provisional(self) -> bool:
        """Whether it is a pretrained model's own level, which no ratings have placed yet."""
        return self.held == NOT_YET

    @property
    def released(self) -> float | None:
        """What a student or a platform may be given."""
        return None if self.held else self.value


@dataclass(frozen=True)
class Evidence:
    """What the ratings say of the machine's marks on one prompt."""

    agreement: float | None
    """QWK on ratings that it had not seen; None if they leave it undefined."""
    given: tuple[float, float] | None = None
    """The lowest and the highest rating."""
    outlook: Outlook | None = None
    """For a pretrained model. It alone then decides what is held."""

    @property
    def shows_skill(self) -> bool:
        return (self.agreement or 0) >= WEAK_QWK

    @classmethod
    def of(cls, scores: Iterable[Score]) -> "Evidence | None":
        """From scores that were made without their ratings, if there are enough."""
        pairs = [(s.human, s.score) for s in scores if is_a_test(s)]
        if len(pairs) < FEWEST_RATED:
            return None
        human, machine = zip(*pairs, strict=True)
        agreement = float(qwk(human, machine))
        return cls(None if math.isnan(agreement) else agreement, (min(human), max(human)))

    @classmethod
    def of_model(cls, model: Trained, prompt: str, *, is_adapted: bool) -> "Evidence":
        """What a saved model kept. Its run's figure serves where that is this prompt's alone."""
        kept = model.regressor(prompt).calibration
        is_known = "rated" in kept and (model.is_pretrained or not is_adapted)
        given = tuple(kept["rated"]) if is_known else None
        if model.is_pretrained:
            return cls(None, given, Outlook(**kept["outlook"]))
        if own := (model.agreement or {}).get("prompts", {}).get(prompt):
            return cls(own["without_strays"], given)
        is_pooled = model.plan.protocol == WITHIN_PROMPT and len(model.prompts) > 1
        if model.agreement and model.agreement["n"] >= FEWEST_RATED and not is_pooled:
            return cls(model.agreement.get("without_strays", model.agreement["qwk"]), given)
        return cls(kept["prior"]["agreement"], given)


def is_a_test(score: Score) -> bool:
    """Whether it counts towards the evidence."""
    is_stray = any(flag.name in STRAY_FLAGS for flag in score.flags)
    return score.human is not None and score.score is not None and not is_stray


def doubt_about(
    score: Score,
    scale: Scale,
    *,
    evidence: Evidence | None,
    expected: float | None,
    characters: int,
    recorded: str | None,
) -> str:
    """`expected` is the rating to expect, and `characters` the length of the essay.

    `recorded` is the doubt of the run that gave the score, which knew more than its files keep.
    """
    if score.warnings or score.score is None or recorded is not None:
        return _flagged(score) or recorded or ""
    if outlook := evidence and evidence.outlook:
        cut_short = PAST_A_GUESSED_END * is_past_a_guessed_end(score, scale)
        unrated_doubt = (outlook.doubt or cut_short) if score.human is None else ""
        return (
            unrated_doubt or _discounted(score, characters) or CHECK * (score.id in outlook.checks)
        )
    return (
        (_beyond(score.score, scale, evidence) if evidence and score.human is None else "")
        or _discounted(score, characters)
        or _unsure(score, score.score, score.score if expected is None else expected, scale)
    )


def expected_ratings(
    scores: Sequence[Score], scale: Scale, *, is_adapted: bool
) -> list[float | None]:
    """For one prompt's essays: the raw scores or, after adapting, the marks less their stretch."""
    if not is_adapted:
        return [score.raw_score for score in scores]
    placed = [s.calibrated for s in scores if s.calibrated is not None]
    widths = [s.high - s.low for s in scores if s.high is not None and s.low is not None]
    if not (placed and widths):
        return [score.score for score in scores]
    # These scores were stretched to the ratings' spread, of which the error is a part.
    error, mean = median(widths) / 2 / INTERVAL_DEVIATIONS, fmean(placed)
    variance = max(pvariance(placed), (LEAST_ERROR * scale.span) ** 2)
    kept = math.sqrt(max(1 - error**2 / variance, 0.25))
    return [None if s.calibrated is None else mean + kept * (s.calibrated - mean) for s in scores]


def _flagged(score: Score) -> str:
    names = dict.fromkeys(flag.name for flag in score.warnings)
    if WELLBEING in names:
        return READ_TODAY
    return " ".join(FLAG_MEANINGS.get(name, f"It has the flag “{name}”.") for name in names)


def _beyond(mark: float, scale: Scale, evidence: Evidence) -> str:
    if not evidence.shows_skill:
        return NO_SKILL
    lowest, highest = evidence.given or (mark, mark)
    if lowest <= mark <= highest:
        return ""
    side = "above" if (mark > highest) != scale.is_best_first else "below"
    return f"{_named(scale, mark)} is {side} any mark you gave."


def _named(scale: Scale, score: float) -> str:
    return scale.name_of(round(float(scale.snap(score)), 2))


def _discounted(score: Score, characters: int) -> str:
    characters -= sum(part.stop - part.start for part in score.set_aside)
    cut = sum(found.stop - found.start for found in score.discounted)
    if not cut or characters <= 0 or cut < MUCH_DISCOUNTED * characters:
        return ""
    share = "most" if cut > 0.6 * characters else "a large part"
    return f"The machine left out {share} of the text, which it took for padding. It may be wrong."


def _unsure(score: Score, mark: float, expected: float, scale: Scale) -> str:
    """Errors are taken to be normal, with the spread that the essay's own interval implies."""
    step, centre = scale.step or 0, min(max(expected, scale.minimum), scale.maximum)
    error = USUAL_ERROR * scale.span
    if score.low is not None and score.high is not None:
        # An interval is rounded inwards, by half a step on average.
        reach = max(score.high - centre, centre - score.low) + step / 2
        error = max(reach / INTERVAL_DEVIATIONS, LEAST_ERROR * scale.span)
    name = _named(scale, mark)
    if mark in (scale.minimum, scale.maximum):
        inside = expected - mark if mark == scale.minimum else mark - expected
        # A rater's own rounding is part of the error.
        spread = math.sqrt(max(error**2 - step**2 / 12, 0))
        if inside > step / 2 - STRONG_EVIDENCE * spread:
            return f"{name} is at the very end of the scale, and the machine is not sure of it."
    elif abs(mark - centre) >= max(FAR_STEPS * step, error):
        nearer = _named(scale, centre)
        return f"The machine gave {name}, but the essay may well deserve {nearer}."
    return ""
