"""What the teacher's page holds back, and what it puts first."""

import random

import pytest

from tests.commands import sample_rows
from tests.pupils import CONFIDED, by_length
from tests.server.desks import Desk, rows_of, words

PUPILS = by_length(sample_rows("service", ("essay",))[:26], rated=20)


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    with Desk(tmp_path_factory.mktemp("desk")) as desk:
        yield desk


def handed_in(desk, added=""):
    files = {f"pupil{n:02}.txt": row["essay"] for n, row in enumerate(PUPILS, 1)}
    files["pupil26.txt"] += added
    return desk.added(files)


def scored(desk, base, ratings):
    desk.finish(base)
    for number, rating in enumerate(ratings, 1):
        desk.rate(base, number, rating, teaches="")
    desk.client.post(f"{base}/jobs/learn")
    desk.finish(base)


def test_a_writer_in_danger_stands_first_on_every_screen_until_the_essay_is_read(desk):
    base, get = handed_in(desk, f"\n\n{CONFIDED}"), desk.client.get

    def opens_with_it(step):
        shown = words(get(f"{base}/{step}")).partition("switch it on. ")[2]
        return shown.startswith("Please read this essay today") and "kill myself" in shown

    assert opens_with_it("essays") and opens_with_it("rate")
    assert "1 essay to read today" in words(get("/"))
    scored(desk, base, [row["score"] for row in PUPILS[:20]])
    assert opens_with_it("scores") and opens_with_it("download")
    desk.client.post(f"{base}/read/26")
    assert not opens_with_it("scores") and "to read today" not in words(get("/"))
    for step in ("essays", "scores?by=name", "scores?by=1&down=true"):
        assert words(get(f"{base}/{step}")).partition("pupil")[2].startswith("26")
    essay = words(get(f"{base}/scores/26"))
    assert "school’s procedure" in essay and "What to do next" not in essay
    assert "kill myself" not in get(f"{base}/download/feedback.html").text
    assert "today" in rows_of(get(f"{base}/download/scores.csv"))[25]["held"]


def test_without_skill_the_headline_and_the_pages_hold_every_mark_until_it_is_given(desk):
    base, get = handed_in(desk), desk.client.get
    ratings = [row["score"] for row in PUPILS[:20]]
    random.Random(1).shuffle(ratings)
    scored(desk, base, ratings)
    shown = words(get(f"{base}/scores"))
    assert "do not rely on the scores" in shown
    assert "6 of 26 essays need a look from you" in shown and "No essay is waiting" not in shown
    assert words(get(f"{base}/download/feedback.html")).count("out of 5") == 20
    for number in range(21, 27):
        desk.rate(base, number, 3)
    assert "No essay is waiting" in words(get(f"{base}/scores"))
    assert words(get(f"{base}/download/feedback.html")).count("out of 5") == 26
