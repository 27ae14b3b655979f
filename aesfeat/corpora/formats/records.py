"""Tables from Python's own data: data frames, lists, and mappings of columns or of essays."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import IO, Any

from aesfeat.corpora import limits, names
from aesfeat.corpora.formats.cells import cell_text, shown
from aesfeat.corpora.formats.decoding import Encoding, read_lines, read_text
from aesfeat.corpora.formats.streams import damaged, head
from aesfeat.corpora.formats.table import Table
from aesfeat.corpora.names import USUAL_KEYS, column_key
from aesfeat.support.errors import AesfeatError

_START = re.compile(r'[\s\ufeff]*(\{\s*["}]|\[\s*[{"\]])')
_BETWEEN_VALUES = re.compile(r"[\s,\x1a\x1e]*")
_SUFFIXES = (".json", ".jsonl", ".ndjson")
BATCH_ROWS = 1_000
DEEPEST_NESTING = 4


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        for key, value in pairs:
            if record[key] != value:
                raise ValueError(f"the key {key!r} has two values")
    return record


# Numbers stay as they were written, since an ID such as 1.10 is text.
_DECODER = json.JSONDecoder(object_pairs_hook=_object, parse_float=str, parse_int=str, strict=False)


def is_json(stream: IO[bytes], name: str, encoding: Encoding) -> bool:
    start = head(stream, 4096).decode(encoding.codec, "ignore")
    return bool(_START.match(start)) or name.lower().endswith(_SUFFIXES)


def read_json(stream: IO[bytes], name: str, encoding: Encoding) -> tuple[Table, str]:
    """The table, and which of the two formats it was in."""
    if _has_record_on_each_line(stream, name, encoding):
        lines = enumerate(read_lines(stream, name, encoding), 1)
        records = ((n, value) for n, line in lines for value in _values(line, name, n))
        return from_records(records, name, "line"), "JSON Lines"
    values = list(_values(read_text(stream, name, encoding), name, 1))
    rows: Iterable[Any] = values
    if len(values) == 1 and isinstance(values[0], list | dict):
        rows = as_records(values[0])
    return from_records(enumerate(rows, 1), name, "item"), "JSON"


def _has_record_on_each_line(stream: IO[bytes], name: str, encoding: Encoding) -> bool:
    if head(stream, 4096).decode(encoding.codec, "ignore").lstrip("\ufeff \t\r\n")[:1] != "{":
        return False
    # A document on one line may be longer than any line of JSON Lines.
    stream.seek(0)
    if len(stream.readline(limits.LINE_CHARACTERS)) == limits.LINE_CHARACTERS:
        return False
    filled = (line.strip() for line in read_lines(stream, name, encoding) if line.strip())
    return next(filled, "").rstrip(",").endswith("}") and next(filled, None) is not None


def _values(text: str, name: str, first_line: int) -> Iterator[Any]:
    position = 0
    while (gap := _BETWEEN_VALUES.match(text, position)) and gap.end() < len(text):
        try:
            value, position = _DECODER.raw_decode(text, gap.end())
        except (ValueError, RecursionError) as error:
            line = first_line + text.count("\n", 0, getattr(error, "pos", gap.end()))
            raise AesfeatError(
                f"{name}, line {line} is not valid JSON: {getattr(error, 'msg', error)}. "
                "Correct it, or check whether the file was cut short."
            ) from None
        yield value


def read_parquet(stream: IO[bytes], name: str) -> Table:
    import pyarrow as pa
    import pyarrow.parquet as pq

    def records(file: Any) -> Iterator[dict[str, Any]]:
        for batch in file.iter_batches(BATCH_ROWS, use_threads=False):
            # As a Python float, a single-precision 2.3 would read 2.299999952.
            columns = [c.cast(pa.string()) if c.type == pa.float32() else c for c in batch.columns]
            yield from pa.RecordBatch.from_arrays(columns, batch.schema.names).to_pylist()

    try:
        file = pq.ParquetFile(stream)
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        size = sum(group.total_byte_size for group in groups)
        limits.check_limit(size, limits.ARCHIVE_BYTES, name, "bytes unpacked", "Split it.")
        table = from_records(enumerate(records(file), 1), name, "row")
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise damaged(name, error) from error
    table.decisions.append(f"Read {name} as Parquet.")
    return table


def read_python_data(data: Any) -> Table:
    if hasattr(data, "isna") and hasattr(data, "reset_index"):
        return _from_frame(data if hasattr(data, "columns") else data.to_frame("text"))
    for method in ("to_pylist", "to_dicts"):
        if hasattr(data, method):
            data = getattr(data, method)()
    if isinstance(data, bytes) or not isinstance(data, Iterable) or hasattr(data, "read"):
        raise AesfeatError(
            f"Cannot read a value of the type {type(data).__name__}. Give a path, a data frame, "
            "or a list of strings or of dicts."
        )
    return from_records(enumerate(as_records(data), 1), "the data given", "item")


def _from_frame(frame: Any) -> Table:
    columns = [cell_text(column).strip() for column in frame.columns]
    values = [frame.iloc[:, index] for index in range(len(columns))]
    rows: list[list[str]] = [[] for _ in range(len(frame))]
    table = Table("the data frame", [], rows, range(1, len(rows) + 1), "row")
    for column, series in zip(columns, values, strict=True):
        cells = zip(series.array, series.isna(), strict=True)
        table.add_column(column, ("" if absent else cell_text(cell) for cell, absent in cells))
    for level, label in enumerate(frame.index.names):
        index = frame.index.get_level_values(level)
        name = cell_text(label) or ("id" if index.dtype.kind == "O" else "")
        if name and table.find([name] if label else names.ID) is None:
            table.add_column(name, map(cell_text, index))
    return table


def as_records(data: Any) -> Iterable[Any]:
    """The rows of a list, or of a mapping in any of the shapes that tools write."""
    if not isinstance(data, Mapping):
        return data
    values = list(data.values())
    if isinstance(data.get("columns"), list) and _is_list_of(data.get("data"), list):
        return (dict(zip(map(str, data["columns"]), row, strict=False)) for row in data["data"])
    lists = {key: value for key, value in data.items() if _is_list_of(value, Mapping)}
    named = [value for key, value in lists.items() if str(key).lower() in ("essays", "data")]
    if len(lists) == 1 or len(named) == 1:
        return (named or list(lists.values()))[0]
    if lists:
        raise AesfeatError(
            f"The data hold several lists of rows ({', '.join(map(str, lists))}). Give one list."
        )
    if values and all(isinstance(v, list | tuple) and len(v) == len(values[0]) for v in values):
        return (dict(zip(data, row, strict=True)) for row in zip(*values, strict=True))
    has_columns = any(column_key(str(key)) in USUAL_KEYS for key in data)
    if values and all(isinstance(value, Mapping) for value in values):
        if not has_columns:
            return ({"id": key, **value} for key, value in data.items())
        rows = dict.fromkeys(row for value in values for row in value)
        return ({column: cells.get(row) for column, cells in data.items()} for row in rows)
    if has_columns:
        return [data]
    are_texts = any(isinstance(value, str) and " " in value.strip() for value in values)
    return ({"id": key, "text" if are_texts else "score": value} for key, value in data.items())


def _is_list_of(value: object, kind: type) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], kind)


def from_records(records: Iterable[tuple[int, Any]], name: str, unit: str) -> Table:
    """A column for every key that any record has. A bare string is an essay."""
    paths: list[tuple[str, ...]] = []
    by_path: dict[tuple[str, ...], int] = {}
    by_key: dict[tuple[str, ...], int] = {}
    positions: list[int] = []
    table = Table(name, [], [], positions, unit)
    shared: dict[str, str] = {}
    for number, record in records:
        if isinstance(record, list | tuple):
            raise AesfeatError(
                f"{name}, {unit} {number} is a list, {shown(cell_text(list(record)))}. Give each "
                'row its names, as in {"id": "1", "essay": "…"}.'
            )
        cells: dict[int, str] = {}
        for path, value in _flatten(record if isinstance(record, Mapping) else {"text": record}):
            if path not in by_path:
                index = by_key.setdefault(tuple(map(column_key, path)), len(paths))
                by_path[path] = len(paths) if index in cells else index
                paths += [path] if by_path[path] == len(paths) else []
                limits.check_limit(len(paths), limits.COLUMNS, name, "keys", "Check its layout.")
            text = cell_text(value)
            cells[by_path[path]] = shared.setdefault(text, text)
        table.rows.append([cells.get(index, "") for index in range(len(paths))])
        positions.append(number)
        fix = "Give every row the same keys."
        limits.check_limit(len(paths) * len(positions), limits.SHEET_CELLS, name, "cells", fix)
    for row in table.rows:
        row += [""] * (len(paths) - len(row))
    leaves = Counter(column_key(path[-1]) for path in paths)
    table.columns = [p[-1] if leaves[column_key(p[-1])] == 1 else ".".join(p) for p in paths]
    return table


def _flatten(
    record: Mapping[Any, Any], parents: tuple[str, ...] = ()
) -> Iterator[tuple[tuple[str, ...], Any]]:
    for key, value in record.items():
        path = (*parents, cell_text(key).strip())
        if isinstance(value, dict) and len(path) < DEEPEST_NESTING:
            yield from _flatten(value, path)
        elif isinstance(value, list) and all(isinstance(part, str) for part in value):
            yield path, "\n".join(value)
        else:
            yield path, value
