"""`desk-1` is the folder of `aesfeat serve --features extent`, without caches and spare run files.

`scored` has 13 of the sample's essays and an unreadable file, on two targets. Ten were rated, the
class was scored, Student 11 was given a 5 for Ideas, a gradebook was added and the model was saved.
`unfinished` has the essays of Students 3 and 12 for that model, and its server was killed.

`desk-1-rubric` is as release ea761e4 stores it. It has 16 essays from Canvas, on three targets with
a scale each, one of them given best first. Twelve were rated and the class was scored. Then one
rating and four scores were changed, and a gradebook was added. `scores.csv` is what the page then
gave.

`desk-2` is in format 2, without its model and report. Its 17 essays have a heading that was set
aside, a repeated sentence, a sign of danger, a copy and an unreadable file. Eleven were rated on
two targets, two scores were changed, and a gradebook was added.
Beside it are the files that the page then gave.
"""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import fields
from pathlib import Path

import pytest
from pydantic_core import to_jsonable_python

from aesfeat import Feedback, Prompt, Score, workflows
from aesfeat.remarks.feedback.draft import Annotation, Remark
from aesfeat.server.desk import documents, shapes, store
from aesfeat.text.argument.elements import Element
from tests.commands import PATIENCE_SECONDS, read_rows
from tests.server.desks import Desk, rows_of, words

NEWER = Path(__file__).with_name("newer_versions.py")
SCORED, UNFINISHED = "/assignments/scored", "/assignments/unfinished"
KILLED_BEFORE_ITS_COMMIT = """
import os, sqlite3, sys
from aesfeat.cli.main import main

def connect(*given, real=sqlite3.connect, **named):
    db = real(*given, **named)
    db.execute("PRAGMA cache_size = 1")  # So that unfinished changes reach the file.
    db.set_trace_callback(lambda statement: statement == "COMMIT" and os._exit(9))
    return db

sqlite3.connect = connect
main(["serve", "--port", "0", "--folder", sys.argv[1]])
"""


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


def test_a_rubric_keeps_its_scores_and_the_teachers_changes_through_a_killed_upgrade(rubric):
    file = rubric / "assignments/rubric/desk.sqlite"
    before, killed = file.read_bytes(), [sys.executable, "-c", KILLED_BEFORE_ITS_COMMIT, rubric]
    assert subprocess.run(killed, timeout=PATIENCE_SECONDS).returncode == 9
    assert file.read_bytes() != before
    with Desk(rubric) as desk:
        now = rows_of(desk.client.get("/assignments/rubric/download/scores.csv"))
        for page in ("essays", "rate", "scores", "scores/14", "download", "download/feedback.html"):
            assert words(desk.client.get(f"/assignments/rubric/{page}"))
    assert holds(now, read_rows(rubric / "scores.csv"))
    assert sql(file, "PRAGMA user_version") == [(2,)]


def without(stored, *keys):
    if isinstance(stored, dict):
        return {key: without(value, *keys) for key, value in stored.items() if key not in keys}
    return [without(value, *keys) for value in stored] if isinstance(stored, list) else stored


def test_the_upgrade_loses_nothing_that_format_1_held(stored, rubric):
    names = set()
    for file in (*stored.rglob("desk.sqlite"), *rubric.rglob("desk.sqlite")):
        then = {name: json.loads(text) for name, text in sql(file, "SELECT * FROM documents")}
        ratings = sql(file, "SELECT trait, essay, value, teaches FROM ratings")
        folder = store.Folder(file.parent)
        now = {name: dict(folder.get(getattr(documents, name))) for name in then}
        card = folder.get(documents.Card)
        now["Card"] |= {"scales": card.rubric.scales, "prompt": Prompt(**dict(card.prompt))}
        then = without(then, "done", "total")  # A job starts its count again.
        if "Essays" in then:
            now["Essays"]["corpus"] = folder.classroom().essays
        if outcome := then.get("Outcome"):
            now["Outcome"] |= vars(folder.marks().scoring)
            # All of these are worked out anew from the class and its ratings as they stand.
            del outcome["doubts"]
            outcome["scores"] = without(outcome["scores"], "human")
            outcome["feedback"] = without(
                outcome["feedback"], "scale", "scores", "flags", "student"
            )
        assert holds(to_jsonable_python(now), then), file
        assert sql(file, "SELECT target, essay, value, teaches FROM ratings") == ratings
        assert '"doubts"' not in str(sql(file, "SELECT * FROM documents"))
        names.update(then)
    assert names == {"Card", "Essays", "Picks", "Job", "Outcome", "Gradebook"}


def test_format_2_gives_the_files_that_it_gave(tmp_path):
    folder = shutil.copytree(Path(__file__).with_name("desk-2"), tmp_path / "stored")
    with Desk(folder) as desk:
        get, base = desk.client.get, "/assignments/year-9"
        assert holds(rows_of(get(f"{base}/download/scores.csv")), read_rows(folder / "scores.csv"))
        assert "Please read this essay today" in words(get(f"{base}/rate"))
        assert ": not scored" in words(get(f"{base}/scores/12"))
        assert "This says again what you said before." in words(get(f"{base}/scores/13"))
    now = store.Folder(folder / base[1:]).marks().handouts().lines()
    then = (folder / "feedback.jsonl").read_bytes()
    assert holds(*(list(map(json.loads, lines.splitlines())) for lines in (now, then)))


def test_the_page_shows_all_of_it_and_takes_up_its_job(stored):
    with Desk(stored, ("--plugin", NEWER, "--jobs", 1)) as desk:
        get = desk.client.get
        shown = {
            "/": "Saved rubrics and models Year 9",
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
        (lambda file: sql(file, "PRAGMA user_version = 3"), "format 3, from a newer aesfeat"),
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


@pytest.mark.parametrize(
    ("shape", "kind", "worked_out_anew"),
    [
        (shapes.Feedback, Feedback, {"prompt", "text", "scores", "flags", "student", "passages"}),
        (shapes.Score, Score, {"prompt", "human", "target"}),
        (shapes.Remark, Remark, set()),
        (shapes.Annotation, Annotation, set()),
        (shapes.Element, Element, set()),
        (shapes.Outlook, workflows.Outlook, set()),
    ],
)
def test_the_folder_stores_every_field_of_the_library(shape, kind, worked_out_anew):
    assert {field.name for field in fields(kind)} - shape.model_fields.keys() == worked_out_anew
