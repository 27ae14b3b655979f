from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aesfeat import Context
from aesfeat.text import analysis
from aesfeat.text.analysis import analyse
from aesfeat.text.lexicon import is_misspelt, stem, stop_words, syllables, zipf
from aesfeat.text.repeats import repeated

ANY_TEXT = st.text(st.characters(exclude_categories=[]) | st.sampled_from(" \n.!\"'(ab@"))


def test_tokens_words_and_lemmas_line_up():
    found = analyse("The Dogs ran. @CAPS1 didn’t!")
    assert found.tokens == ("The", "Dogs", "ran", ".", "@CAPS1", "did", "n't", "!")
    assert found.lemmas == ("the", "dog", "run", ".", "@caps", "do", "not", "!")
    assert found.words == ("the", "dogs", "ran", "@caps1", "did", "n't")
    assert found.sentences == ((0, 4), (4, 8))
    assert found.sentence_lemmas == [("the", "dog", "run"), ("@caps", "do", "not")]
    assert found.word_lemmas == ("the", "dog", "run", "@caps", "do", "not")


@pytest.mark.parametrize(
    ("text", "lemmas"),
    [
        ("Number numbers", "number number"),
        ("first does matter as", "first do matter as"),
        ("can't won’t dont", "can not will not do not"),
        ("left.then,now", "leave . then , now"),
        ("www.site.com 1,000.5 U.S.A.", "www.site.com 1,000.5 u.s.a."),
        ("co\xadop ¨", "coop \u0308"),
        ("of@CAPS2", "of @caps"),
        ("cafe\u0301 ﬁne", "café fine"),
    ],
)
def test_lemmas(text, lemmas):
    assert analyse(text).lemmas == tuple(lemmas.split())


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("One.  Two.\nThree", ["One.", "Two.", "Three"]),
        ("A title\r\n\r\nThe body\nruns on", ["A title", "The body\nruns on"]),
        ("He left.then came.", ["He left.", "then came."]),
        ("Go. “Stop!” Mr. Lee sat.", ["Go.", "“Stop!”", "Mr. Lee sat."]),
        (" \n ", []),
    ],
)
def test_sentences(text, sentences):
    assert analyse(text).sentence_texts == sentences


def test_sentences_are_those_of_spacys_sentencizer():
    import spacy

    nlp = spacy.blank("en")
    nlp.add_pipe("sentencizer")
    text = 'Is it so?! Yes, Dr. Who said so (twice.) It was "fine." We... left. The end'
    assert analyse(text).sentence_texts == [sentence.text for sentence in nlp(text).sents]


@settings(derandomize=True, deadline=None, max_examples=200)
@given(ANY_TEXT)
def test_any_text_is_covered_once(text):
    found = analyse(text)
    assert "".join(found.tokens) == "".join(analysis.plain(text).split())
    bounds = [0, *(stop for _, stop in found.sentences)]
    assert list(found.sentences) == list(pairwise(bounds)) and bounds[-1] == len(found.tokens)
    for (start, stop), sentence in zip(found.sentences, found.sentence_texts, strict=True):
        assert "".join(analysis.plain(sentence).split()) == "".join(found.tokens[start:stop])


def test_a_long_stretch_without_spaces_is_cut_for_spacy():
    assert max(map(len, analyse("a" * 3000).tokens)) == analysis.LONGEST_TOKEN


def test_spacys_strings_are_bounded(monkeypatch):
    import spacy

    made, blank = [], spacy.blank
    monkeypatch.setattr(spacy, "blank", lambda name: made.append(blank(name)) or made[-1])
    monkeypatch.setattr(analysis, "STRINGS_KEPT", 0)
    analyse("Afresh.")
    bound = len(made[-1].vocab.strings) + 1500
    monkeypatch.setattr(analysis, "STRINGS_KEPT", bound)
    for essay in range(30):
        analyse(" ".join(f"w{essay}x{word}" for word in range(100)))
        assert len(made[-1].vocab.strings) < bound + 500


def test_a_run_remembers_its_recent_analyses(monkeypatch):
    monkeypatch.setattr(analysis, "OVERHEAD_CHARACTERS", analysis.CHARACTERS_KEPT // 2 - 10)
    with Context():
        first = analyse("zero")
        assert analyse("zero") is first
        for text in ("one", "two"):
            analyse(text)
        assert analyse("zero") is not first and analyse("zero").tokens == first.tokens


def test_word_facts():
    assert stem("running") == "run" and "the" in stop_words() and "dog" not in stop_words()
    assert zipf("the") == pytest.approx(7.73, abs=0.01) and zipf("qzxqzx") == 0
    assert list(map(syllables, ["cat", "make", "table", "wanted", "computer"])) == [1, 1, 2, 2, 3]
    assert all(map(is_misspelt, ["becuase", "thier", "recieve", "activitys", "qzxqzx"]))
    right = ["because", "dirigibles", "colour", "café", "@caps1", "generic_name", "1999", "n't"]
    assert not any(map(is_misspelt, right))


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from("ab"), max_size=30), st.integers(1, 9))
def test_repeated_runs_match_a_plain_search(words, length):
    text, expected = "".join(words), [False] * len(words)
    for at in range(len(words) - length + 1):
        if text.find(text[at : at + length]) < at:
            expected[at : at + length] = [True] * length
    assert repeated(words, length).tolist() == expected
