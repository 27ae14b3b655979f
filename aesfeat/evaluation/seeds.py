"""Averaging runs that differ only in their seed."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from aesfeat.corpora.scale import Scale
from aesfeat.evaluation.results import Results
from aesfeat.models.scores import Score
from aesfeat.models.scoring import DECIMALS


def averaged(runs: Sequence[Results]) -> Results:
    """The runs' mean scores, with each run kept so that its own figures can be given."""
    first = runs[0]
    if len(runs) == 1:
        return first
    scores = [
        _mean_score(rows, first.corpus.prompts[rows[0].prompt].known_scale)
        for rows in zip(*(run.scores for run in runs), strict=True)
    ]
    return replace(first, scores=tuple(scores), runs=tuple(runs))


def _mean_score(rows: Sequence[Score], scale: Scale) -> Score:
    if rows[0].score is None:
        return rows[0]
    numbers = np.array([(row.raw_score, row.calibrated, row.low, row.high) for row in rows])
    raw, calibrated, low, high = numbers.mean(axis=0).round(DECIMALS).tolist()
    score, low, high = scale.snap([calibrated, low, high]).tolist()
    low, high = min(low, score), max(high, score)
    return replace(rows[0], score=score, raw_score=raw, calibrated=calibrated, low=low, high=high)
