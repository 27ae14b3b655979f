"""Tables of named values: JSON, Parquet, data frames, lists and mappings."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from aesfeat.corpora import limits, names
from aesfeat.corpora.formats.cells import cell_text
from aesfeat.corpora.formats.files import File, explaining_damage
from aesfeat.corpora.formats.table import Table
from aesfeat.corpora.names import USUAL_KEYS, column_key
from aesfeat.support.messages import AesfeatError, shown

_START = re.compile(r'[\s\ufeff]*(\{\s*["}]|\[\s*[{"\]])')
_VALUE_START = re.compile(r"[^\s,\x1a\x1e\ufeff]")
BATCH_ROWS = 1_000
DEEPEST_NESTING = 4
Keys = tuple[str, ...]


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if twice := [key for key, value in pairs if record[key] is not value and record[key] != value]:
        raise ValueError(f"the key {twice[0]!r} has two values")
    return record


# Numbers stay as they were written, since an ID such as 1.10 is text.
_DECODER = json.JSONDecoder(object_pairs_hook=_object, parse_float=str, parse_int=str, strict=False)


def is_json(text: str, name: str) -> bool:
    return bool(_START.match(text)) or name.lower().endswith((".json", ".jsonl", ".ndjson"))


def read_json(text: str, name: str) -> Table:
    """One JSON document, or a record on each line."""
    values: list[tuple[int, Any]] = []
    line, start, end = 1, 0, 0
    while value_start := _VALUE_START.search(text, end):
        line += text.count("\n", start, value_start.start())
        start = value_start.start()
        try:
            value, end = _DECODER.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            raise AesfeatError(
                f"{name}, line {getattr(error, 'lineno', line)} is not valid JSON: "
                f"{getattr(error, 'msg', error)}. Correct it, or check whether it was cut short."
            ) from None
        values.append((line, value))
    if len(values) == 1 and isinstance(values[0][1], list | dict):
        return _from_records(enumerate(_as_records(values[0][1]), 1), name, "item")
    return _from_records(values, name, "line")


def read_parquet(file: File) -> Table:
    import pyarrow as pa
    import pyarrow.parquet as pq

    def records(stored: Any) -> Iterator[dict[str, Any]]:
        for batch in stored.iter_batches(BATCH_ROWS, use_threads=False):
            # As a Python float, a single-precision 2.3 would read 2.299999952.
            columns = [c.cast(pa.string()) if c.type == pa.float32() else c for c in batch.columns]
            yield from pa.RecordBatch.from_arrays(columns, batch.schema.names).to_pylist()

    with explaining_damage(file.name, pa.ArrowException, OverflowError):
        stored = pq.ParquetFile(pa.BufferReader(file.data))
        groups = map(stored.metadata.row_group, range(stored.num_row_groups))
        size = sum(group.total_byte_size for group in groups)
        limits.check_limit(size, limits.ARCHIVE_BYTES, file.name, "bytes unpacked", "Split it.")
        return _from_records(enumerate(records(stored), 1), file.name, "row")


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
    return _from_records(enumerate(_as_records(data), 1), "the data given", "item")


def _from_frame(frame: Any) -> Table:
    rows: list[list[str]] = [[] for _ in range(len(frame))]
    table = Table("the data frame", [], rows, range(1, len(rows) + 1), "row")
    for column, series in frame.items():
        cells = zip(series.array, series.isna(), strict=True)
        table.add_column(cell_text(column).strip(), ("" if na else cell_text(c) for c, na in cells))
    for level, label in enumerate(frame.index.names):
        index = frame.index.get_level_values(level)
        name = cell_text(label) or ("id" if index.dtype.kind == "O" else "")
        if name and table.find([name] if label else names.ID) is None:
            table.add_column(name, map(cell_text, index))
    return table


def _as_records(data: Any) -> Iterable[Any]:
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


def _from_records(records: Iterable[tuple[int, Any]], name: str, unit: str) -> Table:
    """A column for every key that any record has, however it is spelt. A string is an essay."""
    rows: list[dict[Keys, str]] = []
    paths: dict[Keys, Keys] = {}
    first_spellings: dict[Keys, Keys] = {}
    positions = []
    for number, record in records:
        if isinstance(record, list | tuple):
            raise AesfeatError(
                f"{name}, {unit} {number} is a list, {shown(cell_text(list(record)))}. Give each "
                'row its names, as in {"id": "1", "essay": "…"}.'
            )
        cells: dict[Keys, str] = {}
        for path, value in _flatten(record if isinstance(record, Mapping) else {"text": record}):
            if path not in paths:
                first = first_spellings.setdefault(tuple(map(column_key, path)), path)
                paths[path] = path if first in cells else first
            cells[paths[path]] = cell_text(value)
        rows.append(cells)
        positions.append(number)
    columns = list(dict.fromkeys(paths.values()))
    limits.check_limit(len(columns), limits.COLUMNS, name, "keys", "Check its layout.")
    fix = "Give every row the same keys."
    limits.check_limit(len(columns) * len(rows), limits.SHEET_CELLS, name, "cells", fix)
    leaves = Counter(column_key(path[-1]) for path in columns)
    header = [p[-1] if leaves[column_key(p[-1])] == 1 else ".".join(p) for p in columns]
    return Table(name, header, [[row.get(p, "") for p in columns] for row in rows], positions, unit)


def _flatten(record: Mapping[Any, Any], parents: Keys = ()) -> Iterator[tuple[Keys, Any]]:
    for key, value in record.items():
        path = (*parents, cell_text(key).strip())
        if isinstance(value, dict) and len(path) < DEEPEST_NESTING:
            yield from _flatten(value, path)
        else:
            yield path, value
