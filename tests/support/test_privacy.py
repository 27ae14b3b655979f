"""What aesfeat writes is closed to the machine's other users, whatever the umask."""

import os
import stat
import sys
from pathlib import Path

import pytest

from aesfeat.server.desk.store import Shelf
from aesfeat.support.files import atomic_file, probe_file
from aesfeat.support.output_folders import Output
from tests.commands import ONE_PROMPT, QUICK, succeed

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no modes")


@pytest.fixture
def shared(tmp_path):
    """A folder that the user opened to everyone, under a umask that hides nothing."""
    before = os.umask(0)
    (folder := tmp_path / "shared").mkdir()
    yield folder
    assert os.umask(before) == 0
    assert stat.S_IMODE(folder.stat().st_mode) == 0o777


def open_to_others(folder, pattern="**/*"):
    paths = list(folder.glob(pattern))
    assert paths
    # A lock is an empty file.
    return [path.name for path in paths if path.stat().st_mode & 0o077 and path.suffix != ".lock"]


@pytest.mark.parametrize("place", ["sheet.csv", "new/deeper/sheet.csv"])
def test_a_file_is_private_from_its_first_byte(place, shared):
    with atomic_file(shared / place) as partial:
        partial.write_text("An essay.")
        assert open_to_others(shared) == []
    assert open_to_others(shared) == []


@pytest.mark.parametrize("place", [".", "new/deeper"])
def test_results_are_private_while_they_are_made_and_after(place, shared):
    for _ in ("first run", "second run"):
        with Output("results").writing(shared / place) as staging:
            (staging / "pages").mkdir()
            (staging / "pages" / "student.html").write_text("An essay.")
            (staging / "scores.csv").write_text("A mark.")
            assert open_to_others(shared, "*") == []
        assert open_to_others(shared) == []


def test_a_drive_without_modes_still_takes_results(shared, monkeypatch):
    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr(Path, "chmod", refuse)
    with Output("results").writing(shared) as staging:
        (staging / "scores.csv").write_text("A mark.")
    assert (shared / "scores.csv").read_text() == "A mark."


def test_a_cache_that_a_cluster_starts_is_private(shared):
    with probe_file(shared / "cache"):
        assert open_to_others(shared) == []


def test_an_assignment_is_private(shared):
    with Shelf(shared / "desk" / "assignments").adding("key"):
        assert open_to_others(shared) == []
    assert open_to_others(shared) == []


@pytest.mark.parametrize(
    "line",
    [
        "score --model svr --set credit.enabled=false --folds 3",
        "train --model svr --folds 0 --set credit.enabled=false",
        "extract --format npz",
        "ablate --model svr --set credit.enabled=false --folds 3 --features lengths,extent",
    ],
    ids=lambda line: line.split()[0],
)
def test_a_commands_results_and_cache_are_private(line, shared):
    command, *own = line.split()
    places = "--out", shared / "new" / "out", "--cache-dir", shared / "cache"
    succeed(command, *ONE_PROMPT, *QUICK, *own, *places, "--jobs", 1)
    assert {path.name for path in shared.iterdir()} == {"new", "cache"}
    assert open_to_others(shared) == []
