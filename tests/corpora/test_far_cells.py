import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import xlsxwriter

from aesfeat import AesfeatError, read_corpus
from aesfeat.corpora.formats import read_table
from tests.observing import told

ROWS = [["id", "essay"], ["a", "One."], ["b", "Two."]]
XLS = Path(__file__).with_name("far-cell.xls")
"""A hidden sheet, the sheet Class with a table from B2 and an x in IV65536, and an empty one."""


def xlsx(folder, cells, merged=None):
    with xlsxwriter.Workbook(folder / "a.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(ROWS):
            sheet.write_row(number, 0, row)
        if merged:
            sheet.merge_range(merged, "Shared.")
        for place, value in cells.items():
            sheet.write(place, value)
    return folder / "a.xlsx"


def test_a_cell_in_the_last_corner_is_skipped_with_a_notice(tmp_path):
    path = xlsx(tmp_path, {"XFD1048576": "x"})
    with told() as notices:
        assert read_corpus(path).texts == ["One.", "Two."]
    assert notices == [f"{path}: 'x' stands alone far below the table, and is skipped."]


def test_rows_far_down_keep_their_numbers_and_merged_cells(tmp_path):
    cells = {"A900000": "c", "A900001": "d", "ZZ1": "score", "ZZ3": 4}
    table = read_table(xlsx(tmp_path, cells, "B900000:B900001"))
    assert list(table.positions) == [2, 3, 900_000, 900_001]
    assert table.column("essay") == ["One.", "Two.", "Shared.", "Shared."]
    assert table.column("score") == ["", "4", "", ""]


def test_cells_scattered_past_the_limit_are_refused(tmp_path):
    cells = {f"{chr(65 + n % 20)}{chr(65 + n % 26)}Z{n * 1000}": 1 for n in range(1, 100)}
    with pytest.raises(AesfeatError, match="cells, and the limit is"):
        read_corpus(xlsx(tmp_path, cells))


def ods(folder, last_rows):
    body = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in ROWS)
    with zipfile.ZipFile(folder / "a.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml", f'<table:table table:name="S">{body}{last_rows}</table:table>'
        )
    return folder / "a.ods"


def cell(text, more=""):
    opening = f'<table:table-cell{more} office:value-type="string">'
    return f"{opening}<text:p>{text}</text:p></table:table-cell>"


def test_an_opendocument_sheet_with_a_far_cell_or_one_repeated_without_end(tmp_path):
    many = '<table:table-row table:number-rows-repeated="1000000">{}</table:table-row>'
    wide = ' table:number-columns-repeated="16000"'
    gap = f"<table:table-cell{wide}/>"
    far = f"{many.format(gap)}<table:table-row>{gap}{cell('x')}</table:table-row>"
    assert read_corpus(ods(tmp_path, far)).texts == ["One.", "Two."]
    with pytest.raises(AesfeatError, match="cells, and the limit is"):
        read_corpus(ods(tmp_path, many.format(cell("x", wide))))


def test_an_old_workbook_gives_its_cells_as_they_are_shown():
    table = read_table(XLS)
    assert table.columns[1:7] == ["id", "essay", "prompt", "score", "when", "late"]
    assert [row[1:7] for row in table.rows] == [
        ["7", "One, café.", "cars", "3.5", "2026-01-05", "True"],
        ["b", "Two.", "cars", "4", "01:05:00", ""],
    ]
    assert list(table.positions) == [3, 4]


@pytest.mark.skipif(sys.platform != "linux", reason="the peak of memory is read from /proc")
def test_a_cell_in_an_old_workbooks_last_corner_takes_little_memory():
    code = "import aesfeat, sys; aesfeat.read_corpus(sys.argv[1]);"
    code += "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    assert int(subprocess.check_output([sys.executable, "-c", code, XLS])) < 300_000
