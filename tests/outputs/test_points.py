"""What a score is worth in a gradebook."""

import csv
import json
import random
from dataclasses import replace

import pytest

import aesfeat
from aesfeat import AesfeatError, Context, Results, Scale, Score
from tests.outputs.gradebooks import GRADED, fill, grades, rated, results, worksheet

WORDS = ("Poor", "Fair", "Good", "Excellent")
BEST_FIRST = Scale(1, 4, levels=WORDS[::-1])
PERCENTAGES, LEVELS = {"1": 43, "2": 56, "3": 71}, {"1": 1, "2": 3, "3": 5}
QUESTION = "may be a rubric's levels or the points .* `points='same'`.* `scale='1:6'`"


def inferred(ratings):
    """With one more essay, that the machine gave the middle rating."""
    scale = Scale(min(ratings.values()), max(ratings.values()), inferred=True)
    return results(ratings | {"4": ratings["2"]}, scale, human=ratings)


def marks(folder, made, out_of="100.00", own=None, **options):
    table = worksheet(out_of, own or [{}] * len(made.corpus))
    return list(grades(fill(folder, table, made, **options)[0]).values())


@pytest.mark.parametrize(
    ("scale", "score", "out_of", "mark"),
    [
        ("1:6", 1, "100.00", "16.67"),
        ("1:5:0.5", 3.5, "10,00", "7,00"),
        ("0:3", 3, "1,000.00", "1000.00"),
        ("-2:2", 1, "8.00", "6.00"),
        ("0:10:continuous", 7.125, "10.00", "7.125"),
        ("low,medium,high", 2, "30.00", "20.00"),
        (Scale(2, 6, inferred=True), 3, "6.00", "3.00"),
        (BEST_FIRST, 1, "100.00", "100.00"),
        (BEST_FIRST, 4, "100.00", "25.00"),
        (BEST_FIRST, 1, "D\nC\nB\nA", "A"),
        (BEST_FIRST, 2, "Poor\nFair\nGood\nExcellent", "Good"),
        ("1:4", 4, "Excellent\nGood\nFair\nPoor", "Excellent"),
        ("1:3", 2, "Weak\n Sound\n Top", "Sound"),
        ("sound,top", 1, "Weak\nSound\nTop", "Sound"),
        ("1:3", 1, "0\n1\n2\n3", "1"),
        ("-1:1", -1, "-2\n-1\n0\n1", "-1"),
    ],
)
def test_scores_become_points_or_levels(tmp_path, scale, score, out_of, mark):
    assert marks(tmp_path, rated({"1": score}, scale), out_of) == [mark]


@pytest.mark.parametrize(
    ("scale", "worst", "best", "listed"),
    [
        ("1:4", 1, 4, WORDS[::-1]),
        ("D-A", 1, 4, WORDS[::-1]),
        (",".join(WORDS), 1, 4, WORDS[::-1]),
        (BEST_FIRST, 4, 1, WORDS[::-1]),
        (BEST_FIRST, 4, 1, "ABCD"),
        ("Seed<Shoot<Oak", 1, 3, ("Oak", "Shoot", "Seed")),
    ],
)
def test_a_moodle_scale_listed_best_first_gives_its_first_word_to_the_best_essay(
    tmp_path, scale, worst, best, listed
):
    made = rated({"1": best, "2": worst}, scale)
    assert marks(tmp_path, made, "\n".join(listed)) == [listed[0], listed[-1]]


@pytest.mark.parametrize(
    ("ratings", "out_of"),
    [
        (PERCENTAGES, "100.00"),
        (PERCENTAGES, "20.00"),
        ({"1": 55, "2": 80, "3": 92}, "100.00"),
        (LEVELS, "100.00"),
        (LEVELS, "6.00"),
    ],
)
def test_with_no_stated_scale_the_teacher_is_asked(tmp_path, ratings, out_of):
    with pytest.raises(AesfeatError, match=QUESTION):
        marks(tmp_path, inferred(ratings), out_of)


def test_a_teacher_with_no_command_line_is_offered_only_the_table(tmp_path):
    with Context(options={"points": "the table"}), pytest.raises(AesfeatError) as refusal:
        marks(tmp_path, inferred(LEVELS))
    assert refusal.value.option == "points"
    assert str(refusal.value).endswith("give each level's points with the table.")


def test_ratings_in_points_go_in_unchanged(tmp_path):
    expected = ["43.00", "56.00", "71.00", "56.00"]
    assert marks(tmp_path, inferred(PERCENTAGES), points="same") == expected
    with pytest.raises(AesfeatError, match="cannot go unchanged into 'Grade', which is out of 20"):
        marks(tmp_path, inferred(PERCENTAGES), "20.00", points="same")


def in_the_file(ratings):
    return [*({"Grade": f"{rating}.00"} | GRADED for rating in ratings.values()), {}]


def test_marks_in_the_file_settle_that_ratings_are_points_unless_all_are_low(tmp_path):
    assert marks(tmp_path, inferred(PERCENTAGES), own=in_the_file(PERCENTAGES)) == ["56.00"]
    with pytest.raises(AesfeatError, match=QUESTION):
        marks(tmp_path, inferred(LEVELS), own=in_the_file(LEVELS))
    stated = results(PERCENTAGES | {"4": 56}, "40:80", human=PERCENTAGES)
    with pytest.raises(AesfeatError, match=QUESTION):
        marks(tmp_path, stated, own=in_the_file(PERCENTAGES))


def test_a_rubrics_levels_that_were_typed_as_grades_never_go_back_as_points(tmp_path):
    table = worksheet("100.00", [{"Grade": "1"}, {"Grade": "3"}, {"Grade": "5"}, {}])
    rows, left = fill(tmp_path, table, results(LEVELS | {"4": 3}, "1:5", human=LEVELS))
    assert grades(rows) == {"4": "60.00"}
    assert left[2].reason.endswith("the file has 5, and yours gives 100.00")


@pytest.mark.parametrize(
    ("typed", "sheet", "out_of", "is_asked"),
    [
        (LEVELS, None, "100.00", True),
        ({}, LEVELS, "100.00", True),
        ({}, LEVELS, "8.00", True),
        (PERCENTAGES, None, "100.00", False),
    ],
)
def test_a_worksheets_maximum_is_no_proof_of_the_scale(tmp_path, typed, sheet, out_of, is_asked):
    own = [{"Online text": f"Essay {n}.", "Grade": typed.get(n, "")} for n in "1234"]
    with (file := tmp_path / "own.csv").open("w", newline="") as opened:
        csv.writer(opened).writerows(worksheet(out_of, own))
    labels = sheet and [{"id": essay, "rating": rating} for essay, rating in sheet.items()]

    def unmarked(scale):
        corpus = aesfeat.read_corpus(file, labels=labels, scale=scale)
        scores = tuple(Score(e.id, e.prompt, 3, 3, e.human) for e in corpus)
        left = aesfeat.write_gradebook(Results(corpus, scores), file, tmp_path / "out.csv")
        return {one.id for one in left if one.kind == "already marked"}

    if is_asked:
        with pytest.raises(AesfeatError, match="scale='1:6'"):
            unmarked(None)
    assert unmarked(f"0:{out_of}" if is_asked else None) == typed.keys()


def test_a_rating_off_a_saved_models_scale_is_not_clipped(tmp_path):
    made = results({"1": 3, "2": 3}, human={"1": 7})
    rows, left = fill(tmp_path, worksheet("100.00", [{}, {}]), made)
    assert (grades(rows), left[0].kind) == ({"2": "50.00"}, "off the scale")


@pytest.mark.parametrize(
    ("scale", "points", "out_of", "expected"),
    [
        ("1:3", "1=50, 2=75,3 = 100,", "100.00", ["50.00", "75.00", "100.00"]),
        ("1:3", "3=10;2=7,5;1=7,5", "10,00", ["7,50", "7,50", "10,00"]),
        ("1:3", {1: "50%", "2": 15, 3.0: 20}, "20.00", ["10.00", "15.00", "20.00"]),
        ("1:21", "1=50,21=100", "100.00", ["50.00", "52.50", "55.00"]),
        ("1:3", "1=fail,2=Pass,3=pass", "Fail\nPass", ["Fail", "Pass", "Pass"]),
        (BEST_FIRST, "poor=4,fair=6,good=8,excellent=9", "10.00", ["9.00", "8.00", "6.00"]),
        (Scale(1, 3, inferred=True), "0=0,1=5,2=6,3=7,4=10", "10.00", ["5.00", "6.00", "7.00"]),
    ],
)
def test_a_teachers_own_table(tmp_path, scale, points, out_of, expected):
    made = rated({"1": 1, "2": 2, "3": 3}, scale)
    assert marks(tmp_path, made, out_of, points=points) == expected


@pytest.mark.parametrize(
    ("points", "message"),
    [
        ("1=50,3=100", "no mark is given for 2"),
        ("", "no mark is given for 1, 2, 3"),
        ("1=50,2=75,3=101", "3 gets '101', and 'Grade' takes 0 to 100 points"),
        ("1=-1,2=75,3=100", "1 gets '-1'"),
        ("1=nan,2=75,3=100", "1 gets 'nan'"),
        ("1=50,2=80,3=75", "3 gets 75.00, which is less than the 80.00 of the worse level 2"),
        ("1=50,2=60,2=65,3=70", "2 stands twice"),
        ("1=50,2=60,3=70,4=80", "'4' is not on the scale 1:3"),
        ("1=50,2=62,5,3=70", "semicolons between the levels"),
    ],
)
def test_a_faulty_table_is_refused(tmp_path, points, message):
    with pytest.raises(AesfeatError, match=message):
        marks(tmp_path, rated({"1": 1}, "1:3"), points=points)


def test_one_table_cannot_serve_two_scales(tmp_path):
    targets = {"Ideas": rated({"1": 1}, "1:2"), "Style": rated({"1": 1}, "1:3")}
    with pytest.raises(AesfeatError, match="for one scale"):
        fill(tmp_path, worksheet(), targets, points="1=1,2=2,3=3")


LADDERS = [
    ["Poor", "Fair", "Good", "Excellent"],
    ["F", "D", "C", "B", "A"],
    ["--", "-", "+", "++"],
    ["Beginning", "Developing", "Proficient", "Advanced"],
    ["fail", "pass", "merit", "distinction"],
    ["low", "medium", "high"],
]
NUMBERS = ["1:6", "0:4", "1:5:0.5", "-2:2", "0:20", "0:100", "1:10"]


def random_scale(draw):
    """A scale as it may be typed or stored, and its scores from the worst up."""
    if draw.random() < 0.4:
        scale = Scale.parse(draw.choice(NUMBERS))
        return scale, scale.points.tolist()
    ladder = draw.choice(LADDERS)
    typed = ladder[:: draw.choice([1, -1])]
    scale = draw.choice([Scale(1, len(typed), levels=tuple(typed)), Scale.parse(typed)])
    return scale, [scale.points[scale.levels.index(level)] for level in ladder]


def random_gradebook(draw, scale, count):
    """A table with a row for each of `count` students, and how to rank what is written in it."""
    fitting = [ladder for ladder in LADDERS if len(ladder) == scale.point_count]
    if fitting and draw.random() < 0.5:
        ladder = draw.choice(fitting)
        stated = draw.choice(["\n", "   "]).join(ladder[:: draw.choice([1, -1])])
        return worksheet(stated, [{}] * count), None, ladder.index
    top = draw.choice([scale.maximum, 7.5, 20, 100])
    if draw.random() < 0.5:
        return worksheet(f"{top:.2f}", [{}] * count), top, float
    table = [["Student", "ID", "Grade (5)"], ["Points Possible", "", top]]
    return table + [["Student", n, ""] for n in range(1, count + 1)], top, float


@pytest.mark.parametrize("seed", range(120))
def test_over_scales_orders_and_gradebooks_marks_keep_their_order_and_none_is_held(tmp_path, seed):
    draw = random.Random(seed)
    scale, rising = random_scale(draw)
    ids = [str(n) for n in range(1, 25)]
    machine = {i: draw.choice(rising) for i in ids}
    human = {i: machine[i] for i in draw.sample(ids, draw.choice([4, 12]))}
    if draw.random() < 0.2:  # A model with no skill.
        human = {i: draw.choice(rising) for i in human}
    overrides = {i: draw.choice(rising) for i in draw.sample(ids, 3)}
    flags = {i: draw.choice(["wellbeing", "shared-passage"]) for i in draw.sample(ids, 5)}
    made = results(machine, scale, flags=flags, human=human, overrides=overrides)
    table, top, worth = random_gradebook(draw, scale, len(ids))
    points = None
    if top and (draw.random() < 0.3 or "F" in scale.levels):  # Letters need a table.
        points = dict(zip(rising, sorted(draw.uniform(0, top) for _ in rising), strict=True))

    rows, left = fill(tmp_path, table, made, points=points)
    written = grades(rows) if "Grade" in rows[0] else {row[1]: row[2] for row in rows[2:]}
    given = human | overrides
    held = {i for i in ids if made.final[i].held}
    assert flags.keys() - given.keys() <= held and held.isdisjoint(given)
    assert written.keys() == set(ids) - held and {one.id for one in left} == held
    scores = machine | given
    in_order = [worth(written[i]) for i in sorted(written, key=lambda i: rising.index(scores[i]))]
    assert in_order == sorted(in_order)
    if top == scale.maximum and scale.minimum >= 0 and not (scale.levels or points):
        assert {i: float(written[i]) for i in given} == given


@pytest.mark.parametrize("seed", range(4))
def test_no_held_mark_reaches_a_student(tmp_path, seed):
    draw = random.Random(seed)
    # No other text of a page has such numbers.
    machine = {str(n): score for n, score in enumerate(draw.sample(range(7011, 7989), 12), 1)}
    flags = {i: draw.choice(["wellbeing", "shared-passage"]) for i in draw.sample([*machine], 5)}
    overrides = {i: machine[i] for i in draw.sample([*machine], 4)}
    made = results(machine, Scale(7000, 8000), flags=flags, overrides=overrides)
    essays = (replace(essay, text="Schools should start later.") for essay in made.corpus)
    made = replace(made, corpus=made.corpus.with_essays(essays))
    aesfeat.write_feedback(aesfeat.feedback(made), tmp_path / "feedback")
    fill(tmp_path, worksheet("8000.00", [{}] * 12), made)

    held = {i for i in machine if made.final[i].held}
    assert held >= flags.keys() - overrides.keys()
    lines = (tmp_path / "feedback/feedback.jsonl").read_text("utf-8").splitlines()
    issued = {line["id"]: line["scores"]["score"] for line in map(json.loads, lines)}
    assert issued == {i: None if i in held else score for i, score in machine.items()}
    pages = [p for p in (tmp_path / "feedback").rglob("*.html") if p.name != "class.html"]
    for text in ("".join(p.read_text("utf-8") for p in pages), (tmp_path / "out.csv").read_text()):
        assert {i for i, score in machine.items() if str(score) not in text} == held


@pytest.mark.parametrize("out_of", ["100.00", "4 - Poor\n3 - Fair\n2 - Good\n1 - Excellent"])
def test_marks_of_which_1_is_the_best_are_never_turned_over(tmp_path, out_of):
    def made(scale, ratings):
        own = rated({str(n): rating for n, rating in enumerate(ratings, 1)}, scale)
        essays = (replace(e, text="word " * (500 - 30 * int(e.id))) for e in own.corpus)
        return replace(own, corpus=own.corpus.with_essays(essays))

    given = [1, 1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 4]
    with pytest.raises(AesfeatError, match=r"nearer to 1 are clearly the longer.*'4<3<2<1'"):
        marks(tmp_path, made("1:4", given), out_of)
    first, *_, last = marks(tmp_path, made("4<3<2<1", [5 - x for x in given]), out_of)
    assert (first, last) in [("100.00", "25.00"), ("1 - Excellent", "4 - Poor")]


def test_a_platforms_own_words_get_no_marks_until_their_order_is_given(tmp_path):
    made, levels = rated({"1": 1, "2": 3}, "1:3"), "Publishable\nReadable\nSketchy"
    with pytest.raises(AesfeatError, match="Give each score's level"):
        marks(tmp_path, made, levels)
    points = "1=Sketchy,2=Readable,3=Publishable"
    assert marks(tmp_path, made, levels, points=points) == ["Sketchy", "Publishable"]


@pytest.mark.parametrize("letters", ["A-F", "A+ to F"])
def test_letter_grades_are_worth_only_what_the_teacher_says(tmp_path, letters):
    scale = Scale.parse(letters)
    made = results({"1": scale.levels.index("C") + scale.minimum}, scale)
    with pytest.raises(AesfeatError, match=r"what a letter grade is worth .* `points="):
        marks(tmp_path, made)
    table = {level: 50 + 4 * place for place, level in enumerate(scale.levels)}
    assert marks(tmp_path, made, points=table) == [f"{table['C']}.00"]
