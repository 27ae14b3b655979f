"""The teacher's page, by the requests that its forms send to a real server."""

import csv
import io
import itertools
import random
import re
import shutil
import sqlite3
import threading
import time
from contextlib import closing, suppress

import httpx
import psutil
import pytest

from tests.commands import QUICK, refusal, sample_rows, scored, wait_for, write_rows
from tests.server.desks import ESSAYS, Desk, assert_for_a_teacher, moodle_zip, rows_of, words

RATED = range(1, 15)
TASK = "Argue for or against required community service."


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    with Desk(tmp_path_factory.mktemp("desk")) as desk:
        yield desk


def as_table(rows):
    text = io.StringIO()
    writer = csv.DictWriter(text, rows[0])
    writer.writeheader()
    writer.writerows(rows)
    return {"class.csv": text.getvalue().encode()}


def rate_some(desk, base):
    for number in RATED:
        assert desk.rate(base, number, ESSAYS[100 + number]["score"], teaches="").json()["saved"]


@pytest.fixture(scope="module")
def marked(desk):
    base = desk.added({"class.zip": moodle_zip()}, text=TASK, title="Year 9")
    desk.finish(base)
    assert "needs 10" in desk.client.post(f"{base}/jobs/learn").json()["error"]
    rate_some(desk, base)
    desk.client.post(f"{base}/jobs/learn")
    desk.finish(base)
    return base


def test_a_download_shows_what_was_read_and_what_was_not(desk, marked):
    shown = words(desk.client.get(f"{marked}/essays"))
    assert "24 essays read, 1 not" in shown
    assert re.search(r"Student 25 – Not read class\.zip/\S+ \S+essay\.pages .*Pages", shown)
    assert shown.count("essay.pages") == 1
    assert_for_a_teacher(desk, shown)


def test_its_scores_are_the_command_lines(desk, marked, tmp_path):
    (tmp_path / "class.zip").write_bytes(moodle_zip())
    (tmp_path / "task.txt").write_text(TASK)
    sheet = [{"id": 100 + n, "rating": ESSAYS[100 + n]["score"]} for n in RATED]
    given = ["--labels", write_rows(tmp_path / "sheet.csv", sheet), "--scale", "1:5", *QUICK]
    given += ["--prompts", tmp_path / "task.txt", "--set", "credit.enabled=false"]
    expected = scored(tmp_path / "out", tmp_path / "class.zip", *given)
    found = rows_of(desk.client.get(f"{marked}/download/scores.csv"))
    for column in ("id", "score", "raw_score", "human", "flags", "low", "high"):
        assert [row[column] for row in found] == [row[column] for row in expected]
    tested = [row for row in expected if row["human"] and row["id"] != "106"]  # It is off topic.
    same = sum(row["score"] == row["human"] for row in tested)
    assert f"gave the same score to {same}," in words(desk.client.get(f"{marked}/scores"))


def test_the_teachers_score_wins_in_every_file_until_it_is_taken_back(desk, marked):
    def given():
        score = rows_of(desk.client.get(f"{marked}/download/scores.csv"))[24]["final_score"]
        rows = rows_of(desk.client.get(f"{marked}/download/gradebook.csv"))
        grade = "".join(row["Grade"] for row in rows if row["Identifier"] == "Participant 125")
        page = words(desk.client.get(f"{marked}/download/students/25"))
        return score, grade, "2 out of 5" in page

    blank = {"Grade": "", "Maximum Grade": "10.00", "Feedback comments": ""}
    sheet = as_table([{"Identifier": f"Participant {n}"} | blank for n in range(101, 127)])
    sent = desk.client.post(f"{marked}/gradebook", files={"files": ("g.csv", sheet["class.csv"])})
    assert "No essay" in words(desk.client.get(sent.json()["go"]))
    wrong = desk.client.post(
        f"{marked}/gradebook", files={"files": ("g.csv", b"a,b\n1,2\n")}
    ).json()
    assert (wrong["field"], wrong["error"][:5]) == ("files", "g.csv")
    others = sheet["class.csv"].replace(b"Participant 1", b"Participant 2")
    wrong = desk.client.post(f"{marked}/gradebook", files={"files": ("g.csv", others)}).json()
    assert (wrong["field"], "not those of the students" in wrong["error"]) == ("files", True)
    assert_for_a_teacher(desk, wrong["error"])

    assert given() == ("", "", False)
    desk.rate(marked, 25, "2")
    assert given() == ("2", "4.00", True)
    assert "have changed" not in words(desk.client.get(f"{marked}/scores"))
    desk.rate(marked, 25, "", clear="")
    assert given() == ("", "", False)


def test_the_table_leads_with_what_needs_a_person_and_sorts(desk, marked):
    def order(**query):
        page = desk.client.get(f"{marked}/scores", params=query).text
        return [int(n) for n in re.findall(r'"row"><a href="\S+/(\d+)"', page)]

    rows = rows_of(desk.client.get(f"{marked}/download/scores.csv"))
    flagged = {n for n, row in enumerate(rows, 1) if row["flags"] and not row["human"]}
    assert set(order()[: len(flagged)]) == flagged >= {25}
    finals = [rows[n - 1]["final_score"] for n in order(by=1, down=True)]
    assert finals == sorted(finals, reverse=True)
    assert order(by="name")[:11] == list(range(1, 12))


def test_a_saved_model_scores_the_next_class_and_outlives_its_own(desk):
    rows = sample_rows("service")
    first = desk.added(as_table(rows[:20]), text=TASK, title="First")
    read = words(desk.client.get(f"{first}/essays"))
    assert "20 scores, which count as your own" in read
    assert_for_a_teacher(desk, read)
    desk.finish(first)
    desk.client.post(f"{first}/jobs/learn")
    desk.finish(first)
    for _ in range(2):
        desk.client.post(f"{first}/model")
    desk.client.post(f"{first}/delete")
    (key,) = re.findall(r'<option value="(run-\w+)"', desk.client.get("/").text)
    files = {f"{row['id']}.txt": row["essay"].encode() for row in rows[20:32]}
    second = desk.added(files, model=key, scale="")
    desk.client.post(f"/models/{key}/delete")
    desk.finish(second)
    assert "on the earlier class" in words(desk.client.get(second))
    found = rows_of(desk.client.get(f"{second}/download/scores.csv"))
    assert [(row["id"], row["score"] in "12345") for row in found] == [
        (row["id"], True) for row in rows[20:32]
    ]

    def tested_on(count):
        for number, row in enumerate(rows[20 : 20 + count], 1):
            desk.rate(second, number, row["score"], teaches="")
        desk.client.post(f"{second}/jobs/reuse")
        desk.finish(second)
        return re.search(r"Tested on the (\d+)", words(desk.client.get(second)))[1]

    # One of the first class's essays is off topic, so it tests nothing.
    assert (tested_on(2), tested_on(10)) == ("19", "10")
    assert "Test the saved model" in words(desk.client.get(f"{second}/rate"))


def test_a_failed_job_can_be_left_for_the_earlier_scores(desk, marked):
    before = rows_of(desk.client.get(f"{marked}/download/scores.csv"))
    shutil.rmtree(cache := desk.folder / marked[1:] / "cache")
    cache.touch()
    desk.client.post(f"{marked}/jobs/learn")
    wait_for(lambda: desk.client.get(f"{marked}/job").json()["error"])
    cache.unlink()
    assert "Try again Go back" in words(desk.client.get(f"{marked}/download"))
    back = desk.client.post(f"{marked}/give-up").json()["go"]
    assert "How far to trust" in words(desk.client.get(back))
    assert rows_of(desk.client.get(f"{marked}/download/scores.csv")) == before


@pytest.mark.parametrize(
    ("step", "status"), [("nothing", 404), ("scores/99", 404), ("rate/x", 422)]
)
def test_a_wrong_address_gets_a_page_with_a_way_back(desk, marked, step, status):
    assert "See your assignments" in words(desk.client.get(f"{marked}/{step}"), status)


def test_a_start_clears_its_own_leftovers_and_nobody_elses_folders(tmp_path):
    for name in (".aesfeat-partial-0a1b", ".git", "mine"):
        (tmp_path / "models" / name).mkdir(parents=True)
    with Desk(tmp_path):
        assert {path.name for path in (tmp_path / "models").iterdir()} == {".git", "mine"}


ROWS = sample_rows("service")[:12]
TWO_QUESTIONS = as_table([*ROWS, *sample_rows("beavers")[:12]])
EMPTY_ZIP = b"PK\x05\x06".ljust(22, b"\0")
TWO_TEXTS = as_table([{"first": r["essay"], "second": r["essay"][::-1]} for r in ROWS])


@pytest.mark.parametrize(
    ("files", "fields", "field", "cause"),
    [
        ({}, {}, "files", "Choose the essays"),
        ({"../../a.zip": b"PK\x03\x04 cut short"}, {}, "files", "^a.zip is damaged"),
        (as_table(ROWS), {"scale": "six"}, "scale", "'six' is not a scale"),
        (as_table(ROWS), {"scale": "Oak, Acorn"}, "scale", "best level, 'Oak' or 'Acorn'"),
        (as_table(ROWS), {"scale": ""}, "scale", "Give the scale"),
        (as_table(ROWS), {"rubric": "Ideas\nideas"}, "rubric", "a name of its own"),
        (as_table(ROWS), {"rubric": "Ideas: a clear thesis"}, "rubric", "is not a scale"),
        (TWO_QUESTIONS, {}, "part", "2 questions"),
        (TWO_TEXTS, {}, "text_col", "“Column of essays”"),
        (as_table(ROWS), {"text_col": "answer"}, "text_col", "'answer'"),
        (as_table(ROWS), {"id_col": "pupil"}, "id_col", "'pupil'"),
        (as_table(ROWS), {"target": "mark"}, "target", "'mark'"),
        (
            {"empty.zip": EMPTY_ZIP},
            {},
            "files",
            r"^empty.zip is empty\. Put each essay in it as ",
        ),
    ],
)
def test_a_mistake_names_its_field_and_keeps_nothing(desk, files, fields, field, cause):
    before = set(desk.folder.glob("assignments/*"))
    answer = desk.add(files, **fields)
    assert (answer.status_code, answer.json()["field"]) == (422, field)
    assert re.search(cause, answer.json()["error"])
    assert_for_a_teacher(desk, answer.json()["error"])
    assert set(desk.folder.glob("assignments/*")) == before


@pytest.mark.parametrize("value", ["", "6", "2.5", "nan", "good"])
def test_a_score_off_the_scale_is_refused(desk, marked, value):
    answer = desk.rate(marked, 1, value).json()
    assert (answer["field"], answer["error"].endswith("from 1 to 5.")) == ("value", True)


def test_scores_in_the_files_on_another_scale_are_not_taken(desk):
    base = desk.added(TWO_QUESTIONS, part="beavers", scale="1 to 3")
    shown = words(desk.client.get(f"{base}/essays"))
    assert "12 essays read" in shown
    assert "12 scores on another scale, which are not used" in shown
    assert_for_a_teacher(desk, shown)
    desk.client.post(f"{base}/delete")


def test_deleting_stops_the_work_and_leaves_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("AESFEAT_CACHE", str(tmp_path / "cache"))
    desk = Desk(tmp_path / "desk")
    base = desk.added({"class.zip": moodle_zip()})
    desk.finish(base)
    assert list(tmp_path.glob("desk/assignments/*/cache/*"))
    rate_some(desk, base)
    desk.client.post(f"{base}/jobs/learn")
    server = psutil.Process(desk.process.pid)
    wait_for(lambda: any("spawn_main" in "".join(c.cmdline()) for c in server.children()))
    assert desk.client.post(f"{base}/delete").json() == {"go": "/"}
    assert not any("spawn_main" in "".join(c.cmdline()) for c in server.children())
    assert desk.client.get(base).status_code == desk.rate(base, 1, 1).status_code == 404
    assert "already serves" in refusal("serve", "--port", 0, "--folder", desk.folder)
    desk.kill()
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["desk.lock"]


def test_kills_lose_no_confirmed_rating(tmp_path):
    desk, chance = Desk(tmp_path), random.Random(0)
    base = desk.added({"class.zip": moodle_zip()}, scale="0:1000")
    desk.finish(base)
    values, allowed = itertools.count(1), {}

    def rate_until_killed():
        with suppress(httpx.TransportError):
            for value in values:
                number = value % 20 + 1
                allowed.setdefault(number, {None}).add(value % 1000)  # Sent, so it may be stored.
                assert desk.rate(base, number, value % 1000, teaches="").json()["saved"]
                allowed[number] = {value % 1000}
                time.sleep(0.02)

    def stored():
        (file,) = tmp_path.glob("assignments/*/desk.sqlite")
        with closing(sqlite3.connect(file)) as db:
            return {int(i) - 100: x for i, x in db.execute("SELECT essay, value FROM ratings")}

    for kill in range(7):
        (rater := threading.Thread(target=rate_until_killed)).start()
        if kill == 4:
            wait_for(lambda: len(stored()) == 20)
            desk.client.post(f"{base}/jobs/learn")
        time.sleep(chance.uniform(0.1, 0.6))
        workers = psutil.Process(desk.process.pid).children()
        desk.kill()
        rater.join()
        wait_for(lambda w=workers: not any(p.is_running() and p.status() != "zombie" for p in w))
        desk.start()
        found = stored()
        assert all(found.get(number) in own for number, own in allowed.items()), kill
    assert "taken it up again" in words(desk.client.get(base))
    desk.finish(base)
    rows = rows_of(desk.client.get(f"{base}/download/scores.csv"))
    desk.kill()
    assert {n: float(row["final_score"]) for n, row in enumerate(rows[:20], 1)} == found
    assert all(row["score"] for row in rows[:24])
