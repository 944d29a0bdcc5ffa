"""Numbers, angles, presences and dates as people write them."""

import math

import numpy as np
import openpyxl
import pytest

from maxent_sdm import notices
from maxent_sdm.errors import InputError
from maxent_sdm.records.filters import read_years
from maxent_sdm.records.notation import read_angle
from maxent_sdm.records.presence import ABSENT, BLANK, PRESENT, UNCLEAR, read_presence
from maxent_sdm.tables import headers
from maxent_sdm.tables.rows import Dialect, EvenBlock, split_rows
from maxent_sdm.tables.table import open_table
from maxent_sdm.tables.writer import write_columns
from tests.support.tables import save


@pytest.fixture
def column(tmp_path):
    def make(cells, beside="1", delimiter=";"):
        text = "".join(f'"{beside}"{delimiter}"{cell}"\n' for cell in cells)
        return open_table(save(tmp_path / "t.csv", f"other{delimiter}v\n{text}")).read(["v"])["v"]

    return make


@pytest.mark.parametrize(
    "cells, beside, expected",
    [
        (["1,234", "0,5"], "1", [1.234, 0.5]),
        (["1,234", "2.5"], "1", [1234, 2.5]),
        (["1.234", "2,5"], "1", [1234, 2.5]),
        (["1.234", "1.234.567"], "1", [1234, 1234567]),
        (["1,234", "987"], "2.5", [1234, 987]),
        (["1,234", "987"], "2,5", [1.234, 987]),
        (["1.234", "987"], "2,5", [1234, 987]),
        (["1,234.5", "1 234", "1\u202f234,5", "1'234", "12,34,567"], "1", [1234.5, 1234, 1234.5, 1234, 1234567]),
        (["1e3", "1,5E-2", "+.5", "− 3", "'7", " 8\u00a0"], "1", [1000, 0.015, 0.5, -3, 7, 8]),
        (["NA", "", "#N/A", "n.d.", "-", "Inf", "1e999", "4"], "1", [math.nan] * 7 + [4]),
    ],
)
def test_numbers(column, cells, beside, expected):
    np.testing.assert_equal(column(cells, beside).numbers(), expected)


@pytest.mark.parametrize("cell, delimiter", [("1,234", ";"), ("1.234", ";"), ("1,234", ","), ("1,234", "\t")])
def test_a_number_with_two_readings_is_refused(column, cell, delimiter):
    with pytest.raises(InputError, match=r"line 3: .* could mean 1\.234 or 1234"):
        column(["987", cell], delimiter=delimiter).numbers()


def test_thousands_judged_by_other_columns_get_a_warning(column):
    with notices.collected(silent=True) as told:
        column(["1,234"], "2.5").numbers()
    assert "is read as 1234" in notices.warnings_in(told)[0]


@pytest.mark.parametrize("cell", ["12 mm", "35%", "<0.1", "1.2.3", "12.05.2020", "1_000", "0x10"])
def test_other_text_is_never_a_number(column, cell):
    with pytest.raises(InputError, match=r"line 3: .* is not a number"):
        column(["1", cell]).numbers()


@pytest.mark.parametrize(
    "text, degrees",
    [
        ("-0°30'", -0.5),
        ("0°30'S", -0.5),
        ("S 10 30.6", -10.51),
        ("10°30'36''N", 10.51),
        ("10°30'36,0\" W", -10.51),
        ("10d30m36s", 10.51),
        ("10d30m36sS", -10.51),
        ("10-30-36S", -10.51),
        ("-10.5 S", -10.5),
        ("10.5 Oeste", -10.5),
        ("-10.5 N", math.nan),
        ("10°75'", math.nan),
        ("10.5°30'", math.nan),
        ("10-03-12", math.nan),
        ("N 10 S", math.nan),
    ],
)
def test_angles(text, degrees):
    assert read_angle(text)[0] == pytest.approx(degrees, nan_ok=True)


@pytest.mark.parametrize(
    "state, cells",
    [
        (PRESENT, ["1", "TRUE", "Yes", "present", "PRESENT", "12", "1.0", "0,5", "X", "+", ">10", "P"]),
        (ABSENT, ["0", "FALSE", "no", "Absent", "0.0", "0,00", "not detected", "N"]),
        (BLANK, ["", "NA", "n/a", "-9999", "?"]),
        (UNCLEAR, ["maybe", "-1", "yes/no"]),
    ],
)
def test_presence(column, state, cells):
    assert read_presence(column(cells)).tolist() == [state] * len(cells)


def test_years(column):
    dates = [
        "2019",
        "2019.0",
        "2019-05-31T10:20:30+0100",
        "31/05/2019",
        "31 May 2019",
        "20190531",
        "2018-12/2019-01",
        "",
    ]
    first, last = read_years(column(dates))
    np.testing.assert_equal(first, [2019] * 6 + [2018, math.nan])
    np.testing.assert_equal(last, [2019] * 7 + [math.nan])
    with pytest.raises(InputError, match="four digits"):
        read_years(column(["31/05/19"]))


@pytest.mark.parametrize(
    "name", ["private_latitude", "verbatimLongitude", "max", "lone", "lat_error", "northness", "e"]
)
def test_decoys_are_not_coordinates(name):
    assert headers.axis_of(name) is None


def test_identifiers_are_told_from_variables():
    assert all(
        map(headers.is_identifier, ["id", "siteid", "FID", "OBJECTID", "plot_id", "cellID", "Unnamed: 0", "...1"])
    )
    assert not any(map(headers.is_identifier, ["arid", "humid", "acid", "bio1", "ndvi", "ARID", "no3"]))


def test_a_separator_that_the_column_does_not_otherwise_use_is_not_taken_for_thousands(column):
    with pytest.raises(InputError, match="could mean"):
        column(["1.234", "2,5", "2500"]).numbers()


def test_a_workbook_tells_its_numbers_from_its_text(tmp_path):
    book = openpyxl.Workbook()
    for row in (["true", "text", "marks"], [1.234, "1.234", "2,5"], [7, "987", "3,5"]):
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    cells = open_table(tmp_path / "t.xlsx").read(["true", "text"])
    assert [cells[name].numbers().tolist() for name in ("true", "text")] == [[1.234, 7], [1234, 987]]


@pytest.mark.parametrize("seed", range(5))
def test_cutting_columns_out_gives_what_splitting_every_row_gives(seed):
    random = np.random.default_rng(seed)
    rows = random.choice(["", "a", "-1.5", "río 物", " "], (40, 6)).tolist()
    block = next(split_rows(["".join(";".join(row) + "\n" for row in rows)], Dialect(";", width=6), ""))
    assert isinstance(block, EvenBlock) and block.rows == rows
    assert [cells.split("\0") for cells in block.packed([5, 0, 2])] == [[row[at] for row in rows] for at in (5, 0, 2)]
    assert next(split_rows(["a;b;c\nd\n"], Dialect(";", width=2), "")).packed([0]) == ["a\0d"]


@pytest.mark.parametrize("size, decimals", [(0.001, 10), (180, 10), (9e6, 6)])
def test_coordinates_are_written_as_python_formats_them(tmp_path, size, decimals):
    random = np.random.default_rng(0)
    values = np.concatenate(
        [[0, -0.0, -1e-12, 100, -10.05], *(random.uniform(-size, size, 50).round(n) for n in range(12))]
    )
    write_columns(tmp_path / "t.csv", {"x": np.append(values, np.nan)})
    expected = [f"{value:.{decimals}f}".rstrip("0").removesuffix(".") for value in values.round(decimals) + 0.0]
    assert (tmp_path / "t.csv").read_text().split("\n") == ["x", *expected, "", ""]
