import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from aesfeat import AesfeatError, Featurizer, Recipe, Workspace, load_model, train
from tests.commands import PLUGIN, read_json, read_rows, sample_rows, start, write_rows
from tests.example_plugin import Line
from tests.observing import told

FEATURES = {"svr": ["surface", "ngrams", "bert", "ri", "lda", "prompt-keywords"], "pann": None}


@pytest.fixture(scope="module")
def corpora(sample):
    return sample.with_essays(sample.essays[:80:2]), sample.with_essays(sample.essays[1:80:8])


@pytest.fixture(scope="module")
def models(corpora, tiny_encoder, tmp_path_factory):
    """Each scorer's folder, and what the model said before it was saved."""
    found = {}
    for name, features in FEATURES.items():
        model = train(corpora[0], Recipe(name, features, encoder=tiny_encoder), folds=0)
        folder = tmp_path_factory.mktemp(name)
        model.save(folder)
        found[name] = folder, model.score(corpora[1])
    return found


@pytest.fixture
def copy(models, tmp_path):
    return shutil.copytree(models["svr"][0], tmp_path / "copy")


@pytest.mark.parametrize("name", FEATURES)
def test_an_essay_scores_the_same_alone_and_in_a_batch(name, models, corpora, tmp_path):
    folder, expected = models[name]
    assert load_model(folder).score(corpora[1]) == expected
    model = load_model(folder, workspace=Workspace(tmp_path))
    for essay, score in zip(corpora[1], expected, strict=True):
        assert model.score_text(essay.text, essay.prompt) == replace(score, id="1", human=None)
    assert len({score.raw_score for score in expected}) > 5


def test_a_lone_essay_is_cleaned_as_one_in_a_file_is(models, corpora):
    folder, expected = models["svr"]
    essay = corpora[1].essays[0]
    marked_up = essay.text.replace(" the ", " <b>th\xade</b>&nbsp;")
    travelled = "".join(f"<p>{part}</p>" for part in marked_up.split("\n\n"))
    assert marked_up != essay.text
    found = load_model(folder).score_text(travelled, essay.prompt)
    assert found == replace(expected[0], id="1", human=None)


@pytest.mark.parametrize("name", FEATURES)
def test_a_new_process_with_an_empty_cache_agrees(name, models, tmp_path):
    folder, expected = models[name]
    essays = write_rows(
        tmp_path / "new.csv", sample_rows(columns=("id", "prompt_id", "essay"))[1:80:8]
    )
    options = ("--model", folder, "--cache-dir", tmp_path / "cache", "--out", tmp_path / "out")
    assert start("score", essays, *options).wait() == 0
    rows = read_rows(tmp_path / "out" / "scores.csv")
    assert [(float(row["score"]), float(row["raw_score"])) for row in rows] == [
        (score.score, score.raw_score) for score in expected
    ]


def test_a_model_is_json_and_safetensors_and_holds_no_essay(models, corpora):
    for folder, _ in models.values():
        assert {path.suffix for path in folder.iterdir()} == {".json", ".safetensors", ".md"}
        stored = b"".join(path.read_bytes() for path in folder.iterdir()).lower()
        endings = [text[-60:].lower().encode() for text in corpora[0].texts if len(text) > 200]
        assert not any(essay_id.encode() in stored for essay_id in corpora[0].ids)
        assert endings and not any(ending in stored for ending in endings)


@pytest.mark.parametrize("file", ["model.json", "state.json", "state.safetensors"])
def test_a_truncated_or_missing_file_is_refused_by_name(file, copy):
    whole = (copy / file).read_bytes()
    for damaged in (whole[: len(whole) // 2], b"", b"[]", whole.replace(b"1", b"0", 3)):
        (copy / file).write_bytes(damaged)
        with pytest.raises(AesfeatError, match=f"{file} is missing, damaged or edited"):
            load_model(copy)
    (copy / file).unlink()
    with pytest.raises(AesfeatError, match=file):
        load_model(copy)


def test_a_newer_format_is_refused(copy):
    manifest = read_json(copy / "model.json")
    (copy / "model.json").write_text(json.dumps(manifest | {"format_version": 99}))
    with pytest.raises(AesfeatError, match="format 99, from a newer aesfeat"):
        load_model(copy)


def test_the_encoder_may_move_but_not_change(models, corpora, tiny_encoder, tmp_path):
    folder, expected = models["svr"]
    moved = shutil.copytree(tiny_encoder, tmp_path / "moved")
    assert load_model(folder, encoder=moved).score(corpora[1]) == expected
    other = shutil.copytree(tiny_encoder, tmp_path / "other")
    weights = load_file(other / "model.safetensors")
    save_file({name: 2 * value for name, value in weights.items()}, other / "model.safetensors")
    with pytest.raises(AesfeatError, match="Give that very encoder"):
        load_model(folder, encoder=other)


def test_loading_never_runs_a_plugin_by_itself(corpora, tmp_path):
    train(corpora[0], Recipe("line", plugins=[PLUGIN]), folds=0).save(tmp_path)
    shutil.copy(PLUGIN, tmp_path)
    with pytest.raises(AesfeatError, match="needs its package installed"):
        load_model(tmp_path)
    assert load_model(tmp_path, plugins=[PLUGIN]).score(corpora[1])[0].score in range(1, 6)


def test_a_model_outlives_the_files_in_its_settings(corpora, tmp_path):
    background = tmp_path / "background.txt"
    background.write_text("Students need sleep. Families need time.\n" * 5)
    settings = {"ri": {"background": background}}
    model = train(corpora[0], Recipe("svr", ["ri"], settings=settings), folds=0)
    model.save(tmp_path / "model")
    expected = model.score(corpora[1])
    background.unlink()
    loaded = load_model(tmp_path / "model", workspace=Workspace(tmp_path / "cache"))
    assert loaded.score(corpora[1]) == expected


def test_unknown_prompts_point_to_pann_and_training_essays_are_noticed(models, sample):
    model = load_model(models["svr"][0])
    with pytest.raises(AesfeatError, match=r"cannot score prompt beavers.*model='pann'"):
        model.score(sample)
    with told() as notices:
        model.score(sample.with_essays(sample.essays[:6]))
    assert any("trained on 3 of these rated essays" in notice for notice in notices)


class ScaledLength(Featurizer):
    """Fitted once for all prompts, on ratings."""

    name, learns_from = "scaled-length", "ratings"

    def fit(self, batch):
        return {"factor": float(batch.corpus.human.sum() + sum(map(len, batch.texts)) ** 2)}

    def columns(self, batch, state):
        return ["length"]

    def measure(self, batch, state):
        return [[1e6 * len(text) / state["factor"]] for text in batch.texts]


def test_a_featurizer_fitted_once_on_ratings_serves_every_prompt(sample):
    corpus = sample.with_essays(sample.essays[:55])
    scores = train(corpus, Recipe("line", [ScaledLength()], plugins=[Line]), folds=0).score(corpus)
    for prompt in corpus.prompts:
        errors = [score.raw_score - score.human for score in scores if score.prompt == prompt]
        assert abs(np.mean(errors)) < 0.3
