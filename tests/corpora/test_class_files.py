"""A class's files as teachers have them: names, sheets, stray marks, photographs and late work."""

import io
import random
import struct
import zlib

import docx
import pytest
import xlsxwriter

from aesfeat import AesfeatError, read_corpus
from aesfeat.corpora.late import with_earlier_ids
from aesfeat.workflows import Classroom, Question
from tests.corpora.test_platforms import ASKED, A, B, C, D, download, export, read


@pytest.mark.parametrize("form", [[], ["Timestamp"]])
@pytest.mark.parametrize(
    "header",
    [
        *(["Pupil"], ["What is your name?"], ["Student's full name"], ["NAME (first and last):"]),
        *(["First name", "Last name"], ["FirstName", "Surname"], ["Vorname", "Name"]),
    ],
)
def test_names_are_the_ids(tmp_path, header, form):
    people = [("Ann", "Lee", A), ("Иван", "Петров", B), ("Ann", "Lee", C), ("", "", D)]
    rows = [[*form, *(p[:2] if header[1:] else [" ".join(p[:2])]), p[2]] for p in people]
    corpus, _, notices = read(export(tmp_path, [*form, *header, ASKED if form else "Essay"], *rows))
    assert corpus.ids == ["Ann Lee", "Иван Петров", "Ann Lee (2)", "line 5"]
    assert (corpus.texts, "share a name" in notices) == ([A, B, C, D], True)


def test_names_stand_beside_other_ids(tmp_path):
    corpus = read_corpus(
        export(tmp_path, ["Surname", "Forename", "ID", "Essay"], ["Lee", "Ann", 7, A])
    )
    assert corpus.students == {"7": "Ann Lee"}


def test_students_who_each_wrote_several_essays_are_numbered_and_named():
    corpus = read_corpus([{"name": n, "prompt": p, "essay": A} for n in "abc" for p in "pq"])
    assert (corpus.ids, corpus.name_of("3")) == (list("123456"), "b")


def test_a_forms_questions_are_offered_by_their_wording(tmp_path):
    rows = [["9:00", "Ann", A, D], ["9:05", "Bo", B, C]]
    path = export(tmp_path, ["Timestamp", "What is your name?", ASKED, "Open when?"], *rows)
    with pytest.raises(Question) as asked:
        Classroom.read(path, scale="1 to 6")
    assert asked.value.choices["Q2: Open when?"] == "Q2"
    room = Classroom.read(path, scale="1 to 6", part="Q2")
    assert (room.essays.texts, room.essays.name_of("Q2/Bo")) == ([D, C], "Bo")
    assert not any("Bo has" in note for note in room.notes)


def test_a_workbook_with_a_sheet_for_each_class(tmp_path):
    sheets = {"8a": [["Pupil", "Essay", "Mark"], ["Ann", A, 4], ["Bo", B, 2]]}
    sheets |= {"8b": [["Name", "Text"], ["Ann", C]], "8c": [["Pupil", "Essay"]]}
    with xlsxwriter.Workbook(path := tmp_path / "year.xlsx") as book:
        for title, rows in sheets.items():
            sheet = book.add_worksheet(title)
            for at, row in enumerate(rows):
                sheet.write_row(at, 0, row)
    with pytest.raises(Question) as asked:
        Classroom.read(path, scale="1 to 6")
    assert list(asked.value.choices.values()) == ["8a", "8b", "*"]
    assert Classroom.read(path, scale="1 to 6", part="8b").essays.texts == [C]
    room = Classroom.read(path, scale="1 to 6", part="*")
    assert (room.essays.texts, room.ratings["score"]) == ([A, B, C], {"8a/Ann": 4, "8a/Bo": 2})
    assert room.essays.name_of("8b/Ann") == "Ann"


def marked(*marks, column="Mark"):
    return [{"Pupil": f"P{n}", "Essay": A, column: mark} for n, mark in enumerate(marks)]


@pytest.mark.parametrize("word", ["absent", "ABS", "Excused", "not handed in"])
@pytest.mark.parametrize("marks", [(3, 5), ("C", "A")])
def test_an_absent_student_is_unrated(word, marks):
    corpus, _, notices = read(marked(*marks, word))
    assert ([e.human for e in corpus], f"{word!r}" in notices) == ([3, 5, None], True)


def test_absent_may_be_a_level():
    rows = marked("Absent", "Developing", "Proficient")
    for scale in (None, "Absent<Developing<Proficient"):
        assert read_corpus(rows, scale=scale).essays[0].human == 1


@pytest.mark.parametrize("stray", [44, "see me", "7 / 6"])
@pytest.mark.parametrize(
    ("marks", "scale", "rubric"),
    [("235", "1 to 6", ""), ("DCA", "A-F", ""), ("235", "1:6", "Ideas\nStyle")],
)
def test_one_stray_mark_costs_a_teacher_no_others(stray, marks, scale, rubric):
    rows = marked(*marks, stray, column="Ideas" if rubric else "Mark")
    room = Classroom.read(rows, scale=scale, rubric=rubric)
    assert list(room.ratings.values()) == [{"P0": 2, "P1": 3, "P2": 5}]
    assert any("not on the scale" in note and "P3" in note for note in room.notes)


@pytest.mark.parametrize("marks", [(2, 3, 19, 20, 4), ("see me", "fine work", "redo")])
@pytest.mark.parametrize("scale", ["1 to 6", "A-F"])
def test_a_column_on_another_scale_is_not_used_and_blocks_nothing(marks, scale):
    room = Classroom.read(marked(*marks), scale=scale)
    assert (len(room.essays), room.ratings) == (len(marks), {})
    assert any("not used" in note for note in room.notes)


def test_a_researchers_rating_off_the_scale_is_still_refused():
    with pytest.raises(AesfeatError, match="'44'"):
        read_corpus(marked(2, 3, 5, 44), scale="1:6")


@pytest.mark.parametrize(
    ("name", "content"),
    [("marks.csv", ""), ("a.csv", ",,\r\n"), ("a.csv", "id,score"), ("a.xlsx", "PK\3\4")],
)
def test_a_stray_table_stops_no_class(tmp_path, name, content):
    contents = {"7.txt": A, "scores.csv": "id,score\n7,4", name: content}
    _, found, notices = read(download(tmp_path, contents))
    assert (found, name in notices) == ({"7": (A, 4)}, True)


def png():
    parts = [(b"IHDR", struct.pack(">IIBBBBB", 1, 1, 8, 0, 0, 0, 0))]
    parts += [(b"IDAT", zlib.compress(b"\0\0")), (b"IEND", b"")]
    chunks = (
        struct.pack(">I", len(d)) + k + d + struct.pack(">I", zlib.crc32(k + d)) for k, d in parts
    )
    return io.BytesIO(b"\x89PNG\r\n\x1a\n" + b"".join(chunks))


def test_a_heading_over_a_photograph_is_no_essay(tmp_path):
    heading = ["Ann Lee", "Mrs. Park", "English 8, period 2", "2 March 2026", f"Essay 3: {ASKED}"]
    files = {"photo": heading, "illustrated": [*heading, A], "prompt": [ASKED]}
    for name, lines in files.items():
        document = docx.Document()
        for line in lines:
            document.add_paragraph(line)
        document.add_picture(png())
        document.save(tmp_path / f"{name}.docx")
    (tmp_path / "page.html").write_text("<h1>My essay</h1><img src='1.jpg'>")
    corpus = read_corpus(tmp_path)
    assert (corpus.written().ids, corpus.prompts["all"].text) == (["illustrated"], ASKED)
    assert all("only a heading and a picture" in corpus.unread[i] for i in ("photo", "page"))


def table(*rows, key="Pupil"):
    return read_corpus(
        [{key: name, "Essay": text} if key else {"Essay": text} for name, text in rows]
    )


def test_a_namesake_who_is_listed_first_takes_nobodys_id():
    earlier = table(("Ann", A), ("Bo", B))
    new = with_earlier_ids(table(("Ann", C), ("Ann", A), ("Bo", D)), earlier)
    assert dict(zip(new.ids, new.texts, strict=True)) == {"Ann (3)": C, "Ann": A, "Bo": D}


def test_a_late_copy_of_anothers_essay_is_a_new_students():
    assert with_earlier_ids(table((8, A), key="id"), table((7, A), key="id")).ids == ["8"]


def test_a_second_folder_changes_no_id(tmp_path):
    earlier = read_corpus(download(tmp_path, {"a_7_501_x.txt": A}))
    both = read_corpus(download(tmp_path, {"8a/a_7_503_x.txt": C, "8b/b_8_502_x.txt": B}))
    new = with_earlier_ids(both, earlier)
    assert (new.ids, new.students) == (["7", "8b/8"], {"7": "a", "8b/8": "b"})


def test_a_second_response_to_a_form_keeps_the_firsts_id(tmp_path):
    header = ["Id", "Start time", "Completion time", "Email", "Name", ASKED]
    rows = [[n, "", "", "a@example.org", "Ann", text] for n, text in ((1, A), (2, B))]
    earlier = read_corpus(export(tmp_path, header, rows[0]))
    new = with_earlier_ids(read_corpus(export(tmp_path, header, *rows)), earlier)
    assert (new.ids, new.texts) == (["1"], [B])


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("key", ["Pupil", ""])
def test_numbered_essays_keep_their_ids_in_any_order(seed, key):
    rows = [(f"P{n}", f"{A} {n}") for n in range(12)]
    earlier = table(*rows[:8], key="")
    random.Random(seed).shuffle(rows)
    new = with_earlier_ids(table(*rows, key=key), earlier)
    found = dict(zip(new.ids, new.texts, strict=True))
    assert (len(found), [found[i] for i in earlier.ids]) == (12, earlier.texts)


def test_marks_out_of_ten_are_not_taken_for_letters():
    rows = [{"essay": f"Essay {mark}.", "mark": mark} for mark in (2, 7, 8, 10, 9)]
    with pytest.raises(AesfeatError, match="not on the scale"):
        read_corpus(rows, scale="A-F")


def test_names_under_last_and_first():
    corpus = read_corpus([{"Last": "Lee", "First": "Ann", "essay": "Buses are best."}])
    assert list(corpus.ids) == ["Ann Lee"]
