"""Cells far from a workbook's table."""

import tracemalloc

import openpyxl
import pytest

from maxent_sdm.errors import InputError
from maxent_sdm.tables.table import open_table
from tests.support.tables import save, zipped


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


def test_a_table_away_from_the_corner_keeps_its_row_numbers(tmp_path):
    book = openpyxl.Workbook()
    book.active["C3"], book.active["D3"], book.active["C5"], book.active["D5"] = "lon", "lat", 1.5, 0
    book.create_sheet("empty")
    book.save(tmp_path / "r.xlsx")
    cells = open_table(tmp_path / "r.xlsx").read(["lat"])
    assert (cells.lines.tolist(), cells["lat"].numbers().tolist()) == ([5], [0])


def test_a_stray_cell_of_an_opendocument_costs_little_and_repeated_records_stay(tmp_path):
    def row(repeats, *cells, after=""):
        texts = (f'<table:table-cell office:value-type="string"><text:p>{x}</text:p></table:table-cell>' for x in cells)
        return f'<table:table-row table:number-rows-repeated="{repeats}">{after}{"".join(texts)}</table:table-row>'

    gap = '<table:table-cell table:number-columns-repeated="25"/>'
    rows = row(1, "species", "lon", "lat") + row(10_000, "a", 1, 2) + row(10**6, after=gap) + row(1, "x", after=gap)
    files = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest:manifest/>",
        "content.xml": f'<office:spreadsheet><table:table table:name="a">{rows}</table:table></office:spreadsheet>',
    }
    tracemalloc.start()
    latitudes = open_table(save(tmp_path / "r.ods", zipped(files))).read(["lat"])["lat"].numbers()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (latitudes == 2).sum() == 10_000 and peak < 20e6
