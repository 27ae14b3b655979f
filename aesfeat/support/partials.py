"""Names for files that are still being written, by which a later run clears a killed one's."""

import hashlib
import os
import platform
import shutil
import time
import uuid
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil

TEMPORARY_PREFIX = ".aesfeat-partial-"
DAY = 24 * 60 * 60
# Another machine's writer cannot be asked whether it lives, so its file's age decides.
DAYS_UNTIL_ABANDONED = 7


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
