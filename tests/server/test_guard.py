"""The guard and the errors, around a small app of their own."""

import pytest
from fastapi import FastAPI
from fastapi.responses import HTMLResponse
from fastapi.testclient import TestClient
from pydantic import BaseModel

from aesfeat import AesfeatError
from aesfeat.server.errors import explain_errors
from aesfeat.server.guard import Guard

ESSAY = "My grandmother keeps bees."
NOTE = {"lines": [1]}


class Note(BaseModel):
    lines: list[int]


def guarded(token=None, address="http://127.0.0.1:8000"):
    app = FastAPI()
    app.state.most_bytes = 100
    explain_errors(app)
    for path in ("/", "/healthz", "/marks"):
        app.get(path)(lambda: "fine")

    @app.post("/notes")
    def notes(note: Note):
        if note.lines == [0]:
            raise AesfeatError("Lines count from 1.")
        if note.lines == [13]:
            raise KeyError(ESSAY)
        return note

    @app.get("/sheet")
    def sheet():
        return HTMLResponse("", headers={"Content-Security-Policy": "sandbox"})

    return TestClient(Guard(app, token), base_url=address)


@pytest.mark.parametrize(
    ("host", "status"),
    [
        *[(host, 200) for host in ("localhost:8000", "127.0.0.1", "[::1]:8000")],
        *[(host, 403) for host in ("example.test:8000", "127.0.0.1.example.test", "")],
    ],
)
def test_without_a_token_only_this_machines_names_are_answered(host, status):
    assert guarded().get("/marks", headers={"Host": host}).status_code == status


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Origin": "http://127.0.0.1:8000"}, 200),
        ({"Origin": "https://marks.example.test", "Sec-Fetch-Site": "same-origin"}, 200),
        ({"Origin": "http://127.0.0.1:8001"}, 403),
        ({"Origin": "https://example.test"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
    ],
)
def test_no_other_site_can_read_or_post(headers, status):
    client = guarded()
    assert client.get("/marks", headers=headers).status_code == status
    assert client.post("/notes", json=NOTE, headers=headers).status_code == status


def test_a_link_from_another_site_opens_the_front_page_only():
    client, link = guarded(), {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    assert client.get("/", headers=link).status_code == 200
    assert client.get("/marks", headers=link).status_code == 403
    assert client.get("/", headers=link | {"Sec-Fetch-Dest": "iframe"}).status_code == 403


def test_a_token_is_needed_for_all_but_health_under_any_name():
    client = guarded("right", "http://scores.example.test")
    assert client.get("/healthz").status_code == 200
    assert client.get("/marks", headers={"Authorization": "Bearer right"}).status_code == 200
    for header in ("", "Bearer", "Bearer wrong", "Basic right"):
        refused = client.get("/marks", headers={"Authorization": header})
        assert (refused.status_code, refused.json()["field"]) == (401, "Authorization")


def test_the_printed_link_lets_a_browser_in_and_leaves_the_address_bar():
    client = guarded("a+b/c")
    assert client.get("/?token=wrong").status_code == 401
    page = client.get("/?token=a%2Bb%2Fc")
    assert (page.status_code, page.url) == (200, "http://127.0.0.1:8000/")
    cookie = page.history[0].headers["set-cookie"]
    assert "HttpOnly" in cookie and "SameSite=strict" in cookie and "a+b" not in cookie
    assert client.post("/notes", json=NOTE).status_code == 200
    foreign = {"Origin": "http://127.0.0.1:8001"}
    assert client.post("/notes", json=NOTE, headers=foreign).status_code == 403


@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.parametrize(("size", "status"), [(100, 200), (101, 413)])
def test_a_body_may_be_as_long_as_the_limit(chunked, size, status):
    body = b'{"lines": [1]}'.ljust(size)
    content = iter([body[:60], body[60:]]) if chunked else body
    answer = guarded().post("/notes", content=content, headers={"Content-Type": "application/json"})
    assert answer.status_code == status
    assert status == 200 or "100 bytes" in answer.json()["error"]


def test_answers_and_refusals_tell_the_browser_to_keep_and_frame_nothing():
    client = guarded()
    for answer in (client.get("/"), client.get("/", headers={"Host": "example.test"})):
        assert "default-src 'self'" in answer.headers["content-security-policy"]
        assert "frame-ancestors 'none'" in answer.headers["content-security-policy"]
        assert answer.headers["cache-control"] == "no-store"
        assert answer.headers["x-content-type-options"] == "nosniff"
    assert client.get("/sheet").headers["content-security-policy"] == "sandbox"


@pytest.mark.parametrize(
    ("lines", "status", "field"),
    [([1, ESSAY], 422, "lines[1]"), ([0], 422, None), ([13], 500, None)],
)
def test_an_error_names_its_field_and_repeats_no_essay(lines, status, field, caplog):
    answer = guarded().post("/notes", json={"lines": lines})
    assert (answer.status_code, answer.json()["field"]) == (status, field)
    assert answer.json().keys() == {"error", "field"}
    assert ESSAY not in answer.text + caplog.text
    assert ("KeyError" in caplog.text) == (status == 500)
