"""Word and OpenDocument text: a line for each paragraph, without headers, notes or comments."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError

from defusedxml.ElementTree import fromstring

from aesfeat.corpora import limits
from aesfeat.corpora.formats.files import File, explaining_damage

_MAIN_PART = re.compile(r"word/document\d*\.xml")
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Removed text, formatting (whose tab stops are not tabs), and the second copy of a text box.
_UNSEEN = frozenset(("del", "moveFrom", "pPr", "rPr", "Fallback"))
_OFF = ("0", "false", "off")
_ODT_CHARACTERS = {"s": " ", "tab": "\t", "line-break": "\n"}
_ODT_UNSEEN = frozenset(("tracked-changes", "note", "annotation", "placeholder", "title", "desc"))


def is_odt(file: File) -> bool:
    is_packed = file.data.startswith(b"PK\x03\x04") and "mimetype" in file.archive.namelist()
    return is_packed and b"opendocument.text" in _part(file, "mimetype")


def read_odt(file: File) -> str:
    with explaining_damage(file.name, ParseError, LookupError):
        return "".join(_odt_pieces(fromstring(_part(file, "content.xml"))))


def _odt_pieces(element: Element, in_paragraph: bool = False) -> Iterator[str]:
    tag = element.tag.rpartition("}")[2]
    if tag in _ODT_UNSEEN:
        return
    in_paragraph |= tag in ("p", "h")
    yield _ODT_CHARACTERS.get(tag, (element.text or "") * in_paragraph)
    for child in element:
        yield from _odt_pieces(child, in_paragraph)
        yield (child.tail or "") * in_paragraph
    if tag in ("p", "h"):
        yield "\n"


def _part(file: File, name: str) -> bytes:
    size = file.archive.getinfo(name).file_size
    limits.check_document(size, limits.MARKUP_BYTES, file.name, "bytes")
    with explaining_damage(file.name):
        return file.archive.read(name)


def read_word(file: File) -> str:
    with explaining_damage(file.name, ParseError, LookupError, StopIteration):
        main = next(filter(_MAIN_PART.fullmatch, file.archive.namelist()))
        return "".join(_pieces(fromstring(_part(file, main))))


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
    if tag == "sdt":
        return _has(element, "sdtPr/showingPlcHdr")
    return tag == "tr" and _has(element, "trPr/del")


def _has(element: Element, path: str) -> bool:
    return element.find("/".join(f"{{*}}{step}" for step in path.split("/"))) is not None
