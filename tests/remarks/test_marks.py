"""An explanation's final mark, and its reasons in plain words."""

import re
from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest

from aesfeat import (
    Featurizer,
    Fit,
    Recipe,
    Scale,
    Score,
    Scorer,
    explain,
    read_corpus,
    train,
    write_explanations,
)
from aesfeat.corpora.sample import ESSAYS, PROMPTS
from aesfeat.featurizers.builtin.surface import meanings
from tests.commands import PLUGIN, QUICK, sample_rows, scored, succeed, write_rows
from tests.observing import learned
from tests.remarks.explained import said


class Counts(Featurizer):
    name = "counts"

    def columns(self, batch, state):
        return ["words", "commas", "stops"]

    def measure(self, batch, state):
        return [[len(text.split()), text.count(","), text.count(".")] for text in batch.texts]

    def column_meaning(self, column):
        return f"Use of <{column}>", column, 1


def curved(words, commas, stops):
    return 1 + np.sqrt(words) * np.log(2 + commas) / 10 + stops / 20


class Curved(Scorer):
    name = "curved"

    def fit(self, task):
        return Fit({}, task.tune, self.predict({}, task.tune))

    def predict(self, state, examples):
        return curved(*examples.blocks["counts"].values.T)


class ReadsText(Curved):
    def predict(self, state, examples):
        return super().predict(state, examples) + np.array([*map(len, examples.corpus.texts)]) / 1e3


@pytest.fixture(scope="module")
def beavers(sample):
    return sample.by_prompt()["beavers"]


def recipe(model="svr", **more):
    return Recipe(model, [Counts()], settings={"credit": {"enabled": False}}, **more)


@pytest.fixture(scope="module")
def linear(beavers):
    return train(beavers, recipe(), folds=0)


@pytest.fixture(scope="module")
def unrated(linear, beavers):
    return next(explain(linear, beavers.without_ratings()))


@pytest.mark.parametrize(
    ("scale", "score", "calibrated", "neighbour", "margin"),
    [
        (Scale(1, 6), 4, 3.507, 3, 0.007),
        (Scale(1, 6), 4, 4.4, 5, 0.1),
        (Scale(1, 6), 6, 6, 5, 0.5),
        (Scale(1, 5, 0.5), 1, 1.05, 1.5, 0.2),
        (Scale(0, 1, None), 0.3, 0.3, None, None),
    ],
)
def test_the_nearest_other_mark(unrated, scale, score, calibrated, neighbour, margin):
    machine = Score("a", "p", score, 0, calibrated=calibrated)
    mark = replace(unrated, prompt=replace(unrated.prompt, scale=scale), score=machine).mark
    assert (mark.given_by, mark.neighbour) == ("machine", neighbour)
    assert mark.margin == pytest.approx(margin)


def test_a_close_call_is_told_in_the_scales_own_words(unrated):
    one = replace(unrated, score=replace(unrated.score, score=4, calibrated=3.507))
    assert (
        "was a close call: before rounding it was 3.507, and lay 0.007 from falling to 3"
        in said(one)
    )
    letters = replace(one.prompt, scale=Scale(1, 5, levels=tuple("EDCBA")))
    assert "0.007 of a level from falling to C." in said(replace(one, prompt=letters))
    zero = replace(one, override=0.0).mark
    assert (zero.value, zero.given_by) == (0, "override")


def test_a_runs_marks_lead_and_never_pass_to_another_essay_of_that_id(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = sample_rows("service")
    ratings = write_rows(
        tmp_path / "ratings.csv", [{"id": r["id"], "rating": r["score"]} for r in rows[10:]]
    )
    rows = [{"id": row["id"], "essay": row["essay"]} for row in rows]
    essays = write_rows(tmp_path / "class.csv", rows)
    sheet = write_rows(
        tmp_path / "sheet.csv", [{"id": rows[at]["id"], "rating": 5} for at in (1, 11)]
    )
    given = scored(tmp_path / "run", essays, *QUICK, "--labels", ratings, "--overrides", sheet)

    def marks(file, *more, model="run"):
        ids = [word for at in (0, 1, 10, 11) for word in ("--id", rows[at]["id"])]
        done = succeed("explain", file, "--plugin", PLUGIN, "--model", model, *ids, *more)
        return re.findall(r"Final mark: (\d) .* given by (.*)", done.out), done

    givers = ["the machine", "a person, on review", "a person", "a person, on review"]
    expected = [
        (given[at]["final_score"], who) for at, who in zip((0, 1, 10, 11), givers, strict=True)
    ]
    found, done = marks(essays)
    assert found == expected == marks(essays, model="run/model")[0]
    assert (
        f"first reader gave {given[11]['human']}. The machine gave {given[11]['score']},"
        in done.out
    )
    assert " ".join(done.out.split()).count("with another fit") == 2
    assert (
        marks(write_rows(tmp_path / "late.csv", [*rows, {"id": "z", "essay": "Late."}]))[0]
        == expected
    )

    others = [
        row | {"essay": new["essay"]}
        for row, new in zip(rows, sample_rows("beavers"), strict=False)
    ]
    found, done = marks(following := write_rows(tmp_path / "next.csv", others))
    assert {who for _, who in found} == {"the machine"} and "marks are not used" in done.err
    assert marks(following, "--overrides", sheet)[0][1] == ("5", "a person, on review")
    scored(tmp_path / "next", following, "--plugin", PLUGIN, "--model", "run", "--overrides", sheet)
    assert marks(following, "--run", "next", "--out", "next")[0][3] == ("5", "a person, on review")


def test_reasons_add_up_and_their_facts_are_true(linear, beavers):
    words, told = np.array([len(text.split()) for text in beavers.texts]), 0
    for own, one in zip(words, explain(linear, beavers), strict=True):
        reasons = {reason.aspect: reason for reason in one.parts.reasons}
        total = sum(reason.part for reason in reasons.values())
        assert one.parts.baseline + total == pytest.approx(one.score.raw_score, abs=1e-5)
        fact = re.search(r"(more|fewer) words than (\d+)%", said(one))
        if fact:
            share = np.mean(words < own if fact[1] == "more" else words > own)
            assert int(fact[2]) == pytest.approx(100 * share, abs=3)
            assert (fact[1] == "more") == (reasons["Use of <words>"].part > 0)
            assert "Use of <words>" in said(one)
            told += 1
    assert told >= 5


@pytest.mark.parametrize("scorer", [Curved, ReadsText])
def test_a_scorer_that_is_not_linear_gets_shapley_values(beavers, scorer):
    model = train(beavers, recipe("curved", plugins=[scorer]), folds=0)
    (one,) = explain(model, beavers, "beavers_03")
    columns = np.array(Counts().measure(beavers, {}), dtype=float)
    expected = np.zeros(3)
    for order in permutations(range(3)):
        now = columns.mean(axis=0)
        for at in order:
            before, now[at] = curved(*now), columns[2, at]
            expected[at] += (curved(*now) - before) / 6
    parts = {reason.aspect: reason.part for reason in one.parts.reasons}
    found = [parts[f"Use of <{name}>"] for name in ("words", "commas", "stops")]
    assert found == pytest.approx(expected, abs=1e-5)
    assert len(parts) == 3 + (scorer is ReadsText)
    assert one.parts.baseline + sum(parts.values()) == pytest.approx(one.score.raw_score, abs=1e-5)


@pytest.mark.parametrize("scorer", ["svr", "blend", "pann"])
def test_the_built_in_scorers_give_reasons_without_a_columns_name(sample, tiny_encoder, scorer):
    settings = {"credit": {"enabled": False}}
    settings |= {"pann": {"epochs": 2, "members": 1}} if scorer == "pann" else {}
    corpus = sample if scorer == "pann" else sample.by_prompt()["service"]
    model = train(corpus, Recipe(scorer, encoder=tiny_encoder, settings=settings), folds=0)
    (one,) = explain(model, corpus, "service_02")
    aspects = {reason.aspect: reason for reason in one.parts.reasons}
    assert {"Spelling", "Vocabulary"} <= aspects.keys()
    assert scorer == "pann" or "Keeping to the question" in aspects
    assert not re.search("[_␣]", "".join(aspects))
    assert all("misspelling" in column.name for column in aspects["Spelling"].columns)
    for lines in (one.parts.reasons, one.parts.blocks):
        total = one.parts.baseline + sum(line.part for line in lines)
        assert total == pytest.approx(one.score.raw_score, abs=1e-5)


def test_a_lone_essay_is_compared_with_the_training_essays(beavers):
    model = train(beavers, recipe("curved", plugins=[Curved]), folds=0)
    (alone,), (among,) = (explain(model, c, "beavers_03") for c in (beavers.take([2]), beavers))
    assert alone.parts.reasons == among.parts.reasons
    assert f"{len(beavers)} essays that the model learned from" in said(alone)


def test_every_surface_column_has_plain_words(beavers):
    model = train(beavers, replace(recipe(), features=["surface"]), folds=0)
    columns = learned(model).features.block("surface", beavers.take([0])).columns
    assert meanings().keys() == set(columns)


def test_several_targets_share_an_essays_page(tmp_path):
    corpus = read_corpus(
        ESSAYS, target=["score", "adherence"], prompts=PROMPTS, only_prompts=["service"]
    )
    model, ids = train(corpus, recipe(), folds=0), ["service_03", "service_01"]
    found = list(explain(model, corpus, ids))
    assert [(e.essay.id, e.target) for e in found] == [(i, t) for i in ids for t in model.targets]
    assert found[1] == next(explain(model.targets["adherence"], corpus.targets["adherence"], ids))
    rating = corpus.targets["adherence"].human[2]
    assert f"Final mark for adherence {rating:g} On a scale" in said(*found[:2])
    write_explanations(found, tmp_path)
    assert (tmp_path / "essay-service_03.html").read_text().count("Final mark for") == 2
    assert len(list(tmp_path.glob("essay-*"))) == 2


def test_each_target_of_a_run_has_its_own_final_mark(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = sample_rows("service", ("id", "essay", "score", "adherence"))
    rows[0] |= {"score": "", "adherence": ""}
    essays, name = write_rows(tmp_path / "class.csv", rows), rows[0]["id"]
    sheet = write_rows(tmp_path / "sheet.csv", [{"id": name, "score": "", "adherence": 1}])
    targets = ("--target", "score", "--target", "adherence")
    first, *_ = scored(tmp_path / "run", essays, *QUICK, *targets, "--overrides", sheet)
    asked = ("explain", essays, "--plugin", PLUGIN, "--model", "run", "--id", name)
    opening = succeed(*asked).out.split("\n\n")[0]
    assert re.findall(r"Final mark for (\w+): (\d) .* given by (.*)", opening) == [
        ("score", first["score"], "the machine"),
        ("adherence", "1", "a person, on review"),
    ]
    write_rows(sheet, [{"id": name, "score": 2, "adherence": 3}])
    shown = succeed(*asked, "--target", "adherence", "--overrides", sheet).out
    assert re.findall(r"Final mark.*?: (\d)", shown) == ["3"]
    compared = succeed("compare", "run", "run", "--metric", "qwk", "--out", "tables").out
    assert "adherence QWK" in compared
    assert (
        "rated for adherence); svr, within-prompt, adapt none, 5 folds"
        in (tmp_path / "tables/comparison.tex").read_text()
    )
