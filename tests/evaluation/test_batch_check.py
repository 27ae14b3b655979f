"""The check of a new batch, and the files and words of a saved model's run."""

import json
import random
from dataclasses import replace

import pytest

from aesfeat import Corpus, Essay, Model, Prompt, Recipe, Scale, explain, load_model, score, train
from aesfeat.outputs.advice import batch_sentence
from tests.commands import (
    ONE_PROMPT,
    PLUGIN,
    QUICK,
    read_json,
    read_rows,
    sample_rows,
    succeed,
    write_rows,
)
from tests.observing import learned
from tests.released.test_formats import stored as stored
from tests.remarks.test_explain import Length

SMALL = ["the", "of", "and", "in", "it", "is", "we", "for"]
FARM = ["farm", "river", "field", "water", "cow", "barn", "fence", "crop", "seed", "horse", "rain"]
CITY = ["road", "train", "tower", "shop", "bus", "bank", "crowd", "park", "taxi", "hotel", "mall"]
SCHOOL = ["book", "class", "desk", "pupil", "pen", "exam", "essay", "bell", "gym", "chalk", "test"]


def batch(n, seed, prompt="p", *, words=FARM, length=8, misspelt=0.02):
    draw = random.Random(seed)

    def word():
        if draw.random() < misspelt:
            return "".join(draw.choices("qxzvk", k=4))
        return draw.choice(draw.choice([SMALL, words]))

    def text():
        sentences = range(max(1, round(length * draw.lognormvariate(0, 0.4))))
        return " ".join(" ".join(word() for _ in range(10)).capitalize() + "." for _ in sentences)

    essays = tuple(Essay(f"{prompt}{at}", prompt, text(), float(1 + at % 4)) for at in range(n))
    return Corpus(essays, {prompt: Prompt(prompt, scale=Scale(1, 4))}, "score")


def trained(corpus, **more):
    recipe = Recipe(features=[Length()], settings={"credit": {"enabled": False}}, **more)
    return train(corpus, recipe, folds=0)


@pytest.fixture(scope="module")
def model():
    return trained(batch(120, 0))


def check(essays, model):
    return score(essays.without_ratings(), model).batch_check


def test_fresh_samples_pass(model):
    found = [check(batch(30, seed), model)["verdict"] for seed in range(1, 21)]
    assert found.count("alike") >= 19


@pytest.mark.parametrize(
    ("change", "kind", "told"),
    [
        ({"words": CITY}, "topic", "less of the topic’s usual words"),
        ({"length": 16}, "length", "words against"),
        ({"misspelt": 0.1}, "population", "more misspellings"),
    ],
)
def test_each_kind_of_shift_is_named(model, change, kind, told):
    found = check(batch(30, 1, **change), model)
    assert found["verdict"] == "moved" and kind in found["moved"]
    assert ("length" in found["moved"]) == (kind == "length")
    assert told in batch_sentence(found) and "no longer applies" in batch_sentence(found)


def test_a_small_shift_passes_however_many_essays_show_it(model):
    found = check(batch(400, 1, length=9), model)
    assert found["prompts"]["p"]["measures"]["log_words"]["shift"] > 0.1
    assert found["verdict"] == "alike"


def test_a_lone_or_empty_essay_is_no_batch(model):
    odd = batch(1, 1, words=CITY, length=100)
    for essays in (odd, odd.with_essays([Essay("a", "p", "")])):
        assert check(essays, model)["verdict"] == "too few essays"


def test_a_new_prompt_is_held_to_the_range_of_the_source_prompts():
    sources = batch(60, 0, "a", length=5) + batch(60, 1, "b", words=CITY, length=16)
    model = trained(sources, protocol="cross-prompt")
    assert check(batch(30, 2, "c", words=SCHOOL, length=9), model)["verdict"] == "new prompt"
    assert "length" in check(batch(30, 2, "c", words=SCHOOL, length=40), model)["moved"]
    assert check(batch(30, 2, "a", length=5), model)["verdict"] == "alike"
    assert check(batch(30, 2, "a", words=CITY, length=5), model)["moved"] == ["topic"]
    many = [batch(2, seed, f"n{seed}", words=SCHOOL, misspelt=0.1) for seed in range(15)]
    found = check(sum(many[1:], many[0]), model)
    assert "population" in found["prompts"]["(all new prompts)"]["moved"]


def test_an_older_model_is_checked_by_what_its_flags_keep(model):
    regressor = learned(model).regressor("p")
    screen = {key: value for key, value in regressor.screen.items() if key != "populations"}
    older = Model(
        {"score": replace(learned(model), regressors={"p": replace(regressor, screen=screen)})}
    )
    fresh = check(batch(30, 1), older)
    assert (fresh["verdict"], fresh["in_full"]) == ("alike", False)
    assert "may miss a shift" in batch_sentence(fresh)
    assert check(batch(30, 1, words=CITY), older)["moved"] == ["topic"]
    assert "length" in check(batch(30, 1, length=20), older)["moved"]


@pytest.mark.parametrize("name", ["blend", "pann"])
def test_released_models_are_checked_and_explained(stored, sample, tiny_encoder, name):
    model = load_model(name, encoder=tiny_encoder)
    essays = sample.by_prompt()["service"]
    found = check(essays, model)
    assert not (found["moved"] or found["in_full"])
    long = essays.with_essays(
        replace(e, text=" ".join(essays.texts[:12])) for e in essays.take(range(5))
    )
    assert "length" in check(long, model)["moved"]
    (one,) = explain(model, essays, "service_02")
    total = one.parts.baseline + sum(reason.part for reason in one.parts.reasons)
    assert total == pytest.approx(one.score.raw_score, abs=1e-4)


def test_what_is_kept_is_numbers_and_survives_saving(model, tmp_path):
    model.save(tmp_path)
    ((_, regressor),) = read_json(tmp_path / "state.json")["regressors"]
    kept = json.dumps([regressor["screen"][key] for key in ("populations", "typical")])
    assert not any(word in kept for word in FARM)
    essays = batch(30, 1, words=CITY)
    assert check(essays, load_model(tmp_path, plugins=[Length])) == check(essays, model)


@pytest.mark.parametrize("targets", [["score"], ["score", "adherence"]])
def test_the_command_tells_both_checks(tmp_path, monkeypatch, targets):
    monkeypatch.chdir(tmp_path)
    succeed(
        "train", *ONE_PROMPT, *QUICK, "--target", ",".join(targets), "--folds", 0, "--out", "model"
    )
    rows = sample_rows("beavers", ("id", "essay", *targets))
    rows[0]["id"] = "=<script>"
    rows[0] |= {"essay": "Beavers build dams.", "score": 5}
    asked = ("score", tmp_path / "new.csv", "--plugin", PLUGIN, "--model", "model", "--out", "out")
    write_rows(tmp_path / "new.csv", rows)
    shown, page = succeed(*asked).out, (tmp_path / "out/report.html").read_text()
    assert shown.count("Warning: these essays differ") == 1 and "no longer applies" in page
    measured = read_json(tmp_path / "out/metrics.json")
    measured = measured.get("targets", {"score": measured})["score"]
    assert "topic" in measured["batch_check"]["moved"]
    listed = read_rows(tmp_path / "out/second-reading.csv")
    assert listed[0]["id"] == "'=<script>" and "<script" not in page and "=&lt;script&gt;" in page
    assert [row["gap"] for row in listed] == sorted((row["gap"] for row in listed), key=float)[::-1]
    advised = sum(row["advised"] == "1" and row.get("target", "score") == "score" for row in listed)
    assert advised == measured["second_reader"]["advised"]["waiting"]
    in_all = sum(row["advised"] == "1" for row in listed)
    assert f"should check {in_all} of {len(rows) * len(targets)} ratings" in shown
    write_rows(tmp_path / "new.csv", [{"id": row["id"], "essay": row["essay"]} for row in rows])
    assert "Second reader" not in succeed(*asked).out
    assert not (tmp_path / "out/second-reading.csv").exists()
