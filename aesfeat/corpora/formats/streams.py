"""Opens a path, a pipe or standard input as bytes that can be read twice, and names their kind."""

import gzip
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum
from pathlib import Path
from typing import IO

from aesfeat.corpora import limits
from aesfeat.support.errors import AesfeatError

STANDARD_INPUT = "-"
CHUNK_BYTES = 1 << 20
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError)
"""What `zipfile` raises for damaged, encrypted and unsupported archives."""


class UnreadableFile(AesfeatError):
    """A file that is damaged, or is not of the kind that its name suggests."""


class Kind(Enum):
    TEXT = "text"
    WORKBOOK = "a workbook"
    PARQUET = "Parquet"
    WORD = "a Word document"
    ZIP = "a zip archive"
    PDF = "a PDF"


def is_path(source: object) -> bool:
    return isinstance(source, str | Path)


def is_folder(source: object) -> bool:
    if not isinstance(source, str | Path) or str(source) in ("", STANDARD_INPUT):
        return False
    with explaining_read_errors(str(source)):
        return Path(source).expanduser().is_dir()


@contextmanager
def explaining_read_errors(name: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise AesfeatError(f"{name[:200]} does not exist. Check the path.") from None
    except IsADirectoryError:
        raise AesfeatError(f"{name} is a folder. Give a file.") from None
    except OSError as error:
        raise AesfeatError(
            f"Cannot read {name[:200]}: {error.strerror or error}. Check the path and permissions."
        ) from error


@contextmanager
def open_source(source: str | Path) -> Iterator[tuple[IO[bytes], str, list[Path]]]:
    """Yield the unzipped bytes, the name that messages use, and the path if it is a real file."""
    if str(source) == STANDARD_INPUT:
        if sys.stdin is None or sys.stdin.isatty():
            raise AesfeatError("Nothing is piped to standard input. Pipe a file, or give its path.")
        with _rereadable(sys.stdin.buffer, "standard input", copy=True) as stream:
            yield stream, "standard input", []
        return
    path, name = Path(source).expanduser(), str(source)
    with (
        explaining_read_errors(name),
        path.open("rb") as file,
        _rereadable(file, name, copy=not path.is_file()) as stream,
    ):
        yield stream, name, [path] if path.is_file() else []


@contextmanager
def _rereadable(stream: IO[bytes], name: str, *, copy: bool) -> Iterator[IO[bytes]]:
    if copy:
        with spooled(stream, name) as kept, _rereadable(kept, name, copy=False) as result:
            yield result
    elif head(stream, 3) == b"\x1f\x8b\x08":
        with gzip.open(stream) as unzipped, spooled(unzipped, name) as result:
            yield result
    else:
        yield stream


@contextmanager
def spooled(stream: IO[bytes] | gzip.GzipFile, name: str) -> Iterator[IO[bytes]]:
    """A copy in a nameless temporary file, so that a large input is never held twice."""
    with explaining_read_errors(name), tempfile.TemporaryFile() as copy:
        try:
            while chunk := stream.read(CHUNK_BYTES):
                copy.write(chunk)
                fix = "Unpack or save it, and give that file."
                limits.check_limit(copy.tell(), limits.ARCHIVE_BYTES, name, "bytes or more", fix)
        except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError) as error:
            raise damaged(name, error) from error
        copy.seek(0)
        yield copy


def damaged(name: str, error: BaseException) -> UnreadableFile:
    reason = " ".join(str(error).split())[:200]
    return UnreadableFile(
        f"{name} is damaged or locked by a password ({reason}). Save or download it again."
    )


def head(stream: IO[bytes], size: int) -> bytes:
    stream.seek(0)
    start = stream.read(size)
    stream.seek(0)
    return start


def kind_of(stream: IO[bytes], name: str) -> Kind:
    """What the bytes hold, whatever the file is called."""
    start = head(stream, 8)
    if start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        with open_zip(stream, name) as archive:
            members = archive.namelist()
        if any(m.startswith("xl/workbook.") for m in members) or "content.xml" in members:
            return Kind.WORKBOOK
        return Kind.WORD if any(m.startswith("word/document") for m in members) else Kind.ZIP
    signatures = {b"\xd0\xcf\x11\xe0": Kind.WORKBOOK, b"PAR1\x15": Kind.PARQUET, b"%PDF-": Kind.PDF}
    return next((kind for sign, kind in signatures.items() if start.startswith(sign)), Kind.TEXT)


def open_zip(stream: IO[bytes], name: str) -> zipfile.ZipFile:
    try:
        archive = zipfile.ZipFile(stream)
    except ZIP_ERRORS as error:
        raise damaged(name, error) from error
    limits.check_archive(archive, name)
    return archive
