"""What the essays of each training prompt were like, in a few means and spreads."""

from typing import NamedTuple

import numpy as np

from aesfeat.corpora.corpus import Corpus
from aesfeat.models.flags.limits import LEAST_SPREAD
from aesfeat.models.flags.measures import PROFILE, FlagMeasures
from aesfeat.models.flags.pieces import KINDS
from aesfeat.models.flags.topic import fit_topic, topic_similarity
from aesfeat.support.state import State

FEWEST_ESSAYS = 10
LEAST_SPREADS = dict(zip(PROFILE, LEAST_SPREAD.tolist(), strict=True)) | {
    "unknown": 0.06,
    "repeated": 0.07,
    "sentence_length": 0.3,
    "topic": 0.03,
}


class Usual(NamedTuple):
    """The range of one measure's means over the prompts in question, and its spread within one."""

    low: float
    high: float
    spread: float
    essays: float


def measured(measures: FlagMeasures) -> dict[str, np.ndarray]:
    """Roots and logarithms make each nearly normal."""
    values, edge = measures.values, KINDS.index("<edge>") * len(KINDS)
    stops = np.asarray(measures.pairs[:, edge : edge + len(KINDS)].sum(axis=1)).ravel()
    return {
        **{name: values[name] for name in PROFILE},
        **{name: np.sqrt(values[name]) for name in ("unknown", "repeated")},
        "sentence_length": np.log((values["words"] + 1) / (stops + 1)),
    }


def fit_populations(corpus: Corpus, measures: FlagMeasures) -> State:
    """By prompt. Topic words are kept as hashes, so nothing that anyone wrote is stored."""
    state, values = {}, measured(measures)
    for prompt, rows in corpus.rows_by_prompt().items():
        if len(rows) >= FEWEST_ESSAYS:
            # Half of the essays give the words, so that the others meet them as new essays will.
            words = fit_topic(measures.topics[rows[::2]])
            own = {name: column[rows] for name, column in values.items()}
            own["topic"] = topic_similarity(words, measures.topics[rows[1::2]])
            usual = {
                name: Usual(x.mean(), x.mean(), max(x.std(ddof=1), LEAST_SPREADS[name]), len(x))
                for name, x in own.items()
            }
            state[prompt] = {"topic_words": words, "usual": usual}
    return state
