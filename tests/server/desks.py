"""A real `aesfeat serve` on a folder of its own, and a teacher's files for it."""

import csv
import html
import io
import re
import shutil
import subprocess
import sys
import time
import zipfile
from uuid import uuid4

import httpx
from fastapi.testclient import TestClient

from aesfeat import Recipe, Workspace
from aesfeat.server.desk import desk_app
from aesfeat.server.desk.work import work
from tests.commands import PATIENCE_SECONDS, QUICK, sample_rows

LIGHT = (*QUICK, "--set", "credit.enabled=false", "--jobs", 1)
LIGHT_RECIPE = Recipe(features=["extent"], settings={"credit": {"enabled": False}})
ESSAYS = dict(enumerate(sample_rows("service")[:24], 101))


class Desk:
    def __init__(self, folder, options=LIGHT):
        self.folder, self.options = folder, options
        self.start()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.kill()

    def start(self):
        words = ["-m", "aesfeat", "serve", "--port", 0, "--folder", self.folder, *self.options]
        self.process = subprocess.Popen([sys.executable, *map(str, words)], stdout=subprocess.PIPE)
        self.address = re.search(r"http://[^/]+", self.process.stdout.readline().decode())[0]
        self.client = httpx.Client(
            base_url=self.address, follow_redirects=True, timeout=PATIENCE_SECONDS, trust_env=False
        )

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()

    def add(self, files, **fields):
        sent = [("files", named) for named in files.items()]
        return self.client.post("/assignments", data={"scale": "1 to 5", **fields}, files=sent)

    def added(self, files, **fields):
        answer = self.add(files, **fields)
        assert answer.status_code == 200, answer.text
        return answer.json()["go"].removesuffix("/essays")

    def copied(self, base):
        """Another assignment in the same state, which saves scoring it again."""
        shutil.copytree(self.folder / base[1:], self.folder / (copy := f"{base}{uuid4().hex}")[1:])
        return copy

    def rate(self, base, number, value, target=1, **fields):
        fields = {"value": value, **fields}
        return self.client.post(f"{base}/essays/{number}/{target}", data=fields)

    def finish(self, base):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while job := self.client.get(f"{base}/job").json():
            assert not job["error"], job
            assert time.monotonic() < deadline
            time.sleep(0.1)


class InlineDesk(Desk):
    """Without a server or a process for each job, which is done before its request is answered."""

    def start(self):
        app = desk_app(self.folder, self.options, Workspace(jobs=1))
        jobs = app.state.jobs
        jobs.queue = lambda folder: work(folder, jobs.marker)
        self.client = TestClient(app).__enter__()

    def kill(self):
        self.client.__exit__(None, None, None)


def words(response, status=200):
    assert response.status_code == status, response.text
    return " ".join(html.unescape(re.sub("<[^>]+>", " ", response.text)).split())


def assert_for_a_teacher(desk, text):
    """Nothing in it needs a terminal, or shows where the server keeps its files."""
    assert not re.search(r"--\w|`", text), text
    assert str(desk.folder) not in text


def rows_of(response):
    assert response.status_code == 200, response.text
    return list(csv.DictReader(io.StringIO(response.content.decode("utf-8-sig"))))


def moodle_zip():
    """With one more student, 125, whose file cannot be read."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for number, row in ESSAYS.items():
            name = f"Student {number - 100}"
            archive.writestr(f"{name}_{number}_assignsubmission_file/essay.txt", row["essay"])
        archive.writestr("Student 25_125_assignsubmission_file/essay.pages", "\0")
    return content.getvalue()
