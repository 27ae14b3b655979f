import json
import random
from dataclasses import replace

import pytest

from aesfeat import AesfeatError, Feedback, FinalScore, Prompt, Scale
from aesfeat.remarks.feedback.draft import Annotation, Remark
from aesfeat.text.argument.elements import Element
from aesfeat.workflows import compare_drafts, editable, edited, own_key

TEXT = "School should start late. We sleep becuase we grow. It is teh law becuase it helps."
FIXES = {"becuase": "because", "teh": "the"}


def place(text, words):
    return text.index(words), text.index(words) + len(words)


def made(text=TEXT, step_on="We sleep", **more):
    marks, at = [], 0
    for word in text.split():
        at = text.index(word, at)
        if fix := FIXES.get(word):
            marks.append(
                Annotation("spelling", at, at + len(word), f"Change “{word}” to “{fix}”.", fix)
            )
        at += len(word)
    steps = [Remark("back-up", "Back this up.", "How do you know?", *place(text, step_on))]
    if marks:
        message = " ".join(dict.fromkeys(note.message for note in marks))
        steps.append(Remark("spelling", "Check it.", message, marks[0].start, marks[0].end))
    praise = Remark("position", "A clear view.", "You say it.", *place(text, "School should"))
    return replace(
        Feedback("a", Prompt("p"), text, {}, (praise,), tuple(steps), tuple(marks)), **more
    )


def key_of(feedback, part, number=0):
    return [one.key for one in editable(feedback) if one.part == part][number]


def test_the_teachers_words_reach_the_comment_and_the_line_of_json():
    first = made()
    edits = {
        key_of(first, "strength"): "",
        key_of(first, "step"): "Use the chart, Ana.",
        own_key("strength"): "A lively voice.",
        own_key("comment"): "See me.\r\nSoon.",
    }
    after = edited(first, json.loads(json.dumps(edits)))
    assert after.comment == (
        "See me.\nSoon.\n\nWell done: A lively voice.\nNext: Use the chart, Ana.\n"
        "Next: Check it. Change “becuase” to “because”. Change “teh” to “the”."
    )
    line = after.as_dict()
    assert line["teachers_comments"] == ["See me.\nSoon."]
    assert [step.get("by_teacher") for step in line["steps"]] == [True, None]
    assert [(one.original, one.text) for one in editable(first, edits)][:2] == [
        ("A clear view. You say it.", ""),
        ("Back this up. How do you know?", "Use the chart, Ana."),
    ]


def test_a_step_never_repeats_a_correction_that_was_removed_or_reworded():
    first = made()
    keys = [key_of(first, "mark", number) for number in range(3)]
    assert "teh" not in edited(first, {keys[1]: ""}).comment
    reworded = edited(first, {keys[1]: "our"})
    assert [note.fix for note in reworded.marks] == ["because", "our", "because"]
    assert "“teh” to “our”" in reworded.comment and "“the”" not in reworded.comment
    assert [step.kind for step in edited(first, dict.fromkeys(keys, "")).steps] == ["back-up"]


def test_edits_follow_their_remarks_when_order_and_offsets_change():
    first = made()
    edits = {key_of(first, "step"): "Use the chart.", key_of(first, "mark", 2): ""}
    second = made(f"Ana Ruiz\n\n{TEXT}", step_on="It is")
    after = edited(replace(second, steps=second.steps[::-1]), edits)
    assert [(s.kind, s.message[:14]) for s in after.steps][1:] == [("back-up", "Use the chart.")]
    assert [note.start - 10 for note in after.marks] == [TEXT.index("becuase"), TEXT.index("teh")]


def test_nothing_typed_is_lost_whatever_the_machine_says_next():
    chance, first = random.Random(0), made()
    for _ in range(50):
        keys = chance.sample([one.key for one in editable(first)], 3)
        edits = {key: f"Mine {n}{'!' * chance.choice([1, 40])}" for n, key in enumerate(keys)}
        second = made(chance.choice([TEXT, f"Title. {TEXT}", "School should go. We sleep."]))
        gone = chance.sample(["strengths", "steps", "marks"], chance.randint(0, 3))
        second = replace(second, **dict.fromkeys(gone, ()))
        assert all(text in json.dumps(edited(second, edits).as_dict()) for text in edits.values())
        assert set(edits.values()) <= {one.text for one in editable(second, edits)}


def test_a_correction_never_quotes_an_essay_that_must_be_read_today():
    edits = {key_of(made(), "mark"): "Look again"}
    after = edited(made(passages=((0, 6),), strengths=(), steps=(), marks=()), edits)
    assert (after.comment, after.marks) == ("Look again", ())


@pytest.mark.parametrize(
    "edits", [{"step 1": "Hi"}, {own_key("step"): "x" * 5001}], ids=["key", "long"]
)
def test_bad_edits_are_refused(edits):
    with pytest.raises(AesfeatError, match=r"names no remark|the limit is 5,000"):
        edited(made(), edits)


def test_a_second_draft_is_praised_only_for_what_its_text_shows():
    ending = "In sum, a later bell gives everyone better days."
    text = f"School should start late. We sleep because we grow. {ending}"

    def with_parts(one, score, *kinds):
        parts = [Element(kind, *place(one.text, words), 0.5) for kind, words in kinds]
        scores = {"score": FinalScore(score, Scale(1, 6), score == 3)}
        return replace(one, elements=tuple(parts), scores=scores)

    position = ("position", "School should start late.")
    first = with_parts(made(), 3, position)
    second = with_parts(made(text), 4, position, ("claim", "We sleep"), ("conclusion", ending))
    revision = compare_drafts(first, second)
    assert revision.improved == (
        "The score rose from 3 to 4, by the machine’s estimate.",
        f"It adds a conclusion: “{ending}”",
        "It makes 1 of the 3 corrections: “because”.",
    )
    assert revision.remaining == ("Still to work on: backing up a reason.",)
    assert revision.added[0][0] == text.index("because")
    assert compare_drafts(second, first).improved == ()
    assert compare_drafts(first, replace(first, scores=second.scores, steps=())).improved == ()
