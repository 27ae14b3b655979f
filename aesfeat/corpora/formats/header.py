"""Finds the header among a grid's first rows, and makes a table of what lies below it."""

from collections import Counter
from collections.abc import Iterable, Sequence

from aesfeat.corpora import limits
from aesfeat.corpora.formats.cells import counted, parse_number, shown
from aesfeat.corpora.formats.table import Table
from aesfeat.corpora.names import USUAL_KEYS, column_key
from aesfeat.support.console import notice
from aesfeat.support.errors import first_few

SAMPLED_ROWS = 40
LONGEST_USUAL_NAME = 40

NumberedRow = tuple[int, list[str]]


def is_blank(row: Sequence[str]) -> bool:
    return not any(cell and not cell.isspace() for cell in row)


def usual_name_count(row: Sequence[str]) -> int:
    return len({column_key(cell) for cell in row if len(cell) < LONGEST_USUAL_NAME} & USUAL_KEYS)


def _filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _has_number(row: Sequence[str]) -> bool:
    return any(parse_number(cell) is not None for cell in row)


def find_header(rows: Sequence[Sequence[str]]) -> int:
    """The row with the most usual column names, or else the first that is not a title."""
    widths = Counter(_filled(row) for row in rows)
    typical = max(widths, key=lambda width: (widths[width], width))

    def merit(index: int) -> tuple[int, bool]:
        row, below = rows[index], rows[index + 1 :]
        count = usual_name_count(row)
        # One usual word proves little: it may be a title such as "Essays", or a value.
        if count == 1 and _filled(row) == 1:
            is_grid = len(below) > 1 and min(map(_filled, below)) > 1 and _has_number(below[-1])
            return 0 if index or is_grid else 1, False
        if count == 1 and index and (_has_number(row) or _filled(row) < typical):
            return 0, False
        return count, _filled(row) > 1

    best = max(range(len(rows)), key=merit)
    if merit(best)[0]:
        return best
    first = next(i for i, row in enumerate(rows) if _filled(row) >= min(typical, 2))
    full = next(i for i, row in enumerate(rows) if _filled(row) >= typical)
    return first if _has_number(rows[full]) else full


def build_table(
    name: str,
    unit: str,
    above: Sequence[NumberedRow],
    header: NumberedRow,
    rows: Iterable[NumberedRow],
) -> Table:
    """`rows` are as wide as the header."""
    columns = [" ".join(cell.split()) for cell in header[1]]
    limits.check_limit(len(columns), limits.COLUMNS, name, "columns", "Check its separator.")
    positions: list[int] = []
    table = Table(name, columns, [], positions, unit, header_position=header[0])
    skipped: dict[str, list[int]] = {"Empty": [], "Repeated header": []}
    is_named = usual_name_count(columns) > 1
    # Equal cells, such as a prompt's text on every row, share one string.
    shared: dict[str, str] = {}
    for number, cells in rows:
        if is_blank(cells):
            skipped["Empty"].append(number)
        elif is_named and cells == header[1]:
            skipped["Repeated header"].append(number)
        else:
            table.rows.append(list(map(shared.setdefault, cells, cells)))
            positions.append(number)
    table.decisions.append(f"The header is {unit} {header[0]}, with {counted(len(table), 'row')}.")
    if above:
        titles = first_few(shown(" ".join(filter(None, cells))) for _, cells in above)
        table.decisions.append(f"Skipped above the header: {titles}.")
        if len(columns) > 2 and any(_filled(cells) >= _filled(columns) for _, cells in above):
            notice(f"{name}: the header is {unit} {header[0]}, so these are skipped: {titles}.")
    for kind, numbers in skipped.items():
        if numbers:
            table.decisions.append(f"{kind} {unit}s skipped: {first_few(numbers, 10)}.")
    return table
