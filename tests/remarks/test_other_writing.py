"""Remarks on model-written stories and answers."""

import pytest

from aesfeat import feedback
from tests.remarks.made_feedback import results_of

STORY = "Write a story about waiting."
QUESTION = "Using the passage, explain why the farmers changed their minds."
PASSAGE = "No rain fell for eleven weeks, but the wells beside the beaver ponds stayed full."
QUEUE = "We stood for an hour in the queue outside the old cinema in the sleet."
SOAKED = "My socks were soaked and the popcorn smelled of burnt sugar and vinegar."
POINT = "The wells near the beaver ponds had water in them after weeks without rain."
QUOTING = f'{POINT} The text says "the wells beside the beaver ponds stayed full."'
MEANING = "This shows that the beavers had saved the cattle from the drought that summer."


def said(text, **options):
    one = feedback(results_of(text, **options))[0]
    return [{r.kind: text[r.start : r.end] for r in own} for own in (one.strengths, one.steps)]


@pytest.mark.parametrize("task", [STORY, ""])
def test_a_story_is_praised_for_detail_and_asked_to_show_a_feeling(task):
    strengths, steps = said(f"I was so bored. {SOAKED} I got in at last.", task=task)
    assert strengths == {"picture": SOAKED}
    assert steps == {"detail": "I was so bored."}


def test_reported_speech_is_asked_for_only_where_nobody_speaks():
    told = f"{QUEUE} My brother told me to stop moaning."
    assert said(told, task=STORY)[1]["speech"] == "My brother told me to stop moaning."
    speech = '"You can go home if you like," he said with a grin.'
    strengths, steps = said(f"{told} {speech}", task=STORY)
    assert strengths["dialogue"] == speech and "speech" not in steps


def test_writing_about_the_subject_is_asked_to_become_a_story():
    assert "story" in said("Waiting is hard. It helps to have a book.", task=STORY)[1]


def test_an_answer_is_led_to_quote_then_to_explain_then_to_look_closer():
    def on(text):
        return said(text, task=QUESTION, source=PASSAGE)

    quotation = "the wells beside the beaver ponds stayed full."
    assert on(POINT) == [{"details": POINT}, {"more": POINT, "support": POINT}]
    assert on(QUOTING)[1]["comment"] == quotation
    more = "They had been wrong about the animals all along, and so they left them in peace."
    assert on(f"{QUOTING} {MEANING} {more} They were glad to have them.") == [
        {"quotation": quotation, "thinking": MEANING},
        {"closer": quotation},
    ]


def test_words_that_the_passage_lacks_are_not_praised_as_its_words():
    text = f'{POINT} The text says "they all went out dancing that night." {MEANING}'
    assert "quotation" not in said(text, task=QUESTION, source=PASSAGE)[0]


@pytest.mark.parametrize("task", [STORY, QUESTION, "Argue for or against zoos.", ""])
@pytest.mark.parametrize("text", ["i dont no", "It was long.", "they shud of bilt it sooner"])
def test_the_weakest_writing_gets_a_strength_and_a_step_that_is_not_mechanics(task, text):
    strengths, steps = said(text, task=task)
    assert strengths and next(iter(steps)) in ("story", "moment", "more")
