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
from aesfeat.corpora.formats.document.scans import is_only_a_heading
from aesfeat.corpora.formats.files import HEADED_SCAN, LOCKED, SCAN, File, UnreadableFile
from aesfeat.support.messages import first_few, notice

MARGIN_POINTS = 56
"""A header's baseline is nearer to the page's edge than this."""
FEWEST_PAGE_WORDS = 15
COMMON_ZIPF = 3.5
_PAGE_NUMBER = re.compile(r"[\W_]*(?:page|p\.?)?\W*\d{1,3}(?:\s*(?:of|/)\s*\d+|\W*p ?a ?g ?e)?\W*")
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
    ends_in_space: bool

    @property
    def edge(self) -> float:
        return min(self.top, self.bottom)

    @property
    def ends_sentence(self) -> bool:
        return self.text.rstrip("\"'”’)").endswith(tuple(".!?…"))

    @property
    def mark(self) -> tuple[str, int]:
        """What a running header has in common from page to page."""
        return re.sub(r"\d+", "0", self.text), round(self.top / 4)


def read_pdf(file: File, *, is_essay: bool = False) -> str:
    found = _extract(file)
    pages = _without_furniture([[Line(*line) for line in page] for page in found["lines"]])
    words = [sum(len(line.text.split()) for line in page) for page in pages]
    scans = [n for n, many in enumerate(words) if found["pictured"][n] and many < FEWEST_PAGE_WORDS]
    if sum(words) == sum(words[n] for n in scans):
        raise UnreadableFile(f"{file.name} {SCAN}")
    text = _unwrapped(_paragraphs([line for page in pages for line in page]))
    if is_essay and any(found["pictured"]) and is_only_a_heading(text):
        raise UnreadableFile(f"{file.name} {HEADED_SCAN}")
    if scans:
        numbers = first_few(n + 1 for n in scans)
        notice(f"{file.name}: any writing in the pictures on these pages is not read: {numbers}.")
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
        raise limits.PastLimit(
            f"{file.name} cannot be read within the limit of {most[2] // 10**6} MB and {most[3]} "
            "seconds. Check that it is one essay, or export it again."
        ) from error
    found = json.loads(done.stdout)
    if re.search("password|security", found.get("error", "")):
        raise UnreadableFile(f"{file.name} {LOCKED}")
    if "error" in found or b"%%EOF" not in file.data:
        raise UnreadableFile(f"{file.name} is damaged or cut short. Export or download it again.")
    limits.check_document(found.get("pages", 0), most[0], file.name, "pages")
    limits.check_document(found.get("characters", 0), most[1], file.name, "characters or more")
    return found


def _without_furniture(pages: list[list[Line]]) -> list[list[Line]]:
    """Headers and footers are peeled off each page, from its edges inwards."""
    if not (lines := [line for page in pages for line in page]):
        return pages
    marks = Counter(found for page in pages for found in {line.mark for line in page})
    pitch, size = _pitch(lines), median(line.size for line in lines)
    short = 0.75 * median(len(line.text) for line in lines)
    full = [line for line in lines if len(line.text) > short and line.size >= size]
    side = min(line.left for line in full or lines)
    # Where the text itself comes near the edge, so may its title or its last line.
    margin = min(MARGIN_POINTS, side, *(line.edge for line in full)) - 1
    steps = {round(b.top - a.top) for a, b in pairwise(lines) if min(a.edge, b.edge) >= margin}

    def is_furniture(line: Line, inner: Line, number: int) -> bool:
        text, step = line.text, abs(line.top - inner.top)
        is_apart = step > 1.15 * pitch and round(step) not in steps
        if line.edge > (line.top + line.bottom) / 6:
            return False
        if line.size < 0.9 * size and line.edge < MARGIN_POINTS:
            return True
        if marks[line.mark] > max(1, len(pages) / 3):
            return len(text) < short or step > 1.15 * pitch or line.size < size
        is_named = re.fullmatch(rf"(\S+\s+){{1,3}}{number}", text) and line.left > side + 6 * size
        is_number = is_named or _PAGE_NUMBER.fullmatch(text.lower())
        return not line.ends_sentence and bool(is_number or (line.edge < margin and is_apart))

    kept = []
    for number, page in enumerate(pages, 1):
        rest = sorted(page, key=lambda line: line.top)
        for _ in ("header", "footer"):
            while rest and is_furniture(rest[0], rest[:2][-1], number):
                del rest[0]
            rest.reverse()
        kept.append(list(filter(set(rest).__contains__, page)))
    return kept


def _pitch(lines: list[Line]) -> float:
    """The distance between the lines of a paragraph."""
    steps = sorted(b.top - a.top for a, b in pairwise(lines) if b.top > a.top)
    return steps[len(steps) // 4] if steps else 0


def _paragraphs(lines: list[Line]) -> str:
    """A blank line at each gap or indent, and before a word that would have fitted on the last."""
    pitch, pairs = _pitch(lines), list(pairwise(lines))
    marked = []
    for (before, line), after in zip(pairs, [*lines[2:], lines[-1]], strict=False):
        is_gap = line.top - before.top > pitch + 0.35 * line.size
        indent = line.left - min(before.left, after.left if before.ends_sentence else before.left)
        is_indent = 0.6 * line.size < indent < 7 * line.size and not _BULLET.match(before.text)
        marked.append(is_gap or is_indent or bool(_BULLET.match(line.text)))
    reaches = [before.right + 0.35 * line.size + line.first_word for before, line in pairs]
    wrapped = sorted(
        (reach, before.ends_in_space)
        for reach, (before, line), mark in zip(reaches, pairs, marked, strict=True)
        if line.text[0].islower() and not (mark or before.ends_sentence)
    )
    left, right = min(line.left for line in lines), max(line.right for line in lines)
    # Some programs wrap by counting letters, so that lines end early in mid-sentence too.
    edge = right - 2 * max(0, right - wrapped[len(wrapped) // 10][0]) if wrapped else right
    surely_short = min(edge, right - (right - left) / 5)
    is_unmarked = sum(marked) < 2
    # Some keep the space at which a line was wrapped.
    keeps_spaces = sum(space for _, space in wrapped) > max(3, 0.9 * len(wrapped))
    pieces = [lines[0].text]
    for (before, line), mark, reach in zip(pairs, marked, reaches, strict=True):
        goes_on = line.text[0].islower() and not before.ends_sentence
        is_only_sign = is_unmarked or line.top < before.top
        is_short = reach < (edge if is_only_sign and not goes_on else surely_short)
        is_closed = keeps_spaces and before.ends_sentence and not before.ends_in_space
        pieces += [PARAGRAPH if mark or is_short or is_closed else "\n", line.text]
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
