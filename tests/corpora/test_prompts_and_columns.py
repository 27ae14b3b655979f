import pytest

from aesfeat import AesfeatError, Prompt, read_corpus
from aesfeat.corpora.formats import read_table
from tests.observing import told


@pytest.mark.parametrize(
    "header", ["prompt_id,prompt", "prompt,text", "Prompt,Prompt Text", "Code,What we asked"]
)
def test_a_prompts_file_under_its_own_names(tmp_path, header):
    (tmp_path / "p.csv").write_text(f"{header},min,max\nA,Tell of cars,1,6\nB,Days,0,3")
    rows = [{"prompt": name, "essay": "x"} for name in ("a ", "B", "b.")]
    prompts = read_corpus(rows, prompts=tmp_path / "p.csv").prompts
    found = {name: (prompt.text, str(prompt.scale)) for name, prompt in prompts.items()}
    assert found == {"A": ("Tell of cars", "1:6"), "B": ("Days", "0:3")}


@pytest.mark.parametrize("text", ["Why?", "Assignment, part 1\nWrite this, now"])
def test_a_text_file_is_a_lone_prompt(tmp_path, text):
    (tmp_path / "p.txt").write_text(text)
    assert read_corpus(["x"], prompts=tmp_path / "p.txt").prompts["all"].text == text


def test_a_prompt_given_by_its_text_keeps_its_id():
    text = "Write about a long day that you had at school, and say what you learned."
    row = {"prompt": text, "essay": "x"}
    (alone,) = read_corpus([row]).prompts.values()
    assert (alone.text, len(alone.id) < 40) == (text, True)
    assert read_corpus([{"prompt": "other", "essay": "y"}, row]).essays[1].prompt == alone.id


@pytest.mark.parametrize("column", ["type_of_essay", "Writing"])
def test_labels_are_no_wording(column):
    kinds = ["persuasive / narrative / expository", *["source dependent responses"] * 2]
    rows = [{"essay_set": number, column: kind} for number, kind in enumerate(kinds)]
    assert read_corpus([{"essay_set": 0, "essay": "x"}], prompts=rows).prompts["0"].text == ""


def test_raters_groups_splits_and_labels():
    row = {"essay": "x", "score": 3, "score2": 4, "L1": "de", "part": "Dev", "off_topic": "yes"}
    (essay,) = read_corpus([row], groups=["l1"], split_col="part")
    assert (essay.raters, essay.groups, essay.split) == ((3, 4), {"L1": "de"}, "tune")
    assert essay.labels == {"score2": 4, "off_topic": 1}
    assert read_corpus([row], target="off_topic").essays[0].raters == ()


def test_guesses_are_announced():
    with told() as notices:
        read_corpus([{"essay": "x", "grade": "1,234"}])
    for words in ("`target`", "decimal comma", "inferred"):
        assert any(words in notice for notice in notices)


def test_a_table_without_essays(tmp_path):
    (tmp_path / "t.csv").write_text("Key;System A;note\n\na;2,5;1\nb;N/A;x")
    table = read_table(tmp_path / "t.csv")
    assert table.numbers("system a") == [2.5, None]
    with pytest.raises(AesfeatError, match=r"t\.csv, line 4: 'x'"):
        table.numbers("note")


def prompts_with(column, *cells):
    rows = [{column: cell, "id": f"p{n}", "prompt": "Tell of cars"} for n, cell in enumerate(cells)]
    essays = [{"prompt": row["id"], "essay": "x"} for row in rows]
    return list(read_corpus(essays, prompts=rows).prompts.values())


@pytest.mark.parametrize(
    ("column", "cells", "grade"),
    [
        ("grade", ("8", 8.0, "08", "Grade 8", "8th", "8th-grade", "Gr. 8", "Eighth grade"), 8),
        ("Grade level", ("Year 9", "Y9", "7-9", "grades 7 to 9"), 8),
        ("Year Level", ("grade eight", "8th Grade.", "8th graders", "Grade: 8", "grades 7 & 9"), 8),
        ("year", ("9", "Year 9", "Grade 8"), 8),
        ("grade", ("K", "0"), 0),
        ("grade", ("", "n/a"), None),
    ],
)
def test_a_school_grade_as_people_write_it(column, cells, grade):
    with told() as notices:
        found = {(p.grade, p.text, p.scale) for p in prompts_with(column, *cells)}
    assert (found, notices) == ({(grade, "Tell of cars", None)}, [])


@pytest.mark.parametrize("cell", ["B+", "85", "2024", "3.5", "the upper school, all of it"])
def test_what_is_no_school_grade_is_named_and_left_out(cell):
    with told() as notices:
        assert [(p.grade, p.text) for p in prompts_with("grade", cell)] == [(None, "Tell of cars")]
    assert cell in notices[0]


def test_marks_in_a_grade_column_are_no_school_grade():
    rows = [{"prompt_id": "a", "prompt_text": "Why?", "grade": mark} for mark in (3, 4)]
    essays = [row | {"essay": "x"} for row in rows]
    assert read_corpus(essays, prompts=rows).prompts["a"].grade is None


def test_a_source_column_says_which_prompts_set_a_reading():
    found = [(p.source, p.has_reading) for p in prompts_with("source", "A tale.", "", "Yes", "no")]
    assert found == [("A tale.", None), ("", False), ("", True), ("", False)]
    assert [p.has_reading for p in prompts_with("source", "", "")] == [None, None]


@pytest.mark.parametrize("cell", ["No.", "no source", "None", "None given", "independent", "0.0"])
def test_no_reading_as_people_say_it(cell):
    assert [(p.source, p.has_reading) for p in prompts_with("Source?", cell)] == [("", False)]


def test_a_few_words_taken_as_a_passage_are_named():
    with told() as notices:
        assert prompts_with("source", "see handout")[0].source == "see handout"
    assert "'see handout' in 'source' is taken as the whole reading passage" in notices[0]


def test_a_grade_is_neither_the_name_nor_the_wording_of_a_prompt():
    asked = "Should schools ban phones?"
    (lone,) = read_corpus(
        [{"essay": "x"}], prompts=[{"prompt": asked, "grade": 8}]
    ).prompts.values()
    assert (lone.text, lone.grade) == (asked, 8)
    essays = [{"prompt_id": name, "assignment": asked + name, "essay": "x"} for name in "ab"]
    rows = [{"prompt_id": "a", "grade": "Grade 8"}, {"prompt_id": "b", "grade": "10th"}]
    found = [(p.text, p.grade) for p in read_corpus(essays, prompts=rows).prompts.values()]
    assert found == [(asked + "a", 8), (asked + "b", 10)]


def test_grades_name_wordings_that_have_no_other_name():
    rows = [{"grade": 8, "text": "Tell of your car."}, {"grade": 9, "text": "Tell of your bus."}]
    assert read_corpus([{"prompt": 9, "essay": "x"}], prompts=rows).prompts["9"].text[-4:] == "bus."


def test_a_known_prompt_keeps_its_grade_unless_it_is_reworded():
    known = {p.id: p for p in prompts_with("grade", "8")}
    for text, grade in (("Tell of cars", 8), ("Tell of trains", None)):
        rows = [{"prompt_id": "p0", "prompt_text": text, "essay": "x"}]
        assert read_corpus(rows, known_prompts=known).prompts["p0"].grade == grade


@pytest.mark.parametrize(
    "text", ["Tell\xa0of\xa0cars", "<p>Tell of <b>cars</b></p>", "\x1b[32mTell of cars\x1b[0m\0"]
)
def test_a_wording_and_a_passage_are_cleaned_unless_a_model_knows_them_so(text):
    rows = [{"prompt_id": "A", "prompt_text": text, "passage": text, "essay": "x"}]
    assert read_corpus(rows).prompts["A"] == Prompt("A", "Tell of cars", "Tell of cars")
    known = {"A": Prompt("A", text, text)}
    assert read_corpus(rows, known_prompts=known).prompts == known


@pytest.mark.parametrize("sheet", ["id,score", "id,score\n1,", "id\n1"])
def test_labels_that_hold_no_rating_are_announced(tmp_path, sheet):
    (labels := tmp_path / "labels.csv").write_text(sheet)
    with told() as notices:
        read_corpus([{"id": 1, "essay": "x", "score": 2}], labels=labels)
    assert f"{labels} holds no ratings yet." in notices
