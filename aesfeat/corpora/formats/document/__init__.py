"""The text of a document, whatever program wrote it."""

import re
from collections.abc import Callable
from pathlib import PurePosixPath

from aesfeat.corpora import limits
from aesfeat.corpora.formats.cells import clean_text
from aesfeat.corpora.formats.document.markup import html_text, rtf_text
from aesfeat.corpora.formats.document.office import is_odt, read_odt, read_word
from aesfeat.corpora.formats.document.pdf import read_pdf
from aesfeat.corpora.formats.document.plain import read_text as read_text
from aesfeat.corpora.formats.document.refusals import REFUSED_SUFFIXES as REFUSED_SUFFIXES
from aesfeat.corpora.formats.document.refusals import refuse_by_content, refuse_by_name
from aesfeat.corpora.formats.files import File, Member

DOCUMENT_SUFFIXES = (".txt", ".docx", ".docm", ".dotx", ".pdf", ".odt", ".rtf", ".html", ".htm")
_PAGE = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html)\b", re.I)


def read_member(member: Member, encoding: str | None = None) -> str:
    is_text = member.path.suffix.lower() == ".txt"
    file = member.load(limits.MARKUP_BYTES if is_text else limits.DOCUMENT_BYTES)
    return read_document(file, encoding)


def read_document(file: File, encoding: str | None = None) -> str:
    limits.check_document(len(file.data), limits.DOCUMENT_BYTES, file.name, "bytes")
    refuse_by_content(file)
    if reader := formatted_reader(file):
        return clean_text(reader(file)).strip()
    refuse_by_name(file)
    limits.check_document(len(file.data), limits.MARKUP_BYTES, file.name, "bytes")
    return read_text(file, encoding)[0].strip()


def formatted_reader(file: File) -> Callable[[File], str] | None:
    """What reads the file, if it is a document with formatting. Its bytes decide, not its name."""
    if file.kind == "Word":
        return read_word
    if file.kind == "PDF":
        return read_pdf
    if is_odt(file):
        return read_odt
    if file.data.startswith(b"{\\rtf"):
        return lambda file: rtf_text(file.data)
    if _PAGE.match(file.data) or PurePosixPath(file.name).suffix.lower() in (".html", ".htm"):
        return lambda file: html_text(read_text(file, None)[0])
    return None
