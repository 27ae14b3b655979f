"""Replacing a command's files in its output folder all at once, and never anything else there.

The new files are made in a hidden folder. Renaming that to `REPLACING` commits them: from then on,
whoever next opens the output folder moves them in, if this run does not live to do it.
"""

import errno
import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from fnmatch import fnmatch
from itertools import count
from pathlib import Path

from filelock import FileLock

from aesfeat.support import files
from aesfeat.support.files import CACHE_LAYOUT, explaining_write_errors, file_hash
from aesfeat.support.messages import AesfeatError, check_format, notice, option

MARKER, LOCK, REPLACING = ".aesfeat-output.json", ".aesfeat-lock", ".aesfeat-replacing"
MARKER_FORMAT = 1
NOT_CONTENT = (".aesfeat-", CACHE_LAYOUT, ".DS_Store", "Thumbs.db", "desktop.ini")
NEW = "new"

Written = dict[str, dict[str, str]]
"""The files that aesfeat wrote in a folder, each with its `hash` and `kind`."""


@dataclass(frozen=True)
class Output:
    """What one kind of command writes."""

    kind: str
    patterns: tuple[str, ...] = ("*",)
    """Its earlier files with these names go, even where no new one takes their place."""

    def check(self, folder: Path, inputs: Iterable[Path] = ()) -> None:
        """Refuse a folder that is unwritable, is someone else's, or holds an input as a result."""
        with explaining_write_errors(folder):
            if folder.exists() and not folder.is_dir():
                raise AesfeatError(f"{folder} is a file.", f"Give {option('out')} a folder.")
            files.check_writable(folder)
            finish_replacing(folder)
            ours = any((folder / name).exists() for name in (MARKER, REPLACING))
            if folder.is_dir() and not ours and _foreign(folder):
                raise AesfeatError(
                    f"{folder} holds files that aesfeat did not write.",
                    f"Give {option('out')} a new or empty folder.",
                )
        _refuse_inputs(folder, self._stale(_written(folder)), inputs)

    @contextmanager
    def writing(self, folder: Path, inputs: Iterable[Path] = ()) -> Iterator[Path]:
        """Yield an empty folder, whose files take their place in `folder` if the block succeeds."""
        inputs = list(inputs)
        self.check(folder, inputs)
        with explaining_write_errors(folder):
            for place in (folder, folder.absolute().parent):
                files.clear_abandoned(place)
            # Inside an existing folder, since it may be a mount point or the working directory.
            staging = files.partial_path(folder if folder.is_dir() else folder.absolute().parent)
            files.make_private_folder(staging / NEW)
            try:
                yield staging / NEW
                files.make_private_folder(folder)
                with _locked(folder):
                    _move_in(folder)
                    self._commit(staging, folder, inputs)
                    try:
                        _move_in(folder)
                    except KeyboardInterrupt:
                        _move_in(folder)
                        raise
            finally:
                shutil.rmtree(staging, ignore_errors=True)

    def _stale(self, written: Written) -> set[str]:
        own = (name for name, entry in written.items() if entry["kind"] == self.kind)
        return {name for name in own if any(fnmatch(name, shape) for shape in self.patterns)}

    def _commit(self, staging: Path, folder: Path, inputs: list[Path]) -> None:
        """Give the new files the marker that the folder will have, unless one is in their way."""
        made, old = staging / NEW, _written(folder)
        new = {name: {"hash": file_hash(made / name), "kind": self.kind} for name in _names(made)}
        leaving = self._stale(old) | new.keys()
        _refuse_inputs(folder, leaving, inputs)
        staying = {name: entry for name, entry in old.items() if name not in leaving}
        marker = {"format_version": MARKER_FORMAT, "files": staying | new}
        (made / MARKER).write_text(json.dumps(marker, indent=1))
        files.make_contents_private(staging)
        try:
            for name in leaving:
                _check_replaceable(folder, name)
        except OSError as error:
            kept = made.rename(_free_name(folder / "results", "new"))
            raise AesfeatError(
                f"Cannot replace {error.filename or folder}: {error.strerror or error}. If a "
                "program has it open, close it. The old files are as they were, and the new ones "
                f"are in {kept}."
            ) from error
        staging.rename(folder / REPLACING)


def finish_replacing(folder: Path) -> None:
    """Wait for a run that is moving its files in, or finish the moves of one that was killed."""
    if (folder / REPLACING).exists():
        with explaining_write_errors(folder), _locked(folder):
            _move_in(folder)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    with FileLock(folder / LOCK):
        try:
            yield
        finally:
            with suppress(OSError):  # On Windows, releasing removes it.
                (folder / LOCK).unlink()


def _check_replaceable(folder: Path, name: str) -> None:
    path = folder / name
    if not _inside(folder, name):
        raise OSError(errno.EXDEV, "A link leads out of the folder", str(path))
    # On Windows, a file that another program has open cannot be renamed, even to its own name.
    with suppress(FileNotFoundError):
        path.rename(path)


def _move_in(folder: Path) -> None:
    """All old files leave before a new one comes, so runs never mix. Any step can be repeated."""
    if not (folder / REPLACING).exists():
        return
    made = folder / REPLACING / NEW
    coming = [name for name in _names(made) if _inside(folder, name, f"{REPLACING}/{NEW}/{name}")]
    old, new = _written(folder), _written(made)
    # Once the new marker has moved in, nothing is left to drop.
    dropped = old.keys() - new.keys() if new else set()
    for name in sorted(dropped):
        if _is_unchanged(folder, name, old):
            (folder / name).unlink()
        with suppress(OSError):  # It holds more.
            (folder / name).parent.rmdir()
    for name in (name for name in coming if (folder / name).exists()):
        if not _is_unchanged(folder, name, old):
            _keep_aside(folder / name, "edited", "was changed after aesfeat wrote it")
        elif old[name]["kind"] != new.get(name, old[name])["kind"]:
            _keep_aside(folder / name, old[name]["kind"], "is another command's")
        else:
            (folder / name).unlink()
    for name in [MARKER, *coming] if new else coming:
        files.make_private_folder((folder / name).parent)
        (made / name).replace(folder / name)
    shutil.rmtree(folder / REPLACING, ignore_errors=True)


def _names(made: Path) -> list[str]:
    found = (path for path in made.rglob("*") if path.is_file() and path != made / MARKER)
    return [path.relative_to(made).as_posix() for path in sorted(found)]


def _is_unchanged(folder: Path, name: str, written: Written) -> bool:
    try:
        return name in written and file_hash(folder / name) == written[name]["hash"]
    except OSError:  # What cannot be read may hold someone's work.
        return False


def _keep_aside(path: Path, label: str, why: str) -> None:
    kept = path.rename(_free_name(path, label))
    notice(f"{path} {why}, so it is kept as {kept.name}.")


def _refuse_inputs(folder: Path, names: Iterable[str], inputs: Iterable[Path]) -> None:
    """The files of these names, the subfolders that hold them, and the folder are no inputs."""
    touched = {(folder / part).resolve() for n in names for part in (Path(n), *Path(n).parents)}
    for path in inputs:
        if path.resolve() in touched | {folder.resolve()}:
            raise AesfeatError(
                f"Writing to {folder} would replace the input {path}.",
                f"Choose another {option('out')}.",
            )


def _foreign(folder: Path) -> list[Path]:
    """What is someone else's. A cache may lie inside an output folder."""
    entries = [path for path in folder.iterdir() if not path.name.startswith(NOT_CONTENT)]
    return [path for path in entries if not (path / CACHE_LAYOUT).is_dir()]


def _written(folder: Path) -> Written:
    try:
        marker = json.loads((folder / MARKER).read_bytes())
        check_format(folder, marker["format_version"], MARKER_FORMAT)
        listed = {n: {"hash": e["hash"], "kind": e["kind"]} for n, e in marker["files"].items()}
        # The first release marked an ablation's files as it marked a run's.
        if listed.get("ablation.csv", {}).get("kind") == "results":
            for entry in (entry for entry in listed.values() if entry["kind"] == "results"):
                entry["kind"] = "ablation"
        return {name: entry for name, entry in listed.items() if _inside(folder, name)}
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return {}


def _inside(folder: Path, *names: str) -> bool:
    return all((folder / name).resolve().is_relative_to(folder.resolve()) for name in names)


def _free_name(path: Path, label: str) -> Path:
    word = "".join(filter(str.isalnum, label))
    names = (path.with_name(f"{path.stem}.{word}-{n}{path.suffix}") for n in count(1))
    return next(name for name in names if not name.exists())
