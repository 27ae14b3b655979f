import csv
from dataclasses import replace

import pytest

from aesfeat.corpora.corpus import Corpus, Essay, Prompt
from aesfeat.corpora.read import read_corpus
from aesfeat.corpora.scale import Scale, parse_scale
from aesfeat.evaluation.results import Results
from aesfeat.models.scores import Flag, Score
from aesfeat.outputs.gradebook import check_gradebook, write_gradebook
from aesfeat.support.messages import AesfeatError

CANVAS = """\
Student,ID,SIS Login ID,Section,Quiz (1),Essay (2),Final Score (2026)
,,,,,Manual Posting,
    Points Possible,,,,10.00,20.00,(read only)
"A, Student",7,a@example.org,8b,9.00,,90.00
"B, Student",8,b@example.org,8b,-1.00,EX,80.00
"C, Student",9,c@example.org,8b,7.00,,70.00
"""
MOODLE = "Identifier,Full name,Grade,Maximum Grade,Grade can be changed,Changed,Feedback comments"


def results(scores, scale="1:6", flagged=(), human=None, overrides=None):
    essays = tuple(
        Essay(i, "all", "x" if s else "", (human or {}).get(i)) for i, s in scores.items()
    )
    made = tuple(
        Score(e.id, "all", scores[e.id], None, e.human, (Flag("off-topic"),) * (e.id in flagged))
        for e in essays
    )
    corpus = Corpus(essays, {"all": Prompt("all", scale=parse_scale(scale))})
    return Results(corpus, made, overrides=overrides or {})


@pytest.fixture
def fill(tmp_path):
    def filled(text, made, delimiter=",", **options):
        (tmp_path / "own.csv").write_bytes(text.encode())
        left = write_gradebook(made, tmp_path / "own.csv", tmp_path / "out.csv", **options)
        with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
            return list(csv.reader(file, delimiter=delimiter)), left

    return filled


def worksheet(out_of="6.00", count=1, header=MOODLE):
    rows = [f'Participant {n},Student,,"{out_of}",Yes,-,' for n in range(1, count + 1)]
    return "\n".join([header, *rows])


def test_canvas_changes_only_the_open_marks(fill):
    rows, left = fill(CANVAS, results({"7": 4, "8": 5, "9": 3, "99": 2}), comments={"7": "Good."})
    expected = list(csv.reader(CANVAS.splitlines()))
    expected[3][5], expected[5][5] = "13.33", "10.00"
    assert rows == expected
    assert left == [("8", "B, Student", "already marked"), ("99", "", "not in the gradebook")]


@pytest.mark.parametrize("assignment", ["essay", "2", "Essay (2)"])
def test_of_several_open_assignments_one_must_be_named(fill, assignment):
    text, made = CANVAS.replace("9.00,,", ",,"), results({"7": 6, "9": 3})
    with pytest.raises(AesfeatError, match=r"'Quiz \(1\)', 'Essay \(2\)'\. Choose with --grade"):
        fill(text, made)
    with pytest.raises(AesfeatError, match="Unknown assignment"):
        fill(text, made, assignment="Final Score")
    assert fill(text, made, assignment=assignment)[0][3][4:] == ["", "20.00", "90.00"]


def test_students_are_found_by_their_logins(fill):
    rows, left = fill(CANVAS, results({"Q1/A@example.org": 3, "Q1/b@example.org": 3}))
    assert (rows[3][5], left[-1]) == ("10.00", ("9", "C, Student", "no essay"))


def test_who_gets_a_mark_in_moodle(fill):
    text = f"\ufeff{MOODLE}\r\n" + "\r\n".join(
        [
            "Participant 1,=1+1,,6.00,Yes,-,",
            'Participant 2,B,0.00,6.00,Yes,-,"<p>Late.</p>\r\n<p>See me.</p>"',
            "Participant 3,C,,6.00,No,-,",
            "Participant 4,D,,6.00,Yes,-,",
            "Participant 5,E,,6.00,Yes,-,Mine.",
            "Participant 6,F,,6.00,Yes,-,",
            "Participant 7,G,,6.00,Yes,-,",
        ]
    )
    scores = dict.fromkeys("123456", 4) | {"7": None}
    made = results(scores, flagged="456", human={"5": 2, "6": 1}, overrides={"6": 5})
    rows, left = fill(text, made, comments=dict.fromkeys("12345", "=A1 <b>\nor\n\nthis & that"))
    assert [row[2] for row in rows[1:]] == ["4.00", "0.00", "", "", "2.00", "5.00", ""]
    assert rows[1][1::4] == ["'=1+1", "-"]
    assert [row[6] for row in rows[1:6]] == [
        "<p>=A1 &lt;b&gt;<br>or</p><p>this &amp; that</p>",
        "<p>Late.</p>\r\n<p>See me.</p>",
        *("", "", "Mine."),
    ]
    reasons = ["already marked", "the grade is locked", "flagged: off-topic", "not scored: no text"]
    assert [(one.id, one.reason) for one in left] == list(zip("2347", reasons, strict=True))


@pytest.mark.parametrize(
    ("scale", "score", "out_of", "mark"),
    [
        ("1:6", 1, "100.00", "16.67"),
        ("1:5:0.5", 3.5, "10,00", "7,00"),
        ("0:3", 3, "1,000.00", "1000.00"),
        ("-2:2", 1, "8", "6.00"),
        ("low,medium,high", 2, "30.00", "20.00"),
        (Scale(55, 92, inferred=True), 80, "100.00", "80.00"),
        (Scale(1, 6, inferred=True), 3, "10.00", "5.00"),
        ("1:3", 2, "Weak\n Sound\n Top", "Sound"),
        ("sound,top", 1, "Weak\nSound\nTop", "Sound"),
        ("1:3", 1, "0\n1\n2\n3", "1"),
    ],
)
def test_scores_become_points_or_levels(fill, scale, score, out_of, mark):
    header = MOODLE.replace("Maximum Grade", "Scale") if "\n" in out_of else MOODLE
    assert fill(worksheet(out_of, 1, header), results({"1": score}, scale))[0][1][2] == mark


def test_a_file_with_semicolons_keeps_them(fill):
    text = "Student;ID;Essay (2)\n    Points Possible;;20\nA, Student;7;\n"
    assert fill(text, results({"7": 4}), delimiter=";")[0][2] == ["A, Student", "7", "13,33"]


def test_several_targets_give_the_overall_one_or_their_mean(fill):
    traits = {"Ideas": results({"1": 3}), "Style": results({"1": 4}, "1:4")}
    assert fill(worksheet("100"), traits)[0][1][2] == "75.00"
    assert fill(worksheet("6"), traits | {"Overall": results({"1": 2})})[0][1][2] == "2.00"


@pytest.mark.parametrize(
    ("text", "ids", "message"),
    [
        ("id,score\n1,2", ["1"], "Moodle grading worksheet or a Canvas gradebook"),
        (worksheet(), ["2"], "not those of the students"),
        (worksheet(count=3), ["3", "4", "5"], "not those of the students"),
        (worksheet(), ["Q1/1", "Q2/1"], "several essays"),
        (worksheet("0.00"), ["1"], "Give the assignment its points"),
        (worksheet("No\nYes"), ["1"], '--scale "No,Yes"'),
    ],
)
def test_a_gradebook_that_cannot_be_filled_is_refused_early(tmp_path, text, ids, message):
    (tmp_path / "own.csv").write_text(text)
    with pytest.raises(AesfeatError, match=message):
        check_gradebook(results(dict.fromkeys(ids, 3)).corpus, tmp_path / "own.csv")


def test_essays_without_ids_get_nobodys_mark(fill):
    with pytest.raises(AesfeatError, match="--id-col"):
        fill(worksheet(), replace(results({"1": 3}), corpus=read_corpus(["x"], scale="1:6")))


def test_the_teachers_file_is_never_replaced(tmp_path):
    with pytest.raises(AesfeatError, match="your own gradebook"):
        write_gradebook(results({"1": 3}), tmp_path / "own.csv", tmp_path / "own.csv")


def test_a_teachers_own_rows_stay_and_take_no_mark(fill):
    text = worksheet(count=2).replace("\n", "\nClass 2,,,,,,\n", 1) + "\nAverage,,3,,,,"
    rows, left = fill(text, results({"1": 3, "2": 5}))
    assert ([row[2] for row in rows[1:]], left) == (["", "3.00", "5.00", "3"], [])


@pytest.mark.parametrize(("machine", "is_weak"), [([1, 2, 3, 4, 5, 6], False), ([3, 4] * 3, True)])
def test_marks_from_a_model_that_agrees_weakly_come_with_a_warning(fill, machine, is_weak, caplog):
    scores = {str(n): score for n, score in enumerate(machine * 2, 1)}
    human = {str(n): rating for n, rating in enumerate([1, 2, 3, 4, 5, 6] * 2, 1)}
    fill(worksheet(count=13), results(scores | {"13": 3}, human=human))
    assert ("agrees weakly with your 12 ratings (QWK 0.16)" in caplog.text) == is_weak
    assert ("weakly" in caplog.text) == is_weak
