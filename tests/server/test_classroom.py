"""The work of the teacher's page, as a Python program does it."""

from dataclasses import replace

import pytest

from aesfeat import Workspace, load_model
from aesfeat.workflows import Classroom, Gradebook, Marker, Question
from tests.commands import read_rows, sample_rows
from tests.pupils import by_length
from tests.server.desks import LIGHT_RECIPE

ROWS = sample_rows("service", ["id", "essay"])[:22]
QUICK = Marker(LIGHT_RECIPE, Workspace(jobs=1))


@pytest.mark.parametrize(
    ("columns", "typed", "rating"),
    [
        ({"score": "17/20"}, {"scale": "percent"}, 85),
        ({"Ideas": "17/20"}, {"scale": "0 to 100", "rubric": "Ideas\nStyle"}, 85),
        ({"score": "14.5"}, {"scale": "out of 20"}, 14.5),
        ({"score": "Good"}, {"scale": "Excellent, Good, Fair, Poor"}, 3),
    ],
)
def test_ratings_in_the_files_are_put_on_the_scale(columns, typed, rating):
    (given,) = Classroom.read([row | columns for row in ROWS], **typed).ratings.values()
    assert list(given.values()) == [rating] * len(ROWS)


def test_the_school_year_is_named_and_left_out():
    classroom = Classroom.read([row | {"Grade": 9} for row in ROWS], scale="0 to 20")
    assert not classroom.rated
    assert "may be the school year" in " ".join(classroom.notes)


def test_what_the_reader_took_the_scale_to_be_is_not_told_beside_a_rubric():
    rows = by_length(ROWS, rated=20)
    assert Classroom.read(rows, rubric="Ideas: 1 to 6\nStyle: 1 to 3", wording="Argue.").notes == []


def test_the_answer_to_a_question_settles_it():
    with pytest.raises(Question) as asked:
        Classroom.read(ROWS, scale="1 to 3", rubric="Ideas\nStyle: Blaze, Spark")
    answer = {asked.value.option: asked.value.choices["“Blaze” is the best"]}
    assert Classroom.read(ROWS, scale="1 to 3", **answer).scales["Style"].levels[-1] == "Blaze"


def test_a_near_empty_essay_is_never_picked():
    classroom = Classroom.read([{"id": "0", "essay": "I didn't do it"}, *ROWS], scale="0:100")
    picks = []
    for expected in (20, 22, 22):
        picks = QUICK.pick(classroom, picks).ids
        assert len(set(picks)) == expected
        assert "0" not in picks


def test_a_class_goes_from_essays_to_a_gradebook(tmp_path):
    rows = [row | {"id": number} for number, row in enumerate(by_length(ROWS, rated=20), 101)]
    classroom = Classroom.read(rows, scale="1 to 5")
    scoring = QUICK.score(classroom, tmp_path / "run")
    assert scoring.accuracy["score"].essays == 20

    marks = replace(classroom, changes={"score": {"122": 2}}).marks(scoring)
    assert marks.essays[-1].is_teachers and not marks.essays[-2].is_teachers
    lines = [f"Participant {row['id']},,10" for row in rows]
    (tmp_path / "in.csv").write_text("\n".join(["Identifier,Grade,Maximum Grade", *lines]))
    Gradebook(tmp_path / "in.csv").fill(marks.results, tmp_path / "out.csv")
    assert read_rows(tmp_path / "out.csv")[-1]["Grade"] == "4.00"

    # A saved model is not tested on the ratings that it learned.
    again = QUICK.score(classroom, tmp_path / "again", load_model(tmp_path / "run/model"))
    assert again.accuracy == {}
    assert again.scores["score"][-1].score == scoring.scores["score"][-1].score
