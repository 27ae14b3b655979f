import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from aesfeat import AesfeatError, Corpus, Essay, Prompt, Scale
from aesfeat.featurizers.builtin.ngrams import information_gain
from aesfeat.text.analysis import analyse
from aesfeat.text.grams import GramCounts, GramIndex, Symbols
from tests.featurizers.small_corpora import block_of


def block(name, texts, ratings=None, **settings):
    rated = zip(texts, ratings or [1] * len(texts), strict=True)
    essays = tuple(Essay(str(n), "p", text, rating) for n, (text, rating) in enumerate(rated))
    return block_of(Corpus(essays, {"p": Prompt("p", scale=Scale(0, 9, 1))}), name, settings)


def symbols(texts):
    values = [ord(letter) for text in texts for letter in f"{text}\0"]
    return Symbols.of(np.array(values), list(map(len, texts)))


def test_information_gain_is_mutual_information():
    from sklearn.feature_selection import mutual_info_classif

    rng = np.random.default_rng(0)
    presence = rng.random((40, 60)) < np.linspace(0, 1, 40)[:, None]
    classes = rng.integers(0, 4, 60)
    expected = mutual_info_classif(presence.T, classes, discrete_features=True)
    found = information_gain(sparse.csr_matrix(presence, dtype="f4"), classes)
    assert found == pytest.approx(expected, abs=1e-12)


def test_the_ngram_that_tells_ratings_apart_comes_first():
    texts = ["Dogs bite men", "a dog bites", "bite a dog", "men bite dogs"]
    found = block("ngrams", texts, [5, 5, 1, 1], size=1)
    assert list(found.columns) == ["dog bite"]
    assert found.dense().ravel().tolist() == [1, 1, 0, 0]


@pytest.mark.parametrize("weighting", ["log", "presence", "count"])
def test_lemma_values_match_scikit_learn(weighting, sample):
    from sklearn.feature_extraction.text import TfidfVectorizer

    texts = sample.texts[:15]
    found = block("ngrams", texts, [n % 3 for n in range(15)], size=300, weighting=weighting)
    expected = TfidfVectorizer(
        tokenizer=lambda text: analyse(text).lemmas,
        token_pattern=None,
        lowercase=False,
        ngram_range=(1, 3),
        vocabulary=found.columns,
        use_idf=False,
        binary=weighting == "presence",
        sublinear_tf=weighting == "log",
    ).fit_transform(texts)
    assert len(found.columns) == 300
    np.testing.assert_allclose(found.dense(), expected.toarray(), atol=1e-6)


def test_character_values_match_scikit_learn():
    from sklearn.feature_extraction.text import TfidfVectorizer

    found = block("char-ngrams", ["The  cat\nsat.", "that cat’s hat 🙂", "a"])
    reference = TfidfVectorizer(analyzer="char", ngram_range=(2, 5), sublinear_tf=True)
    expected = reference.fit_transform(["␣the␣cat␣sat.␣", "␣that␣cat's␣hat␣🙂␣", "␣a␣"]).toarray()
    assert sorted(found.columns) == sorted(reference.vocabulary_)
    order = [reference.vocabulary_[name] for name in found.columns]
    np.testing.assert_allclose(found.dense(), expected[:, order], atol=1e-6)


def test_characters_in_most_essays_are_kept():
    assert list(block("char-ngrams", ["xaby zzzzzz", "cabd", "eabf"], size=1).columns) == ["ab"]


def test_texts_too_short_for_any_ngram_give_no_column():
    assert block("char-ngrams", ["a", "b"], shortest=5).values.shape == (2, 0)


def test_sizes_out_of_order_are_refused():
    with pytest.raises(AesfeatError, match=r"char-ngrams\.longest cannot be 5"):
        block("char-ngrams", ["a"], shortest=6)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.text("abc", max_size=12), min_size=1, max_size=5))
def test_hashed_counts_match_plain_ones(texts):
    counted = GramCounts.of(symbols(texts), 1, 4)
    grams = ["\0".join(texts)[span] for span in counted.spans(np.arange(len(counted.sizes)))]
    every = {text[at : at + n] for text in texts for at in range(len(text)) for n in (1, 2, 3, 4)}
    assert sorted(grams) == sorted(every)
    expected = [[sum(t.startswith(g, at) for at in range(len(t))) for g in grams] for t in texts]
    assert GramIndex(symbols(grams)).count(symbols(texts)).toarray().tolist() == expected
    assert counted.presence.T.toarray().tolist() == np.sign(expected).tolist()
