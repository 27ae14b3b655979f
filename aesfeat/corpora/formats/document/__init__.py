"""The text of a document, whatever program wrote it, with a blank line between paragraphs."""

import re
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import PurePosixPath

from aesfeat.corpora import limits
from aesfeat.corpora.formats.cells import clean_text
from aesfeat.corpora.formats.document.markup import read_html, read_mhtml, read_rtf, tidy
from aesfeat.corpora.formats.document.office import is_odt, read_odt, read_word
from aesfeat.corpora.formats.document.pdf import read_pdf
from aesfeat.corpora.formats.document.scans import has_picture, is_only_a_heading
from aesfeat.corpora.formats.files import (
    HEADED_SCAN,
    LINK,
    LOCKED,
    PICTURE,
    File,
    Member,
    UnreadableFile,
    read_text,
)

DOCUMENT_SUFFIXES = (".txt", ".docx", ".docm", ".dotx", ".pdf", ".odt", ".rtf", ".html", ".htm")
MOST_OVERSIZED = 3
_PAGE = re.compile(rb"(?:\xef\xbb\xbf)?\s*+(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html)\b", re.I)
_OLD_WORD = "is in Word's old .doc format. Open it, and save it as .docx."
_PAGES = "is an Apple Pages file. In Pages, use File > Export To > Word."
_OTHER = "is in a format that aesfeat doesn't read. Open it, and save it as .docx or PDF."
_POINTER = "is a Git LFS pointer, not the file itself. Fetch the file with `git lfs pull`."
_SUFFIXES = {
    _OLD_WORD: ".doc",
    _PAGES: ".pages",
    LINK: ".gdoc .url .webloc .lnk",
    PICTURE: ".jpg .jpeg .png .heic .gif .tif .tiff .webp .bmp",
    _OTHER: ".wps .wpd .pptx .ppt .odp .key .xps .one",
}
_BY_SUFFIX = {suffix: cause for cause, some in _SUFFIXES.items() for suffix in some.split()}
REFUSED_SUFFIXES = tuple(_BY_SUFFIX)
_OFFICE = rb"\xd0\xcf\x11\xe0.*?"
_SIGNS = {
    LOCKED: _OFFICE + "EncryptedPackage".encode("utf-16-le"),
    _OLD_WORD: _OFFICE + "WordDocument".encode("utf-16-le"),
    _PAGES: rb"PK\x03\x04.*?Index(?:/Document\.iwa|\.zip)",
    PICTURE: rb"\xff\xd8\xff|\x89PNG|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP|....ftyp(?:hei|mif)",
    LINK: rb'\{[^{}]{0,500}"(?:doc_id|resource_id)"|\[InternetShortcut\]',
}


def read_member(member: Member, encoding: str | None = None) -> str:
    return read_document(member.load(limits.DOCUMENT_BYTES), encoding)


def read_essays(
    members: Iterable[Member], encoding: str | None
) -> tuple[dict[Member, str], dict[Member, str]]:
    """The texts, and for each other file the cause. A book stops no class, but many books do."""
    texts, causes, oversized = {}, {}, 0
    for member in members:
        try:
            text = read_document(member.load(limits.DOCUMENT_BYTES), encoding, is_essay=True)
            limits.check_essay_length(len(text), f"The essay in {member.name}")
            texts[member] = text
        except (UnreadableFile, limits.PastLimit) as error:
            oversized += isinstance(error, limits.PastLimit)
            if oversized > MOST_OVERSIZED:
                raise
            causes[member] = str(error)
    return texts, causes


def read_document(file: File, encoding: str | None = None, *, is_essay: bool = False) -> str:
    """An essay is read without the tracked changes of anyone but its writer."""
    limits.check_document(len(file.data), limits.DOCUMENT_BYTES, file.name, "bytes")
    refuse_stand_in(file)
    if reader := formatted_reader(file, is_essay=is_essay):
        text = reader(file)
        limits.check_document(len(text), limits.CELL_CHARACTERS, file.name, "characters")
        if is_essay and file.kind != "PDF" and is_only_a_heading(text) and has_picture(file):
            raise UnreadableFile(f"{file.name} {HEADED_SCAN}")
        return tidy(clean_text(text))
    _refuse_unless_text(file)
    limits.check_document(len(file.data), limits.TEXT_BYTES, file.name, "bytes")
    return read_text(file, encoding)[0].strip()


def formatted_reader(file: File, *, is_essay: bool = False) -> Callable[[File], str] | None:
    """What reads the file, if it is a document with formatting. Its bytes count before its name."""
    if file.kind == "Word":
        return partial(read_word, read_chunk=_read_chunk, is_essay=is_essay)
    if file.kind == "PDF" or b"\n%PDF-" in file.data[:1024]:
        return partial(read_pdf, is_essay=is_essay)
    if is_odt(file):
        return partial(read_odt, is_essay=is_essay)
    if file.data.startswith(b"{\\rtf"):
        return read_rtf
    if file.data.startswith(b"MIME-Version:"):
        return read_mhtml
    is_page = _PAGE.match(file.data) or file.name.lower().endswith((".html", ".htm"))
    return read_html if is_page and file.kind == "text" else None


def _read_chunk(file: File) -> str:
    """A document inside a Word file. Any inside this one is left out, so that reading ends."""
    return read_word(file, lambda _: "") if file.kind == "Word" else read_document(file)


def refuse_stand_in(file: File) -> None:
    if file.data.startswith(b"version https://git-lfs."):
        raise UnreadableFile(f"{file.name} {_POINTER}")


def _refuse_unless_text(file: File) -> None:
    """For a file that no other reader knows. A renamed file is told by its bytes."""
    suffix = PurePosixPath(file.name).suffix.lower()
    signs = (cause for cause, sign in _SIGNS.items() if re.match(sign, file.data, re.DOTALL))
    if cause := next(signs, _BY_SUFFIX.get(suffix)):
        raise UnreadableFile(f"{file.name} {cause}")
    if not file.data and suffix != ".txt":
        raise UnreadableFile(f"{file.name} is empty, as after a failed upload. Ask for it again.")
    if file.kind != "text" or suffix in (".docx", ".docm", ".dotx", ".odt", ".pdf"):
        raise UnreadableFile(
            f"{file.name} is damaged, or was only renamed to {suffix}. Open it in the program "
            "that made it, and save it as .docx."
        )
