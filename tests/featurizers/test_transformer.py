import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler

from aesfeat import AesfeatError, EssayFeatures
from aesfeat.featurizers.builtin.ngrams import Ngrams
from tests.example_plugin import Lengths

FOLDS = KFold(4, shuffle=True, random_state=0)


@pytest.fixture
def essays(sample):
    return sample.by_prompt()["service"]


def pipeline(features):
    return make_pipeline(EssayFeatures(features), MaxAbsScaler(), Ridge())


def test_cross_validation_learns_and_never_sees_the_test_ratings(essays):
    steps, ratings = pipeline(["surface", Ngrams(size=40)]), essays.human
    predicted = cross_val_predict(steps, essays.texts, ratings, cv=FOLDS)
    assert np.corrcoef(predicted, ratings)[0, 1] > 0.6
    _, test = next(FOLDS.split(ratings))
    ratings[test] = 6 - ratings[test]
    again = cross_val_predict(steps, essays.texts, ratings, cv=FOLDS)
    assert (again[test] == predicted[test]).all()
    assert (again != predicted).any()


def test_a_search_can_choose_the_features(essays):
    grid = {"essayfeatures__features": [[Ngrams(size=1)], ["surface"]]}
    search = GridSearchCV(pipeline("ngrams"), grid, cv=FOLDS).fit(essays.texts, essays.human)
    assert search.best_params_ == {"essayfeatures__features": ["surface"]}


def test_columns_are_named_and_a_clone_is_unfitted(essays):
    step = EssayFeatures([Lengths(long=3), "ri"], prompt=essays.prompts["service"].text)
    rows = step.fit(essays.texts).transform(["an odd one"])
    names = step.get_feature_names_out().tolist()
    assert names[:2] == ["lengths.words", "lengths.long_words"]
    assert rows.shape == (1, len(names)) and rows[0, :2].tolist() == [3, 2]
    with pytest.raises(NotFittedError):
        clone(step).transform(["text"])
    assert (clone(step).fit(essays.texts).transform(["an odd one"]) == rows).all()
    assert sparse.issparse(EssayFeatures("ngrams").fit_transform(essays.texts, essays.human))


def test_broken_unicode_is_read_as_a_corpus_reads_it(tiny_encoder):
    rows = EssayFeatures("bert,char-ngrams", encoder=tiny_encoder).fit_transform(["a \ud800 b"] * 3)
    assert np.isfinite(rows.toarray()).all()


@pytest.mark.parametrize(
    ("texts", "ratings", "complaint"),
    [
        ("one text", None, "a list"),
        (["fine", " "], None, "position 1"),
        (["a", "b"], [1, np.nan], "finite rating"),
        (["a", "b"], None, "learns from ratings"),
    ],
)
def test_unusable_input_is_refused(texts, ratings, complaint):
    with pytest.raises(AesfeatError, match=complaint):
        EssayFeatures("ngrams").fit(texts, ratings)
