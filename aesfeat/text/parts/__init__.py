"""What a text holds beside the student's essay: a heading, sources, and the teacher's sheet.

Parts are whole lines, found from the one text and its prompt. A line in doubt is the student's.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from aesfeat.corpora.corpus import Prompt
from aesfeat.text.parts.heading import heading_rows
from aesfeat.text.parts.lines import line_spans
from aesfeat.text.parts.sheet import Handout, sheet_rows
from aesfeat.text.parts.sources import source_rows

PART_NAMES = {"heading": "Heading", "sheet": "The teacher’s sheet", "sources": "List of sources"}
_COMMENT = re.compile(
    r"\W{0,3}(?:teacher|instructor|tutor|marker)(?:['’]?s)? (?:comments?|feedback|notes?) ?:\W*",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Part:
    """A stretch that is not the student's essay, as offsets into the text as written."""

    start: int
    stop: int
    kind: str
    """One of `PART_NAMES`."""


def parts_of(text: str, prompt: Prompt | None = None) -> tuple[Part, ...]:
    """In order, and without overlap. The prompt's wording shows more of the teacher's sheet."""
    handout = Handout.of(prompt or Prompt(""))
    spans = line_spans(text, handout.end_in(text))
    lines = [text[start:stop] for start, stop in spans]
    kinds = dict.fromkeys(sheet_rows(lines, handout), "sheet")
    kinds |= dict.fromkeys(_comment_rows(lines), "sheet")
    kinds |= dict.fromkeys(heading_rows(lines, kinds), "heading")
    kinds |= dict.fromkeys(source_rows(lines, kinds), "sources")
    parts: list[Part] = []
    for row, kind in sorted(kinds.items()):
        start = parts.pop().start if kinds.get(row - 1) == kind else spans[row][0]
        parts.append(Part(start, spans[row][1], kind))
    return tuple(parts)


def _comment_rows(lines: Sequence[str]) -> Iterator[int]:
    """A teacher's labelled comment: its line or, under a label that stands alone, the next too."""
    for row, line in enumerate(lines):
        if label := _COMMENT.match(line):
            yield from range(row, min(row + 1 + (label.end() == len(line)), len(lines)))


def without_parts(text: str, parts: Sequence[Part]) -> str:
    """The essay alone, which is empty if the text holds nothing else."""
    return "".join(text[start:stop] for start, stop in _kept(text, parts))


def as_written(span: tuple[int, int], text: str, parts: Sequence[Part]) -> tuple[int, int]:
    """Where a span of the essay alone lies in the text as written."""
    found, passed = list(span), 0
    for start, stop in _kept(text, parts):
        for end, offset in enumerate(span):
            if passed <= offset - end < passed + stop - start:
                found[end] = start + offset - passed
        passed += stop - start
    return found[0], found[1]


def _kept(text: str, parts: Sequence[Part]) -> list[tuple[int, int]]:
    """The spans between the parts. Each but the last keeps the break that follows it."""
    if not parts:
        return [(0, len(text))]
    between = zip(
        [0, *(p.stop for p in parts)], [*(p.start for p in parts), len(text)], strict=True
    )
    spans = [(b - len(text[a:b].lstrip()), b) for a, b in between if text[a:b].strip()]
    if spans:
        start, stop = spans.pop()
        spans.append((start, start + len(text[start:stop].rstrip())))
    return spans
