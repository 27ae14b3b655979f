"""Files that hold no text to read, each with its cause and its fix."""

import re
from pathlib import PurePosixPath

from aesfeat.corpora.formats.files import File, UnreadableFile

_OCR = "Ask for the typed original, or have its text recognised (OCR) and check it."
SCAN = f"holds no text, as with a scan or a photograph. {_OCR}"
LOCKED = "is locked by a password. Open it, and save a copy without one."
LINK = (
    "is only a link to an essay that is kept elsewhere. Open it, and download that as .docx (in "
    "Google Docs, File > Download)."
)
_PICTURE = f"is a picture, and holds no text. {_OCR}"
_OLD_WORD = "is in Word's old .doc format. Open it, and save it as .docx."
_PAGES = "is an Apple Pages file. In Pages, use File > Export To > Word."
_OTHER = "is in a format that aesfeat doesn't read. Open it, and save it as .docx or PDF."
_POINTER = "is a Git LFS pointer, not the file itself. Fetch the file with `git lfs pull`."
_SUFFIXES = {
    _OLD_WORD: ".doc",
    _PAGES: ".pages",
    LINK: ".gdoc .url .webloc .lnk",
    _PICTURE: ".jpg .jpeg .png .heic .gif .tif .tiff .webp .bmp",
    _OTHER: ".wps .wpd .pptx .ppt .odp .key .xps .one",
}
_BY_SUFFIX = {suffix: cause for cause, some in _SUFFIXES.items() for suffix in some.split()}
REFUSED_SUFFIXES = tuple(_BY_SUFFIX)
_OFFICE = rb"\xd0\xcf\x11\xe0.*?"
_SIGNS = {
    LOCKED: _OFFICE + "EncryptedPackage".encode("utf-16-le"),
    _OLD_WORD: _OFFICE + "WordDocument".encode("utf-16-le"),
    _PAGES: rb"PK\x03\x04.*?Index(?:/Document\.iwa|\.zip)",
    _PICTURE: rb"\xff\xd8\xff|\x89PNG|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP|....ftyp(?:hei|mif)",
    LINK: rb'\{[^{}]{0,500}"(?:doc_id|resource_id)"|\[InternetShortcut\]',
}


def refuse_stand_in(file: File) -> None:
    if file.data.startswith(b"version https://git-lfs."):
        raise UnreadableFile(f"{file.name} {_POINTER}")


def refuse_unless_text(file: File) -> None:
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
