"""The gradebook on the teacher's page."""

import shutil
from pathlib import Path

import pytest

from tests.server.desks import ESSAYS, Desk, assert_for_a_teacher, moodle_zip, rows_of, words

RUBRIC = "/assignments/rubric"
READY = "Download the filled gradebook"
RATINGS = {number: int(row["score"]) for number, row in ESSAYS.items()}


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    stored = Path(__file__).parents[1] / "released/desk-1-rubric"
    with Desk(shutil.copytree(stored, tmp_path_factory.mktemp("desk") / "stored")) as desk:
        yield desk


@pytest.fixture(scope="module")
def base(desk):
    """All 24 essays are rated, and the file of the student 125 cannot be read."""
    base = desk.added({"class.zip": moodle_zip()})
    desk.finish(base)
    for number, rating in RATINGS.items():
        desk.rate(base, number - 100, rating, teaches="")
    desk.client.post(f"{base}/jobs/learn")
    desk.finish(base)
    return base


def give(desk, base, out_of="100.00", grade=""):
    rows = [f'Participant {n},{grade},"{out_of}"' for n in range(101, 126)]
    text = "\n".join(["Identifier,Grade,Maximum Grade", *rows])
    answer = desk.client.post(f"{base}/gradebook", files={"files": ("g.csv", text)})
    assert_for_a_teacher(desk, shown := words(desk.client.get(answer.json()["go"])))
    return shown


def save_table(desk, base, marks, **more):
    fields = {f"mark-{row}": mark for row, mark in enumerate(marks, 1)}
    answer = desk.client.post(f"{base}/gradebook/points", data=fields | more).json()
    assert_for_a_teacher(desk, answer.get("error", ""))
    return answer


def assert_worth(desk, base, marks):
    found = [row["Grade"] for row in rows_of(desk.client.get(f"{base}/download/gradebook.csv"))]
    assert found == [marks[rating - 1] for rating in RATINGS.values()]


def test_a_stored_canvas_file_with_no_column_waits_for_the_teachers_choice(desk):
    shown = words(desk.client.get(f"{RUBRIC}/download"))
    assert "Choose the one that these essays are for" in shown and READY not in shown
    assert desk.client.get(f"{RUBRIC}/download/gradebook.csv").status_code == 422

    desk.client.post(f"{RUBRIC}/gradebook/column", data={"column": "Service (501)"})
    rows = rows_of(desk.client.get(f"{RUBRIC}/download/gradebook.csv"))
    marks = {row["ID"]: row["Service (501)"] for row in rows}
    # The top of all three criteria; and 1 of 5, Poor of four levels, and 1 of 3.
    assert (marks["105"], marks["104"], "Quiz (500)" in rows[0]) == ("20.00", "5.22", False)


def test_a_new_canvas_file_offers_its_assignments_and_picks_none(desk, base):
    rows = [f"Student,{n},9," for n in RATINGS]
    text = "\n".join(["Student,ID,Essay (1),Final project (2)", "Points Possible,,10,10", *rows])
    desk.client.post(f"{base}/gradebook", files={"files": ("g.csv", text)})
    answer = desk.client.post(f"{base}/gradebook/column").json()
    assert (answer["field"], answer["choices"]) == (
        "column",
        ["", "Essay (1)", "Final project (2)"],
    )


def test_the_table_of_points_is_checked_and_kept_for_a_file_out_of_as_many(desk, base):
    assert "1 mark of 25 is held" in give(desk, base)
    assert 'name="mark-3" value="60.00"' in desk.client.get(f"{base}/download").text
    assert "3 gets 55.00, which is less" in save_table(desk, base, [50, 60, 55, 90, 100])["error"]
    assert "no mark is given for 2" in save_table(desk, base, [50, "", 70, 90, 100])["error"]

    save_table(desk, base, [50, 60, "72,5", 90, 100])
    give(desk, base)
    assert_worth(desk, base, ["50.00", "60.00", "72.50", "90.00", "100.00"])
    give(desk, base, "200.00")
    assert_worth(desk, base, ["40.00", "80.00", "120.00", "160.00", "200.00"])
    give(desk, base)
    save_table(desk, base, [], reset="")
    assert_worth(desk, base, ["20.00", "40.00", "60.00", "80.00", "100.00"])


def test_levels_that_do_not_fit_the_scale_wait_for_a_table(desk, base):
    assert READY not in give(desk, base, "Fail   Pass")
    save_table(desk, base, marks := ["Fail", "Fail", "Pass", "Pass", "Pass"])
    assert_worth(desk, base, marks)


def test_a_file_with_no_new_mark_is_not_offered(desk, base):
    shown = give(desk, base, grade="60.00")
    assert "nothing to import" in shown and READY not in shown
    assert "the file has 60.00, and yours gives 100.00" in shown
