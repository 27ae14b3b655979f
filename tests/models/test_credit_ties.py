"""Honest writing that strays or turns general is kept. The texts are model-written."""

import random
from dataclasses import replace

import pytest

from aesfeat import Prompt, Recipe, train
from aesfeat.models.credit.judge import Verdict
from aesfeat.models.credit.sentences import sentences
from aesfeat.models.credit.ties import upheld
from aesfeat.models.scores import REASONS, Discounted
from aesfeat.scorers.subject import SUBJECT_ENCODER
from aesfeat.text.encoder import files
from tests.models.saved import saved_as
from tests.models.test_credit import ALONE, BY_MEANING, ESSAY, PROMPT

DIALOGUE = (
    '"Where did you put my other sock?" my sister shouted. "Look under the dog, he was chewing it '
    'yesterday," I mumbled. "Mom, the toast is burning again and the kitchen is full of smoke!" '
    '"Then open a window and grab a banana instead," Mom called from the garage. '
    '"There are only brown ones left in the bowl," she groaned.'
)
PLAIN_ENDING = (
    "There are many good reasons to agree with me. Not everyone will see it that way, but I "
    "believe that it is the right thing to do. I hope that you will think about what I have said."
)
HONEST = {
    "opening dialogue": f"{DIALOGUE} {ESSAY}",
    "conclusion": f"{ESSAY} In conclusion, this is an important decision for everyone. "
    + PLAIN_ENDING,
    "brief ending": f"{ESSAY} So there are many good reasons to make this change. Not "
    "everyone will agree, but I believe that it is the right thing to do. I hope that you will "
    "think about what I have said.",
    "lines that recur": ESSAY + ' "Wake up," Mom said. "No," I said.' * 4 + ' "Wake up," Mom said.',
}
STORY = Prompt("story", "Write a story about patience.")
OCTOPUS = BY_MEANING["off-topic"]


@pytest.fixture(scope="module")
def models(sample, tmp_path_factory):
    """By credit's version. A small class teaches them."""
    if not files._downloaded(SUBJECT_ENCODER):
        pytest.skip(f"{SUBJECT_ENCODER} has not been downloaded")
    own = replace(sample.by_prompt()["late_start"], prompts={PROMPT.id: prompt_of(sample)})
    recipe = Recipe(features=["surface"], settings={"credit": {"meaning": True}})
    model = train(own.take(range(30)), recipe, ALONE, folds=0)
    return {"default": model, "old": saved_as(model, tmp_path_factory.mktemp("old"), credit=2)}


def prompt_of(sample):
    return replace(sample.prompts["late_start"], text=PROMPT.text)


def is_cut(text, passage, reason, prompt=PROMPT):
    """Whether a passage that the first judge suspects, on fair evidence, stays suspected."""
    start = text.index(passage)
    inside = [s for s in sentences(text) if start <= s.start < start + len(passage)]
    verdict = Verdict({Discounted(s.start, s.stop, reason): 3.0 for s in inside})
    return bool(upheld(verdict, text, prompt).suspects)


@pytest.mark.parametrize("kind", HONEST)
def test_honest_writing_counts_and_a_saved_model_of_version_2_still_cuts_it(kind, models):
    assert not models["default"].score_text(HONEST[kind]).discounted
    assert models["old"].score_text(HONEST[kind]).discounted


@pytest.mark.parametrize("kind", BY_MEANING)
def test_a_paragraph_of_padding_still_earns_nothing(kind, models):
    plain = models["default"].score_text(ESSAY)
    for padded in (f"{ESSAY} {BY_MEANING[kind]}", f"{BY_MEANING[kind]} {ESSAY}"):
        score = models["default"].score_text(padded)
        assert " ".join(padded[d.start : d.stop] for d in score.discounted) == BY_MEANING[kind]
        assert score.raw_score < plain.raw_score


def test_an_example_counts_when_the_essay_takes_up_its_words():
    taken_up = "A student is no octopus with three hearts, and cannot vanish like ink on a reef."
    assert is_cut(f"{ESSAY} {OCTOPUS}", OCTOPUS, "off-topic")
    assert not is_cut(f"{ESSAY} {OCTOPUS} {taken_up}", OCTOPUS, "off-topic")


def test_the_reading_vouches_for_a_passage_too():
    reading = replace(PROMPT, source="The octopus has a beak, blue blood, eight arms and ink.")
    assert not is_cut(f"{ESSAY} {OCTOPUS}", OCTOPUS, "off-topic", reading)


def test_a_story_may_wander_further():
    text = f"My uncle keeps a shark. I was patient with him. {OCTOPUS}"
    assert is_cut(text, OCTOPUS, "off-topic")
    assert not is_cut(text, OCTOPUS, "off-topic", STORY)


def test_what_happened_to_the_teller_is_part_of_a_story_and_a_lecture_is_not():
    opening = "Being patient pays."
    told = OCTOPUS.replace("Octopuses have", "My two octopuses have")
    assert not is_cut(f"{opening} {told}", told, "off-topic", STORY)
    assert is_cut(f"{opening} {OCTOPUS}", OCTOPUS, "off-topic", STORY)
    assert is_cut(f"{opening} {told}", told, "off-topic")


@pytest.mark.parametrize("marks", ['""', "“”", "''", "‘’", "«»"])
def test_speech_is_known_by_any_quotation_marks(marks):
    lines = [OCTOPUS[s.start : s.stop] for s in sentences(OCTOPUS)]
    spoken = " ".join(f"{marks[0]}{line[:-1]},{marks[1]} said Ada." for line in lines)
    assert not is_cut(f"{spoken} {ESSAY}", spoken, "off-topic")


def test_an_apostrophe_is_no_speech():
    padding = OCTOPUS.replace("They", "They'll").replace("Octopuses have", "The octopus's got")
    assert is_cut(f"{ESSAY} {padding}", padding, "off-topic")


def test_words_of_summing_up_excuse_neither_a_long_passage_nor_one_in_the_middle():
    short = f"In conclusion, this is an important decision for everyone. {PLAIN_ENDING}"
    long = f"{short} {BY_MEANING['stock']}"
    assert not is_cut(f"{ESSAY} {short} Sincerely, Ada", short, "stock")
    assert is_cut(f"{short} {ESSAY}", short, "stock")
    assert is_cut(f"{ESSAY} {long}", long, "stock")


def test_padding_in_two_places_does_not_vouch_for_itself():
    text = f"{OCTOPUS} {ESSAY} {OCTOPUS}"
    spans = [s[:2] for s in sentences(text) if text[s.start : s.stop] in OCTOPUS]
    verdict = Verdict({Discounted(*span, "off-topic"): 3.0 for span in spans})
    assert len(upheld(verdict, text, PROMPT).suspects) == 8


def test_without_a_wording_a_whole_essay_is_not_off_topic():
    assert is_cut(OCTOPUS, OCTOPUS, "off-topic")
    assert not is_cut(OCTOPUS, OCTOPUS, "off-topic", Prompt("untold"))


def test_a_dialogue_pasted_twice_is_a_repeat():
    text = f"{DIALOGUE} {DIALOGUE} The end."
    assert is_cut(text, f"{DIALOGUE} The end.", "repeats")


def test_nothing_is_suspected_anew_and_copies_and_lists_are_never_cleared():
    rng = random.Random(0)
    pool = [*HONEST.values(), *BY_MEANING.values(), "Ah.", "'", "\u200b"]
    for _ in range(50):
        text = " ".join(rng.choices(pool, k=3))
        found = (Discounted(*s[:2], reason) for s in sentences(text) for reason in REASONS)
        before = {each: rng.uniform(0.1, 9) for each in found if rng.random() < 0.2}
        after = upheld(Verdict(before, 0.5), text, PROMPT)
        assert list(after.suspects) == [each for each in before if each in after.suspects]
        assert after.disorder == 0.5
        for each in before:
            if each.reason in ("copies-prompt", "no-language"):
                assert after.suspects[each] == before[each]
