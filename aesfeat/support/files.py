"""Writes that are whole or absent, and that never replace what aesfeat did not make."""

import hashlib
import json
import os
import shutil
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import count
from pathlib import Path

from aesfeat.support.console import notice
from aesfeat.support.errors import AesfeatError

MARKER = ".aesfeat-output.json"
TEMPORARY_PREFIX = ".aesfeat-partial-"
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
    partial = path.with_name(f"{TEMPORARY_PREFIX}{uuid.uuid4().hex}{path.suffix}")
    with explaining_write_errors(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield partial
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


@contextmanager
def probe_file(folder: Path) -> Iterator[Path]:
    """An empty file that lasts for the block, by which others can show that they see `folder`."""
    probe = folder / f"{TEMPORARY_PREFIX}{uuid.uuid4().hex}"
    with explaining_write_errors(folder):
        folder.mkdir(parents=True, exist_ok=True)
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


def check_output_folder(folder: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse a folder that cannot be written, is someone else's, or holds an input as a result."""
    if folder.exists() and not folder.is_dir():
        raise AesfeatError(f"{folder} is a file. Give --out a folder.")
    check_writable(folder)
    if folder.is_dir() and not (folder / MARKER).exists() and _entries(folder):
        raise AesfeatError(
            f"{folder} holds files that aesfeat did not write. Give --out a new or empty folder."
        )
    replaced = {(folder / name).resolve() for name in _written(folder)} | {folder.resolve()}
    for path in inputs:
        if path.resolve() in replaced:
            raise AesfeatError(
                f"Writing to {folder} would replace the input {path}. Choose another --out."
            )


@contextmanager
def output_folder(folder: Path, inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """Yield an empty folder whose files take the place of `folder`'s results on success.

    Files that a person added to `folder` stay, and those they edited are kept under a new name.
    """
    check_output_folder(folder, inputs)
    with explaining_write_errors(folder):
        # Inside an existing folder, since it may be a mount point or the working directory.
        parent = folder if folder.is_dir() else folder.absolute().parent
        staging = parent / f"{TEMPORARY_PREFIX}{uuid.uuid4().hex}"
        staging.mkdir(parents=True)
        try:
            yield staging
            _publish(staging, folder)
        finally:
            shutil.rmtree(staging, ignore_errors=True)


def _entries(folder: Path) -> list[Path]:
    return [path for path in folder.iterdir() if not path.name.startswith(TEMPORARY_PREFIX)]


def _written(folder: Path) -> dict[str, str]:
    """The files that the last run wrote there, with their hashes."""
    try:
        listed = dict(json.loads((folder / MARKER).read_bytes())["files"])
    except (OSError, ValueError, KeyError, TypeError):
        return {}
    inside = folder.resolve()
    return {n: h for n, h in listed.items() if (folder / n).resolve().is_relative_to(inside)}


def _publish(staging: Path, folder: Path) -> None:
    files = sorted(path for path in staging.rglob("*") if path.is_file())
    new = {path.relative_to(staging).as_posix(): file_hash(path) for path in files}
    (staging / MARKER).write_text(json.dumps({"format_version": 1, "files": new}, indent=1))
    if not folder.exists():
        staging.rename(folder)
        return
    old = _written(folder)
    # Old results go before new ones come, so the folder never mixes two runs.
    for name in {**old, **new}:
        path = folder / name
        if path.is_file() and file_hash(path) == old.get(name):
            path.unlink()
        elif path.exists() and name in new:
            _keep_aside(path)
    for name in (MARKER, *new):
        os.renames(staging / name, folder / name)


def _keep_aside(path: Path) -> None:
    names = (path.with_name(f"{path.stem}.edited-{n}{path.suffix}") for n in count(1))
    kept = next(name for name in names if not name.exists())
    path.rename(kept)
    notice(f"{path} was changed after aesfeat wrote it, so it is kept as {kept.name}.")
