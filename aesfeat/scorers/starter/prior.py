"""What the starter knows beforehand, and how a class's ratings move it."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from aesfeat.corpora.scale import Scale
from aesfeat.scorers.pretrained import Placing, Rated, Taught
from aesfeat.scorers.starter.process import posterior
from aesfeat.stats.spread import FLAT, STEPS_EXPONENT, correlation, log_steps

OVERALL, GENERAL = "overall", "general"
ROW_NAMES = {
    "conventions": "convention|mechanic|spell|punctuat|capital|spag|gps|proofread|editing",
    "grammar": "grammar|grammatical|usage|language accuracy",
    "vocabulary": "vocab|word choice|lexi|diction",
    "syntax": "syntax|syntactic|sentence",
    "phraseology": "phras|idiom|expression",
    "cohesion": "cohesi|coheren|transition|linking",
    "language": "language|style|fluency|clarity",
    "argument": "argu|evidence|claim|thesis|reason|support|analy|persua|counter|elaborat",
}
"""For each trait, how the words of a rubric's row begin. Any other row starts from `OVERALL`."""
TRAITS = (OVERALL, *ROW_NAMES, GENERAL, "length")
"""`GENERAL` is the overall level of writing that is no argument, such as a story or an answer."""
OTHER_STARTS = {GENERAL: 0.2, "language": 0.2}
"""The odds that a teacher goes by one of these, and not by the trait that was expected."""

USUAL_LEVEL, USUAL_SPREAD, USUAL_POINTS = 0.4, 0.2, 6
"""Of the holistic ratings that it was fitted on, on the unit scale."""
SLOPE = 0.76
# Standard deviations beforehand, in units of the ratings' spread.
LEVEL_SD, ASSIGNMENT_SD, SLOPE_SD, FEATURES_SD = 10.0, 0.35, 0.12, 0.4
TRAIT_SDS = {"language": 0.22, "argument": 0.15, GENERAL: 0.15, "length": 0.2, OVERALL: 0.2}
OTHER_TRAIT_SD = 0.05
ESSAYS_FOR_HALF_TRUST = 5
MOST_STRETCH = 1.4
MEAN_OF_NORMAL = math.sqrt(2 / math.pi)
"""A normal error's mean size, in its standard deviations."""


def nearest_trait(target: str, *, is_argument: bool = True) -> str:
    """By the row's name. One that names several sides of the language starts from them all."""
    words = " ".join(re.findall(r"[^\W_]+", target.lower()))
    named = [trait for trait, stems in ROW_NAMES.items() if re.search(rf"\b(?:{stems})", words)]
    if named and "argument" not in named:
        return named[0] if len(named) == 1 else "language"
    if not is_argument:
        return GENERAL
    return "argument" if named == ["argument"] else OVERALL


@dataclass(frozen=True)
class Prior:
    heads: np.ndarray
    """For each of `TRAITS`, weights that give a score with a mean of 0 and a spread of 1."""
    shares: np.ndarray
    """Each column's share in what ratings may teach beyond the traits. They sum to 1."""

    def untaught(self, trait: str) -> Taught:
        weights = USUAL_SPREAD * SLOPE * self.heads[TRAITS.index(trait)]
        # Nothing is known of the rater's own level, which is as unsure as the essay's place.
        placing = Placing(
            USUAL_LEVEL, 1 / SLOPE, USUAL_SPREAD, USUAL_SPREAD, MEAN_OF_NORMAL * USUAL_SPREAD
        )
        state = {"baseline": USUAL_LEVEL, "weights": weights}
        return Taught(state, placing, np.empty(0), 0.0, np.empty((0, len(TRAITS))))

    def taught(
        self,
        trait: str,
        standard: np.ndarray,
        ratings: np.ndarray,
        earlier: Sequence[Rated],
        scale: Scale,
    ) -> Taught:
        """`standard` has a class's standardised rows. The state is a `baseline` and `weights`."""
        peers, rated = standard.astype(float), np.isfinite(ratings)
        middle, trust = peers.mean(axis=0), len(peers) / (len(peers) + ESSAYS_FOR_HALF_TRUST)
        # A class's own spread counts, since a teacher's scale is made for their own students.
        widths = np.sqrt(trust * (peers @ self.heads.T).var(axis=0) + 1 - trust)
        directions, profile = _directions(trait) / widths, self.heads @ middle
        odds = {trait: 1.0} | {other: x for other, x in OTHER_STARTS.items() if other != trait}
        starts = (SLOPE * np.eye(len(TRAITS)) / widths)[list(map(TRAITS.index, odds))]
        gains = self._gains(peers, trust)

        def design(profiles: np.ndarray, assignment: int, rows: np.ndarray | None) -> np.ndarray:
            levels = np.zeros((len(profiles), 2 + len(earlier)))
            levels[:, 0], levels[:, 1 + assignment] = LEVEL_SD, ASSIGNMENT_SD
            # What another assignment's words were worth says nothing of this one's.
            words = (
                np.zeros((len(profiles), len(gains))) if rows is None else (rows - middle) * gains
            )
            return np.hstack([levels, (profiles - profile) @ directions.T, words])

        profiles = standard[rated] @ self.heads.T
        known = [design(profiles, 0, standard[rated])]
        known += [design(past.profiles, at, None) for at, past in enumerate(earlier, 1)]
        every = np.vstack([profiles, *(past.profiles for past in earlier)])
        given = np.concatenate([ratings[rated], *(past.ratings for past in earlier)])
        means, chances = starts @ (every - profile).T, np.array(list(odds.values()))
        step, level = (scale.step or 0) / scale.span, given.mean()
        whole, usual = design(peers @ self.heads.T, 0, peers), _usual_spread(scale)
        found = posterior(np.vstack(known), means, chances, given - level, whole, usual, step)
        levels, turns, words = np.split(found.weights, [2 + len(earlier), -len(gains)])
        weights = (found.slopes @ starts + turns @ directions) @ self.heads + words * gains
        centre = float(level + levels[:2] @ (LEVEL_SD, ASSIGNMENT_SD))
        explained = max(float((peers @ weights).var()), FLAT)
        stretch = min(math.sqrt(1 + found.variance / explained), MOST_STRETCH)
        left_out, error = level + found.left_out[: rated.sum()], found.variance + step**2 / 12
        # Rounding both to one grid leaves their mean distance as it was.
        mean_error = MEAN_OF_NORMAL * math.sqrt(found.variance)
        return Taught(
            {"baseline": centre - float(middle @ weights), "weights": weights.astype(np.float32)},
            Placing(centre, stretch, found.spread, math.sqrt(error), mean_error),
            left_out,
            _agreement(ratings[rated], means[0, : rated.sum()], left_out),
            profiles,
        )

    def _gains(self, peers: np.ndarray, trust: float) -> np.ndarray:
        """Factors that give the class's columns their shares of a fixed variance."""
        return FEATURES_SD * np.sqrt(self.shares / (trust * peers.var(axis=0) + 1 - trust))


def _directions(trait: str) -> np.ndarray:
    """Over the traits: a change of slope, and a turn from this trait towards each other one."""
    each = np.eye(len(TRAITS))
    own = each[TRAITS.index(trait)]
    sds = np.array([[TRAIT_SDS.get(other, OTHER_TRAIT_SD)] for other in TRAITS])
    return np.vstack([SLOPE_SD * own, sds * (each - own)])


def _usual_spread(scale: Scale) -> float:
    steps = log_steps(scale.point_count) - log_steps(USUAL_POINTS)
    return USUAL_SPREAD * math.exp(STEPS_EXPONENT * steps)


def _agreement(ratings: np.ndarray, *scores: np.ndarray) -> float:
    """The better of its first order and what it has learned, which may be a teacher's own."""
    return max(correlation(ratings, own) for own in scores) if len(ratings) else 0.0
