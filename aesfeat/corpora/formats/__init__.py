"""Bytes become a table or a text. This is the one place that reads any tabular input."""

from typing import IO, Any, NamedTuple

from aesfeat.corpora.formats.cells import printable_errors
from aesfeat.corpora.formats.delimited import looks_like_table, read_delimited
from aesfeat.corpora.formats.document import read_text
from aesfeat.corpora.formats.records import is_json, read_json, read_parquet, read_python_data
from aesfeat.corpora.formats.streams import Kind, is_path, kind_of, open_source
from aesfeat.corpora.formats.table import Table
from aesfeat.corpora.formats.workbook import read_workbook
from aesfeat.support.console import collect_notices
from aesfeat.support.errors import AesfeatError

TABLE_SUFFIXES = (
    ".csv",
    ".tsv",
    ".tab",
    ".xlsx",
    ".xlsm",
    ".xls",
    ".ods",
    ".parquet",
    ".json",
    ".jsonl",
)


class FileOptions(NamedTuple):
    encoding: str | None = None
    delimiter: str | None = None
    sheet: str | None = None


DETECTED = FileOptions()


@printable_errors()
def read_table(source: Any, options: FileOptions = DETECTED) -> Table:
    """Read a file, "-" (standard input), a data frame or a list. Every cell is text."""
    if not is_path(source):
        return source if isinstance(source, Table) else read_python_data(source)
    with open_source(source) as (stream, name, paths):
        table = read_stream(stream, name, options)
    table.sources += paths
    return table


def is_document(stream: IO[bytes], name: str, encoding: str | None = None) -> bool:
    """Whether this is a Word file, or a .txt file of prose rather than of rows."""
    kind = kind_of(stream, name)
    if kind is not Kind.TEXT or not name.lower().endswith(".txt"):
        return kind is Kind.WORD
    with collect_notices(mute=True):
        text, _ = read_text(stream, name, encoding)
    return not (is_json(text, name) or looks_like_table(text))


def read_stream(stream: IO[bytes], name: str, options: FileOptions = DETECTED) -> Table:
    kind = kind_of(stream, name)
    if kind is Kind.WORKBOOK:
        return read_workbook(stream, name, options.sheet)
    if kind is Kind.PARQUET:
        table, form = read_parquet(stream, name), "Parquet"
    elif kind is Kind.TEXT:
        text, encoding = read_text(stream, name, options.encoding)
        if options.delimiter is None and is_json(text, name):
            table, form = read_json(text, name), f"JSON, in {encoding}"
        else:
            table = read_delimited(text, name, options.delimiter)
            form = f"delimited text, in {encoding}"
    else:
        raise AesfeatError(f"{name} is {kind.value}, not a table. Save it as CSV or xlsx.")
    table.decisions.insert(0, f"Read {name} as {form}.")
    return table
