"""The column of essays, without the rows that hold none."""

import re

from aesfeat.corpora.formats.cleaning import clean_essays
from aesfeat.corpora.formats.table import Table
from aesfeat.corpora.limits import check_essay_length
from aesfeat.support.messages import counted, notice

_TOTALS = re.compile(r"(grand |class |overall |group )?(totals?|sum|average|mean):?", re.IGNORECASE)


def drop_totals(table: Table, text_col: str) -> None:
    """A closing row that sums the ratings up would pass for an empty essay with a rating."""
    texts, end = table.column(text_col), len(table)
    while end > 1 and not texts[end - 1].strip() and isinstance(table.positions[end - 1], int):
        if not any(_TOTALS.fullmatch(cell.strip()) for cell in table.rows[end - 1]):
            break
        end -= 1
        notice(f"{table.place(end)} is skipped, since it is a total and has no essay.")
    if end < len(table):
        table.keep_rows(range(end))


def read_texts(table: Table, column: str) -> list[str]:
    texts, repairs = clean_essays(table.column(column))
    table.decisions += repairs
    for row, text in enumerate(texts):
        check_essay_length(len(text), f"The essay in {table.place(row)}")
    # Where causes are kept, each of these students has been named already.
    if "cause" not in table.roles and (empty := [row for row, x in enumerate(texts) if not x]):
        notice(f"No text in {counted(len(empty), 'essay')}, the first in {table.place(empty[0])}.")
    return texts
