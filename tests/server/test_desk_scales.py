"""Scales and ratings as a teacher types them on the page."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

from aesfeat.server.desk.store import Card, Folder
from tests.commands import PATIENCE_SECONDS, sample_rows, write_rows
from tests.server.desks import Desk, words

ROWS = sample_rows("service", ["id", "essay"])[:12]


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    with Desk(tmp_path_factory.mktemp("desk")) as desk:
        yield desk


def table(folder, **columns):
    path = write_rows(folder / "class.csv", [row | columns for row in ROWS])
    return {path.name: path.read_bytes()}


@pytest.mark.parametrize(
    ("scale", "typed", "saved"),
    [
        ("0-100%", "17/20", "85"),
        ("out of 20", "85%", "17"),
        ("A to F", "b", "B"),
        ("1 to 6", "4/10", None),
    ],
)
def test_a_typed_rating_is_put_on_the_scale_or_refused(desk, tmp_path, scale, typed, saved):
    base = desk.added(table(tmp_path), scale=scale)
    assert desk.rate(base, 1, typed).json().get("saved") == saved
    desk.client.post(f"{base}/delete")


def stored(desk, base):
    return Folder(desk.folder / "assignments" / base.rpartition("/")[2])


@pytest.mark.parametrize(
    ("columns", "fields", "rating"),
    [
        ({"score": "17/20"}, {"scale": "percent"}, 85),
        ({"Ideas": "17/20"}, {"scale": "0 to 100", "traits": "Ideas\nStyle"}, 85),
        ({"score": "14.5"}, {"scale": "out of 20"}, 14.5),
        ({"score": "Good"}, {"scale": "Excellent, Good, Fair, Poor"}, 3),
    ],
)
def test_ratings_in_the_files_are_put_on_the_scale(desk, tmp_path, columns, fields, rating):
    base = desk.added(table(tmp_path, **columns), **fields)
    first, *_ = stored(desk, base).ratings().values()
    assert list(first.values()) == [rating] * len(ROWS)
    desk.client.post(f"{base}/delete")


def test_the_school_year_is_named_and_left_out(desk, tmp_path):
    base = desk.added(table(tmp_path, Grade=9), scale="0 to 20")
    assert stored(desk, base).ratings() == {"score": {}}
    assert "may be the school year" in words(desk.client.get(f"{base}/essays"))
    desk.client.post(f"{base}/delete")


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")
def test_the_page_asks_beside_the_field_which_level_is_the_best(desk, tmp_path):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_default_timeout(PATIENCE_SECONDS * 1000)
        page.goto(desk.address)
        page.set_input_files("[name=files]", write_rows(tmp_path / "class.csv", ROWS))
        page.fill("#scale", "Oak, Sapling, Acorn")
        page.fill("#traits", "Ideas\nStyle: Spark, Blaze\nSpelling: 1 to 3")
        page.get_by_role("button", name="Read the essays").click()
        page.locator(".field:has(#scale)").get_by_role("button", name="“Oak” is the best").click()
        page.locator(".field:has(#traits)").get_by_role("button", name="“Blaze” is the").click()
        page.wait_for_url("**/essays")
        base = page.url.removesuffix("/essays")
    assert {trait: str(scale) for trait, scale in stored(desk, base).get(Card).scales.items()} == {
        "Ideas": "Acorn < Sapling < Oak",
        "Style": "Spark < Blaze",
        "Spelling": "1:3",
    }
