import pytest

from aesfeat.text.spelling import correction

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
    "doesent": "doesn't",
    "inthe": "in the",
}
LEFT_ALONE = """
    colour organised travelled focussed programme pyjamas color organized traveled pajamas dialing
    reveled smartphone selfies driverless rearview statins goiter behoove udp arepas padel onigiri
    abuela familia hola guadalajara enjambment homeworks xqzvt
"""


@pytest.mark.parametrize(("written", "meant"), SLIPS.items())
def test_a_slip_gets_the_word_that_was_meant(written, meant):
    assert correction(written) == meant


def test_british_american_foreign_new_and_rare_words_are_left_alone():
    assert [word for word in LEFT_ALONE.split() if correction(word)] == []


def test_the_neighbours_settle_a_doubt():
    assert correction("wheather") == ""
    assert correction("wheather", "cold", "conditions") == "weather"
    assert correction("wheather", "decide", "they") == "whether"


def test_the_essays_own_words_settle_a_doubt():
    assert correction("collegues") == ""
    assert correction("collegues", nearby={"colleague"}) == "colleagues"


def test_a_word_is_not_suggested_in_a_form_that_would_still_be_wrong():
    assert correction("recieve", "to", "a") == "receive"
    assert correction("recieve", "has", "a") == ""


def test_a_writer_is_not_pushed_towards_american_or_british_spelling():
    assert correction("favarite") == ""
    assert correction("favarite", nearby={"favorite"}) == "favorite"


@pytest.mark.parametrize(
    ("written", "never"), [("fuckng", "fucking"), ("rapeing", "raping"), ("cliton", "clinton")]
)
def test_no_name_or_rude_word_is_suggested(written, never):
    assert correction(written, nearby={never}) != never


@pytest.mark.parametrize(
    ("before", "written", "after"),
    [("he", "forsees", "a"), ("they", "aret", "here"), ("it", "doest", "work")],
)
def test_a_rare_word_or_a_negative_is_not_turned_into_a_common_word(before, written, after):
    assert correction(written, before, after, {"forces", "are", "does"}) == ""
