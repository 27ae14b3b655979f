"""Bytes become lines of text, in whatever encoding they were saved."""

import codecs
import io
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

from aesfeat.corpora import limits
from aesfeat.corpora.formats.cells import clean_text
from aesfeat.corpora.formats.streams import CHUNK_BYTES, UnreadableFile, head
from aesfeat.support.console import notice
from aesfeat.support.errors import AesfeatError

# Ties go to the earliest, which is by far the commonest.
CANDIDATES = ("cp1252", "mac_roman", "cp850", "cp1250", "cp932", "gbk")
_USUAL_LETTERS = frozenset("áàâäãåæçéèêëíìîïñóòôöõøœßúùûüąćčęěłńňőřśšůűźżž")
_BEYOND_ASCII = re.compile(r"[^\x00-\x7f]")
_CONTRACTION = re.compile(r"(?i)(?:s|t|d|m|re|ve|ll)\b")
_FOREIGN_RUN = re.compile(rb"[\x80-\xff]{4,}")
_LOW_BYTES = bytes(range(128))
SAMPLED_STRETCHES = 500
_STRAY_BYTES = "aesfeat-windows-1252"
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_STRETCH = re.compile(rb"[\x80-\xff](?:[\x00-\x7f]{0,12}[\x80-\xff]){0,40}[\x00-\x7f]{0,12}")
_WESTERN_UTF8 = re.compile("[–—‘’“”…à-ÿ\ufeff]")
_CONTROL = re.compile("[\x00-\x08\x0e-\x19]")


def guess_encoding(sample: bytes) -> str:
    """`sample` holds the stretches of a file that have bytes beyond ASCII."""
    in_runs = sum(len(run) for run in _FOREIGN_RUN.findall(sample) if len(set(run)) > 3)
    if in_runs * 2 > len(sample.translate(None, _LOW_BYTES)):
        # Whole words beyond ASCII mean another script, which takes letter frequencies to tell.
        from charset_normalizer import from_bytes

        if (best := from_bytes(sample).best()) and not best.encoding.startswith("utf"):
            return best.encoding
    return max(CANDIDATES, key=lambda name: _plausibility(f" {sample.decode(name, 'replace')}   "))


def _plausibility(text: str) -> int:
    places = (found.start() for found in _BEYOND_ASCII.finditer(text))
    return sum(_credit(text[at - 1], text[at], text[at + 1 : at + 4]) for at in places)


def _credit(before: str, character: str, following: str) -> int:
    """How likely a writer is to have put this character here."""
    after = following[0]
    if character == "\ufffd" or unicodedata.category(character) in ("Cc", "Co"):
        return -3
    if character == "’":
        return 3 if before.isalpha() and _CONTRACTION.match(following) else 1
    if character in "“‘«¿¡":
        return 0 if before.isalpha() else 2
    if character in "”»":
        return 0 if after.isalpha() else 2
    if character in "…–—•\xa0":
        return 2 if before.isspace() and after.isspace() else 1
    if character in "£€¥¢°½¼¾²³×±§":
        return 2 if before.isdigit() or after.isdigit() else -(before.isalpha() and after.isalpha())
    if not character.isalpha():
        return -(before.isalpha() and after.isalpha())
    if character.isupper() and before.islower():
        return -2
    in_word = any(side.isascii() and side.isalpha() for side in (before, after))
    if character.lower() in _USUAL_LETTERS:
        return int(in_word or character == "à")
    return -in_word


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeDecodeError):
        raise error
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(_STRAY_BYTES, _as_windows_1252)


@dataclass(frozen=True)
class Encoding:
    codec: str
    description: str
    errors: str = "strict"


def choose_encoding(stream: IO[bytes], name: str, given: str | None) -> Encoding:
    if given:
        try:
            io.TextIOWrapper(io.BytesIO(), given)
        except (LookupError, ValueError):
            raise AesfeatError(
                f"Unknown encoding {given!r}. Try utf-8, windows-1252, mac-roman or utf-16."
            ) from None
        return Encoding(given, given)
    start = head(stream, 4096)
    for mark, codec in _MARKS:
        if start.startswith(mark):
            return Encoding(codec, codec.upper())
    even, odd = start[::2].count(0), start[1::2].count(0)
    if max(even, odd) > len(start) / 8 > min(even, odd) * 2:
        return Encoding("utf-16-be" if even > odd else "utf-16-le", "UTF-16")
    if len(_CONTROL.findall(start.decode("latin-1"))) > max(len(start) / 25, 2):
        raise UnreadableFile(
            f"{name} is not text, nor another kind of file that aesfeat reads. Save it as CSV, "
            "xlsx or plain text, or if it is text, name its --encoding."
        )
    return _scan(stream, name)


def _scan(stream: IO[bytes], name: str) -> Encoding:
    """Reads the whole file, since the first byte that is not UTF-8 may come late."""
    valid = invalid = 0
    has_western_utf8 = False
    stretches: list[bytes] = []
    while chunk := stream.read(CHUNK_BYTES) + stream.readline(limits.LINE_CHARACTERS * 4):
        if chunk.isascii():
            continue
        text = chunk.decode("utf-8", "ignore")
        lost = len(chunk) - len(text.encode())
        invalid += lost
        valid += len(text) - len(text.encode("ascii", "ignore"))
        has_western_utf8 = has_western_utf8 or bool(_WESTERN_UTF8.search(text))
        if lost and len(stretches) < SAMPLED_STRETCHES:
            found = zip(_STRETCH.finditer(chunk), range(SAMPLED_STRETCHES), strict=False)
            stretches += [chunk[max(m.start() - 1, 0) : m.end()] for m, _ in found]
    if not invalid:
        return Encoding("utf-8", "UTF-8")
    strays = b" ".join(s for s in stretches if s.decode("utf-8", "ignore").encode() != s)
    codec = "cp1252" if has_western_utf8 and valid >= invalid else guess_encoding(strays)
    if valid > 2 * invalid or (codec == "cp1252" and has_western_utf8):
        return Encoding("utf-8", "a mix of UTF-8 and Windows-1252", _STRAY_BYTES)
    if codec == "cp1252":
        return Encoding(codec, "Windows-1252", "replace")
    notice(f"{name} is not UTF-8 and seems to be {codec}. If letters look wrong, use --encoding.")
    return Encoding(codec, codec, "replace")


def read_lines(stream: IO[bytes], name: str, encoding: Encoding) -> Iterator[str]:
    """The lines from the start, without their ends or byte-order marks."""
    stream.seek(0)
    reader = io.TextIOWrapper(stream, encoding.codec, encoding.errors)
    # Only codecs such as UTF-7 let half of a character through.
    is_clean = encoding.codec in ("utf-8", "cp1252")
    try:
        while line := reader.readline(limits.LINE_CHARACTERS + 1):
            if len(line) > limits.LINE_CHARACTERS:
                raise AesfeatError(
                    f"{name} has a line longer than the limit of {limits.LINE_CHARACTERS:,} "
                    "characters. Save it with one essay a line."
                )
            line = line.removesuffix("\n").lstrip("\ufeff")
            yield line if is_clean else clean_text(line)
    except UnicodeError as error:
        raise _not_in(name, encoding, error) from error
    finally:
        if not stream.closed:
            reader.detach()


def read_text(stream: IO[bytes], name: str, encoding: Encoding) -> str:
    stream.seek(0)
    try:
        return clean_text(stream.read().decode(encoding.codec, encoding.errors)).lstrip("\ufeff")
    except UnicodeError as error:
        raise _not_in(name, encoding, error) from error


def _not_in(name: str, encoding: Encoding, error: UnicodeError) -> UnreadableFile:
    return UnreadableFile(
        f"{name} is not valid {encoding.description} ({getattr(error, 'reason', error)}). "
        "It may be cut short; if not, name the right --encoding."
    )
