"""Scorers' inputs made straight from matrices, with no text behind them."""

import numpy as np

from aesfeat import Block, Corpus, Essay, Examples, Featurizer, Prompt, Scale, Task, Workspace
from aesfeat.featurizers.features import Features
from aesfeat.featurizers.selection import Selection
from aesfeat.scorers.base import WITHIN_PROMPT
from aesfeat.text.encoder import Encoder


def examples(ratings, scale=None, prompt="p", **matrices):
    essays = tuple(
        Essay(f"{prompt}{i}", prompt, f"essay {i}", float(r)) for i, r in enumerate(ratings)
    )
    corpus = Corpus(essays, {prompt: Prompt(prompt, scale=scale or Scale(-20, 20, None))})
    selection = Selection.of(
        list(matrices), lambda name: type("Made", (Featurizer,), {"name": name})()
    )
    blocks = {
        name: Block([str(c) for c in range(values.shape[1])], values.astype(np.float32))
        for name, values in matrices.items()
    }
    return Examples(corpus, blocks, Features(selection, Encoder(), Workspace()))


def task(made, train, tune=None):
    rows = np.arange(len(made))
    end = len(made) if tune is None else train + tune
    return Task(made.take(rows[:train]), made.take(rows[train:end]), WITHIN_PROMPT, seed=0)
