"""Opens files, pipes and the members of folders and archives as bytes that can be read twice."""

import gzip
import os
import re
import sys
import tempfile
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from enum import Enum
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from aesfeat.corpora import limits
from aesfeat.corpora.formats.cells import clean_text
from aesfeat.support.errors import AesfeatError
from aesfeat.support.files import MARKER

STANDARD_INPUT = "-"
CHUNK_BYTES = 1 << 20
_UTF8_NAME = 0x800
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
    # The listed sizes can be trusted, since `zipfile` never unpacks more than they say.
    files, fix = archive.infolist(), "Split it, or unpack it and give the folder."
    limits.check_limit(len(files), limits.ARCHIVE_FILES, name, "files", fix)
    size = sum(file.file_size for file in files)
    limits.check_limit(size, limits.ARCHIVE_BYTES, name, "bytes unpacked", fix)
    return archive


@dataclass(frozen=True)
class Member:
    """A file in a folder or an archive."""

    path: PurePosixPath
    """From the top of the folder."""
    name: str
    """What messages call it."""
    open: Callable[[], AbstractContextManager[IO[bytes]]]

    @property
    def is_hidden(self) -> bool:
        """Word's lock files, and what operating systems leave behind."""
        return any(part.startswith((".", "~$", "__MACOSX")) for part in self.path.parts)


def list_folder(folder: Path) -> list[Member]:
    def refuse(error: OSError) -> None:
        with explaining_read_errors(str(error.filename)):
            raise error

    members = []
    visited = set()
    for parent, subfolders, files in os.walk(folder, onerror=refuse, followlinks=True):
        place = Path(parent)
        # A link may lead back up, and an earlier run's scores are not human ratings.
        if place.resolve() in visited or (MARKER in files and place != folder):
            subfolders.clear()
            continue
        visited.add(place.resolve())
        subfolders.sort()
        for path in (place / file for file in files):
            relative = _tidy(path.relative_to(folder).as_posix())
            members.append(Member(relative, clean_text(str(path)), partial(_open_file, path)))
    return sorted(members, key=_natural_order)


def list_archive(archive: zipfile.ZipFile, name: str) -> list[Member]:
    """The archive's files, below the one folder that usually wraps them."""
    files = [(_tidy(_member_name(file)), file) for file in archive.infolist() if not file.is_dir()]
    members = [
        Member(path, f"{name}/{path}", partial(_open_member, archive, file, f"{name}/{path}"))
        for path, file in files
    ]
    tops = {member.path.parts[:-1][:1] for member in members if not member.is_hidden}
    if len(tops) == 1 and (top := tops.pop()):
        members = [
            replace(m, path=m.path.relative_to(top[0])) if m.path.parts[:1] == top else m
            for m in members
        ]
    return sorted(members, key=_natural_order)


def _member_name(member: zipfile.ZipInfo) -> str:
    """macOS writes names in UTF-8 without saying so, and Windows may part them with backslashes."""
    name = member.filename.replace("\\", "/")
    if member.flag_bits & _UTF8_NAME:
        return name
    try:
        return name.encode("cp437").decode("utf-8")
    except UnicodeError:
        return name


def _tidy(path: str) -> PurePosixPath:
    return PurePosixPath(unicodedata.normalize("NFC", clean_text(path)).lstrip("/"))


def _natural_order(member: Member) -> tuple[list[str], str]:
    """Puts essay2 before essay10."""
    parts = member.path.parts
    return [re.sub(r"\d+", lambda m: m[0].zfill(20), p.casefold()) for p in parts], member.name


@contextmanager
def _open_file(path: Path) -> Iterator[IO[bytes]]:
    if not path.is_file():
        raise UnreadableFile(f"{clean_text(str(path))} is a broken link, or not a file.")
    with explaining_read_errors(clean_text(str(path))), path.open("rb") as file:
        yield file


@contextmanager
def _open_member(archive: zipfile.ZipFile, file: zipfile.ZipInfo, name: str) -> Iterator[IO[bytes]]:
    try:
        packed = archive.open(file)
    except ZIP_ERRORS as error:
        raise damaged(name, error) from error
    with packed, spooled(packed, name) as stream:
        yield stream
