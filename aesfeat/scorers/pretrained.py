"""The contract of a scorer that ships fitted, and that a few ratings adapt to one teacher."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from aesfeat.corpora.corpus import Prompt
from aesfeat.scorers.base import CROSS_PROMPT, Examples, Scorer
from aesfeat.support.messages import AesfeatError, command, option
from aesfeat.support.state import State


@dataclass(frozen=True)
class Rated:
    """The rated essays of an earlier assignment on the same rubric."""

    profiles: np.ndarray
    """A row for each, from `Taught.profiles`."""
    ratings: np.ndarray
    """On the unit scale."""


@dataclass(frozen=True)
class Placing:
    """How raw scores become marks, all on the unit scale."""

    centre: float
    stretch: float
    """About `centre`, to the spread of the ratings."""
    spread: float
    error: float
    """The standard deviation of a rating about its raw score."""
    mean_error: float
    """How far a mark will be from the rating, on average."""


@dataclass(frozen=True)
class Taught:
    state: State
    """For `predict`."""
    placing: Placing
    left_out: np.ndarray
    """Each rated essay's raw score without its own rating, on the unit scale."""
    agreement: float
    """The correlation of the ratings with scores that were made without them."""
    profiles: np.ndarray
    """For each rated essay, a few numbers from which its text cannot be rebuilt."""
    goes_by_class: bool = False
    """Whether, with no ratings, the essays showed another kind of task than its wording does."""


class Pretrained(Scorer):
    """Its name serves wherever a saved model's folder does."""

    default_protocol = CROSS_PROMPT
    terms: ClassVar[str] = ""
    """What it was fitted on, and under which licence, for the card of each model that it saves."""

    def shipped(self) -> State:
        """`weights` for `teach`, and their `key`; the states of `credit` and `screen`; and the
        name of the `encoder` that they were fitted on, with a hash of its `encoder_weights`."""
        raise NotImplementedError

    def teach(
        self,
        weights: State,
        target: str,
        prompt: Prompt,
        examples: Examples | None,
        ratings: np.ndarray,
        earlier: Sequence[Rated],
    ) -> Taught:
        """For one prompt's class. `ratings` are on the unit scale, with NaN for the unrated.

        There are no `examples` where nothing but the prompt may be used.
        """
        raise NotImplementedError

    @classmethod
    def already_fitted(cls) -> AesfeatError:
        return AesfeatError(
            f"{cls.name} is already fitted, so it cannot be trained or cross-validated.",
            f"To adapt it to your ratings, use {command(f'score --model {cls.name}')} with "
            f"{option('labels', 'SHEET')}. That run's folder then serves as a model.",
        )
