"""The one place that reads any tabular input."""

from typing import IO, Any

from aesfeat.corpora.formats.decoding import choose_encoding, read_lines
from aesfeat.corpora.formats.delimited import looks_like_table, read_delimited
from aesfeat.corpora.formats.records import is_json, read_json, read_parquet, read_python_data
from aesfeat.corpora.formats.streams import Kind, is_path, kind_of, open_source
from aesfeat.corpora.formats.table import Table
from aesfeat.corpora.formats.workbook import read_workbook
from aesfeat.support.errors import AesfeatError

__all__ = ["TABLE_SUFFIXES", "Table", "is_document", "read_stream", "read_table"]

TABLE_SUFFIXES = frozenset(
    (".csv", ".tsv", ".tab", ".xlsx", ".xlsm", ".xls", ".ods", ".parquet", ".json", ".jsonl")
)


def read_table(
    source: Any,
    *,
    encoding: str | None = None,
    delimiter: str | None = None,
    sheet: str | None = None,
) -> Table:
    """Read a file, "-" (standard input), a data frame or a list. Every cell is text."""
    if not is_path(source):
        return read_python_data(source)
    with open_source(source) as (stream, name, paths):
        table = read_stream(stream, name, encoding=encoding, delimiter=delimiter, sheet=sheet)
    table.sources += paths
    return table


def is_document(stream: IO[bytes], name: str, encoding: str | None = None) -> bool:
    """Whether this is a Word file, or a .txt file of prose rather than of rows."""
    kind = kind_of(stream, name)
    if kind is not Kind.TEXT or not name.lower().endswith(".txt"):
        return kind is Kind.WORD
    chosen = choose_encoding(stream, name, encoding)
    return not (is_json(stream, name, chosen) or looks_like_table(read_lines(stream, name, chosen)))


def read_stream(
    stream: IO[bytes],
    name: str,
    *,
    encoding: str | None = None,
    delimiter: str | None = None,
    sheet: str | None = None,
) -> Table:
    kind = kind_of(stream, name)
    if kind is Kind.WORKBOOK:
        return read_workbook(stream, name, sheet)
    if kind is Kind.PARQUET:
        return read_parquet(stream, name)
    if kind is not Kind.TEXT:
        raise AesfeatError(f"{name} is {kind.value}, not a table. Save it as CSV or xlsx.")
    chosen = choose_encoding(stream, name, encoding)
    if delimiter is None and is_json(stream, name, chosen):
        table, form = read_json(stream, name, chosen)
    else:
        table = read_delimited(read_lines(stream, name, chosen), name, delimiter)
        form = "delimited text"
    table.decisions.insert(0, f"Read {name} as {form}, in {chosen.description}.")
    return table
