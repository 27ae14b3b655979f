"""Chromium on a small laptop, and what a teacher does in it."""

import re
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.commands import PATIENCE_SECONDS

needs_chromium = pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        expect.set_options(timeout=60_000)
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@contextmanager
def tab(browser, desk):
    """No script may fail, and nothing may be fetched from elsewhere."""
    faults = []
    with browser.new_context(viewport={"width": 1280, "height": 720}) as context:
        context.set_default_timeout(PATIENCE_SECONDS * 1000)
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("console", lambda line: "Security Policy" in line.text and faults.append(line))
        context.on("request", lambda r: r.url.startswith(desk.address) or faults.append(r.url))
        page = context.new_page()
        page.goto(desk.address)
        yield page
    assert not faults


def press(page, name):
    expect(page.locator("[inert]")).to_have_count(0)
    control = page.get_by_role("button", name=name).or_(page.get_by_role("link", name=name))
    control.first.press("Enter")


def arrive(page, heading):
    page.get_by_role("heading", name=heading, level=1).wait_for()
    expect(page.locator("[inert]")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    # As a screen reader meets them: no control or picture is without a name.
    unnamed = r"- (?:button|link|textbox|combobox|img|progressbar)(?::| \[|$)"
    assert not re.findall(unnamed, page.locator("body").aria_snapshot(), re.MULTILINE)


def downloaded(page, name):
    with page.expect_download() as download:
        press(page, name)
    return download.value.path()


def upload(name, text):
    return {"name": name, "mimeType": "text/plain", "buffer": text.encode()}
