import re
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest

from aesfeat import (
    AesfeatError,
    Essay,
    Featurizer,
    Fit,
    Recipe,
    Scorer,
    explain,
    train,
    write_explanations,
    write_keywords,
)
from tests.commands import ONE_PROMPT, QUICK, succeed, write_rows
from tests.observing import learned
from tests.remarks.explained import page_of, said

STRAY = "Pepperoni pizza tastes wonderful with extra cheese."
ESSAY = f"The farmers changed their minds about the beavers. {STRAY} Beavers kept the wells full."


class Length(Featurizer):
    name = "length"

    def columns(self, batch, state):
        return ["characters"]

    def measure(self, batch, state):
        return np.array([[len(text)] for text in batch.texts])


class Root(Scorer):
    name = "root"

    def fit(self, task):
        return Fit({}, task.tune, self.predict({}, task.tune))

    def predict(self, state, examples):
        return np.sqrt(examples.blocks["length"].values[:, 0]) / 10


def fitted(corpus, *arguments, **recipe):
    return train(corpus, Recipe(*arguments, **recipe), folds=0)


@pytest.fixture(scope="module")
def beavers(sample):
    return sample.by_prompt()["beavers"]


@pytest.fixture(scope="module")
def model(sample, tiny_encoder):
    return fitted(sample, features=["surface", "ngrams", "bert", "ri"], encoder=tiny_encoder)


@pytest.fixture(scope="module")
def plain_model(beavers):
    return fitted(beavers, features=[Length()])


def essays(corpus, texts):
    return corpus.with_essays(Essay(name, "beavers", text) for name, text in texts.items())


def only(model, corpus, text=ESSAY):
    (explanation,) = explain(model, essays(corpus, {"1": text}))
    return explanation


@pytest.mark.parametrize("most", [None, 3])
def test_parts_sum_to_the_raw_score_by_block_and_by_feature(model, sample, most):
    explanations = list(explain(model, sample, most_features=most))
    assert [e.score for e in explanations] == model.score(sample)
    for explanation in explanations:
        parts = explanation.parts
        by_block = sum(block.part for block in parts.blocks)
        by_feature = sum(feature.part for block in parts.blocks for feature in block.features)
        gap = explanation.score.raw_score - parts.baseline
        assert (by_block, by_feature) == pytest.approx((gap, gap), abs=1e-6)


def test_a_lone_features_part_is_its_slope_times_its_distance_from_the_mean(plain_model, beavers):
    short, long = only(plain_model, beavers, "a" * 300), only(plain_model, beavers, "a" * 400)
    slope = (long.score.raw_score - short.score.raw_score) / 100
    (feature,) = next(block.features for block in short.parts.blocks if block.name == "length")
    mean = np.mean([len(text) for text in beavers.texts])
    assert (feature.name, feature.value) == ("characters", 300)
    assert feature.part == pytest.approx(slope * (300 - mean), abs=1e-4)


def test_encoder_dimensions_are_one_line(model, beavers):
    (bert,) = [block for block in only(model, beavers).parts.blocks if block.name == "bert"]
    assert [feature.name for feature in bert.features] == ["32 encoder dimensions"]


@pytest.mark.parametrize("features", [[Length()], ["ri"]])
def test_components_and_the_stray_sentence_without_an_encoder(beavers, features):
    explanation = only(fitted(beavers, features=features), beavers)
    farmers, council = explanation.components
    assert (farmers.verdict, council.verdict) == ("covered", "not found")
    assert council.found == ()
    assert farmers.closest == "The farmers changed their minds about the beavers."
    assert "council" in council.missing
    assert [sentence.text for sentence in explanation.least_relevant] == [STRAY]
    assert page_of(explanation).mark.string == STRAY


def test_the_models_own_keywords_are_used(beavers, tmp_path):
    path = tmp_path / "keywords.toml"
    write_keywords(beavers, path)
    path.write_text(re.sub(r'primary = \["council.*', 'primary = ["pizza"]', path.read_text()))
    recipe = Recipe(features=["prompt-keywords"], settings={"prompt-keywords": {"keywords": path}})
    assert only(train(beavers, recipe, folds=0), beavers).components[1].verdict == "covered"


def test_a_prompt_without_text(beavers):
    bare = replace(beavers, prompts={"beavers": replace(beavers.prompts["beavers"], text="")})
    explanation = only(fitted(bare, features=[Length()]), bare)
    assert explanation.components == ()
    assert [sentence.text for sentence in explanation.least_relevant] == [STRAY]
    assert "the prompt has no text" in said(explanation)


def test_an_older_model_that_is_not_linear_is_compared_with_the_essays_at_hand(beavers):
    model = fitted(beavers, "root", [Length()], plugins=[Root])
    learned(model).regressor("beavers").screen.pop("typical", None)
    (explanation,) = explain(model, beavers, "beavers_03")
    lengths = [len(text) for text in beavers.texts]
    (block,) = explanation.parts.blocks
    assert block.part == pytest.approx((lengths[2] ** 0.5 - np.mean(lengths) ** 0.5) / 10, abs=1e-5)
    alone = only(model, beavers)
    assert alone.parts.blocks == ()
    assert f"{len(beavers)} essays in the same file" in said(explanation)
    assert "no exact parts" in said(alone)


def test_a_new_prompt_is_explained_as_it_was_scored(sample, beavers):
    source = sample.where(lambda essay: essay.prompt != "beavers")
    model = fitted(source, features=["ri"], protocol="cross-prompt")
    (explanation,) = explain(model, beavers, ["beavers_03"], adapt="cohort")
    assert explanation.score == model.score(beavers, adapt="cohort")[2]
    assert "not guaranteed" in said(explanation)
    assert next(explain(model, source)).interval_is_guaranteed


def test_ids_keep_their_order_and_unknown_ones_are_refused_at_once(model, sample):
    ids = ["service_02", "beavers_01", "service_01"]
    assert [explanation.essay.id for explanation in explain(model, sample, ids)] == ids
    with pytest.raises(AesfeatError, match="No essay has the ID 'nope'"):
        explain(model, sample, ["nope"])


@pytest.mark.parametrize("text", ["", "?!", "word", "\u200b"])
def test_odd_essays_are_explained(model, beavers, text):
    explanation = only(model, beavers, text)
    assert ("Final mark None" in said(explanation)) == (text == "")
    assert ("raw score" in said(explanation)) == (text != "")


def test_the_terminal_gets_any_essay_and_no_control_characters(tmp_path):
    hostile = ESSAY.replace("pizza", "\x1b[2J \x9b31m \u202e [bold]pizza\x07")
    texts = {"a\x1b]0;b": hostile, "empty": "", "signs": "?!", "word": "word", "blank": "\u200b"}
    file = write_rows(tmp_path / "e.csv", [{"id": i, "essay": t} for i, t in texts.items()])
    succeed("train", *ONE_PROMPT, *QUICK, "--folds", 0, "--out", tmp_path / "model")
    ids = [word for name in texts for word in ("--id", name)]
    model = ("--model", tmp_path / "model", *QUICK[:2])
    shown = succeed("explain", file, *model, *ids, "--out", tmp_path / "why").out
    assert "[bold]pizza" in shown and shown.startswith("Essay a ]0;b,")
    assert "Essay empty, prompt service\n  No mark." in shown
    assert shown.replace("\n", "").isprintable()


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("href", "src")]

    def handle_data(self, data):
        self.text += data


def test_pages_have_safe_distinct_names_and_keep_text_as_text(plain_model, beavers, tmp_path):
    ids = ["a", "A", "a/b", "a_b", "../up", "index", "CON", "<script>", "x" * 300, "x" * 301, "é"]
    texts = {name: f"{ESSAY} <script>alert({at})</script> & co." for at, name in enumerate(ids)}
    index = write_explanations(explain(plain_model, essays(beavers, texts)), tmp_path / "out")
    links = Page(index).links
    assert len({link.lower() for link in links}) == len(ids)
    assert {path.name for path in tmp_path.rglob("*.html")} == {*links, "index.html"}
    assert "script" not in Page(index).tags
    for link, text in zip(links, texts.values(), strict=True):
        page = Page(index.parent / link)
        assert re.fullmatch(r"essay-[\w.-]{1,70}\.html", link)
        assert text in page.text and "script" not in page.tags and not page.links
