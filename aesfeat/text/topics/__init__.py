"""LDA topic models: gensim learns them, and a few arrays are all that measuring needs."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from aesfeat.support.state import State
from aesfeat.text.vectors import Words

# MALLET's priors, which Persing and Ng used.
ALPHA_SUM, BETA = 50.0, 0.01
MOST_WORDS = 5_000
TOP_WORDS = 10
# With gensim's default of 2,000, most of many topics die in the first update.
ESSAYS_AN_UPDATE = 128
ITERATIONS = 50
SETTLED_WITHIN = 1e-3
NEGLIGIBLE = 1e-12


# gensim's small float32 products now and then warn of invalid values while giving finite ones.
# A real NaN would reach the mixtures, which are checked.
@np.errstate(invalid="ignore")
def learn_topics(essays: Sequence[Words], topics: int, passes: int, seed: int) -> State:
    from gensim.models import LdaModel

    words = _vocabulary(essays)
    if not words:
        nothing = np.zeros((0, topics), dtype=np.float32)
        return {"words": [], "weights": nothing, "top_words": [[] for _ in range(topics)]}
    ids = {word: number for number, word in enumerate(words)}
    model = LdaModel(
        [sorted(Counter(ids[word] for word in essay if word in ids).items()) for essay in essays],
        num_topics=topics,
        id2word=dict(enumerate(words)),
        alpha=ALPHA_SUM / topics,
        eta=BETA,
        passes=passes,
        chunksize=ESSAYS_AN_UPDATE,
        iterations=ITERATIONS,
        eval_every=None,
        random_state=seed % 2**32,
        dtype=np.float32,
    )
    # Only a word's relative weights matter, and at this scale none is slow or lost in float32.
    logs = model.state.get_Elogbeta().T.astype(float)
    weights = np.exp(logs - logs.max(axis=1, keepdims=True))
    top = np.argsort(-model.get_topics(), axis=1, kind="stable")[:, :TOP_WORDS]
    return {
        "words": words,
        "weights": np.where(weights < NEGLIGIBLE, 0, weights).astype(np.float32, order="C"),
        "top_words": [[words[number] for number in topic] for topic in top],
    }


def _vocabulary(essays: Sequence[Words]) -> list[str]:
    """The words that most essays use. One that only one essay uses can link nothing."""
    users = Counter(word for essay in essays for word in set(essay))
    ranked = sorted(users, key=lambda word: (-users[word], word))
    return ([word for word in ranked if users[word] > 1] or ranked)[:MOST_WORDS]


def mixtures(model: State, essays: Sequence[Words]) -> np.ndarray:
    """The share of each essay's known words that each topic accounts for; zeros if it has none."""
    ids = {word: number for number, word in enumerate(model["words"])}
    shares = np.zeros((len(essays), model["weights"].shape[1]), dtype=np.float32)
    for row, essay in enumerate(essays):
        if counts := Counter(ids[word] for word in essay if word in ids):
            weights = model["weights"][list(counts)].astype(float)
            shares[row] = _mixture(weights, np.array(list(counts.values()), dtype=float))
    return shares


def _mixture(weights: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Variational inference from an even start, where gensim's starts at random.

    The prior is left out of the result, or short essays would all look evenly mixed.
    """
    from scipy.special import digamma

    topics = weights.shape[1]
    assigned = np.full(topics, counts.sum() / topics)
    for _ in range(ITERATIONS):
        pull = np.exp(digamma(assigned + ALPHA_SUM / topics))
        previous, assigned = assigned, pull * ((counts / (weights @ pull)) @ weights)
        if np.abs(assigned - previous).sum() < SETTLED_WITHIN * counts.sum():
            break
    return assigned / counts.sum()
