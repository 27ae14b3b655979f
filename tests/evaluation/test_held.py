"""The one decision about a mark: who gave it, and whether it may go out."""

from dataclasses import replace

import numpy as np
import pytest

from aesfeat import Flag, Scale, read_predictions, write_results
from aesfeat.models.scores import Discounted
from tests.evaluation.made_results import changed, given, joined
from tests.pupils import sheet_rows

PERCENT = Scale(0, 100)
RATINGS = [55, 58, 62, 65, 70, 72, 75, 80, 85, 90]


def held(results):
    return {name: final.held for name, final in results.final.items() if final.held}


def alone(raw, mark, low, high):
    run = changed(given([None], [mark]), 0, raw_score=raw, low=low, high=high)
    return run.final["p-0"].held


def test_an_override_beats_a_rating_which_beats_the_machine_and_neither_is_held():
    run = given([2, 2, None, None], [4, 4, 4, 4])
    for row in range(4):
        run = changed(run, row, flags=(Flag("shared-passage"),))
    finals = replace(run, overrides={"p-0": 5.0, "p-2": 3.0}).final.values()
    assert [(f.value, f.by_person, f.released) for f in finals] == [
        (5, True, 5),
        (2, True, 2),
        (3, True, 3),
        (4, False, None),
    ]


def test_a_mark_beyond_the_teachers_own_is_held():
    run = given([*RATINGS, None, None, None, None], [*RATINGS, 97, 90, 55, 54], PERCENT)
    assert held(run) == {
        "p-10": "97 is above any mark you gave.",
        "p-13": "54 is below any mark you gave.",
    }


def test_a_level_is_named_as_the_teacher_names_it():
    letters = Scale(1, 4, 1, ("D", "C", "B", "A"))
    run = given([1, 2, 3] * 4 + [None], [1, 2, 3] * 4 + [4], letters)
    assert held(run) == {"p-12": "A is above any mark you gave."}


@pytest.mark.parametrize("machine", [RATINGS[::-1], [70] * 10], ids=["reversed", "constant"])
def test_without_skill_every_machine_mark_is_held_on_that_prompt_alone(machine):
    poor = given([*RATINGS, None, None], [*machine, 70, 75], PERCENT)
    good = given([*RATINGS, None], [*RATINGS, 70], PERCENT, prompt="q")
    found = held(joined(poor, good))
    assert list(found) == ["p-10", "p-11"]
    assert "not yet shown that it marks as you do" in found["p-10"]


def test_placing_one_empty_answer_shows_no_skill():
    run = given([*RATINGS, 0, None], [*[70] * 10, 0, 70], PERCENT)
    assert not held(run)  # With that essay, QWK is .77.
    assert list(held(changed(run, 10, flags=(Flag("too-short"),)))) == ["p-11"]


def test_an_end_mark_goes_out_only_on_strong_evidence():
    # From 5.9, a low of 5 is a radius of 1.4: an error of 0.85, or 0.80 before a rater rounds.
    # A 70% chance of a 6 then needs 5.5 + 0.524 * 0.80 = 5.92; from 6.0 it needs 5.95.
    assert (
        alone(5.9, 6, 5, 6)
        == "6 is at the very end of the scale, and the machine is not sure of it."
    )
    assert not alone(6.0, 6, 5, 6)
    assert alone(1.1, 1, 1, 2).startswith("1 is at the very end")
    assert not alone(1.0, 1, 1, 2)
    assert alone(1.0, 1, 1, 4)


def test_a_mark_far_from_the_rating_to_expect_is_held_and_one_that_was_rounded_is_not():
    assert alone(4.1, 5, 4, 5) == "The machine gave 5, but the essay may well deserve 4."
    assert not alone(3.49, 4, 3, 4)


def test_after_adapting_the_raw_score_is_no_evidence():
    marks = (1.4, 2, 3, 3, 4, 4, 5)
    run = replace(given([None] * 7, marks), adapt="cohort")
    for row, mark in enumerate(marks):
        run = changed(run, row, raw_score=0.0, calibrated=mark, low=mark - 0.5, high=mark + 0.5)
    assert list(held(run)) == ["p-0"]


@pytest.mark.parametrize(("cut", "words"), [(24, ""), (25, "a large part"), (80, "most")])
def test_an_essay_that_lost_a_quarter_of_its_text_is_held(cut, words):
    discounted = (Discounted(0, cut, "stock"),)
    run = changed(given([None], [3]), 0, essay={"text": "x" * 100}, discounted=discounted)
    reason = run.final["p-0"].held
    assert (bool(reason), words in reason, "%" in reason) == (bool(words), True, False)


@pytest.mark.parametrize("seed", range(9))
def test_review_and_the_file_hold_the_same_marks_and_other_essays_change_none(seed, tmp_path):
    rng = np.random.default_rng(seed)
    scale = [Scale(1, 6), PERCENT, Scale(1, 5, 0.5)][seed % 3]
    truth = rng.normal(0.55, 0.2, 50)
    human = [*scale.snap(scale.from_unit(truth[:20])), *[None] * 30]
    run = given(human, scale.from_unit(truth + rng.normal(0, rng.uniform(0, 0.3), 50)), scale)
    run = changed(run, 30, flags=(Flag("unusual"),))
    run = changed(run, 31, discounted=(Discounted(0, 8, "stock"),))
    run = replace(run, overrides={"p-32": scale.minimum})
    write_results(run, tmp_path)
    listed = {row["id"]: row["reason"] for row in sheet_rows(tmp_path / "review.xlsx")}
    assert listed == held(run) | {"p-32": "You have marked it."}
    back = read_predictions(tmp_path / "scores.csv", system_col="score", target="human")
    assert held(back) == held(run)
    assert not any(back.corpus.texts)
    for row in range(20, 50):
        rows = [*range(20), row]
        few = replace(run, corpus=run.corpus.take(rows), scores=[run.scores[r] for r in rows])
        assert few.final[f"p-{row}"] == run.final[f"p-{row}"]
