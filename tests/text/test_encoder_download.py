"""A download that stalls ends with an error, tried on a small Hub of the test's own."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.commands import contents

COMMIT, WEIGHTS = "1" * 40, "model.safetensors"
FILES = {WEIGHTS: b"weights " * 100, "config.json": b"{}", "tokenizer.json": b"{ }"}
FETCH = """
import time
from aesfeat import AesfeatError
from aesfeat.text.encoder.files import encoder_folder

time.sleep = lambda seconds: None  # The client's pauses between its tries.
try:
    print(encoder_folder("school/tiny"))
except AesfeatError as error:
    print(error)
"""


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        name = self.path.rpartition("/")[2]
        self.server.asked.append((self.command, name))
        if name == "tiny" and self.server.stalls_at == "listing":
            self.server.closing.wait()
            return b""
        listing = {"id": "school/tiny", "siblings": [{"rfilename": file} for file in FILES]}
        body = FILES.get(name, json.dumps(listing).encode())
        self.send_response(200)
        self.send_header("Content-Length", len(body))
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.send_header("X-Repo-Commit", COMMIT)
        if name == WEIGHTS:  # As the real Hub offers it.
            self.send_header("X-Xet-Hash", "2" * 64)
            self.send_header("X-Xet-Refresh-Route", f"{self.server.address}/xet")
        self.end_headers()
        return body

    def do_GET(self):
        body = self.do_HEAD()
        if self.server.stalls_at == "weights" and body == FILES[WEIGHTS]:
            self.wfile.write(body[:100])
            self.server.closing.wait()
        else:
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.address = f"http://127.0.0.1:{server.server_port}"
        server.asked, server.closing = [], threading.Event()
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.closing.set()
        server.shutdown()


def fetch(hub, home, stalls_at=None):
    hub.stalls_at = stalls_at
    hub.asked.clear()
    own = {"HF_ENDPOINT": hub.address, "HF_HOME": str(home), "NO_PROXY": "*", "no_proxy": "*"}
    own |= {"HF_HUB_DOWNLOAD_TIMEOUT": "1" if stalls_at else "60", "HF_HUB_DISABLE_TELEMETRY": "1"}
    others = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
    command = [sys.executable, "-P", "-c", FETCH]
    return subprocess.check_output(command, env=others | own, text=True, timeout=60).strip()


def test_a_hub_that_never_lists_the_files_is_given_up(hub, tmp_path):
    said = fetch(hub, tmp_path, "listing")
    assert "(the Hub stopped answering). Check the name and the network, and run again" in said


def test_a_stall_within_a_file_is_given_up_and_the_next_run_fetches_only_the_rest(hub, tmp_path):
    said = fetch(hub, tmp_path, "weights")
    assert f"{WEIGHTS} has not arrived (the Hub stopped answering). Run again" in said
    assert contents(Path(fetch(hub, tmp_path))) == FILES
    assert [name for method, name in hub.asked if method == "GET"] == ["tiny", WEIGHTS]
