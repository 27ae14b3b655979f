import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

from aesfeat import AesfeatError
from aesfeat.support.files import DAY, TEMPORARY_PREFIX, atomic_file, clear_abandoned, partial_path
from aesfeat.support.output_folders import MARKER, Output, finish_replacing
from tests.commands import contents


def write(folder, files, kind="results", inputs=()):
    with Output(kind).writing(folder, inputs) as staging:
        for name, text in files.items():
            (staging / name).parent.mkdir(exist_ok=True)
            (staging / name).write_text(text)


def held(folder):
    return {name: data.decode() for name, data in contents(folder).items() if name != MARKER}


def visible(folder):
    return {name: text for name, text in held(folder).items() if not name.startswith(".")}


def test_a_run_replaces_its_own_kind_and_nothing_else(tmp_path):
    write(tmp_path, {"a": "1", "old/b": "1", "edited": "1", "dropped": "1"})
    write(tmp_path, {"model": "1"}, kind="model")
    for name in ("edited", "dropped", "notes", "c"):
        (tmp_path / name).write_text("mine")
    write(tmp_path, {"a": "2", "edited": "2", "c": "2"})
    write(tmp_path, {"model": "2"}, kind="model")
    results = dict.fromkeys(["a", "edited", "c", "model"], "2")
    kept = dict.fromkeys(["edited.edited-1", "c.edited-1", "dropped", "notes"], "mine")
    assert held(tmp_path) == results | kept
    assert not (tmp_path / "old").exists()


def test_a_failed_run_changes_nothing(tmp_path):
    write(tmp_path / "out", {"a": "1"})
    before = contents(tmp_path)
    for folder in ("out", "new"):
        with (
            pytest.raises(KeyboardInterrupt),
            Output("results").writing(tmp_path / folder) as staging,
        ):
            (staging / "a").write_text("half")
            raise KeyboardInterrupt
    with pytest.raises(KeyboardInterrupt), atomic_file(tmp_path / "out" / "a") as partial:
        partial.write_text("half")
        raise KeyboardInterrupt
    assert contents(tmp_path) == before
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


class Killed(BaseException):
    pass


def killed_at(step, monkeypatch, folder, files):
    """Write, but die before this change to the files. False if the run ended first."""
    steps = count()

    def dying(function):
        def call(path, *others, **options):
            if "aesfeat-lock" not in str(path) and next(steps) >= step:
                raise Killed
            return function(path, *others, **options)

        return call

    with monkeypatch.context() as patch:
        for name in ("replace", "rename", "unlink"):
            patch.setattr(os, name, dying(getattr(os, name)))
        try:
            write(folder, files)
        except Killed:
            return True
    return False


def test_a_kill_at_any_step_leaves_one_runs_files_and_the_edited_one(tmp_path, monkeypatch):
    old = {"a": "1", "old/b": "1", "sheet": "mine"}
    new = {"a": "2", "new/c": "2", "sheet": "2"}
    outcomes = []
    for step in count():
        write(out := tmp_path / str(step), old | {"sheet": "1"})
        (out / "sheet").write_text("mine")
        if not killed_at(step, monkeypatch, out, new):
            break
        assert not {"1", "2"} <= set(visible(out).values())
        finish_replacing(out)
        assert visible(out) in (old, new | {"sheet.edited-1": "mine"})
        outcomes.append(visible(out) == old)
    assert outcomes == [True] * 5 + [False] * 7


def test_an_edit_after_a_kill_is_kept(tmp_path, monkeypatch):
    write(tmp_path, {"a": "1"})
    assert killed_at(2, monkeypatch, tmp_path, {"a": "2"})
    (tmp_path / "a").write_text("mine")
    finish_replacing(tmp_path)
    assert held(tmp_path) == {"a": "2", "a.edited-1": "mine"}


def test_a_move_that_the_release_left_half_done_is_finished(tmp_path):
    write(tmp_path, {"a": "2", "b": "2"})
    (left := tmp_path / ".aesfeat-replacing" / "new").mkdir(parents=True)
    (tmp_path / "b").rename(left / "b")
    (left.parent / "old-0").write_text("1")
    (left.parent / "moves.json").write_text('[[".aesfeat-replacing/new/b", "b"]]')
    finish_replacing(tmp_path)
    assert held(tmp_path) == {"a": "2", "b": "2"}


@pytest.mark.parametrize("obstacle", ["file", "link"])
def test_something_in_a_subfolders_place_costs_neither_run(obstacle, tmp_path):
    write(out := tmp_path / "out", {"a": "1"})
    (tmp_path / "elsewhere").mkdir()
    if obstacle == "link":
        (out / "pages").symlink_to(tmp_path / "elsewhere")
    else:
        (out / "pages").write_text("mine")
    before = held(out)
    with pytest.raises(AesfeatError, match="The old files are as they were"):
        write(out, {"a": "2", "pages/b": "2"})
    assert held(out / "results.new-1") == {"a": "2", "pages/b": "2"}
    assert held(out).items() >= before.items()
    assert not held(tmp_path / "elsewhere")


def test_runs_into_one_folder_take_turns(tmp_path):
    names = [f"file{number}" for number in range(20)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: write(tmp_path / "out", dict.fromkeys(names, str(n))), range(40)))
    assert sorted(held(tmp_path / "out")) == sorted(names)
    assert len(set(held(tmp_path / "out").values())) == 1


def test_an_input_is_never_replaced_or_moved(tmp_path):
    out, link = tmp_path / "out", tmp_path / "link"
    write(out, {"a": "1"})
    (out / "essays").write_text("mine")
    link.symlink_to(out / "a")
    for source in (out / "a", link, out / "essays", out):
        with pytest.raises(AesfeatError, match="would replace the input"):
            write(out, {"a": "2", "essays": "2"}, inputs=[source])
    assert held(out) == {"a": "1", "essays": "mine"}


def test_a_marker_reaches_nothing_outside_its_folder(tmp_path):
    out = tmp_path / "out"
    write(out, {"a": "1"})
    (tmp_path / "thesis").write_text("1")
    marker = json.loads((out / MARKER).read_text())
    marker["files"]["../thesis"] = marker["files"]["a"]
    (out / MARKER).write_text(json.dumps(marker))
    write(out, {"a": "2"})
    assert (tmp_path / "thesis").exists()
    (out / MARKER).write_text(json.dumps({"format_version": 2}))
    with pytest.raises(AesfeatError, match="newer aesfeat"):
        write(out, {"a": "3"})


def test_only_abandoned_partial_files_are_cleared(tmp_path):
    code = "import sys, pathlib, aesfeat.support.files as p;"
    code += "p.partial_path(pathlib.Path(sys.argv[1])).mkdir()"
    subprocess.run([sys.executable, "-c", code, tmp_path], check=True)
    elsewhere = [tmp_path / f"{TEMPORARY_PREFIX}othermachine-{n}-0" for n in (99999998, 99999999)]
    kept = [partial_path(tmp_path), tmp_path / "thesis", elsewhere[0]]
    for path in (*kept, elsewhere[1]):
        path.touch()
    for path in (tmp_path / "thesis", elsewhere[1]):
        os.utime(path, (0, time.time() - 8 * DAY))
    clear_abandoned(tmp_path)
    assert set(tmp_path.iterdir()) == set(kept)
