"""Plain text in any usual encoding."""

import re

from aesfeat.corpora.formats.cells import clean_text
from aesfeat.corpora.formats.files import File, UnreadableFile
from aesfeat.support.messages import AesfeatError, notice

_CONTROL = re.compile("[\x00-\x08\x0e-\x19]")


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
