"""The few essays that the report quotes."""

from dataclasses import dataclass
from itertools import chain, islice, zip_longest

import numpy as np

from aesfeat.corpora.corpus import Essay
from aesfeat.evaluation.results import Evaluated, Results
from aesfeat.models.scores import Score
from aesfeat.stats.agreement import TOLERANCE

MOST_FLAGGED = 20
MOST_DISAGREEMENTS = 12
FLAG_MEANINGS = {
    "empty": "There is no text, so there is no score.",
    "too-short": "Too few words to judge.",
    "off-topic": "Has little to do with the prompt.",
    "copies-prompt": "Much of it is copied from the prompt or the reading passage.",
    "repeated-text": "Repeats its own text.",
    "scrambled": "The words are not in a natural order.",
    "gibberish": "Much of it is not words.",
    "not-english": "Does not seem to be English.",
    "unusual": "Far from every essay that the model learned from.",
}

Example = tuple[Essay, Score]


@dataclass(frozen=True)
class Flagged:
    counts: dict[str, int]
    """Essays with each flag, the commonest first."""
    examples: list[Example]


def flagged(results: Results) -> Flagged:
    """Examples take turns by flag, so that a common flag doesn't hide a rare one."""
    rows: dict[str, list[int]] = {}
    for row, score in enumerate(results.scores):
        for name in dict.fromkeys(flag.name for flag in score.warnings):
            rows.setdefault(name, []).append(row)
    rows = dict(sorted(rows.items(), key=lambda item: -len(item[1])))
    turns = chain.from_iterable(islice(zip_longest(*rows.values()), MOST_FLAGGED))
    chosen = list(dict.fromkeys(row for row in turns if row is not None))[:MOST_FLAGGED]
    return Flagged(
        {name: len(found) for name, found in rows.items()},
        [(results.corpus.essays[row], results.scores[row]) for row in chosen],
    )


def disagreements(results: Results, evaluated: Evaluated) -> list[Example]:
    """Ranked by the gap as a share of the scale, so that wide scales don't fill the list."""
    sample = evaluated.sample
    spans = np.ones(len(sample))
    for prompt, rows in evaluated.by_prompt.items():
        spans[rows] = results.corpus.prompts[prompt].known_scale.span
    gaps = np.abs(sample.score - sample.human) / spans
    order = np.lexsort((-np.abs(sample.unrounded - sample.human) / spans, -gaps))
    chosen = evaluated.rows[order[gaps[order] > TOLERANCE][:MOST_DISAGREEMENTS]]
    return [(results.corpus.essays[row], results.scores[row]) for row in chosen]
