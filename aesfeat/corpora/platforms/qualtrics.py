"""Qualtrics, whose header has three rows: names, question texts and, except in xlsx, import IDs."""

from aesfeat.corpora.formats.table import Table
from aesfeat.corpora.names import column_key
from aesfeat.corpora.platforms.layouts import Export, Question
from aesfeat.support.messages import counted, notice

_NO_ANSWERS = ("Survey Preview", "Survey Test", "Spam", "preview", "test")
_NO_ANSWERS_CODED = ("1", "2", "8", "9", "12", "17")
"""The same statuses, in an export of numeric values."""


def export(table: Table) -> Export | None:
    key = table.position("ResponseId")
    marked = (at for at, row in enumerate(table.rows[:2]) if '{"ImportId":' in "".join(row))
    headers = next(marked, -1) + 1
    is_worded = key is not None and column_key(table.rows[0][key]) == "responseid"
    if not (headers or is_worded):
        return None
    wordings = table.rows[0] if is_worded or headers == 2 else table.columns
    rows = range(headers or 1, len(table))
    statuses, channels = table.cells_of("Status"), table.cells_of("DistributionChannel")
    skipped = {*_NO_ANSWERS, *_NO_ANSWERS_CODED}
    table.keep_rows([row for row in rows if skipped.isdisjoint((statuses[row], channels[row]))])
    if previews := len(rows) - len(table):
        notice(f"{table.name}: skipped {counted(previews, 'row')} of previews, tests or spam.")
    named = enumerate(zip(wordings, table.columns, strict=True))
    questions = [Question(at, [wording] * len(table), name) for at, (wording, name) in named]
    return Export("Qualtrics", questions, table.cells_of("ResponseId"))
