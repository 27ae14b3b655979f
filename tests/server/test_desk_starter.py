"""The page as it is by default: from a first look, through eight ratings, to the next class."""

import json
import re

import pytest

from aesfeat import Recipe
from aesfeat.scorers.subject import SUBJECT_ENCODER
from aesfeat.text.encoder.files import DEFAULT_ENCODER, _downloaded
from aesfeat.workflows.class_marker import Marker
from tests.commands import sample_rows
from tests.server.desks import InlineDesk, assert_for_a_teacher, rows_of, words

ROWS = sample_rows("late_start")[:24]
RUBRIC = "Criterion\t5\t2-4\t1\nIdeas\tConvincing\tClear\tVague\nStyle\tVivid\tPlain\tMuddled"


def files(rows):
    return {f"{row['id']}.txt": row["essay"] for row in rows}


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    for encoder in (DEFAULT_ENCODER, SUBJECT_ENCODER):
        if not _downloaded(encoder):
            pytest.skip(f"{encoder} has not been downloaded")
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("AESFEAT_READER")
        with InlineDesk(tmp_path_factory.mktemp("desk"), Recipe()) as desk:
            yield desk


def test_who_switches_the_reader_off_gets_no_starter_either(monkeypatch):
    for reader, expected in (("", True), ("off", False)):
        monkeypatch.setenv("AESFEAT_READER", reader)
        assert Marker().is_starter == expected


def marks(desk, base):
    return {row["ID"]: row for row in rows_of(desk.client.get(f"{base}/download/marks.csv"))}


@pytest.fixture(scope="module")
def first_look(desk):
    desk.finish(base := desk.added(files(ROWS[:14]), rubric=RUBRIC, scale="", title="First"))
    return base


@pytest.fixture(scope="module")
def marked(desk, first_look):
    base = desk.copied(first_look)
    for _ in range(8):
        number = int(re.search(r"essays/(\d+)/1", desk.client.get(f"{base}/rate").text)[1])
        for target in (1, 2):
            desk.rate(base, number, ROWS[number - 1]["score"], target, teaches="")
    assert "8 rated. That is enough." in words(desk.client.get(f"{base}/rate"))
    desk.client.post(f"{base}/jobs/learn")
    desk.finish(base)
    return base


def test_a_first_look_has_feedback_and_gives_out_no_mark(desk, first_look):
    assert_for_a_teacher(desk, shown := words(desk.client.get(f"{first_look}/scores")))
    assert "not your marks" in shown and shown.count("late_start_") == 14
    assert "What to do next" in words(desk.client.get(f"{first_look}/scores/1"))
    assert {row["Mark"] for row in marks(desk, first_look).values()} == {""}
    assert "out of 10" not in words(desk.client.get(f"{first_look}/download/feedback.html"))
    sheet = ["Identifier,Full name,Grade,Maximum Grade"]
    sheet += [f"Participant {n},{row['id']},,10" for n, row in enumerate(ROWS[:14], 1)]
    desk.client.post(f"{first_look}/gradebook", files={"files": ("g.csv", "\n".join(sheet))})
    assert "nothing to import" in words(desk.client.get(f"{first_look}/download"))
    assert "needs 5" in desk.client.post(f"{first_look}/jobs/learn").json()["error"]


def test_eight_ratings_mark_the_class_and_its_late_work(desk, marked):
    before = marks(desk, marked)
    own = [row for row in ROWS[:14] if before[row["id"]]["Given by"] == "You"]
    assert [before[row["id"]]["Mark"] for row in own] == [str(2 * int(r["score"])) for r in own]
    assert len(own) == 8 and "The machine" in {row["Given by"] for row in before.values()}
    assert "not measured on this class" in words(desk.client.get(marked))
    desk.client.post(f"{marked}/essays", files={"files": ("late.txt", ROWS[14]["essay"])})
    desk.finish(marked)
    assert marks(desk, marked).items() > before.items()
    assert rows_of(desk.client.get(f"{marked}/download/scores.csv"))[-1]["score"]


def test_one_corrected_row_replaces_a_total_that_was_sent(desk, marked):
    def filled(grades):
        sheet = ["Identifier,Full name,Grade,Maximum Grade,Last modified (grade)"]
        sheet += [
            f"Participant {n},{r['id']},{grades.get(n, '')},10,1 May" for n, r in enumerate(ROWS, 1)
        ]
        desk.client.post(f"{base}/gradebook", files={"files": ("g.csv", "\n".join(sheet))})
        rows = rows_of(desk.client.get(f"{base}/download/gradebook.csv"))
        return {int(row["Identifier"].split()[1]): float(row["Grade"]) for row in rows}

    base = desk.copied(marked)
    sent, rows = filled({}), enumerate(marks(desk, base).values(), 1)
    number, row = next((n, row) for n, row in rows if row["Given by"] == "The machine")
    desk.rate(base, number, new := int(row["Ideas"]) % 5 + 1)
    assert filled(sent) == {number: new + int(row["Style"])}


def test_a_colleague_gets_the_rubric_and_its_lessons_and_no_students_words(desk, marked):
    passed = desk.client.get(f"{marked}/download/rubric.json").content
    assert b"late_start" not in passed and b"school" not in passed
    rated = next(row for row in ROWS if marks(desk, marked)[row["id"]]["Given by"] == "You")

    def add(content):
        sent = [("files", one) for one in files([rated, *ROWS[15:]]).items()]
        sent.append(("rubric-file", ("rubric.json", content)))
        return desk.client.post("/assignments", files=sent).json()

    desk.finish(base := add(passed)["go"].removesuffix("/essays"))
    shown = words(desk.client.get(f"{base}/rate"))
    assert "Convincing" in shown and "earlier ratings with this rubric count too" in shown
    assert marks(desk, base)[rated["id"]]["Mark"] == str(2 * int(rated["score"]))
    damaged = json.loads(passed)
    damaged["lessons"][0]["ratings"].pop()
    assert "is no rubric from this aesfeat" in add(json.dumps(damaged))["error"]


def test_an_essay_that_comes_again_has_the_mark_that_it_was_left_with(desk, marked):
    before = marks(desk, base := desk.copied(marked))
    again = {}
    for giver in ("You", "The machine"):
        number = next(n for n, row in enumerate(before.values(), 1) if row["Given by"] == giver)
        again[number] = str(int(before[ROWS[number - 1]["id"]]["Ideas"]) % 5 + 1)
        desk.rate(base, number, again[number])
    rows = [ROWS[number - 1] for number in again]
    desk.finish(later := desk.added(files(rows + ROWS[15:18]), model=base.rpartition("/")[2]))
    assert [marks(desk, later)[row["id"]]["Ideas"] for row in rows] == list(again.values())


def test_a_saved_rubric_shows_what_to_expect_and_takes_a_new_name(desk, marked):
    desk.client.post(f"{marked}/model")
    (key,) = re.findall(r'<option value="(run-\w+)"', desk.client.get("/").text)
    desk.client.post(f"/models/{key}/name", data={"title": "Arguing"})
    assert re.search(r"Arguing .{12} From \d ratings. Expected", words(desk.client.get("/")))
    desk.finish(base := desk.added(files(ROWS[15:]), model=key, text="Another task."))
    assert "Scoring needs 3, and 5 are advised" in words(desk.client.get(f"{base}/rate"))
