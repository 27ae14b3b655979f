"""Essays that spell out their own features, so that a study is quick and its outcome known."""

import numpy as np
from scipy import sparse

from aesfeat import Corpus, Essay, Featurizer, Prompt, Recipe, Scale

SCALES = {"a": Scale(0, 4), "b": Scale(2, 12)}


def essays(count=40, scales=SCALES):
    rng, made = np.random.default_rng(0), []
    for prompt, scale in scales.items():
        for row, values in enumerate(rng.normal(size=(count, 3))):
            rating = scale.snap(scale.from_unit(0.5 + values @ [0.2, 0.1, 0] + rng.normal(0, 0.03)))
            text = " ".join(f"{value:.4f}" for value in values)
            made.append(Essay(f"{prompt}-{row}", prompt, text, float(rating)))
    prompts = {name: Prompt(name, "Write three numbers.", scale=s) for name, s in scales.items()}
    return Corpus(tuple(made), prompts, "rating")


class Strong(Featurizer):
    name, position = "strong", 0

    def columns(self, batch, state):
        return [self.name]

    def measure(self, batch, state):
        return [[float(text.split()[self.position])] for text in batch.texts]


class Weak(Strong):
    name, position = "weak", 1


class Noise(Strong):
    """Like `ngrams`, it is sparse, learns from ratings and is not cached."""

    name, position = "noise", 2
    learns_from, per_prompt, cached = "ratings", True, False

    def fit(self, batch):
        return {"mean": float(batch.corpus.human.mean()), "essays": batch.corpus.ids}

    def measure(self, batch, state):
        return sparse.csr_matrix(np.array(super().measure(batch, state)) / state["mean"])


def recipe(features="noise,strong,weak", *, plugins=(), protocol=None, **svr):
    return Recipe(
        features=features.split(","),
        protocol=protocol,
        plugins=(Strong, Weak, Noise, *plugins),
        settings={"svr": {"c": (0.1, 1.0), **svr}},
    )
