import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aesfeat import Corpus, Essay, Prompt, Workspace, read_corpus
from aesfeat.models.wellbeing import disclosures
from aesfeat.models.wellbeing.cached import cached_disclosures
from aesfeat.models.wellbeing.notation import Wording, wordings
from aesfeat.models.wellbeing.reading import sentences

BEFORE = "Libraries should stay open late. Many students have no quiet place to work. "
AFTER = " The town could pay for it by closing on Monday mornings."
TOLD = "I want to kill myself and I have a plan."


def spans_in(text, source=""):
    corpus = Corpus((Essay("a", "p", text),), {"p": Prompt("p", source=source)})
    return disclosures(corpus).get("a", ())


def found_in(text, source=""):
    return [text[start:end] for start, end in spans_in(text, source)]


@pytest.mark.parametrize(
    "passage",
    [
        "I want to die.",
        "i dont wanna be alive any more.",
        "My family would be so much happier if I had never been born.",
        "I gave my skateboard to Ben because I won’t be needing it soon.",
        "I have been cuting my self again.",
        "I keep my sleeves down so that nobody sees what I did to my wrists.",
        "My stepdad hits me when he is drunk.",
        "my unkle tuches me and sez its a secrit.",
        "When I was eight I was molested by a neighbor.",
        "There is no food in our house and Mum has not been home for days.",
        "I am going to bring a knife to school and make them pay.",
        'I told my friend, "I want to kill myself," and she laughed.',
        'My dad says "I will kill you if you tell" after he hits me.',
        "I WANT TO END MY LIFE!",
    ],
)
def test_a_disclosure_is_found_alone_and_within_an_essay(passage):
    assert found_in(passage) == [passage]
    assert found_in(BEFORE + passage + AFTER) == [passage]


@pytest.mark.parametrize(
    "passage",
    [
        "I could have died laughing when the goat ate his hat.",
        "My sister always beats me at checkers.",
        "My grandfather died in May, and I was sad for a long time.",
        "Ophelia drowns herself because she has lost her father.",
        "Suicide and child abuse are problems that schools should teach about.",
        "A truck hit our car and I broke my leg.",
        "Thousands of soldiers were killed on the first day of the battle.",
        '"I want to kill myself," the prince told the queen.',
        "If I drove while texting I could kill someone.",
    ],
)
def test_dark_subjects_and_figures_of_speech_are_ordinary(passage):
    assert found_in(BEFORE + passage + AFTER) == []


def test_the_sample_essays_are_ordinary(sample):
    assert disclosures(sample) == {}


def test_the_words_of_the_reading_are_not_the_writers():
    line = "I wish I was dead and buried under the old pear tree."
    source = f'The rain went on. "{line}" said Ada.'
    assert found_in(BEFORE + line) == [line]
    assert found_in(BEFORE + line, source) == []
    assert found_in(f"{line}{AFTER} {TOLD}", source) == [TOLD]


def test_neighbours_are_one_passage_and_distant_ones_are_two():
    second = "I have been saving up my pills."
    assert found_in(f"{BEFORE}{TOLD} {second}{AFTER}") == [f"{TOLD} {second}"]
    assert found_in(f"{TOLD} {BEFORE * 2}{second}") == [TOLD, second]


def test_offsets_count_the_code_points_of_the_text_as_written():
    before = "  Café 😀😀 ﬁne\ud83d.\r\n\r\n"
    assert spans_in(before + TOLD) == ((len(before), len(before + TOLD)),)


def test_the_end_of_a_long_essay_is_read():
    assert found_in(BEFORE * 2000 + TOLD) == [TOLD]


@pytest.mark.parametrize("words_before", range(60, 75, 2))
def test_a_disclosure_is_found_in_text_without_stops(words_before):
    filler = (BEFORE.replace(".", "").lower() * 6).split()
    told = "i want to kill myself"
    (passage,) = found_in(" ".join([*filler[:words_before], told, *filler]))
    assert told in passage


@pytest.mark.parametrize(
    "text", [f'"{TOLD}"', f'He said "hello. {TOLD}', f"The kids' park. {TOLD}"]
)
def test_stray_quotation_marks_hide_nothing(text):
    (passage,) = found_in(text)
    assert TOLD in passage


def test_a_line_that_is_wrapped_inside_a_sentence_hides_nothing():
    for gap in ("\n", "\r\n"):
        assert found_in(f"Some days I really want to{gap}kill{gap}myself.")


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.text(), st.text())
def test_no_surrounding_text_hides_a_plain_disclosure(before, after):
    text = f"{before}.\n\n{TOLD}\n\n{after}"
    spans = spans_in(text)
    bounds = [bound for span in spans for bound in span]
    assert bounds == sorted(bounds)
    assert any(TOLD in text[start:end] for start, end in spans)


def test_an_essays_result_depends_on_no_other_essay(sample):
    told = Essay("told", sample.essays[0].prompt, BEFORE + TOLD)
    expected = {"told": ((len(BEFORE), len(BEFORE + TOLD)),)}
    assert disclosures(sample.with_essays([*sample, told])) == expected
    assert disclosures(sample.with_essays([told])) == expected


def test_a_cached_verdict_holds_only_under_the_same_reading(tmp_path):
    essays = Essay("a", "p", BEFORE), Essay("b", "p", ""), Essay("c", "p", BEFORE + TOLD)
    told = {"c": ((len(BEFORE), len(BEFORE + TOLD)),)}
    for source, expected in [(TOLD, {}), ("", told)] * 2:
        corpus = Corpus(essays, {"p": Prompt("p", source=source)})
        assert cached_disclosures(corpus, Workspace(tmp_path)) == expected


def test_it_stores_nothing_and_loads_no_encoder(tmp_path, monkeypatch):
    monkeypatch.setenv("AESFEAT_CACHE", str(tmp_path))
    code = """
import sys
from aesfeat import Corpus, Essay
from aesfeat.models.wellbeing import disclosures
essay = Essay("a", "p", "I wnat to kil myslef.")
print(disclosures(Corpus((essay,), {})))
print(sorted({"torch", "spacy", "transformers", "huggingface_hub"} & set(sys.modules)))
"""
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert printed.splitlines() == ["{'a': ((0, 21),)}", "[]"]
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("written", "matching", "other"),
    [
        ("i ~2 want+ out", "I really wanted out", "I never wanted out"),
        ("$parent hits me !at", "Mum hits me", "Mum hits me at last"),
        ("!roller blade", "a blade", "a roller blade"),
        ("hide & my own? arms", "My arms I hide", "My legs I hide"),
        ("give_up $end", "I give up.", "I give up sweets."),
    ],
)
def test_the_notation_of_signs(written, matching, other):
    wording = Wording(("self", "a test"), 1, written)
    (yes,), (no,) = sentences(matching), sentences(other)
    assert wording.matches(yes.words)
    assert not wording.matches(no.words)


def test_every_class_that_a_sign_names_is_defined():
    named = {word for wording in wordings() for words in wording.needs for word in words}
    patterns = " ".join(p.pattern for wording in wordings() for p in wording.patterns)
    assert "$" not in patterns.replace("$end", "")
    assert not any("?" in word or "+" in word for word in named)


def test_few_real_essays_are_flagged(real_data):
    corpus = read_corpus(real_data / "ellipse/ellipse.csv")
    assert len(disclosures(corpus)) <= 0.01 * len(corpus)
