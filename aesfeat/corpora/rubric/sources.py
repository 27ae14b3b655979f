"""The cells of a rubric, from pasted text or from a file. A row of one cell is a line of text."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import dropwhile
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

from defusedxml.ElementTree import fromstring

from aesfeat.corpora import limits
from aesfeat.corpora.formats.cells import cell_text, clean_text, unguarded
from aesfeat.corpora.formats.document import read_document
from aesfeat.corpora.formats.files import File, explaining_damage, load
from aesfeat.corpora.formats.workbook import read_sheets
from aesfeat.corpora.rubric.cells import BULLETS, fault, weight_in
from aesfeat.corpora.rubric.lines import scale_in
from aesfeat.support.messages import first_few, shown

Rows = list[list[str]]
Source = str | Path | Sequence[Sequence[object]]
MOST_CHARACTERS, MOST_ROWS, MOST_COLUMNS, MOST_MARKUP = 100_000, 400, 120, 5_000_000
_FIX = "Give the rubric alone."
_GAP = re.compile(r"(?<=\S) {3,}+(?=\S)")
_RULE = re.compile(r"[\s|:+=-]*")
_CHARACTERS = {"tab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_UNSEEN = frozenset(("del", "moveFrom", "pPr", "rPr", "Fallback"))


def rows_of(source: Source) -> Rows:
    """Without empty rows, and without columns that are empty throughout."""
    if isinstance(source, Path):
        written: Iterable[Sequence[object]] = _file_rows(load(source))
    else:
        written = _text_rows(clean_text(source)) if isinstance(source, str) else source
    rows = [row for row in ([_tidy(cell) for cell in cells] for cells in written) if any(row)]
    _check(sum(len(cell) for row in rows for cell in row), MOST_CHARACTERS, "characters")
    _check(len(rows), MOST_ROWS, "lines")
    used = {at for row in rows if len(row) > 1 for at, cell in enumerate(row) if cell}
    _check(len(used), MOST_COLUMNS, "columns")
    kept = ([c for at, c in enumerate(row) if at in used] if row[1:] else row for row in rows)
    return list(kept)


def _check(size: int, limit: int, unit: str) -> None:
    if size > limit:
        raise fault(f"The rubric has {size:,} {unit}, and the limit is {limit:,}. {_FIX}")


def _tidy(cell: object) -> str:
    text = re.sub(r"<br ?/?>", "\n", unguarded(cell_text(cell))).replace("**", "")
    return "\n".join(filter(None, (" ".join(line.split()) for line in text.splitlines())))


def _text_rows(text: str) -> Rows:
    _check(len(text), MOST_CHARACTERS, "characters")
    # A word processor copies a list with a tab after each bullet.
    text = re.sub(r"(?m)^[ \t]*([•·▪●◦\uf0b7]|\d\d?[.)])\t", r"\1 ", text.lstrip("\ufeff"))
    if sum(len(_GAP.findall(line)) > 1 for line in text.split("\n")) > 1 and "|" not in text:
        text = _GAP.sub("\t", text)
    lines = [line for line in text.split("\n") if line.strip()]
    cells = (line for line in lines if "\t" in line.strip() or line[0] == line[-1] == "\t")
    if sum(not _is_typed(line) for line in cells) > 1:
        return _rejoined(_delimited(text, "\t"))
    if sum("|" in line and not _is_typed(line) for line in lines) > 1:
        ruled = (line.strip() for line in lines if not _RULE.fullmatch(line))
        is_boxed = all(line.strip().endswith("|") for line in lines if "|" in line)
        return [
            (line[line.startswith("|") : -1] if is_boxed and "|" in line else line).split("|")
            for line in ruled
        ]
    return [[line] for line in lines]


def _is_typed(line: str) -> bool:
    """As in "Ideas: Poor|Fair|Good"."""
    name, _, rest = line.partition(":")
    is_a_list = "|" in rest and all(0 < len(part.split()) < 4 for part in rest.split("|"))
    return not re.search(r"[|\t]", name.strip()) and bool(is_a_list or scale_in(rest.strip()))


def _delimited(text: str, separator: str) -> Rows:
    try:
        return list(csv.reader(io.StringIO(text), delimiter=separator, strict=True))
    except csv.Error:  # The quotes are the teacher's own.
        return [line.split(separator) for line in text.split("\n")]


def _rejoined(rows: Rows) -> Rows:
    """Word copies a cell of several paragraphs with bare line breaks, which cut its row."""
    rows = [row for row in rows if any(map(str.strip, row))]
    header = next((at for at, row in enumerate(rows) if len(row) > 2), len(rows))
    joined, width = rows[: header + 1], max(map(len, rows))
    for at, row in enumerate(rows[header + 1 :], header + 1):
        last, later = joined[-1], rows[at + 1 :]
        is_cut = len(joined) > header + 1 and 1 < len(last) < width
        fits = len(last) + len(row) - 1 <= width
        completes = (
            len(row) == 1
            or len(last) + len(row) - 1 == width
            or any(1 < len(r) < width for r in later[:1])
        )
        is_weighed = len(last) == 1 and len(row) > 1 and weight_in(row[0])
        is_rest = len(row) == 1 and len(last) == width and len(joined) > header + 1
        is_rest = is_rest and (
            row[0][0] in BULLETS or (row[0].rstrip()[-1] == "." and any(r[1:] for r in later))
        )
        if (is_cut and fits and completes and not _starts_a_row(row)) or is_weighed or is_rest:
            joined[-1] = [*last[:-1], f"{last[-1]}\n{row[0]}", *row[1:]]
        else:
            joined.append(row)
    return joined


def _starts_a_row(row: Sequence[str]) -> bool:
    """A name is short, and no sentence."""
    first = row[0].strip()
    return len(first.split()) < 4 and not first.endswith(".") and first[:1] not in tuple(BULLETS)


def _file_rows(file: File) -> Rows:
    if file.kind == "Word":
        return _word_rows(file)
    if file.kind == "workbook" and not file.name.lower().endswith((".odt", ".doc")):
        return _trimmed(_rubrics_sheet(file))
    text = read_document(file)
    if not file.name.lower().endswith((".csv", ".tsv")):
        return _text_rows(text)
    _check(len(text), MOST_CHARACTERS, "characters")
    text = re.sub(r'\A"?sep=.*\n', "", text)
    tables = (_trimmed(_delimited(text, separator)) for separator in "\t;,")
    return max(tables, key=_regularity)


def _regularity(rows: Rows) -> tuple[int, int]:
    """How many rows are as wide as the first of the table."""
    widths = [len(row) for row in dropwhile(lambda row: len(row) < 2, rows)]
    return max(((widths.count(width), width) for width in widths if width > 1), default=(0, 0))


def _rubrics_sheet(file: File) -> Rows:
    sheets = {title: [cells for _, cells in rows] for title, rows in read_sheets(file).items()}
    titles = [title for title in sheets if "rubric" in title.lower()] or list(sheets)
    if len(titles) > 1:
        raise fault(
            f"{file.name} has several sheets: {first_few(map(shown, titles))}. Name only the "
            "right one “Rubric”, or copy its cells and paste them."
        )
    return sheets[titles[0]]


def _trimmed(rows: Rows) -> Rows:
    """A spreadsheet pads a title to the table's width, and may start in any column."""
    indent = min((at for row in rows for at, cell in enumerate(row) if cell.strip()), default=0)
    filled = ([cell for cell in row if cell.strip()] for row in rows)
    return [own if len(own) == 1 else row[indent:] for own, row in zip(filled, rows, strict=True)]


def _word_rows(file: File) -> Rows:
    with explaining_damage(file.name, ParseError, LookupError, StopIteration):
        part = next(
            p for p in file.archive.infolist() if re.fullmatch(r"word/document\d*\.xml", p.filename)
        )
        limits.check_limit(part.file_size, MOST_MARKUP, file.name, "bytes of markup", _FIX)
        return list(_blocks(fromstring(file.archive.read(part))))


def _blocks(element: Element) -> Iterator[list[str]]:
    for child in element:
        tag = child.tag.rpartition("}")[2]
        if tag == "tr" and child.find(".//{*}tbl") is None:
            if child.find("{*}trPr/{*}del") is None:
                yield _cells(child)
        elif tag == "p" and child.find(".//{*}tbl") is None:
            yield from ([line] for line in _text(child).split("\n"))
        elif tag not in _UNSEEN:
            yield from _blocks(child)


def _cells(row: Element) -> list[str]:
    """A cell that spans several columns leaves the others empty."""
    cells, found = [], row.findall(".//{*}tc")
    for cell in found:
        span = cell.find("{*}tcPr/{*}gridSpan")
        width = 1 if span is None or len(found) == 1 else int(next(iter(span.attrib.values())))
        cells += [_text(cell), *[""] * (min(width, MOST_COLUMNS) - 1)]
    return cells


def _text(element: Element) -> str:
    if (tag := element.tag.rpartition("}")[2]) in _UNSEEN:
        return ""
    own = (element.text or "") if tag == "t" else _CHARACTERS.get(tag, "")
    return own + "".join(map(_text, element)) + ("\n" if tag == "p" else "")
