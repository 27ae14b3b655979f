"""Blackboard, Brightspace, Schoology, Teams, Open edX, and folders that no platform is known by."""

import json
import random
from datetime import datetime, timedelta

import pytest

from aesfeat import read_corpus
from aesfeat.corpora.platforms.moments import moment
from tests.corpora.test_platforms import ASKED, A, B, C, D, download, export, prompts, read, texts

NO_TEXT = "There is no student submission text data for this assignment."
ENGLISH = (
    "Name: {}\nAssignment: x\n\nSubmission Field:\n{}\n\nComments:\n{}\n\nFiles:\n\tFilename: x\n"
)
SPANISH = "Nombre: {}\nActividad: x\n\nCampo de envío:\n{}\n\nComentarios:\n{}\n\nArchivos:\nx\n"


def chosen(corpus, essay_id):
    return [tuple(one) for one in corpus.alternatives.get(essay_id, ())]


@pytest.mark.parametrize("top", ["", "gradebook_2026/"])
@pytest.mark.parametrize(
    ("receipt", "word", "nothing"),
    [
        (ENGLISH, "attempt", NO_TEXT),
        (ENGLISH.replace("\n", "\r\n"), "attempt", NO_TEXT),
        (SPANISH, "intento", "No hay datos de texto de envío para esta actividad."),
    ],
)
def test_blackboards_download(tmp_path, top, receipt, word, nothing):
    first, second = (f"{top}Essay_1_a_lee_{word}_2026-03-{day}-14-05-30" for day in ("02", "10"))
    typed = f"<p>{C}</p>\n\nMy view:\n{D}"
    contents = {
        f"{first}.txt": receipt.format("Ann Lee (a_lee)", nothing, "Sorry, it is rough."),
        f"{first}_draft_7_501_x.txt": f"{B} {B}",
        f"{second}.txt": receipt.format("Ann Lee (a_lee)", nothing, ""),
        f"{second}_essay.txt": A,
        f"{top}Essay_1_77_{word}_2026-03-02-09-00-00.txt": receipt.format("张 伟 (77)", typed, ""),
        f"{top}Essay_1_cy_{word}_2026-03-02-09-00-00.txt": receipt.format("Cy (cy)", nothing, ""),
    }
    corpus, found, notices = read(download(tmp_path, contents))
    assert (found["a_lee"][0], found["cy"][0], list(corpus.prompts)) == (A, "", ["all"])
    assert found["77"][0].split() == f"{C} My view: {D}".split()
    assert corpus.students == {"77": "张 伟", "a_lee": "Ann Lee", "cy": "Cy"}
    assert [text for _, text in chosen(corpus, "a_lee")] == [A, f"{B} {B}"]
    assert "it is rough" in corpus.among(["a_lee"]).essays[0].unscored
    assert "Of several attempts" in notices


def test_blackboards_files_without_their_receipts(tmp_path):
    names = [f"My_Essay_{login}_attempt_2026-03-02-14-05-30_x.txt" for login in ("a_lee", "bo")]
    assert texts(download(tmp_path, dict(zip(names, (A, B), strict=True)))) == {"a_lee": A, "bo": B}


def test_a_time_in_a_files_name_is_not_blackboards(tmp_path):
    stems = [f"essay_{name}_saved_2026-03-02-14-05-30" for name in "ab"]
    assert texts(download(tmp_path, {f"{s}.txt": A for s in stems})) == dict.fromkeys(stems, A)


DATES = [
    ("Mar 9, 2026 915 PM", "Mar 10, 2026 105 AM"),
    ("Mar 9, 2026 1215 AM", "Mar 9, 2026 915 AM"),
    ("Sep 30, 2026 1159 AM", "Sep 30, 2026 1201 PM"),
    ("Dec 31, 2026 1159 PM", "Jan 1, 2027 1201 AM"),
    ("28 February 2026 9_15 PM", "02 March 2026 8_15 AM"),
    ("30 maart 2026 2315", "1 mei 2026 0815"),
    ("30 juin 2026 23 h 15", "1 juil. 2026 08 h 15"),
    ("9 de agosto de 2026 915 a. m.", "9 de agosto de 2026 115 p. m."),
    ("2026年9月30日 915", "2026年10月1日 815"),
]


@pytest.mark.parametrize("joint", ["/", " - "])
@pytest.mark.parametrize(("earlier", "later"), DATES)
def test_brightspaces_last_attempt_counts(tmp_path, earlier, later, joint):
    contents = {
        f"41-52 - Mary-Ann Lee - {earlier}{joint}draft - 2025.txt": f"{B} {C}",
        f"41-52 - Mary-Ann Lee - {later}{joint}essay.txt": A,
        f"42-52 - Иван Петров - {later}{joint}essay.txt": D,
        "index.html": f"<html>{C}</html>",
    }
    corpus, found, notices = read(download(tmp_path, contents))
    assert (found, list(corpus.prompts)) == ({"41": (A, None), "42": (D, None)}, ["all"])
    assert corpus.students == {"41": "Mary-Ann Lee", "42": "Иван Петров"}
    assert chosen(corpus, "41")[0] == (f"{later}{joint}essay.txt", A)
    assert "index" not in notices


@pytest.mark.parametrize("form", ["%b %d, %Y %I%M %p", "%A, %d %B %Y, %H:%M", "%Y-%m-%d %H:%M:%S"])
def test_moments_keep_their_order(form):
    minutes = sorted(random.Random(0).sample(range(10**6), 300))
    found = [moment(f"{datetime(2025, 6, 1) + timedelta(minutes=n):{form}}") for n in minutes]
    assert found == sorted(set(found))


def test_a_number_that_all_students_bear_is_no_id(tmp_path):
    contents = {f"41-52 - {n} - Mar 9, 2026 915 PM/a.txt": x for n, x in (("Ann", A), ("Bo", B))}
    assert texts(download(tmp_path, contents)) == {"Ann": A, "Bo": B}


def test_dates_that_could_be_either_are_not_guessed(tmp_path):
    contents = {"41-52 - Ann - 3.2.2026 0915/a.txt": A, "41-52 - Ann - 2.3.2026 0915/b.txt": B}
    corpus, _, notices = read(download(tmp_path, contents))
    assert "cannot tell which of these is the latest" in notices
    assert len(chosen(corpus, "41")) == 2


@pytest.mark.parametrize("top", ["", "Period 2/Essay/"])
@pytest.mark.parametrize(
    ("layout", "ids"),
    [
        ("{0}, Sam - s{1}/Revision {2} - On time/{3}", ["s1", "s2", "s3"]),
        ("Submitted files/Sam {0}/Essay/Version {2}/{3}", ["Sam Lee", "Sam Öz", "Sam 王"]),
        ("{0}/Essay/Version {2}/{3}", ["Lee", "Öz", "王"]),
    ],
)
def test_numbered_attempts(tmp_path, top, layout, ids):
    files = [("Lee", 1, 9, "a.txt", B * 2), ("Lee", 1, 10, "a.txt", A)]
    files += [("Öz", 2, 1, "a.txt", C * 4), ("Öz", 2, 2, "sources.txt", "Lee, 2020.")]
    files += [("王", 3, 1, "a.txt", D), ("王", 3, 2, "a.pages", "\0")]
    corpus = read_corpus(download(tmp_path, {top + layout.format(*f): f[4] for f in files}))
    assert (corpus.ids, corpus.texts, list(corpus.prompts)) == (ids, [A, C * 4, ""], ["all"])
    assert (list(corpus.unread), chosen(corpus, ids[2])[0][1]) == (ids[2:], D)


def test_each_assignment_in_teams_is_a_prompt_and_working_files_are_not_read(tmp_path):
    contents = {
        "Student Work/Submitted files/Ann/Dress/Version 1/a.txt": A,
        "Student Work/Submitted files/Ann/Books/a.txt": D,
        **{f"Student Work/Working files/{name}/Dress/a.txt": B for name in ("Ann", "Bo", "Cy")},
    }
    assert texts(download(tmp_path, contents, zipped=False)) == {"Books/Ann": D, "Dress/Ann": A}


@pytest.mark.parametrize("zipped", [True, False])
def test_an_unknown_layouts_folders_are_students(tmp_path, zipped):
    contents = {f"Essay/Student {n} (u{n})/files/essay.txt": f"{A} {n}" for n in range(8)}
    contents |= {f"Essay/Student {n} (u{n})/timestamp.txt": "20260302" for n in range(8)}
    corpus, found, notices = read(download(tmp_path, contents, zipped))
    assert found == {f"Student {n} (u{n})": (f"{A} {n}", None) for n in range(8)}
    assert (list(corpus.prompts), "read as one student's" in notices) == (["all"], True)


def test_a_teachers_own_folder_of_submitted_files_is_not_teams(tmp_path):
    contents = {"Submitted files/Essay/Ann/a.txt": A, "Submitted files/Essay/Bo/a.txt": B}
    assert texts(download(tmp_path, contents)) == {"Ann": A, "Bo": B}


def test_folders_that_are_named_as_prompts_stay_prompts(tmp_path):
    source = download(tmp_path, {"dress/a.txt": A, "books/b.txt": D})
    corpus = read_corpus(source, prompts={"dress": ASKED, "books": "Open when?"})
    assert [(e.id, e.prompt) for e in corpus] == [("b", "books"), ("a", "dress")]


def test_folders_that_could_be_either_are_announced(tmp_path):
    corpus, _, notices = read(
        download(tmp_path, {f"{p}/{p}{n}.txt": A for p in "abc" for n in "12"})
    )
    assert (len(corpus.prompts), "If they are students'" in notices) == (3, True)


PARTS = ["Question ID", "Question", "Answer", "Possible Points", "Auto Score", "Manual Score"]


@pytest.mark.parametrize("is_wide", [True, False])
def test_a_blackboard_test_whose_questions_were_shuffled(tmp_path, is_wide):
    def essay(text, mark):
        return ["Question ID 1", f"<p>{ASKED}</p>", text, 6, "", mark]

    day = ["Question ID 2", "Day?", "Monday", 1, 1, ""]
    attempts = [("a", essay(B, 2), day), ("a", day, essay(A, 4)), ("b", day, essay(C, ""))]
    attempts += [("c", essay("<Unanswered>", ""), day)]
    header = [f"{part} {n}" for n in (1, 2) for part in PARTS] if is_wide else PARTS
    rows = [
        [login, "Lee", login.upper(), *cells]
        for login, first, second in attempts
        for cells in ([first + second] if is_wide else [first, second])
    ]
    corpus, found, _ = read(
        export(tmp_path, ["Username", "Last Name", "First Name", *header], *rows)
    )
    assert found == {"a": (A, 4), "b": (C, None), "c": ("", None)}
    assert (prompts(corpus), corpus.students["a"]) == ({"all": (ASKED, "0:6")}, "A Lee")
    assert chosen(corpus, "a") == [("Attempt 2", A), ("Attempt 1", B)]


def test_a_brightspace_quiz_with_two_essays(tmp_path):
    header = [
        "Org Defined ID",
        "Username",
        "Attempt #",
        "Q #",
        "Q Text",
        "Answer",
        "Score",
        "Out Of",
    ]
    rows = [["", "a", 2, 1, ASKED, A, 4, 6], ["", "a", 1, 2, ASKED, B, 1, 6]]
    rows += [["", "a", 2, 2, "Open when?", D, 9, 10], ["", "b", 1, 1, "Open when?", C, 7, 10]]
    rows += [["", login, 1, 3, "Day?", day, 1, 1] for login in "ab" for day in ("Mon", "Tue")]
    corpus, found, notices = read(export(tmp_path, header, *rows))
    assert found == {"Q1/a": (A, 4), "Q2/a": (D, 9), "Q2/b": (C, 7)}
    assert prompts(corpus) == {"Q1": (ASKED, "0:6"), "Q2": ("Open when?", "0:10")}
    assert f"Q1 ({ASKED!r})" in notices


def test_a_quiz_that_was_saved_again_without_its_wordings(tmp_path):
    header = ["Org Defined ID", "Q #", "Answer", "Score", "Out Of"]
    rows = [["41.0", 1, "Monday", 1, 1], ["41.0", 2, A, 4, "6.0"], ["42.0", 2, B, "N/A", 6]]
    assert read(export(tmp_path, header, *rows))[1] == {"41": (A, 4), "42": (B, None)}


@pytest.mark.parametrize("written", [json.dumps, repr])
def test_open_edxs_report(tmp_path, written):
    header = ["Submission ID", "Item ID", "Anonymized Student ID", "Date/Time Response Submitted"]
    header += ["Response", "Final Score Points Earned", "Final Score Points Possible"]

    def row(student, day, mark, *parts):
        response = written({"parts": [{"text": part} for part in parts]})
        most = mark if mark == "None" else 6
        return [day, "block", student, f"2026-03-{day} 14:05:00+00:00", response, mark, most]

    rows = [row("x", 12, 4, A, "Café."), row("x", 11, 1, B), row("y", 13, "None", C)]
    corpus, found, _ = read(export(tmp_path, header, *rows))
    assert found == {"x": (f"{A}\n\nCafé.", 4), "y": (C, None)}
    assert prompts(corpus) == {"all": ("", "0:6")}


@pytest.mark.parametrize(
    "paths",
    [
        [*(f"phones/s{n}.txt" for n in range(25)), "late/x.txt", "again/y.txt"],
        [f"Topic {p}/{name}.txt" for p in range(8) for name in ("Ann", "Bo")],
        [f"{p}/{3 * p + n}.txt" for p in range(12) for n in range(3)],
    ],
)
def test_folders_of_prompts_lose_no_essay(tmp_path, paths):
    corpus = read_corpus(download(tmp_path, {path: f"{A} {path}" for path in paths}))
    assert sorted(essay.text for essay in corpus) == sorted(f"{A} {path}" for path in paths)


@pytest.mark.parametrize(
    ("own", "others"),
    [
        ("essay.txt", ["works cited.txt"]),
        ("Version 10/a.txt", ["Version 1/a.txt", "Version 2/a.txt"]),
        ("Submission/a.txt", ["timestamp.txt", "comments.txt"]),
    ],
)
def test_a_small_class_is_known_by_what_its_folders_hold(tmp_path, own, others):
    contents = {f"{s}/{name}": f"A note by {s}." for s in ("Ann", "Bo", "Cy") for name in others}
    contents |= {f"{s}/{own}": f"{A} {s}" for s in ("Ann", "Bo", "Cy")}
    assert texts(download(tmp_path, contents)) == {s: f"{A} {s}" for s in ("Ann", "Bo", "Cy")}


@pytest.mark.parametrize(
    ("own", "longer", "text"),
    [
        ("mine.txt", "reading.txt", f"{B} {B}"),
        ("final draft.txt", "draft.txt", f"{A} {B} {{}}"),
        ("Draft_2.txt", "Draft_1.txt", f"{A} {B} {{}}"),
        ("Submission/a.txt", "Feedback Attachment(s)/a.txt", f"{A} {B} {{}}"),
    ],
)
def test_a_longer_file_that_is_not_the_essay(tmp_path, own, longer, text):
    contents = {f"s{n}/{longer}": text.format(n) for n in range(8)}
    contents |= {f"s{n}/{own}": f"{A} {n}" for n in range(8)}
    assert texts(download(tmp_path, contents)) == {f"s{n}": f"{A} {n}" for n in range(8)}
