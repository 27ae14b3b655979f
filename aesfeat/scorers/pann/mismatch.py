"""How far an essay is from its prompt. Ratings cannot teach it: few are of such essays."""

from functools import partial

import numpy as np

from aesfeat.corpora.corpus import Corpus
from aesfeat.featurizers.encoder_vector import as_essays
from aesfeat.scorers.assignments import asks_for_a_story
from aesfeat.scorers.pann.inputs import Feed
from aesfeat.scorers.subject import despite_spelling, has_sentence_encoder, subject_vectors
from aesfeat.support.state import State
from aesfeat.text.vectors import unit_rows

RAMP_QUANTILES = (0.3, 0.7)
"""Of mismatched pairs' cosines: where the whole penalty applies, and where none does."""
MOST_REAL_ESSAYS_TOUCHED = 0.03
FEWEST_MISMATCHED = 20


def fit_mismatch(feed: Feed, random: np.random.Generator, version: int) -> State | None:
    """The cosines between which the penalty sets in, from essays put under other source prompts.

    None where there is nothing to learn from.
    """
    if not feed.vector:
        return None
    by_subject = version > 1 and has_sentence_encoder(feed.features.encoder.name)
    essays, wordings, own = _directions(feed, by_subject, feed.examples.corpus)
    if len(wordings) < 2 or (own >= 0).sum() < FEWEST_MISMATCHED:
        return None
    essays, own = essays[own >= 0], own[own >= 0]
    other = (own + random.integers(1, len(wordings), len(own))) % len(wordings)
    found = ramp(*((essays * wordings[rows]).sum(1) for rows in (own, other)))
    return found and found | {"by_subject": by_subject, "is_lenient": version > 1}


def ramp(right: np.ndarray, wrong: np.ndarray) -> State | None:
    """Where the encoder tells topics apart badly, the ramp moves down, out of real essays' way."""
    low, high = np.quantile(wrong, RAMP_QUANTILES)
    start = min(high, np.quantile(right, MOST_REAL_ESSAYS_TOUCHED))
    return {"start": start, "length": high - low} if high > low else None


def mismatches(state: State | None, feed: Feed) -> np.ndarray:
    """From 0 for an essay that fits its prompt, to 1 for one as far from it as mismatched ones."""
    corpus = feed.examples.corpus
    if not state:
        return np.zeros(len(corpus))
    measure = partial(_cosines, feed, state.get("by_subject", False))
    cosines, start = measure(corpus), state["start"]
    if state.get("is_lenient"):
        stories = {name for name, prompt in corpus.prompts.items() if asks_for_a_story(prompt)}
        start = start - state["length"] * np.array([essay.prompt in stories for essay in corpus])
        cosines = despite_spelling(cosines, cosines < start, measure, corpus)
    return ((start - cosines) / state["length"]).clip(0, 1)


def _cosines(feed: Feed, by_subject: bool, corpus: Corpus) -> np.ndarray:
    """Infinite where the prompt has no text to be far from."""
    essays, wordings, own = _directions(feed, by_subject, corpus)
    cosines = np.full(len(corpus), np.inf)
    cosines[own >= 0] = (essays[own >= 0] * wordings[own[own >= 0]]).sum(1)
    return cosines


def _directions(
    feed: Feed, by_subject: bool, corpus: Corpus
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Unit vectors of essays and of prompts' wordings; and each essay's wording, or -1."""
    vector, features = feed.vector, feed.features
    texts = [corpus.prompts[essay.prompt].text for essay in corpus]
    number = {text: row for row, text in enumerate(sorted(filter(str.strip, set(texts))))}
    own = np.array([number.get(text, -1) for text in texts])
    if not (vector and number):
        return np.empty((len(own), 0)), np.empty((0, 0)), own

    def vectors(part: Corpus) -> np.ndarray:
        if by_subject:
            return subject_vectors(part, features)
        measured = feed.examples.blocks if part is feed.examples.corpus else {}
        block = measured.get(vector.name) or features.block(vector.name, part)
        layers = vector.layers(features.encoder)
        top = np.split(block.values, len(layers), axis=1)[np.argmax(layers)]
        return unit_rows(top.astype(float))

    return vectors(corpus), vectors(as_essays(number)), own
