"""The text of a Word document as it would print, with tracked changes accepted."""

import re
from collections.abc import Iterator
from typing import IO
from xml.etree.ElementTree import Element, ParseError

from defusedxml.ElementTree import fromstring

from aesfeat.corpora import limits
from aesfeat.corpora.streams import ZIP_ERRORS, damaged, open_zip

_MAIN_PART = re.compile(r"word/document\d*\.xml")
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Removed text, formatting (whose tab stops are not tabs), and the second copy of a text box.
_UNSEEN = frozenset(("del", "moveFrom", "pPr", "rPr", "Fallback"))
_OFF = ("0", "false", "off")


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
