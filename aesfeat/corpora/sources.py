"""Any source of essays becomes one table, with whatever prompts came along with it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from aesfeat.corpora.fields.prompt_files import GivenPrompts
from aesfeat.corpora.folders import read_folder
from aesfeat.corpora.formats.document import Member, list_archive, list_folder, read_document
from aesfeat.corpora.formats.streams import Kind, is_folder, is_path, kind_of, open_source, open_zip
from aesfeat.corpora.formats.table import Table
from aesfeat.corpora.formats.tables import is_document, read_stream, read_table
from aesfeat.corpora.toefl11 import INDEX, RESPONSES, find_toefl11, read_toefl11
from aesfeat.support.console import notice


@dataclass(frozen=True)
class FileOptions:
    encoding: str | None = None
    delimiter: str | None = None
    sheet: str | None = None
    is_table: bool = False
    """The user named a column, so a .txt file is not one essay."""


def read_essay_source(source: Any, options: FileOptions) -> tuple[Table, GivenPrompts]:
    if not is_path(source):
        return read_table(source), GivenPrompts()
    path = Path(source).expanduser()
    if path.name == INDEX and is_folder(path.parent / RESPONSES):
        source = path = path.parent
    if is_folder(source):
        table, given = _read_entries(list_folder(path), str(source), options)
        table.sources.insert(0, path)
        return table, given
    with open_source(source) as (stream, name, paths):
        if kind_of(stream, name) is Kind.ZIP:
            with open_zip(stream, name) as archive:
                table, given = _read_entries(list_archive(archive, name), name, options)
        else:
            table, given = _read_file(stream, name, options), GivenPrompts()
    table.sources += paths
    return table, given


def _read_entries(
    entries: Sequence[Member], name: str, options: FileOptions
) -> tuple[Table, GivenPrompts]:
    if (root := find_toefl11(entries)) is not None:
        return read_toefl11(entries, root, name)
    return read_folder(entries, name, options.encoding, options.delimiter, options.sheet)


def _read_file(stream: IO[bytes], name: str, options: FileOptions) -> Table:
    if options.is_table or options.delimiter or not is_document(stream, name, options.encoding):
        return read_stream(
            stream,
            name,
            encoding=options.encoding,
            delimiter=options.delimiter,
            sheet=options.sheet,
        )
    notice(f"{name} is read as one essay. If it is a table, name its --text-col.")
    row = [Path(name).stem, read_document(stream, name, options.encoding)]
    return Table(name, ["id", "essay"], [row], [name], decisions=[f"Read {name} as one essay."])
