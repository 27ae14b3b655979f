"""Killed runs, racing runs and full disks end in the right results or in a clear error."""

import errno
import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

from aesfeat import AesfeatError, Config, workflows
from aesfeat.support.files import TEMPORARY_PREFIX
from tests.commands import (
    ONE_PROMPT,
    PLUGIN,
    QUICK,
    SAMPLE,
    contents,
    read_rows,
    refusal,
    scored,
    start,
    succeed,
    wait_for,
)
from tests.observing import computed

OPTIONS = {"corpus": SAMPLE[0], "prompts": SAMPLE[2], "plugin": PLUGIN, "features": "lengths"}


def partials(folder):
    found = folder.rglob(f"{TEMPORARY_PREFIX}*")
    return [path for path in found if TEMPORARY_PREFIX not in str(path.parent)]


def kill_at(prompt, stall, *command):
    stall.mkdir(exist_ok=True)
    (stall / prompt).touch()
    child = start(*command, STALL=stall)
    try:
        wait_for((stall / f"pid-{child.pid}").exists, child)
    finally:
        child.kill()
        child.wait()


def test_a_killed_run_leaves_no_result_and_resumes_from_the_cache(tmp_path):
    command = (*SAMPLE, *QUICK, "--folds", 2, "--cache-dir", tmp_path / "cache")
    # The prompt with the least text is measured last.
    kill_at("service", tmp_path / "stall", "score", *command, "--out", tmp_path / "out")
    assert not (tmp_path / "out").exists()
    with computed() as work:
        workflows.score(
            Config(**OPTIONS, folds=2, cache_dir=tmp_path / "cache", out=tmp_path / "out")
        )
    assert work["measured", "lengths"] == 40
    resumed = read_rows(tmp_path / "out" / "scores.csv")
    assert resumed == scored(tmp_path / "whole", *command, "--cache-dir", tmp_path / "other")


@pytest.mark.parametrize("has_results", [False, True])
def test_runs_killed_while_writing_keep_old_results_and_do_not_pile_up(has_results, tmp_path):
    out = tmp_path / "out"
    command = ("extract", *SAMPLE, "--plugin", PLUGIN, "--format", "csv", "--out", out)
    if has_results:
        succeed(*command, "--features", "lengths")
    before = contents(out)
    for _ in range(2):
        kill_at("beavers", tmp_path / "stall", *command, "--features", "fresh-lengths")
        assert len(partials(tmp_path)) == 1
        assert {n: d for n, d in contents(out).items() if TEMPORARY_PREFIX not in n} == before
    succeed(*command, "--features", "fresh-lengths")
    assert not partials(tmp_path)
    assert len(read_rows(out / "fresh-lengths.csv")) == 120


def test_two_runs_can_race_on_one_cache(tmp_path):
    # Each run waits for the other inside every measurement, so both write every entry at once.
    meeting = tmp_path / "meeting"
    meeting.mkdir()
    plugin = tmp_path / "racing.py"
    plugin.write_text(f"""{PLUGIN.read_text()}
def stall_if_asked(batch):
    Path({str(meeting)!r}, f"{{batch.prompt.id}}-{{os.getpid()}}").touch()
    deadline = time.monotonic() + 120
    while len(list(Path({str(meeting)!r}).glob(batch.prompt.id + "-*"))) < 2:
        assert time.monotonic() < deadline
""")
    command = ("extract", *SAMPLE, "--features", "lengths", "--format", "csv")
    shared = (*command, "--plugin", plugin, "--cache-dir", tmp_path / "cache")
    children = [start(*shared, "--out", tmp_path / name) for name in "ab"]
    assert [child.wait() for child in children] == [0, 0]
    assert len(list(meeting.iterdir())) == 6
    assert "Nothing was computed" in succeed(*shared, "--out", tmp_path / "c").out
    succeed(*command, "--plugin", PLUGIN, "--out", tmp_path / "alone")
    assert all(contents(tmp_path / name) == contents(tmp_path / "alone") for name in "abc")
    assert not partials(tmp_path)


@pytest.mark.parametrize("command", ["score", "train", "extract"])
@pytest.mark.parametrize("full", ["cache", "out"])
def test_a_full_disk_is_found_before_the_work(command, full, tmp_path, monkeypatch):
    def disk_usage(path):
        return SimpleNamespace(free=1000 if Path(path).name == full else 10**12)

    (tmp_path / full).mkdir()
    monkeypatch.setattr(shutil, "disk_usage", disk_usage)
    config = Config(**OPTIONS, cache_dir=tmp_path / "cache", out=tmp_path / "out")
    with computed() as work, pytest.raises(AesfeatError) as refused:
        getattr(workflows, command)(config)
    assert f"{tmp_path / full} has 0 MB free" in str(refused.value)
    assert not work["measured", "lengths"]


def no_space(*arguments, **options):
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


@pytest.mark.parametrize(
    "writer", ["pathlib.Path.write_bytes", "pathlib.Path.write_text", "csv.writer"]
)
def test_a_disk_that_fills_up_midway_costs_no_earlier_result(writer, tmp_path, monkeypatch):
    command = ("score", *ONE_PROMPT, *QUICK, "--folds", 2, "--out", tmp_path / "out")
    succeed(*command)
    before = contents(tmp_path / "out")
    with monkeypatch.context() as patch:
        patch.setattr(writer, no_space)
        message = refusal(*command, "--seed", 1, "--cache-dir", tmp_path / "cache")
    assert "No space left on device" in message
    assert contents(tmp_path / "out") == before
    assert not partials(tmp_path)


def test_an_unwritable_folder_is_found_before_the_work(tmp_path, monkeypatch):
    def denied(**options):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))

    monkeypatch.setattr("tempfile.TemporaryFile", denied)
    message = refusal("score", *ONE_PROMPT, *QUICK, "--out", tmp_path / "out")
    assert f"Cannot write to {tmp_path / 'out'}: Permission denied" in message


def test_an_edited_review_sheet_and_a_model_outlast_a_second_run(tmp_path):
    command = (*ONE_PROMPT, *QUICK, "--out", tmp_path)
    succeed("train", *command)
    model = (tmp_path / "state.safetensors").read_bytes()
    succeed("score", *command, "--folds", 2)
    (tmp_path / "review.xlsx").write_bytes(b"a teacher's ratings")
    assert "kept as review.edited-1.xlsx" in succeed("score", *command, "--folds", 2).err
    assert (tmp_path / "review.edited-1.xlsx").read_bytes() == b"a teacher's ratings"
    assert (tmp_path / "state.safetensors").read_bytes() == model
    assert "would replace the input" in refusal(
        "report", tmp_path / "scores.csv", "--out", tmp_path
    )
