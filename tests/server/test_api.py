"""A real HTTP client and a real `aesfeat serve --model`, beside the command line."""

import json
import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

import httpx
import psutil
import pytest

from aesfeat.cli import commands as serve
from tests.commands import (
    PATIENCE_SECONDS,
    SAMPLE,
    refusal,
    sample_rows,
    scored,
    succeed,
    wait_for,
    write_rows,
)
from tests.rubric import rubric_file, rubric_rows, unrated

PLUGIN = ("--plugin", Path(__file__).with_name("gated_plugin.py"))
TOKEN, SECRET = "a-token-for-tests", "Zanzibar"
NEW = [
    {"id": row["id"], "prompt": row["prompt_id"], "text": f"{row['essay']} I saw {SECRET}."}
    for row in sample_rows()[::20]
]
ONE = {"id": "1", "text": "A cat sat on the mat."}


@pytest.fixture(scope="module")
def models(tmp_path_factory, tiny_encoder):
    folder = tmp_path_factory.mktemp("models")
    options = (*PLUGIN, "--jobs", 1, "--encoder", tiny_encoder, "--features")
    train = ("train", "--folds", 0)
    succeed(*train, *SAMPLE, *options, "gated,neurons", "--out", folder / "svr")
    crossing = ("--protocol", "cross-prompt", "--out", folder / "cross")
    succeed(*train, *SAMPLE, *options, "gated", *crossing)
    targets = ("--target", "Ideas", "--target", "Voice", "--out", folder / "rubric")
    succeed(*train, rubric_file(folder, rubric_rows(20)), *options, "gated", *targets)
    rows = rubric_rows(24, "a")
    rows = [row | {"Ideas": "low" if int(row["Ideas"]) < 4 else "high"} for row in rows]
    rows[0]["Ideas"] = ""
    worded = ("--target", "Ideas", "--scale", "low,high", "--out", folder / "run")
    succeed("score", rubric_file(folder, rows), *options, "gated", *worded)
    return folder


@contextmanager
def serving(folder, *words):
    """Its home, cache and temporary files would all lie in `folder / "home"`."""
    for name in ("home", "gate"):
        (folder / name).mkdir()
    places = dict.fromkeys(["HOME", "TMPDIR", "XDG_CACHE_HOME", "AESFEAT_CACHE"], folder / "home")
    environment = {**os.environ, **places, "GATE": folder / "gate", "AESFEAT_TOKEN": TOKEN}
    command = [sys.executable, "-m", "aesfeat", "serve", "--port", 0, *PLUGIN, *words]
    with (folder / "log").open("w") as log:
        process = psutil.Popen(
            list(map(str, command)), env=environment, stdout=subprocess.PIPE, stderr=log, text=True
        )
    try:
        greeting = process.stdout.readline()
        assert " at http://127.0.0.1:" in greeting, (folder / "log").read_text()
        with httpx.Client(
            base_url=greeting.split()[-1],
            headers={"Authorization": f"Bearer {TOKEN}"},
            timeout=PATIENCE_SECONDS,
            trust_env=False,
        ) as client:
            yield SimpleNamespace(client=client, process=process, folder=folder)
    finally:
        if process.poll() is None:
            process.kill()
        process.communicate()  # Its workers hold the pipe until they have left too.


@pytest.fixture(scope="module")
def server(models, tmp_path_factory):
    words = [f"--model={models / name}" for name in ("svr", "cross", "rubric", "run")]
    with serving(tmp_path_factory.mktemp("server"), *words, "--jobs", 1) as running:
        yield running


def post(server, essays, model="svr", route="score", **others):
    body = json.dumps({"model": model, "essays": essays, **others})
    headers = {"Content-Type": "application/json"}
    return server.client.post(f"/v1/{route}", content=body, headers=headers)


def as_cells(answer):
    def cell(value):
        if isinstance(value, list):
            return ";".join(value)
        return str(value).removesuffix(".0") if isinstance(value, float) else value or ""

    assert answer.status_code == 200, answer.text
    return [{name: cell(value) for name, value in row.items()} for row in answer.json()["scores"]]


def essays_for(model):
    if model in ("svr", "cross"):
        untidy = "<p>Caf\u00c3\u00a9s &amp; schools\r\nshould open later.</p>"
        others = [("empty", " "), ("untidy", untidy), ("copy", NEW[0]["text"])]
        return NEW + [NEW[0] | {"id": name, "text": text} for name, text in others]
    rows = unrated(rubric_rows(2, "ab" if model == "rubric" else "a", seed=1))
    return [{"id": row["id"], "prompt": row["prompt"], "text": row["essay"]} for row in rows]


@pytest.mark.parametrize("model", ["svr", "cross", "rubric", "run"])
def test_scores_and_feedback_equal_the_command_lines(model, server, models, tmp_path):
    essays = essays_for(model)
    words = (write_rows(tmp_path / "new.csv", essays), "--model", models / model, *PLUGIN)
    rows = scored(tmp_path / "scores", *words)
    assert as_cells(post(server, essays, model)) == rows
    shown = {"svr": "shared-passage", "cross": "empty", "rubric": "no-trait", "run": "final_level"}
    assert shown[model] in str(rows)
    succeed("feedback", *words, "--out", tmp_path / "feedback")
    lines = (tmp_path / "feedback/feedback.jsonl").read_text().splitlines()
    assert post(server, essays, model, "feedback").json()["feedback"] == list(
        map(json.loads, lines)
    )


def test_a_cross_prompt_model_takes_a_new_prompt(server, models, tmp_path):
    prompt = {"id": "zoos", "text": "Should cities keep zoos? Give reasons.", "scale": "0:20"}
    essays = [{"id": essay["id"], "text": essay["text"]} for essay in NEW]
    words = (write_rows(tmp_path / "new.csv", essays), "--model", models / "cross", *PLUGIN)
    rows = scored(tmp_path / "out", *words, "--prompts", write_rows(tmp_path / "p.csv", [prompt]))
    assert as_cells(post(server, essays, "cross", prompts=[prompt])) == rows
    assert {(row["prompt"], row["score_scale"]) for row in rows} == {("zoos", "0 to 20")}
    assert post(server, [ONE | {"prompt": "zoos"}], "cross").status_code == 422  # It is forgotten.


def test_advice_names_the_fields_of_a_request(server):
    (told,) = (n for n in post(server, NEW, "cross").json()["notices"] if "model's own prompt" in n)
    assert "`prompts`" in told and "--" not in told


def test_no_answer_depends_on_another_clients_request(server):
    twins = [[essay | {"id": name}] for essay in NEW for name in "ab"]
    with ThreadPoolExecutor(len(twins)) as clients:
        together = list(clients.map(lambda essays: as_cells(post(server, essays)), twins))
    assert together == [as_cells(post(server, essays)) for essays in twins]
    assert "shared-passage" not in str(together)


def test_what_clients_really_send_is_understood(server):
    (row,) = as_cells(post(server, [{"id": 7, "text": "A cat \ud83d sat."}], "run"))
    assert [row] == as_cells(post(server, [{"id": "7", "text": "A cat \ufffd sat."}], "run"))
    assert (row["id"], row["prompt"]) == ("7", "a")
    untyped = server.client.post("/v1/score", content=json.dumps({"model": "run", "essays": [ONE]}))
    assert "content-type" not in untyped.request.headers and untyped.status_code == 200


ZOOS = {"id": "zoos", "text": "Should cities keep zoos?", "scale": "1:6"}


@pytest.mark.parametrize(
    ("changes", "field"),
    [
        ({"model": "../svr"}, "model"),
        ({"model": None}, "model"),
        ({"adapt": "cohort"}, "adapt"),
        ({"essays": []}, "essays"),
        ({"essays": SECRET}, "essays"),
        ({"essays": [ONE | {"id": n} for n in range(501)]}, "essays"),
        ({"essays": [{"text": SECRET}]}, "essays[0].id"),
        ({"essays": [ONE | {"id": True}]}, "essays[0].id"),
        ({"essays": [ONE | {"id": "\ud800"}]}, "essays[0].id"),
        ({"essays": [ONE, ONE | {"id": 1}]}, "essays[1].id"),
        ({"essays": [ONE | {"text": None}]}, "essays[0].text"),
        ({"essays": [ONE | {"text": SECRET.ljust(100_001)}]}, "essays[0].text"),
        ({"essays": [ONE | {"promt": "a"}]}, "essays[0].promt"),
        ({"essays": [ONE | {"prompt": "b"}]}, "essays[0].prompt"),
        ({"model": "svr"}, "essays[0].prompt"),
        ({"prompts": [ZOOS]}, "prompts"),
        ({"model": "cross", "prompts": [ZOOS, ZOOS]}, "prompts[1].id"),
        ({"model": "cross", "prompts": [ZOOS | {"scale": "6:1"}]}, "prompts[0].scale"),
        ({"model": "cross", "prompts": [ZOOS | {"scales": {"Style": "1:3"}}]}, "prompts[0].scales"),
    ],
)
def test_a_mistake_is_refused_by_its_field(changes, field, server):
    refused = post(server, **{"model": "run", "essays": [ONE]} | changes)
    assert (refused.status_code, refused.json()["field"]) == (422, field)
    assert field in refused.json()["error"] and SECRET not in refused.text


@pytest.mark.parametrize(
    ("content", "headers", "status"),
    [
        (b'{"essays": [', {}, 400),
        (b'{"essays": "caf\xe9"}', {}, 400),
        (b"", {}, 422),
        (b"{}", {"Content-Type": "application/x-www-form-urlencoded"}, 415),
        (b" " * 5_000_001, {}, 413),
        (b"{}", {"Authorization": "Bearer another"}, 401),
    ],
    ids=["cut", "not-utf-8", "empty", "form", "long", "token"],
)
def test_a_faulty_request_gets_the_same_form_of_error(content, headers, status, server):
    refused = server.client.post("/v1/score", content=content, headers=headers)
    assert (refused.status_code, list(refused.json())) == (status, ["error", "field"])


def test_the_models_and_the_routes_are_described(server):
    found = {model["name"]: model for model in server.client.get("/v1/models").json()["models"]}
    assert list(found) == ["svr", "cross", "rubric", "run"]
    assert found["rubric"]["targets"] == ["Ideas", "Voice"]
    assert [list(p["scales"]) for p in found["rubric"]["prompts"]] == [
        ["Ideas"],
        ["Ideas", "Voice"],
    ]
    assert found["run"]["prompts"] == [{"id": "a", "text": "", "scales": {"Ideas": "low < high"}}]
    (row,) = post(server, [ONE], "run").json()["scores"]
    assert found["run"]["ids"] == {"Ideas": row["model"]}
    assert found["run"]["agreement"]["Ideas"]["n"] == 23
    assert found["rubric"]["agreement"] == {"Ideas": None, "Voice": None}
    described = server.client.get("/openapi.json").json()
    assert described["paths"].keys() == {"/v1/score", "/v1/feedback", "/v1/models", "/healthz"}
    assert "raw_score" in described["components"]["schemas"]["Row"]["required"]
    assert server.client.get("/docs").status_code == 404


def test_nothing_is_written_or_logged_even_when_a_plugin_fails(server):
    assert post(server, NEW, route="feedback").status_code == 200
    failed = post(server, [ONE | {"text": f"Fail in {SECRET}."}], "run")
    log = (server.folder / "log").read_text()
    assert failed.status_code == 500 and "ValueError" in log and "gated_plugin.py" in log
    assert SECRET not in log + failed.text and TOKEN not in log
    assert [path for path in (server.folder / "home").rglob("*") if path.is_file()] == []


def test_a_full_queue_says_when_to_come_back_and_sigterm_finishes_it(server):
    """It stops the server, so it is the last to use it."""
    gate, waiting = server.folder / "gate", [ONE | {"text": "Wait for me."}]
    with ThreadPoolExecutor(65) as clients:
        try:
            sent = [clients.submit(post, server, waiting, "run") for _ in range(65)]
            refused = next(as_completed(sent)).result()
            assert (refused.status_code, refused.headers["Retry-After"]) == (503, "2")
            assert server.client.get("/healthz", headers={"Authorization": ""}).status_code == 200
            everyone = [server.process, *server.process.children()]
            for process in everyone:
                process.send_signal(signal.SIGTERM)
            wait_for(lambda: "LISTEN" not in str(server.process.net_connections()), server.process)
        finally:
            (gate / "open").touch()
    assert sorted(answer.result().status_code for answer in sent) == [200] * 64 + [503]
    assert server.process.wait(PATIENCE_SECONDS) == 0


def test_workers_answer_side_by_side_and_a_dead_one_is_replaced(models, tmp_path):
    with serving(tmp_path, "--model", models / "run", "--jobs", 2) as server:
        expected = as_cells(post(server, [ONE], None))
        with ThreadPoolExecutor(1) as clients:
            doomed = clients.submit(post, server, [ONE | {"text": "Wait for me."}], None)
            wait_for(lambda: any((tmp_path / "gate").iterdir()), server.process)
            try:
                assert as_cells(post(server, [ONE], None)) == expected
            finally:
                os.kill(int(next((tmp_path / "gate").iterdir()).name[4:]), signal.SIGKILL)
        assert (doomed.result().status_code, doomed.result().headers["Retry-After"]) == (503, "2")
        with ThreadPoolExecutor(2) as clients:
            both = [clients.submit(post, server, [ONE | {"text": "Wait."}], None) for _ in "ab"]
            try:
                wait_for(lambda: len(list((tmp_path / "gate").iterdir())) == 3, server.process)
            finally:
                (tmp_path / "gate/open").touch()
        assert as_cells(both[0].result()) == as_cells(both[1].result())

        # With no request but a load balancer's, the death of idle workers is seen and mended.
        for file in (tmp_path / "gate").glob("pid-*"):
            with suppress(ProcessLookupError):
                os.kill(int(file.name[4:]), signal.SIGKILL)
        wait_for(lambda: server.client.get("/healthz").status_code == 503, server.process)
        wait_for(lambda: server.client.get("/healthz").status_code == 200, server.process)
        assert as_cells(post(server, [ONE], None)) == expected


def test_a_server_that_cannot_start_gives_the_fix(models, monkeypatch):
    monkeypatch.delenv("AESFEAT_TOKEN", raising=False)
    assert "AESFEAT_TOKEN" in refusal("serve", "--host", "0.0.0.0", "--port", 0)
    with socket.create_server(("127.0.0.1", 0)) as busy:
        assert "another --port" in refusal("serve", "--port", busy.getsockname()[1])
    start = ("serve", "--port", 0, "--jobs", 1, "--model")
    assert "--features is for the page" in refusal(*start, models / "svr", "--features", "surface")
    assert "has no model.json" in refusal(*start, models / "nowhere")
    monkeypatch.setattr(serve, "find_spec", lambda name: None)
    assert 'pip install "aesfeat[serve]"' in refusal("serve")


def test_other_commands_import_no_server():
    code = "import sys; from aesfeat.cli.main import main; main([]); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "aesfeat.cli.commands" in modules
    assert not {"fastapi", "uvicorn", "aesfeat.server", "numpy"} & set(modules)
