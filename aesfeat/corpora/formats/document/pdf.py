"""A PDF's lines become paragraphs again, without running headers, page numbers or split words."""

import json
import re
import subprocess
import sys
from collections import Counter
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from aesfeat.corpora import limits
from aesfeat.corpora.formats.document.markup import PARAGRAPH
from aesfeat.corpora.formats.document.refusals import LOCKED, SCAN
from aesfeat.corpora.formats.files import File, UnreadableFile
from aesfeat.support.messages import first_few, notice

MARGIN_POINTS = 56
"""A header's baseline is nearer to the page's edge than this."""
FEWEST_PAGE_WORDS = 15
COMMON_ZIPF = 3.5
_PAGE_NUMBER = re.compile(r"[\W_]*(?:page|p\.?)?\W*\d{1,3}(?:\s*(?:of|/)\s*\d+|\W*p ?a ?g ?e)?\W*")
_SENTENCE_END = re.compile(r"""[.!?…]["'”’)]*$""")
_BULLET = re.compile("^[•●○◦▪■\uf0b7\uf0a7] *")
_SPLIT_WORD = re.compile(r"([^\W\d_]{1,40})[-\u2010]\n(?=([^\W\d_]+))")


class Line(NamedTuple):
    """Lengths are in points."""

    text: str
    left: float
    right: float
    first_word: float
    """Its width."""
    top: float
    """From the baseline to the top of the page."""
    bottom: float
    size: float


def read_pdf(file: File) -> str:
    found = _extract(file)
    pages = _without_furniture([[Line(*line) for line in page] for page in found["lines"]])
    words = [sum(len(line.text.split()) for line in page) for page in pages]
    scans = [n for n, many in enumerate(words) if found["pictured"][n] and many < FEWEST_PAGE_WORDS]
    if sum(words) == sum(words[n] for n in scans):
        raise UnreadableFile(f"{file.name} {SCAN}")
    if scans:
        numbers = first_few(n + 1 for n in scans)
        notice(f"{file.name}: any writing in the pictures on these pages is not read: {numbers}.")
    text = _unwrapped(_paragraphs([line for page in pages for line in page]))
    if len(re.findall("[\ufffd\ue000-\uf8ff\0-\x08]", text)) > len(text) / 10:
        raise UnreadableFile(
            f"{file.name} has fonts that don't say which letters they draw. Ask for the original "
            "document, or export the PDF again."
        )
    return text


def _extract(file: File) -> dict[str, Any]:
    most = limits.PDF_PAGES, limits.PDF_CHARACTERS, limits.PDF_MEMORY, limits.PDF_SECONDS
    command = [sys.executable, "-P", str(Path(__file__).with_name("pdf_lines.py")), *map(str, most)]
    try:
        # The wait is longer than the limit on its work, since the machine may be busy.
        done = subprocess.run(
            command, input=file.data, capture_output=True, check=True, timeout=12 * most[3]
        )
    except subprocess.SubprocessError as error:
        raise UnreadableFile(
            f"{file.name} cannot be read within the limit of {most[2] // 10**6} MB and {most[3]} "
            "seconds. Check that it is one essay, or export it again."
        ) from error
    found = json.loads(done.stdout)
    if re.search("password|security", found.get("error", "")):
        raise UnreadableFile(f"{file.name} {LOCKED}")
    if "error" in found or b"%%EOF" not in file.data:
        raise UnreadableFile(f"{file.name} is damaged or cut short. Export or download it again.")
    limits.check_document(found["pages"], most[0], file.name, "pages")
    limits.check_document(found["characters"], most[1], file.name, "characters or more")
    return found


def _without_furniture(pages: list[list[Line]]) -> list[list[Line]]:
    """Headers and footers are peeled off each page, from its edges inwards."""

    def mark(line: Line) -> tuple[str, int]:
        return re.sub(r"\d+", "0", line.text), round(line.top / 4)

    def is_furniture(line: Line, inner: list[Line], number: int) -> bool:
        edge, text = min(line.top, line.bottom), line.text
        if edge > (line.top + line.bottom) / 6:
            return False
        if _PAGE_NUMBER.fullmatch(text.lower()):
            return True
        if marks[mark(line)] > max(1, len(pages) / 3):
            return len(text) < 0.75 * usual_length or is_apart(line, inner) or line.size < size
        is_numbered = re.fullmatch(rf"(\S+\s+){{1,3}}{number}", text) and line.left > indented
        in_margin = edge < MARGIN_POINTS and not _SENTENCE_END.search(text)
        is_outside = edge < side - 1 or line.size < 0.9 * size
        return bool(is_numbered or (in_margin and is_outside and is_apart(line, inner)))

    def is_apart(line: Line, inner: list[Line]) -> bool:
        return all(abs(line.top - other.top) > 1.15 * pitch for other in inner[:1])

    if not (lines := [line for page in pages for line in page]):
        return pages
    marks = Counter(found for page in pages for found in set(map(mark, page)))
    pitch, size = _pitch(lines), median(line.size for line in lines)
    usual_length = median(len(line.text) for line in lines)
    indented = min(line.left for line in lines) + 6 * size
    # Where the text's own margins are narrow, a title or a last line stands near the edge too.
    side = min(line.left for line in lines if len(line.text) >= usual_length)
    kept = []
    for number, page in enumerate(pages, 1):
        rest = sorted(page, key=lambda line: line.top)
        for _ in ("header", "footer"):
            while rest and is_furniture(rest[0], rest[1:2], number):
                del rest[0]
            rest.reverse()
        body = set(rest)
        kept.append([line for line in page if line in body])
    return kept


def _pitch(lines: list[Line]) -> float:
    """The distance between the lines of a paragraph."""
    steps = sorted(b.top - a.top for a, b in pairwise(lines) if b.top > a.top)
    return steps[len(steps) // 4] if steps else 0


def _paragraphs(lines: list[Line]) -> str:
    """A paragraph starts after a gap, at an indent, or where its first word would have fitted on
    the line before."""
    pitch, pairs = _pitch(lines), list(pairwise(lines))
    marked = []
    for (before, line), after in zip(pairs, [*lines[2:], lines[-1]], strict=False):
        is_gap = line.top - before.top > pitch + 0.35 * line.size
        ended = _SENTENCE_END.search(before.text)
        indent = line.left - (min(before.left, after.left) if ended else before.left)
        is_indent = 0.6 * line.size < indent < 7 * line.size and not _BULLET.match(before.text)
        marked.append(is_gap or is_indent or bool(_BULLET.match(line.text)))
    reaches = [before.right + 0.35 * line.size + line.first_word for before, line in pairs]
    left, right = min(line.left for line in lines), max(line.right for line in lines)
    # Some programs wrap by counting letters, so that lines end early in mid-sentence too.
    wrapped = sorted(
        reach
        for reach, (before, line), mark in zip(reaches, pairs, marked, strict=True)
        if line.text[0].islower() and not (mark or _SENTENCE_END.search(before.text))
    )
    edge = right - 2 * max(0, right - wrapped[len(wrapped) // 10]) if wrapped else right
    surely_short = min(edge, right - (right - left) / 5) if sum(marked) > 1 else edge
    pieces = [lines[0].text]
    for (before, line), mark, reach in zip(pairs, marked, reaches, strict=True):
        is_short = reach < (edge if line.top < before.top else surely_short)
        pieces += [PARAGRAPH if mark or is_short else "\n", line.text]
    return "".join(_BULLET.sub("", piece) for piece in pieces)


def _unwrapped(text: str) -> str:
    """Joins a paragraph's lines. A hyphen at the end of one stays if it is the writer's own."""
    from wordfreq import zipf_frequency

    def zipf(word: str) -> float:
        return zipf_frequency(word, "en")

    def is_split(start: str, end: str) -> bool:
        """Whether it is plainly one word: `stu-dents`, and not `long-term`."""
        return end.islower() and zipf(start + end) >= min(zipf(start), zipf(end), COMMON_ZIPF)

    def mend(split: re.Match[str]) -> str:
        start, end = split.groups()
        if f"{start}-{end}".lower() in lowered:
            return f"{start}-"
        is_likely = zipf(start + end) >= COMMON_ZIPF or min(zipf(start), zipf(end)) < COMMON_ZIPF
        is_one = is_split(start, end) or (hyphenates and end.islower() and is_likely)
        return start if is_one else f"{start}-"

    lowered = text.lower()
    hyphenates = any(is_split(*parts) for parts in _SPLIT_WORD.findall(text))
    text = re.sub(r"(?<=\S[-–—\xad])\n(?!\n)", "", _SPLIT_WORD.sub(mend, text))
    return re.sub(r"(?<!\n)\n(?!\n)", " ", text)
