import json
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aesfeat import Flag, Recipe, feedback, train
from aesfeat.models.scores import Discounted
from aesfeat.scorers.subject import SUBJECT_ENCODER
from aesfeat.text.encoder import files
from tests.remarks.made_feedback import results_of

TWO_PARTS = (
    "Explain why the farmers planted hedges along the river. "
    "Then say whether the council repaired the flooded bridge quickly."
)
HEDGES = "The farmers planted hedges to hold the soil in place."


def one(text, **options):
    return feedback(results_of(text, **options))[0]


def annotated(text, **options):
    return [(m.kind, text[m.start : m.end], m.fix) for m in one(text, **options).marks]


def kinds(remarks):
    return [remark.kind for remark in remarks]


def test_annotations_count_code_points_and_carry_their_fix():
    text = "😀 It’s late, so i dont go. They lost there books becuase of a accident. we ran alot."
    assert annotated(text) == [
        ("capitals", "i", "I"),
        ("apostrophe", "dont", "don't"),
        ("grammar", "there", "their"),
        ("spelling", "becuase", "because"),
        ("grammar", "a", "an"),
        ("capitals", "we", "We"),
        ("spelling", "alot", "a lot"),
    ]
    assert "Change “there books” to “their books”." in one(text).comment


@pytest.mark.parametrize(
    "text",
    [
        "I went with Marek and Becuse to see @CAPS1 and Generic_Name at the lake.",
        'She wrote "i dont know becuase of the rain" on the wall.',
        "She wrote ‘we are freinds forever’ on the wall.",
        "Please write to me at www.exampel.com or at help@exampel.org soon.",
        "We met Becuse today, and then becuse went home with us.",
        "It happened duri ng the week, and I ca n't forget it.",
        "Does he have pens, pencils, etc. and paper? He had had enough.",
        "Then she told us: nie wiem czy problme jest taki trudny.",
    ],
)
def test_names_quotations_and_other_languages_are_left_alone(text):
    assert annotated(text) == []


def test_the_words_of_the_prompt_and_its_passage_are_left_alone():
    text = "They lived in the wrold of the story."
    assert annotated(text) == [("spelling", "wrold", "world")]
    assert annotated(text, source="Once there was a wrold.") == []


def test_a_run_on_is_marked_and_a_long_sound_sentence_is_not():
    clause = "we walked down to the old mill by the river"
    run_on = f"Today {' and then '.join([clause] * 5)}"
    assert annotated(f"{run_on}.") == [("run-on", run_on, "")]
    assert "59 words" in one(f"{run_on}.").steps[-1].message
    listed = ", ".join(f"the {n} bridges over the river near the town" for n in range(2, 9))
    assert annotated(f"Engineers inspected {listed}.") == []


def test_only_the_second_copy_of_a_sentence_is_marked():
    said = "Buses should be free for every student who lives far from school."
    (mark,) = one(f"{said} Fares are high. {said}").marks
    assert (mark.kind, mark.start) == ("repeated", len(said) + len(" Fares are high. "))


STRAY = "My cousin buys stamps and coins from Peru. His album smells of glue and dust."


@pytest.mark.parametrize(
    ("passage", "wording", "is_marked"),
    [
        (STRAY, TWO_PARTS, True),
        (STRAY.replace("glue", "hedges"), TWO_PARTS, False),
        (f"For example, {STRAY}", TWO_PARTS, False),
        (STRAY, "Write a story about patience.", False),
        (STRAY, "Describe the mood created by the author.", False),
    ],
)
def test_a_discounted_passage_is_off_topic_only_if_nothing_ties_it_in(passage, wording, is_marked):
    text = f"{HEDGES} {passage}"
    spans = [(len(HEDGES) + 1, text.index(" His")), (text.index("His"), len(text))]
    discounted = tuple(Discounted(*span, "off-topic") for span in spans)
    expected = [("off-topic", passage, "")] * is_marked
    assert annotated(text, task=wording, discounted=discounted) == expected


@pytest.fixture(scope="module")
def reads_meaning(sample):
    if not files._downloaded(SUBJECT_ENCODER):
        pytest.skip(f"{SUBJECT_ENCODER} has not been downloaded")
    recipe = Recipe(features=["surface"], settings={"credit": {"meaning": True}})
    return train(sample.by_prompt()["beavers"].take(range(15)), recipe, folds=0)


@pytest.mark.parametrize(
    ("sentence", "is_marked"),
    [
        ("Penguins live in Antarctica and eat mostly squid and krill.", True),
        ("Blackbirds and thrushes nest among hawthorn berries each spring.", False),
        ("For example, penguins live in Antarctica and eat mostly squid and krill.", False),
    ],
)
def test_a_lone_sentence_on_another_subject_is_off_topic(reads_meaning, sentence, is_marked):
    rest = "Floods had washed the fields away. The roots now bind the bank. The bridge is mended."
    text = f"{HEDGES} {sentence} {rest}"
    found = feedback(results_of(text, task=TWO_PARTS), reads_meaning)[0].marks
    assert [(m.kind, text[m.start : m.end]) for m in found] == [("off-topic", sentence)] * is_marked


def test_a_fix_never_repeats_a_misspelling_or_hides_a_stray_full_stop():
    found = one("So i think they did not went anywere. We met often. like every day.")
    comment = " ".join(step.message for step in found.all_steps)
    assert "Change “i” to “I”." in comment and "Change “went” to “go”." in comment
    assert "Like" not in comment
    assert annotated("Then youd do the samething.") == [
        ("apostrophe", "youd", "you'd"),
        ("spelling", "samething", "same thing"),
    ]


def test_praise_is_earned():
    easy = one("It is something. It is everything. It is different.")
    assert "spelling" not in kinds(easy.all_strengths)
    hard = "It is necessary. It is temporary. It is ridiculous"
    assert kinds(one(f"{hard}.").all_strengths)[:2] == ["spelling", "sentences"]
    assert kinds(one(f"{hard}, and i ate a apple.").all_strengths) == ["start"]


def test_a_vague_word_is_overused_and_the_subject_is_not():
    text = " ".join(f"Dogs are really {word}." for word in ["kind", "loyal", "warm"] * 2)
    assert annotated(text) == [("overused", "really", "")] * 6
    assert annotated(text, task="Are dogs really our friends?") == []


def test_an_unanswered_part_is_named_in_the_prompts_own_words():
    step = one(HEDGES, task=TWO_PARTS).steps[0]
    assert "“whether the council repaired the flooded bridge quickly”" in step.message
    assert step.start is None
    assert "prompt" not in kinds(one(f"{HEDGES} The brige took a year.", task=TWO_PARTS).steps)


@pytest.mark.parametrize(
    "wording",
    [
        f"Choose one of the following. {TWO_PARTS}",
        "Explain why the farmers planted hedges. Write your response in the space provided below.",
        "Why did the farmers plant hedges? What were the advantages, drawbacks and lessons?",
    ],
)
def test_a_choice_an_instruction_or_an_abstract_question_is_never_called_unanswered(wording):
    assert "prompt" not in kinds(one(HEDGES, task=wording).steps)


def test_an_essay_is_called_off_topic_only_if_it_is_flagged_and_lacks_the_prompts_words():
    flags = (Flag("off-topic"),)
    assert one("I like pizza.", task=TWO_PARTS, flags=flags).steps[0].title == "Answer the task."
    on_topic = one(f"{HEDGES} The council was slow.", task=TWO_PARTS, flags=flags)
    assert "prompt" not in kinds(on_topic.steps)


def test_a_persons_thesis_label_reaches_the_opening_sentence():
    text = "Dear editor, some like buses. Others do not."
    assert annotated(text, labels={"writer_position": 1}) == [("thesis", "some like buses.", "")]
    assert annotated(text, labels={"writer_position": 0}) == []


@pytest.mark.parametrize(("flag", "told"), [("not-english", []), ("scrambled", ["spelling"])])
def test_an_essay_that_is_no_english_prose_gets_no_praise(flag, told):
    text = "I believe that all of the buses should be free for my freinds."
    assert one(text).strengths
    found = one(text, flags=(Flag(flag),))
    assert (kinds(found.steps), found.strengths, found.flags) == (told, (), (flag,))


def test_an_override_beats_a_rating_which_beats_the_machine():
    results = results_of("One.", "Two.", "Three.")
    first, *others = results.scores
    scores = (first, *(replace(row, human=5.0) for row in others))
    found = feedback(replace(results, scores=scores, overrides={"e3": 1.0}))
    shown = [(f.scores["score"].value, f.scores["score"].by_person) for f in found]
    assert shown == [(3, False), (5, True), (1, True)]


PIECES = ["becuase", "i", "dont", "there house", "a apple", "I think", "very", "😀", "\ud800", "é"]
PIECES += ['"', "’", ".", "\n\n", "Dear X,", "@CAPS1", "the the", "For example", "<b>", "\r"]


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=40).map(" ".join))
def test_any_text_gives_feedback_within_the_contract(text):
    alone, among_others = one(text), feedback(results_of(text, HEDGES))[0]
    line = json.loads(json.dumps(alone.as_dict()))
    assert alone == among_others
    assert len(line["steps"]) <= 3 and len(line["strengths"]) <= 2
    places = [(mark["start"], mark["end"]) for mark in line["marks"]]
    assert all(0 <= start < end <= len(line["text"]) for start, end in places)
    assert all(0 <= step["start"] < step["end"] <= len(text) for step in line["steps"])
