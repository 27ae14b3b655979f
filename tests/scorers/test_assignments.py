import pytest

from aesfeat import Prompt
from aesfeat.scorers.assignments import asks_for_a_short_answer, asks_for_a_story, sets_a_reading


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Using details from the article, explain why the river floods.", "reading short"),
        ("How does the author build suspense?", "reading short"),
        ("Write a response to the article, with examples from the essay.", "reading short"),
        ("Read the article, and write a five-paragraph essay on dams.", "reading"),
        ("In your essay, use evidence from the text.", "reading"),
        ("Read the poem, and write a story that goes on from it.", "reading"),
        ("Write a story about a lost key.", "story"),
        ("Tell us about a time when\nyou were brave.", "story"),
        ("Should the school day start later? Persuade the readers.", ""),
    ],
)
def test_the_kind_of_task_is_guessed_from_the_wording(text, expected):
    tests = {"reading": sets_a_reading, "short": asks_for_a_short_answer, "story": asks_for_a_story}
    assert [kind for kind, holds in tests.items() if holds(Prompt("p", text))] == expected.split()


def test_what_is_stated_replaces_the_guess():
    assert sets_a_reading(Prompt("p", "Why?", source="A passage."))
    assert sets_a_reading(Prompt("p", "Why?", has_reading=True))
    assert not sets_a_reading(Prompt("p", "Be the author of your life.", has_reading=False))
