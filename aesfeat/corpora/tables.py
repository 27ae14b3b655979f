"""The one place that reads any tabular input."""

import csv
import json
from pathlib import Path
from typing import Any

from aesfeat.corpora.cells import cell_text
from aesfeat.corpora.table import Table
from aesfeat.support.errors import AesfeatError

__all__ = ["Table", "read_table"]


def read_table(
    source: Any,
    *,
    encoding: str | None = None,
    delimiter: str | None = None,
    sheet: str | None = None,
) -> Table:
    if not isinstance(source, str | Path):
        records = source.to_dict("records") if hasattr(source, "to_dict") else list(source)
        return _from_records([r if isinstance(r, dict) else {"text": r} for r in records], "data")
    path = Path(source)
    if not path.is_file():
        raise AesfeatError(f"{path} does not exist. Check the path.")
    data = path.read_bytes()
    try:
        text = data.decode(encoding or "utf-8-sig")
    except UnicodeDecodeError:
        text = data.decode("cp1252", "replace")
    lines = text.replace("\r\n", "\n").split("\n")
    if text.startswith("{"):
        table = _from_records([json.loads(line) for line in lines if line], str(path))
    else:
        if "\t" in lines[0]:
            rows = [
                [c[1:-1].replace('""', '"') if c[:1] == c[-1:] == '"' else c for c in x.split("\t")]
                for x in lines
                if x
            ]
        else:
            rows = [row for row in csv.reader(line + "\n" for line in lines) if row]
        table = Table(str(path), rows[0], rows[1:], range(2, len(rows) + 1))
    table.sources.append(path)
    return table


def _from_records(records: list[dict], name: str) -> Table:
    columns = list({key: None for record in records for key in record})
    rows = [[cell_text(record.get(column)) for column in columns] for record in records]
    return Table(name, columns, rows, range(1, len(rows) + 1))
