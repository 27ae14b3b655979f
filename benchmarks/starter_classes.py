"""Classes drawn from essays that are already measured, and marked with the starter and without."""

from dataclasses import dataclass, replace

import numpy as np

from aesfeat import Examples, Scale, Task
from aesfeat.models.calibration import Adapt, Calibrator
from aesfeat.models.calibration.anchors import even_picks
from aesfeat.models.calibration.taught import placed
from aesfeat.models.outlook import contradicts
from aesfeat.scorers.base import WITHIN_PROMPT
from aesfeat.scorers.pretrained import Rated
from aesfeat.scorers.starter import arguing, is_a_class_of_arguments, standard
from aesfeat.scorers.starter.prior import Prior, nearest_trait
from aesfeat.scorers.svr import Svr
from aesfeat.stats.agreement import qwk


@dataclass(frozen=True)
class Pool:
    """One prompt's essays, and a starter that has not seen the prompt."""

    prior: Prior
    rows: np.ndarray
    human: np.ndarray
    scale: Scale
    argues: np.ndarray
    examples: Examples

    @classmethod
    def of(cls, weights, examples):
        (prompt,), prior = examples.corpus.prompts.values(), Prior(**weights["prior"])
        rows, human = standard(weights["scaling"], examples.blocks), examples.corpus.human
        return cls(prior, rows, human, prompt.scale, arguing(examples), examples)

    def trait(self, rows=slice(None)):
        return nearest_trait("score", is_argument=is_a_class_of_arguments(self.argues[rows]))

    def levels(self, rows=slice(None), trait=None):
        return self.rows[rows] @ self.prior.untaught(trait or self.trait(rows)).state["weights"]

    def classes(self, size, count, classes):
        """The rows of each class, and which of them are picked to be rated."""
        for seed in range(classes):
            rows = np.random.default_rng([size, seed]).permutation(len(self.rows))[:size]
            picks = even_picks(self.levels(rows), np.zeros(len(rows), bool), count)
            yield rows, np.isin(range(len(rows)), picks)

    def with_starter(self, rows, rated, earlier=()):
        """A row for each unrated essay: its rating, mark, interval, error to expect, and hold."""
        ratings = np.where(rated, self.scale.to_unit(self.human[rows]), np.nan)
        found = self.prior.untaught(trait := self.trait(rows))
        if rated.any() or earlier:
            found = self.prior.taught(trait, self.rows[rows], ratings, earlier, self.scale)
        raw = found.state["baseline"] + self.rows[rows[~rated]] @ found.state["weights"]
        marks = placed(found.placing, self.scale, raw)
        own = found.placing.mean_error * self.scale.span, contradicts(found.agreement, rated.sum())
        columns = self.human[rows[~rated]], self.scale.snap(marks.calibrated), marks.low, marks.high
        return np.column_stack([*columns, np.tile(own, (len(raw), 1))])

    def with_svr(self, rows, rated):
        """The default scorer and its calibration, from the same ratings alone."""
        known, rest = (self.examples.take(rows[own]) for own in (rated, ~rated))
        tunes = np.arange(len(known)) % 5 == 0
        parts = (known.take(np.flatnonzero(own)) for own in (~tunes, tunes))
        task = Task(*parts, WITHIN_PROMPT, 0)
        fit, calibrator = Svr().fit(task), Calibrator()
        raw, hidden = Svr().predict(fit.state, rest), np.full(len(rest), np.nan)
        marks = calibrator.place(calibrator.fit(fit, task), rest, raw, Adapt(), hidden)
        return np.column_stack([rest.corpus.human, self.scale.snap(marks.calibrated)])

    def lesson(self, rows, rated):
        own = rows[rated]
        return Rated(self.rows[own] @ self.prior.heads.T, self.scale.to_unit(self.human[own]))

    def in_percent(self):
        """As a teacher might give them: 75 on average, 8 for a standard deviation, and uneven."""
        uneven = self.human + np.random.default_rng(0).uniform(-0.5, 0.5, len(self.human))
        percent = Scale(0, 100)
        human = percent.snap(75 + 8 * (uneven - uneven.mean()) / uneven.std())
        return replace(self, human=human, scale=percent)


def figures(marked):
    """From the rows of one prompt's classes, pooled."""
    human, marks, low, high, expected, held = np.vstack(marked).T
    return {
        "QWK": qwk(human, marks),
        "level": (marks - human).mean() / human.std(),
        "spread": marks.std() / human.std(),
        "covered": np.mean((low <= human) & (human <= high)),
        "error": np.abs(marks - human).mean(),
        "error stated": expected.mean(),
        "error of the mean": np.abs(human - human.mean()).mean(),
        "contradicted": held.mean(),
    }


def in_classes(pool, size, count, classes):
    return figures([pool.with_starter(*own) for own in pool.classes(size, count, classes)])


def shorter_and_better(pool, words):
    """For each pair whose better essay is a fifth or more shorter, whether it is ranked so."""
    pairs = (pool.human[:, None] > pool.human) & (words[:, None] <= 0.8 * words)
    return (pool.levels()[:, None] > pool.levels())[pairs]
