from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit

from aesfeat import AesfeatError, Fit, Recipe, Scorer, featurize, train
from aesfeat.featurizers.builtin.thesis_errors import ERRORS, INPUTS
from tests.observing import learned


@pytest.fixture
def service(sample):
    return sample.by_prompt()["service"]


def blocks_of(corpus, *inputs, **settings):
    features = [*inputs, "thesis-errors"]
    return featurize(corpus, features, settings={"thesis-errors": settings})["service"]


def shown_to_a_scorer(corpus, *inputs, preset=None, **settings):
    """The essays and blocks that a scorer trains on, and those that it tunes on."""
    tasks = []

    class Watching(Scorer):
        name = "watching"

        def fit(self, task):
            tasks.append(task)
            return Fit({}, task.tune, self.predict({}, task.tune))

        def predict(self, state, examples):
            return examples.from_unit(examples.blocks["thesis-errors"].values[:, 0])

    recipe = Recipe(
        "watching",
        [*inputs, "thesis-errors"],
        preset=preset,
        settings={"thesis-errors": settings},
        plugins=[Watching],
    )
    train(corpus, recipe, folds=0)
    return tasks[0].train, tasks[0].tune


def values_in(examples):
    return examples.blocks["thesis-errors"].values


def relabelled(corpus, values):
    pairs = zip(corpus, values, strict=True)
    return corpus.with_essays(replace(e, labels={} if v is None else {"x": v}) for e, v in pairs)


def test_probabilities_are_maximum_entropy_with_a_unit_gaussian_prior(service):
    blocks = blocks_of(service, "ri", "thesis-keywords")
    inputs = np.hstack([blocks["ri"].values, blocks["thesis-keywords"].values]).astype(float)
    labels = np.array([essay.labels[ERRORS[2]] for essay in service])

    def loss(weights):
        logits = inputs @ weights[1:] + weights[0]
        return (np.logaddexp(0, logits) - labels * logits).sum() + weights[1:] @ weights[1:] / 2

    best = minimize(loss, np.zeros(inputs.shape[1] + 1)).x
    expected = expit(inputs @ best[1:] + best[0])
    assert list(blocks["thesis-errors"].columns) == list(ERRORS)
    np.testing.assert_allclose(blocks["thesis-errors"].values[:, 2], expected, atol=2e-3)


def test_the_paper_trains_on_true_labels_and_tests_on_probabilities(service):
    taught, tested = shown_to_a_scorer(service, "ri", preset="paper")
    truth = [[essay.labels[name] for name in ERRORS] for essay in taught.corpus]
    assert values_in(taught).tolist() == truth
    assert ((values_in(tested) > 0) & (values_in(tested) < 1)).all()


def test_out_of_fold_probabilities_do_not_know_their_own_labels(service):
    from sklearn.metrics import roc_auc_score

    noise = np.random.default_rng(0).integers(0, 2, len(service)).astype(float)
    corpus = relabelled(service, noise)
    seen = blocks_of(corpus, "ngrams", labels="x")["thesis-errors"].values[:, 0]
    assert roc_auc_score(noise, seen) > 0.95
    taught, _ = shown_to_a_scorer(corpus, "ngrams", labels="x")
    labels = [essay.labels["x"] for essay in taught.corpus]
    assert roc_auc_score(labels, values_in(taught)[:, 0]) < 0.75


def test_an_error_that_never_occurs_gets_a_smoothed_rate_from_the_labelled_essays(service):
    corpus = relabelled(service, [0.0] * 8 + [None] * 32)
    found = blocks_of(corpus, "ri", labels="x")["thesis-errors"].values[:, 0]
    assert found.tolist() == pytest.approx([1 / 10] * 40)
    taught, _ = shown_to_a_scorer(corpus, "ri", labels="x", train_on="labels")
    is_labelled = np.array([bool(essay.labels) for essay in taught.corpus])
    expected = np.where(is_labelled, 0, 1 / (is_labelled.sum() + 2))
    assert values_in(taught)[:, 0] == pytest.approx(expected)


def test_the_classifiers_read_the_papers_types_that_are_in_the_model_or_else_ngrams(service):
    def probabilities(*inputs):
        return blocks_of(service, *inputs)["thesis-errors"].values.tolist()

    assert probabilities("surface", "ri") == probabilities("ri") != probabilities("ngrams")
    assert probabilities("surface") == probabilities("ngrams")
    # `thesis-keywords` needs `ri`, whose own columns are still not read.
    assert probabilities("thesis-keywords") != probabilities("thesis-keywords", "ri")


def test_without_labels_the_preset_skips_it_and_naming_it_is_an_error(service, caplog):
    bare = relabelled(service, [None] * len(service))
    model = train(bare, Recipe(preset="paper", settings={"lda": {"topics": 5}}), folds=0)
    assert learned(model).plan.selection.names == INPUTS
    assert "Left out thesis-errors" in caplog.text
    with pytest.raises(AesfeatError, match=r"confusing_phrasing.*thesis-errors\.labels"):
        featurize(bare, ["thesis-errors"])


def test_a_label_that_is_not_0_or_1_is_refused(service):
    corpus = relabelled(service, [0.0, 3.0] * 20)
    with pytest.raises(AesfeatError, match="'service_02' has 3 in the column 'x'"):
        blocks_of(corpus, labels="x")
