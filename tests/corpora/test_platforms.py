"""Small files in each platform's layouts. The essays are model-written."""

import csv
import gzip
import random
import zipfile

import pytest

from aesfeat import AesfeatError, read_corpus
from aesfeat.corpora import limits
from aesfeat.corpora.formats import files
from tests.observing import told

A = "Uniforms save time each morning, and nobody is teased for their clothes."
B = "A uniform costs more than my own clothes do, and it is never warm enough."
C = "Let each class vote on it, then ask again after one year has passed."
D = "Our library should stay open late, since some of us have no quiet room."
ASKED = "Should we wear uniforms?"


def download(tmp_path, contents, zipped=True):
    if zipped:
        with zipfile.ZipFile(tmp_path / "download.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            for name, text in contents.items():
                archive.writestr(name, text)
        return tmp_path / "download.zip"
    for name, text in contents.items():
        (path := tmp_path / "class" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return tmp_path / "class"


def export(tmp_path, *rows, name="export.csv", delimiter=","):
    with (tmp_path / name).open("w", newline="", encoding="utf-8-sig") as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)
    return tmp_path / name


def read(source, **options):
    with told() as notices:
        corpus = read_corpus(source, **options)
    return corpus, {e.id: (e.text, e.human) for e in corpus}, " ".join(notices)


def texts(source):
    return {essay.id: essay.text for essay in read_corpus(source)}


def prompts(corpus):
    return {name: (prompt.text, str(prompt.scale)) for name, prompt in corpus.prompts.items()}


def page(body):
    return (
        f"<!DOCTYPE html><html><head><title>Task: Student</title></head><body>{body}</body></html>"
    )


@pytest.mark.parametrize("zipped", [True, False])
@pytest.mark.parametrize("joint", ["/", "_/", "_"])
def test_moodle_submissions(tmp_path, joint, zipped):
    contents = {
        f"Student A_7_assignsubmission_file{joint}prompt.txt": A,
        f"Participant_8_assignsubmission_onlinetext{joint}onlinetext.html": page(f"<p>{B}</p>"),
        f"Student C_9_assignsubmission_file{joint}essay_1_2_x.txt": C,
        f"Student C_9_assignsubmission_file{joint}scores.csv": "id,score\n9,6",
        f"Student C_9_assignsubmission_onlinetext{joint}onlinetext.html": page("See my file."),
    }
    corpus, found, notices = read(download(tmp_path, contents, zipped))
    assert found == {"7": (A, None), "8": (B, None), "9": (C, None)}
    assert list(corpus.prompts) == ["all"]
    assert "the longest is scored" in notices
    assert "of Student C (9)" in notices


def test_one_students_download(tmp_path):
    assert texts(download(tmp_path, {"Student A_7_assignsubmission_file/x.txt": A})) == {"7": A}


@pytest.mark.parametrize("zipped", [True, False])
def test_canvas_submissions(tmp_path, zipped):
    contents = {
        "astudent_7_501_my_2_3_essay.txt": A,
        "bstudent2_LATE_8_text.html": page(f"<h1>Task: Student B</h1><div><h1>No</h1>{B}</div>"),
        "LATE_anon_x4Kq9_502_essay.txt": C,
        "dstudent_10_link.html": page("<h1>Task: Student D</h1>This submission was a url."),
        "o'student_12_text.html": page(f"<p>{D}</p>"),
        "estudent_11_text.html": page("<h1>Task: Student E</h1><div></div>"),
    }
    _, found, notices = read(download(tmp_path, contents, zipped))
    found = {key: " ".join(text.split()) for key, (text, _) in found.items()}
    assert found == {"7": A, "8": f"No {B}", "x4Kq9": C, "10": "", "11": "", "12": D}
    assert "dstudent_10_link.html is a link" in notices
    assert "no text: estudent (11)" in notices


def test_files_uploaded_to_a_canvas_quiz(tmp_path):
    contents = {"a_student7_question_70_501_x.txt": A, "b_student8_question_70_502_x.txt": B}
    assert texts(download(tmp_path, contents)) == {"7": A, "8": B}


@pytest.mark.parametrize(
    "names",
    [
        ["essay_2024_01_a", "essay_2024_02_b"],
        ["a_2024_1_essay", "b_2024_2_essay"],
        ["a_1_2024_essay", "b_2_2024_essay"],
        [f"essay_1_{number}_final" for number in range(101, 106)],
        ["notes_1_2_x", "b"],
    ],
)
def test_numbered_file_names_are_not_canvas(tmp_path, names):
    assert set(texts(download(tmp_path, {f"{name}.txt": A for name in names}))) == set(names)


def test_a_folder_of_downloads_has_a_prompt_for_each(tmp_path):
    contents = {"term/dress/a_7_501_x.txt": A, "term/books/a_7_502_x.txt": D}
    corpus = read_corpus(download(tmp_path, contents, zipped=False))
    assert [(e.id, e.prompt) for e in corpus] == [("books/7", "books"), ("dress/7", "dress")]


def test_a_file_that_cannot_be_read_leaves_its_student_unscored(tmp_path):
    contents = {
        "Student A_7_assignsubmission_file/essay.txt": A,
        "Student A_7_assignsubmission_file/chart.png": "\0",
        "Student B_8_assignsubmission_file/essay.pages/Index.zip": "\0",
        "Student B_8_assignsubmission_onlinetext/onlinetext.html": page("See my file."),
        "Student C_9_assignsubmission_file/book.txt": "word " * limits.ESSAY_CHARACTERS,
    }
    _, found, notices = read(download(tmp_path, contents))
    assert found == {"7": (A, None), "8": ("", None), "9": ("", None)}
    assert all(words in notices for words in ("Student B (8)", "Pages", "limit is 100,000"))
    del contents["Student A_7_assignsubmission_file/essay.txt"]
    with pytest.raises(AesfeatError, match="No essay"):
        read_corpus(download(tmp_path, contents))


@pytest.mark.parametrize("layout", ["{a}/{q}/{f}", "{q}/{a}/{f}", "{a}/{q}_{f}", "{q}/{a}_{f}"])
def test_moodles_essay_download(tmp_path, layout):
    contents = {}
    for attempt, text in ((41, A), (42, B)):
        folders = {"a": f"A_Student_{attempt}_20260101_090000", "q": "Question_2_-_Dress_code"}
        contents[layout.format(**folders, f="response.txt")] = text
        contents[layout.format(**folders, f="questiontext.txt")] = ASKED
    corpus, found, notices = read(download(tmp_path, contents))
    assert found == {"41": (A, None), "42": (B, None)}
    assert prompts(corpus) == {"all": (ASKED, "None")}
    assert "every attempt is scored" in notices


WORKSHEET = [
    "Identifier",
    "Full name",
    "Grade",
    "Maximum Grade",
    "Online text",
    "Feedback comments",
]
GERMAN = ["ID", "Vollständiger Name", "Bewertung", "Bestwertung", "Texteingabe online", "Feedback"]


@pytest.mark.parametrize(
    ("header", "word"), [(WORKSHEET, "Participant "), (GERMAN, "Teilnehmer/in")]
)
def test_moodles_worksheet(tmp_path, header, word):
    rows = [[f"{word}7", "Student A", "7,50", "10,00", f"<p>{A}</p>", D]]
    rows += [[f"{word}8", "Student B", "", "10,00", "", ""]]
    corpus, found, notices = read(export(tmp_path, header, *rows, delimiter=";"))
    assert found == {"7": (A, 7.5), "8": ("", None)}
    assert prompts(corpus) == {"all": ("", "0:10:0.5")}
    assert "no text: Student B (8)" in notices


def test_a_worksheet_with_a_scale_in_words(tmp_path):
    header = ["Identifier", "Grade", "Scale", "Online text"]
    corpus = read_corpus(
        export(tmp_path, header, ["Participant 7", "Sound", "Weak\n Sound\n Top", A])
    )
    assert (list(corpus.human), prompts(corpus)) == ([2], {"all": ("", "Weak < Sound < Top")})


def test_a_worksheet_rates_a_download_and_is_no_corpus(tmp_path):
    rows = [["Participant 7", "Student A", "4.00", "6.00"], ["Participant 8", "Student B", "", "6"]]
    sheet = export(tmp_path, WORKSHEET[:4], *rows)
    source = download(tmp_path, {f"Student_{n}_assignsubmission_file/x.txt": A for n in (7, 8)})
    corpus, found, _ = read(source, labels=sheet)
    assert (found, prompts(corpus)) == ({"7": (A, 4), "8": (A, None)}, {"all": ("", "0:6")})
    with pytest.raises(AesfeatError, match="is a gradebook"):
        read_corpus(sheet)


def test_a_rating_sheet_adds_to_a_worksheets_marks(tmp_path):
    rows = [["Participant 7", "A", "4.00", "6.00", A, ""]]
    rows += [["Participant 8", "B", "", "6.00", f"<p><strong>{B}</strong></p>", ""]]
    sheet = [{"id": "8", "prompt": "all", "essay": B, "rating": 2}]
    _, found, notices = read(export(tmp_path, WORKSHEET, *rows), labels=sheet)
    assert (found, notices) == ({"7": (A, 4), "8": (B, 2)}, "")


@pytest.mark.parametrize("scale", ["0:3", "1:4"])
def test_a_sheets_rating_is_not_taken_to_be_out_of_the_worksheets_maximum(tmp_path, scale):
    path = export(tmp_path, WORKSHEET, ["Participant 7", "A", "", "6.00", A, ""])
    assert read(path, labels=[{"id": "7", "rating": 2}], scale=scale)[1] == {"7": (A, 2)}


def test_a_groups_folder_is_rated_by_its_members_and_not_by_its_number(tmp_path):
    header = ["Identifier", "Group", "Grade", "Maximum Grade"]
    rows = [["Participant 7", "Owls", "4", "6"], ["Participant 8", "Bats", "5", "6"]]
    files = {"Owls_8_assignsubmission_file/x.txt": A, "Bats_7_assignsubmission_file/x.txt": B}
    found = read(download(tmp_path, files), labels=export(tmp_path, header, *rows))[1]
    assert found == {"8": (A, 4), "7": (B, 5)}


MOODLE_QUIZ = ["Last name", "First name", "Email address", "Completed", "Grade/10.00", "Response 1"]


def test_a_moodle_quizs_last_finished_attempt_counts(tmp_path):
    rows = [
        ["A", "Student", "a@example.org", "2 March 2026 1:00 PM", "8.00", A],
        ["A", "Student", "a@example.org", "2 March 2026 9:00 AM", "3.00", B],
        ["A", "Student", "a@example.org", "-", "-", "Uniforms"],
        ["B", "Student", "b@example.org", "-", "Not yet graded", f"{C}\nAttachments: a.png (3 KB)"],
        ["C", "Student", "c@example.org", "-", "-", "-"],
        ["Overall average", "", "", "", "5.50", ""],
    ]
    _, found, notices = read(export(tmp_path, MOODLE_QUIZ, *rows))
    assert found == {
        "a@example.org": (A, 8),
        "b@example.org": (C, None),
        "c@example.org": ("", None),
    }
    assert "the last with text is scored: Student A (a@example.org)." in notices


def test_a_quizs_total_is_no_rating_and_namesakes_stay_apart(tmp_path):
    header = ["Last name", "First name", "Grade/10.00", "Question 1", "Response 1", "Response 2"]
    rows = [["A", "Student", 9, ASKED, A, "True"], ["A", "Student", 7, "Open when?", D, "False"]]
    corpus, found, notices = read(path := export(tmp_path, header, *rows))
    assert found == {"Student A": (A, None), "Student A (2)": (D, None)}
    assert [corpus.prompts[e.prompt].text for e in corpus] == [ASKED, "Open when?"]
    assert "`target`" in notices
    assert list(read_corpus(path, target="Grade/10.00").human) == [9, 7]


CANVAS_QUIZ = ["name", "id", "attempt", f"70: {ASKED}", "6.0", "71: Open when?", "6.0", "score"]


def test_a_canvas_quiz_with_two_essay_questions(tmp_path):
    rows = [["Student A", 7, 2, A, 5, "", 0, 5], ["Student B", 8, 1, B, 2.5, C, 4, 6.5]]
    path = export(tmp_path, CANVAS_QUIZ, *rows, ["Student A", 7, 1, C, 1, D, 3, 4])
    corpus, found, _ = read(path)
    assert found == {"70/7": (A, 5), "71/7": (D, 3), "70/8": (B, 2.5), "71/8": (C, 4)}
    assert prompts(corpus) == {"70": (ASKED, "0:6:0.5"), "71": ("Open when?", "0:6")}
    assert read(path, text_col="71: Open when?")[1] == {"7": (D, 3), "8": (C, 4)}


@pytest.mark.parametrize(
    ("points", "human"), [([4, 0, 0], [4, None, None]), ([4, 0, 2], [4, 0, 2])]
)
def test_many_zeros_are_essays_not_marked_yet(tmp_path, points, human):
    choice = "A long choice from a list, which most students picked."
    rows = [["S", n, 1, text, points[n], choice, 6, 9] for n, text in enumerate((A, B, C))]
    corpus, _, notices = read(export(tmp_path, CANVAS_QUIZ, *rows))
    assert [essay.human for essay in corpus] == human
    assert "Zeros are read as" in notices


def test_a_new_quiz_in_canvas(tmp_path):
    header = ["Name", "ID", "ItemID", "ItemType", ASKED, "EarnedPoints", "Status", "OverallScore"]
    path = export(tmp_path, header, ["Student A", 7, 1, "essay", f"<p>{A}</p>", 4, "Graded", 9])
    corpus, found, _ = read(path)
    assert (found, list(corpus.prompts)) == ({"7": (A, 4)}, ["all"])


def test_google_forms_own_download(tmp_path):
    header = ["Timestamp", "Username", "Total score"]
    header += [f"{q}{end}" for q in (ASKED, "Day?") for end in ("", " [Score]", " [Feedback]")]
    rows = [
        ["9:00", "a@example.org", "3.00 / 7", B, "2.00 / 6", "", "Monday", "1.00 / 1", ""],
        ["9:05", "b@example.org", "1.00 / 7", C, "-- / 6", "", "Monday", "1.00 / 1", ""],
        ["9:09", "a@example.org", "6.00 / 7", A, "5.00 / 6", D, "Monday", "1.00 / 1", ""],
    ]
    corpus, found, _ = read(export(tmp_path, header, *rows))
    assert found == {"a@example.org": (A, 5), "b@example.org": (C, None)}
    assert prompts(corpus) == {"all": (ASKED, "0:6")}


@pytest.mark.parametrize(("other", "human"), [("What is your full name?", 9), ("Which day?", None)])
def test_a_forms_score_is_the_essays_only_without_other_questions(tmp_path, other, human):
    path = export(tmp_path, ["Timestamp", "Score", other, ASKED], ["9:00", "9 / 10", "x", A])
    assert read(path)[1] == {"x" if human else "1": (A, human)}


def test_a_teachers_own_columns_stay(tmp_path):
    header = ["Timestamp", "Name", "Class", ASKED, "Mark"]
    path = export(
        tmp_path, header, ["9:00", "Student A", "8b", A, 4], ["9:00", "Student B", "8c", B, 2]
    )
    corpus, found, _ = read(path, groups=["Class"])
    assert found == {"Student A": (A, 4), "Student B": (B, 2)}
    assert corpus.essays[1].groups == {"Class": "8c"}
    assert read_corpus(path, prompt_col="Class").prompts["8c"].text == ASKED


def test_microsoft_forms(tmp_path):
    header = [
        "Id",
        "Start time",
        "Completion time",
        "Email",
        "Name",
        "Total points",
        "Quiz feedback",
    ]
    header += [ASKED, f"Points - {ASKED}", f"Feedback - {ASKED}"]
    rows = [
        [1, "", "", "anonymous", "", 9, D, A, 4, C],
        [2, "", "", "anonymous", "", 5, "", B, "", ""],
    ]
    corpus, found, _ = read(export(tmp_path, header, *rows))
    assert (found, corpus.prompts["all"].text) == ({"1": (A, 4), "2": (B, None)}, ASKED)


@pytest.mark.parametrize("header_rows", [2, 3])
def test_qualtrics(tmp_path, header_rows):
    header = [
        ["Status", "ResponseId", "Q4", "Q5"],
        ["Response Type", "Response ID", ASKED, "When?"],
    ]
    header += [['{"ImportId":"x"}'] * 4]
    rows = [["Survey Preview", "R_0", C, C], ["IP Address", "R_1", A, D]]
    corpus, found, notices = read(export(tmp_path, *header[:header_rows], *rows))
    assert found == {"Q4/R_1": (A, None), "Q5/R_1": (D, None)}
    assert prompts(corpus) == {"Q4": (ASKED, "None"), "Q5": ("When?", "None")}
    assert "previews" in notices


@pytest.mark.parametrize("seed", range(3))
def test_the_order_of_rows_changes_no_essay(tmp_path, seed):
    chance = random.Random(seed)
    rows = [["S", n, k, f"{A} {n} {k}", k, "", 0, k] for n in range(9) for k in range(1, n % 3 + 2)]
    chance.shuffle(rows)
    last = {str(n): (f"{A} {n} {n % 3 + 1}", n % 3 + 1) for n in range(9)}
    assert read(export(tmp_path, CANVAS_QUIZ, *rows))[1] == last


@pytest.mark.parametrize("suffix", ["zip", "gz"])
def test_a_file_that_grows_past_reason_is_refused(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(files, "GROWTH_FROM_BYTES", 1000)
    path = download(tmp_path, {"a.csv": "a" * 10**6})
    if suffix == "gz":
        path.write_bytes(gzip.compress(b"a" * 10**6))
    with pytest.raises(AesfeatError, match="200-fold"):
        read_corpus(path)


def test_a_canvas_survey_has_no_points(tmp_path):
    header = ["section", f"70: {ASKED}", "", "71: Day?", "1.0", "n correct", "score"]
    assert read(export(tmp_path, header, ["8b", A, "", "Monday", 1, 1, 1]))[1] == {"1": (A, None)}


def test_a_worksheet_without_typed_text_is_refused(tmp_path):
    with pytest.raises(AesfeatError, match="no answers have"):
        read_corpus(export(tmp_path, WORKSHEET, ["Participant 7", "Student A", "", "6.00", "", D]))


@pytest.mark.parametrize(
    "name",
    [
        ". Student_7_assignsubmission_file/x.txt",
        "学生_7_assignsubmission_file/x.txt",
        "_7_501_x.txt",
        "_7_501_2_x.txt",
        "a_7_501_Unit_3_question_2_1_final.txt",
    ],
)
def test_no_name_hides_a_students_number(tmp_path, name):
    other = "B_8_assignsubmission_file/" if "/" in name else "b_8_502_"
    contents = {name: A, f"{other}x.txt": B, "C_9_assignsubmission_file/Thumbs.db": "\0"}
    assert texts(download(tmp_path, contents)) == {"7": A, "8": B}


def test_a_longer_note_beside_an_unreadable_file_is_no_essay(tmp_path):
    note = f"Sorry that this is late. {D} I have attached it."
    contents = {"a_7_501_x.pages": "\0", "a_7_502_note.txt": note}
    contents |= {"b_8_503_x.txt": B * 9, "c_9_504_x.txt": C * 9, "c_9_505_chart.png": "\0"}
    corpus = read_corpus(download(tmp_path, contents))
    assert (corpus.texts, list(corpus.unread)) == (["", B * 9, C * 9], ["7"])


STRAYS = [["Class 8"], ["Checked on May 5", "", "3"], ["Average", "", "3"], ["", "Mean", "3"]]


@pytest.mark.parametrize("stray", STRAYS)
@pytest.mark.parametrize("at", [0, 2])
def test_a_teachers_own_row_in_a_worksheet_is_no_student(tmp_path, stray, at):
    rows = [["Participant 7", "A", "4.00", "6.00", A, ""], ["Participant 8", "B", "", "6", B, ""]]
    rows.insert(at, stray + [""] * (6 - len(stray)))
    corpus, found, notices = read(sheet := export(tmp_path, WORKSHEET, *rows))
    assert (found, notices) == ({"7": (A, 4), "8": (B, None)}, "")
    assert f"Skipped {sheet}, line {at + 2}: no student and no text." in corpus.decisions
    source = download(tmp_path, {f"S_{n}_assignsubmission_file/x.txt": A for n in (5, 7, 8)})
    assert read(source, labels=sheet)[1] == {"5": (A, None), "7": (A, 4), "8": (A, None)}


def test_a_quizs_averages_are_skipped_in_any_language(tmp_path):
    header = ["Nom de famille", "Prénom", "Note/10,00", "Réponse 1"]
    rows = [["A", "a", "4,00", A], ["B", "b", "-", "-"], ["Moyenne globale", "", "4,00", ""]]
    assert read(export(tmp_path, header, *rows))[1] == {"a A": (A, 4), "b B": ("", None)}


@pytest.mark.parametrize(
    "header",
    [
        ["Zeitstempel", "E-Mail-Adresse", "Punktzahl", ASKED],
        ["Carimbo de data/hora", "Endereço de e-mail", "Pontuação", ASKED],
        ["Timestamp", "Email Address", "Score", "Essay"],
    ],
)
def test_a_google_forms_address_and_total_go_by_their_cells(tmp_path, header):
    rows = [["9:00", "a@example.org", "2 / 6", B], ["9:09", "a@example.org", "4 / 6", A]]
    corpus, found, _ = read(export(tmp_path, header, *rows))
    assert found == {"a@example.org": (A, 4)}
    assert prompts(corpus) == {"all": (ASKED if ASKED in header else "", "0:6")}
    with_another = export(tmp_path, [*header, "Which day?"], *([*row, "Monday"] for row in rows))
    assert read(with_another)[1] == {"a@example.org": (A, None)}


def test_a_corpus_with_timestamps_and_addresses_keeps_every_essay(tmp_path):
    rows = [["9:00", "a@example.org", "dress", A], ["9:09", "a@example.org", "books", D]]
    path = export(tmp_path, ["timestamp", "email", "prompt", "essay"], *rows)
    assert texts(path) == {"1": A, "2": D}


@pytest.mark.parametrize("cell", ["04-Jun", "Apr-06", "04. Jun", "2026-06-04"])
def test_a_mark_that_a_spreadsheet_made_a_date_is_given_its_cause(tmp_path, cell):
    with pytest.raises(AesfeatError, match=r"line 2.*into a date"):
        read_corpus(export(tmp_path, ["Timestamp", "Score", ASKED], ["9:00", cell, A]))


def test_qualtrics_with_coded_statuses_and_questions_that_look_like_a_header(tmp_path):
    header = ["Status", "ResponseId", "Q1", "Q2"], ["Response Type", "Response ID", "Name", "Essay"]
    rows = [[1, "R_0", "a", C], [0, "R_1", "b", A], [8, "R_2", "c", B]]
    assert read(export(tmp_path, *header, *rows))[1] == {"R_1": (A, None)}


def test_a_courses_total_in_canvas_is_no_rating(tmp_path):
    header = ["Student", "ID", "Essay (2)", "Final Score"]
    sheet = export(tmp_path, header, ["Points Possible", "", 6, "(read only)"], ["A", 7, 4, 91])
    source = download(tmp_path, {"a_7_501_x.txt": A})
    assert read(source, labels=sheet)[1] == {"7": (A, None)}
    assert read(source, labels=sheet, target="Essay (2)")[1] == {"7": (A, 4)}
