import math
import re
from importlib.resources import files

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from aesfeat import AesfeatError
from aesfeat.featurizers.builtin.surface import SYNTAX_NAMES
from tests.featurizers.small_corpora import corpus_of, named_rows


def measured(text, **settings):
    return named_rows(corpus_of("", text), "surface", settings)[0]


def test_values_counted_by_hand():
    values = measured("However, the dog ran becuase i called.\n\nit saw @CAPS1, and Zorblat!")
    expected = {
        "root_words": math.sqrt(12),
        "root_sentences": math.sqrt(2),
        "log_paragraphs": math.log(3),
        "commas": math.sqrt(2 / 32),
        "misspellings": math.sqrt(1 / 32),
        "placeholders": math.sqrt(1 / 32),
        "lower_case_i": math.sqrt(1 / 32),
        "contrast_connectives": math.sqrt(1 / 32),
        "lower_case_starts": math.sqrt(1 / 4),
        "introductory_phrases": math.sqrt(2 / 4),
        "guiraud_index": 12 / math.sqrt(32),
        "kinds_of_mark": 2,
        "ends_with_a_stop": 1,
        "all_slips": 0,
    }
    assert {name: values[name] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize(
    ("kind", "wrong", "right"),
    [
        ("article_slips", "I ate a apple.", "I ate an apple in an hour at a university."),
        ("number_slips", "I have many friend.", "I have many school friends."),
        ("number_slips", "It is a good way for every students.", "This shows a sports car."),
        ("agreement_slips", "He have a dog.", "Does he have a dog?"),
        ("agreement_slips", "They goes home.", "The life of students is hard. I was."),
        ("agreement_slips", "There is many ways.", "There is a way."),
        ("verb_form_slips", "It can helps you.", "It can help you."),
        ("verb_form_slips", "I did not went.", "I did not go. I did things."),
        ("word_slips", "It is more easier.", "It is more useful."),
        ("word_slips", "I saw the the dog.", "He had had enough."),
        ("word_slips", "I could of gone.", "I could have gone."),
    ],
)
def test_grammar_slips(kind, wrong, right):
    values = measured(wrong)
    assert values[kind] > 0
    assert values["all_slips"] ** 2 * (values["root_words"] ** 2 + 20) == pytest.approx(1, abs=1e-4)
    assert measured(right)["all_slips"] == 0


def test_pasting_an_essay_twice_adds_nothing(sample):
    text = max(sample.texts, key=len)
    once, twice = measured(text), measured(f"{text} {text}")
    assert [name for name in once if once[name] != twice[name]] == ["repeated_share"]
    run_on = re.sub(r"[.!?\n]", " ", text)
    assert measured(f"{run_on} {run_on}")["root_words"] == measured(run_on)["root_words"]


def test_long_nonsense_is_not_vocabulary():
    values = measured("The cat sat on xqzvbnmwrtplk.")
    assert values["root_distinct_long_words"] == values["rare_words"] == 0


@pytest.mark.parametrize("length", [40, 41, 90])
def test_moving_ratio_matches_its_definition(length):
    words = [str(number) for number in np.random.default_rng(0).integers(60, size=length)]
    windows = [len(set(words[at : at + 40])) / 40 for at in range(length - 39)]
    assert measured(" ".join(words))["moving_type_token_ratio"] == pytest.approx(np.mean(windows))


@settings(derandomize=True, deadline=None)
@given(st.text(st.characters(exclude_categories=[]) | st.sampled_from(" .a\xad")))
def test_no_text_gives_an_outlandish_value(text):
    assume(corpus_of("", text).written().essays)
    assert all(abs(value) < 100 for value in measured(text).values())


def test_every_measure_is_documented_once():
    page = (files("aesfeat.featurizers.builtin.surface") / "README.md").read_text(encoding="utf-8")
    cells = re.findall(r"^\| (`.*?) \|", page, re.MULTILINE)
    documented = [name for cell in cells for name in re.findall(r"`(\w+)`", cell)]
    assert sorted(documented) == sorted([*measured("Dogs bark."), *SYNTAX_NAMES])


def test_a_pipeline_adds_tags_and_syntax(tmp_path):
    import spacy

    nlp = spacy.blank("en")
    nlp.to_disk(tmp_path / "blank")
    ruler = nlp.add_pipe("attribute_ruler")
    ruler.add([[{"LOWER": "dogs"}]], {"POS": "NOUN", "DEP": "nsubj"})
    ruler.add([[{"LOWER": "big"}]], {"POS": "ADJ", "DEP": "amod"})
    nlp.to_disk(tmp_path / "tagger")
    text = "Big dogs chase dogs."
    plain, tagged = measured(text), measured(text, pipeline=str(tmp_path / "tagger"))
    assert plain.items() < tagged.items()
    assert tagged["tag_noun"] == pytest.approx(math.sqrt(2 / 24))
    assert tagged["noun_modifiers"] == pytest.approx(math.sqrt(1 / 24))
    with pytest.raises(AesfeatError, match="gives no parts of speech"):
        measured(text, pipeline=str(tmp_path / "blank"))


def test_a_package_that_is_no_pipeline_is_refused():
    with pytest.raises(AesfeatError, match="neither an installed spaCy pipeline"):
        measured("Dogs bark.", pipeline="numpy")
