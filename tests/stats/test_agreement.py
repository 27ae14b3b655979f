import math

import numpy as np
import pytest
from sklearn import metrics as reference

from aesfeat.stats import agreement as a
from aesfeat.stats.agreement import CRITERIA
from aesfeat.stats.summary import true_score_fit

pytestmark = pytest.mark.filterwarnings("error")


def smd(human, system):
    return a.Moments.of(human, system).smd


def pooled_smd(first, second):
    return a.Moments.of(first, second).pooled_smd


STATISTICS = [a.qwk, a.pearson, a.s1, a.s2, a.s3, smd, pooled_smd, a.kappa]
STATISTICS += [a.exact_agreement, a.adjacent_agreement]


@pytest.mark.parametrize("seed", range(10))
def test_statistics_match_scikit_learn_when_levels_are_absent(seed):
    rng = np.random.default_rng(seed)
    human, system = rng.choice([0, 1, 4, 5], 40), rng.choice([0, 2, 4, 6], 40)
    weighted = reference.cohen_kappa_score(human, system, labels=range(7), weights="quadratic")
    assert a.qwk(human, system) == pytest.approx(weighted)
    assert a.qwk(1 + human / 2, 1 + system / 2) == pytest.approx(weighted)
    assert a.kappa(human, system) == pytest.approx(reference.cohen_kappa_score(human, system))
    assert a.pearson(human, system) == pytest.approx(np.corrcoef(human, system)[0, 1])
    assert a.s1(human, system) == pytest.approx(reference.zero_one_loss(human, system))
    assert a.s2(human, system) == pytest.approx(reference.mean_absolute_error(human, system))
    assert a.s3(human, system) == pytest.approx(reference.mean_squared_error(human, system))


@pytest.mark.parametrize("statistic", STATISTICS)
def test_a_stack_gives_each_rows_value_and_nothing_gives_nan(statistic):
    human, system = np.random.default_rng(0).integers(4, size=(2, 5, 30))
    singly = [statistic(h, s) for h, s in zip(human, system, strict=True)]
    assert all(type(value) is float for value in singly)
    assert statistic(human, system) == pytest.approx(singly)
    assert statistic(human[0], system)[0] == pytest.approx(singly[0])
    assert math.isnan(statistic([], []))
    with pytest.raises(ValueError, match="don't match"):
        statistic([1, 2, 3], [1])


def test_constant_raters():
    constant, varied = [0.1] * 3, [0.1, 0.2, 0.4]
    assert a.qwk(constant, varied) == a.qwk(varied, constant) == a.qwk([1, 1], [2, 2]) == 0
    assert all(math.isnan(f(constant, constant)) for f in (a.qwk, a.kappa))
    assert all(math.isnan(f(constant, varied)) for f in (a.pearson, smd))


def test_agreement_goes_by_the_step_despite_binary_fractions():
    human, system = [0.3, 0.3, 0.3, 0.3], [0.1 + 0.2, 0.4, 0.2, 0.5]
    assert a.exact_agreement(human, system) == 0.25
    assert a.adjacent_agreement(human, system, step=0.1) == 0.75


def test_smd_divides_by_the_humans_sample_deviation():
    assert smd([1, 2, 3], [1, 2, 6]) == pytest.approx(1)
    assert pooled_smd([1, 2, 3], [1, 2, 6]) == pytest.approx(1 / math.sqrt((1 + 7) / 2))


@pytest.mark.parametrize("name", CRITERIA)
def test_each_criterion_prefers_the_better_system(name):
    criterion, human = CRITERIA[name], [1, 2, 3, 4]
    gain = criterion.function(human, human) - criterion.function(human, [2, 1, 3, 3])
    assert (gain > 0) == criterion.higher_is_better
    assert criterion.uses_grid == (name in ("qwk", "s1"))


def test_prmse_recovers_the_share_of_true_variance_from_noisy_raters():
    rng = np.random.default_rng(0)
    truth = rng.normal(3, 1, 20_000)
    ratings = truth[:, None] + rng.normal(0, 0.7, (len(truth), 2))
    ratings[5000:, 1] = np.nan
    fit = true_score_fit(ratings, truth + rng.normal(0, 0.5, len(truth)))
    assert fit.error_variance == pytest.approx(0.49, abs=0.03)
    assert fit.prmse == pytest.approx(0.75, abs=0.03)


@pytest.mark.parametrize(
    "ratings", [[[1, np.nan], [2, np.nan]], [[0.1, 0.1]] * 2, [[1, 3], [3, 1]]]
)
def test_prmse_is_undefined_without_true_variance(ratings):
    assert math.isnan(true_score_fit(ratings, [1, 2]).prmse)
