from dataclasses import replace

import pytest

from aesfeat import AesfeatError, Corpus, Flag, Results, Scale
from aesfeat.workflows import Rubric, read_rubric, total_of, totalled
from tests.outputs.gradebooks import fill, grades, rated, results, worksheet

LINES = "Ideas (x2): 1 to 6\nStyle: 1 to 3"


def rubric_results(**targets):
    return Results.of(targets, Corpus.of({name: own.corpus for name, own in targets.items()}))


@pytest.fixture
def scored():
    """The totals are 15, 8 and 12 of 15, and the last waits for its style."""
    ideas = rated({"1": 6, "2": 3, "3": 5})
    style = results({"1": 3, "2": 2, "3": 2}, "1:3", human={"1": 3}, flags={"3": "off-topic"})
    return rubric_results(Ideas=ideas, Style=style)


@pytest.mark.parametrize(
    ("table", "out_of", "points", "expected"),
    [
        ("", "15.00", None, ["15.00", "8.00"]),
        ("", "30.00", None, ["30.00", "16.00"]),
        ("", "100.00", {3: 40, 15: 100}, ["100.00", "65.00"]),
        ("13-15=95, 8-12=80, 3-7=60", "100.00", None, ["95.00", "80.00"]),
        ("13-15=50, 8-12=40, 3-7=30", "50.00", None, ["50.00", "40.00"]),
        ("13-15=48, 8-12=40, 3-7=30", "50.00", None, ["48.00", "40.00"]),
        ("13-15=90, 8-12=80, 3-7=60", "100.00", None, ["90.00", "80.00"]),
        ("13-15=10, 8-12=8, 3-7=6", "100.00", None, ["100.00", "80.00"]),
        ("13-15=A, 8-12=B, 3-7=C", "C\nB\nA", None, ["A", "B"]),
        ("13-15=A, 8-12=B, 3-7=C", "20.00", "A=19,B=16,C=12", ["19.00", "16.00"]),
    ],
)
def test_the_gradebook_gets_the_total_of_rows_on_different_scales(
    scored, tmp_path, table, out_of, points, expected
):
    made = totalled(scored, read_rubric(LINES, points=table))
    rows, left = fill(tmp_path, worksheet(out_of, [{}] * 3), made, points=points)
    assert grades(rows) == dict(zip("12", expected, strict=True))
    assert [(one.id, one.kind) for one in left] == [("3", "held")]


def test_a_total_is_a_persons_only_if_every_row_is(scored):
    rubric = read_rubric(LINES)
    finals = ({t: own.final[essay] for t, own in scored.targets.items()} for essay in "123")
    totals = [total_of(rubric, final) for final in finals]
    assert [(str(t), t.by_person, t.released) for t in totals] == [
        ("15 out of 15", True, 15),
        ("8 out of 15", False, 8),
        ("12 out of 15", False, None),
    ]


def test_a_total_keeps_the_flag_that_keeps_comments_out_of_a_gradebook(scored):
    urgent = Flag("wellbeing", passages=((0, 1),))
    flagged = scored.with_targets(
        lambda _, own: replace(own, scores=tuple(replace(s, flags=(urgent,)) for s in own.scores))
    )
    assert all(score.passages for score in totalled(flagged, read_rubric(LINES)).scores)


def test_bare_scales_give_the_marks_that_they_gave_without_a_rubric(scored, tmp_path):
    for scales in ({}, {"Overall": rated({"1": 1, "2": 4, "3": 2}, "1:4")}):
        made = rubric_results(**scored.targets, **scales)
        rubric = Rubric.of({t: own.scales["all"] for t, own in made.targets.items()})
        sheet = worksheet("100.00", [{}] * 3)
        before, after = (
            grades(fill(tmp_path, sheet, r)[0]) for r in (made, totalled(made, rubric))
        )
        assert before == after != {}


def test_a_rubric_for_other_targets_is_refused(scored):
    with pytest.raises(AesfeatError, match="has Voice, and the scores are for Ideas, Style"):
        totalled(scored, Rubric.of({"Voice": Scale(1, 4)}))
