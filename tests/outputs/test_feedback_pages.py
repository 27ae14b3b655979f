import json
from dataclasses import replace

from bs4 import BeautifulSoup

from aesfeat import Flag, Scale, feedback, write_feedback
from tests.remarks.made_feedback import results_of

MARKUP = '<script>alert("x")</script>'


def page(path):
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")


def test_a_page_holds_the_whole_essay_as_text_with_its_fixes(tmp_path):
    run_on = " and then ".join(["we walked to the old mill becuase of rain"] * 5)
    text = f"It was {MARKUP} late & dark.\n\nToday {run_on}."
    (found,) = feedback(results_of(text, task=MARKUP))
    found = replace(
        found, id=f"../{MARKUP}", scores=dict.fromkeys([MARKUP, "b"], found.scores["score"])
    )
    write_feedback([found], tmp_path)
    assert not any(page(path).script for path in tmp_path.glob("*.html"))
    (own,) = tmp_path.glob("essay-*.html")
    essay = page(own).select_one(".essay")
    for pin in essay.select(".pin"):
        pin.extract()
    assert [note.extract().string for note in essay.select("rt, .tag")] == [
        "Run-on",
        *["because"] * 5,
    ]
    assert essay.get_text() == text


def test_a_students_page_has_nothing_of_another_and_the_teachers_has_who_needs_what(tmp_path):
    texts = ["We left becuase of zebras.", "They ran becuase i shouted.", "Otters swim.", ""]
    results = results_of(*texts, flags=(Flag("shared-passage", 9, 5, ("e9",)),))
    teachers = page(write_feedback(feedback(results), tmp_path))
    needs = [(n.b.string, [a["href"] for a in n.select("a")]) for n in teachers.select(".need")]
    assert needs == [
        ("Saying more", ["essay-e1.html", "essay-e2.html", "essay-e3.html"]),
        ("Spelling", ["essay-e1.html", "essay-e2.html"]),
    ]
    assert "shares a long passage" in teachers.select_one(".caution").get_text()
    own = page(tmp_path / "essay-e2.html").body.get_text()
    assert not any(word in own for word in ("zebras", "Otters", "e1", "e9", "shared"))
    assert [h.string for h in page(tmp_path / "all.html").select("h1")] == ["e1", "e2", "e3", "e4"]
    lines = (tmp_path / "feedback.jsonl").read_text().splitlines()
    assert [json.loads(line)["text"] for line in lines] == texts


def test_a_scale_of_words_shows_its_word(tmp_path):
    write_feedback(feedback(results_of("Hi.", scale=Scale.parse("low,fair,good,best"))), tmp_path)
    assert page(tmp_path / "essay-e1.html").select_one(".score b").string == "good"


def test_writing_again_leaves_no_page_of_the_earlier_class(tmp_path):
    write_feedback(feedback(results_of("One.", "Two.")), tmp_path)
    write_feedback(feedback(results_of("One.")), tmp_path)
    assert [path.name for path in tmp_path.glob("essay-*")] == ["essay-e1.html"]


def test_a_students_name_heads_the_page_that_the_id_names(tmp_path):
    (found,) = feedback(results_of("We left becuase of rain."))
    teachers = page(write_feedback([replace(found, student=MARKUP)], tmp_path))
    assert {(a.string, a["href"]) for a in teachers.select(".need a")} == {
        (MARKUP, "essay-e1.html")
    }
    assert page(tmp_path / "essay-e1.html").h1.string == MARKUP
