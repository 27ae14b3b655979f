"""Sheets in which a person rates essays."""

import io
import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from itertools import groupby
from pathlib import Path
from typing import Any
from unicodedata import east_asian_width

from aesfeat.corpora.corpus import Corpus, Essay
from aesfeat.corpora.formats.delimited import write_csv
from aesfeat.corpora.scale import Scale, Scales
from aesfeat.models.model import Model
from aesfeat.models.scores import READ_TODAY
from aesfeat.outputs.concerns import Concern, concerns
from aesfeat.support.files import atomic_file, check_new_file
from aesfeat.support.messages import AesfeatError, option, shorten

RATING, TODAY = "rating", "read today"
SENTENCE_COLUMNS = ("reason", TODAY)
RATING_COLUMN = 3
CELL_UNITS = 32_767
"""Excel's limit for one cell, in UTF-16 units."""
LIST_CHARACTERS = 255
"""Excel's limit for a list of valid values."""
ESSAY_WIDTH, LINE_POINTS, TALLEST_ROW = 110, 15, 409

MOST_LINES = TALLEST_ROW // LINE_POINTS - 1
MOST_PIECES = 200
_WORD_OR_SPACE = re.compile(r"\S{1,40}[^\S\n]{0,40}|\s")

Cell = str | float | None
Rubric = Mapping[str, tuple[Scales, Mapping[str, float]]]
"""For each rating column, its scale on each prompt that has it, and the ratings already made."""


def check_anchor_sheet(path: str | Path) -> None:
    """Refuse a place where the sheet cannot go. Call it before the long work."""
    path = Path(path)
    if path.suffix.lower() not in (".xlsx", ".csv"):
        fix = f"End {option('out')} in .xlsx or .csv."
        raise AesfeatError(f"Cannot write a rating sheet as {path}.", fix, option="out")
    check_new_file(path)


def write_anchor_sheet(
    corpus: Corpus, essays: Sequence[Essay], path: str | Path, *, model: Model | None = None
) -> None:
    """Write a new .xlsx or .csv file with an empty `rating`, or each target, beside each essay.

    An essay whose writer may be in danger stands first, with the passage. With a `model`, a
    rating is asked for only on the prompts that have its target.
    """
    path = Path(path)
    check_anchor_sheet(path)
    targets = model.essays_for(corpus) if model else corpus.targets
    targets = targets if len(targets) > 1 or corpus.others else {RATING: corpus}
    prompts = {name: prompt for own in targets.values() for name, prompt in own.prompts.items()}
    chosen = Corpus(tuple(essays), prompts)
    urgent = {concern.id: concern for concern in concerns(chosen)}
    essays = sorted(essays, key=lambda essay: essay.id not in urgent)
    columns = passage_column(essays, urgent.values(), f"{READ_TODAY} ")
    if path.suffix.lower() == ".xlsx":
        rubric: Rubric = {name: (_stated_scales(own), {}) for name, own in targets.items()}
        write_rating_sheet(chosen.with_essays(essays), path, rubric, columns)
        return
    rows = (
        [essay.id, essay.prompt, essay.text, *[""] * len(targets), *further]
        for essay, *further in zip(essays, *columns.values(), strict=True)
    )
    # Excel reads a .csv file as UTF-8 only after a byte-order mark.
    write_csv(path, ["\ufeffid", "prompt", "essay", *targets, *columns], rows)


def passage_column(
    essays: Sequence[Essay], urgent: Iterable[Concern], lead: str = ""
) -> dict[str, list[Cell]]:
    """The passages to read today, if any essay has one."""
    cells = {
        concern.id: lead + " ".join(f"“{shorten(p, 600)}”" for p in concern.passages[:5])
        for concern in urgent
    }
    return {TODAY: [cells.get(essay.id, "") for essay in essays]} if cells else {}


def scales_of(corpus: Corpus) -> Scales:
    return {name: prompt.scale for name, prompt in corpus.prompts.items()}


def _stated_scales(corpus: Corpus) -> Scales:
    """A scale that was only inferred must not keep a rater from going beyond it."""
    scales = scales_of(corpus).items()
    return {name: None if s and s.inferred and not s.levels else s for name, s in scales}


def write_rating_sheet(
    corpus: Corpus, path: Path, rubric: Rubric, further: Mapping[str, Sequence[Cell]]
) -> None:
    """Write `id`, `prompt`, `essay`, ratings that accept only their scale, and `further` columns.

    Text stays text: `=1+1` is no formula. An essay too long to show in one row goes on in
    further columns, so that there is still a row for each and the sheet can be sorted.
    """
    import xlsxwriter

    pieces = [_pieces(essay.text) for essay in corpus]
    continued = [f"continued {part}" for part in range(1, max(map(len, pieces), default=1))]
    if continued:
        hints = ["The essay goes on to the right →" if own[1:] else None for own in pieces]
        further = {"read on": hints, **further}
    header = ["id", "prompt", "essay", *rubric, *further, *continued]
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
            width = ESSAY_WIDTH if is_essay else 50 if name in SENTENCE_COLUMNS else 16
            sheet.set_column(column, column, width)
        for row, (essay, own) in enumerate(zip(corpus, pieces, strict=True), start=1):
            first, *rest = (piece for piece, _ in own)
            prompt = essay.prompt
            ratings = [shown_score(s.get(prompt), r.get(essay.id)) for s, r in rubric.values()]
            asked = [c for c, (s, _) in enumerate(rubric.values(), RATING_COLUMN) if prompt in s]
            extra = (values[row - 1] for values in further.values())
            for column, cell in enumerate([essay.id, prompt, first, *ratings, *extra, *rest]):
                style = entry if column in asked else text if isinstance(cell, str) else number
                _write(sheet, row, column, cell, style)
            notes = (further[name][row - 1] or "" for name in SENTENCE_COLUMNS if name in further)
            tallest = max(
                2, *(lines for _, lines in own), *(len(str(note)) // 45 for note in notes)
            )
            sheet.set_row(row, LINE_POINTS * (min(tallest, MOST_LINES) + 1))
        for column, (scales, _) in enumerate(rubric.values(), RATING_COLUMN):
            _validate(sheet, column, [scales.get(essay.prompt) for essay in corpus])
        sheet.freeze_panes(1, 1)
        sheet.autofilter(0, 0, len(corpus), len(header) - 1)
    with atomic_file(path) as partial:
        partial.write_bytes(content.getvalue())


def shown_score(scale: Scale | None, score: float | None) -> Cell:
    return (scale and scale.level_of(score)) or score


def _pieces(text: str) -> list[tuple[str, int]]:
    """The text in parts that each show whole in one row, with the lines that each wraps to."""
    pieces, start, lines, used = list[tuple[str, int]](), 0, 1, 0.0
    for found in _WORD_OR_SPACE.finditer(text):
        word = found[0]
        wide = 0 if word.isascii() else sum(east_asian_width(letter) in "WF" for letter in word)
        width = 0 if word == "\n" else len(word) * (1.3 if word.isupper() else 1) + wide
        if word == "\n" or used + width > ESSAY_WIDTH:
            lines, used = lines + 1, 0
        used += width
        is_full = lines > MOST_LINES and len(pieces) < MOST_PIECES
        if is_full or found.end() - start > CELL_UNITS // 2:
            pieces.append((text[start : found.start()], MOST_LINES))
            start, lines = found.start(), 1 + (word == "\n")
    return [*pieces, (text[start:], min(lines, MOST_LINES))]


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


def _validate(sheet: Any, column: int, scales: list[Scale | None]) -> None:
    from xlsxwriter.utility import xl_rowcol_to_cell

    first = 1
    for scale, rows in groupby(scales):
        last = first + len(list(rows)) - 1
        if scale:
            rule = _rule(scale, xl_rowcol_to_cell(first, column))
            sheet.data_validation(first, column, last, column, rule)
        first = last + 1


def _rule(scale: Scale, cell: str) -> dict[str, Any]:
    allowed = ", ".join(scale.levels) or scale.in_words()
    message = f"Rate the essay: {allowed}"[:LIST_CHARACTERS]
    rule: dict[str, Any] = {"input_message": message, "error_message": message}
    choices = list(scale.levels) or [f"{point:.10g}" for point in scale.points]
    listed = ",".join(choices)
    if scale.step and len(listed) <= LIST_CHARACTERS and not {",", '"'} & set("".join(choices)):
        return rule | {"validate": "list", "source": choices}
    if scale.levels:
        return rule | {"validate": "any"}
    tests = [f"ISNUMBER({cell})", f"{cell}>={scale.minimum}", f"{cell}<={scale.maximum}"]
    if scale.step:
        tests.append(f"MOD(ROUND(({cell}-{scale.minimum})/{scale.step},6),1)=0")
    return rule | {"validate": "custom", "value": f"=AND({','.join(tests)})"}
