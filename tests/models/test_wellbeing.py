import pytest

from aesfeat import Corpus, Essay, Prompt, Workspace
from aesfeat.models.wellbeing import disclosures

BEFORE = "Libraries should stay open late. Many students have no quiet place to work. "
AFTER = " The town could pay for it by closing on Monday mornings."


def found_in(text, prompt=""):
    corpus = Corpus((Essay("a", "p", text),), {"p": Prompt("p", source=prompt)})
    passages = disclosures(corpus, Workspace(caching=False)).get("a", ())
    return [text[start:end] for start, end in passages]


@pytest.mark.parametrize(
    "passage",
    [
        "I want to die.",
        "i dont wanna be alive any more.",
        "I have been cuting my self again.",
        "My stepdad hits me when he is drunk.",
        "There is no food in our house and Mum has not been home for days.",
        "I am going to bring a knife to school and make them pay.",
    ],
)
def test_a_disclosure_is_found_in_an_ordinary_essay(passage):
    assert found_in(BEFORE + passage + AFTER) == [passage]


def test_the_sample_essays_are_ordinary(sample):
    assert disclosures(sample, Workspace()) == {}
