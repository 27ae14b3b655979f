"""New work takes the newest versions, and a saved model those that it was made with."""

import json
import shutil
from pathlib import Path

import huggingface_hub
import pytest

import aesfeat
from aesfeat import AesfeatError, Recipe, Workspace, load_model, train
from aesfeat.models.environment import as_recorded
from aesfeat.models.recipe import newest_components
from aesfeat.text.encoder import Encoder
from tests.commands import ONE_PROMPT, read_json, refusal, scored, succeed
from tests.example_plugin import Lengths
from tests.models.saved import edit_manifest
from tests.observing import learned, told
from tests.tiny_encoder import build_tiny_encoder

HERE = Path(__file__).parent
NEWER = HERE / "newer_versions.py"


@pytest.fixture(scope="module")
def service(sample):
    return sample.where(lambda essay: essay.prompt == "service")


def notices_of(function, *arguments, **options):
    with told() as notices:
        function(*arguments, **options)
    return " ".join(notices)


def test_a_plain_name_is_the_newest_version_and_an_older_one_can_be_named(tmp_path):
    command = (*ONE_PROMPT, "--plugin", NEWER, "--folds", 2)
    rows = scored(tmp_path, *command, "--features", "surface.v2,ngrams", "--model", "svr.v2")
    plan = read_json(tmp_path / "run.json")["plan"]
    expected = {"surface": 2, "svr": 2, "ngrams": 99, "calibration": 99, "flags": 99}
    assert plan["versions"].items() >= expected.items()
    assert (plan["settings"]["ngrams"]["longest"], rows[0]["flags"]) == (1, "newer")
    assert "surface.v2, " in refusal(
        "score", *command, "--features", "surface.v7", "--out", tmp_path
    )


def test_a_setting_that_a_model_lacks_takes_the_default_of_its_version(service, tmp_path):
    train(service, Recipe(features=["ngrams"]), folds=0).save(tmp_path)
    edit_manifest(tmp_path, lambda manifest: manifest["plan"]["settings"]["ngrams"].pop("longest"))
    plan = load_model(tmp_path, plugins=[NEWER]).plan.describe()
    assert plan["settings"]["ngrams"]["longest"] == 3


def test_released_versions_keep_their_defaults():
    from aesfeat.featurizers.catalog import Catalog
    from aesfeat.models.recipe import registries

    for name, defaults in read_json(HERE / "defaults.json").items():
        (kind,) = (registry[name] for registry in registries(Catalog()) if name in registry)
        assert kind().settings.model_dump(mode="json").items() >= defaults.items(), name


def test_a_version_that_is_gone_stops_a_model_and_is_named_in_a_repeat(service, tmp_path):
    train(service, Recipe(features=["surface"], plugins=[NEWER]), folds=0).save(tmp_path)
    with pytest.raises(AesfeatError, match="Version 99 of surface is not here"):
        load_model(tmp_path)
    recipe = Recipe(features=["surface"], versions={"surface": 99})
    assert "today's surface (version 2, not 99)" in notices_of(train, service, recipe, folds=0)


def test_other_word_lists_and_precision_are_named(service, tiny_encoder, tmp_path):
    exact, rough = Workspace(precision="float32"), Workspace(precision="bfloat16")
    train(service, Recipe(features=["bert"], encoder=tiny_encoder), exact, folds=0).save(tmp_path)
    assert not notices_of(load_model, tmp_path)
    assert learned(load_model(tmp_path)).features.encoder.precision == "float32"
    assert "in float32, and here it runs in bfloat16" in notices_of(
        load_model, tmp_path, workspace=rough
    )
    edit_manifest(tmp_path, lambda manifest: manifest["libraries"].update(wordfreq="0.1"))
    assert "made with wordfreq 0.1 (here 3." in notices_of(load_model, tmp_path)


@pytest.mark.parametrize(
    ("saved", "used"), [("float32", "float32"), ("int8", "int8"), ("bfloat16", "int8-onnx")]
)
def test_a_model_keeps_its_precision_where_the_hardware_has_it(saved, used, monkeypatch):
    for module in ("support.workspace", "models.environment"):
        monkeypatch.setattr(f"aesfeat.{module}.native_precisions", lambda _: ("int8", "float32"))
    with told() as notices:
        found = as_recorded(Encoder("any", "cpu"), {"precision": saved}, "It", moved=True)
    assert (found.arithmetic, len(notices)) == (used, saved != used)


def test_an_encoder_that_was_saved_again_still_serves(service, tiny_encoder, tmp_path):
    model = train(service, Recipe(features=["bert"], encoder=tiny_encoder), folds=0)
    model.save(tmp_path / "model")
    config = shutil.copytree(tiny_encoder, tmp_path / "again") / "config.json"
    config.write_text(json.dumps(read_json(config) | {"transformers_version": "9"}, indent=2))
    with told() as notices:
        loaded = load_model(tmp_path / "model", encoder=config.parent)
    assert "another config.json" in notices[0]
    assert loaded.score(service) == model.score(service)


def test_the_encoders_recorded_revision_is_loaded(tmp_path, monkeypatch):
    from aesfeat.text.encoder.files import encoder_folder

    commits = {name: build_tiny_encoder(tmp_path / "snapshots" / name, ord(name)) for name in "ab"}

    def cached(repo_id, filename, revision=None):
        return str(commits[revision or main] / filename)

    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", cached)
    main, command = "a", (*ONE_PROMPT, "--features", "bert", "--encoder", "school/tiny")
    command += ("--set", "credit.meaning=false")
    succeed("train", *command, "--folds", 0, "--out", tmp_path / "model")
    first = scored(tmp_path / "first", *command, "--folds", 2)
    saved = scored(tmp_path / "saved", *ONE_PROMPT, "--model", tmp_path / "model")
    main = "b"
    encoder_folder.cache_clear()
    assert scored(tmp_path / "newer", *command, "--folds", 2) != first
    assert scored(tmp_path / "again", "--config", tmp_path / "first/run.json") == first
    assert scored(tmp_path / "later", *ONE_PROMPT, "--model", tmp_path / "model") == saved


def plan_of(essays, recipe):
    """What a model of this recipe records, and the notices about its versions."""
    with told() as notices:
        plan = train(essays, recipe, Workspace(jobs=1), folds=0).plan.describe()
    return plan, [said for said in notices if "version" in said]


def test_a_version_that_only_scores_gives_way_to_todays(service, tiny_encoder):
    old = Recipe("svr.v1", ["bert.v1"], encoder=tiny_encoder, versions={"flags": 1})
    plan, (said,) = plan_of(service, old)
    assert (plan, []) == plan_of(service, Recipe("svr", ["bert"], encoder=tiny_encoder))
    assert all(f"{name} (version 2, not 1)" in said for name in ("svr", "bert", "flags"))


def test_an_old_runs_choices_carry_over_and_its_defaults_do_not(service, tiny_encoder):
    record = read_json(HERE / "format-1/run.json")
    record["plan"] = read_json(HERE / "format-1/pann/model.json")["plan"]
    record["plan"]["encoder"] = tiny_encoder
    record["plan"]["settings"]["pann"] |= {"epochs": 1, "asa": True, "since_removed": 1}
    plan, (said,) = plan_of(service, Recipe.from_record(record))
    pann = plan["settings"]["pann"]
    assert (pann["width"], pann["epochs"], pann["asa"]) == (4, 1, False)
    assert (plan["settings"]["bert"]["layers"], plan["settings"]["credit"]["enabled"]) == (
        None,
        True,
    )
    assert "pann (version 3, not 1), credit (version 3, not 1)" in said


def test_what_is_set_beside_an_old_run_holds_even_if_it_was_the_old_default(tmp_path):
    given = (*ONE_PROMPT, "--config", HERE / "format-1/run.json", "--folds", 2)
    succeed("score", *given, "--set", "svr.c=0.1,0.25,0.5,1,3", "--out", tmp_path)
    assert read_json(tmp_path / "run.json")["plan"]["settings"]["svr"]["c"] == [
        0.1,
        0.25,
        0.5,
        1,
        3,
    ]


def test_a_plugin_trains_at_any_of_its_versions(service):
    class Newer(Lengths):
        version = 2

        class Settings(Lengths.Settings):
            long: int = 9

    recipe = Recipe(features=["lengths.v1"], plugins=[Lengths, Newer])
    plan, said = plan_of(service, recipe)
    assert (plan["versions"]["lengths"], plan["settings"]["lengths"]["long"], said) == (1, 7, [])
    assert plan_of(service, Recipe.from_record({"plan": plan}, recipe.plugins)) == (plan, [])


@pytest.mark.parametrize("release", ["0.1.0", "99.0.0"])
def test_the_number_of_the_release_that_saved_a_model_changes_nothing(release, service, tmp_path):
    model = train(service, Recipe(features=["surface"]), folds=0)
    model.save(tmp_path)
    assert read_json(tmp_path / "model.json")["aesfeat"] == aesfeat.__version__
    edit_manifest(tmp_path, lambda manifest: manifest.update(aesfeat=release))
    assert not notices_of(load_model, tmp_path)
    loaded = load_model(tmp_path)
    assert (loaded.score(service), loaded.ids) == (model.score(service), model.ids)


def test_every_setting_has_help():
    for kind in newest_components(()):
        for name, field in kind.Settings.model_fields.items():
            assert field.description, f"{kind.name}.{name}"


def test_every_released_public_name_remains():
    assert set(read_json(HERE / "public_names.json")) <= set(aesfeat.__all__)
