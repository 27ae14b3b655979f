from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit

from aesfeat import train
from aesfeat.featurizers.builtin.thesis_errors import ERRORS, INPUTS, ThesisErrors
from aesfeat.featurizers.catalog import Catalog
from aesfeat.featurizers.extract import featurize, fitted_features
from aesfeat.featurizers.features import training_blocks
from aesfeat.featurizers.selection import Selection
from aesfeat.models.recipe import Recipe
from aesfeat.support.messages import AesfeatError
from aesfeat.support.workspace import Workspace


@pytest.fixture
def service(sample):
    return sample.by_prompt()["service"]


def fitted(corpus, *inputs, **settings):
    chosen = [*inputs, ThesisErrors(**settings)]
    return fitted_features(corpus, chosen, Catalog(features=chosen), None, 0, Workspace())


def relabelled(corpus, values):
    pairs = zip(corpus, values, strict=True)
    return corpus.with_essays(replace(e, labels={} if v is None else {"x": v}) for e, v in pairs)


def test_probabilities_are_maximum_entropy_with_a_unit_gaussian_prior(service):
    blocks = fitted(service, "ri", "thesis-keywords").blocks(service)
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
    features = fitted(service, "ri", **ThesisErrors.paper)
    truth = [[essay.labels[name] for name in ERRORS] for essay in service]
    assert training_blocks(features, service)["thesis-errors"].values.tolist() == truth
    tested = features.block("thesis-errors", service).values
    assert ((tested > 0) & (tested < 1)).all()


def test_out_of_fold_probabilities_do_not_know_their_own_labels(sample):
    from sklearn.metrics import roc_auc_score

    noise = np.random.default_rng(0).integers(0, 2, len(sample)).astype(float)
    corpus = relabelled(sample, noise)
    features = fitted(corpus, "ngrams", labels="x")
    for prompt, rows in corpus.rows_by_prompt().items():
        part = corpus.by_prompt()[prompt]
        seen = features.block("thesis-errors", part).values[:, 0]
        unseen = training_blocks(features, part)["thesis-errors"].values[:, 0]
        assert roc_auc_score(noise[rows], seen) > 0.95
        assert roc_auc_score(noise[rows], unseen) < 0.75


def test_an_error_that_never_occurs_gets_a_smoothed_rate_from_the_labelled_essays(service):
    corpus = relabelled(service, [0.0] * 8 + [None] * 32)
    features = fitted(corpus, "ri", labels="x", train_on="labels")
    values = training_blocks(features, corpus)["thesis-errors"].values[:, 0]
    assert values.tolist() == pytest.approx([0] * 8 + [1 / 10] * 32)


@pytest.mark.parametrize(
    ("selected", "read"),
    [
        (["lda", "surface", "ri"], ("ri", "lda")),
        (["thesis-keywords"], ("thesis-keywords",)),
        (["surface"], ("ngrams",)),
    ],
)
def test_the_classifiers_read_the_papers_types_that_are_in_the_model(selected, read):
    selection = Selection.of([*selected, "thesis-errors"], Catalog().featurizer)
    (inputs,) = selection.needs["thesis-errors"]
    assert selection.needs[inputs] == read


def test_without_labels_the_preset_skips_it_and_naming_it_is_an_error(service, caplog):
    bare = relabelled(service, [None] * len(service))
    model = train(bare, Recipe(preset="paper", settings={"lda": {"topics": 5}}))
    assert model.plan.selection.names == INPUTS
    assert "Left out thesis-errors" in caplog.text
    with pytest.raises(AesfeatError, match=r"confusing_phrasing.*thesis-errors\.labels"):
        featurize(bare, ["thesis-errors"])


def test_a_label_that_is_not_0_or_1_is_refused(service):
    corpus = relabelled(service, [0.0, 3.0] * 20)
    with pytest.raises(AesfeatError, match="'service_02' has 3 in the column 'x'"):
        featurize(corpus, [ThesisErrors(labels="x")])
