"""Ratings and scores, prompt by prompt, with each scale mapped to [0, 1]."""

from dataclasses import dataclass

import numpy as np

from aesfeat.corpora.corpus import Corpus
from aesfeat.corpora.scale import Scale

FLAT = 1e-9
"""A spread below this, on the unit scale, is rounding error."""


@dataclass(frozen=True)
class Rated:
    """One prompt's ratings."""

    prompt: str
    scale: Scale
    human: np.ndarray

    def __len__(self) -> int:
        return len(self.human)


@dataclass(frozen=True)
class Scored(Rated):
    """With raw scores that were made without those ratings."""

    raw: np.ndarray


@dataclass(frozen=True)
class Estimates:
    calibrated: np.ndarray
    """Scores with the spread of the ratings."""
    expected: np.ndarray
    """Scores with the least squared error, which intervals are centred on."""


def rated_prompts(*corpora: Corpus) -> list[Rated]:
    prompts = {name: prompt for corpus in corpora for name, prompt in corpus.prompts.items()}
    joined = Corpus(tuple(essay for corpus in corpora for essay in corpus), prompts)
    scales = {name: prompt.known_scale for name, prompt in prompts.items()}
    return [
        Rated(name, scales[name], scales[name].to_unit(part.human))
        for name, part in joined.by_prompt().items()
    ]


def scored_prompts(corpus: Corpus, raw: np.ndarray) -> list[Scored]:
    rows = corpus.rows_by_prompt()
    return [
        Scored(part.prompt, part.scale, part.human, part.scale.to_unit(raw[rows[part.prompt]]))
        for part in rated_prompts(corpus)
    ]


def standardised(values: np.ndarray) -> np.ndarray:
    """Mean 0 and spread 1, or all 0 where the values do not vary."""
    spread = values.std()
    return (values - values.mean()) / spread if spread > FLAT else np.zeros(len(values))


def correlation(first: np.ndarray, second: np.ndarray) -> float:
    """Pearson's r, and 0 where either side is constant."""
    return float(np.mean(standardised(first) * standardised(second)))
