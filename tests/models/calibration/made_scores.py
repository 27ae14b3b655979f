"""Ratings and raw scores of known quality, in the shapes that calibration is handed."""

from dataclasses import dataclass, replace

import numpy as np

from aesfeat import Block, Corpus, Essay, Examples, Fit, Prompt, Scale, Task
from aesfeat.models.calibration import Adapt, Calibrator
from aesfeat.scorers.base import CROSS_PROMPT, WITHIN_PROMPT
from aesfeat.support.state import from_bytes, to_bytes

PERCENT = Scale(0, 100)


@dataclass(frozen=True)
class Batch:
    human: np.ndarray
    raw: np.ndarray
    scale: Scale = PERCENT
    prompt: str = "p"
    features: np.ndarray | None = None

    @property
    def examples(self):
        essays = tuple(
            Essay(f"{self.prompt}-{row}", self.prompt, f"essay {row}", float(rating))
            for row, rating in enumerate(self.human)
        )
        blocks = {} if self.features is None else {"made": Block((), self.features)}
        return Examples(
            Corpus(essays, {self.prompt: Prompt(self.prompt, scale=self.scale)}), blocks, None
        )

    def take(self, rows):
        features = None if self.features is None else self.features[rows]
        return replace(self, human=self.human[rows], raw=self.raw[rows], features=features)


def draw(seed, count, *, mean=50, spread=10, r=0.8, bias=0, scale=PERCENT, prompt="p"):
    """Raw scores are what least squares would give, `r` times as spread, and off by `bias`."""
    seen, unseen = np.random.default_rng(seed).standard_normal((2, count))
    human = scale.snap(mean + spread * (r * seen + np.sqrt(1 - r**2) * unseen))
    return Batch(human, mean + bias + spread * r * seen, scale, prompt, np.c_[seen, unseen])


def fit_within(held_out, train=None, **settings):
    train = train or held_out.take(slice(0))
    return _fit([train], [held_out], WITHIN_PROMPT, Calibrator(**settings))


def fit_across(held_out, others=(), **settings):
    train = list(others) or [held_out[0].take(slice(0))]
    return _fit(train, held_out, CROSS_PROMPT, Calibrator(**settings))


def _fit(train, held_out, protocol, step):
    def joined(batches):
        first, *rest = (replace(batch, features=None).examples for batch in batches)
        return sum(rest, first)

    tune, raw = joined(held_out), np.concatenate([batch.raw for batch in held_out])
    state = step.fit(Fit({}, tune, raw), Task(joined(train), tune, protocol, 0))
    return from_bytes(to_bytes(state))


def place(state, batch, adapt="none", anchors=(), losses=0.0, step=Calibrator):
    shown, rows = np.full(len(batch.human), np.nan), np.array(anchors, dtype=int)
    shown[rows] = batch.human[rows]
    hidden = replace(batch.examples, corpus=batch.examples.corpus.without_ratings())
    return step().place(state, hidden, batch.raw - losses, Adapt.parse(adapt), shown, losses)


def coverage(placed, batch):
    return np.mean((placed.low <= batch.human) & (batch.human <= placed.high))
