"""Running the command line as a user does, and making the files that it reads."""

import csv
import io
import json
import os
import subprocess
import sys
import time
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from types import SimpleNamespace

from aesfeat.cli.main import main
from aesfeat.corpora.sample import ESSAYS, PROMPTS

SAMPLE = (ESSAYS, "--prompts", PROMPTS)
ONE_PROMPT = (*SAMPLE, "--only-prompts", "service")
PLUGIN = Path(__file__).with_name("example_plugin.py")
QUICK = ("--plugin", PLUGIN, "--features", "lengths")
PATIENCE_SECONDS = 300


def run(*words):
    out, err = io.StringIO(), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err):
        code = main([str(word) for word in words])
    return SimpleNamespace(code=code, out=out.getvalue(), err=err.getvalue())


def succeed(*words):
    done = run(*words)
    assert done.code == 0, done.err
    return done


def refusal(*words):
    """The message of a command that must end as a user's mistake does."""
    done = run(*words)
    assert done.code == 2, done.out + done.err
    assert "Traceback" not in done.err
    return done.err


def scored(out, *words):
    succeed("score", *words, "--out", out)
    return read_rows(out / "scores.csv")


def start(*words, module="aesfeat", **environment):
    return subprocess.Popen(
        [sys.executable, "-m", module, *map(str, words)],
        env={**os.environ, **{name: str(value) for name, value in environment.items()}},
        stdout=subprocess.DEVNULL,
    )


def wait_for(condition, *processes):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        assert all(process.poll() is None for process in processes)
        time.sleep(0.05)


def read_rows(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def read_json(path):
    return json.loads(Path(path).read_bytes())


def write_rows(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return path


def sample_rows(prompt=None, columns=("id", "prompt_id", "essay", "score")):
    rows = [row for row in read_rows(ESSAYS) if prompt in (None, row["prompt_id"])]
    return [{name: row[name] for name in columns} for row in rows]


def contents(folder):
    files = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}
