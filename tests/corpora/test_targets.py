import io
import sys
from types import SimpleNamespace

import pytest

from aesfeat import AesfeatError, Scale, read_corpus, with_ratings
from tests.commands import write_rows
from tests.rubric import TRAITS, rubric_file, rubric_rows, unrated

ROWS = rubric_rows(12)


def read_targets(source, target="all", **options):
    return read_corpus(source, target=target, **options).targets


def scales(targets, prompt):
    return {target: str(corpus.prompts[prompt].scale) for target, corpus in targets.items()}


def test_each_target_is_what_reading_it_alone_gives(tmp_path):
    path = rubric_file(tmp_path, ROWS)
    alone = {name: read_corpus(path, target=name) for name in TRAITS}
    for name, corpus in read_targets(path).items():
        assert (corpus.essays, corpus.prompts) == (alone[name].essays, alone[name].prompts)


def test_every_target_follows_the_essays_that_are_kept():
    corpus = read_corpus(ROWS, target="all")
    few = corpus.take([13, 2]).targets["Word Choice"]
    assert few.human.tolist() == [float(ROWS[row]["Word Choice"]) for row in (13, 2)]
    assert not any(own.rated() for own in corpus.without_ratings().targets.values())


@pytest.mark.parametrize("named", [["echo", "WORD_CHOICE", "Echo"], "echo, word choice"])
def test_targets_take_their_headers_spelling_and_keep_their_order(named):
    assert list(read_targets(ROWS, named)) == ["Echo", "Word Choice"]


def test_all_passes_over_columns_that_are_no_ratings(caplog):
    others = {"Grade": 8, "word_count": 91, "Student ID": 17, "late": "yes", "fold": 3, "Ideas2": 4}
    others |= {"TTR": 1.412345, "tick": 1, "SAT": 1200, "note": "see me", "blank": ""}
    rows = [row | others | {"Spelling": "ABC"[n % 3]} for n, row in enumerate(ROWS)]
    assert list(read_targets(rows)) == [*TRAITS, "Spelling"]
    assert "Not taken for ratings: Grade, word_count, TTR, tick, SAT." in caplog.text
    assert "tick" in read_targets(rows, scale={"tick": "0:1"})


def test_with_labels_all_means_their_columns():
    labels = [{"id": row["id"], "Style": row["Ideas"], "Tone": row["Echo"]} for row in ROWS[:5]]
    targets = read_targets(ROWS, labels=labels)
    assert list(targets) == ["Style", "Tone"]
    assert targets["Tone"].rated().ids == [row["id"] for row in ROWS[:5]]


def test_all_keeps_to_the_chosen_prompts_and_a_notice_names_its_target(caplog):
    assert list(read_targets(ROWS, only_prompts=["a"])) == list(TRAITS[:3])
    assert "Word Choice: The scale was inferred from the ratings: 0:3" in caplog.text


def test_a_column_called_all_is_one_target():
    assert list(read_targets([row | {"All": row["Echo"]} for row in ROWS], "all")) == ["All"]


def test_standard_input_serves_every_target(tmp_path, monkeypatch):
    piped = io.TextIOWrapper(io.BytesIO(rubric_file(tmp_path, ROWS).read_bytes()))
    monkeypatch.setattr(sys, "stdin", piped)
    assert [len(corpus) for corpus in read_targets("-").values()] == [24] * 4


def test_a_targets_own_scale_beats_the_common_one(tmp_path):
    columns = "prompt_id", "prompt_text", "scale", "Ideas scale", "scale_word_choice"
    stated = [("a", "On cats.", "0:20", "1:6", "0:4"), ("b", "On barns.", "0:30", "0:8", "0:3")]
    prompts = write_rows(tmp_path / "p.csv", [dict(zip(columns, r, strict=True)) for r in stated])
    targets = read_targets(ROWS, TRAITS[:3], prompts=prompts)
    assert scales(targets, "a") == {"Ideas": "1:6", "Word Choice": "0:4", "Echo": "0:20"}
    assert scales(targets, "b") == {"Ideas": "0:8", "Word Choice": "0:3", "Echo": "0:30"}
    assert targets["Ideas"].prompts["b"].text == "On barns."
    targets = read_targets(ROWS, TRAITS[:3], prompts=prompts, scale={"ideas": "0:9", "all": "0:12"})
    assert scales(targets, "b") == {"Ideas": "0:9", "Word Choice": "0:3", "Echo": "0:12"}
    assert read_targets(ROWS, "Ideas", prompts=prompts)["Ideas"].prompts["b"].scale == Scale(0, 8)


def test_a_models_target_takes_no_other_columns_ratings():
    rows = [row | {"score": "3"} for row in unrated(ROWS)]
    targets = read_targets(rows, model=SimpleNamespace(prompts_by_target={"Ideas": {}, "Echo": {}}))
    assert [len(corpus.rated()) for corpus in targets.values()] == [0, 0]


def test_a_sheet_rates_each_target_by_its_column():
    targets = read_corpus(unrated(ROWS), target=TRAITS[:3], scale="0:6", unrated=True)
    sheet = [{"id": "a1", "echo": "2", "Ideas": ""}, {"id": "b0", "echo": "4", "Ideas": "5"}]
    rated, ids = with_ratings(targets, sheet)
    found = {
        target: {e.id: e.human for e in corpus.rated()} for target, corpus in rated.targets.items()
    }
    assert found == {"Ideas": {"b0": 5}, "Word Choice": {}, "Echo": {"a1": 2, "b0": 4}}
    assert sorted(ids) == ["a1", "b0"]


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (ROWS, {"target": ["Ideas", "Vioce"]}, "Did you mean 'Voice'"),
        (ROWS, {"scale": {"Idaes": "1:6"}}, "scale.*Did you mean 'Ideas'"),
        (ROWS, {"scale": "0:6"}, "'Echo' is not on the scale 0:6"),
        (unrated(ROWS), {}, "No column of ratings.*target='A,B'"),
        ([ROWS[0] | {"Echo": "4x"}, *ROWS[1:]], {}, "'4x' in the column 'Echo'"),
    ],
)
def test_mistakes_are_named(rows, options, message):
    with pytest.raises(AesfeatError, match=message):
        read_targets(rows, **options)


def test_asaps_scales_are_known_only_on_the_sets_that_have_the_target():
    rows = [{"essay_id": n, "essay_set": n, "essay": f"Essay {n}."} for n in "178"]
    targets = read_targets(rows, ["Word Choice", "Style", "Voice"], unrated=True)
    assert scales(targets, "1") == {"Word Choice": "1:6", "Style": "None", "Voice": "None"}
    assert scales(targets, "7") == {"Word Choice": "None", "Style": "0:6", "Voice": "None"}
    assert scales(targets, "8") == {"Word Choice": "2:12", "Style": "None", "Voice": "2:12"}
