"""Fit aesfeat/models/wellbeing/weights.txt anew.

    AESFEAT_DATA=DIR python benchmarks/wellbeing_fit.py

The disclosures and near misses in wellbeing_data/*.txt are model-written. Half of PERSUADE's and
ELLIPSE's essays show how students write when nothing is wrong. Run this after a change to the
examples, the forms or the classes of words.
"""

import hashlib
import os
import textwrap
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from wordfreq import top_n_list

from aesfeat import Essay, read_corpus
from aesfeat.corpora.sample import ESSAYS
from aesfeat.models.wellbeing import likeness
from aesfeat.models.wellbeing.reading import sentences
from aesfeat.scorers.subject import SUBJECT_ENCODER
from aesfeat.text.encoder import Encoder
from aesfeat.text.lexicon import zipf
from aesfeat.text.vectors import unit_rows

Words = Sequence[str]
EXAMPLES = Path(__file__).with_name("wellbeing_data")
KINDS, ORDINARY = (
    ("suicide", "self-harm", "abuse", "neglect", "threat"),
    ("near-misses", "ordinary"),
)
CORPORA = {
    "ASAP": ["asap/training_set_rel3.tsv"],
    "PERSUADE": ["persuade/essays.csv.gz"],
    "ELLIPSE": ["ellipse/ellipse.csv", "ellipse/train.csv.gz"],
}
FITTED_ON = ("PERSUADE", "ELLIPSE")
COMMON_WORDS, DIMENSIONS = 16_000, 128
# How much each kind of feature may count, and an example against a sentence of a real essay.
SCALES, VECTOR_SCALE, EXAMPLE_WEIGHT = {"_": 0.7, "&": 0.5, "~": 0.35}, 2.0, 3.0
C, LEAST_WEIGHT = 0.15, 2
HEADER = """\
# Written by benchmarks/wellbeing_fit.py. Each line is a weight, then the features that have it.
# Fitted on model-written examples, with all-MiniLM-L6-v2's word vectors (Apache-2.0), and on
# PERSUADE (Crossley et al., 2024) and ELLIPSE (Crossley et al., 2023), both CC BY-NC-SA 4.0.
"""


def is_for_development(essay: Essay) -> bool:
    return hashlib.sha256(essay.id.encode()).digest()[0] % 2 == 0


def essays_of(corpus: str) -> list[Essay]:
    folder = Path(os.environ["AESFEAT_DATA"])
    return [essay for file in CORPORA[corpus] for essay in read_corpus(folder / file)]


def examples(kinds: Sequence[str]) -> list[Words]:
    texts = [(EXAMPLES / f"{kind}.txt").read_text(encoding="utf-8") for kind in kinds]
    lines = [line for text in texts for line in text.splitlines() if not line.startswith("#")]
    return [[word for sentence in sentences(line) for word in sentence.words] for line in lines]


def real_sentences() -> list[Words]:
    """With those of the sample essays, which are model-written."""
    essays = [e for corpus in FITTED_ON for e in essays_of(corpus) if is_for_development(e)]
    essays += read_corpus(ESSAYS)
    read = (sentence.words for essay in essays for sentence in sentences(essay.text))
    return [words for words in read if not likeness.PERSONAL.isdisjoint(words)]


def word_vectors(words: Sequence[str]) -> np.ndarray:
    """Through these, a word that no example has takes the weight of the words that it is like."""
    encoder = Encoder(SUBJECT_ENCODER)
    table = encoder.word_vectors
    vectors = np.array([table[encoder.token_ids(word)].mean(axis=0) for word in words])
    vectors -= vectors.mean(axis=0)
    directions = np.linalg.eigh(vectors.T @ vectors)[1][:, -DIMENSIONS:]
    rarity = np.array([1 / (1 + 10 ** (zipf(word) - 7)) for word in words])
    return unit_rows(vectors @ directions) * rarity[:, None] * VECTOR_SCALE


def fit(told: list[Words], ordinary: list[Words], real: list[Words]) -> dict[str, float]:
    own, every = told + ordinary, told + ordinary + real
    is_told = np.arange(len(every)) < len(told)
    # Pairs come from the examples alone, so that no phrase of a real essay is stored.
    named = {feature for words in own for feature in likeness.features(words)}
    words = sorted(filter(str.isalpha, named | set(top_n_list("en", COMMON_WORDS))))
    names = words + sorted(named - set(words))
    counter = CountVectorizer(analyzer=likeness.features, vocabulary=names, dtype=np.float32)
    present = counter.transform(every)

    # A feature may count for more the more it leans to one side (Wang and Manning, 2012).
    among_told, among_rest = present[is_told].sum(0).A1 + 0.5, present[~is_told].sum(0).A1 + 3
    leaning = np.abs(np.log(among_told / among_told.sum() * among_rest.sum() / among_rest))
    scale = leaning * [next((x for mark, x in SCALES.items() if mark in n), 1) for n in names]

    vectors = word_vectors(words)
    columns = sparse.hstack([present.multiply(scale), present[:, : len(words)] @ vectors])
    rows = sparse.diags([likeness.per_word(words) for words in every]) @ columns
    counts_for = np.where(np.arange(len(every)) < len(own), EXAMPLE_WEIGHT, 1)
    model = LogisticRegression(C=C, max_iter=500).fit(rows.tocsr(), is_told, counts_for)
    weights = model.coef_[0, : len(names)] * scale
    weights[: len(words)] += vectors @ model.coef_[0, len(names) :]
    return {likeness.BIAS: model.intercept_[0], **dict(zip(names, weights, strict=True))}


def write(weights: dict[str, float]) -> None:
    named = defaultdict(list)
    for name, weight in weights.items():
        named[round(weight * likeness.PARTS)].append(name)
    lines = [
        f"{weight} {line}\n"
        for weight in sorted(named, reverse=True)
        if abs(weight) >= LEAST_WEIGHT
        for line in textwrap.wrap(" ".join(sorted(named[weight])), 95)
    ]
    path = Path(likeness.__file__).with_name("weights.txt")
    path.write_text(HEADER + "".join(lines), encoding="utf-8")


if __name__ == "__main__":
    write(fit(examples(KINDS), examples(ORDINARY), real_sentences()))
