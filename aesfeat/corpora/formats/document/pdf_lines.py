"""A program that lists the lines of the PDF on its standard input, as JSON.

A tiny PDF can unpack to gigabytes inside PDFium, so this runs alone and under limits. It imports
nothing from aesfeat, to start quickly. Arguments: the most pages, characters, bytes and seconds.
"""

import ctypes
import json
import math
import re
import sys
import unicodedata
import zlib
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from itertools import groupby, pairwise
from statistics import median
from typing import Any, NamedTuple

import pypdfium2
from pypdfium2 import raw

LINE_END_HYPHEN = 2
PACKED = re.compile(rb"stream\r?\n(x[\x01\x9c\xda].*?)endstream", re.DOTALL)


class Accent(NamedTuple):
    """A combining mark, and the range of its baseline's height over its letter's, in ems."""

    mark: str
    lowest: float = -0.2
    highest: float = 0.4


ACCENTS = {
    **{sign: [Accent(unicodedata.normalize("NFKD", sign)[1])] for sign in "´¨˜˘˙˚˝¸˛"},
    "`": [Accent("\u0300")],
    "ˆ": [Accent("\u0302")],
    "^": [Accent("\u0302")],
    "~": [Accent("\u0303")],
    "ˇ": [Accent("\u030c")],
    "¯": [Accent("\u0304"), Accent("\u0331", -0.85, -0.5)],
    ".": [Accent("\u0323", -0.45, -0.1)],
}
"""The signs that TeX draws over or under a letter."""
DOTTED = {"ı": "i", "ȷ": "j"}


class Letter(NamedTuple):
    text: str
    left: float
    right: float
    baseline: float
    size: float
    angle: int


def turned(point: Sequence[float], degrees: int) -> tuple[float, float]:
    """The point as seen by a reader who has turned the page upright."""
    x, y = point
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return x * cos + y * sin, y * cos - x * sin


def letter(text: Any, index: int) -> Letter:
    code, matrix = raw.FPDFText_GetUnicode(text, index), raw.FS_MATRIX()
    x, y = ctypes.c_double(), ctypes.c_double()
    raw.FPDFText_GetMatrix(text, index, matrix)
    raw.FPDFText_GetCharOrigin(text, index, x, y)
    angle = round(math.degrees(math.atan2(matrix.b, matrix.a)) / 15) * 15
    box = text.get_charbox(index, loose=True)
    left, right = sorted((turned(box[:2], angle)[0], turned(box[2:], angle)[0]))
    size = raw.FPDFText_GetFontSize(text, index) * math.hypot(matrix.c, matrix.d)
    shown = "-" if code == LINE_END_HYPHEN else chr(code)
    if raw.FPDFText_HasUnicodeMapError(text, index) == 1:
        shown = "\ufffd"
    return Letter(shown, left, right, turned((x.value, y.value), angle)[1], abs(size), angle)


def cover(sign: Letter, one: Letter) -> float:
    """The share of the narrower of the two that the other spans."""
    shared = min(sign.right, one.right) - max(sign.left, one.left)
    is_alike = sign.angle == one.angle and abs(sign.size - one.size) < 0.3 * one.size
    if shared <= 0 or not is_alike:
        return 0
    return shared / min(sign.right - sign.left, one.right - one.left)


def placed_accents(letters: list[Letter]) -> dict[int, tuple[int, str]]:
    """For each sign that is drawn on a letter, that letter and the mark.

    Only its place tells: a sign that was typed as an apostrophe has room of its own, and PDFium
    may list the accent of a capital many words later.
    """
    bases = [at for at, one in enumerate(letters) if one.text.isalpha() and one.text not in ACCENTS]
    bases.sort(key=lambda at: letters[at].baseline)
    heights, placed = [letters[at].baseline for at in bases], {}
    for at, sign in enumerate(letters):
        for mark, *rises in ACCENTS.get(sign.text, ()):
            end, first = (bisect(heights, sign.baseline - rise * sign.size) for rise in rises)
            covers = ((cover(sign, letters[base]), base) for base in bases[first:end])
            share, base = max(covers, default=(0, 0))
            if share > 0.75:
                placed[at] = base, mark
                break
    return placed


def with_accents_joined(letters: list[Letter]) -> list[Letter]:
    placed, marks = placed_accents(letters), defaultdict[int, str](str)
    for base, mark in placed.values():
        marks[base] += mark
    joined: list[Letter] = []
    blanks, had_accent = list[Letter](), False
    for at, one in enumerate(letters):
        if at in placed:
            had_accent = True
        elif one.text.isspace():
            blanks.append(one)
        else:
            if at in marks:
                text = DOTTED.get(one.text, one.text) + marks[at]
                one = one._replace(text=unicodedata.normalize("NFC", text))
            joined += respaced(joined[-1], blanks, one) if had_accent and joined else blanks
            joined.append(one)
            blanks, had_accent = [], False
    return joined + blanks


def respaced(before: Letter, blanks: list[Letter], after: Letter) -> list[Letter]:
    """PDFium guessed the spaces here from the place of an accent, so the letters decide anew."""
    if abs(after.baseline - before.baseline) > 0.7 * after.size:
        return blanks
    is_apart = after.left - before.right > (0.1 if blanks else 0.2) * after.size
    return [before._replace(text=" ")] if is_apart else []


def page_lines(page: Any, text: Any) -> list[list[Any]]:
    """The fields of each `pdf.Line`. Text at another angle, such as a watermark, is left out."""
    letters = with_accents_joined([letter(text, index) for index in range(text.count_chars())])
    angles = Counter(one.angle for one in letters if not one.text.isspace())
    angle = max(angles, key=angles.__getitem__, default=0)
    box = page.get_bbox()
    foot, head = sorted((turned(box[:2], angle)[1], turned(box[2:], angle)[1]))
    lines: list[list[Letter]] = []
    for one in letters:
        if lines and one.text.isspace():
            lines[-1].append(one)
        elif one.angle == angle and not one.text.isspace():
            first = lines[-1][0] if lines else None
            if not first or abs(one.baseline - first.baseline) > 0.7 * max(one.size, first.size):
                lines.append([])
            lines[-1].append(one)
    return [described(line, foot, head) for line in lines]


def described(line: list[Letter], foot: float, head: float) -> list[Any]:
    words = [list(run) for blank, run in groupby(line, lambda x: x.text.isspace()) if not blank]
    gaps = [after[0].left - word[-1].right for word, after in pairwise(words)]
    space = median(gaps or [0])
    # PDFium gives two spaces as one.
    spaces = ["  " if 1.8 * space < gap < 2.2 * space else " " for gap in gaps]
    spelt = ["".join(one.text for one in word) for word in words]
    text = "".join(map(str.__add__, spelt, [*spaces, ""]))
    size, y = median(word[0].size for word in words), median(word[0].baseline for word in words)
    left, right, first_end = line[0].left, words[-1][-1].right, words[0][-1].right
    ends_in_space = "".join(one.text for one in line).rstrip("\r\n").endswith(" ")
    return [text, left, right, first_end - left, head - y, y - foot, size, ends_in_space]


def is_pictured(page: Any) -> bool:
    """Whether pictures fill much of the page."""
    boxes = [picture.get_bounds() for picture in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])]
    return sum((r - left) * (t - b) for left, b, r, t in boxes) > math.prod(page.get_size()) / 5


def read(data: bytes, most_pages: int, most_characters: int) -> dict[str, Any]:
    pdf = pypdfium2.PdfDocument(data)
    if len(pdf) > most_pages:
        return {"pages": len(pdf)}
    # PDFium reads a damaged page as far as it can, and says nothing.
    for stream in () if b"/Encrypt" in data else PACKED.findall(data):
        zlib.decompress(stream)
    pdf.init_forms()
    for page in pdf if pdf.formenv else ():
        page.flatten()  # What was typed into a form's fields becomes part of the page.
        page.close()
    texts, characters = [], 0
    for page in pdf:
        texts.append((page, page.get_textpage()))
        if (characters := characters + texts[-1][1].count_chars()) > most_characters:
            return {"characters": characters}
    lines = [page_lines(page, text) for page, text in texts]
    return {"lines": lines, "pictured": [is_pictured(page) for page, _ in texts]}


if __name__ == "__main__":
    pages, characters, memory, seconds = map(int, sys.argv[1:])
    # Windows has no such limits, and macOS refuses the last.
    with suppress(ImportError, ValueError):
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
        resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
    try:
        print(json.dumps(read(sys.stdin.buffer.read(), pages, characters)))
    except (pypdfium2.PdfiumError, zlib.error) as error:
        print(json.dumps({"error": str(error)}))
