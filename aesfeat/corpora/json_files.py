"""JSON Lines, and JSON."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import IO, Any

from aesfeat.corpora import limits
from aesfeat.corpora.decoding import Encoding, read_lines, read_text
from aesfeat.corpora.records import as_records, from_records
from aesfeat.corpora.streams import head
from aesfeat.corpora.table import Table
from aesfeat.support.errors import AesfeatError

_START = re.compile(r'[\s\ufeff]*(\{\s*["}]|\[\s*[{"\]])')
_BETWEEN_VALUES = re.compile(r"[\s,\x1a\x1e]*")
_SUFFIXES = (".json", ".jsonl", ".ndjson")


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
