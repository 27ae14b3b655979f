"""Writes that are whole or absent, and that never replace what aesfeat did not make."""

import hashlib
import json
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from itertools import count
from pathlib import Path

from aesfeat.support.console import notice
from aesfeat.support.errors import AesfeatError
from aesfeat.support.partials import TEMPORARY_PREFIX, clear_abandoned, partial_path

MARKER = ".aesfeat-output.json"
MARKER_FORMAT = 1
CACHE_LAYOUT = "aesfeat-v1"
NOT_CONTENT = (TEMPORARY_PREFIX, CACHE_LAYOUT, ".DS_Store", "Thumbs.db", "desktop.ini")
MINIMUM_FREE_BYTES = 20_000_000


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def input_hash(path: Path) -> str:
    """The hash of a file, or of a folder's files and their names. Unchanged files are read once."""
    if path.is_dir():
        files = sorted(file for file in path.rglob("*") if file.is_file())
        listing = [(file.relative_to(path).as_posix(), input_hash(file)) for file in files]
        return hashlib.sha256(json.dumps(listing).encode()).hexdigest()
    try:
        status = path.stat()
        return _hash_of_version(path.absolute(), status.st_size, status.st_ctime_ns)
    except OSError as error:
        raise AesfeatError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


def input_hashes(paths: list[Path]) -> dict[str, str]:
    """Pipes and other streams cannot be read twice, so they have none."""
    return {str(p.absolute()): input_hash(p) for p in paths if p.is_file() or p.is_dir()}


@lru_cache(maxsize=256)
def _hash_of_version(path: Path, size: int, changed: int) -> str:
    return file_hash(path)


@contextmanager
def explaining_write_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise AesfeatError(
            f"Cannot write to {path}: {error.strerror or error}. "
            "Free some space, fix the permissions or choose another place."
        ) from error


def check_writable(folder: Path, needed_bytes: int = MINIMUM_FREE_BYTES) -> None:
    """Fail now, not after the long work, if `folder` cannot be made or filled."""
    with explaining_write_errors(folder):
        existing = next(place for place in (folder, *folder.absolute().parents) if place.exists())
        with tempfile.TemporaryFile(dir=existing):
            free = shutil.disk_usage(existing).free
    if free < needed_bytes:
        raise AesfeatError(
            f"{folder} has {free / 1e6:,.0f} MB free, and about {needed_bytes / 1e6:,.0f} MB are "
            "needed. Free some space or choose another place."
        )


@contextmanager
def atomic_file(path: Path) -> Iterator[Path]:
    """Yield a temporary path that becomes `path` if the block succeeds."""
    partial = partial_path(path.parent, path.suffix)
    _clear_once(path.absolute().parent)
    with explaining_write_errors(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield partial
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


# Once, since a run may write thousands of files to one folder.
_clear_once = lru_cache(maxsize=1024)(clear_abandoned)


@contextmanager
def probe_file(folder: Path) -> Iterator[Path]:
    """An empty file that lasts for the block, by which others can show that they see `folder`."""
    probe = partial_path(folder)
    with explaining_write_errors(folder):
        folder.mkdir(parents=True, exist_ok=True)
        clear_abandoned(folder)
        probe.touch()
    try:
        yield probe
    finally:
        probe.unlink(missing_ok=True)


def check_new_file(path: Path) -> None:
    """For files that a person edits afterwards, which a second run must not replace."""
    if path.exists():
        raise AesfeatError(
            f"{path} already exists and may hold someone's work. Move it, or choose another --out."
        )
    check_writable(path.parent)


def check_output_folder(folder: Path, inputs: Iterable[Path] = (), kind: str = "other") -> None:
    """Refuse a folder that cannot be written, is someone else's, or holds an input as a result."""
    with explaining_write_errors(folder):
        if folder.exists() and not folder.is_dir():
            raise AesfeatError(f"{folder} is a file. Give --out a folder.")
        check_writable(folder)
        if folder.is_dir() and not (folder / MARKER).exists() and _entries(folder):
            raise AesfeatError(
                f"{folder} holds files that aesfeat did not write. "
                "Give --out a new or empty folder."
            )
    own = [name for name, entry in _written(folder).items() if entry["kind"] == kind]
    replaced = {(folder / name).resolve() for name in own} | {folder.resolve()}
    for path in inputs:
        if path.resolve() in replaced:
            raise AesfeatError(
                f"Writing to {folder} would replace the input {path}. Choose another --out."
            )


@contextmanager
def output_folder(folder: Path, inputs: Iterable[Path] = (), kind: str = "other") -> Iterator[Path]:
    """Yield an empty folder whose files replace `folder`'s files of that `kind` on success.

    Other kinds stay, so scores never take a model's place. Files that a person added stay too,
    and those they edited are kept under a new name.
    """
    inputs = list(inputs)
    check_output_folder(folder, inputs, kind)
    with explaining_write_errors(folder):
        for place in (folder, folder.absolute().parent):
            clear_abandoned(place)
        # Inside an existing folder, since it may be a mount point or the working directory.
        staging = partial_path(folder if folder.is_dir() else folder.absolute().parent)
        staging.mkdir(parents=True)
        try:
            yield staging
            _publish(staging, folder, kind, inputs)
        finally:
            shutil.rmtree(staging, ignore_errors=True)


def _entries(folder: Path) -> list[Path]:
    """What is someone else's. A cache may lie inside an output folder."""
    entries = [path for path in folder.iterdir() if not path.name.startswith(NOT_CONTENT)]
    return [path for path in entries if not (path / CACHE_LAYOUT).is_dir()]


def _written(folder: Path) -> dict[str, dict[str, str]]:
    """The files that earlier runs wrote there, with their hashes and kinds."""
    try:
        marker = json.loads((folder / MARKER).read_bytes())
        if marker["format_version"] > MARKER_FORMAT:
            raise AesfeatError(
                f"{folder} was written by a newer aesfeat. Upgrade, or choose another --out."
            )
        listed = {n: {"hash": e["hash"], "kind": e["kind"]} for n, e in marker["files"].items()}
        inside = folder.resolve()
        return {n: e for n, e in listed.items() if (folder / n).resolve().is_relative_to(inside)}
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return {}


def _publish(staging: Path, folder: Path, kind: str, inputs: list[Path]) -> None:
    files = sorted(p for p in staging.rglob("*") if p.is_file() and p != staging / MARKER)
    new = {p.relative_to(staging).as_posix(): {"hash": file_hash(p), "kind": kind} for p in files}
    old = _written(folder)
    others = {name: entry for name, entry in old.items() if entry["kind"] != kind}
    marker = {"format_version": MARKER_FORMAT, "files": others | new}
    (staging / MARKER).write_text(json.dumps(marker, indent=1))
    if not folder.exists():
        staging.rename(folder)
        return
    targets = {(folder / name).resolve() for name in new}
    for path in (path for path in inputs if path.resolve() in targets):
        raise AesfeatError(f"A result would replace the input {path}. Choose another --out.")
    # Old results go before new ones come, so the folder never mixes two runs.
    for name in sorted((old.keys() - others.keys()) | new.keys()):
        path = folder / name
        if name in old and path.is_file() and file_hash(path) == old[name]["hash"]:
            path.unlink()
            if path.parent != folder:
                with suppress(OSError):  # It holds more.
                    path.parent.rmdir()
        elif path.exists() and name in new:
            _keep_aside(path)
    for name in (MARKER, *new):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (staging / name).replace(folder / name)


def _keep_aside(path: Path) -> None:
    names = (path.with_name(f"{path.stem}.edited-{n}{path.suffix}") for n in count(1))
    kept = next(name for name in names if not name.exists())
    path.rename(kept)
    notice(f"{path} was changed after aesfeat wrote it, so it is kept as {kept.name}.")
