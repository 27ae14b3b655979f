import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import cohen_kappa_score

from aesfeat.stats.paired import difference, estimate, paired_t_test

FIGURES = {
    "s1": lambda h, s: np.mean(h != s),
    "s2": lambda h, s: np.mean(abs(h - s)),
    "s3": lambda h, s: np.mean((h - s) ** 2),
    "pc": lambda h, s: np.corrcoef(h, s)[0, 1],
    "qwk": lambda h, s: cohen_kappa_score(h, s, weights="quadratic", labels=range(6)),
}


def ratings(n, seed=0, noises=(0.7, 1.0)):
    rng = np.random.default_rng(seed)
    human = rng.integers(0, 6, n).astype(float)
    return human, *(np.clip(human + rng.normal(0, noise, n), 0, 5).round() for noise in noises)


def between(metric, human, a, b, prompts=None, **options):
    prompts = prompts or [np.arange(len(human))]
    return difference(*(estimate(metric, human, s, prompts, **options) for s in (a, b)))


@pytest.mark.parametrize(
    ("metric", "loss"), [("s1", lambda e: 1.0 * (e != 0)), ("s2", np.abs), ("s3", np.square)]
)
@pytest.mark.parametrize("prompts", [1, 3])
def test_error_metrics_take_scipys_paired_t_test_on_each_essays_loss(metric, loss, prompts):
    human, a, b = ratings(90)
    found = between(metric, human, a, b, np.split(np.arange(90), prompts))
    assert found.p == pytest.approx(stats.ttest_rel(loss(a - human), loss(b - human)).pvalue)
    assert found.delta == pytest.approx(np.mean(loss(b - human) - loss(a - human)))


@pytest.mark.parametrize("metric", ["pc", "qwk"])
def test_correlations_take_the_t_test_on_jackknife_pseudo_values(metric):
    human, a, b = ratings(40)

    def pseudo_values(system):
        left = [FIGURES[metric](np.delete(human, i), np.delete(system, i)) for i in range(40)]
        return FIGURES[metric](human, system) - 39 * (left - np.mean(left))

    expected = stats.ttest_rel(pseudo_values(a), pseudo_values(b)).pvalue
    assert between(metric, human, a, b).p == pytest.approx(expected)


@pytest.mark.parametrize("metric", FIGURES)
def test_every_prompt_counts_the_same_whatever_its_size(metric):
    human, system, _ = ratings(120)
    prompts = np.split(np.random.default_rng(0).permutation(120), [20, 50])
    found = estimate(metric, human, system, prompts)
    expected = np.mean([FIGURES[metric](human[rows], system[rows]) for rows in prompts])
    assert found.value == pytest.approx(expected)
    assert found.terms.mean() == pytest.approx(expected)
    pooled = estimate(metric, human, system, prompts, pooled=True)
    assert pooled.value == pytest.approx(FIGURES[metric](human, system))


@pytest.mark.parametrize("metric", ["s2", "pc"])
def test_the_interval_is_that_of_scipys_paired_bootstrap(metric):
    human, a, b = ratings(300)
    expected = stats.bootstrap(
        (human, a, b),
        lambda h, x, y: FIGURES[metric](h, y) - FIGURES[metric](h, x),
        paired=True,
        vectorized=False,
        n_resamples=2000,
        method="percentile",
        random_state=np.random.default_rng(1),
    ).confidence_interval
    found = between(metric, human, a, b)
    assert (found.low, found.high) == pytest.approx(expected, abs=0.08 * np.ptp(expected))


def test_essays_are_resampled_within_their_prompt():
    human, b = np.zeros(40), np.repeat([1.0, 3.0], 20)
    found = between("s2", human, human, b, np.split(np.arange(40), 2), pooled=True)
    assert (found.low, found.delta, found.high) == pytest.approx((2, 2, 2))


def test_equally_good_systems_differ_about_one_time_in_twenty():
    prompts = np.split(np.arange(120), [40])
    found = [between("qwk", *ratings(120, seed, (1, 1)), prompts) for seed in range(150)]
    assert 2 <= sum(each.p < 0.05 for each in found) <= 15
    assert 2 <= sum(each.low * each.high > 0 for each in found) <= 15


@pytest.mark.parametrize("metric", FIGURES)
def test_a_system_does_not_differ_from_itself_and_swapping_changes_only_the_sign(metric):
    human, a, b = ratings(60)
    same = between(metric, human, a, a)
    assert (same.delta, same.low, same.high, same.p) == (0, 0, 0, 1)
    there, back = between(metric, human, a, b), between(metric, human, b, a)
    assert (there.delta, there.low, there.p) == pytest.approx((-back.delta, -back.high, back.p))


@pytest.mark.filterwarnings("error")
def test_what_is_undefined_is_left_out_or_nan():
    human, a, b = ratings(31)
    human[:10] = 2
    prompts = [np.arange(10), np.arange(10, 30), np.array([30]), np.array([], dtype=int)]
    found = estimate("pc", human, a, prompts)
    assert found.value == pytest.approx(FIGURES["pc"](human[10:30], a[10:30]))
    constant = between("pc", human, a, np.ones(31))
    assert np.isnan([constant.delta, constant.low, constant.high, constant.p]).all()
    assert np.isnan(between("s2", human[:9], a[:9], b[:9]).low)
    assert np.isnan(paired_t_test(np.zeros(1), np.ones(1)))
    assert paired_t_test(np.zeros(5), np.ones(5)) == 0
