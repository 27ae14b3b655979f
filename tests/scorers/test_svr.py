import itertools

import numpy as np
import pytest
from scipy import sparse
from sklearn.svm import SVR

from aesfeat import Scale
from aesfeat.scorers.scaling import gram
from aesfeat.scorers.svr import Candidates, Svr, anneal, solvers
from aesfeat.scorers.svr.solvers import GramProblem
from tests.observing import computed, told
from tests.scorers.made_examples import examples, task


def linear_data(count=300, seed=0):
    random = np.random.default_rng(seed)
    dense = random.normal(size=(count, 4))
    words = sparse.random(count, 60, density=0.05, format="csr", random_state=seed)
    ratings = (
        dense @ [1, -1, 0.5, 0] + words @ random.normal(size=60) + random.normal(0, 0.3, count)
    )
    return dense, words, ratings


def test_the_paper_preset_is_libsvms_linear_kernel_on_the_raw_columns():
    dense, words, ratings = linear_data()
    made = examples(ratings, dense=dense, words=words)
    scorer = Svr(**{**Svr.paper, "c": 1.0})
    fit = scorer.fit(task(made, 200))
    columns = np.hstack([dense, words.toarray()])
    expected = SVR(kernel="linear", C=1, epsilon=0.1).fit(columns[:200], ratings[:200])
    assert scorer.predict(fit.state, made) == pytest.approx(expected.predict(columns), abs=0.01)
    assert fit.held_out_raw == pytest.approx(expected.predict(columns[200:]), abs=0.01)


def test_blocks_are_standardised_and_weighted_as_wholes_and_refitted_on_all():
    dense, words, ratings = linear_data()
    made = examples(ratings, dense=dense * [1, 1000, 0.001, 5] + 7, words=words)
    scorer = Svr(c=0.5, weights={"dense": 0.2, "words": 0.6})
    predicted = scorer.predict(scorer.fit(task(made, 200)).state, made)
    standard = ((dense - dense.mean(0)) / dense.std(0)).clip(-4, 4) * np.sqrt(0.2 / 4)
    weighted = words.toarray() * np.sqrt(0.6 / words.toarray().var(0).sum())
    columns, targets = np.hstack([standard, weighted]), (ratings - ratings.mean()) / ratings.std()
    expected = SVR(kernel="linear", C=0.5, epsilon=0.25).fit(columns, targets).predict(columns)
    assert predicted == pytest.approx(ratings.mean() + ratings.std() * expected, abs=0.01)


def test_dense_weights_vary_with_extent_and_the_parts_stay_exact():
    dense, words, ratings = linear_data()
    extent = np.random.default_rng(1).normal(size=(300, 1))
    ratings = ratings + 2 * dense[:, 3] * np.tanh(extent[:, 0])
    made = examples(ratings, dense=dense, words=words, extent=extent)
    settings = {"c": 0.5, "epsilon": 0.1, "weights": {"dense": 0.8, "words": 0.6, "extent": 0.1}}
    scorer, flat = Svr(**settings), Svr(**settings, vary_with=None)
    explained = scorer.explain(scorer.fit(task(made, 200)).state, made)
    predicted = explained.baseline + sum(explained.by_block().values())

    x, z = (((v - v.mean(0)) / v.std(0)).clip(-4, 4) for v in (dense, extent))
    apart, counts = z.clip(-2.5, 2.5) - z.clip(-2.5, 2.5).T, words.toarray()
    kernel = (0.2 * x @ x.T + 0.1 * z @ z.T) * (0.65 + 0.35 * np.cos(0.9 * apart))
    kernel += 0.6 * counts @ counts.T / counts.var(0).sum()
    targets = (ratings - ratings.mean()) / ratings.std()
    expected = SVR(kernel="precomputed", C=0.5, epsilon=0.1).fit(kernel, targets).predict(kernel)
    assert predicted == pytest.approx(ratings.mean() + ratings.std() * expected, abs=0.02)
    straight = flat.predict(flat.fit(task(made, 200)).state, made)
    assert np.std(predicted - ratings) < 0.6 * np.std(straight - ratings)


def test_zeros_in_the_gram_matrix_are_kept():
    coefficients, bias, iterations = GramProblem(np.eye(3), np.array([0.0, 1.0, 2.0])).solve(
        cost=100, epsilon=0.1
    )
    assert coefficients + bias == pytest.approx([0.1, 1.0, 1.9], abs=0.01)
    assert iterations > 0


def test_constant_ratings_and_constant_columns_give_that_rating():
    made = examples([3] * 20, Scale(1, 5), flat=np.full((20, 2), 0.1))
    assert Svr().predict(Svr().fit(task(made, 15)).state, made) == pytest.approx([3] * 20)


def test_a_freak_value_counts_as_four_deviations():
    column = np.array([[-1.0], [1.0]] * 20)
    state = Svr().fit(task(examples(column[:, 0], x=column), 30)).state
    far, freak = Svr().predict(state, examples([0, 0], x=np.array([[4.0], [1e9]])))
    assert far > 2
    assert freak == pytest.approx(far)


def test_a_small_tuning_fold_gives_way_to_cross_validation():
    dense, _, ratings = linear_data(30)
    assert len(Svr().fit(task(examples(ratings, dense=dense), 24)).held_out) == 30


def test_held_out_scores_never_saw_their_own_ratings():
    random = np.random.default_rng(1)
    made = examples(random.normal(size=90), noise=random.normal(size=(90, 400)))
    fit = Svr().fit(task(made, 72))
    assert np.corrcoef(Svr().predict(fit.state, made), made.corpus.human)[0, 1] > 0.8
    assert np.corrcoef(fit.held_out_raw, fit.held_out.corpus.human)[0, 1] < 0.3


def test_a_c_that_would_not_converge_is_reported_and_not_tried():
    dense, _, ratings = linear_data(700)
    with told() as notices:
        fit = Svr(**Svr.paper).fit(task(examples(ratings, dense=dense), 600))
    assert 1 <= fit.chosen["largest_c_tried"] <= 1e4
    assert "would not converge" in notices[0]


def test_the_primal_solver_agrees_with_the_gram_solver(monkeypatch):
    dense, words, ratings = linear_data(400)
    made, scorer = examples(ratings, dense=dense, words=words), Svr(c=0.5)
    over_gram = scorer.predict(scorer.fit(task(made, 300)).state, made)
    monkeypatch.setattr(solvers, "MOST_GRAM_ROWS", 100)
    with computed() as work:
        primal = scorer.predict(scorer.fit(task(made, 300)).state, made)
    assert not work
    assert np.abs(primal - over_gram).mean() < 0.03 * ratings.std()


@pytest.mark.parametrize(("metric", "best"), [("s1", 0), ("s2", 0), ("s3", 1), ("qwk", 2)])
def test_each_metric_picks_its_own_candidate(metric, best):
    made = examples([1, 2, 3, 4, 1, 4], Scale(1, 4), x=np.zeros((6, 1)))
    raw = [
        [3, 2, 3, 4, 1, 4],  # One miss by 2: S1 1/6, S2 2/6, S3 4/6.
        [1.6, 2.4, 2.4, 3.4, 1.6, 3.4],  # Always near, and mostly rounded wrongly: S3 1.96/6.
        [1, 1, 4, 4, 1, 4],  # Two misses by 1, outwards: S1 2/6, S2 2/6, S3 2/6, QWK 12/13.
    ]
    assert Candidates(made, np.array(raw)).best(metric, stretch=False) == best


@pytest.mark.parametrize("seed", range(12))
def test_annealing_finds_what_exhaustive_search_finds(seed):
    random = np.random.default_rng(seed)
    ratings = [random.normal(random.normal(), 1, 12) for _ in range(4)]
    candidates = [
        random.random((5, 1)) * human + random.normal(size=(5, 1)) + random.normal(size=(5, 12))
        for human in ratings
    ]

    def pooled(choice):
        chosen = [rows[row] for rows, row in zip(candidates, choice, strict=True)]
        return np.corrcoef(np.concatenate(chosen), np.concatenate(ratings))[0, 1]

    best = max(itertools.product(range(5), repeat=4), key=pooled)
    assert tuple(anneal(candidates, ratings, seed)) == best


def test_joint_tuning_beats_each_prompts_own_best_correlation():
    human = np.array([0.0, 1, 2, 3])
    # Alone, the second prompt would take the perfect but displaced row.
    candidates = [np.array([human]), np.array([human + 10, [0, 2, 1, 3]])]
    assert anneal(candidates, [human, human], seed=0) == [0, 1]


def test_a_sparse_gram_matrix_is_exact_and_computed_once(tmp_path):
    rare = sparse.random(200, 300, density=0.01, random_state=0)
    values = sparse.hstack([rare, sparse.random(200, 20, density=0.6, random_state=1)], "csr")
    with computed() as work:
        first, second = (gram("words", values, tmp_path) for _ in range(2))
    assert first == pytest.approx(values.toarray() @ values.toarray().T)
    assert (first == second).all()
    assert work["gram", "words"] == 1
