import json
import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from aesfeat import Flag, Scale, metrics, read_predictions
from aesfeat.stats import agreement
from aesfeat.stats.summary import true_score_fit
from tests.evaluation.made_results import changed, given, joined, simulated, with_scores

pytestmark = pytest.mark.filterwarnings("error")


def test_each_statistic_takes_its_own_kind_of_score():
    results = given([1, 3, 6], [0.0, 3.4, 5.0])
    results = changed(results, 2, score=6.0, calibrated=5.8)
    found = metrics(results)["prompts"]["p"]
    assert (found["qwk"], found["s1"]) == (1, 0)
    assert found["s2"] == pytest.approx((0 + 0.4 + 1) / 3)
    assert found["s3"] == pytest.approx((0 + 0.16 + 1) / 3)
    assert found["unrounded_mean"] == pytest.approx((0.5002 + 3.4 + 5.8) / 3)
    squares = 0.4998**2 + 0.4**2 + 0.2**2
    assert found["rmse"] == pytest.approx(math.sqrt(squares / 3))
    assert found["r2"] == pytest.approx(1 - squares / (46 - 100 / 3))


def test_anchors_unrated_essays_and_overrides_do_not_count():
    results = changed(given([1, 2, 6, None, 3], [1, 2, 1, 4, None]), 2, flags=(Flag("anchor"),))
    found = metrics(replace(results, overrides={"p-0": 5.0}))
    assert (found["pooled"]["n"], found["pooled"]["qwk"]) == (2, 1)
    counts = {"essays": 5, "scored": 4, "rated": 4, "evaluated": 2, "anchors": 1}
    assert found["counts"] == counts | {"flagged": 0, "held": 0, "overridden": 1}


def test_an_undefined_figure_is_null_explained_counted_and_left_out_of_the_mean():
    found = metrics(joined(given([2, 2], [2, 2], prompt="flat"), given([1, 3], [1, 3])))
    assert found["prompts"]["flat"]["qwk"] is None
    assert found["prompts"]["flat"]["undefined"]["qwk"] == "every essay has the same rating"
    assert found["undefined"]["qwk"] == {"every essay has the same rating": 1}
    assert found["mean"]["qwk"] == 1


def test_different_scales_are_not_pooled_but_are_correlated_as_shares():
    found = metrics(
        joined(given([1, 6], [1, 6]), given([0, 60], [30, 60], Scale(0, 60), prompt="q"))
    )
    assert found["pooled"] is None
    assert found["pooled_unit_pc"] == pytest.approx(np.corrcoef([0, 1, 0, 1], [0, 1, 0.5, 1])[0, 1])


def test_steps_and_continuous_scales():
    halves = metrics(given([2, 2, 2, 2], [2, 2.5, 3, 1.5], Scale(1, 5, 0.5)))["pooled"]
    assert (halves["exact"], halves["adjacent"]) == (0.25, 0.75)
    smooth = metrics(simulated(scale=Scale(0, 100, None)))["pooled"]
    assert smooth["qwk"] > 0.9
    assert {smooth["undefined"][n] for n in ("s1", "kappa")} == {"the scale is continuous"}


def test_summed_ratings_are_compared_with_raters_on_the_raters_scale():
    single = simulated()
    essays = tuple(replace(essay, human=sum(essay.raters)) for essay in single.corpus)
    prompt = replace(single.corpus.prompts["p"], scale=Scale(2, 12), rater_factor=2)
    scores = tuple(
        replace(s, human=e.human, score=2 * s.score, raw_score=2 * s.raw_score)
        for s, e in zip(single.scores, essays, strict=True)
    )
    single = with_trimmed_scores(single)
    corpus = replace(single.corpus, essays=essays, prompts={"p": prompt})
    summed = metrics(with_trimmed_scores(replace(single, corpus=corpus, scores=scores)))["pooled"]
    expected = metrics(single)["pooled"]
    for name in ("human_qwk", "human_adjacent", "degradation", "prmse"):
        assert summed[name] == pytest.approx(expected[name])


def with_trimmed_scores(results):
    scale = results.corpus.prompts["p"].scale
    scores = (replace(s, raw_score=float(scale.clip(s.raw_score))) for s in results.scores)
    return replace(results, scores=tuple(scores))


def test_fairness_across_scales_standardises_within_each_prompt():
    runs = [simulated(bias=0.1), simulated(scale=Scale(0, 60), prompt="q", bias=0.1, seed=1)]
    apart = [metrics(run)["groups"]["group"]["b"]["dsm"] for run in runs]
    found = metrics(joined(*runs))["groups"]["group"]["b"]
    assert found["dsm"] == pytest.approx(np.mean(apart))
    assert found["verdicts"] == {"dsm": "fail"}
    assert found["intervals"]["dsm"][0] > 0.1
    assert metrics(simulated())["groups"]["group"]["b"]["verdicts"] == {"dsm": "pass"}


def test_coverage_and_width():
    found = metrics(with_scores(given([1, 2, 3, 4], [2, 2, 2, 2]), low=2.0, high=3.5))["pooled"]
    assert (found["coverage"], found["interval_width"]) == (0.5, 1.5)


def test_the_means_interval_holds_the_mean_of_many_tiny_prompts():
    runs = [simulated(6, prompt=f"p{i}", noise=0.15, seed=i) for i in range(100)]
    found = metrics(joined(*runs))
    low, high = found["mean"]["intervals"]["qwk"]
    assert low < found["mean"]["qwk"] < high < low + 0.15
    assert found["verdicts"]["qwk"]["too few essays"] == 100
    assert found["prompts"]["p3"] == metrics(runs[3])["prompts"]["p3"]


@pytest.mark.parametrize("seed", range(30))
def test_any_small_run_gives_strict_json_with_a_reason_for_each_null(seed):
    rng = np.random.default_rng(seed)
    runs = []
    for prompt in range(rng.integers(1, 4)):
        n, pool = rng.integers(1, 15), rng.choice([None, 1, 2, 3], 3)
        human, raw, second = rng.choice(pool, (3, n)).tolist()
        scale = Scale(0, 3 + int(rng.integers(2)), rng.choice([1, 1, None]))
        groups = rng.choice(["a", "b", ""], n)
        runs.append(given(human, raw, scale, prompt=str(prompt), second=second, groups=groups))
    found = json.loads(json.dumps(metrics(joined(*runs)), allow_nan=False))
    for entry in (*found["prompts"].values(), *found["groups"].get("group", {}).values()):
        assert {name for name, value in entry.items() if value is None} == set(entry["undefined"])


RSMTOOL_NAMES = {
    "N": "n",
    "h_mean": "human_mean",
    "h_sd": "human_sd",
    "R2.scale_trim": "r2",
    "RMSE.scale_trim": "rmse",
    "SMD.scale_trim": "smd",
    "DSM.scale_trim": "dsm",
    "corr.scale_trim": "pearson",
    "wtkappa.scale_trim": "qwk_unrounded",
    "sys_mean.scale_trim": "unrounded_mean",
    "sys_sd.scale_trim": "unrounded_sd",
    "SMD.scale_trim_round": "smd_rounded",
    "DSM.scale_trim_round": "dsm_rounded",
    "adj_agr.scale_trim_round": "adjacent",
    "exact_agr.scale_trim_round": "exact",
    "kappa.scale_trim_round": "kappa",
    "sys_mean.scale_trim_round": "score_mean",
    "sys_sd.scale_trim_round": "score_sd",
}


def test_every_statistic_that_rsmtool_published_is_matched(real_data):
    def published(name):
        return pd.read_csv(real_data / f"rsmtool/lr_eval_with_h2_{name}.csv", index_col=0)

    def check(ours, theirs):
        for name, value in theirs.items():
            value /= 100 if "_agr" in name else 1
            assert ours[name] == pytest.approx(value, abs=1e-6), name

    results = read_predictions(
        real_data / "rsmtool/predictions_scaled_with_subgroups.csv",
        system_col="score",
        target="h1",
        second_rater="h2",
        scale="1:6",
        groups=["L1"],
    )
    found, sample = metrics(results), results.evaluated.sample
    pooled = found["pooled"] | {"dsm": 0, "dsm_rounded": 0}
    rows = [(pooled, published("eval_short").iloc[0])]
    groups = found["groups"]["L1"] | {"All data": pooled}
    rows += [(groups[group], row) for group, row in published("eval_by_L1").iterrows()]
    assert len(rows) == 6
    for entry, row in rows:
        check({theirs: entry[ours] for theirs, ours in RSMTOOL_NAMES.items()}, row)

    humans = {"corr": "pearson", "wtkappa": "qwk", "kappa": "kappa", "SMD": "smd"}
    humans |= {"exact_agr": "exact", "adj_agr": "adjacent"}
    ours = {theirs: pooled[f"human_{name}"] for theirs, name in humans.items()}
    for rater, values in (("h1", sample.first), ("h2", sample.second)):
        described = values.mean(), agreement.standard_deviation(values), min(values), max(values)
        ours |= zip((f"{rater}_{x}" for x in ("mean", "sd", "min", "max")), described, strict=True)
    check(ours | {"N": pooled["n_double_rated"]}, published("consistency").iloc[0])

    true_scores = published("true_score_eval")
    assert pooled["prmse"] == pytest.approx(true_scores.loc["scale_trim", "PRMSE true"], abs=1e-6)
    systems = [[s.raw_score for s in results.scores], sample.unrounded, sample.score]
    for system, (_, row) in zip(systems, true_scores.iterrows(), strict=True):
        fit = true_score_fit(np.column_stack([sample.first, sample.second]), system)
        twice = pooled["n_double_rated"]
        figures = (pooled["n"], 2, pooled["n"] - twice, twice)
        figures += (fit.error_variance, fit.true_variance, fit.true_mse, fit.prmse)
        check(dict(zip(row.index, figures, strict=True)), row)

    sparse = pd.read_csv(real_data / "rsmtool/prmse_data_sparse_matrix.csv")
    prmse = true_score_fit(sparse.drop(columns="system"), sparse["system"]).prmse
    assert math.isclose(prmse, 0.538748, abs_tol=1e-6)
