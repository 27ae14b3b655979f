"""Files that hold no text to read, each with its cause and its fix."""

from pathlib import PurePosixPath

from aesfeat.corpora.formats.files import File, UnreadableFile

_OLD_WORD = "is in Word's old .doc format. Open it, and save it as .docx."
_PICTURE = "is a picture. Have its text typed or recognised (OCR), and save that as .docx."
_LINK = "is only a link to a Google Drive file. Open it, and use File > Download > Word."
_PAGES = "is an Apple Pages file. In Pages, use File > Export To > Word."
_POINTER = "is a Git LFS pointer, not the file itself. Fetch the file with `git lfs pull`."
_BY_SUFFIX = {".doc": _OLD_WORD, ".pages": _PAGES, ".gdoc": _LINK}
_BY_SUFFIX |= dict.fromkeys((".jpg", ".jpeg", ".png", ".heic", ".gif", ".tif", ".tiff"), _PICTURE)
REFUSED_SUFFIXES = tuple(_BY_SUFFIX)


def refuse_by_content(file: File) -> None:
    if file.data.startswith(b"version https://git-lfs."):
        raise UnreadableFile(f"{file.name} {_POINTER}")


def refuse_by_name(file: File) -> None:
    suffix = PurePosixPath(file.name).suffix.lower()
    if suffix in _BY_SUFFIX:
        raise UnreadableFile(f"{file.name} {_BY_SUFFIX[suffix]}")
    if file.kind != "text" or suffix in (".docx", ".odt", ".pdf"):
        raise UnreadableFile(f"{file.name} is not a document. Save it again as .docx or .txt.")
