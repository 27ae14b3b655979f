"""A model's evidence, its ID, and its methods for one target and for several."""

import shutil
from dataclasses import replace

import pytest

import aesfeat
from aesfeat import AesfeatError, Recipe, Scale, Workspace, evaluate, load_model, read_corpus, train
from tests.commands import PLUGIN, QUICK, read_json, sample_rows, scored, write_rows
from tests.rubric import rubric_rows, unrated

HERE = Workspace(jobs=1, device="cpu")
RECIPE = Recipe(features=["lengths"], plugins=[PLUGIN], settings={"credit": {"enabled": False}})
TARGETS = ["Ideas", "Word Choice", "Voice"]


@pytest.fixture(scope="module")
def service(sample):
    return sample.on_prompts(["service"])


@pytest.fixture(scope="module")
def lone(service):
    return train(service, RECIPE, HERE, folds=0)


@pytest.fixture(scope="module")
def rubric():
    return read_corpus(rubric_rows(24), target=TARGETS)


@pytest.fixture(scope="module")
def several(rubric):
    return train(rubric, RECIPE, HERE, folds=3)


@pytest.fixture(scope="module")
def new():
    return read_corpus(unrated(rubric_rows(2, seed=1)))


@pytest.mark.parametrize("folds", [None, 3])
def test_a_model_and_its_card_hold_the_agreement_of_evaluate(folds, service, tmp_path):
    measured = aesfeat.metrics(evaluate(service, RECIPE, folds=folds, workspace=HERE))["mean"]
    model = train(service, RECIPE, HERE, folds=folds)
    kept = model.agreement["score"]
    assert (kept["qwk"], kept["n"]) == (measured["qwk"], 40)
    model.save(tmp_path)
    assert f"QWK {measured['qwk']:.3f} " in (tmp_path / "README.md").read_text(encoding="utf-8")
    assert load_model(tmp_path, plugins=[PLUGIN]).agreement["score"]["qwk"] == measured["qwk"]


def test_each_target_holds_its_own_agreement(several, rubric, tmp_path):
    measured = aesfeat.metrics(evaluate(rubric, RECIPE, folds=3, workspace=HERE))["targets"]
    several.save(tmp_path)
    cards = (tmp_path / "README.md").read_text(encoding="utf-8").split("\n## ")[1:]
    for target, card in zip(TARGETS, cards, strict=True):
        qwk = measured[target]["mean"]["qwk"]
        assert several.agreement[target]["qwk"] == qwk
        assert f"QWK {qwk:.3f} " in card and several.ids[target] in card


def test_without_folds_the_card_says_that_nothing_was_measured(lone, service, tmp_path):
    lone.save(tmp_path)
    assert lone.agreement == {"score": None}
    assert "not measured" in (tmp_path / "README.md").read_text(encoding="utf-8")
    assert train(service, RECIPE, HERE, folds=2).ids == lone.ids


@pytest.mark.parametrize("scorer", ["svr", "blend", "pann"])
def test_an_id_names_what_was_learned_wherever_the_model_is(scorer, sample, tmp_path):
    corpus = sample.with_essays(sample.essays[::3])
    settings = {"char-ngrams": {"size": 50}}
    recipe = Recipe(scorer, ["surface", "char-ngrams"], "within-prompt", settings=settings)
    model = train(corpus, recipe, HERE, folds=0)
    model.save(tmp_path / "saved")
    moved = load_model(shutil.move(tmp_path / "saved", tmp_path / "moved"), workspace=HERE)
    name = model.ids["score"]
    assert name.startswith(f"{scorer}-")
    assert moved.ids == model.ids
    assert read_json(tmp_path / "moved/model.json")["id"] == name
    for each in (model, moved):
        assert {score.model for score in each.score(sample.take([1, 41]))} == {name}

    first, *rest = corpus
    rerated = corpus.with_essays([replace(first, human=2 if first.human == 3 else 3), *rest])
    assert train(rerated, recipe, HERE, folds=0).ids != model.ids


def test_a_runs_unrated_essays_carry_the_id_of_the_model_that_it_kept(tmp_path):
    rows = sample_rows("service")
    essays = write_rows(tmp_path / "essays.csv", rows[:30] + [r | {"score": ""} for r in rows[30:]])
    run = scored(tmp_path / "run", essays, *QUICK, "--folds", 2)
    (name,) = load_model(tmp_path / "run", plugins=[PLUGIN]).ids.values()
    assert [row["model"] == name for row in run] == [False] * 30 + [True] * 10
    again = scored(tmp_path / "again", essays, "--plugin", PLUGIN, "--model", tmp_path / "run")
    assert {row["model"] for row in again} == {name}


def test_a_model_of_one_target(lone, service):
    assert list(lone.targets) == ["score"]
    assert lone.prompts == service.prompts
    assert lone.only([]).ids == lone.only("Score").ids == lone.only("all").ids == lone.ids
    scores, essay = lone.score(service.take([0, 1])), service.essays[1]
    assert [(s.id, s.target) for s in scores] == [(name, "score") for name in service.ids[:2]]
    expected = replace(scores[1], id="1", human=None)
    assert (
        lone.score_text(essay.text) == lone.score_text(essay.text, "service", "score") == expected
    )


def test_several_targets_score_each_essay_in_turn_as_they_do_alone(several, new):
    scores = several.score(new)
    assert [(s.id, s.target) for s in scores] == [
        *((name, target) for name in ("a0", "a1") for target in TARGETS[:2]),
        *((name, target) for name in ("b0", "b1") for target in TARGETS),
    ]
    assert all(score.model == several.ids[score.target] for score in scores)
    assert list(several.targets) == TARGETS
    for target, own in several.targets.items():
        essays = new.on_prompts(own.prompts)
        assert own.score(essays) == [score for score in scores if score.target == target]


def test_a_prompt_has_a_scale_only_where_its_targets_share_one(several):
    assert {name: p.scale for name, p in several.prompts.items()} == {"a": None, "b": None}
    assert several.targets["Ideas"].prompts["a"].scale == Scale(1, 6)
    assert list(several.targets["Voice"].prompts) == ["b"]


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ("word_choice", ["Word Choice"]),
        ("voice,ideas", ["Voice", "Ideas"]),
        (["Voice", "voice"], ["Voice"]),
        ("all", TARGETS),
        ([], TARGETS),
    ],
)
def test_only_keeps_the_named_targets(given, kept, several):
    assert list(several.only(given).targets) == kept


def test_a_target_must_be_one_of_the_models(several):
    with pytest.raises(AesfeatError, match="Did you mean 'Ideas'"):
        several.only("Idea")


def test_one_text_needs_a_target_where_there_are_several(several, new):
    essay = new.essays[-1]
    with pytest.raises(AesfeatError, match="Name the target"):
        several.score_text(essay.text, "b")
    found = several.score_text(essay.text, "b", target="voice")
    assert (replace(found, id=essay.id), found.target) == (several.score(new)[-1], "Voice")
    with pytest.raises(AesfeatError, match="cannot score prompt a"):
        several.score_text(essay.text, "a", target="Voice")


@pytest.mark.parametrize(
    ("written", "shown"), [("none", "none"), (" Cohort", "cohort"), ("anchors: 010", "anchors:10")]
)
def test_levels_of_adapting_are_read_and_shown(written, shown, lone, service):
    assert aesfeat.score(service, lone, adapt=written).adapt == shown


@pytest.mark.parametrize(
    "written", [" ", "anchors", "anchors:0", "anchors:-3", "anchors:2.5", "cohort:3", "batch"]
)
def test_a_mistaken_level_is_named_with_the_choices(written, lone, service):
    with pytest.raises(AesfeatError, match="none, cohort or anchors:N") as error:
        lone.score(service, adapt=written)
    assert repr(written) in str(error.value)
