"""The text of a file: plain text in any usual encoding, or a Word document."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError

from defusedxml.ElementTree import fromstring

from aesfeat.corpora import limits
from aesfeat.corpora.formats.cells import clean_text
from aesfeat.corpora.formats.files import File, Member, UnreadableFile, explaining_damage
from aesfeat.support.messages import AesfeatError, notice

DOCUMENT_SUFFIXES = (".txt", ".docx")
_ONE_ESSAY = "Check that it is one essay."
_CONTROL = re.compile("[\x00-\x08\x0e-\x19]")
_MAIN_PART = re.compile(r"word/document\d*\.xml")
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Removed text, formatting (whose tab stops are not tabs), and the second copy of a text box.
_UNSEEN = frozenset(("del", "moveFrom", "pPr", "rPr", "Fallback"))
_OFF = ("0", "false", "off")


def read_text(file: File, encoding: str | None) -> tuple[str, str]:
    """The text, with plain line breaks, and the name of its encoding."""
    name, data = file.name, file.data
    try:
        text, encoding = (data.decode(encoding), encoding) if encoding else _decode(data)
    except UnicodeError as error:
        raise UnreadableFile(
            f"{name} is not valid {encoding} ({getattr(error, 'reason', error)}). "
            "It may be cut short; if not, name the right --encoding."
        ) from error
    except (LookupError, ValueError):
        raise AesfeatError(
            f"Unknown encoding {encoding!r}. Try utf-8, windows-1252, mac-roman or utf-16."
        ) from None
    if len(_CONTROL.findall(text[:4096])) > max(len(text[:4096]) / 25, 2):
        raise UnreadableFile(
            f"{name} is not text, nor another kind of file that aesfeat reads. Save it as CSV, "
            "xlsx or plain text, or if it is text, name its --encoding."
        )
    return clean_text(text).lstrip("\ufeff"), encoding


def _decode(data: bytes) -> tuple[str, str]:
    from bs4 import UnicodeDammit

    # Its own guess is sound only for UTF-16, which is full of zeros. Latin-1 fits any other bytes.
    usual = [] if data.count(0) > len(data) / 8 else ["utf-8", "latin-1"]
    found = UnicodeDammit(data or b" ", user_encodings=usual)
    if found.original_encoding != "latin-1":
        return found.unicode_markup or "", str(found.original_encoding).upper()
    is_mac = b"\r" in data and b"\n" not in data  # As Excel saves "CSV (Macintosh)".
    name = "Mac Roman" if is_mac else "Windows-1252"
    notice(f"Text that is not UTF-8 is read as {name}. If letters look wrong, use --encoding.")
    if is_mac:
        return data.decode("mac-roman"), name
    lines = []
    # Line by line, since a file that was pasted together holds both encodings.
    for line in found.markup.splitlines(keepends=True):
        try:
            lines.append((line if line.isascii() else UnicodeDammit.detwingle(line)).decode())
        except UnicodeError:
            lines.append(line.decode("windows-1252", "replace"))
    return "".join(lines), name


def read_member(member: Member, encoding: str | None = None) -> str:
    is_packed = member.path.suffix.lower() == ".docx"
    file = member.load(limits.ARCHIVE_BYTES if is_packed else limits.DOCUMENT_BYTES)
    return read_document(file, encoding)


def read_document(file: File, encoding: str | None = None) -> str:
    if file.kind == "Word":
        return clean_text(_read_word(file)).strip()
    if file.kind != "text" or file.name.lower().endswith(".docx"):
        raise UnreadableFile(
            f"{file.name} is neither plain text nor a Word document that opens without a "
            "password. Save it again as .docx or .txt."
        )
    limits.check_limit(len(file.data), limits.DOCUMENT_BYTES, file.name, "bytes", _ONE_ESSAY)
    return read_text(file, encoding)[0].strip()


def _read_word(file: File) -> str:
    """A line for each paragraph, tables included. Headers, notes and comments are other parts."""
    with explaining_damage(file.name, ParseError, LookupError, StopIteration):
        part = next(p for p in file.archive.infolist() if _MAIN_PART.fullmatch(p.filename))
        limits.check_limit(part.file_size, limits.DOCUMENT_BYTES, file.name, "bytes", _ONE_ESSAY)
        return "".join(_pieces(fromstring(file.archive.read(part))))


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
