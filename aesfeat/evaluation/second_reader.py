"""The machine as second reader: which ratings to have checked, and what checking them buys."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from aesfeat.evaluation.results import Evaluated, Results
from aesfeat.models.scores import with_none
from aesfeat.stats.agreement import mean
from aesfeat.stats.rereading import FEWEST_PAIRS, Rereading

THRESHOLDS = (2.0, 1.5, 1.0, 0.75, 0.5)
ADVISED = 1.0
MOST_STEPS = 8
"""Gaps are counted in one reader's steps, or on a finer scale in eighths of it."""


@dataclass(frozen=True, slots=True)
class Doubt:
    """A rating that the machine's score is far from."""

    id: str
    prompt: str
    human: float
    score: float
    unrounded: float
    gap: float
    """In steps."""

    @property
    def is_advised(self) -> bool:
        return self.gap >= ADVISED


@dataclass(frozen=True)
class SecondReading:
    essays: tuple[Doubt, ...]
    """Worst first, down to the lowest threshold. None has a second rating or an override."""
    summary: dict[str, Any]
    """`second_reader` in `metrics.json`."""


def second_reading(results: Results) -> SecondReading:
    """Takes each essay's rating, or its first where it has two, as that of a single reader."""
    evaluated = Evaluated.of(results)
    sample, gaps, prompts = evaluated.sample, np.zeros(len(evaluated.rows)), []
    for name, rows in evaluated.by_prompt.items():
        rows = rows[np.isfinite(sample.first[rows])]
        first, machine = sample.first[rows], sample.unrounded[rows]
        least_step = results.corpus.prompts[name].known_scale.span / MOST_STEPS
        gaps[rows] = np.abs(first - machine) / np.fmax(sample.rater_step[rows], least_step)
        if len(rows) >= FEWEST_PAIRS and np.ptp(first) > 0:
            prompts.append((rows, Rereading.of(first, machine, sample.second[rows])))
    gaps, scores = gaps.round(4), [results.scores[row] for row in evaluated.rows]
    waiting = np.isnan(sample.second) & ~np.isin([s.id for s in scores], list(results.overrides))

    def policy(threshold: float | None) -> dict[str, Any]:
        read = gaps >= (threshold or np.inf)
        outcomes = np.array([own.outcome(read[rows]) for rows, own in prompts]).reshape(-1, 2)
        share, qwk, found = with_none(np.array([mean(read), *mean(outcomes.T)]))
        cost = {"essays": int(read.sum()), "share": share, "waiting": int(np.sum(read & waiting))}
        return {"threshold": threshold, **cost, "qwk": qwk, "disagreement_found": found}

    numbers = np.column_stack([sample.first, sample.score, sample.unrounded, gaps]).tolist()
    listed = (at for at in np.argsort(-gaps, kind="stable") if gaps[at] >= THRESHOLDS[-1])
    doubts = (Doubt(scores[at].id, scores[at].prompt, *numbers[at]) for at in listed if waiting[at])
    summary = {
        "n": len(gaps),
        "basis": min((own.basis for _, own in prompts), default=None),
        "advised": policy(ADVISED),
        "thresholds": list(map(policy, (None, *THRESHOLDS))),
    }
    return SecondReading(tuple(doubts), summary)
