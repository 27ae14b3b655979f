"""Far-off cells in .xlsb, Excel's binary workbook."""

import json
import random
import struct
import subprocess
import sys
import zipfile

import pytest

from aesfeat import AesfeatError, read_corpus
from aesfeat.corpora import limits
from aesfeat.corpora.formats import read_table
from tests.observing import told

TABLE = {(1, 1): "id", (1, 2): "essay", (2, 1): "a", (2, 2): "One.", (3, 1): "b", (3, 2): "Two."}
RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
CORNER = 1_048_576, 16_384


def in_sevens(number):
    return bytes([number]) if number < 128 else bytes([128 + number % 128]) + in_sevens(number >> 7)


def record(kind, content=b""):
    return in_sevens(kind) + in_sevens(len(content)) + content


def text(value):
    return struct.pack("<I", len(value)) + value.encode("utf-16-le")


def xlsb(folder, cells, part="worksheets/sheet1.bin"):
    """A cell is a text, or its record's kind and value."""
    rows, columns = zip(*cells, strict=True)
    size = struct.pack("<4I", 0, max(rows) - 1, 0, max(columns) - 1)
    sheet, last = [record(129), record(148, size), record(145)], None
    for (row, column), value in sorted(cells.items()):
        if row != last:
            sheet.append(record(0, struct.pack("<I13x", (last := row) - 1)))
        kind, content = (6, text(value)) if isinstance(value, str) else value
        place = struct.pack("<I", column - 1) if kind < 12 else b""
        sheet.append(record(kind, place + bytes(4) + content))
    listed = record(156, struct.pack("<2I", 0, 1) + text("rId1") + text("Class"))
    parts = {
        "xl/workbook.bin": record(131) + record(143) + listed + record(144) + record(132),
        "xl/_rels/workbook.bin.rels": '<Relationships><Relationship Id="rId1" '
        f'Type="{RELATIONS}/worksheet" Target="{part}"/></Relationships>',
        "xl/sharedStrings.bin": record(159, struct.pack("<2I", 1, 1))
        + record(19, b"\0" + text("x")),
        f"xl/{part}": b"".join([*sheet, record(146), record(130)]),
    }
    with zipfile.ZipFile(folder / "a.xlsb", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in parts.items():
            archive.writestr(name, data)
    return folder / "a.xlsb"


READ = """
import json, resource, sys
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_AS, (4 * 10**9, 4 * 10**9))
from aesfeat import read_corpus
print(json.dumps([[essay.id, essay.text] for essay in read_corpus(sys.argv[1])]))
"""
NUMBER, BLANK, ERROR, SHORT_TEXT, SHARED_TEXT = 5, 1, 3, 17, 7


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux caps a process's memory")
@pytest.mark.parametrize(
    ("cell", "folder"),
    [((SHARED_TEXT, bytes(4)), "worksheets"), ((BLANK, b""), "worksheets"), ("x", "macrosheets")],
)
def test_a_cell_in_the_last_corner_takes_little_memory(cell, folder, tmp_path):
    path = xlsb(tmp_path, TABLE | {CORNER: cell}, f"{folder}/sheet1.bin")
    printed = subprocess.check_output([sys.executable, "-P", "-c", READ, path])
    assert json.loads(printed) == [["a", "One."], ["b", "Two."]]


def test_a_stray_cell_and_an_error_are_announced(tmp_path):
    path = xlsb(tmp_path, TABLE | {(3, 3): (ERROR, b"\7"), (5000, 200): "x"})
    with told() as notices:
        assert read_corpus(path).texts == ["One.", "Two."]
    assert notices == [
        f"{path}: cells that show an error such as #DIV/0! are read as empty: C3.",
        f"{path}: 'x' stands alone far below the table, and is skipped.",
    ]


@pytest.mark.parametrize("seed", range(5))
def test_closing_the_gaps_keeps_each_value_in_its_row_and_column(seed, tmp_path):
    draw = random.Random(seed)
    rows, far = sorted(draw.sample(range(2, 3000), 8)), draw.randrange(200, 400)
    essays = ["word " * draw.randrange(5000) + "end." for _ in rows]
    cells = {(1, 1): "id", (1, 2): "score", (1, far): "essay"}
    for row, essay in zip(rows, essays, strict=True):
        cells |= {(row, 1): f"s{row}", (row, 2): (NUMBER, struct.pack("<d", row + 0.5))}
        cells |= {(row, far - 1): (BLANK, b""), (row, far): (SHORT_TEXT, text(essay))}
    table = read_table(xlsb(tmp_path, cells))
    assert list(table.positions) == rows
    assert table.column("score") == [f"{row}.5" for row in rows]
    assert table.column("essay") == essays


def test_cells_scattered_past_the_limit_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "EMPTY_CELLS", 100_000)
    with pytest.raises(AesfeatError, match="empty cells, and the limit is"):
        read_corpus(xlsb(tmp_path, TABLE | {(n * 100, n * 100): "x" for n in range(1, 6)}))


def test_a_cell_without_a_column_is_damage(tmp_path):
    with zipfile.ZipFile(path := xlsb(tmp_path, TABLE), "a") as archive:
        archive.writestr("xl/worksheets/sheet2.bin", record(NUMBER, b"\0"))
    with pytest.raises(AesfeatError, match=r"a\.xlsb is damaged"):
        read_corpus(path)
