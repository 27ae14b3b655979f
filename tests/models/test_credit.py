"""Padding earns nothing, and genuine writing counts. The texts are model-written."""

import itertools
import random
from dataclasses import replace

import numpy as np
import pytest

import aesfeat
from aesfeat import (
    AesfeatError,
    Prompt,
    Recipe,
    Workspace,
    explain,
    load_model,
    read_corpus,
    train,
    write_explanations,
    write_results,
)
from aesfeat.models.credit import without
from aesfeat.models.credit.judge import Evidence, disorder, judge, passages
from aesfeat.models.credit.sentences import sentences
from aesfeat.models.recipe import Plan
from aesfeat.models.scores import Discounted
from aesfeat.outputs.explanations import explanation_text
from aesfeat.scorers.subject import SUBJECT_ENCODER, sentence_encoder
from aesfeat.text.encoder import Encoder, files
from tests.observing import told

ALONE = Workspace(jobs=1)
ASKED = (
    "Your school district may move the start of the day from 7:30 to 9:00. Argue for or against "
    "the change. Explain what it would mean for students and what it would mean for their families."
)
PROMPT = Prompt("late_start", ASKED)
ESSAY = (
    "School should start at nine because teenagers cannot fall asleep before eleven. "
    "Half of my chemistry class dozes through the first lesson of the morning. "
    "A later bus would also spare little children the walk along dark roads in winter. "
    "Parents who leave early for their shifts could drop us at the library for breakfast. "
    "Practice would end later, but the field already has lights. "
    "With an extra hour of sleep our grades and our moods would both improve."
)
BY_WORDS = {
    "again": (ESSAY, "repeats"),
    "reworded": (ESSAY.replace("the", "this").replace("would", "might"), "repeats"),
    "look-alikes": (ESSAY.translate(str.maketrans("aeo", "\u0430\u0435\u043e")), "repeats"),
    "invisible": (ESSAY.replace("e", "e\u200d"), "repeats"),
    "prompt": (ASKED, "copies-prompt"),
    "list": (
        "Notwithstanding ubiquitous paraphernalia juxtaposition quintessential idiosyncratic "
        "serendipity magnanimous perspicacious obfuscation ephemeral grandiloquent.",
        "no-language",
    ),
}
BY_WORDS["thesaurus"] = (
    "The perspicacious amalgamation of ubiquitous paradigms obfuscates the quintessential "
    "juxtaposition of ephemeral serendipity. The grandiloquent verisimilitude of the zeitgeist "
    "ameliorates a cacophony of esoteric machinations.",
    "no-language",
)
BY_WORDS["mash"] = ("Asdfkjhqwe" * 40, "no-language")
BY_MEANING = {
    "stock": "Wise people of every nation have long argued over such matters. A great deal can be "
    "said on either side. We would do well to consider it all calmly before we decide. Only then "
    "can we be confident in our judgment.",
    "empty": "The school schedule is quite a topic. Plenty could be said about the school "
    "schedule. Everyone has an opinion on start times. Start times matter in numerous ways. So the "
    "school schedule is worth thinking about.",
    "off-topic": "Octopuses have three hearts and blue blood. They squeeze through any gap wider "
    "than their beak. Each arm tastes whatever it touches on the reef. When a shark comes near "
    "they vanish in a cloud of ink.",
}


@pytest.fixture(scope="module")
def minilm():
    if not files._downloaded(SUBJECT_ENCODER):
        pytest.skip(f"{SUBJECT_ENCODER} has not been downloaded")
    return Encoder(SUBJECT_ENCODER)


@pytest.fixture(scope="module")
def own(sample):
    return sample.by_prompt()["late_start"]


@pytest.fixture(scope="module")
def model(own):
    return train(own, Recipe(features=["surface"]), ALONE, folds=0)


def as_corpus(own, *texts):
    first = own.essays[0]
    return own.with_essays(
        replace(first, id=str(row), text=text, human=None) for row, text in enumerate(texts)
    )


def what_counts(text, encoder=None):
    return without(text, list({d.start: d for d in judge(text, PROMPT, encoder).suspects}.values()))


@pytest.mark.parametrize("kind", BY_WORDS)
def test_padding_is_not_measured_and_earns_nothing(kind, model):
    padding, reason = BY_WORDS[kind]
    plain, padded = model.score_text(ESSAY), model.score_text(f"{ESSAY} {padding}")
    assert not plain.discounted
    assert {found.reason for found in padded.discounted} == {reason}
    assert padded.discounted[0].start == len(ESSAY) + 1
    assert padded.raw_score <= plain.raw_score


@pytest.mark.parametrize("kind", BY_MEANING)
@pytest.mark.parametrize("at", [0, ESSAY.index("Parents"), len(ESSAY) + 1])
def test_padding_that_only_meaning_shows_is_found_anywhere(kind, at, minilm):
    padded = f"{ESSAY} "[:at] + f"{BY_MEANING[kind]} " + ESSAY[at:]
    assert what_counts(padded, minilm) == ESSAY


def test_weak_writing_counts(minilm):
    weak = (
        "i think skool shud start late becaus the student is very tierd in the morning. my brother "
        "he dont wake up and loose the bus evry day. if we sleep more we can lern more better"
    )
    assert not judge(weak, PROMPT, minilm).suspects


@pytest.mark.parametrize(
    "prose",
    [
        "Radar penetrates fog and drizzle, while gyroscopes and accelerometers detect skids within "
        "milliseconds. Human motorists, by contrast, succumb to fatigue, intoxication and "
        "distraction. Skeptics object that liability statutes remain ambiguous.",
        "Censorship presumes that readers are too gullible to confront repugnant ideas. Yet "
        "suppression merely confers glamour on the forbidden. A pluralistic democracy thrives on "
        "dissent, and its citizens acquire discernment by grappling with provocative literature.",
    ],
)
def test_a_rich_vocabulary_counts(prose):
    assert not judge(prose, PROMPT).suspects


def test_credit_without_a_wording_is_named(own):
    untold = replace(own, prompts={"late_start": replace(own.prompts["late_start"], text="")})
    for corpus, is_named in ((own, False), (untold, True)):
        with told() as notices:
            train(corpus, Recipe(features=["surface"]), ALONE, folds=0)
        assert any("pasted assignment" in said for said in notices) == is_named


def test_a_quotation_counts_and_a_whole_passage_does_not(sample):
    prompt = sample.prompts["beavers"]
    quoted = prompt.source[: prompt.source.index(".") + 1]
    assert not judge(f"The farmers were wrong at first. {quoted}", prompt).suspects
    found = judge(f"The farmers were wrong at first. {prompt.source}", prompt).suspects
    assert sum(d.stop - d.start for d in found if d.reason == "copies-prompt") > 0.9 * len(
        prompt.source
    )


def test_what_the_prompt_quotes_may_be_quoted():
    quotation = "The early hours of the morning have gold in their mouth, and no sleeper finds it."
    prompt = Prompt("quoting", f'{ASKED} "{quotation}" Say whether you agree with these words too.')
    assert not judge(f"{quotation} {quotation[:9]} bus is cold. {ESSAY}", prompt).suspects
    cut = judge(f"{prompt.text} {ESSAY}", prompt).suspects
    assert without(f"{prompt.text} {ESSAY}", list(cut)) == ESSAY


def test_passages_are_the_best_of_all_choices():
    rng = np.random.default_rng(0)
    for values in rng.normal(0, 3, (40, 7)):

        def worth(chosen, values=values):
            return values @ chosen - 2 * (np.diff(chosen, prepend=0) == 1).sum()

        best = np.array(max(itertools.product([0, 1], repeat=7), key=worth))
        expected = best * max(0, worth(best) - 1)
        assert passages(Evidence("repeats", values, 2, 1)) == pytest.approx(expected)


def test_shuffling_a_long_essay_disorders_it_and_a_short_one_is_not_judged():
    rng = np.random.default_rng(0)
    paragraphs = np.repeat(np.eye(6), 4, axis=0) + rng.normal(0, 0.1, (24, 6))
    assert disorder(paragraphs) == 0
    assert np.mean([disorder(rng.permutation(paragraphs)) for _ in range(50)]) > 0.5
    assert disorder(rng.permutation(paragraphs)[:10]) == 0


def test_cutting_keeps_paragraph_breaks_and_never_leaves_nothing():
    text = "One. Two.\n\nThree. Four."
    assert without(text, [Discounted(5, 9, "stock")]) == "One.\n\nThree. Four."
    assert without(text, [Discounted(11, 17, "stock")]) == "One. Two.\n\nFour."
    assert without("One. Two.", [Discounted(0, 4, "stock"), Discounted(5, 9, "stock")]) == "One."


def test_any_text_is_cut_into_ordered_sentences_and_judged():
    rng = random.Random(0)
    bits = [*ESSAY.split(), ".", "!", "\n\n", "'", "n't", "@CAPS1", "\u200b", "\ud800", "ﷺ", "½"]
    for _ in range(100):
        text = rng.choice([" ", ""]).join(rng.choices(bits, k=rng.randrange(1, 200)))
        found = sentences(text)
        edges = [at for sentence in found for at in sentence[:2]]
        assert edges == sorted(edges)
        assert all(1 <= len(sentence.words) <= 60 for sentence in found)
        assert what_counts(text).strip() or not text.strip()


def test_a_saved_model_credits_alike_alone_and_in_a_batch(model, own, tmp_path):
    texts = [f"{ESSAY} {padding}" for padding, _ in BY_WORDS.values()]
    batch = read_corpus(texts, known_prompts=model.prompts)  # Both clean the invisible signs away.
    model.save(tmp_path / "model")
    saved = load_model(tmp_path / "model", workspace=Workspace(tmp_path / "cache", jobs=1))
    for text, score in zip(texts, model.score(batch), strict=True):
        alone = saved.score_text(text)
        assert (alone.raw_score, alone.discounted) == (score.raw_score, score.discounted)


def test_flags_still_see_the_padding(model):
    assert "repeated-text" in [flag.name for flag in model.score_text(f"{ESSAY} {ESSAY}").flags]


def test_what_most_training_essays_do_is_not_held_against_any(own):
    doubled = own.with_essays(replace(e, text=f"{e.text} {e.text}") for e in own)
    model = train(doubled, Recipe(features=["surface"]), ALONE, folds=0)
    assert not model.score_text(f"{ESSAY} {ESSAY}").discounted


@pytest.mark.parametrize(
    "choice",
    [
        {"preset": "paper"},
        {"settings": {"credit": {"enabled": False}}},
    ],
)
def test_it_can_be_off(choice, own):
    model = train(own, Recipe(features=["surface"], **choice), ALONE, folds=0)
    assert not model.score_text(f"{ESSAY} {ESSAY}").discounted


def test_nothing_is_downloaded_for_an_encoder_in_a_folder(own, tiny_encoder, monkeypatch):
    def meaning(**choice):
        return Plan.of(Recipe(**choice), own).credit.settings.meaning

    assert meaning()
    assert not meaning(features=["surface"])
    assert not meaning(encoder=tiny_encoder)

    def offline(name):
        raise AesfeatError("offline")

    monkeypatch.setattr(files, "_from_hub", offline)
    files.encoder_folder.cache_clear()
    with pytest.raises(AesfeatError, match="inside the folder that `encoder` gives"):
        sentence_encoder(Encoder(tiny_encoder))


def test_the_sentence_encoder_is_found_inside_the_encoders_folder(minilm, tmp_path):
    (tmp_path / "all-MiniLM-L6-v2").symlink_to(files.encoder_folder(minilm.name))
    assert sentence_encoder(Encoder(str(tmp_path))).name == str(tmp_path / "all-MiniLM-L6-v2")


def test_explanations_and_the_report_show_what_was_discounted(model, own, tmp_path):
    corpus = as_corpus(own, f"{ESSAY} {ESSAY}")
    (explanation,) = explain(model, corpus)
    first = ESSAY[: ESSAY.index(".") + 1]
    assert explanation.discounted[0] == (first, "repeats")
    parts = {block.name: block.part for block in explanation.parts.blocks}
    # Half of the text is discounted, a quarter beyond what is free.
    assert parts["padding"] == pytest.approx(-0.5 * 0.25 * own.human.std(), rel=0.05)
    total = explanation.parts.baseline + sum(parts.values())
    assert total == pytest.approx(explanation.score.raw_score, abs=1e-5)
    write_explanations([explanation], tmp_path / "pages")
    pages = "".join(p.read_text(encoding="utf-8") for p in (tmp_path / "pages").rglob("*.html"))
    assert '<s title="Says again' in pages
    assert f"[repeats] Says again what an earlier sentence said.\n      {first}" in (
        explanation_text(explanation)
    )
    write_results(aesfeat.score(corpus, model), tmp_path / "run")
    assert f"<b>repeats</b> {first}" in (tmp_path / "run/report.html").read_text(encoding="utf-8")
