"""A correction is right, or is not made. The sentences are model-written."""

import csv
from dataclasses import replace

import pytest

from aesfeat import feedback
from tests.remarks.made_feedback import results_of

SOUND = """
    There needs to be a rule about phones. I know there needs to be one.
    Is there proof of that? It is the cheapest bike out there now.
    She stayed there painting fences all spring. We moved there years ago.
    People in there own a lot of land. From there students walk home.
    The time spent there changes people. In there children play all day.
    If trains are faster then we should take them. If it costs less then a family can go.
    Because rent is lower then the town will grow. Winters were colder then and snow lay deep.
    It grew darker then the rain came. We ran one after the other then the bell rang.
    The walk takes approx. ten minutes. We asked Acme Corp. if it would pay.
    We looked at cats vs. the other pets. We packed all the pens, books, etc. in a box.
    It was a unanimous choice, a useful one, and a European first.
    She is a one in a million friend with a university degree. Option a is best.
    They did not found the school. He did not saw the plank. We did not lay the table.
    Those who did not failed the test. That he did not surprised me.
    You could of course walk. The full might of armed men came. I do not suppose to know.
    We need more safer roads. It was a lot to deal with with one hand.
    The shop is known for its not unreasonable prices and its easy to use site.
    As was his wont, he spoke in the cant of the trade.
    The letter i is a vowel. We work on my self esteem.
    There are some where it never rains. He has a dog to play with out in the yard.
    Does he have a pen? I insist that she have one. He had had enough.
    We realise that the colour of the centre is grey, and realize that its color is gray.
"""
SLIPS = [
    ("Most pupils keep pens in there bags.", "there", "their"),
    ("They do it on there own.", "there", "their"),
    ("Their are many ways to go.", "Their", "There"),
    ("A train is faster then a crowded bus.", "then", "than"),
    ("If it rains we ride rather then walk.", "then", "than"),
    ("The bus did not came on time.", "came", "come"),
    ("It was a easy choice.", "a", "an"),
    ("We waited for a hour.", "a", "an"),
    ("We could of taken the train.", "of", "have"),
    ("We are suppose to walk.", "suppose", "supposed"),
    ("The train is more faster.", "more faster", "faster"),
    ("I think its a long way.", "its", "it's"),
    ("They cant see it.", "cant", "can't"),
    ("Then i went home.", "i", "I"),
    ("We study english.", "english", "English"),
    ("We all walked to the station. it was shut.", "it", "It"),
    ("I did it by my self.", "my self", "myself"),
    ("It doesent matter to me.", "doesent", "doesn't"),
]


def one(text, **options):
    return feedback(results_of(text, task="Should buses be free?", **options))[0]


def corrections(text):
    return [(text[note.start : note.end], note.fix) for note in one(text).marks]


@pytest.mark.parametrize("text", SOUND.strip().splitlines(), ids=lambda text: text.strip()[:30])
def test_sound_english_is_left_alone(text):
    assert corrections(text) == []


@pytest.mark.parametrize(("text", "written", "meant"), SLIPS)
def test_a_slip_gets_its_correction(text, written, meant):
    assert corrections(text) == [(written, meant)]


@pytest.mark.parametrize(
    ("sentence", "meant"),
    [
        ("The car doesent stop.", "doesn't"),
        ("It is a decent car, but it doesent.", "doesn't"),
        ("They aret ready, and we are.", "aren't"),
        ("The cars aret safe.", "aren't"),
        ("She answerd the question with a good answer.", "answered"),
        ("It has not been answerd.", "answered"),
        ("It is not worth the hastle.", "hassle"),
        ("We did not went to play.", "want"),
        ("Parking is a hastle for us.", "hassle"),
    ],
)
def test_a_doubtful_spelling_gets_the_right_word_or_none(sentence, meant):
    assert {fix for _, fix in corrections(sentence)} <= {meant}


def test_the_field_cases(real_data):
    with (real_data / "field-2/scores/grammar.csv").open(encoding="utf-8-sig", newline="") as file:
        found = {row["id"]: corrections(row["essay"]) for row in csv.DictReader(file)}
    assert found.pop("slips") == [("there", "their"), ("then", "than"), ("went", "go")]
    assert list(found.values()) == [[]] * 4


def test_a_long_sentence_that_is_rightly_joined_is_no_run_on():
    sound = (
        "When the last bus of the evening leaves the square, we have no way to get home from the "
        "library or the pool, and if our parents are still at work in the city, we must walk for "
        "an hour along a road that has no lights."
    )
    assert one(sound).marks == ()
    spliced = sound.replace("When the", "At six each day the").replace("and if our", "all of our")
    assert [note.kind for note in one(spliced).marks] == ["run-on"]


def remarks(text, shift=0):
    found = one(text, labels={"writer_position": 1})
    placed = [*found.marks, *found.all_strengths, *found.all_steps]
    return [replace(r, start=r.start - shift, end=r.end - shift) for r in placed]


PARAGRAPHS = "\n\n".join(
    f"{order}, the {place} is far from the homes of most of the children who go there in the week. "
    f"{who} cannot pay for a ride to it each day."
    for order, place, who in [
        ("First", "school", "We"),
        ("Second", "pool", "Some"),
        ("Finally", "library", "Many"),
    ]
)


@pytest.mark.parametrize("blank", [" " * 300, " \n" * 40, " " * 60_000], ids=len)
@pytest.mark.parametrize(
    ("text", "kind"),
    [
        (f"Dear editor, buses should be free.\n\n{PARAGRAPHS}", "thesis"),
        (PARAGRAPHS, "paragraphs"),
        (PARAGRAPHS.replace("\n\n", " "), "sentences"),
        ("the buses are late becuase of the rain.", "capitals"),
    ],
    ids=["letter", "paragraphs", "sentences", "slips"],
)
def test_white_space_around_an_essay_changes_no_remark(text, kind, blank):
    expected = remarks(text)
    assert kind in {remark.kind for remark in expected}
    assert remarks(blank + text, len(blank)) == expected == remarks(text + blank)
