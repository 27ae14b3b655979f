import html
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aesfeat import read_corpus

PARTS = ["“Don’t go,” she said. The café is shut & a < b.", "It's 2^p - 1 days, she said."]
ESSAY = "\n\n".join(PARTS)
PAGE = "".join(f'<p dir="ltr" style="a: b">{html.escape(part)}<br></p>\n' for part in PARTS)
SEEDED = settings(derandomize=True, deadline=None, max_examples=150, database=None)


def read(*texts):
    """The essays, and the sentences about repairs."""
    corpus = read_corpus(list(texts))
    return corpus.texts, [
        said for said in corpus.decisions if said.endswith((" essay.", " essays."))
    ]


def garbled(text):
    return text.encode().decode("windows-1252", "replace")


JOURNEYS = {
    "paragraph tags": PAGE,
    "escaped tags": html.escape(PAGE),
    "unescaped text in tags": f"<DIV>{PARTS[0]}</DIV><!-- note --><P>{PARTS[1]}<o:p></o:p>",
    "line breaks": ESSAY.replace("\n", "<br />\n"),
    "inline tags": ESSAY.replace("she said", "she&nbsp;<b>said</b>"),
    "entities": html.escape(ESSAY).replace("é", "&eacute;").replace("’", "&#146;"),
    "Excel": ESSAY.replace("\n", "_x000D_\n"),
    "Word's marks": ESSAY.replace("\n\n", " ^p^p") + "^p",
    "backslashes": ESSAY.replace("\n", "\\n"),
    "invisible": "\ufeff" + ESSAY.replace("said", "sa\xadid\u200d").replace(" ", "\u200b "),
    "terminal colours": f"\x1b[32m{ESSAY}\x1b[0m",
    "no-break spaces": ESSAY.replace(" ", "\xa0"),
    "separate accents": ESSAY.replace("é", "e\u0301").replace("\n\n", "\u2029"),
    "Windows-1252": garbled(ESSAY),
    "Latin-1": ESSAY.encode("windows-1252").decode("latin-1"),
    "twice garbled": ESSAY.encode().decode("latin-1").encode().decode("latin-1"),
    "Mac Roman": ESSAY.encode().decode("mac-roman"),
    "JSON": json.dumps(PARTS),
    "Python": repr(PARTS),
    "NumPy": str(np.array(PARTS)),
}


@pytest.mark.parametrize("journey", JOURNEYS)
def test_an_essay_arrives_as_it_was_written(journey):
    assert read(JOURNEYS[journey])[0] == [ESSAY]


@pytest.mark.parametrize(
    "text",
    [
        ESSAY,
        "If a<b and c>d, or x <y, z> w, then <b> is no tag. I <3 it -> <name>, <@CAPS1>.",
        "Start a paragraph with the <p> tag.",
        "AT&T; R&D &copy the rest",
        "(a+b)^p and x^p, in C:\\new",
        "One line\nand the next.  Two spaces,\xa0 a\ttab and some more words.",
        "[1] says so, and so does [2]",
        '["Stop" she said]',
        "👩\u200d👩\u200d👧 ½ x² … À la São Paulo, naïve",
    ],
)
def test_the_writers_own_text_is_unchanged(text):
    assert read(text) == ([text], [])


@SEEDED
@given(st.lists(st.sampled_from([*"<>&; a.\n\xadé['\"]", "<p>", "</p>", "&lt;", "^p", "<!--"])))
def test_cleaning_twice_changes_nothing_more(pieces):
    once, _ = read("".join(pieces))
    assert read(*once) == (once, [])


def test_each_kind_of_repair_is_counted():
    assert read("<p>a</p>", "<b>b\xad</b>", "c") == (
        ["a", "b", "c"],
        [
            "Removed HTML tags from 2 essays.",
            "Removed soft hyphens and other invisible characters from 1 essay.",
        ],
    )


@pytest.mark.parametrize("kind", [list, tuple, np.array])
def test_a_list_of_paragraphs_is_an_essay(kind):
    rows = [{"id": "1", "essay": kind(PARTS)}]
    assert read_corpus(rows).texts == read_corpus(pd.DataFrame(rows)).texts == [ESSAY]
