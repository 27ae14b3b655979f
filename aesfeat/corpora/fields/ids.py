"""Essay IDs: making them, checking them, and finding them again in another file."""

import re
from collections.abc import Iterable

from aesfeat.corpora.formats.cells import counted, shown
from aesfeat.corpora.formats.table import Table
from aesfeat.support.errors import AesfeatError

_EXTENSION = re.compile(r"\.(txt|docx)$", re.IGNORECASE)
_WHOLE_NUMBER = re.compile(r"0*(\d+?)(?:\.0+)?")


def read_ids(table: Table, column: str | None) -> list[str]:
    """The column's IDs, each present and different; without a column, 1, 2, 3 and so on."""
    if column is None:
        return [str(number) for number in range(1, len(table) + 1)]
    ids = [cell.strip() for cell in table.column(column)]
    first_rows: dict[str, int] = {}
    for row, essay_id in enumerate(ids):
        if not essay_id:
            raise AesfeatError(
                f"{table.place(row)} has no ID in the column {column!r}. Fill it in, delete the "
                "row if it is not an essay, or choose another column with --id-col."
            )
        first = first_rows.setdefault(essay_id, row)
        if first != row:
            second = table.place(row).removeprefix(f"{table.name}, ")
            raise AesfeatError(
                f"The ID {shown(essay_id)} is used twice: {table.place(first)} and {second}. "
                "Give each essay its own ID, or choose another column with --id-col."
            )
    return ids


def merge_repeats(table: Table, id_column: str, essential: Iterable[str]) -> None:
    """Keep one row for each essay that is listed many times with the same essential cells."""
    cells = zip(*(table.column(column) for column in (id_column, *essential)), strict=True)
    first_rows: dict[tuple[str, ...], int] = {}
    for row, essay in enumerate(cells):
        first_rows.setdefault(essay, row)
    if repeats := len(table) - len(first_rows):
        table.keep_rows(list(first_rows.values()))
        table.decisions.append(
            f"Skipped {counted(repeats, 'row')} repeating an earlier essay's ID, text and score."
        )


class IdIndex:
    """Finds an essay by its ID as another file spells it.

    A sheet may add the file's extension or folder, change its case, or drop leading zeros. Such
    a spelling counts only when it fits exactly one essay.
    """

    def __init__(self, ids: Iterable[str]) -> None:
        self._exact = {essay_id: row for row, essay_id in enumerate(ids)}
        self._loose: list[dict[str, int | None]] = []

    def exact(self, written: str) -> int | None:
        return self._exact.get(written.strip())

    def find(self, written: str) -> int | None:
        if (row := self.exact(written)) is not None:
            return row
        if not self._loose:
            self._loose = [{}, {}, {}]
            for essay_id, row in self._exact.items():
                for rows, key in zip(self._loose, _spellings(essay_id), strict=True):
                    rows[key] = None if key in rows else row
        for rows, key in zip(self._loose, _spellings(written), strict=True):
            if key in rows:
                return rows[key]
        return None

    def match(self, written: Iterable[str]) -> list[int | None]:
        """The row of each ID. An essay that is named exactly is not also named loosely."""
        listed = list(written)
        named = {self.exact(essay_id) for essay_id in listed}
        found = ((self.exact(essay_id), self.find(essay_id)) for essay_id in listed)
        return [exact if loose in named else loose for exact, loose in found]


def _spellings(essay_id: str) -> tuple[str, str, str]:
    """The ID with less and less detail."""
    path = _EXTENSION.sub("", essay_id.strip()).replace("\\", "/").casefold()
    name = path.rpartition("/")[2]
    number = _WHOLE_NUMBER.fullmatch(name) if len(name) < 100 else None
    return path, name, number[1] if number else name
