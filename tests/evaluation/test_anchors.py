import csv
import zipfile
from collections import Counter
from dataclasses import replace

import pytest

from aesfeat import (
    AesfeatError,
    Corpus,
    Essay,
    Prompt,
    Recipe,
    Scale,
    Workspace,
    choose_anchors,
    train,
    write_anchor_sheet,
)
from aesfeat.corpora.fields.labels import read_ratings
from tests.observing import told


@pytest.fixture
def unrated(sample):
    """No ratings, scales or prompt text."""
    return Corpus(sample.without_ratings().essays, {name: Prompt(name) for name in sample.prompts})


def choose(corpus, count):
    return choose_anchors(corpus, count, features=["surface"], workspace=Workspace(jobs=1))


def test_each_prompt_gets_the_count_in_the_corpus_order(unrated):
    chosen = choose(unrated, 5)
    assert Counter(essay.prompt for essay in chosen) == dict.fromkeys(unrated.prompts, 5)
    assert chosen == [essay for essay in unrated if essay in chosen]


def test_rated_and_empty_essays_are_passed_over(sample):
    first, second, third, *rest = sample.essays
    left = [replace(first, human=None), replace(second, human=None)]
    corpus = sample.with_essays([*left, replace(third, human=None, text=" "), *rest])
    with told() as notices:
        assert choose(corpus, 5) == left
    assert "fewer than 5 unrated essays" in notices[0]


@pytest.mark.parametrize(("count", "message"), [(5, "already rated"), (0, "`count` must be 1")])
def test_nothing_to_pick_is_an_error(sample, count, message):
    with pytest.raises(AesfeatError, match=message):
        choose(sample, count)


def test_a_model_picks_across_its_raw_scores_on_a_prompt_with_no_scale(sample, unrated):
    recipe = Recipe(features=["surface"], protocol="cross-prompt")
    model = train(sample, recipe, Workspace(jobs=1), folds=0)
    essays = tuple(replace(essay, prompt="new") for essay in unrated.essays[:40])
    chosen = choose_anchors(Corpus(essays, {"new": Prompt("new")}), 4, model=model)
    scores = model.score(Corpus(essays, {"new": Prompt("new", scale=Scale(0, 9))}))
    ranked = [score.id for score in sorted(scores, key=lambda score: score.raw_score)]
    assert sorted(ranked.index(essay.id) // 10 for essay in chosen) == [0, 1, 2, 3]


AWKWARD = Corpus(
    (Essay("007", "p", '=1+1, she said.\n"Café"'), Essay("b", "p", "Plain.")),
    {"p": Prompt("p", scale=Scale(1, 6))},
)


def test_a_filled_in_csv_sheet_comes_back(tmp_path):
    path = tmp_path / "sheet.csv"
    write_anchor_sheet(AWKWARD, AWKWARD.essays, path)
    with path.open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.reader(file))[:2] == [
            ["id", "prompt", "essay", "rating"],
            ["007", "p", '\'=1+1, she said.\n"Café"', ""],
        ]
    path.write_bytes(path.read_bytes().replace(b'",\r\n', b'",4\r\n'))
    assert read_ratings(path, AWKWARD) == {"007": 4}


@pytest.mark.parametrize(("inferred", "rules"), [(False, 1), (True, 0)])
def test_only_a_stated_scale_limits_the_rater(tmp_path, inferred, rules):
    corpus = replace(AWKWARD, prompts={"p": Prompt("p", scale=Scale(1, 6, inferred=inferred))})
    write_anchor_sheet(corpus, corpus.essays, tmp_path / "sheet.xlsx")
    with zipfile.ZipFile(tmp_path / "sheet.xlsx") as book:
        assert book.read("xl/worksheets/sheet1.xml").count(b"<dataValidation ") == rules


def test_unsafe_sheets_are_refused(tmp_path):
    filled = tmp_path / "filled.xlsx"
    filled.write_text("a day's work")
    with pytest.raises(AesfeatError, match="already exists"):
        write_anchor_sheet(AWKWARD, AWKWARD.essays, filled)
    with pytest.raises(AesfeatError, match=r"\.xlsx or \.csv"):
        write_anchor_sheet(AWKWARD, AWKWARD.essays, tmp_path / "sheet.pdf")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["a day's work"]
