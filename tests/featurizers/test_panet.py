import math

import numpy as np
import pytest

from aesfeat.featurizers.prompt_match import soft_term_frequencies
from aesfeat.text.encoder import Encoder
from tests.featurizers.small_corpora import corpus_of, named_rows


def panet_row(encoder, prompt, text, **settings):
    return named_rows(corpus_of(prompt, text), "panet", settings, encoder=encoder)[0]


def test_soft_term_frequencies_by_hand():
    vectors = np.array([[2.0, 0], [0, 3], [0.8, 0.6]])
    (sums,) = soft_term_frequencies(vectors, np.array([0]), [[0, 0, 1, 2]])
    # The cosines are 1, 1, 0 and 0.8; the kernels lie at -1, -5/7, ..., 1.
    assert sums[0, 7] == pytest.approx(2 + math.exp(-2), rel=1e-4)
    assert sums[0, 3] == pytest.approx(math.exp(-50 / 49), rel=1e-4)
    assert sums[0, 0] == pytest.approx(0, abs=1e-12)


def test_the_paper_s_columns_equal_appendix_a_cell_by_cell(tiny_encoder):
    prompt, text = "the cat and the dog", "my cat sat on the mat because the dog can read"
    encoder = Encoder(tiny_encoder)
    left, right = (encoder.word_vectors[encoder.token_ids(words)] for words in (prompt, text))
    matrix = np.array([[p @ e / math.sqrt((p @ p) * (e @ e)) for e in right] for p in left])
    row = panet_row(tiny_encoder, prompt, text, normalize=False)
    for mean in np.linspace(-1, 1, 8):
        soft = np.exp(-((matrix - mean) ** 2) / (2 * 0.1**2)).sum(1)
        found = [row[f"{pooling}_cosine{mean:+.2f}"] for pooling in ("mean", "min", "max")]
        assert found == pytest.approx([soft.mean(), soft.min(), soft.max()], rel=1e-3, abs=1e-6)


def test_pasting_an_essay_twice_doubles_only_the_raw_sums(tiny_encoder):
    text = "the cat sat on the mat "
    once, twice = (panet_row(tiny_encoder, "a cat", text * n) for n in (1, 2))
    assert twice == pytest.approx(once, abs=0.011)
    once, twice = (panet_row(tiny_encoder, "a cat", text * n, normalize=False) for n in (1, 2))
    assert twice["max_cosine+1.00"] == pytest.approx(2 * once["max_cosine+1.00"])
    logged = panet_row(tiny_encoder, "a cat", text * 2, normalize="log")
    assert logged["max_cosine+1.00"] == pytest.approx(math.log1p(twice["max_cosine+1.00"]))


@pytest.mark.parametrize("seed", range(3))
def test_an_essay_s_sums_are_the_same_bits_in_any_batch(seed):
    random = np.random.default_rng(seed)
    vectors, prompt = random.normal(size=(900, 48)), random.permutation(900)[:70]
    essays = [random.integers(900, size=random.integers(200)).tolist() for _ in range(12)]
    together = soft_term_frequencies(vectors, prompt, essays)
    for essay, row in zip(essays, together, strict=True):
        assert np.array_equal(soft_term_frequencies(vectors, prompt, [essay])[0], row)


def test_texts_that_the_tokenizer_empties_match_nothing(tiny_encoder):
    assert set(panet_row(tiny_encoder, "\u200b", "\u200b").values()) == {0}
