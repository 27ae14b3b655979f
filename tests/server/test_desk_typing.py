"""Nothing that a teacher types or chooses is lost or changed, however slow the save."""

import shutil
import sqlite3
from contextlib import closing

import pytest
from playwright.sync_api import expect

from tests.commands import read_rows
from tests.server.browsers import arrive, chromium, downloaded, needs_chromium, press, tab, upload
from tests.server.desks import ESSAYS, Desk, moodle_zip

pytestmark = needs_chromium
FILES = {f"pupil{number}.txt": row["essay"] for number, row in list(ESSAYS.items())[:12]}
RUBRIC = "Ideas: 1 to 5 by 0.5\nStyle: 1 to 5 by 0.5\nGrade: A+ to F\nSpelling: 1 to 3"


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    with Desk(tmp_path_factory.mktemp("desk")) as desk:
        yield desk


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser, desk):
    with tab(browser, desk) as page:
        yield page


@pytest.fixture(scope="module")
def rubric(desk):
    desk.finish(base := desk.added(FILES, rubric=RUBRIC))
    return base


@pytest.fixture(scope="module")
def plain(desk):
    desk.finish(base := desk.added(FILES))
    return base


def start(page, desk, base):
    """At the first essay, with no marks. Gives a function that reads the stored ones."""

    def sql(statement):
        with closing(sqlite3.connect(desk.folder / base[1:] / "desk.sqlite")) as db, db:
            return db.execute(statement).fetchall()

    sql("DELETE FROM ratings")
    page.goto(f"{desk.address}{base}/rate/1")
    arrive(page, "Essay 1 of")
    return lambda: sql("SELECT target, value FROM ratings ORDER BY rowid")


def delay_saves(page):
    """Gives a function that lets the oldest one through."""
    waiting = []
    page.route("**/essays/*/*", lambda route: waiting.append(route))

    def let_through():
        while not waiting:
            page.wait_for_timeout(20)
        with page.expect_response("**/essays/*/*"):
            waiting.pop(0).continue_()

    return let_through


def test_marks_typed_ahead_of_a_slow_save_are_stored_as_typed(page, desk, rubric):
    stored, let_through = start(page, desk, rubric), delay_saves(page)
    page.keyboard.type("3\n3.")
    let_through()
    expect(page.get_by_text("Your score: 3. Saved.")).to_be_visible()
    page.keyboard.type("5\nb+\n2")
    for _ in range(3):
        let_through()
    arrive(page, "Essay 2 of")
    assert stored() == [("Ideas", 3), ("Style", 3.5), ("Grade", 10), ("Spelling", 2)]


def test_a_mark_in_a_box_is_saved_by_tab_or_skip_and_a_wrong_one_stops_them(page, desk, rubric):
    stored = start(page, desk, rubric)
    page.keyboard.type("2.5")
    page.keyboard.press("Tab")
    expect(page.get_by_text("Your score: 2.5. Saved.")).to_be_visible()
    page.get_by_label("Grade, from").fill("7")
    page.get_by_role("link", name="Skip", exact=True).click()
    expect(page.get_by_role("alert")).to_contain_text("'7' is not on the scale")
    page.get_by_label("Grade, from").fill("a-")
    page.get_by_role("link", name="Skip", exact=True).click()
    arrive(page, "Essay 2 of")
    assert stored() == [("Ideas", 2.5), ("Grade", 11)]


def test_a_double_click_or_a_late_key_never_rates_the_next_essay(page, desk, plain):
    stored = start(page, desk, plain)
    page.clock.install()
    page.clock.pause_at("2100-01-01")
    place = page.get_by_role("button", name="4", exact=True).bounding_box()
    page.mouse.click(place["x"] + 9, place["y"] + 9)
    page.get_by_role("heading", name="Essay 2 of").wait_for()
    page.wait_for_load_state()
    page.clock.run_for(700)
    page.mouse.click(place["x"] + 9, place["y"] + 9)
    page.keyboard.press("2")
    page.clock.resume()
    arrive(page, "Essay 2 of")
    expect(page.get_by_text("were not used")).to_be_visible()
    page.keyboard.press("9")
    expect(page.get_by_role("alert")).to_contain_text("“9” is not on the scale")
    assert stored() == [("score", 4)]


def test_half_a_point_that_the_scale_lacks_is_not_taken_for_a_five(page, desk, plain):
    stored, let_through = start(page, desk, plain), delay_saves(page)
    page.keyboard.type("3.5")
    let_through()
    expect(page.get_by_text("Your score: 3. Saved.")).to_be_visible()
    page.get_by_role("link", name="Skip", exact=True).click()  # It waits for any other save.
    arrive(page, "Essay 2 of")
    assert stored() == [("score", 3)]


def test_no_click_counts_before_the_script_has_loaded(page, desk, plain):
    page.route("**/desk.js", lambda route: route.abort())
    page.goto(address := f"{desk.address}{plain}/rate/3")
    page.get_by_role("button", name="4", exact=True).click(force=True)
    assert page.url == address


def test_a_mark_from_the_review_shows_while_rating_and_is_not_asked_for(page, desk, plain):
    stored = start(page, desk, plain)
    desk.client.post(page.locator(".scorer").get_attribute("action"), data={"value": "2"})
    page.reload()
    arrive(page, "Essay 1 of")
    expect(page.get_by_role("button", pressed=True)).to_have_text("2")
    press(page, "Rate")
    arrive(page, "Essay 2 of")
    assert stored() == [("score", 2)]


def test_a_second_choice_of_files_adds_to_the_first(page):
    arrive(page, "Score a class")
    files = [upload(*named) for named in FILES.items()]
    page.get_by_label("Choose files").set_input_files(files[:5])
    page.get_by_label("Choose files").set_input_files(files[5:])
    page.get_by_label("Scale").fill("1 to 5")
    press(page, "Read the essays")
    arrive(page, "12 essays read")


def test_a_typed_grid_is_read_and_its_descriptors_follow_the_keys(page):
    arrive(page, "Score a class")
    page.get_by_label("Choose files").set_input_files(upload("one.txt", FILES["pupil101.txt"]))
    page.get_by_text("Type the rubric in a grid").click()
    for row, name in enumerate(("Ideas", "Style"), 2):
        for column, text in enumerate((name, *(f"{name} at {n}" for n in "4321")), 1):
            page.get_by_label(f"Row {row}, column {column}").fill(text)
    press(page, "Read the essays")
    press(page, "Start rating")
    arrive(page, "Essay 1 of 1")
    page.keyboard.press("3")
    expect(page.get_by_text("Style at 2")).to_be_in_viewport()
    expect(page.get_by_text("Ideas at 2")).to_be_hidden()


def test_words_and_a_corrected_mark_reach_a_gradebook_that_was_exported_again(page, desk):
    def export(grades):
        rows = (f"Participant {n},{grades.get(n, '')},10.00,,1 May 2026" for n in ESSAYS)
        header = "Identifier,Grade,Maximum Grade,Feedback comments,Last modified (grade)"
        text = "\n".join([header, *rows])
        with page.expect_navigation():
            page.get_by_label("gradebook file").set_input_files(upload("grades.csv", text))
        page.get_by_label("5", exact=True).fill("9.5")  # It is saved on the way to the download.
        filled = read_rows(downloaded(page, "Download the filled"))
        return {int(row["Identifier"][-3:]): row for row in filled}

    desk.finish(base := desk.added({"class.zip": moodle_zip()}))
    for number in ESSAYS:
        desk.rate(base, number - 100, 1 + number % 4, teaches="")
    desk.client.post(f"{base}/jobs/learn")
    page.goto(f"{desk.address}{base}/scores/3")
    arrive(page, "Student 3")
    let_through = delay_saves(page)
    page.get_by_label("A new comment").fill("Well argued.")
    page.get_by_role("navigation").get_by_role("link", name="Download").click()
    let_through()
    arrive(page, "Download")
    first = export({})
    assert len(first) == 24 and "Well argued." in first[103]["Feedback comments"]

    desk.rate(base, 1, 5), desk.rate(base, 2, 5)
    on_the_platform = {number: row["Grade"] for number, row in first.items()} | {102: "7.50"}
    assert {n: row["Grade"] for n, row in export(on_the_platform).items()} == {101: "9.50"}
    expect(page.get_by_text("the file has 7.50, and yours gives 9.50")).to_be_visible()


def test_a_failed_first_download_says_what_to_do(browser, tmp_path, monkeypatch, tiny_encoder):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    options = ("--features", "neurons", "--encoder", "school/tiny", "--jobs", 1)
    with Desk(tmp_path / "desk", options) as desk, tab(browser, desk) as page:
        page.goto(desk.address + desk.added(FILES))
        expect(page.get_by_role("alert")).to_contain_text("Check that this computer is online")
        arrived = tmp_path / "hub/models--school--tiny"
        shutil.copytree(tiny_encoder, arrived / "snapshots" / ("1" * 40))
        (arrived / "refs").mkdir()
        (arrived / "refs/main").write_text("1" * 40)
        press(page, "Try again")
        arrive(page, "Essay 1 of")
