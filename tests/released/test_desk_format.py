"""`desk-1` is the folder of `aesfeat serve --features extent`, without caches and spare run files.

`scored` has 13 of the sample's essays and an unreadable file, on two traits. Ten were rated, the
class was scored, Student 11 was given a 5 for Ideas, a gradebook was added and the model was saved.
`unfinished` has the essays of Students 3 and 12 for that model, and its server was killed.

`desk-1-rubric` has 16 essays from Canvas, on three traits with a scale each, one of them given best
first. Twelve were rated and the class was scored. Then one rating and four scores were changed, and
a gradebook was added. `scores.csv` is what the page then gave.
"""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from aesfeat.server.desk import store
from tests.commands import read_rows
from tests.server.desks import Desk, rows_of, words

NEWER = Path(__file__).with_name("newer_versions.py")
SCORED, UNFINISHED = "/assignments/scored", "/assignments/unfinished"


def sql(file, statement):
    with closing(sqlite3.connect(file)) as db, db:
        return db.execute(statement).fetchall()


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(Path(__file__).with_name("desk-1"), tmp_path / "stored")


def holds(now, then):
    """Later releases may add fields."""
    if isinstance(then, dict):
        return all(key in now and holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


@pytest.fixture
def rubric(tmp_path):
    return shutil.copytree(Path(__file__).with_name("desk-1-rubric"), tmp_path / "rubric")


def test_a_rubric_keeps_its_scores_and_the_teachers_changes(rubric):
    with Desk(rubric) as desk:
        now = rows_of(desk.client.get("/assignments/rubric/download/scores.csv"))
        for page in ("essays", "rate", "scores", "scores/14", "download", "download/feedback.html"):
            assert words(desk.client.get(f"/assignments/rubric/{page}"))
    assert holds(now, read_rows(rubric / "scores.csv"))


def test_no_stored_field_is_lost(stored, rubric):
    names = set()
    for file in (*stored.rglob("desk.sqlite"), *rubric.rglob("desk.sqlite")):
        for name, text in sql(file, "SELECT * FROM documents"):
            found = store.Folder(file.parent).get(getattr(store, name))
            assert holds(json.loads(found.model_dump_json()), json.loads(text)), (file, name)
            names.add(name)
    assert names == {"Card", "Essays", "Picks", "Job", "Outcome", "Gradebook"}


def test_the_page_shows_all_of_it_and_takes_up_its_job(stored):
    with Desk(stored, ("--plugin", NEWER, "--jobs", 1)) as desk:
        get = desk.client.get
        shown = {
            "/": "Saved models Year 9",
            f"{SCORED}/essays": "13 essays read, 1 not",
            f"{SCORED}/rate": "10 rated.",
            f"{SCORED}/scores": "Ideas . Weak agreement",
            f"{SCORED}/scores/11": "Your score: 5. Saved.",
            f"{SCORED}/scores/13": "Says again what an earlier sentence said.",
            f"{SCORED}/download": "Model saved",
            f"{SCORED}/download/feedback.html": "Change “servise” to “service”.",
            f"{SCORED}/download/report.html": "Essay scoring report",
        }
        for address, text in shown.items():
            assert text in words(get(address)), address
        ideas = rows_of(get(f"{SCORED}/download/scores.csv"))[::2]
        assert [row["final_score"] for row in ideas] == [*"1242423333543", ""]
        # Out of 10: Student 1 has 1 of 5 and the lower of two levels, and Student 11 the tops.
        grades = [row["Grade"] for row in rows_of(get(f"{SCORED}/download/gradebook.csv"))]
        assert (grades[0], grades[10:]) == ("3.50", ["10.00"])

        desk.finish(UNFINISHED)
        again = {row["id"]: row for row in rows_of(get(f"{UNFINISHED}/download/scores.csv"))[::2]}
        assert float(again["11"]["raw_score"]) == pytest.approx(3.157012, abs=1e-4)
        assert "Ideas . Weak agreement" in words(get(f"{UNFINISHED}/download"))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda file: sql(file, "PRAGMA user_version = 2"), "format 2, from a newer aesfeat"),
        (lambda file: file.write_bytes(file.read_bytes()[:5000]), "restore it from a backup"),
        (lambda file: sql(file, "UPDATE documents SET json = '{}'"), "it was edited"),
    ],
    ids=["newer", "cut-short", "edited"],
)
def test_a_newer_or_damaged_assignment_is_refused_alone_and_can_be_deleted(stored, spoil, message):
    spoil(file := stored / "assignments/unfinished/desk.sqlite")
    before = file.read_bytes()
    with Desk(stored) as desk:
        front, refused = desk.client.get("/"), desk.client.get(UNFINISHED)
        assert message in words(front) and message in words(refused, 422)
        assert "See your assignments" in refused.text
        assert message in desk.rate(UNFINISHED, 1, 3).json()["error"]
        assert "13 essays read" in words(desk.client.get(f"{SCORED}/essays"))
        assert file.read_bytes() == before
        assert f'action="{UNFINISHED}/delete"' in front.text
        desk.client.post(f"{UNFINISHED}/delete")
    assert not file.parent.exists()
