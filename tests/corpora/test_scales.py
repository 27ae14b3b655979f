"""A scale means what its writer meant, and so does each rating on it."""

import random
from dataclasses import replace
from types import SimpleNamespace

import pytest
import xlsxwriter

from aesfeat import AesfeatError, Prompt, Scale, read_corpus, read_predictions, with_ratings
from tests.observing import told

WORST_FIRST = [
    "F,D,C,B,A",
    "F,D-,D,D+,C-,C,C+,B-,B,B+,A-,A,A+",
    "U,E,D,C,B,A,A*",
    "Poor,Fair,Good,Excellent",
    "Very poor,Poor,Satisfactory,Good,Very good,Outstanding",
    "Beginning,Developing,Proficient,Advanced",
    "Below,Approaching,Meets,Exceeds",
    "Does not meet,Partially meets expectations,Meets expectations,Exceeds expectations",
    "Working towards,Expected,Greater depth",
    "Inadequate,Requires improvement,Good,Outstanding",
    "Below basic,Basic,Proficient,Advanced",
    "Fail,Pass,Merit,Distinction",
    "Not achieved,Achieved,Merit,Excellence",
    "low,medium,high",
    "A1,A2,B1,B2,C1,C2",
    "--,-,0,+,++",
    "Level 1,Level 2,Level 3,Level 4",
    "1 - Emerging,2 - Developing,3 - Secure",
    "4 - Poor,3 - Fair,2 - Good,1 - Excellent",
    "U,N,S,E",
    "Incomplete,Complete",
]
TREES = ["Acorn", "Sapling", "Oak"]
BEST_FIRST = Scale(1, 4, 1, ("Excellent", "Good", "Fair", "Poor"))


def rows(marks, column="score", lengths=None):
    lengths = lengths or [5] * len(marks)
    return [
        {"id": f"e{at}", "essay": "word " * length, column: mark}
        for at, (mark, length) in enumerate(zip(marks, lengths, strict=True))
    ]


def read(marks, column="score", **options):
    corpus = read_corpus(rows(marks, column), **options)
    return [essay.human for essay in corpus], next(iter(corpus.prompts.values())).scale


def by_sheet(marks, scale):
    corpus = read_corpus(rows([""] * len(marks)), scale=scale)
    sheet = [{"id": f"e{at}", "score": mark} for at, mark in enumerate(marks)]
    return list(with_ratings(corpus, sheet)[0].human)


def by_labels(marks, scale):
    sheet = [{"id": f"e{at}", "score": mark} for at, mark in enumerate(marks)]
    return read([""] * len(marks), labels=sheet, scale=scale)[0]


def by_prompts_file(marks, scale):
    return read(marks, prompts=[{"prompt_text": "Tell of a tree.", "scale": scale}])[0]


ROUTES = [lambda marks, scale: read(marks, scale=scale)[0], by_sheet, by_labels, by_prompts_file]


@pytest.mark.parametrize("ladder", WORST_FIRST)
def test_a_better_level_gets_a_higher_number_however_it_is_written(ladder):
    levels, draw = ladder.split(","), random.Random(ladder)
    cases = [str, str.upper, str.lower, str.title]
    for route in ROUTES * 3:
        written = draw.choice([",", ", ", "; ", " / "]).join(levels[:: draw.choice([1, -1])])
        order = draw.sample(range(len(levels)), len(levels))
        marks = [f" {draw.choice(cases)(levels[at])}" for at in order]
        with told() as notices:
            found = route(marks, draw.choice(cases)(written))
        assert found == [at + 1 for at in order], written
        assert not [notice for notice in notices if "level" in notice]


@pytest.mark.parametrize("ladder", WORST_FIRST)
def test_levels_that_are_inferred_from_the_ratings_keep_their_order(ladder):
    levels, draw = ladder.split(","), random.Random(ladder)
    marks = draw.sample(levels, len(levels))
    found, scale = read(marks)
    assert [mark for _, mark in sorted(zip(found, marks, strict=True))] == levels
    assert scale.inferred


@pytest.mark.parametrize("ladder", WORST_FIRST)
def test_only_a_ladder_that_was_stored_upside_down_is_best_first(ladder):
    levels = tuple(ladder.split(","))
    assert Scale(1, len(levels), 1, levels[::-1]).is_best_first
    assert not Scale(1, len(levels), 1, levels).is_best_first
    obeyed = Scale.parse(">".join(levels))
    assert (obeyed.levels, obeyed.is_best_first) == (levels[::-1], False)


@pytest.mark.parametrize(
    "written",
    [
        "Acorn,Sapling,Oak",
        "high risk,low risk",
        "Never late,Always late",
        "No work needed,Needs work",
        "Tier 1,Tier 2,Tier 3",
        "B,D,E",
        "Excellent,Fair,Good,Poor",
        "Acorn -> Sapling -> Oak",
        ["Oak", "Acorn"],
    ],
)
def test_with_no_ratings_other_words_are_asked_about(written):
    for attempt in (Scale.parse, lambda scale: read_corpus(["An essay."], scale=scale)):
        with pytest.raises(AesfeatError, match=r'Which is the best level.* "\w.*<'):
            attempt(written)


def test_signs_say_which_is_the_best_even_against_the_usual_meaning():
    assert read(TREES, scale="Acorn<Sapling<Oak")[0] == read(TREES, scale="Oak>Sapling>Acorn")[0]
    assert read(TREES, scale="Oak>Sapling>Acorn")[0] == [1, 2, 3]
    assert read(["1", "2.0", "6"], scale="1>2>3>4>5>6")[0] == [6, 5, 1]
    with told() as notices:
        assert read(["A", "C"], scale="A<B<C")[0] == [1, 3]
    assert "'A' is the worst" in notices[0]


def test_ratings_show_the_direction_of_other_words_or_the_user_is_asked():
    draw, settled = random.Random(1), {0: 0, 80: 0}
    for gain in [0, 80] * 30:
        ranks = [at % 3 for at in range(draw.randint(10, 20))]
        lengths = [max(round(draw.gauss(200 + gain * rank, 40)), 1) for rank in ranks]
        table = rows([TREES[rank] for rank in ranks], lengths=lengths)
        try:
            with told() as notices:
                corpus = read_corpus(table, scale=TREES[:: draw.choice([1, -1])])
        except AesfeatError as error:
            assert "nor do the ratings" in str(error)
            continue
        settled[gain] += 1
        assert list(corpus.human) == [rank + 1 for rank in ranks]
        assert "'Oak' is taken as the best level" in notices[0]
    assert settled[0] == 0
    assert settled[80] > 24


def test_a_few_ratings_never_show_the_direction():
    with pytest.raises(AesfeatError, match="Which is the best"):
        read_corpus(rows(TREES * 2, lengths=[10, 20, 30] * 2), scale=TREES)


@pytest.mark.parametrize(
    ("stored", "written"),
    [
        (BEST_FIRST, "Excellent,Good,Fair,Poor"),
        (BEST_FIRST, "poor,fair,good,excellent"),
        (BEST_FIRST, None),
        (Scale(1, 3, 1, ("Oak", "Sapling", "Acorn")), "Acorn,Sapling,Oak"),
        (Scale(1, 5, 1, tuple("ABCDF")), "A-F"),
    ],
)
def test_the_same_words_find_a_saved_models_scale_and_its_numbers(stored, written):
    known = {"all": Prompt("all", scale=stored)}
    assert read(stored.levels[:2], scale=written, known_prompts=known) == ([1, 2], stored)


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        *((text, "0:100") for text in ("0-100%", "0% to 100%", "%", "Percent", "out of 100")),
        *((text, "0:20") for text in ("out of 20", "Out of 20", "/20", "20 points", "0-20 marks")),
        *((text, "1:5:0.5") for text in ("1 to 5 by 0.5", "1-5, in steps of 0,5")),
        *((text, "F < D < C < B < A") for text in ("A-F", "a to f", "F–A", "A B C D F")),
        ("A*-U", "U < E < D < C < B < A < A*"),
        ("C1..A2", "A2 < B1 < B2 < C1"),
        ("Level 1-3", "Level 1 < Level 2 < Level 3"),
        ("Distinction, Pass or Fail", "Fail < Pass < Distinction"),
        ("4,3,2,1", "1:4"),
        ("-2 to +2", "-2:2"),
    ],
)
def test_scales_as_teachers_write_them(written, meant):
    scale = Scale.parse(written)
    assert (str(scale), type(scale), scale.inferred) == (meant, Scale, False)


@pytest.mark.parametrize(
    ("written", "words", "cell"),
    [
        ("1:6", "1 to 6", "1 to 6"),
        ("-2:2", "−2 to 2", "-2 to 2"),
        ("1 to 5 by 0.5", "1 to 5, in steps of 0.5", "1:5:0.5"),
        ("0.1234567:9:continuous", "0.12 to 9", "0.1234567:9:continuous"),
        ("Good, Fair, Poor", "Poor (lowest) to Good (highest)", "Poor < Fair < Good"),
    ],
)
def test_a_scale_is_printed_for_people_and_for_reading_back(written, words, cell):
    scale = Scale.parse(written)
    assert (scale.in_words(), scale.as_cell(), Scale.parse(cell)) == (words, cell, scale)


def test_a_mark_as_people_read_it():
    names = map(Scale(1, 6).name_of, (4.0, 3.14159, -0.001, None))
    assert list(names) == ["4", "3.14", "0", "–"]
    assert list(map(Scale.parse("A-F").name_of, (4.0, 1.4, None))) == ["B", "F", "–"]


@pytest.mark.parametrize("written", ["-2:2", "0:1:0.125", "0:1:continuous", "A-F", "Level 0-3"])
def test_every_points_name_can_be_typed_back(written):
    scale = Scale.parse(written)
    assert [scale.rating(scale.name_of(x)) for x in scale.points] == scale.points.tolist()


def test_a_typed_mark_counts_only_on_the_scale():
    typed = map(Scale(0, 20, 0.5).rating, (" 14,5", "85%", "7/10", "14.2", "21", "good", ""))
    assert list(typed) == [14.5, 17, 14, None, None, None, None]


def test_ratings_settle_what_a_scales_words_leave_open():
    assert read(["14,5", "9"], scale="out of 20") == ([14.5, 9], Scale(0, 20, 0.5))
    assert read(["E", "A"], scale="A-F")[0] == [2, 6]
    assert read(["F", "B−", "B", "A"], scale="A-F")[0] == [1, 8, 9, 12]


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize(
    ("marks", "scale", "meant"),
    [
        (["17/20"], "0:100", [85]),
        (["17/20", "7 out of 10", "62 %", "90"], "1:100", [85, 70, 62, 90]),
        (["85%", "50%"], "out of 20", [17, 10]),
        (["4/6", "5"], "1:6", [4, 5]),
        (["4 / 100", "2 / 100"], "1:6", [4, 2]),
        (["0.85", "0.57", "1"], "percent", [85, 57, 100]),
        (["Meets expectations", "below"], "Exceeds,Meets,Below", [2, 1]),
        (["0", "2", "Level 3"], "Level 0-3", [1, 3, 4]),
        (["None", "Good"], "Good,Weak,None", [1, 3]),
        (["'++", "-"], "-,0,+,++", [4, 1]),
    ],
)
def test_a_rating_is_worth_the_same_wherever_it_is_given(route, marks, scale, meant):
    assert route(marks, scale) == meant


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize(
    ("marks", "scale", "cause"),
    [
        (["4/10"], "1:6", "is out of 10"),
        (["4/20"], "1:6", "is out of 20"),
        (["5%", "4%"], "1:6", "is out of 100"),
        (["3/10"], "A-F", "is out of 10"),
        (["2/3"], "0:100", "comes to 66.6667"),
        (["17/20", "15"], "0:100", "'15' .* may not be out of 100"),
        (["1"], "0:100", "may not be out of 100"),
        (["0.85", "72"], "0:100", "shows it as 85%"),
        (["4"], "Level 0-3", "not on the scale"),
    ],
)
def test_a_rating_that_could_mean_two_things_is_refused(route, marks, scale, cause):
    with pytest.raises(AesfeatError, match=cause):
        route(marks, scale)


def test_percent_cells_of_a_workbook(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "class.xlsx") as book:
        sheet, percent = book.add_worksheet(), book.add_format({"num_format": "0%"})
        sheet.write_column(0, 0, ["essay", "One essay.", "Another."])
        sheet.write_column(0, 1, ["mark", 0.85, 0.29], percent)
    assert list(read_corpus(path, scale="0-100%").human) == [85, 29]


def worksheet(marks, most):
    return [
        {"Identifier": f"Participant {at}", "Grade": x, "Maximum Grade": most, "Online text": "Hi"}
        for at, x in enumerate(marks, 1)
    ]


def test_a_platforms_points_are_converted_and_a_rubrics_marks_in_them_are_not():
    assert list(read_corpus(worksheet([17, 9], 20), scale="0:100").human) == [85, 45]
    assert list(read_corpus(worksheet([5, 2], 100), scale="1:5").human) == [5, 2]
    (prompt,) = read_corpus(worksheet([5, 2], 100)).prompts.values()
    assert (str(prompt.scale), prompt.scale.inferred) == ("2:5", True)
    assert list(read_corpus(worksheet([9, 9, 9], 10)).human) == [9, 9, 9]


def test_marks_that_say_what_they_are_out_of_state_their_scale():
    for marks, meant in ((["43%", "71%"], "0:100"), (["17/20", "9"], "0:20")):
        assert (str(read(marks)[1]), read(marks)[1].inferred) == (meant, False)
    assert read(["43", "71"])[1].inferred


def test_a_saved_model_does_not_make_an_inferred_scale_a_stated_one():
    known = {"all": Prompt("all", scale=replace(Scale(43, 71), inferred=True))}
    found, scale = read(["60%", "17/20"], known_prompts=known)
    assert (found, scale.inferred) == ([60, None], True)
    assert not read(["60"], scale="43:71", known_prompts=known)[1].inferred


def test_a_table_of_scores_holds_points_even_where_levels_are_numbered():
    table = [{"id": "a", "score": 1, "human": 1}, {"id": "b", "score": 4, "human": 3}]
    results = read_predictions(table, system_col="score", target="human", scale="Level 0-3")
    assert [(score.score, score.human) for score in results.scores] == [(1, 1), (4, 3)]


@pytest.mark.parametrize("column", ["Grade", "student_grade", "What grade are you in?", "Level"])
@pytest.mark.parametrize(
    ("cells", "scale"),
    [
        ("9 9 9", None),
        ("9 9 9", "0:100"),
        ("4 4 4 4", "1:6"),
        ("9 10 11", None),
        ("9 10 11 12", "0:20"),
        ("9 10 11", "1:6"),
        ("9 10 11", "A-F"),
        ("6 7 8 7", "1:10"),
        ("3 4 5 3 4 5 3 4", None),
        ("9th 10th", None),
        ("Year9 Y10", None),
        ("9A 9B", None),
    ],
)
def test_the_school_year_is_not_taken_for_marks(column, cells, scale):
    with told() as notices:
        assert set(read(cells.split(), column, scale=scale)[0]) == {None}
    assert sum("school year" in notice for notice in notices) == 1


@pytest.mark.parametrize(
    ("cells", "options"),
    [
        ("2 4 5 3 6", {}),
        ("55 70 9", {}),
        ("6.5 8 9", {}),
        ("9/10 9/10 9/10", {}),
        ("B A C", {}),
        ("3 4 5 3 4 5 3 4", {"scale": "1:5"}),
        ("6 7 8 9", {"scale": "1:10"}),
        ("7 9 - - - -", {}),
        ("9 9 9", {"target": "Grade"}),
    ],
)
def test_real_marks_under_grade_are_taken(cells, options):
    found = read(cells.split(), "Grade", **options)[0]
    assert [x is not None for x in found] == [cell != "-" for cell in cells.split()]


@pytest.mark.parametrize("column", ["Essay grade", "Grade/10"])
def test_a_name_that_says_marks_is_believed(column):
    assert read([9, 9, 9], column)[0] == [9, 9, 9]


def test_the_school_year_gives_way_to_the_marks_beside_it():
    table = [row | {"Grade": 9, "Year level": 9} for row in rows([3, 5, 2], "Essay mark")]
    assert read_corpus(table).target == "Essay mark"
    assert list(read_corpus(table, target="all").targets) == ["Essay mark"]
    known = {"all": Prompt("all", scale=Scale(0, 20))}
    assert (
        read([9, 9, 9], "Grade", model=SimpleNamespace(prompts_by_target={"Grade": known}))[0]
        == [None] * 3
    )
