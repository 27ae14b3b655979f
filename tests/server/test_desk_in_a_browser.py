"""The teacher's job, in Chromium, mostly by keyboard."""

import re

import pytest
from playwright.sync_api import expect

from tests.commands import read_rows, sample_rows
from tests.server.browsers import arrive, chromium, downloaded, needs_chromium, press, tab
from tests.server.desks import ESSAYS, Desk

pytestmark = needs_chromium
MARKUP = "<img src=x onerror=alert(1)><b>{{7*7}}"


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    with Desk(tmp_path_factory.mktemp("desk")) as desk:
        yield desk


@pytest.fixture
def page(desk):
    with chromium() as browser, tab(browser, desk) as page:
        yield page


def test_the_sample_goes_from_essays_to_marks(page, desk):
    sample = {row["essay"][:40]: row for row in sample_rows("late_start")}
    arrive(page, "Score a class")
    press(page, "Try the sample")
    arrive(page, "40 essays read")
    press(page, "Start rating")
    given = {}
    for place in range(1, 13):
        arrive(page, f"Essay {place} of 20")
        row = sample[page.locator(".essay").text_content()[:40]]
        given[row["id"]] = row["score"]
        page.keyboard.press(row["score"])
    arrive(page, "Essay 13 of 20")
    other = page.context.new_page()
    other.goto(page.url.rpartition("/")[0])
    arrive(other, "Essay 13 of 20")
    other.keyboard.press("ArrowLeft")
    arrive(other, "Essay 12 of 20")
    expect(other.get_by_role("button", pressed=True)).to_have_text(row["score"])
    expect(other.get_by_text("Scoring can start, but 20 give better scores")).to_be_visible()
    other.close()
    press(page, "model-labelled ratings")
    arrive(page, "Ready to score")
    press(page, "Score the class")
    arrive(page, re.compile("^The class"))

    chart = page.get_by_role("img", name="Essays at each score").get_attribute("aria-label")
    assert sum(map(int, re.findall(r": (\d+)", chart))) == 40
    expect(page.get_by_text("Tested on the 20 essays that you rated")).to_be_visible()
    name = page.get_by_role("rowheader").first.inner_text()
    press(page, "Check")
    arrive(page, name)
    changed = given[name] = "1" if page.locator(".machine").inner_text() != "1" else "5"
    page.get_by_role("button", name=changed, exact=True).press("Enter")
    expect(page.get_by_text(f"Your score: {changed}. Saved.")).to_be_visible()
    page.reload()
    expect(page.get_by_role("button", pressed=True)).to_have_text(changed)

    press(page, "Download")
    arrive(page, "Download")
    finals = {row["Name"]: row["Mark"] for row in read_rows(downloaded(page, "Download marks"))}
    assert (len(finals), finals | given) == (40, finals)
    assert downloaded(page, "Download feedback").read_bytes().startswith(b"PK")
    press(page, "Open to print")
    expect(page.get_by_role("article").filter(has_text=name)).to_contain_text(f"{changed} out of 5")
    page.go_back()
    press(page, "Save the model")
    expect(page.get_by_text("Model saved")).to_be_visible()
    press(page, "Delete")
    press(page, "Delete for good")
    arrive(page, "Score a class")
    expect(page.get_by_role("heading", name="Saved rubrics")).to_be_visible()
    assert not list(desk.folder.glob("assignments/*"))


def test_a_rubric_with_markup_everywhere_and_a_stopped_server(page, desk):
    files = [[f"{MARKUP}{n}.txt", f"a {MARKUP} {row['essay']}"] for n, row in ESSAYS.items()][:12]
    page.evaluate(
        """files => {
          const dataTransfer = new DataTransfer();
          for (const [name, text] of files) dataTransfer.items.add(new File([text], name));
          document.dispatchEvent(new DragEvent("drop", { dataTransfer }));
        }""",
        files,
    )
    page.get_by_label("Name", exact=True).fill(MARKUP)
    page.get_by_label("wording").fill(f"Is x<y? {MARKUP}")
    page.get_by_label("Rubric, if").fill(
        f"{MARKUP}: C, B, A\nSpelling, grammar\nStyle: 1 to 5 by 0.5"
    )
    page.get_by_label("Scale").fill(MARKUP)
    press(page, "Read the essays")
    expect(page.locator(".field:has(#scale) [role=alert]")).to_contain_text(f"'{MARKUP}' is not")
    expect(page.get_by_label("Scale")).to_be_focused()
    page.get_by_label("Scale").fill("0-3")
    press(page, "Read the essays")
    arrive(page, "12 essays read")
    press(page, "Start rating")
    for place in range(1, 12):
        arrive(page, f"Essay {place} of 12")
        page.keyboard.type(f"{'cba'[place % 3]}{place % 4}{1 + place % 8 / 2}\n")
    arrive(page, "Essay 12 of 12")
    press(page, "Score the class")
    arrive(page, re.compile("^The class"))
    rows = [row.split("\t") for row in page.locator("tbody tr").all_inner_texts()]
    assert sorted(row[1:4] for row in rows if row[5] == "You") == sorted(
        ["CBA"[place % 3], str(place % 4), f"{1 + place % 8 / 2:g}"] for place in range(1, 12)
    )
    for name in (MARKUP[:20], "Essays", "Download", "Open to print"):
        assert page.locator("img[src=x]").count() == 0
        assert MARKUP in page.locator("body").inner_text()
        press(page, name)
        page.wait_for_load_state()
    page.go_back()
    press(page, "Rate")
    arrive(page, "Essay 12 of 12")

    desk.kill()
    page.keyboard.press("a")
    expect(page.get_by_role("alert")).to_contain_text("this was not saved")
    expect(page.get_by_role("button", pressed=True)).to_have_count(0)
    desk.start()
