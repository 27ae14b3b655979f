"""The files of a folder or a zip archive, and the text of one document."""

import os
import re
import unicodedata
import zipfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO
from xml.etree.ElementTree import Element, ParseError

from defusedxml.ElementTree import fromstring

from aesfeat.corpora import limits
from aesfeat.corpora.formats.cells import clean_text
from aesfeat.corpora.formats.decoding import choose_encoding, read_text
from aesfeat.corpora.formats.streams import (
    ZIP_ERRORS,
    Kind,
    UnreadableFile,
    damaged,
    explaining_read_errors,
    kind_of,
    open_zip,
    spooled,
)
from aesfeat.support.files import MARKER

_MAIN_PART = re.compile(r"word/document\d*\.xml")
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Removed text, formatting (whose tab stops are not tabs), and the second copy of a text box.
_UNSEEN = frozenset(("del", "moveFrom", "pPr", "rPr", "Fallback"))
_OFF = ("0", "false", "off")
DOCUMENT_SUFFIXES = (".txt", ".docx")
_UTF8_NAME = 0x800


def read_word(stream: IO[bytes], name: str) -> str:
    """A line for each paragraph, tables included. Headers, notes and comments are other parts."""
    with open_zip(stream, name) as archive:
        try:
            part = next(m for m in archive.infolist() if _MAIN_PART.fullmatch(m.filename))
            fix = "Check that it is one essay."
            limits.check_limit(part.file_size, limits.DOCUMENT_BYTES, name, "bytes unpacked", fix)
            return "".join(_pieces(fromstring(archive.read(part))))
        except (*ZIP_ERRORS, ParseError, StopIteration, LookupError) as error:
            raise damaged(name, error) from error


def _pieces(element: Element) -> Iterator[str]:
    tag = element.tag.rpartition("}")[2]
    if tag in _UNSEEN or _is_removed(element, tag):
        return
    if tag == "t":
        yield element.text or ""
    elif tag in _CHARACTERS:
        yield _CHARACTERS[tag]
    for child in element:
        yield from _pieces(child)
    # Deleting a paragraph's mark joins it to the next.
    if tag == "p" and not any(_has(element, f"pPr/rPr/{gone}") for gone in ("del", "moveFrom")):
        yield "\n"


def _is_removed(element: Element, tag: str) -> bool:
    if tag == "r":
        hidden = element.find("{*}rPr/{*}vanish")
        return hidden is not None and not any(value in _OFF for value in hidden.attrib.values())
    return tag == "tr" and _has(element, "trPr/del")


def _has(element: Element, path: str) -> bool:
    return element.find("/".join(f"{{*}}{step}" for step in path.split("/"))) is not None


@dataclass(frozen=True)
class Member:
    """A file in a folder or an archive."""

    path: PurePosixPath
    """From the top of the folder."""
    name: str
    """What messages call it."""
    open: Callable[[], AbstractContextManager[IO[bytes]]]

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    @property
    def is_hidden(self) -> bool:
        """Word's lock files, and what operating systems leave behind."""
        return any(part.startswith((".", "~$", "__MACOSX")) for part in self.path.parts)

    def text(self, encoding: str | None = None) -> str:
        with self.open() as stream:
            return read_document(stream, self.name, encoding)


def read_document(stream: IO[bytes], name: str, encoding: str | None = None) -> str:
    kind = kind_of(stream, name)
    if kind is Kind.WORD:
        return clean_text(read_word(stream, name)).strip()
    if kind is not Kind.TEXT or name.lower().endswith(".docx"):
        raise UnreadableFile(
            f"{name} is neither plain text nor a Word document that opens without a password. "
            "Save it again as .docx or .txt."
        )
    size = stream.seek(0, os.SEEK_END)
    limits.check_limit(size, limits.DOCUMENT_BYTES, name, "bytes", "Check that it is one essay.")
    return read_text(stream, name, choose_encoding(stream, name, encoding)).strip()


def list_folder(folder: Path) -> list[Member]:
    def refuse(error: OSError) -> None:
        with explaining_read_errors(str(error.filename)):
            raise error

    entries = []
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
            entries.append(Member(relative, clean_text(str(path)), partial(_open_file, path)))
    return sorted(entries, key=_natural_order)


def list_archive(archive: zipfile.ZipFile, name: str) -> list[Member]:
    """The archive's files, below the one folder that usually wraps them."""
    members = [(_tidy(_member_name(m)), m) for m in archive.infolist() if not m.is_dir()]
    entries = [
        Member(path, f"{name}/{path}", partial(_open_member, archive, member, f"{name}/{path}"))
        for path, member in members
    ]
    tops = {entry.path.parts[:-1][:1] for entry in entries if not entry.is_hidden}
    if len(tops) == 1 and (top := tops.pop()):
        entries = [
            Member(e.path.relative_to(top[0]), e.name, e.open) if e.path.parts[:1] == top else e
            for e in entries
        ]
    return sorted(entries, key=_natural_order)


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


def _natural_order(entry: Member) -> tuple[list[str], str]:
    """Puts essay2 before essay10."""
    parts = entry.path.parts
    return [re.sub(r"\d+", lambda m: m[0].zfill(20), p.casefold()) for p in parts], entry.name


@contextmanager
def _open_file(path: Path) -> Iterator[IO[bytes]]:
    if not path.is_file():
        raise UnreadableFile(f"{clean_text(str(path))} is a broken link, or not a file.")
    with explaining_read_errors(clean_text(str(path))), path.open("rb") as file:
        yield file


@contextmanager
def _open_member(
    archive: zipfile.ZipFile, member: zipfile.ZipInfo, name: str
) -> Iterator[IO[bytes]]:
    try:
        packed = archive.open(member)
    except ZIP_ERRORS as error:
        raise damaged(name, error) from error
    with packed, spooled(packed, name) as stream:
        yield stream
