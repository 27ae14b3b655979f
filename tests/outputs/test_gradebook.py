import zipfile
from dataclasses import replace

import pytest

from aesfeat import AesfeatError, read_corpus, write_gradebook
from tests.outputs.gradebooks import GRADED, MOODLE, fill, grades, rated, results, worksheet

CANVAS = """\
Student,ID,SIS Login ID,Section,Notes,Quiz (1),Essay (2),Project (3),Final Score (2026)
,,,,,,Manual Posting,,
    Points Possible,,,,,10.00,20.00,50.00,(read only)
"A, Student",7,a@example.org,8b,Moved,9.00,,,90.00
"B, Student",8,b@example.org,8b,,-1.00,EX,,80.00
"C, Student",9,c@example.org,8b,,7.00,,,70.00
"""


@pytest.mark.parametrize("assignment", ["essay", "2", "Essay (2)"])
def test_canvas_gets_one_column_and_only_the_changed_rows(tmp_path, assignment):
    made = results({"7": 4, "8": 5, "9": 3, "99": 2})
    rows, left = fill(tmp_path, CANVAS, made, assignment=assignment, comments={"7": "Good."})
    assert rows == [
        ["Student", "ID", "SIS Login ID", "Section", "Essay (2)"],
        ["    Points Possible", "", "", "", "20.00"],
        ["A, Student", "7", "a@example.org", "8b", "13.33"],
        ["C, Student", "9", "c@example.org", "8b", "10.00"],
    ]
    assert left == [("8", "B, Student", "already marked"), ("99", "", "not in the gradebook")]


def test_spaces_around_an_assignments_name_do_not_hide_it(tmp_path):
    text = CANVAS.replace("Essay (2)", "Essay (2) ")
    assert fill(tmp_path, text, results({"7": 3}), assignment="2")[0][2][-1] == "10.00"


def test_the_only_empty_assignment_is_not_taken_unasked(tmp_path):
    second_export, made = CANVAS.replace(".00,,,", ".00,10.00,,"), results({"7": 4, "9": 3})
    with pytest.raises(AesfeatError, match=r"'Project \(3\)'\. Choose with `assignment`"):
        fill(tmp_path, second_export, made)
    with pytest.raises(AesfeatError, match="Unknown assignment"):
        fill(tmp_path, second_export, made, assignment="Final Score")


def test_the_column_that_gave_the_ratings_is_named_already(tmp_path):
    made = results({"7": 4, "9": 3})
    made = replace(made, corpus=replace(made.corpus, target="Essay (2)"))
    assert [row[-1] for row in fill(tmp_path, CANVAS, made)[0][2:]] == ["13.33", "10.00"]


def test_marks_that_differ_from_the_teachers_latest_are_listed_and_kept(tmp_path):
    text = CANVAS.replace(".00,,,", ".00,13.33,,").replace("EX", "13.33")
    made = results({"7": 4, "8": 3, "9": 3}, human={"9": 4}, overrides={"7": 5})
    rows, left = fill(tmp_path, text, made, assignment="Essay")
    assert rows[2:] == []
    assert [one.reason for one in left] == [
        "differs from your latest mark: the file has 13.33, and yours gives 16.67",
        *["already marked"] * 2,
    ]


def test_students_are_found_by_their_logins(tmp_path):
    made = results({"Q1/A@example.org": 3, "Q1/b@example.org": 3})
    rows, left = fill(tmp_path, CANVAS, made, assignment="Essay")
    assert (rows[2][-1], left[-1]) == ("10.00", ("9", "C, Student", "no essay"))


def test_who_gets_a_mark_in_moodle(tmp_path):
    own = [{}, {"Grade": "0.00"} | GRADED, {"Grade can be changed": "No"}, {}, {}, {}, {}]
    own += [{"Status": "Draft (not submitted) - Assignment is overdue"}, {"Status": "Reopened"}]
    scores = dict.fromkeys("12345689", 4) | {"7": None}
    flags = dict.fromkeys("456", "off-topic")
    made = results(scores, flags=flags, human={"5": 2, "6": 1, "9": 3}, overrides={"6": 5})
    rows, left = fill(tmp_path, worksheet(rows=own), made, comments=dict.fromkeys("14", "Good."))
    assert (rows[0], grades(rows)) == (MOODLE, {"1": "4.00", "5": "2.00", "6": "5.00"})
    assert {one.id: one.reason for one in left} == {
        "2": "already marked",
        "3": "the grade is locked",
        "4": f"held: {made.final['4'].held}",
        "7": f"held: {made.final['7'].held}",
        **dict.fromkeys("89", "a draft that was not submitted"),
    }


@pytest.mark.parametrize("status", ["Entwurf (nicht abgegeben)", "Brouillon (non remis)"])
def test_drafts_are_known_in_other_languages(tmp_path, status):
    table = worksheet(rows=[{"Status": status}, {}])
    assert grades(fill(tmp_path, table, results({"1": 3, "2": 3}))[0]) == {"2": "3.00"}


def test_existing_cells_go_back_as_they_came_and_added_text_is_no_formula(tmp_path):
    own = [{"Full name": "=1+1"}, {"Feedback comments": "- see me\r\n+ good start "}]
    table, made = worksheet(rows=own), results({"1": 4, "2": 3})
    rows, _ = fill(
        tmp_path, table, made, comments=dict.fromkeys("12", "=A1 <b>\nor\n\nthis & that")
    )
    table[1][4], table[2][4] = "4.00", "3.00"
    table[1][-1] = "<p>=A1 &lt;b&gt;<br>or</p><p>this &amp; that</p>"
    assert rows == table


def test_a_mark_that_was_typed_into_the_worksheet_still_reaches_moodle(tmp_path):
    table = worksheet(rows=[{"Grade": "5"}, {"Grade": "2.00"} | GRADED, {}])
    made = results({"1": 3, "2": 3, "3": 3}, human={"1": 5, "2": 2})
    assert grades(fill(tmp_path, table, made)[0]) == {"1": "5", "3": "3.00"}


@pytest.mark.parametrize("between", ["\n", "\r\n", "\n ", "   "])
@pytest.mark.parametrize("guard", ["", "'"])
def test_levels_are_written_exactly(tmp_path, between, guard):
    table = worksheet(guard + between.join(["--", "-", "+", "++"]), [{}] * 4 + [{"Grade": "-"}])
    made = results(dict.fromkeys("12345", 3), "1:4", human={"1": 1, "2": 2, "3": 3, "4": 4})
    rows, left = fill(tmp_path, table, made)
    assert list(grades(rows).values()) == ["--", "-", "+", "++", "-"]
    assert left == [("5", "Student", "already marked")]


def test_levels_of_several_words_are_parted_by_three_spaces(tmp_path):
    table = worksheet("Not yet competent   Competent", [{}, {}])
    rows, _ = fill(tmp_path, table, rated({"1": 1, "2": 2}, "1:2"))
    assert grades(rows) == {"1": "Not yet competent", "2": "Competent"}


def test_nothing_of_an_essay_flagged_wellbeing_is_written_and_it_is_listed_first(tmp_path):
    table = worksheet(rows=[{}, {"Online text": "<p>private</p>"}, {"Online text": "private"}, {}])
    flags = {"1": "off-topic", "2": "wellbeing", "3": "wellbeing"}
    made = results(dict.fromkeys("1234", 3), flags=flags, overrides={"2": 4})
    rows, left = fill(tmp_path, table, made, comments=dict.fromkeys("23", "Well done: private"))
    assert grades(rows) == {"2": "4.00", "4": "3.00"}
    assert "private" not in (tmp_path / "out.csv").read_text()
    assert [one.id for one in left] == ["3", "1"]
    assert left[0].reason == f"held: {made.final['3'].held}"


PUPILS = ["Ann Lee", "Bo Müller", "Cy O'Neil", "Di Park"]


@pytest.mark.parametrize("names", [("Group", "Team Lee"), ("Équipe 1", "Red/Blue?"), ("A", "B")])
def test_a_groups_mark_goes_to_its_members_and_not_to_its_number(tmp_path, names):
    own = [{"Full name": pupil, "Group": names[n > 1]} for n, pupil in enumerate(PUPILS)]
    folders = {"3": names[0], "1": names[1].replace("/", "").replace("?", "")}
    rows, left = fill(tmp_path, worksheet(rows=own), results({"3": 2, "1": 5}, students=folders))
    assert (list(grades(rows).values()), left) == (["2.00", "2.00", "5.00", "5.00"], [])


def test_a_group_whose_members_are_not_known_gets_nobody_a_mark(tmp_path):
    table = worksheet(rows=[{"Full name": pupil} for pupil in PUPILS])
    with pytest.raises(AesfeatError, match="'Group' is not the name of participant 3"):
        fill(tmp_path, table, results({"3": 2, "1": 5}, students={"3": "Group", "1": "Team Lee"}))
    folders = {"1": "Group A-Lee Ann", "2": "Bo M├╝ller", "3": "Cy ONeil", "4": "The Pandas"}
    rows, left = fill(tmp_path, table, results(dict.fromkeys(folders, 3), students=folders))
    assert list(grades(rows)) == ["1", "2", "3"]
    assert "'The Pandas' is not the name of participant 4" in left[-1].reason


def test_a_groups_essay_takes_its_members_mark_as_its_rating(tmp_path):
    own = [{"Group": "Owls", "Grade": "2"}, {"Group": "Bats", "Grade": "5"}]
    header, *rows = worksheet(rows=own)
    sheet = [dict(zip(header, row, strict=True)) for row in rows]
    with zipfile.ZipFile(tmp_path / "class.zip", "w") as archive:
        for folder in ("Owls_2", "Pandas_1"):
            archive.writestr(f"{folder}_assignsubmission_file/essay.txt", "We wrote this.")
    corpus = read_corpus(tmp_path / "class.zip", labels=sheet, scale="1:6")
    assert {essay.id: essay.human for essay in corpus} == {"2": 2, "1": None}


def test_anonymous_marking_hides_names_but_not_groups(tmp_path):
    table = worksheet(rows=[{"Full name": "", "Group": "Owls"}, {"Full name": "", "Group": "Bats"}])
    made = results({"1": 3, "2": 4}, students={"1": "Participant", "2": "Pandas"})
    assert grades(fill(tmp_path, table, made)[0]) == {"1": "3.00"}


def test_a_file_with_semicolons_keeps_them(tmp_path):
    text = "Student;ID;Essay (2)\n    Points Possible;;20\nA;7;\n"
    fill(tmp_path, text, results({"7": 4}))
    assert (tmp_path / "out.csv").read_text().splitlines()[2] == "A;7;13,33"


def test_several_targets_give_the_overall_one_or_their_mean(tmp_path):
    def mark(out_of, targets):
        return grades(fill(tmp_path, worksheet(out_of), targets)[0]).get("1")

    targets = {"Ideas": results({"1": 3}), "Style": rated({"1": 4}, "1:4")}
    assert mark("100", targets) == "75.00"
    assert mark("6.00", targets | {"Overall": results({"1": 2})}) == "2.00"
    assert mark("100", targets | {"Voice": results({"1": 3}, flags={"1": "unusual"})}) is None


@pytest.mark.parametrize(
    ("table", "ids", "message"),
    [
        ([["id", "score"], [1, 2]], ["1"], "a gradebook from Moodle, Canvas"),
        (worksheet(), ["2"], "not those of the students"),
        (worksheet(rows=[{}] * 3), ["3", "4", "5"], "not those of the students"),
        (worksheet(), ["Q1/1", "Q2/1"], "several essays"),
        (worksheet("0.00"), ["1"], "Give the assignment its points"),
        (worksheet("No\nYes"), ["1"], "scale='No,Yes'"),
    ],
)
def test_a_gradebook_that_cannot_be_filled_is_refused(tmp_path, table, ids, message):
    with pytest.raises(AesfeatError, match=message):
        fill(tmp_path, table, results(dict.fromkeys(ids, 3)))


def test_essays_without_ids_get_nobodys_mark(tmp_path):
    numbered = read_corpus(["x"], scale="1:6")
    with pytest.raises(AesfeatError, match=r"id.col"):
        fill(tmp_path, worksheet(), replace(results({"1": 3}), corpus=numbered))


def test_the_teachers_file_is_never_replaced(tmp_path):
    with pytest.raises(AesfeatError, match="your own gradebook"):
        write_gradebook(results({"1": 3}), tmp_path / "own.csv", tmp_path / "own.csv")


def test_a_teachers_own_rows_take_no_mark(tmp_path):
    table = worksheet(rows=[{}, {}])
    table[1:1] = [["Class 2", *[""] * 9]]
    rows, left = fill(tmp_path, [*table, ["Average", *"3" * 9]], results({"1": 3, "2": 5}))
    assert (grades(rows), left) == ({"1": "3.00", "2": "5.00"}, [])
