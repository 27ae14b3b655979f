from dataclasses import replace

import pytest

from aesfeat import AesfeatError, Recipe, Workspace, ablate, compare, evaluate
from aesfeat.evaluation import experiment
from aesfeat.evaluation.ablation import Configuration, scorer_variants, side_effects, without
from aesfeat.evaluation.reuse import scratch_folder
from aesfeat.models.recipe import Plan
from aesfeat.scorers.svr import Svr
from aesfeat.support import workers
from tests.evaluation.made_study import SCALES, essays, recipe
from tests.observing import computed

CORPUS, FOLDS, ROUNDS = essays(), 3, 6
PLUGIN = """
from aesfeat import Featurizer

class Mine(Featurizer):
    name = "mine"

    def columns(self, batch, state):
        return ["second"]

    def measure(self, batch, state):
        return [[float(text.split()[1])] for text in batch.texts]
"""


class Parts(Svr):
    name = "parts"
    components = {
        "all": {"refit": True},
        "no refit": {"refit": False},
        "weak only": {"refit": True, "features": ("strong", "absent")},
        "nothing": {"features": ("strong", "weak")},
    }


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "cache", jobs=1)


@pytest.fixture(scope="module")
def backward(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("cache"), jobs=1)
    with computed() as work:
        study = ablate(CORPUS, recipe(), metric="s3", folds=FOLDS, workspace=workspace)
    return study, of_blocks(work), workspace


def of_blocks(work):
    return {key: count for key, count in work.items() if key[1] in ("noise", "strong", "weak")}


def assert_as_evaluated(row, metric, full, run):
    (expected,) = compare(full, run, metrics=[metric]).rows
    found = row.value, row.delta, row.delta_low, row.delta_high, row.p
    assert found == (
        expected.b,
        expected.delta,
        expected.delta_low,
        expected.delta_high,
        expected.p,
    )


def scratch_files(workspace):
    return list(workspace.cache.glob("*/ablation-scratch/*/**/*.safetensors"))


@pytest.mark.parametrize("metric", ["s3", "qwk"])
def test_backward_elimination_drops_the_block_that_is_missed_least(metric, backward):
    study = ablate(CORPUS, recipe(), metric=metric, folds=FOLDS, workspace=backward[2])
    assert [(row.step, row.removed, row.features, row.kept) for row in study.rows] == [
        (0, "", ("noise", "strong", "weak"), True),
        (1, "noise", ("strong", "weak"), True),
        (1, "strong", ("noise", "weak"), False),
        (1, "weak", ("noise", "strong"), False),
        (2, "strong", ("weak",), False),
        (2, "weak", ("strong",), True),
    ]
    assert study.rows[2].p < 0.001
    assert study.results.record["plan"]["settings"]["svr"]["tune"] == "s3"


def test_by_default_the_full_row_is_the_run_that_is_studied(workspace):
    options = {"folds": FOLDS, "workspace": workspace}
    study, run = ablate(CORPUS, recipe(), **options), evaluate(CORPUS, recipe(), **options)
    assert study.results.scores == run.scores
    assert study.results.record["plan"] == run.record["plan"]


@pytest.mark.parametrize(("metric", "tuned"), [("s2", "s2"), ("qwk", "pc")])
def test_the_papers_preset_tunes_for_the_papers_metrics(workspace, metric, tuned):
    paper = replace(recipe("strong,weak"), preset="paper")
    study = ablate(CORPUS, paper, metric=metric, folds=FOLDS, workspace=workspace)
    assert study.results.record["plan"]["settings"]["svr"]["tune"] == tuned


def test_each_configuration_gives_exactly_what_evaluate_gives(backward):
    study = backward[0]
    runs = [
        evaluate(CORPUS, recipe(",".join(r.features), tune="s3"), folds=FOLDS) for r in study.rows
    ]
    for row, run in zip(study.rows, runs, strict=True):
        assert_as_evaluated(row, "s3", runs[0], run)
    record = {key: value for key, value in study.results.record.items() if key != "ablation"}
    assert replace(study.results, record=record) == runs[0]


def test_each_alone_under_pooled_pc(workspace):
    options = {"folds": FOLDS, "workspace": workspace}
    study = ablate(CORPUS, recipe(tune="pc"), metric="pc", strategy="each-alone", **options)
    assert [row.features for row in study.rows[1:]] == [("noise",), ("strong",), ("weak",)]
    assert study.rows[1].removed == "strong;weak"
    alone = evaluate(CORPUS, recipe("weak", tune="pc"), **options)
    assert_as_evaluated(study.rows[3], "pc", study.results, alone)
    assert "pooled over prompts" in study.notes[0]


def test_across_prompts_all_configurations_and_seeds_share_the_anchors(workspace):
    corpus = essays(30, SCALES | {"c": SCALES["a"]})
    options = {"adapt": "anchors:6", "seeds": 2, "workspace": workspace}
    both, weak = (recipe(n, protocol="cross-prompt", tune="s2") for n in ("strong,weak", "weak"))
    study = ablate(corpus, both, strategy="leave-one-out", **options)
    full = evaluate(corpus, both, **options)
    assert study.results.scores == full.scores
    anchors = [score.id for score in full.scores if score.is_anchor]
    assert len(anchors) == 18
    run = evaluate(corpus, weak, anchors=anchors, **options)
    assert_as_evaluated(study.rows[1], "qwk", full, run)


def test_tuning_for_qwk_takes_no_c_whose_scores_calibration_cannot_stretch(workspace):
    chosen = recipe("strong,weak", c=(0.001, 1.0))
    study = ablate(CORPUS, chosen, strategy="each-alone", folds=FOLDS, workspace=workspace)
    assert study.rows[0].value > 0.9


def test_nothing_is_computed_twice(backward):
    study, work, workspace = backward
    assert work == {
        **{("gram", name): ROUNDS for name in ("noise", "strong", "weak")},
        **{("measured", name): len(CORPUS) for name in ("strong", "weak")},
        ("fitted", "noise"): ROUNDS,
        ("measured", "noise"): FOLDS * len(CORPUS),
    }
    assert "Gram matrices computed: 18; featurizers fitted: 6;" in study.notes[-1]
    assert not scratch_files(workspace)


def test_two_workers_do_the_same_work_for_the_same_rows(backward, workspace, monkeypatch):
    monkeypatch.setattr(workers, "ESSAYS_WORTH_PROCESSES", 0)
    with computed() as work:
        two = replace(workspace, jobs=2)
        study = ablate(CORPUS, recipe(), metric="s3", folds=FOLDS, workspace=two)
    assert (study.rows, of_blocks(work)) == (backward[0].rows, backward[1])


def test_an_interrupted_study_resumes(backward, workspace, monkeypatch):
    play, calls = experiment.fit_model, []

    def interrupted(*arguments, **options):
        calls.append(None)
        if len(calls) == 2 * ROUNDS + 2:
            assert scratch_files(workspace)
            raise KeyboardInterrupt
        return play(*arguments, **options)

    monkeypatch.setattr(experiment, "fit_model", interrupted)
    options = {"metric": "s3", "folds": FOLDS, "workspace": workspace}
    with pytest.raises(KeyboardInterrupt):
        ablate(CORPUS, recipe(), **options)
    assert not scratch_files(workspace)
    before = len(calls)
    study = ablate(CORPUS, recipe(), **options)
    assert len(calls) - before == 4 * ROUNDS
    assert study.notes[-1].startswith("Runs trained: 4; taken from the cache: 2.")
    assert (study.rows, study.results) == (backward[0].rows, backward[0].results)


def test_a_plugin_is_ablated_and_no_change_is_served_an_old_result(tmp_path, workspace):
    plugin = tmp_path / "mine.py"
    plugin.write_text(PLUGIN)

    def study(corpus=CORPUS, folds=2, **svr):
        chosen = recipe("strong,mine", plugins=[plugin], refit=False, **svr)
        options = {"metric": "s3", "folds": folds, "workspace": workspace}
        found = ablate(corpus, chosen, strategy="leave-one-out", **options)
        return found, int(found.notes[-1].removeprefix("Runs trained: ")[0])

    def with_first(**values):
        return CORPUS.with_essays([replace(CORPUS.essays[0], **values), *CORPUS.essays[1:]])

    first, trained = study()
    assert (first.rows[2].removed, trained) == ("mine", 3)
    assert first.rows[2].delta > 0
    assert study()[1] == 0
    assert study(with_first(human=(CORPUS.essays[0].human + 1) % 5))[1] == 3
    assert study(with_first(id="renamed"))[1] == 3
    assert study(folds={name: row % 2 for row, name in enumerate(CORPUS.ids)})[1] == 3
    assert study(epsilon=0.3)[1] == 3
    plugin.write_text(PLUGIN.replace("[1]", "[2]"))
    edited, trained = study()
    assert trained == 2
    assert edited.rows[2].value == first.rows[2].value
    assert edited.rows[0].value > first.rows[0].value


def test_running_studies_keep_their_scratch_apart_and_clear_a_killed_ones(tmp_path):
    with scratch_folder(tmp_path) as first:
        first.mkdir()
        with scratch_folder(tmp_path) as second:
            assert second != first
        assert first.exists()
    first.mkdir()
    with scratch_folder(tmp_path) as later:
        assert later == first
    assert not first.exists()


def test_components_switch_settings_and_leave_out_features(workspace):
    options = {"folds": 2, "workspace": workspace}
    chosen = replace(recipe("strong,weak", plugins=[Parts]), model="parts", settings={})
    study = ablate(CORPUS, chosen, metric="s2", strategy="components", **options)
    assert [(row.variant, row.removed, row.features) for row in study.rows] == [
        ("all", "", ("strong", "weak")),
        ("no refit", "refit=False", ("strong", "weak")),
        ("weak only", "strong", ("weak",)),
    ]
    assert any("variant nothing" in message for message in study.results.notices)
    run = evaluate(CORPUS, replace(chosen, settings={"parts": {"refit": False}}), **options)
    assert_as_evaluated(study.rows[1], "s2", study.results, run)
    errors = [abs(SCALES["a"].clip(s.raw_score) - s.human) for s in run.scores if s.prompt == "a"]
    assert study.rows[1].by_prompt["a"] == pytest.approx(sum(errors) / len(errors))


def test_panns_components_are_the_rows_of_its_papers_table_3(sample):
    chosen = Recipe("pann", features=["bert", "panet"], settings={"pann": {"epochs": 2}})
    found = {c.variant: c for c in scorer_variants(Plan.of(chosen, sample), chosen.catalog())}
    assert len(found) == 11
    assert found["PA-net"].features == ("panet",)
    assert "panet.normalize=log" in found["PA-net"].removed
    panets = {name: c.plan.selection.featurizers.get("panet") for name, c in found.items()}
    assert [name for name, p in panets.items() if p and p.settings.normalize == "log"] == ["PA-net"]
    settings = found["EQ-net + ASA"].plan.scorer.settings
    assert (settings.nia, settings.asa, settings.cst, settings.epochs) == (False, True, False, 2)


def test_components_bring_back_a_block_that_the_defaults_lack(sample, tiny_encoder):
    chosen = Recipe("pann", encoder=tiny_encoder, settings={"pann": {"epochs": 1, "members": 1}})
    small = sample.with_essays(sample.essays[::8])
    assert "panet" not in Plan.of(chosen, small).selection.names
    rows = ablate(small, chosen, strategy="components").rows
    assert [row.variant for row in rows] == list(chosen.scorer_kind().components)


def test_notes_say_what_removing_a_block_does_to_its_readers(sample):
    chosen = Recipe(features=["ri", "surface", "ngrams", "thesis-keywords", "thesis-errors"])
    plan = Plan.of(chosen, sample)
    tried = [without(plan, {name}, chosen.catalog()) for name in ("ri", "surface")]
    kept, refitted = side_effects([Configuration(plan), *tried])
    assert kept.startswith("Removing ri takes away only its own columns")
    assert "for thesis-keywords." in kept
    assert refitted.startswith("thesis-errors reads ri only while")
    assert "ri" not in tried[0].plan.selection.needs["thesis-error-inputs"]


@pytest.mark.parametrize(
    ("features", "options", "message"),
    [
        ("strong", {}, "needs two featurizers"),
        ("strong,weak", {"metric": "rmse"}, "Unknown metric"),
        ("strong,weak", {"strategy": "backwards"}, "Did you mean 'backward'"),
        ("strong,weak", {"strategy": "components"}, "svr has no components"),
        ("strong,weak", {"seeds": 0}, "`seeds` must be"),
        ("strong,weak", {"adapt": "anchors:5"}, "cross-prompt"),
    ],
)
def test_mistakes_are_refused_before_any_work(features, options, message, workspace):
    with pytest.raises(AesfeatError, match=message):
        ablate(CORPUS, recipe(features), workspace=workspace, **options)
    assert not workspace.cache.exists()
