import numpy as np
import pytest
from scipy import sparse
from sklearn.ensemble import ExtraTreesRegressor

from aesfeat.scorers.blend import (
    Blend,
    fit_forest,
    fit_kernel_ridge,
    predict_forest,
    predict_kernel_ridge,
)
from aesfeat.scorers.svr import Svr
from tests.scorers.made_examples import examples, task


def test_stored_trees_predict_as_scikit_learns_do():
    random = np.random.default_rng(0)
    columns, targets = random.normal(size=(120, 6)).astype(np.float32), random.normal(size=120)
    state, unseen = fit_forest(columns, targets, trees=40, seed=3)
    reference = ExtraTreesRegressor(
        40, min_samples_leaf=4, max_features=0.3, bootstrap=True, oob_score=True, random_state=3
    ).fit(columns, targets)
    new = random.normal(size=(50, 6)).astype(np.float32)
    assert predict_forest(state, new) == pytest.approx(reference.predict(new))
    assert unseen == pytest.approx(reference.oob_prediction_)


def test_the_stored_kernel_model_solves_the_ridge_equations():
    random = np.random.default_rng(1)
    targets = random.normal(size=50)
    made = examples(
        targets,
        narrow=random.normal(size=(50, 3)),
        wide=random.normal(size=(50, 250)),
        words=sparse.random(50, 40, density=0.2, format="csr", random_state=0),
    )
    weights, judged = dict.fromkeys(made.blocks, 0.5), np.ones(50, dtype=bool)
    state, _ = fit_kernel_ridge(made, targets, weights, [2.0], judged, None)
    # At the optimum, each residual is the penalty times that essay's dual coefficient.
    residuals = targets - predict_kernel_ridge(state, made)
    assert residuals == pytest.approx(2.0 * state["duals"], abs=1e-4)


def test_it_learns_a_curve_that_svr_cannot():
    x = np.random.default_rng(2).normal(size=(400, 2))
    made = examples(x[:, 0] ** 2, x=x)
    new = made.take(np.arange(300, 400))
    blend, svr = (s.predict(s.fit(task(made, 240, 60)).state, new) for s in (Blend(), Svr()))
    assert np.corrcoef(blend, new.corpus.human)[0, 1] > 0.85
    assert np.corrcoef(svr, new.corpus.human)[0, 1] < 0.5


def test_held_out_scores_never_saw_their_own_ratings():
    random = np.random.default_rng(1)
    made = examples(random.normal(size=150), noise=random.normal(size=(150, 400)))
    fit = Blend().fit(task(made, 120))
    assert np.corrcoef(Blend().predict(fit.state, made), made.corpus.human)[0, 1] > 0.6
    assert np.corrcoef(fit.held_out_raw, fit.held_out.corpus.human)[0, 1] < 0.25


def test_an_essay_scores_the_same_alone_and_in_a_batch():
    random = np.random.default_rng(3)
    made = examples(random.normal(size=60), x=random.normal(size=(60, 5)))
    state = Blend().fit(task(made, 48)).state
    alone = [Blend().predict(state, made.take(np.array([row])))[0] for row in range(10)]
    assert alone == pytest.approx(Blend().predict(state, made)[:10], abs=1e-9)
