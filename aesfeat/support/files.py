"""Hashing files, and writing one so that it is private, and whole even if the run is killed."""

import hashlib
import json
import os
import platform
import shutil
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache, lru_cache
from itertools import takewhile
from pathlib import Path

import psutil

from aesfeat.support.messages import AesfeatError, option

CACHE_LAYOUT = "aesfeat-v1"
MINIMUM_FREE_BYTES = 20_000_000
TEMPORARY_PREFIX = ".aesfeat-partial-"
DAY = 24 * 60 * 60
# Another machine's writer cannot be asked whether it lives, so its file's age decides.
DAYS_UNTIL_ABANDONED = 7
PRIVATE_FILE, PRIVATE_FOLDER = 0o600, 0o700
"""Nearly all that aesfeat writes holds students' words, names or marks."""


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


def check_writable(folder: Path) -> None:
    """Fail now, not after the long work, if `folder` cannot be made or filled."""
    with explaining_write_errors(folder):
        existing = next(place for place in (folder, *folder.absolute().parents) if place.exists())
        with tempfile.TemporaryFile(dir=existing):
            free = shutil.disk_usage(existing).free
    if free < MINIMUM_FREE_BYTES:
        raise AesfeatError(
            f"{folder} has {free / 1e6:,.0f} MB free, and about {MINIMUM_FREE_BYTES / 1e6:,.0f} MB "
            "are needed. Free some space or choose another place."
        )


def make_private_folder(folder: Path) -> None:
    """With its missing parents, to which `mkdir` gives no mode. One that exists stays as it is."""
    missing = takewhile(lambda parent: not parent.exists(), folder.parents)
    for place in reversed([folder, *missing]):
        place.mkdir(PRIVATE_FOLDER, exist_ok=True)


def make_contents_private(folder: Path) -> None:
    """For files that are about to leave the shelter of a private folder."""
    for path in folder.rglob("*"):
        with suppress(OSError):  # A memory stick or a network drive may have no modes.
            path.chmod(PRIVATE_FOLDER if path.is_dir() else PRIVATE_FILE)


@contextmanager
def atomic_file(path: Path) -> Iterator[Path]:
    """Yield an empty, private file that becomes `path` if the block succeeds."""
    partial = partial_path(path.parent, path.suffix)
    _clear_once(path.absolute().parent)
    with explaining_write_errors(path):
        make_private_folder(path.parent)
        try:
            partial.touch(PRIVATE_FILE, exist_ok=False)
            yield partial
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


@contextmanager
def probe_file(folder: Path) -> Iterator[Path]:
    """An empty file that lasts for the block, by which others can show that they share `folder`."""
    probe = partial_path(folder)
    with explaining_write_errors(folder):
        make_private_folder(folder)
        clear_abandoned(folder)
        probe.touch(PRIVATE_FILE)
    try:
        yield probe
    finally:
        probe.unlink(missing_ok=True)


def check_new_file(path: Path) -> None:
    """For files that a person edits afterwards, which a second run must not replace."""
    if path.exists():
        raise AesfeatError(
            f"{path} already exists and may hold someone's work. Move it.",
            f"Or choose another {option('out')}.",
        )
    check_writable(path.parent)


def partial_path(folder: Path, suffix: str = "") -> Path:
    return folder / f"{TEMPORARY_PREFIX}{_machine()}-{os.getpid()}-{uuid.uuid4().hex}{suffix}"


def is_abandoned(path: Path) -> bool:
    """Whether this is a partial file or folder that nobody is writing any more."""
    if not path.name.startswith(TEMPORARY_PREFIX):
        return False
    machine, _, rest = path.name.removeprefix(TEMPORARY_PREFIX).partition("-")
    writer = rest.partition("-")[0]
    if machine == _machine() and writer.isdecimal() and not psutil.pid_exists(int(writer)):
        return True
    try:
        return time.time() - path.lstat().st_mtime > DAYS_UNTIL_ABANDONED * DAY
    except OSError:
        return False


def clear_abandoned(folder: Path) -> None:
    with suppress(OSError):
        for path in filter(is_abandoned, list(folder.glob(f"{TEMPORARY_PREFIX}*"))):
            if path.is_dir():
                shutil.rmtree(path, ignore_errors=True)
            else:
                path.unlink(missing_ok=True)


@cache
def _machine() -> str:
    """Containers may share a host name without sharing process numbers."""
    processes = ""
    with suppress(OSError):
        processes = str(Path("/proc/self/ns/pid").readlink())
    return hashlib.sha256(f"{platform.node()} {processes}".encode()).hexdigest()[:8]


# Once, since a run may write thousands of files to one folder.
_clear_once = lru_cache(maxsize=1024)(clear_abandoned)
