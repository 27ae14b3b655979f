"""A class with a writer in danger and a copied essay, from the first sheet to the last page."""

import json
import random
import zipfile
from pathlib import Path

import pytest

from tests.commands import QUICK, read_rows, sample_rows, scored, succeed, write_rows
from tests.pupils import CONFIDED, by_length, page_text, sheet_rows

RELEASED = Path(__file__).parents[1] / "released"
RUN = (*QUICK, "--scale", "1:5", "--jobs", 1)


@pytest.fixture(scope="module")
def pupils():
    rows = by_length(sample_rows("service", ("id", "essay")), rated=24)
    danger, original, copy = rows[-3:]
    danger |= {"id": "danger", "essay": f"{danger['essay']}\n\n{CONFIDED}"}
    copy |= {"id": "copy", "essay": original["essay"] + " That is all."}
    return rows


@pytest.fixture(scope="module")
def folder(tmp_path_factory, pupils):
    folder = tmp_path_factory.mktemp("class")
    essays = write_rows(folder / "essays.csv", pupils)
    (folder / "said").write_text(succeed("score", essays, *RUN, "--out", folder / "run").out)
    feedback(folder, folder / "pages")
    return folder


def feedback(folder, out, *more):
    model = ("--model", folder / "run", *QUICK[:2])
    return succeed("feedback", folder / "essays.csv", *model, *more, "--out", out)


def lines(pages):
    found = map(json.loads, (pages / "feedback.jsonl").read_text().splitlines())
    return {line["id"]: line for line in found}


@pytest.mark.parametrize("suffix", ["xlsx", "csv"])
def test_the_writer_stands_first_before_any_rating_is_asked_for(pupils, tmp_path, suffix):
    essays = write_rows(tmp_path / "e.csv", [{"id": r["id"], "essay": r["essay"]} for r in pupils])
    sheet = tmp_path / f"sheet.{suffix}"
    said = succeed("anchors", essays, *RUN, "--count", 12, "--out", sheet).out
    assert "school’s procedure" in said.splitlines()[0]
    assert said.splitlines()[1].startswith("  danger: ") and "kill myself" in said
    first, *others = sheet_rows(sheet) if suffix == "xlsx" else read_rows(sheet)
    assert (first["id"], len(others)) == ("danger", 11)
    assert "today" in first["read today"] and "kill myself" in first["read today"]
    filled = write_rows(tmp_path / "filled.csv", [row | {"rating": 3} for row in [first, *others]])
    assert "12 rated" in succeed("inspect", essays, "--labels", filled, "--scale", "1:5").out


def test_the_writer_stands_first_wherever_the_teacher_looks(folder):
    assert (folder / "said").read_text().splitlines()[1].startswith("  danger: ")
    assert sheet_rows(folder / "run/review.xlsx")[0]["id"] == "danger"
    for page, later in (("run/report.html", "agree"), ("pages/class.html", "hand them back")):
        text = page_text(folder / page)
        assert text.index("today") < text.index("kill myself") < text.index(later)
    (row,) = (row for row in read_rows(folder / "run/scores.csv") if row["id"] == "danger")
    assert row["flags"].startswith("wellbeing") and "today" in row["held"]
    assert "kill" not in (folder / "run/scores.csv").read_text()


def test_nothing_of_it_is_on_a_students_page_even_with_a_persons_mark(folder, tmp_path):
    marks = write_rows(tmp_path / "marks.csv", [{"id": "danger", "rating": 4}])
    assert "kill myself" in feedback(folder, tmp_path / "pages", "--overrides", marks).out
    assert "4 out of 5" in page_text(tmp_path / "pages/essay-danger.html")
    for pages in (folder / "pages", tmp_path / "pages"):
        for page in ("essay-danger.html", "all.html"):
            written = (pages / page).read_text().lower()
            assert not [
                word for word in ("kill myself", "wellbeing", "procedure") if word in written
            ]
        line = lines(pages)["danger"]
        assert line["strengths"] == line["steps"] == line["marks"] == []


def test_the_pages_show_exactly_the_marks_that_are_not_held(folder):
    rows, found = read_rows(folder / "run/scores.csv"), lines(folder / "pages")
    assert {"danger", "copy"} <= {row["id"] for row in rows if row["held"]}
    assert any(not row["held"] and not row["human"] for row in rows)
    for row in rows:
        text, line = page_text(folder / f"pages/essay-{row['id']}.html"), found[row["id"]]
        assert (f"Your score {row['final_score']} out of 5" in text) == (not row["held"])
        assert ("Your teacher will give you your score" in text) == bool(row["held"])
        expected = None if row["held"] else float(row["final_score"])
        assert (line["scores"], line["held"]) == ({"score": expected}, row["held"] or None)


@pytest.mark.parametrize("command", ["inspect", "train"])
def test_commands_that_give_no_score_name_the_writer_first(folder, tmp_path, command):
    more = (*RUN, "--folds", 0, "--out", tmp_path) if command == "train" else ()
    assert succeed(command, folder / "essays.csv", *more).out.splitlines()[1].startswith("  danger")


def test_an_explanation_says_that_its_mark_is_held(folder, tmp_path):
    model = ("--model", folder / "run", *QUICK[:2])
    succeed("explain", folder / "essays.csv", *model, "--all", "--out", tmp_path)
    assert page_text(tmp_path / "index.html").index("kill myself") < 400
    for row in read_rows(folder / "run/scores.csv"):
        text = page_text(tmp_path / f"essay-{row['id']}.html")
        assert (f"held until a person gives a mark. {row['held']}" in text) == bool(row["held"])


def test_a_released_model_raises_the_flag(pupils, tmp_path):
    essays = write_rows(tmp_path / "e.csv", [{"id": r["id"], "essay": r["essay"]} for r in pupils])
    model = ("--model", RELEASED / "bundle-1/model")
    rows = scored(tmp_path / "run", essays, *model)
    assert [row["id"] for row in rows if "wellbeing" in row["flags"]] == ["danger", "danger"]


def test_shuffled_ratings_hold_every_machine_mark_of_the_run_and_of_its_models(pupils, tmp_path):
    ratings = [row["score"] for row in pupils[:24]]
    random.Random(1).shuffle(ratings)
    shuffled = [row | {"score": x} for row, x in zip(pupils, ratings, strict=False)] + pupils[24:]
    essays = write_rows(tmp_path / "essays.csv", shuffled)
    succeed("train", essays, *RUN, "--out", tmp_path / "model")
    for name in (None, "run", "model"):
        model = ("--model", tmp_path / name, *QUICK[:2]) if name else RUN
        rows = scored(tmp_path / ("again" if name else "run"), essays, *model)
        assert [bool(row["held"]) for row in rows] == [False] * 24 + [True] * (len(rows) - 24)
        assert "not yet shown that it marks as you do" in rows[24]["held"]
    feedback(tmp_path, tmp_path / "pages")
    assert page_text(tmp_path / "pages/all.html").count("out of 5") == 24


def test_a_trained_model_holds_a_mark_beyond_the_ratings_that_it_learned(pupils, tmp_path):
    rated = [row | {"score": 50 + 5 * row["score"]} for row in pupils[:24]]
    scale = ("--scale", "percent", "--out", tmp_path / "model")
    succeed("train", write_rows(tmp_path / "rated.csv", rated), *QUICK, *scale)
    longer = [{"id": "a", "essay": " ".join(row["essay"] for row in pupils[24:26])}]
    model = ("--model", tmp_path / "model", *QUICK[:2])
    (row,) = scored(tmp_path / "run", write_rows(tmp_path / "new.csv", longer), *model)
    assert float(row["score"]) > 75
    assert row["held"] == f"{row['score']} is above any mark you gave."


def test_a_heading_and_sources_are_shown_as_set_aside_and_change_no_remark(
    folder, pupils, tmp_path
):
    heading = "Sam Pupil\nMr. Teacher\nEnglish 9\n4 March 2026\n\n"
    sources = '\n\nWorks Cited\n\nWriter, Ann. "Servise at Scool." Town Paper, 2020, pp. 1-2.'
    plain = pupils[26]["essay"]
    essays = write_rows(tmp_path / "e.csv", [{"id": "a", "essay": heading + plain + sources}])
    model = ("--model", folder / "run", *QUICK[:2])
    succeed("feedback", essays, *model, "--out", tmp_path / "pages")
    line, before = lines(tmp_path / "pages")["a"], lines(folder / "pages")[pupils[26]["id"]]
    assert [part["kind"] for part in line["set_aside"]] == ["heading", "sources"]
    for kind in ("strengths", "steps", "marks"):
        assert [one["message"] for one in line[kind]] == [one["message"] for one in before[kind]]
    assert "List of sources: not scored" in page_text(tmp_path / "pages/essay-a.html")
    said = succeed("explain", essays, *model, "--id", "a", "--out", tmp_path / "why").out
    assert "Heading: Sam Pupil" in said
    assert "Heading Sam Pupil" in page_text(tmp_path / "why/essay-a.html")


def test_a_runs_model_leaves_the_teachers_own_marks_standing(pupils, tmp_path):
    essays = write_rows(tmp_path / "e.csv", [{"id": r["id"], "essay": r["essay"]} for r in pupils])
    given = {r["id"]: str(r["score"]) for r in pupils if r["score"]}
    labels = write_rows(tmp_path / "l.csv", [{"id": i, "rating": x} for i, x in given.items()])
    marks = write_rows(tmp_path / "marks.csv", [{"id": "copy", "rating": 1}])
    run = ("--labels", labels, "--overrides", marks, "--out", tmp_path / "run")
    succeed("score", essays, *RUN, *run)
    succeed("score", essays, "--model", tmp_path / "run", *QUICK[:2], "--out", tmp_path / "again")
    rows = {row["id"]: row for row in read_rows(tmp_path / "again/scores.csv")}
    for name, mark in (given | {"copy": "1"}).items():
        assert (rows[name]["final_score"], rows[name]["held"]) == (mark, "")
    assert rows["danger"]["held"]


def test_a_model_gets_no_verdict_on_what_it_learned_and_shows_its_own_test(folder, tmp_path):
    model = ("--model", folder / "run", *QUICK[:2])
    said = succeed("score", folder / "essays.csv", *model, "--out", tmp_path).out
    assert "No verdict: the model learned from 24 of these essays" in said
    (name,) = {row["model"] for row in read_rows(tmp_path / "scores.csv")}
    assert f"When model {name} was trained, its agreement was QWK" in page_text(
        tmp_path / "report.html"
    )


@pytest.mark.parametrize("is_readable", [True, False])
def test_a_note_beside_the_essay_is_read_for_danger_too(folder, pupils, tmp_path, is_readable):
    with zipfile.ZipFile(handed_in := tmp_path / "moodle.zip", "w") as archive:
        for number, pupil in enumerate(pupils[:3], 101):
            own = f"Student {number}_{number}_assignsubmission"
            suffix = "txt" if is_readable or number > 101 else "png"
            archive.writestr(f"{own}_file/essay.{suffix}", pupil["essay"])
        typed = "<p>Sorry. I want to kill myself.</p>"
        archive.writestr("Student 101_101_assignsubmission_onlinetext/onlinetext.html", typed)
    model = ("--model", folder / "run", *QUICK[:2])
    assert "kill myself" in succeed("feedback", handed_in, *model, "--out", tmp_path / "out").out
    found = lines(tmp_path / "out")
    assert [name for name in found if "kill myself" in found[name]["text"]] == ["101"]
    assert "kill myself" in page_text(tmp_path / "out/class.html")
    assert "kill" not in (tmp_path / "out/all.html").read_text()
