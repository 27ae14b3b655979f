"""Blackboard's and Brightspace's gradebooks, the roster, and a second export."""

import csv
from dataclasses import replace

import pytest

from aesfeat import AesfeatError, read_corpus
from aesfeat.corpora.platforms.gradebooks import match_students, read_gradebook
from aesfeat.outputs.gradebook import fill_gradebook
from tests.corpora.test_platforms import A, download, export
from tests.outputs.gradebooks import GRADED, fill, results, worksheet

ESSAY = "Essay [Total Pts: 12 Score] |61"
BLACKBOARD = [
    ["Last Name", "First Name", "Username", "Total [Total Pts: up to 22 Score] |9", ESSAY],
    ["Lee", "Ann", "a", "8.00", "8.00"],
    ["Müller", "Bo", "b", "", "Needs Grading"],
    ["Park", "Cy", "c", "", "Exempt"],
    ["王", "伟", "d", "", "Needs Grading(6.00)"],
]
POINTS = "Essay Points Grade <Numeric MaxPoints:12 Weight:10 Category:Writing>"
BRIGHTSPACE = [
    ["OrgDefinedId", "Username", "Last Name", "First Name", POINTS, "End-of-Line Indicator"],
    ["#007", "#a", "Lee", "Ann", "8", "#"],
    ["#008", "#b", "Müller", "Bo", "", "#"],
    ["#009", "#c", "Park", "Cy", "", "#"],
    ["#010", "#d", "Park", "Cy", "", "#"],
]


def with_quiz(table, header):
    return [[*row[:4], header if row is table[0] else "3", *row[4:]] for row in table]


def test_blackboard_gets_only_the_marks_that_it_waits_for(tmp_path):
    table = with_quiz(BLACKBOARD, "Quiz [Total Pts: 10 Score] |60")
    made = results(dict.fromkeys("abcd", 3))
    rows, left = fill(tmp_path, table, made, assignment="Essay")
    assert rows == [["Last Name", "First Name", "Username", ESSAY], ["Müller", "Bo", "b", "6.00"]]
    assert [(one.id, one.reason) for one in left] == [(i, "already marked") for i in "acd"]
    with pytest.raises(AesfeatError, match=r"'Quiz \(60\)', 'Essay \(61\)'"):
        fill(tmp_path, table, made)


def test_blackboard_takes_comments_where_it_has_their_column(tmp_path):
    table = [
        [*BLACKBOARD[0], "Feedback to Learner", "Feedback Format"],
        [*BLACKBOARD[2], "", "SMART_TEXT"],
    ]
    rows, _ = fill(tmp_path, table, results({"b": 3}), comments={"b": "1 < 2"})
    assert rows[1][4:] == ["6.00", "<p>1 &lt; 2</p>", "HTML"]


def test_a_column_of_letters_takes_no_points(tmp_path):
    table = [[c.replace("12 Score", "12 Letter") for c in BLACKBOARD[0]], BLACKBOARD[2]]
    with pytest.raises(AesfeatError, match="Letter"):
        fill(tmp_path, table, results({"b": 3}))


def test_brightspaces_students_are_found_by_name_and_namesakes_are_not_guessed(tmp_path):
    students = {"41": "Ann Lee", "42": "b Bo Muller", "43": "Cy Park"}
    made = results(dict.fromkeys(students, 3), students=students)
    table = with_quiz(BRIGHTSPACE, "Quiz Points Grade <Numeric MaxPoints:10>")
    rows, left = fill(tmp_path, table, made, assignment="essay")
    assert rows == [BRIGHTSPACE[0], ["#008", "#b", "Müller", "Bo", "6.00", "#"]]
    assert (left[-1].id, "bear this name" in left[-1].reason) == ("43", True)


def test_names_do_not_fit_another_assignments_worksheet(tmp_path):
    made = results({"71": 3}, students={"71": "Ann Lee"})
    with pytest.raises(AesfeatError, match="not those of the students"):
        fill(tmp_path, worksheet(rows=[{"Full name": "Ann Lee"}]), made)


@pytest.mark.parametrize("table", [BLACKBOARD, BRIGHTSPACE])
@pytest.mark.parametrize("ids", [["a", "b", "d"], ["Lee, Ann", "bo müller"]])
def test_a_gradebook_gives_its_ratings(tmp_path, table, ids):
    source = download(tmp_path, {f"{i}.txt": A for i in ids})
    corpus = read_corpus(source, labels=export(tmp_path, *table))
    assert {e.id: e.human for e in corpus} == dict.fromkeys(ids) | {ids[0]: 8}
    assert str(corpus.prompts["all"].scale) == "0:12"


def test_one_mark_is_not_given_to_one_of_a_students_two_essays(tmp_path):
    source = download(tmp_path, {f"{p}/x_a_attempt_2026-03-02-14-05-30_x.txt": A for p in "pq"})
    with pytest.raises(AesfeatError, match="No ID"):
        read_corpus(source, labels=export(tmp_path, *BLACKBOARD))


def test_another_assignments_marks_are_no_ratings(tmp_path):
    sheet = export(tmp_path, *with_quiz(BRIGHTSPACE, "Quiz Points Grade <Numeric MaxPoints:10>"))
    source = download(tmp_path, {"a.txt": A})
    assert read_corpus(source, labels=sheet).essays[0].human is None
    assert read_corpus(source, labels=sheet, target="Essay (out of 12)").essays[0].human == 8


def test_a_gradebook_that_a_teacher_has_worked_in(tmp_path):
    header = ["username", POINTS.lower()]
    sheet = export(tmp_path, header, ["#a", 8], ["#b", "N/A"], ["#c", "absent"], ["Total", 8])
    corpus = read_corpus(download(tmp_path, {f"{i}.txt": A for i in "abc"}), labels=sheet)
    assert [essay.human for essay in corpus] == [8, None, None]
    assert match_students(read_gradebook(sheet), corpus).missing == []


def test_blackboards_tab_separated_download(tmp_path):
    with (path := tmp_path / "gc.xls").open("w", encoding="utf-16", newline="") as file:
        csv.writer(file, delimiter="\t", quoting=csv.QUOTE_ALL).writerows(BLACKBOARD)
    assert read_gradebook(path).layout.names[3] == "伟 王"


def test_the_roster_names_essays_and_those_who_handed_in_nothing(tmp_path):
    corpus = replace(results({"a": 3, "b": None, "c": None}).corpus, unread={"c": "A scan."})
    roster = match_students(read_gradebook(export(tmp_path, *BLACKBOARD)), corpus)
    assert roster.names == {"a": "Ann Lee", "b": "Bo Müller", "c": "Cy Park"}
    assert roster.missing == [("b", "Bo Müller"), ("d", "伟 王")]


def test_a_second_export_takes_late_marks_and_the_teachers_corrections(tmp_path):
    def filled(grades, made, sent=None):
        rows = [{"Grade": grade} | (GRADED if grade else {}) for grade in grades]
        book = read_gradebook(export(tmp_path, *worksheet("12.00", rows)))
        return fill_gradebook(made, book, tmp_path / "out.csv", None, {}, None, sent)

    first = filled([""] * 4, results(dict.fromkeys("123", 3)))
    assert first.written == dict.fromkeys("123", "6.00")
    # The machine has changed its mind on 1, and the teacher on 2 here and on 3 on both sides.
    later = results({"1": 4, "2": 3, "3": 3, "4": 2}, overrides={"2": 5, "3": 5})
    second = filled(["6.00", "6.00", "7.00", ""], later, first.written)
    assert second.written == {"2": "10.00", "4": "4.00"}
    assert [one.kind for one in second.left_out] == [
        "already marked",
        "differs from your latest mark",
    ]


def test_marks_in_a_schools_own_words_are_not_overwritten(tmp_path):
    cells = dict(zip("abcde", ["A", "B+", "Pass", "Very good", "In Progress"], strict=True))
    table = [["Username", "Essay [Total Pts: 1,200 Our scheme] |61"], *map(list, cells.items())]
    rows, _ = fill(tmp_path, table, results(dict.fromkeys(cells, 3)))
    assert rows[1:] == [["e", "600.00"]]


def test_numbers_that_are_other_students_give_way_to_names(tmp_path):
    students = {"7": "Bo Müller", "8": "Ann Lee"}
    table = [BRIGHTSPACE[0], ["#7", "#a", "Lee", "Ann", "", "#"], ["#8", *BRIGHTSPACE[2][1:]]]
    rows, _ = fill(tmp_path, table, results({"7": 3, "8": 6}, students=students))
    assert [row[3:5] for row in rows[1:]] == [["Ann", "12.00"], ["Bo", "6.00"]]
