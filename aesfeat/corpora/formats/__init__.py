"""Bytes become a table or a text. This is the one place that reads any tabular input."""

import re
from typing import Any, NamedTuple

from aesfeat.corpora.formats.delimited import looks_like_table, read_delimited
from aesfeat.corpora.formats.document import REFUSED_SUFFIXES, formatted_reader, refuse_stand_in
from aesfeat.corpora.formats.files import File, is_path, load, read_text
from aesfeat.corpora.formats.records import is_json, read_json, read_parquet, read_python_data
from aesfeat.corpora.formats.table import Table
from aesfeat.corpora.formats.workbook import read_workbook
from aesfeat.support.context import quietly
from aesfeat.support.messages import AesfeatError

TABLE_SUFFIXES = {".csv", ".tsv", ".tab", ".json", ".jsonl", ".parquet"}
TABLE_SUFFIXES |= {".xlsx", ".xlsm", ".xls", ".ods"}


class FileOptions(NamedTuple):
    encoding: str | None = None
    delimiter: str | None = None
    sheet: str | None = None


DETECTED = FileOptions()


def read_table(source: Any, options: FileOptions = DETECTED) -> Table:
    """Read a file, "-" (standard input), a data frame or a list. Every cell is text."""
    if is_path(source):
        return read_file(load(source), options)
    return source if isinstance(source, Table) else read_python_data(source)


def is_document(file: File, encoding: str | None = None) -> bool:
    """Whether this is meant as one essay: a document, or a .txt file of prose, not of rows."""
    if formatted_reader(file) or file.name.lower().endswith(REFUSED_SUFFIXES):
        return True
    if file.kind != "text" or not file.name.lower().endswith(".txt"):
        return False
    with quietly():
        text, _ = read_text(file, encoding)
    return not (is_json(text, file.name) or looks_like_table(text))


def read_file(file: File, options: FileOptions = DETECTED) -> Table:
    refuse_stand_in(file)
    if file.kind == "workbook":
        table, form = read_workbook(file, options.sheet), "a workbook"
    elif file.kind == "Parquet":
        table, form = read_parquet(file), "Parquet"
    elif file.kind == "text":
        text, encoding = read_text(file, options.encoding)
        if options.delimiter is None and is_json(text, file.name):
            table, form = read_json(text, file.name), f"JSON, in {encoding}"
        else:
            table = read_delimited(text, file.name, options.delimiter)
            form = f"delimited text, in {encoding}"
    else:
        raise AesfeatError(f"{file.name} is a {file.kind} file. Save the table as CSV or xlsx.")
    _rejoin_essays(table)
    table.decisions.insert(0, f"Read {file.name} as {form}.")
    table.sources += file.paths
    return table


def _rejoin_essays(table: Table) -> None:
    """A rating sheet spreads a long essay over several columns."""
    parts = [at for at, c in enumerate(table.columns) if re.fullmatch(r"continued \d+", c)]
    if parts and "essay" in table.columns:
        first = table.columns.index("essay")
        for row in table.rows:
            for at in parts:
                row[first], row[at] = row[first] + row[at], ""
