"""What people and spreadsheets do to cells, and what a hostile file may hold."""

import datetime

import pytest
import xlsxwriter

from aesfeat import AesfeatError, Prompt, Scale, read_corpus, read_predictions

ESCAPE = "\x1b]0;title\x07\x9b2J"


def double_rated(seconds):
    return [{"essay": "Text.", "score": 3, "score2": second} for second in seconds]


@pytest.mark.parametrize(("odd", "named"), [(0, None), (0, "score2"), (44, None), ("4o", None)])
def test_one_odd_second_rating_keeps_the_second_rater(odd, named, caplog):
    corpus = read_corpus(double_rated([2, odd, 4]), scale="1:6", second_rater=named)
    assert [essay.raters for essay in corpus] == [(3, 2), (3, None), (3, 4)]
    assert "item 2" in caplog.text


def test_a_second_rating_of_0_counts_where_the_scale_has_it():
    assert read_corpus(double_rated([0]), scale="0:3").essays[0].raters == (3, 0)


def test_a_column_on_another_scale_is_no_second_rater():
    assert read_corpus(double_rated([20, 30, 4]), scale="1:6").essays[2].raters == ()
    with pytest.raises(AesfeatError, match=r"item 1.*not on the scale"):
        read_corpus(double_rated([20, 3, 4]), scale="1:6", second_rater="score2")


@pytest.mark.parametrize(
    ("cell", "scale"),
    [
        (datetime.time(1, 5), Scale(1, 5)),
        (datetime.time(0, 3), Scale(0, 3)),
        (datetime.time(2, 12, 2), Scale(2, 12, 2)),
        ("1:05:00 AM", Scale(1, 5)),
        ("12:04 AM", Scale(0, 4)),
        ("01:05", Scale(1, 5)),
        ("1:5:0", Scale(1, 5, None)),
    ],
)
def test_a_scale_that_became_a_time(cell, scale, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "p.xlsx", {"default_date_format": "h:mm"}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["prompt_id", "prompt_text", "scale"])
        sheet.write_row(1, 0, ["p", "Write of a day.", cell])
    corpus = read_corpus([{"prompt": "p", "essay": "Text."}], prompts=tmp_path / "p.xlsx")
    assert corpus.prompts["p"].scale == scale


@pytest.mark.parametrize(("own", "other"), [("01", "1"), ("1", "01"), ("1.10", "1.1")])
def test_a_prompts_name_that_became_a_number(own, other):
    rows = [{"prompt": own, "essay": "Text."}, {"prompt": "2", "essay": "More."}]
    prompts = {other: Prompt(other, "Cars?"), "2": Prompt("2", "Days?")}
    for options in ({"prompts": prompts}, {"known_prompts": prompts}):
        assert [p.text for p in read_corpus(rows, **options).prompts.values()] == ["Cars?", "Days?"]
    assert read_corpus(rows, only_prompts=[other]).texts == ["Text."]


def test_prompts_that_differ_only_as_text_stay_apart():
    rows = [{"prompt": name, "essay": "Text."} for name in ("1.1", "1.10")]
    prompts = read_corpus(rows, prompts={"1.1": "Cars?"}).prompts
    assert {name: prompt.text for name, prompt in prompts.items()} == {"1.1": "Cars?", "1.10": ""}


@pytest.mark.parametrize("stated", [{"prompt_text": "Tell of a day."}, {"source_text": "Other."}])
def test_a_new_prompt_inherits_nothing_through_its_id(stated):
    known = {"1": Prompt("1", "Don’t ban cars?", "A passage.", Scale(2, 12))}
    row = {"prompt_id": "1", "essay": "Text."}
    new = read_corpus([row | stated], known_prompts=known).prompts["1"]
    assert (new.scale, new.source) == (None, stated.get("source_text", ""))
    same = read_corpus([row | {"prompt_text": "don't ban  cars"}], known_prompts=known).prompts["1"]
    assert (same.scale, same.source) == (Scale(2, 12), "A passage.")


@pytest.mark.parametrize(
    "read",
    [
        lambda: read_corpus([{"essay": "Text.", ESCAPE: 1}], target="mark"),
        lambda: read_corpus([{"essay": "Text.", "prompt": ESCAPE}], only_prompts=["p"]),
        lambda: read_corpus([{"essay": "Text.", "score": "x", "score_scale": f"a<{ESCAPE}"}]),
        lambda: read_predictions([{ESCAPE: 1, "human": 1}], system_col="system", target="human"),
    ],
)
def test_a_files_terminal_escapes_never_reach_an_error(read):
    with pytest.raises(AesfeatError, match="title") as caught:
        read()
    assert str(caught.value).isprintable()
