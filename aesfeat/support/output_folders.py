"""Replacing a command's files in `--out` all at once, and never anything else there."""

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
from aesfeat.support.messages import AesfeatError, check_format, notice

MARKER, LOCK, REPLACING = ".aesfeat-output.json", ".aesfeat-lock", ".aesfeat-replacing"
MARKER_FORMAT = 1
NOT_CONTENT = (".aesfeat-", CACHE_LAYOUT, ".DS_Store", "Thumbs.db", "desktop.ini")
NEW, JOURNAL = f"{REPLACING}/new", f"{REPLACING}/moves.json"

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
                raise AesfeatError(f"{folder} is a file. Give --out a folder.")
            files.check_writable(folder)
            finish_replacing(folder)
            ours = any((folder / name).exists() for name in (MARKER, REPLACING))
            if folder.is_dir() and not ours and _foreign(folder):
                raise AesfeatError(
                    f"{folder} holds files that aesfeat did not write. "
                    "Give --out a new or empty folder."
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
            files.make_private_folder(staging / "new")
            try:
                yield staging / "new"
                files.make_private_folder(folder)
                with _locked(folder):
                    _replay(folder)
                    kept_aside = self._write_journal(staging, folder, inputs)
                    files.make_contents_private(staging)
                    staging.rename(folder / REPLACING)  # Now the new files cannot be lost.
                    try:
                        _replay(folder)
                    except KeyboardInterrupt:
                        _replay(folder)
                        raise
                for message in kept_aside:
                    notice(message)
            finally:
                shutil.rmtree(staging, ignore_errors=True)

    def _stale(self, written: Written) -> set[str]:
        own = (name for name, entry in written.items() if entry["kind"] == self.kind)
        return {name for name in own if any(fnmatch(name, shape) for shape in self.patterns)}

    def _write_journal(self, staging: Path, folder: Path, inputs: list[Path]) -> list[str]:
        """All old files leave before a new one comes, so runs never mix. Gives what to tell."""
        made = staging / "new"
        found = sorted(p for p in made.rglob("*") if p.is_file() and p != made / MARKER)
        names = (path.relative_to(made).as_posix() for path in found)
        new = {name: {"hash": file_hash(made / name), "kind": self.kind} for name in names}
        old, kept_aside = _written(folder), []
        moves: list[tuple[str, str]] = []
        leaving = self._stale(old) | new.keys()
        _refuse_inputs(folder, leaving, inputs)
        for name in sorted(name for name in leaving if (folder / name).exists()):
            path, unchanged = folder / name, False
            with suppress(OSError):  # What cannot be read may hold someone's work.
                unchanged = name in old and file_hash(path) == old[name]["hash"]
            if unchanged and old[name]["kind"] == self.kind:
                moves.append((name, f"{REPLACING}/old-{len(moves)}"))
            elif name in new:
                kept = _free_name(path, old[name]["kind"] if unchanged else "edited")
                moves.append((name, kept.relative_to(folder).as_posix()))
                why = "is another command's" if unchanged else "was changed after aesfeat wrote it"
                kept_aside.append(f"{path} {why}, so it is kept as {kept.name}.")
        staying = {name: entry for name, entry in old.items() if name not in leaving}
        marker = {"format_version": MARKER_FORMAT, "files": staying | new}
        (made / MARKER).write_text(json.dumps(marker, indent=1))
        if (folder / MARKER).exists():
            moves.append((MARKER, f"{REPLACING}/old-marker"))
        moves += [(f"{NEW}/{name}", name) for name in (MARKER, *new)]
        (staging / Path(JOURNAL).name).write_text(json.dumps(moves))
        return kept_aside


def finish_replacing(folder: Path) -> None:
    """Wait for a run that is moving its files in, or finish the moves of one that was killed."""
    if (folder / REPLACING).exists():
        with explaining_write_errors(folder), _locked(folder):
            _replay(folder)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    with FileLock(folder / LOCK):
        try:
            yield
        finally:
            with suppress(OSError):  # On Windows, releasing removes it.
                (folder / LOCK).unlink()


def _replay(folder: Path) -> None:
    if (folder / JOURNAL).exists():
        listed = json.loads((folder / JOURNAL).read_bytes())
        moves = [(folder / a, folder / b) for a, b in listed if _inside(folder, a, b)]
        try:
            _move(moves)
        except OSError as error:  # On Windows, a file that another program has open cannot move.
            _move((target, source) for source, target in reversed(moves))
            kept = (folder / NEW).rename(_free_name(folder / "results", "new"))
            (folder / JOURNAL).unlink()
            shutil.rmtree(folder / REPLACING, ignore_errors=True)
            raise AesfeatError(
                f"Cannot replace {error.filename or folder}: {error.strerror or error}. If a "
                f"program has it open, close it. The old files are as they were, and the new ones "
                f"are in {kept}."
            ) from error
        (folder / JOURNAL).unlink()
        for emptied in {source.parent for source, _ in moves} - {folder}:
            with suppress(OSError):  # It holds more.
                emptied.rmdir()
    shutil.rmtree(folder / REPLACING, ignore_errors=True)


def _move(moves: Iterable[tuple[Path, Path]]) -> None:
    """A move that was already made is passed over, so a list can be played again or backwards."""
    for source, target in moves:
        if source.exists() and not target.exists():
            files.make_private_folder(target.parent)
            source.replace(target)


def _refuse_inputs(folder: Path, names: Iterable[str], inputs: Iterable[Path]) -> None:
    """The files of these names, the subfolders that hold them, and the folder are no inputs."""
    touched = {(folder / part).resolve() for n in names for part in (Path(n), *Path(n).parents)}
    for path in inputs:
        if path.resolve() in touched | {folder.resolve()}:
            raise AesfeatError(
                f"Writing to {folder} would replace the input {path}. Choose another --out."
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
