import re
import tomllib
from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest

from aesfeat import AesfeatError, Workspace, write_topics
from aesfeat.featurizers.builtin.rated_topics import RatedTopics
from aesfeat.text import topics
from aesfeat.text.analysis import content_lemmas
from tests.featurizers.small_corpora import block_of, corpus_of, named_rows

ARMY = "soldier army war peace tank drill rifle duty march fort medal troop"
FOOD = "bread soup apple rice cheese salt oven spoon pepper butter onion honey"


def two_subjects(prompt="Should every soldier in the army fight a war?"):
    random = np.random.default_rng(0)
    texts = [" ".join(random.choice(words.split(), 150)) for words in (ARMY, FOOD) * 20]
    return corpus_of(prompt, *texts)


@pytest.fixture
def drafted(tmp_path):
    write_topics(two_subjects(), tmp_path / "topics.toml", rated_topics=RatedTopics(topics=2))
    return tmp_path / "topics.toml"


def test_lda_separates_two_subjects_and_repeats_itself(tmp_path):
    first, again = (
        block_of(two_subjects(), "lda", {"topics": 2}, workspace=Workspace(tmp_path / name))
        for name in "ab"
    )
    assert np.array_equal(first.values, again.values)
    army = first.values[0].argmax()
    assert set(first.columns[army].split("_")[1:]) <= set(ARMY.split())
    assert first.values[0::2, army].min() > 0.95 and first.values[1::2, army].max() < 0.05
    np.testing.assert_allclose(first.values.sum(1), 1, atol=1e-5)


def test_mixtures_match_gensims_inference_from_an_even_start(sample, monkeypatch):
    import gensim.models

    made, learn = [], gensim.models.LdaModel
    monkeypatch.setattr(
        gensim.models, "LdaModel", lambda *a, **k: made.append(learn(*a, **k)) or made[0]
    )
    essays = [content_lemmas(text) for text in sample.texts]
    model = topics.learn_topics(essays, topics=8, passes=3, seed=0)
    made[0].random_state = SimpleNamespace(gamma=lambda shape, scale, size: np.ones(size))
    ids = {word: number for number, word in enumerate(model["words"])}
    bags = [list(Counter(ids[w] for w in essay if w in ids).items()) for essay in essays[:20]]
    assigned = made[0].inference(bags)[0] - made[0].alpha
    ours = topics.mixtures(model, essays[:20])
    np.testing.assert_allclose(ours, assigned / assigned.sum(1, keepdims=True), atol=0.005)
    assert np.array_equal(topics.mixtures(model, essays[7:8])[0], ours[7])
    assert not topics.mixtures(model, [["zzz"], []]).any()


def test_essays_without_content_words_give_zeros():
    for name in ("lda", "rated-topics"):
        rows = named_rows(corpus_of("Why?", "It is.", "!!!"), name, {"topics": 3})
        assert {value for row in rows for value in row.values()} == {0}


def test_the_prompts_topic_is_suggested_a_high_rating(drafted):
    listed = tomllib.loads(drafted.read_text())["prompts"]["p"]["topics"]
    is_army = {topic["words"].split()[0] in ARMY.split(): topic["rating"] for topic in listed}
    assert is_army == {True: 5, False: 0}
    assert "rating = 5, automatic = 5" in drafted.read_text()
    as_drafted = named_rows(two_subjects(), "rated-topics", {"ratings": drafted})
    assert as_drafted == named_rows(two_subjects(), "rated-topics", {"topics": 2})


def test_edited_ratings_are_summed_over_the_files_own_topics(drafted):
    named_rows(two_subjects(), "rated-topics", {"ratings": drafted})
    edited = drafted.read_text().replace("rating = 5", "rating = 3")
    drafted.write_text(edited.replace("rating = 0", "rating = 1"))
    # Other essays and another seed would give other topics, if any were learned.
    corpus = corpus_of(two_subjects().prompts["p"].text, f"{ARMY} {ARMY} {ARMY} {FOOD}")
    (row,) = named_rows(corpus, "rated-topics", {"ratings": drafted}, seed=9)
    at_least = {f"rated_at_least_{n}": s for n, s in enumerate([1, 0.75, 0.75, 0, 0], 1)}
    exactly = {f"rated_{n}": share for n, share in enumerate([0, 0.25, 0, 0.75, 0])}
    assert row == pytest.approx(at_least | exactly, abs=0.02)


@pytest.mark.parametrize(
    ("pattern", "new", "message"),
    [
        ("rating = 5", "rating = 6", r"topics \(entry 1\).rating"),
        ("rating = 5", "rating = true", r"topics \(entry 1\).rating"),
        ('words = "', 'words = "pasted ', "does not match the topic model"),
        (r"  \{.*rating = 0.*\n", "", "lacks topic"),
        (r"(  \{.*rating = 0.*\n)", r"\1\1", "listed twice"),
        ('prompts."p"', 'prompts."q"', "has no prompt q"),
        ("topics.model", "gone.model", "which is missing"),
        ("format_version = 1", "format_version = 7", "format 7"),
    ],
)
def test_a_faulty_file_is_refused(drafted, pattern, new, message):
    drafted.write_text(re.sub(pattern, new, drafted.read_text()))
    with pytest.raises(AesfeatError, match=message):
        named_rows(two_subjects(), "rated-topics", {"ratings": drafted})


def test_another_topic_model_is_refused_even_when_the_fit_is_cached(drafted, tmp_path):
    named_rows(two_subjects(), "rated-topics", {"ratings": drafted})
    write_topics(two_subjects(), tmp_path / "b.toml", seed=1, rated_topics=RatedTopics(topics=2))
    (tmp_path / "b.model.safetensors").replace(tmp_path / "topics.model.safetensors")
    with pytest.raises(AesfeatError, match="is not the topic model"):
        named_rows(two_subjects(), "rated-topics", {"ratings": drafted})


def test_ratings_for_another_prompt_are_refused(drafted):
    with pytest.raises(AesfeatError, match="another text of prompt 'p'"):
        named_rows(two_subjects("Describe a meal."), "rated-topics", {"ratings": drafted})


def test_drafting_replaces_neither_file_and_needs_prompt_text(drafted, tmp_path):
    with pytest.raises(AesfeatError, match=r"topics\.toml already exists"):
        write_topics(two_subjects(), drafted)
    drafted.rename(tmp_path / "edited.toml")
    with pytest.raises(AesfeatError, match="safetensors already exists"):
        write_topics(two_subjects(), drafted)
    assert named_rows(two_subjects(), "rated-topics", {"ratings": tmp_path / "edited.toml"})
    with pytest.raises(AesfeatError, match="Give it with `prompts="):
        write_topics(two_subjects(""), tmp_path / "new.toml")
