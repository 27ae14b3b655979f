import random
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

from aesfeat.corpora.corpus import Corpus, Essay, Prompt
from aesfeat.featurizers.builtin.bert import Bert
from aesfeat.featurizers.builtin.surface import Surface
from aesfeat.featurizers.checks import ODD_TEXTS
from aesfeat.featurizers.features import Features
from aesfeat.featurizers.selection import Selection
from aesfeat.models import flags
from aesfeat.models.flags import limits
from aesfeat.models.flags.limits import order_gain
from aesfeat.models.flags.measures import KINDS
from aesfeat.scorers.base import CROSS_PROMPT, WITHIN_PROMPT, Examples, Task
from aesfeat.support.state import from_bytes, to_bytes
from aesfeat.support.workspace import Workspace
from aesfeat.text.encoder import Encoder
from tests.observing import learned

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
    def __init__(self, corpus, protocol, featurizer=None, encoder="no-such-encoder"):
        featurizer = featurizer or Surface()
        selection = Selection.of([featurizer.name], lambda name: featurizer)
        self.features = Features(selection, Encoder(encoder, "cpu", "float32"), Workspace(jobs=1))
        train, tune = (
            Examples(corpus.with_essays(part), {}, self.features)
            for part in (corpus.essays[4:], corpus.essays[:4])
        )
        self.state = from_bytes(to_bytes(flags.Screen().fit(Task(train, tune, protocol, 0))))

    def flags(self, prompt, *texts):
        essays = tuple(Essay(str(n), prompt.id, text) for n, text in enumerate(texts))
        examples = Examples(Corpus(essays, {prompt.id: prompt}), {}, self.features)
        return flags.Screen().flags(self.state, examples)

    def names(self, prompt, text):
        return [flag.name for flag in self.flags(prompt, text)[0]]


@pytest.fixture(scope="module")
def known(sample):
    """A screen fitted on one prompt, the prompt, and its essays that the screen has not seen."""
    name, part = next(iter(sample.by_prompt().items()))
    fitted = Screen(part.with_essays(e for n, e in enumerate(part) if n % 4), WITHIN_PROMPT)
    return fitted, part.prompts[name], sorted(part.texts[::4], key=len)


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


def test_copying_the_passage_is_flagged(known):
    fitted, prompt, texts = known
    assert fitted.names(replace(prompt, source=texts[-1]), texts[-1]) == ["copies-prompt"]


def test_flags_do_not_depend_on_the_batch(known):
    fitted, prompt, texts = known
    batch = [*texts, *ODD_TEXTS, GEOLOGY, "\ud800"]
    together = fitted.flags(prompt, *batch)
    assert together == [fitted.flags(prompt, text)[0] for text in batch]
    assert all(together[len(texts) :])


def test_a_corpus_of_one_word_answers_flags_none_of_them():
    prompt = Prompt("p")
    words = ["Paris", "paris", "Paris.", "PARIS", "Paris!"] * 3
    corpus = Corpus(tuple(Essay(str(n), "p", w) for n, w in enumerate(words)), {"p": prompt})
    assert Screen(corpus, WITHIN_PROMPT).flags(prompt, "Paris") == [()]


def test_a_new_prompt_is_judged_by_its_text(sample):
    fitted = Screen(sample, CROSS_PROMPT)
    asked = "Explain how a volcano erupts, why lava forms rock, and how geologists warn a town."
    other = "Describe a painting, its colours, brushwork, frame, artist, period and museum."
    assert fitted.names(Prompt("new", asked), GEOLOGY) == []
    assert fitted.names(Prompt("new", other), GEOLOGY) == ["off-topic"]
    assert fitted.names(Prompt("new", "Art"), GEOLOGY) == []
    assert fitted.names(Prompt("new"), GEOLOGY) == []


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
    for module in (limits,):
        monkeypatch.setattr(
            module, "meanings", lambda corpus, *_: np.array([vectors[t] for t in corpus.texts])
        )
    fitted = Screen(sample, CROSS_PROMPT, Bert(), tiny_encoder)
    assert fitted.names(Prompt("new", "Volcanoes"), GEOLOGY) == []
    assert fitted.names(Prompt("new", "Painting"), GEOLOGY) == ["off-topic"]
    assert fitted.names(Prompt("new", "Painting", "Volcanoes"), GEOLOGY) == []
    assert fitted.names(Prompt("new", "Volcanoes"), misspelt) == []

    story = "Write a story."
    vectors[story] = vectors["Painting"]
    assert fitted.state["story_cosine"] < fitted.state["prompt_cosine"]
    (flag,) = fitted.flags(Prompt("new", story), GEOLOGY)[0]
    assert flag.threshold == fitted.state["story_cosine"]


def test_a_short_answer_on_a_new_prompt_may_quote_more(sample):
    fitted, text = Screen(sample, CROSS_PROMPT), f"{GEOLOGY} {sample.texts[0][:90]}"
    for wording, is_flagged in (("Why does it erupt?", False), ("Write an essay on lava.", True)):
        assert (
            "copies-prompt" in fitted.names(Prompt("new", wording, GEOLOGY), text)
        ) == is_flagged


def test_a_misspelt_topic_word_is_still_on_the_topic():
    fillers = GEOLOGY.lower().replace(",", "").replace(".", "").split()
    essays = [f"The computer is a {word} and the computer is good for us." for word in fillers]
    prompt = Prompt("p")
    corpus = Corpus(tuple(Essay(str(n), "p", text) for n, text in enumerate(essays)), {"p": prompt})
    fitted = Screen(corpus, WITHIN_PROMPT)
    for word, is_off_topic in (("coumputor", False), ("gardning", True)):
        text = f"The {word} is a help and the {word} is nice for us."
        assert ("off-topic" in fitted.names(prompt, text)) == is_off_topic


def test_an_encoder_from_the_hub_leaves_the_topic_to_the_subject_encoder(
    sample, tiny_encoder, monkeypatch
):
    from aesfeat.scorers import subject
    from aesfeat.text import encoder

    wanted = subject.SUBJECT_ENCODER
    for module in (encoder, subject):
        monkeypatch.setattr(module, "encoder_folder", {wanted: Path(tiny_encoder)}.__getitem__)
    few = sample.with_essays(sample.essays[::8])
    fitted = Screen(few, CROSS_PROMPT, Bert(), "school/other")
    last = Encoder(wanted, "cpu", "float32").layer_means(few.texts)[:, -1]
    expected = last / np.linalg.norm(last, axis=1, keepdims=True)
    np.testing.assert_allclose(fitted.state["centre"], expected.mean(axis=0), atol=1e-5)


def test_meanings_are_the_last_layer(sample, tiny_encoder):
    few = sample.with_essays(sample.essays[::8])
    fitted = Screen(few, CROSS_PROMPT, Bert(), tiny_encoder)
    last = learned(fitted).features.encoder.layer_means(few.texts)[:, -1]
    expected = last / np.linalg.norm(last, axis=1, keepdims=True)
    np.testing.assert_allclose(
        limits.meanings(few, learned(fitted).features, None), expected, atol=1e-5
    )
    np.testing.assert_allclose(fitted.state["centre"], expected.mean(axis=0), atol=1e-5)


def test_order_gain_matches_its_definition():
    rng = np.random.default_rng(0)
    table, kinds = rng.normal(size=(len(KINDS),) * 2), rng.integers(0, 12, 50)
    counts = np.bincount(kinds[:-1] * len(KINDS) + kinds[1:], minlength=table.size)
    expected = table[kinds[:-1], kinds[1:]].mean() - table[np.ix_(kinds[:-1], kinds[1:])].mean()
    assert order_gain(table, sparse.csr_matrix(counts)) == pytest.approx([expected])
