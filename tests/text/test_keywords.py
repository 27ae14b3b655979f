import csv

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aesfeat import AesfeatError, Corpus, Prompt, write_keywords
from aesfeat.text.keywords import Stems, draft_keywords, read_keywords

# The first four are ICLE prompts, as Persing and Ng quote them.
DEGREES = (
    "Most university degrees are theoretical and do not prepare students for the real world. "
    "They are therefore of very little value."
)
PRISON = (
    "The prison system is outdated. No civilized society should punish its criminals: "
    "it should rehabilitate them."
)
ORWELL = (
    'In his novel Animal Farm, George Orwell wrote "All men are equal but some are more equal '
    'than others." How true is this today?'
)
MARX = (
    "Marx once said that religion was the opium of the masses. If he was alive at the end of the "
    "20th century, he would replace religion with television."
)


def components(prompt):
    return [component.text for component in draft_keywords(prompt).components]


def corpus_of(**texts):
    return Corpus((), {name: Prompt(name, text) for name, text in texts.items()})


def test_the_papers_components():
    assert components(DEGREES) == [
        "Most university degrees are theoretical",
        "Most university degrees do not prepare students for the real world",
        "Most university degrees are therefore of very little value",
    ]


def test_the_papers_primary_and_secondary_keywords():
    third = draft_keywords(PRISON).components[2]
    assert third.primary == ("rehabilitate",)
    assert "society" in third.secondary


def test_the_core_drops_attributions():
    assert draft_keywords(ORWELL).core == "All men are equal but some are more equal than others."
    assert "Marx" not in draft_keywords(MARX).core


def test_religion_counts_for_adherence_and_is_no_primary_keyword():
    for component in draft_keywords(MARX).components:
        assert "religion" in component.adherence and "religion" not in component.primary


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        (
            "Do you agree or disagree with the following statement? Cities need more parks. "
            "Use specific reasons and examples to support your answer.",
            ["Cities need more parks"],
        ),
        (
            "What causes floods and how can towns prevent them? Write at least 250 words.",
            ["What causes floods", "how can towns prevent them"],
        ),
        (
            "Write a letter to Dr. Lee in which you state your opinion on uniforms, hats, etc., "
            "in school.",
            ["uniforms, hats, etc., in school"],
        ),
        ("Read the poem and explain why the sailor weeps.", ["why the sailor weeps"]),
        (
            "Describe a lake. Describe a hill. Describe a cave. Describe a marsh.",
            ["a lake", "a hill", "a cave; a marsh"],
        ),
        ("Explain how judges use evidence, giving two examples.", ["how judges use evidence"]),
        ("Curfews for teenagers", ["Curfews for teenagers"]),
    ],
)
def test_orders_are_peeled_down_to_their_subject(prompt, expected):
    assert components(prompt) == expected


def test_asap_prompts(real_data):
    with (real_data / "asap" / "prompts.csv").open(encoding="utf-8") as file:
        drafts = [draft_keywords(row["prompt"]) for row in csv.DictReader(file)]
    subjects = "computers censorship cyclist hibiscus mood dirigibles patience laughter"
    advice = {"support", "write", "persuade", "newspaper", "paterson", "relevant", "specific"}
    for draft, subject in zip(drafts, subjects.split(), strict=True):
        words = {word for component in draft.components for word in component.adherence}
        assert subject in words and not words & advice


def test_keywords_match_inflections_and_phrases_but_not_parts_of_words():
    stems = Stems("Criminals were punished in the real worlds of geese.")
    keywords = ["criminal", "punishing", "real world", "world real", "goose", "pun", "crime"]
    assert stems.found(keywords) == ["criminal", "punishing", "real world", "goose"]
    assert (stems.coverage(keywords), stems.coverage([])) == (4 / 7, 0)


PIECES = [*DEGREES.split(), *ORWELL.split(), "Write", "OR", "\n", "\\", "\x1b", "?", ";", "é", "#"]


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), min_size=1).map(" ".join).filter(str.strip), st.text())
def test_any_prompt_gets_a_draft_that_survives_the_file(tmp_path_factory, text, name):
    path = tmp_path_factory.mktemp("keywords") / "keywords.toml"
    drafts = write_keywords(Corpus((), {name: Prompt(name, text)}), path)
    assert 1 <= len(drafts[name].components) <= 3
    assert read_keywords(path) == drafts


def test_an_existing_file_is_kept(tmp_path):
    (tmp_path / "keywords.toml").write_text("mine")
    with pytest.raises(AesfeatError, match="already exists"):
        write_keywords(corpus_of(a=PRISON), tmp_path / "keywords.toml")
    assert (tmp_path / "keywords.toml").read_text() == "mine"


def test_prompts_without_text_are_left_out(tmp_path, caplog):
    assert list(write_keywords(corpus_of(a=PRISON, b=""), tmp_path / "k.toml")) == ["a"]
    assert "Left out prompt b" in caplog.text
    with pytest.raises(AesfeatError, match="Give it with `prompts="):
        write_keywords(corpus_of(b=""), tmp_path / "other.toml")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("format_version = 1", "format_version = 2", "format 2.*Upgrade"),
        ("format_version = 1", "", "must begin with"),
        ('["rehabilitate"]', "[rehabilitate]", r"not valid TOML.*line \d+"),
        ('["rehabilitate"]', '"rehabilitate"', r"components \(entry 3\).primary.*square brackets"),
        ('["rehabilitate"]', '["?"]', "component 3 of prompt 'a' holds no word"),
        ("\ncore =", "\ncoer =", "prompts.a.coer: there is no such key"),
    ],
)
def test_a_faulty_file_is_refused_with_the_place(tmp_path, old, new, message):
    path = tmp_path / "keywords.toml"
    write_keywords(corpus_of(a=PRISON), path)
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(AesfeatError, match=message):
        read_keywords(path)
