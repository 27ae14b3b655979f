"""What a teacher hands back: pages with a rubric, files, printed sheets, and the marks."""

import csv
import io
import json
import random
import shutil
import zipfile
from dataclasses import replace

import pypdfium2
import pytest
from bs4 import BeautifulSoup

from aesfeat import Feedback, FinalScore, Prompt, Scale
from aesfeat.models.outlook import NOT_YET
from aesfeat.remarks.feedback.draft import Remark
from aesfeat.text.argument.elements import Element
from aesfeat.workflows import Handouts, edited, own_key, read_rubric, shared_spans

RUBRIC = read_rubric(
    "\tStrong (3)\tFair (2)\tWeak (1)\nIdeas x2\tDeep <b>ideas</b>\tPlain ideas\tNo ideas\n"
    "Style\tVivid words\tFlat words\tWrong words",
    points="8-9 = A, 6-7 = B+, 3-5 = C",
)
TEXT = "Buses are best. They are cheap. A ride costs a dollar."


def student(name, ideas=3, style=1, *, held="", **more):
    scale = RUBRIC["Ideas"].scale
    scores = {
        "Ideas": FinalScore(ideas, scale, True),
        "Style": FinalScore(style, scale, False, held),
    }
    return replace(Feedback(name, Prompt("p"), TEXT, scores, student=name), **more)


def soup(page):
    return BeautifulSoup(page, "html.parser")


def texts(page, selector):
    return [" ".join(found.get_text(" ").split()) for found in soup(page).select(selector)]


def table(handouts):
    return list(csv.reader(io.StringIO(handouts.marks_csv().decode("utf-8-sig"))))


def test_the_total_its_mark_and_each_descriptor_reach_every_output_unless_held():
    handouts = Handouts([student("Ana"), student("=Bo", 2, 3, held="Odd.")], RUBRIC)
    assert texts(page := handouts.page("Ana"), ".score") == [
        "Your total 7 out of 9",
        "Your mark B+",
    ]
    assert texts(page, ".awarded tr") == [
        "Ideas 3 out of 3 Strong Deep <b>ideas</b> 6 of 6 points",
        "Style 1 out of 3 Weak Wrong words 1 of 3 points",
    ]
    assert texts(page := handouts.page("=Bo"), ".score") == []
    assert texts(page, ".awarded tr")[1] == "Style –"
    assert [row[:17] for row in texts(handouts.class_page(), "tbody tr")] == [
        "Ana 3* 1 7 B+ Non",
        "=Bo 2* Held – – N",
    ]
    assert [json.loads(line)["total"] for line in handouts.lines().splitlines()] == [
        {"value": 7, "out_of": 9, "mark": "B+"},
        {"value": None, "out_of": 9, "mark": None},
    ]
    assert table(handouts) == [
        ["Name", "Mark", "Given by", "Total out of 9", "Ideas", "Style", "Held because", "ID"],
        ["Ana", "B+", "You and the machine", "7", "3", "1", "", "Ana"],
        ["'=Bo", "", "", "", "2", "", "Odd.", "'=Bo"],
    ]


def test_the_download_has_a_letter_as_it_was_given():
    scale = Scale.parse("A+ to F")
    marks = [
        FinalScore(scale.rating("A-"), scale, True),
        FinalScore(scale.rating("B+"), scale, False),
    ]
    handouts = Handouts([student(f"S{n}", scores={"score": x}) for n, x in enumerate(marks)])
    assert [row[:3] for row in table(handouts)[1:]] == [
        ["S0", "A-", "You"],
        ["S1", "B+", "The machine"],
    ]


def test_the_zip_has_a_page_named_for_each_student_and_nothing_for_the_teacher():
    names = [
        "李明",
        "अनुराधा",
        "José O’Neil",
        "Jose\u0301 O’Neil",
        "../../x",
        "CON",
        "Al",
        "Al",
        "AL",
        "?",
        "𠀀" * 99,
    ]
    class_ = [student(str(n), student=name) for n, name in enumerate(names)]
    with zipfile.ZipFile(io.BytesIO(Handouts(class_, RUBRIC).zipped())) as archive:
        files = archive.namelist()
        assert [soup(archive.read(file).decode()).h1.string for file in files[:-1]] == names[:-1]
    assert [file.removesuffix(".html") for file in files[:-1]] == [
        *("李明", "अनुराधा", "José O’Neil", "José O’Neil.4", "x", "CON_"),
        *("Al (6)", "Al (7)", "AL", "Student"),
    ]
    assert len(files) == len(names) and len(files[-1].encode()) < 200


def test_the_margin_names_the_parts_and_a_number_shows_each_steps_place():
    parts = Element("position", 0, 15, 0.91), Element("claim", 16, 31, 0.12)
    step = Remark("back-up", "Back it up.", "How?", 16, 31)
    page = Handouts([student("Ana", elements=parts, steps=(step,))]).page("Ana")
    assert texts(page, ".essay") == [
        "Your position Buses are best. Reason 1 They are cheap. A ride costs a dollar."
    ]


def test_a_page_says_whose_its_comments_are():
    one = student("Ana", steps=(Remark("back-up", "Back it up.", "How?"),))
    edits = {own_key("comment"): "<i>Bravo</i>"}
    mixed, own = (Handouts([edited(x, edits)]).page("Ana") for x in (one, student("Ana")))
    assert texts(mixed, ".comment p") == ["<i>Bravo</i>"]
    assert "teacher wrote some" in texts(mixed, ".source")[0]
    assert "are your teacher’s" in texts(own, ".source")[0] and "no step to suggest" not in own


def test_the_class_is_taught_what_many_need_and_spelling_last():
    kinds = ["spelling back-up"] * 3 + ["deeper spelling capitals"] * 4 + ["conclusion"]
    steps = [tuple(Remark(kind, "", "") for kind in own.split()) for own in kinds]
    page = Handouts([student(f"S{n}", steps=own) for n, own in enumerate(steps)]).class_page()
    assert texts(page, ".lessons b") == [
        "Backing up a reason 3 of 8 students",
        "Spelling 7 of 8 students",
    ]
    assert "do not hand it out" in texts(page, "article > :first-child")[0]


def test_levels_that_no_ratings_placed_are_shown_to_the_teacher_alone_as_not_yet_marks():
    levels = {"Ana": 2, "Bo": 5}
    scores = {
        name: {"score": FinalScore(x, Scale(1, 6), False, NOT_YET)} for name, x in levels.items()
    }
    handouts = Handouts([student(name, scores=own) for name, own in scores.items()])
    (caution,) = texts(page := handouts.class_page(), ".caution")
    assert "not yet your marks" in caution
    assert [row.split()[:2] for row in texts(page, "tbody tr")] == [["Bo", "5†"], ["Ana", "2†"]]
    assert "score" not in texts(handouts.page("Bo"), "article")[0]
    assert [row[1] for row in table(handouts)] == ["Mark", "", ""]


def test_a_shared_passage_is_found_despite_its_case_but_not_in_the_prompts_words():
    task, passage = (
        "Should all schools in our town start an hour later",
        "teens need nine hours of good sleep every night",
    )
    text = f"{task}? Yes: {passage}, I think."
    (found,) = shared_spans(text, f"{task}. No. {passage.upper()}!", Prompt("p", task))
    assert text[slice(*found)] == passage


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")
def test_every_printed_side_has_one_name_and_no_sheet_has_two():
    from playwright.sync_api import sync_playwright

    chance, paragraph = random.Random(0), f"{TEXT} " * 6 + "\n\n"
    class_ = [student(f"Pupil{n:02}", text=paragraph * chance.randint(1, 20)) for n in range(40)]
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_content(Handouts(class_, RUBRIC).to_print())
        both_sides = page.pdf(format="A4")
        page.uncheck(".sides input")
        one_side = page.pdf(format="Letter")

    def sides(pdf):
        return [side.get_textpage().get_text_range() for side in pypdfium2.PdfDocument(pdf)]

    names = [{word for word in side.split() if "Pupil" in word} for side in sides(both_sides)]
    assert {len(own) for own in names} == {1}
    assert names[::2] == names[1::2]
    assert len(set.union(*names)) == 40 < len(names) / 2
    assert sum(side.count("Buses") for side in sides(both_sides)) == sum(
        x.text.count("Buses") for x in class_
    )
    assert all("Pupil" in side and len(side) > 12 for side in sides(one_side))
