"""Remarks on model-written essays, whose readings are made here so that no encoder is needed."""

import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aesfeat import Essay, Scale, feedback
from aesfeat.models.final import FinalScore
from aesfeat.models.scores import Discounted
from aesfeat.remarks.feedback.argument import SURE
from aesfeat.remarks.feedback.needs import MECHANICS
from aesfeat.text.argument.elements import TYPES, Reading
from tests.remarks.made_feedback import results_of

TASK = "Argue for or against free buses."
BOTH_SIDES = f"{TASK} Address counterclaims."
PARTS = {
    "lead": "Every winter morning, children stand in the dark beside our roads.",
    "position": "The town should let all of its students ride the bus for free.",
    "claim": "Fares keep the poorest children away from their lessons each week.",
    "evidence": "My neighbour missed 14 mornings last January when her mother lost her wages.",
    "counterclaim": "Some say that the town cannot afford to give rides away.",
    "rebuttal": "Yet the buses run half empty, so the seats cost nothing more.",
    "conclusion": "A free ride would bring every child to school on time.",
}
WEAK, FAIR, GOOD = range(3)


def page(parts, *, task=TASK, level=GOOD, certainty=1.0, argues=1.0, texts=None, **options):
    """`parts` are types, or types with their own level."""
    parts = [part if isinstance(part, tuple) else (part, level) for part in parts]
    texts = texts or [PARTS[kind] for kind, _ in parts]
    lengths = np.array([len(text) for text in texts])
    ends = np.cumsum(lengths + 1) - 1
    types = np.eye(8)[[TYPES.index(kind) for kind, _ in parts]]
    reading = Reading(
        np.column_stack([ends - lengths, ends]),
        np.array([len(text.split()) for text in texts]),
        certainty * types + (1 - certainty) / 7 * (1 - types),
        np.ones(len(parts)),
        np.eye(3)[[own for _, own in parts]],
        argues,
    )
    with pytest.MonkeyPatch.context() as patch:
        module = sys.modules["aesfeat.remarks.feedback"]
        patch.setattr(module, "read_arguments", lambda _: {"e1": reading})
        return feedback(results_of(" ".join(texts), task=task, scale=Scale(1, 4), **options))[0]


def without(*kinds):
    return [kind for kind in PARTS if kind not in kinds]


def kinds(remarks):
    return [remark.kind for remark in remarks]


def places(one, remarks):
    return [(remark.kind, one.text[remark.start : remark.end]) for remark in remarks]


def marked(one, **marks):
    final = {row: FinalScore(mark, Scale(1, 4), by_person=True) for row, mark in marks.items()}
    return one.of(Essay(one.id, "p", one.text), final, [])


def test_a_whole_and_strong_argument_is_praised_for_its_hardest_parts_and_stretched():
    one = page(PARTS)
    assert places(one, one.strengths) == [
        ("convincing", PARTS["evidence"]),
        ("objection", PARTS["counterclaim"]),
    ]
    assert kinds(one.steps) == ["stretch"]
    lines = one.as_dict()["elements"]
    assert {e["type"]: one.text[e["start"] : e["end"]] for e in lines} == PARTS
    assert all(set(e) == {"type", "start", "end", "strength"} and e["strength"] == 1 for e in lines)


@pytest.mark.parametrize(
    ("parts", "task", "kind", "place"),
    [
        (without("position"), TASK, "sharpen", "lead"),
        (without("conclusion"), TASK, "conclusion", "rebuttal"),
        (without("counterclaim", "rebuttal"), BOTH_SIDES, "other-side", "conclusion"),
        (without("counterclaim", "rebuttal"), TASK, "counter", "conclusion"),
        (
            [("evidence", FAIR) if k == "evidence" else k for k in PARTS],
            TASK,
            "develop",
            "evidence",
        ),
    ],
)
def test_what_is_missing_or_weak_is_a_step_with_a_place_and_a_starter(parts, task, kind, place):
    one = page(parts, task=task)
    assert places(one, one.steps)[0] == (kind, PARTS[place])
    assert "Try: “" in one.steps[0].message


def test_weak_evidence_that_quotes_the_reading_is_to_be_explained():
    texts = [
        PARTS["claim"],
        'The report says "one child in five misses school for want of a fare."',
    ]
    one = page(["claim", ("evidence", FAIR)], texts=texts, task=f"Read the passage. {TASK}")
    (step,) = (step for step in one.all_steps if step.kind == "develop")
    assert "What does your quotation prove" in step.message


def test_a_paragraph_that_stops_at_a_quotation_is_to_go_on():
    words = "one child in five misses school for want of a fare"
    for after, is_bare in (
        ('."', True),
        ('" (Ames 4).', True),
        ('." So fares do real harm.', False),
    ):
        texts = [PARTS["position"], f'A report says "{words}{after}', "\n" + PARTS["conclusion"]]
        one = page(["position", ("evidence", FAIR), "conclusion"], texts=texts)
        kind, place = places(one, one.steps)[0]
        assert (kind, place.rstrip(".") == words) == ("comment" if is_bare else "develop", is_bare)


def test_a_reason_with_no_evidence_is_to_be_backed_up():
    one = page(["position", ("claim", FAIR), "conclusion"])
    assert places(one, one.steps)[0] == ("back-up", PARTS["claim"])
    assert "back-up" not in kinds(page(["position", ("claim", FAIR), "evidence"]).all_steps)


def test_a_position_that_the_margin_does_not_show_is_asked_for_and_not_praised():
    one = page(["lead", "position", "evidence"], level=FAIR, certainty=0.4)
    assert places(one, one.steps)[0] == ("sharpen", PARTS["lead"])
    assert "which side you are on?" in one.steps[0].message
    assert PARTS["position"] not in dict(places(one, one.strengths)).values()


def test_a_doubtful_position_without_a_reason_comes_before_weak_evidence():
    one = page(["position", "evidence", "conclusion"], level=FAIR, certainty=0.9)
    assert kinds(one.steps) == ["develop", "sharpen"]
    one = page([("position", WEAK), "evidence", "conclusion"], level=FAIR)
    assert kinds(one.steps) == ["sharpen", "develop"]


def test_a_call_for_an_opening_leaves_the_position_its_praise():
    texts = [PARTS["position"], PARTS["claim"], PARTS["conclusion"] * 3]
    one = page(["position", "claim", "conclusion"], texts=texts, task=BOTH_SIDES)
    assert "opening" in kinds(one.steps) and "position" in kinds(one.strengths)


def test_a_position_that_was_defended_is_not_put_to_the_test_again():
    one = page(PARTS)
    assert places(one, one.steps) == [("stretch", PARTS["claim"])]
    assert ("deeper", PARTS["claim"]) in places(one, one.all_steps)


@pytest.mark.parametrize(
    ("task", "is_asked"),
    [
        ("Argue for free buses, and answer an opposing view.", True),
        ("Argue for free buses. Reply to those who might disagree.", True),
        ("Argue for free buses, and consider the other side of the issue.", True),
        ("Take a position supporting or opposing free buses.", False),
        ("Should buses run to the other side of town?", False),
    ],
)
def test_the_task_is_said_to_ask_for_the_other_side_only_if_it_does(task, is_asked):
    one = page(without("counterclaim", "rebuttal"), task=task)
    assert ("other-side" in kinds(one.steps)) == is_asked


def test_an_objection_inside_another_part_is_not_called_missing():
    texts = [PARTS["position"], f"{PARTS['conclusion']} Some may say that it costs too much."]
    one = page(["position", "conclusion"], texts=texts, task=BOTH_SIDES)
    assert "other-side" not in kinds(one.all_steps)


def test_the_other_side_is_not_asked_of_a_weak_essay_unless_the_task_asks():
    steps = page(without("counterclaim", "rebuttal"), level=FAIR).all_steps
    assert {"other-side", "counter"}.isdisjoint(kinds(steps))


def test_an_unsure_reader_says_nothing_of_the_argument_and_the_page_is_still_full():
    one = page(without("position", "conclusion"), certainty=0.3)
    assert one.strengths and one.steps
    assert SURE.keys().isdisjoint(kinds((*one.strengths, *one.steps)))


def test_nothing_is_called_missing_from_an_essay_that_was_not_read_to_its_end():
    texts = [PARTS["claim"], "It rains. " * 5_100 + PARTS["conclusion"]]
    one = page(["claim", "evidence"], texts=texts, task=BOTH_SIDES)
    assert {"sharpen", "conclusion", "ending", "other-side"}.isdisjoint(kinds(one.all_steps))


@pytest.mark.parametrize(
    ("task", "argues", "is_read"),
    [
        ("Write a story about a bus.", 1, False),
        ("Using the passage, describe the mood.", 1, False),
        ("How does the author try to persuade us?", 1, False),
        ("Write about buses.", 0.2, False),
        ("Write about buses.", 0.8, True),
        ("Should buses be free?", 0.2, True),
        ("Read the passage. Argue for or against its plan.", 0.2, True),
    ],
)
def test_only_an_argument_is_read_as_one(task, argues, is_read):
    one = page(PARTS, task=task, argues=argues)
    assert bool(one.elements) == is_read
    assert SURE.keys().isdisjoint(kinds((*one.strengths, *one.steps))) != is_read


def test_a_sentence_that_earned_no_credit_is_never_praised():
    start = page(PARTS).text.index(PARTS["evidence"])
    cut = Discounted(start, start + len(PARTS["evidence"]), "copies-prompt")
    one = page(PARTS, discounted=(cut,))
    assert kinds(one.strengths) == ["objection", "position"]


def test_a_persons_label_overrules_the_reader():
    one = page(PARTS, labels={"writer_position": 1})
    assert one.steps[0].kind == "thesis"
    assert "position" not in [e.type for e in one.elements] + kinds(one.strengths)


def test_remarks_follow_the_marks_as_they_change():
    one = page(without("conclusion"))
    low = marked(one, Evidence=1, Organization=4)
    assert kinds(low.strengths) == ["objection", "position"]
    assert "conclusion" not in kinds(low.steps) and low.steps
    assert kinds(marked(low, Evidence=2, Organization=2).strengths) == ["objection", "backed"]
    high = marked(low, Evidence=4, Organization=1)
    assert (high.strengths[0].kind, high.steps[0].kind) == ("convincing", "conclusion")
    assert kinds(marked(one, score=1).strengths) == ["position"]


def test_a_mark_that_is_held_or_upside_down_is_not_taken_for_a_low_one():
    one, essay = page(PARTS), Essay("e1", "p", "")
    held = FinalScore(1, Scale(1, 4), by_person=False, doubt="Unsure.")
    best_first = FinalScore(0, Scale(0, 3, levels=("A", "B", "C", "D")), by_person=True)
    for score in (held, best_first):
        assert one.of(essay, {"Evidence": score}, []).strengths == one.strengths


def test_mechanics_come_last_and_take_one_step():
    texts = [PARTS["claim"], "so i dont think there freinds can pay for a adult to drive them."]
    steps = kinds(page(["claim", "evidence"], texts=texts, level=FAIR).steps)
    assert [kind in MECHANICS for kind in steps] == [False, False, True]


MISSING = {"conclusion": "conclusion", "other-side": "rebuttal", "counter": "counterclaim"}


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(
    st.lists(
        st.tuples(st.sampled_from(TYPES), st.integers(0, 2)), min_size=1, unique_by=lambda p: p[0]
    ),
    st.sampled_from([TASK, BOTH_SIDES]),
    st.integers(1, 4),
    st.integers(1, 4),
)
def test_every_page_has_a_strength_and_a_step_which_agree(parts, task, evidence, thesis):
    one = marked(page(parts, task=task), Evidence=evidence, Thesis=thesis)
    strengths, steps = kinds(one.strengths), kinds(one.steps)
    assert 1 <= len(strengths) <= 2 and 1 <= len(steps) <= 3
    assert all(MISSING.get(kind) not in dict(parts) for kind in steps)
    assert not ("position" in strengths and ("sharpen" in steps or thesis == 1))
    assert not ({"convincing", "backed"} & {*strengths} and ("develop" in steps or evidence == 1))
    assert not ("develop" in steps and evidence == 4)
    assert one.of(Essay(one.id, "p", one.text), one.scores, []) == one
