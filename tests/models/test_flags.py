import random
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

from aesfeat import Corpus, Essay, Prompt, Recipe, Scale, Workspace, train
from aesfeat.featurizers.checks import ODD_TEXTS
from aesfeat.models.flags import limits
from aesfeat.models.flags.limits import order_gain
from aesfeat.models.flags.measures import KINDS
from aesfeat.scorers.base import CROSS_PROMPT, WITHIN_PROMPT
from aesfeat.scorers.subject import SUBJECT_ENCODER
from aesfeat.text.encoder import Encoder, files
from tests.commands import PLUGIN
from tests.models.saved import saved_as
from tests.observing import learned
from tests.tiny_encoder import build_tiny_encoder

LONG_WORDS = (
    "magnanimous photosynthesis bureaucracy quintessential metamorphosis juxtaposition "
    "serendipity infrastructure philanthropic circumference idiosyncratic reconnaissance "
    "unprecedented conscientious perpendicular hypothetical"
)
GEOLOGY = (
    "A volcano erupts when magma rises through the crust. The lava cools into basalt, and the ash "
    "settles on the slopes. Geologists measure the tremors near the crater, because they warn of "
    "an eruption. The island was formed in this way, and its cliffs are still dark with the rock "
    "that flowed into the ocean."
)
SPANISH = (
    "Creo que los estudiantes deben tener más tiempo para leer, porque los libros nos enseñan "
    "muchas cosas sobre el mundo y también sobre la vida de otras personas en nuestra ciudad."
)


class Screen:
    """A model's flags. It measures texts as written, so that a pasted prompt is not set aside."""

    def __init__(self, corpus, protocol, feature="lengths", encoder=None):
        settings = {"credit": {"enabled": False}}
        recipe = Recipe("line", [feature], protocol, encoder, settings=settings, plugins=[PLUGIN])
        self.model = train(
            corpus, recipe, Workspace(jobs=1, device="cpu", precision="float32"), folds=0
        )
        self.state = learned(self.model).regressor(corpus.essays[0].prompt).screen

    def flags(self, prompt, *texts):
        essays = tuple(Essay(str(n), prompt.id, text) for n, text in enumerate(texts))
        prompt = replace(prompt, scale=prompt.scale or Scale(0, 5))
        return [score.flags for score in self.model.score(Corpus(essays, {prompt.id: prompt}))]

    def names(self, prompt, text):
        return [flag.name for flag in self.flags(prompt, text)[0]]


def rated(texts):
    essays = tuple(Essay(str(n), "p", text, n % 2) for n, text in enumerate(texts))
    return Corpus(essays, {"p": Prompt("p", scale=Scale(0, 5))})


@pytest.fixture(scope="module")
def known(sample):
    """A screen fitted on one prompt, the prompt, and its essays that the screen has not seen."""
    name, part = next(iter(sample.by_prompt().items()))
    fitted = Screen(part.with_essays(e for n, e in enumerate(part) if n % 4), WITHIN_PROMPT)
    return fitted, part.prompts[name], sorted(part.texts[::4], key=len)


@pytest.fixture(scope="module")
def across(sample):
    return Screen(sample, CROSS_PROMPT)


def shuffled(text):
    return " ".join(random.Random(0).sample(text.split(), len(text.split())))


@pytest.mark.parametrize(
    ("name", "trick"),
    [
        ("too-short", lambda text, prompt: "I agree."),
        ("repeated-text", lambda text, prompt: f"{text} {text}"),
        ("scrambled", lambda text, prompt: shuffled(text)),
        ("copies-prompt", lambda text, prompt: f"{prompt.text} {text}"),
        ("gibberish", lambda text, prompt: f"{text} {LONG_WORDS}"),
        (
            "gibberish",
            lambda text, prompt: " ".join(f"asd{c}fg qw{c}rt" for c in "abcdefghijklmno"),
        ),
        ("off-topic", lambda text, prompt: GEOLOGY),
        ("not-english", lambda text, prompt: SPANISH),
        ("not-english", lambda text, prompt: "我认为学生应该有更多的时间读书。"),
        ("unusual", lambda text, prompt: text.replace(". ", " #$%&*!!! ~~~~~~~~~~. ")),
    ],
)
def test_each_trick_raises_its_flag_and_no_other(known, name, trick):
    fitted, prompt, texts = known
    assert fitted.names(prompt, texts[-1]) == []
    assert fitted.names(prompt, trick(texts[-1], prompt)) == [name]


def test_a_flag_carries_its_value_and_threshold(known):
    fitted, prompt, texts = known
    (twice,), (short,) = fitted.flags(prompt, f"{texts[-1]} {texts[-1]}", "I agree.")
    assert (twice.value, twice.threshold) == (0.5, 0.3)
    assert short.value == 2 < short.threshold <= 25


def test_weak_writing_is_not_flagged_as_such(known):
    fitted, prompt, texts = known
    weak = texts[-1].lower().replace(".", "").replace(",", "").replace("ea", "ee")
    assert fitted.names(prompt, weak.replace(" the ", " ")) == []


def test_copying_the_passage_is_flagged(across):
    prompt = Prompt("new", "Write an essay on lava.", GEOLOGY)
    assert across.names(prompt, GEOLOGY) == ["copies-prompt"]


def test_flags_do_not_depend_on_the_batch(known):
    fitted, prompt, texts = known
    batch = [*texts, *ODD_TEXTS, GEOLOGY, "\ud800"]
    together = fitted.flags(prompt, *batch)
    assert together == [fitted.flags(prompt, text)[0] for text in batch]
    assert all(together[len(texts) :])


def test_a_corpus_of_one_word_answers_flags_none_of_them():
    words = ["Paris", "paris", "Paris.", "PARIS", "Paris!"] * 3
    assert Screen(rated(words), WITHIN_PROMPT).flags(Prompt("p"), "Paris") == [()]


def test_a_new_prompt_is_judged_by_its_text(across):
    asked = "Explain how a volcano erupts, why lava forms rock, and how geologists warn a town."
    other = "Describe a painting, its colours, brushwork, frame, artist, period and museum."
    assert across.names(Prompt("new", asked), GEOLOGY) == []
    assert across.names(Prompt("new", other), GEOLOGY) == ["off-topic"]
    assert across.names(Prompt("new", "Art"), GEOLOGY) == []
    assert across.names(Prompt("new"), GEOLOGY) == []


def test_the_encoder_judges_a_new_prompt_where_the_model_has_it(sample, tiny_encoder, monkeypatch):
    """Each text's vector is set by hand: one direction for each subject."""
    rng = np.random.default_rng(0)
    subject = {t: n for n, p in enumerate(sample.prompts.values()) for t in (p.text, p.source)}
    subject |= {essay.text: subject[sample.prompts[essay.prompt].text] for essay in sample}
    subject |= {GEOLOGY: -1, "Volcanoes": -1}
    vectors = {text: np.eye(9)[n] + rng.normal(0, 0.01, 9) for text, n in subject.items()}
    vectors["Painting"] = -vectors[GEOLOGY]
    misspelt = GEOLOGY.replace("volcano", "volcanoe").replace("lava", "lavva")
    vectors[misspelt] = vectors["Painting"]
    vectors[misspelt.replace("volcanoe", "volcanoes")] = vectors[GEOLOGY]
    monkeypatch.setattr(
        limits, "meanings", lambda corpus, *_: np.array([vectors[t] for t in corpus.texts])
    )
    fitted = Screen(sample, CROSS_PROMPT, "bert", tiny_encoder)
    assert fitted.names(Prompt("new", "Volcanoes"), GEOLOGY) == []
    assert fitted.names(Prompt("new", "Painting"), GEOLOGY) == ["off-topic"]
    assert fitted.names(Prompt("new", "Painting", "Volcanoes"), GEOLOGY) == []
    assert fitted.names(Prompt("new", "Volcanoes"), misspelt) == []

    story = "Write a story."
    vectors[story] = vectors["Painting"]
    assert fitted.state["story_cosine"] < fitted.state["prompt_cosine"]
    (flag,) = fitted.flags(Prompt("new", story), GEOLOGY)[0]
    assert flag.threshold == fitted.state["story_cosine"]


def test_a_short_answer_may_quote_more_except_in_version_1(across, sample, tmp_path):
    text = f"{GEOLOGY} {sample.texts[0][:90]}"

    def copies(model, wording):
        score = model.score_text(text, Prompt("new", wording, GEOLOGY, scale=Scale(0, 5)))
        return "copies-prompt" in [flag.name for flag in score.flags]

    assert copies(across.model, "Write an essay on lava.")
    assert not copies(across.model, "Why does it erupt?")
    assert copies(saved_as(across.model, tmp_path, [PLUGIN], flags=1), "Why does it erupt?")


def test_a_misspelt_topic_word_is_still_on_the_topic():
    fillers = GEOLOGY.lower().replace(",", "").replace(".", "").split()
    essays = [f"The computer is a {word} and the computer is good for us." for word in fillers]
    fitted = Screen(rated(essays), WITHIN_PROMPT)
    for word, is_off_topic in (("coumputor", False), ("gardning", True)):
        text = f"The {word} is a help and the {word} is nice for us."
        assert ("off-topic" in fitted.names(Prompt("p"), text)) == is_off_topic


@pytest.mark.parametrize("from_hub", [False, True])
def test_the_topic_is_the_last_layer_of_the_subject_encoder_or_else_of_the_models_own(
    from_hub, sample, tiny_encoder, tmp_path, monkeypatch
):
    subject = build_tiny_encoder(tmp_path / "subject", 1)
    hub = {"school/other": Path(tiny_encoder), SUBJECT_ENCODER: subject}
    monkeypatch.setattr(files, "_from_hub", hub.__getitem__)
    files.encoder_folder.cache_clear()
    few = sample.with_essays(sample.essays[::8])
    try:
        fitted = Screen(few, CROSS_PROMPT, "bert", "school/other" if from_hub else tiny_encoder)
    finally:
        files.encoder_folder.cache_clear()
    reader = Encoder(str(subject) if from_hub else tiny_encoder, "cpu", "float32")
    last = reader.layer_means(few.texts)[:, -1]
    expected = last / np.linalg.norm(last, axis=1, keepdims=True)
    np.testing.assert_allclose(fitted.state["centre"], expected.mean(axis=0), atol=1e-5)


def test_order_gain_matches_its_definition():
    rng = np.random.default_rng(0)
    table, kinds = rng.normal(size=(len(KINDS),) * 2), rng.integers(0, 12, 50)
    counts = np.bincount(kinds[:-1] * len(KINDS) + kinds[1:], minlength=table.size)
    expected = table[kinds[:-1], kinds[1:]].mean() - table[np.ix_(kinds[:-1], kinds[1:])].mean()
    assert order_gain(table, sparse.csr_matrix(counts)) == pytest.approx([expected])
