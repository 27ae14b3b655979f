"""Learning what a wrong prompt looks like, from essays put under other source prompts.

Rated essays are nearly all on topic, so their ratings alone cannot teach it.
"""

from collections.abc import Sequence

import numpy as np

from aesfeat.corpora.corpus import Corpus, Essay, Prompt
from aesfeat.featurizers.base import Block
from aesfeat.featurizers.builtin.bert import Bert
from aesfeat.featurizers.features import Features
from aesfeat.models.base import Examples
from aesfeat.support.state import State

RAMP_QUANTILES = (0.3, 0.7)
"""Of mismatched pairs' cosines: where the whole penalty applies, and where none does."""
MOST_REAL_ESSAYS_TOUCHED = 0.03
FEWEST_MISMATCHED = 20


def text_vectors(features: Features, texts: Sequence[str]) -> Block:
    """The `bert` columns of prompts' wordings, as if they were essays."""
    essays = tuple(Essay(str(row), "", text) for row, text in enumerate(texts))
    return features.block(Bert.name, Corpus(essays, {"": Prompt("")}))


def fit_mismatch(examples: Examples, random: np.random.Generator) -> State | None:
    """The cosines between which the penalty sets in; None where there is nothing to learn from."""
    if Bert.name not in examples.blocks:
        return None
    essays, prompts, own = _directions(examples)
    if len(prompts) < 2 or len(own) < FEWEST_MISMATCHED:
        return None
    other = (own + random.integers(1, len(prompts), len(own))) % len(prompts)
    right, wrong = ((essays * prompts[rows]).sum(1) for rows in (own, other))
    return ramp(right, wrong)


def ramp(right: np.ndarray, wrong: np.ndarray) -> State | None:
    """Where the encoder tells topics apart badly, the ramp moves down, out of real essays' way."""
    low, high = np.quantile(wrong, RAMP_QUANTILES)
    start = min(high, np.quantile(right, MOST_REAL_ESSAYS_TOUCHED))
    return {"start": start, "length": high - low} if high > low else None


def mismatch(state: State | None, examples: Examples) -> np.ndarray:
    """From 0 for an essay that fits its prompt, to 1 for one as far from it as mismatched ones."""
    doubts = np.zeros(len(examples))
    if state and (worded := _worded(examples)).any():
        essays, prompts, own = _directions(examples)
        doubts[worded] = (state["start"] - (essays * prompts[own]).sum(1)) / state["length"]
    return doubts.clip(0, 1)


def _worded(examples: Examples) -> np.ndarray:
    has_text = {name: bool(prompt.text.strip()) for name, prompt in examples.corpus.prompts.items()}
    return np.array([has_text[essay.prompt] for essay in examples.corpus])


def _directions(examples: Examples) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Unit vectors of essays whose prompt has text, of those wordings, and each essay's wording."""
    features, corpus, worded = examples.features, examples.corpus, _worded(examples)
    texts = [corpus.prompts[essay.prompt].text for essay in corpus]
    number = {text: row for row, text in enumerate(sorted(filter(str.strip, set(texts))))}
    own = np.array([number[text] for text in texts if text in number], dtype=int)
    if not number:
        return own, own, own
    bert = features.selection.featurizers[Bert.name]
    assert isinstance(bert, Bert)
    layers = bert.layers(features.encoder)

    def top_layer(block: Block) -> np.ndarray:
        vectors = np.split(block.values, len(layers), axis=1)[np.argmax(layers)].astype(float)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12)

    prompts = text_vectors(features, list(number))
    return top_layer(examples.blocks[Bert.name])[worded], top_layer(prompts), own
