"""Sheets in which a person rates essays."""

import io
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import groupby
from pathlib import Path
from typing import Any

from aesfeat.corpora.corpus import Corpus, Essay, Prompt
from aesfeat.corpora.formats.delimited import write_csv
from aesfeat.corpora.scale import Scale
from aesfeat.outputs.scores_file import level_name
from aesfeat.support.files import atomic_file, check_new_file
from aesfeat.support.messages import AesfeatError

RATING = "rating"
SHEET_SUFFIXES = (".xlsx", ".csv")
RATING_COLUMN = 3
CELL_UNITS = 32_767
"""Excel's limit for one cell, in UTF-16 units."""
LIST_CHARACTERS = 255
"""Excel's limit for a list of valid values."""
ESSAY_WIDTH, LINE_POINTS, TALLEST_ROW = 110, 15, 409

Cell = str | float | None


def check_anchor_sheet(path: str | Path) -> None:
    """Refuse a place where the sheet cannot go. Call it before the long work."""
    path = Path(path)
    if path.suffix.lower() not in SHEET_SUFFIXES:
        raise AesfeatError(f"Cannot write a rating sheet as {path}. End --out in .xlsx or .csv.")
    check_new_file(path)


def write_anchor_sheet(corpus: Corpus, essays: Sequence[Essay], path: str | Path) -> None:
    """Write a new .xlsx or .csv file with an empty `rating` beside each essay."""
    path = Path(path)
    check_anchor_sheet(path)
    if path.suffix.lower() == ".xlsx":
        # A scale that was only inferred must not keep a rater from going beyond it.
        prompts = {name: _with_stated_scale(prompt) for name, prompt in corpus.prompts.items()}
        write_rating_sheet(replace(corpus, prompts=prompts).with_essays(essays), path)
        return
    rows = ([essay.id, essay.prompt, essay.text, ""] for essay in essays)
    # Excel reads a .csv file as UTF-8 only after a byte-order mark.
    write_csv(path, ["\ufeffid", "prompt", "essay", RATING], rows)


def _with_stated_scale(prompt: Prompt) -> Prompt:
    scale = prompt.scale
    return replace(prompt, scale=None) if scale and scale.inferred and not scale.levels else prompt


def write_rating_sheet(
    corpus: Corpus,
    path: Path,
    *,
    columns: Mapping[str, Sequence[Cell]] | None = None,
    ratings: Mapping[str, float] | None = None,
) -> None:
    """Write `id`, `prompt`, `essay`, a `rating` that accepts only the scale, and `columns`.

    `ratings` are those already made, by essay ID. Text stays text: `=1+1` is no formula. An essay
    too long for one cell goes on in further columns.
    """
    import xlsxwriter

    further = columns or {}
    pieces = [_pieces(essay.text) for essay in corpus]
    continued = [f"continued {part}" for part in range(1, max(map(len, pieces), default=1))]
    header = ["id", "prompt", "essay", RATING, *further, *continued]
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        book.set_properties({"created": datetime(2000, 1, 1)})  # the same essays, the same bytes
        sheet = book.add_worksheet("Essays")
        plain = {"valign": "top", "text_wrap": True}
        heading = book.add_format({"bold": True, "bottom": 1, "bg_color": "#E8EDF3"})
        text, number = book.add_format(plain | {"quote_prefix": True}), book.add_format(plain)
        entry = book.add_format(plain | {"bg_color": "#FFF6D6", "border": 1, "align": "center"})
        for column, name in enumerate(header):
            _write(sheet, 0, column, name, heading)
            is_essay = name == "essay" or name in continued
            sheet.set_column(column, column, ESSAY_WIDTH if is_essay else 16)
        for row, (essay, (first, *rest)) in enumerate(zip(corpus, pieces, strict=True), start=1):
            rating = shown_score(corpus.prompts[essay.prompt].scale, (ratings or {}).get(essay.id))
            extra = (values[row - 1] for values in further.values())
            for column, cell in enumerate([essay.id, essay.prompt, first, rating, *extra, *rest]):
                style = text if isinstance(cell, str) else number
                _write(sheet, row, column, cell, entry if column == RATING_COLUMN else style)
            lines = sum(math.ceil(len(line) / ESSAY_WIDTH) or 1 for line in first.split("\n"))
            sheet.set_row(row, min(TALLEST_ROW, LINE_POINTS * max(lines + 1, 3)))
        _validate(sheet, [corpus.prompts[essay.prompt].scale for essay in corpus])
        sheet.freeze_panes(1, 1)
        sheet.autofilter(0, 0, len(corpus), len(header) - 1)
    with atomic_file(path) as partial:
        partial.write_bytes(content.getvalue())


def shown_score(scale: Scale | None, score: float | None) -> Cell:
    return (scale and level_name(scale, score)) or score


def _pieces(text: str) -> list[str]:
    is_wide = len(text.encode("utf-16-le", "replace")) > 2 * len(text)
    size = CELL_UNITS // 2 if is_wide else CELL_UNITS
    return [text[start : start + size] for start in range(0, len(text), size)] or [""]


def _write(sheet: Any, row: int, column: int, cell: Cell, style: Any) -> None:
    if cell is None or cell == "":
        sheet.write_blank(row, column, None, style)
    elif not isinstance(cell, str):
        sheet.write_number(row, column, cell, style)
    elif cell.startswith("<r>") and cell.endswith("</r>"):
        # XlsxWriter takes such a string for its own markup, and would write it unescaped.
        sheet.write_rich_string(row, column, cell[:1], cell[1:2], cell[2:], style)
    else:
        sheet.write_string(row, column, cell, style)


def _validate(sheet: Any, scales: list[Scale | None]) -> None:
    first = 1
    for scale, rows in groupby(scales):
        last = first + len(list(rows)) - 1
        if scale:
            sheet.data_validation(first, RATING_COLUMN, last, RATING_COLUMN, _rule(scale, first))
        first = last + 1


def _rule(scale: Scale, row: int) -> dict[str, Any]:
    steps = f" in steps of {scale.step:g}" if scale.step else ""
    allowed = ", ".join(scale.levels) or f"{scale.minimum:g} to {scale.maximum:g}{steps}"
    message = f"Rate the essay: {allowed}"[:LIST_CHARACTERS]
    rule: dict[str, Any] = {"input_message": message, "error_message": message}
    choices = list(scale.levels) or [f"{point:.10g}" for point in scale.points]
    listed = ",".join(choices)
    if scale.step and len(listed) <= LIST_CHARACTERS and not {",", '"'} & set("".join(choices)):
        return rule | {"validate": "list", "source": choices}
    if scale.levels:
        return rule | {"validate": "any"}
    cell = f"D{row + 1}"
    tests = [f"ISNUMBER({cell})", f"{cell}>={scale.minimum}", f"{cell}<={scale.maximum}"]
    if scale.step:
        tests.append(f"MOD(ROUND(({cell}-{scale.minimum})/{scale.step},6),1)=0")
    return rule | {"validate": "custom", "value": f"=AND({','.join(tests)})"}
