"""The bytes and the text of a file, a pipe, or a member of a folder or an archive."""

import gzip
import io
import json
import os
import re
import sys
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import IO, Literal

from aesfeat.corpora import limits
from aesfeat.corpora.formats.cells import clean_text
from aesfeat.support.messages import AesfeatError, notice, option
from aesfeat.support.output_folders import MARKER

Kind = Literal["text", "workbook", "Parquet", "Word", "zip", "PDF"]
STANDARD_INPUT = "-"
CHUNK_BYTES = 1 << 20
MOST_GROWTH, GROWTH_FROM_BYTES = 200, 100_000_000
"""Prose unpacks to about 3 times its size, and a table that repeats its essays to some 30."""
_SPLIT = "Split it, or unpack it and give the folder."
_UNPACK = f"A packed file may grow at most {MOST_GROWTH}-fold. Check it, then unpack or split it."
_UTF8_NAME = 0x800
# A student who has one name may be registered with a full stop for the other.
_HIDDEN = re.compile(r"\.(?! )|~\$|__MACOSX|(?i:thumbs\.db|desktop\.ini)$")
_SIGNS: dict[bytes, Kind] = {
    b"\xd0\xcf\x11\xe0": "workbook",
    b"PAR1\x15": "Parquet",
    b"%PDF-": "PDF",
}
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError)
"""What `zipfile` raises for damaged, encrypted and unsupported archives."""

_CONTROL = re.compile("[\x00-\x08\x0e-\x19]")

_OCR = "Ask for the typed original, or have its text recognised (OCR) and check it."
SCAN = f"holds no text, as with a scan or a photograph. {_OCR}"
HEADED_SCAN = f"holds only a heading and a picture, as with a photographed essay. {_OCR}"
PICTURE = f"is a picture, and holds no text. {_OCR}"
LOCKED = "is locked by a password. Open it, and save a copy without one."
LINK = (
    "is only a link to an essay that is kept elsewhere. Open it, and download that as .docx (in "
    "Google Docs, File > Download)."
)


class UnreadableFile(AesfeatError):
    """A file that is damaged, or is not of the kind that its name suggests."""


@dataclass(frozen=True)
class File:
    name: str
    """What messages call it."""
    data: bytes
    paths: tuple[Path, ...] = ()
    """Its path, unless it came through a pipe."""

    @cached_property
    def kind(self) -> Kind:
        """What the bytes hold, whatever the file is called."""
        if self.data.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            parts = self.archive.namelist()
            if any(part.startswith("xl/workbook.") for part in parts) or "content.xml" in parts:
                return "workbook"
            return "Word" if any(part.startswith("word/document") for part in parts) else "zip"
        return next((kind for sign, kind in _SIGNS.items() if self.data.startswith(sign)), "text")

    @property
    def most_unpacked(self) -> int:
        return min(limits.ARCHIVE_BYTES, max(GROWTH_FROM_BYTES, MOST_GROWTH * len(self.data)))

    @cached_property
    def archive(self) -> zipfile.ZipFile:
        # Listing takes memory, so a long archive is first asked how many files it has.
        if (end := self.data.rfind(b"PK\x06\x06", -100_000)) > 0:
            count = int.from_bytes(self.data[end + 32 : end + 36], "little")
            if self.data[end + 56 : end + 60] == b"PK\x06\x07":
                limits.check_limit(count, limits.ARCHIVE_FILES, self.name, "files", _SPLIT)
        with explaining_damage(self.name):
            archive = zipfile.ZipFile(io.BytesIO(self.data))
        # The listed sizes can be trusted, since `zipfile` never unpacks more than they say.
        sizes = [part.file_size for part in archive.infolist()]
        limits.check_limit(len(sizes), limits.ARCHIVE_FILES, self.name, "files", _SPLIT)
        limits.check_limit(sum(sizes), self.most_unpacked, self.name, "bytes unpacked", _UNPACK)
        return archive


@dataclass(frozen=True)
class Member:
    """A file in a folder or an archive, whose `path` starts at the top of it."""

    path: PurePosixPath
    name: str
    open: Callable[[], IO[bytes]]
    size: int = 0
    """As an archive lists it."""

    @property
    def is_hidden(self) -> bool:
        """Word's lock files, and what operating systems leave behind."""
        return any(map(_HIDDEN.match, self.path.parts))

    def load(self, most: int = limits.ARCHIVE_BYTES) -> File:
        limits.check_limit(self.size, most, self.name, "bytes", "Check it, or split it.")
        with explaining_damage(self.name), _explaining_access(self.name), self.open() as stream:
            return File(self.name, _bytes_of(stream, self.name, most))


def is_path(source: object) -> bool:
    return isinstance(source, str | Path)


def is_folder(source: object) -> bool:
    if not isinstance(source, str | Path) or str(source) in ("", STANDARD_INPUT):
        return False
    with _explaining_access(str(source)):
        return Path(source).expanduser().is_dir()


@contextmanager
def _explaining_access(name: str) -> Iterator[None]:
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
def explaining_damage(name: str, *others: type[BaseException]) -> Iterator[None]:
    try:
        yield
    except (AesfeatError, KeyboardInterrupt, SystemExit, MemoryError):
        raise
    except _ZIP_ERRORS + others as error:
        reason = " ".join(str(error).split())[:200]
        raise UnreadableFile(
            f"{name} is damaged or locked by a password ({reason}). Save or download it again."
        ) from error


def load(source: str | Path) -> File:
    """A file or standard input, unpacked if it is gzipped."""
    path, name = Path(source).expanduser(), str(source)
    if name != STANDARD_INPUT:
        with _explaining_access(name), path.open("rb") as stream:
            limits.check_limit(path.stat().st_size, limits.ARCHIVE_BYTES, name, "bytes", _SPLIT)
            file = File(name, _bytes_of(stream, name), (path,) if path.is_file() else ())
    elif sys.stdin is None or sys.stdin.isatty():
        raise AesfeatError("Nothing is piped to standard input. Pipe a file, or give its path.")
    else:
        file = File("standard input", _bytes_of(sys.stdin.buffer, "standard input"))
    if not file.data.startswith(b"\x1f\x8b\x08"):
        return file
    with explaining_damage(file.name), gzip.open(io.BytesIO(file.data)) as unpacked:
        # Measured before it is kept, since gzip states no size that can be trusted.
        size = 0
        while chunk := unpacked.read(CHUNK_BYTES):
            size += len(chunk)
            limits.check_limit(size, file.most_unpacked, file.name, "bytes or more", _UNPACK)
        unpacked.rewind()
        return replace(file, data=_bytes_of(unpacked, file.name))


def _bytes_of(
    stream: IO[bytes] | gzip.GzipFile, name: str, most: int = limits.ARCHIVE_BYTES
) -> bytes:
    copy = io.BytesIO()
    while copy.write(stream.read(CHUNK_BYTES)):
        limits.check_limit(copy.tell(), most, name, "bytes or more", "Check it, or split it.")
    return copy.getvalue()


def read_text(file: File, encoding: str | None) -> tuple[str, str]:
    """The text, with plain line breaks, and the name of its encoding."""
    text, encoding = decode(file, encoding)
    if len(_CONTROL.findall(text[:4096])) > max(len(text[:4096]) / 25, 2):
        raise UnreadableFile(
            f"{file.name} is not text, nor another kind of file that aesfeat reads. Save it as "
            "CSV, xlsx or plain text.",
            f"If it is text, name its {option('encoding')}.",
        )
    return clean_text(text).lstrip("\ufeff"), encoding


def decode(file: File, encoding: str | None = None) -> tuple[str, str]:
    """The text as it was saved, and the name of its encoding."""
    try:
        return (file.data.decode(encoding), encoding) if encoding else _detected(file.data)
    except UnicodeError as error:
        reason = getattr(error, "reason", error)
        raise UnreadableFile(
            f"{file.name} is not valid {encoding} ({reason}). It may be cut short.",
            f"If not, name the right {option('encoding')}.",
        ) from error
    except (LookupError, ValueError):
        raise AesfeatError(
            f"Unknown encoding {encoding!r}. Try utf-8, windows-1252, mac-roman or utf-16."
        ) from None


def _detected(data: bytes) -> tuple[str, str]:
    from bs4 import UnicodeDammit
    from ftfy.fixes import decode_inconsistent_utf8

    is_mac = b"\r" in data and b"\n" not in data  # As Excel saves "CSV (Macintosh)".
    usual = [json.detect_encoding(data), "mac-roman" if is_mac else "sloppy-windows-1252"]
    found = UnicodeDammit(data or b" ", user_encodings=usual)
    text, encoding = found.unicode_markup or "", str(found.original_encoding)
    if encoding.startswith("utf"):
        return text, encoding.upper()
    name = "Mac Roman" if is_mac else "Windows-1252"
    fix = f"If letters look wrong, use {option('encoding')}."
    notice(f"Text that is not UTF-8 is read as {name}.", fix)
    # A file that was pasted together, as ASAP's was, holds some UTF-8 too.
    return decode_inconsistent_utf8(text), name


def list_folder(folder: Path) -> list[Member]:
    def refuse(error: OSError) -> None:
        with _explaining_access(str(error.filename)):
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
    return _in_order(members)


def list_archive(file: File) -> list[Member]:
    """The archive's files, below the one folder that usually wraps them."""
    parts = [(_archived_path(part), part) for part in file.archive.infolist() if not part.is_dir()]
    members = [
        Member(p, f"{file.name}/{p}", partial(file.archive.open, part), part.file_size)
        for p, part in parts
    ]
    members = _in_order(members)
    tops = {member.path.parts[:-1][:1] for member in members if not member.is_hidden}
    if len(tops) == 1 and (top := tops.pop()):
        members = [
            replace(m, path=m.path.relative_to(top[0])) if m.path.parts[:1] == top else m
            for m in members
        ]
    return members


def shared_depth(folders: Iterable[Sequence[str]]) -> int:
    """How many folders all these paths begin with."""
    return len(list(takewhile(lambda level: len(set(level)) == 1, zip(*folders, strict=False))))


def _in_order(members: list[Member]) -> list[Member]:
    """A Pages document that is a folder counts as one file."""
    files, bundles = [], {}
    for member in members:
        outer, inside, inner = str(member.path).partition(".pages/")
        if inside:
            path = PurePosixPath(f"{outer}.pages")
            bundles[path] = Member(path, member.name[: -len(inner) - 1], io.BytesIO)
        else:
            files.append(member)
    return sorted([*files, *bundles.values()], key=_natural_order)


def _archived_path(part: zipfile.ZipInfo) -> PurePosixPath:
    """macOS writes names in UTF-8 without saying so, and Windows may part them with backslashes."""
    name = part.filename.replace("\\", "/")
    with suppress(UnicodeError):
        name = name if part.flag_bits & _UTF8_NAME else name.encode("cp437").decode("utf-8")
    return _tidy(name)


def _tidy(path: str) -> PurePosixPath:
    return PurePosixPath(unicodedata.normalize("NFC", clean_text(path)).lstrip("/"))


def _natural_order(member: Member) -> tuple[list[str], str]:
    """Puts essay2 before essay10."""
    parts = member.path.parts
    return [re.sub(r"\d+", lambda m: m[0].zfill(20), p.casefold()) for p in parts], member.name


def _open_file(path: Path) -> IO[bytes]:
    if not path.is_file():
        raise UnreadableFile(f"{clean_text(str(path))} is a broken link, or not a file.")
    return path.open("rb")
