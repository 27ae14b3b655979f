"""Scales and ratings as a teacher types them on the page."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.commands import PATIENCE_SECONDS, sample_rows, write_rows
from tests.server.desks import Desk

ROWS = sample_rows("service", ["id", "essay"])[:12]


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    with Desk(tmp_path_factory.mktemp("desk")) as desk:
        yield desk


def test_a_typed_rating_is_put_on_the_scale_or_refused(desk, tmp_path):
    files = {"class.csv": write_rows(tmp_path / "class.csv", ROWS).read_bytes()}
    base = desk.added(files, rubric="A: 0-100%\nB: out of 20\nC: A to F\nD: 1 to 6")
    typed = enumerate(["17/20", "85%", "b", "4/10"], 1)
    saved = [desk.rate(base, 1, mark, place).json().get("saved") for place, mark in typed]
    assert saved == ["85", "17", "B", None]
    desk.client.post(f"{base}/delete")


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")
def test_the_page_asks_beside_the_field_which_level_is_the_best(desk, tmp_path):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_default_timeout(PATIENCE_SECONDS * 1000)
        page.goto(desk.address)
        page.set_input_files("[name=files]", write_rows(tmp_path / "class.csv", ROWS))
        page.fill("#scale", "Oak, Sapling, Acorn")
        page.fill("#rubric", "Ideas\nStyle: Spark, Blaze\nSpelling: 1 to 3")
        page.get_by_role("button", name="Read the essays").click()
        page.locator(".field:has(#scale)").get_by_role("button", name="“Oak” is the best").click()
        page.locator(".field:has(#rubric)").get_by_role("button", name="“Blaze” is the").click()
        page.wait_for_url("**/essays")
        shown = page.locator("dl").inner_text().splitlines()
    assert dict(zip(shown[::2], shown[1::2], strict=True)) == {
        "Ideas": "Acorn (lowest) to Oak (highest)",
        "Style": "Spark (lowest) to Blaze (highest)",
        "Spelling": "1 to 3",
    }
