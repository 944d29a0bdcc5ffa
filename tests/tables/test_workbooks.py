"""Cells far from a workbook's table."""

import openpyxl
import pytest

from maxent_sdm.errors import InputError
from maxent_sdm.tables.table import open_table


def book_with(folder, **cells):
    book = openpyxl.Workbook()
    for row in [("species", "lon", "lat"), *(("Aus bus", 1.5, lat) for lat in range(80))]:
        book.active.append(row)
    for cell, value in cells.items():
        book.active[cell] = value
    book.save(folder / "r.xlsx")
    return folder / "r.xlsx"


@pytest.mark.parametrize("cell", ["Z1048576", "XFD70", "XFD1048576"])
def test_a_stray_cell_is_left_out(tmp_path, cell):
    table = open_table(book_with(tmp_path, **{cell: "x"}))
    assert len(table.names) == 3 and table.read(["lat"])["lat"].numbers().tolist() == list(range(80))


def test_a_far_record_is_never_lost(tmp_path):
    cells = open_table(book_with(tmp_path, A9000="Aus bus", B9000=2.5, C9000=80)).read(["lat"])
    assert (len(cells), cells.lines[-1]) == (81, 9000)
    with pytest.raises(InputError, match="far from the table"):
        open_table(book_with(tmp_path, B1048576=2.5, Z1048576=80, Z5=1))
