"""The teacher's folder opens wherever it lies."""

import os
from pathlib import Path, PureWindowsPath

import pytest

from aesfeat import AesfeatError
from aesfeat.server.desk.documents import Picks
from aesfeat.server.desk.store import Folder, Shelf


def assignment(place):
    with (shelf := Shelf(place)).adding("key") as new:
        new.put(Picks(ids=["a"]))
    return shelf["key"]


@pytest.mark.parametrize("name", ["a?mode=rwc&b", "#1", "100%", "%41 %00", "année 9"])
def test_a_folder_may_have_any_name(name, tmp_path):
    assert assignment(tmp_path / name).get(Picks).ids == ["a"]
    assert [path.name for path in tmp_path.iterdir()] == [name]


class AsOnWindows(PureWindowsPath):
    def exists(self):
        return Path(str(self)).exists()


@pytest.mark.skipif(os.name == "nt", reason="there it would be a real share")
@pytest.mark.parametrize("place", [r"\\school\staff$\Year 9 #2", r"\\?\UNC\school\a", r"H:\100%"])
def test_sqlite_is_handed_a_windows_path_as_it_is(place, tmp_path, monkeypatch):
    """Elsewhere such a path, with its backslashes, is the name of one file."""
    monkeypatch.chdir(tmp_path)
    assignment(tmp_path / "shelf").database.rename(rf"{place}\desk.sqlite")
    assert Folder(AsOnWindows(place)).get(Picks).ids == ["a"]


def test_no_database_is_made_while_its_folder_is_being_deleted(tmp_path, monkeypatch):
    folder = assignment(tmp_path / "shelf?#%")
    folder.database.unlink()
    with monkeypatch.context() as patch, pytest.raises(AesfeatError, match="unable to open"):
        patch.setattr(Path, "exists", lambda _: True)  # It was there a moment ago.
        folder.put(Picks())
    assert list(folder.path.iterdir()) == []
