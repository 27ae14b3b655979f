import pytest

from aesfeat.text.spelling import corrections

SLIPS = {
    "becuase": "because",
    "definately": "definitely",
    "recieve": "receive",
    "occured": "occurred",
    "goverment": "government",
    "opertunity": "opportunity",
    "countrys": "countries",
    "shelfs": "shelves",
    "posible": "possible",
    "aswell": "as well",
}
LEFT_ALONE = """
    colour organised travelled focussed programme pyjamas color organized smartphone selfies
    arepas padel onigiri abuela familia hola guadalajara enjambment homeworks xqzvt
"""


@pytest.mark.parametrize(("written", "meant"), SLIPS.items())
def test_a_slip_gets_the_word_that_was_meant(written, meant):
    assert corrections(written)[0] == meant


def test_british_foreign_new_and_rare_words_are_left_alone():
    assert [word for word in LEFT_ALONE.split() if corrections(word)] == []


def test_the_essays_own_words_settle_a_doubt():
    assert corrections("grabe", {"grade"})[0] == "grade"
    assert corrections("grabe", {"grave"})[0] == "grave"


@pytest.mark.parametrize(
    ("written", "never"), [("fuckng", "fucking"), ("rapeing", "raping"), ("cliton", "clinton")]
)
def test_no_name_or_rude_word_is_suggested(written, never):
    assert never not in corrections(written, {never})
