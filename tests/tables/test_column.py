"""Numbers as people write them."""

import math

import numpy as np
import openpyxl
import pytest

from maxent_sdm import notices
from maxent_sdm.errors import InputError
from maxent_sdm.tables.numbers import TEXT, read_number, read_plain_numbers
from maxent_sdm.tables.table import open_table
from maxent_sdm.tables.texts import Texts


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
def test_numbers(column_of, cells, beside, expected):
    np.testing.assert_equal(column_of(cells, beside).numbers(), expected)


@pytest.mark.parametrize("cell, delimiter", [("1,234", ";"), ("1.234", ";"), ("1,234", ","), ("1,234", "\t")])
def test_a_number_with_two_readings_is_refused(column_of, cell, delimiter):
    with pytest.raises(InputError, match=r"line 3: .* could mean 1\.234 or 1234"):
        column_of(["987", cell], delimiter=delimiter).numbers()


def test_thousands_judged_by_other_columns_get_a_warning(column_of):
    with notices.collected(silent=True) as told:
        column_of(["1,234"], "2.5").numbers()
    assert "is read as 1234" in notices.warnings_in(told)[0]


@pytest.mark.parametrize("cell", ["12 mm", "35%", "<0.1", "1.2.3", "12.05.2020", "1_000", "0x10"])
def test_other_text_is_never_a_number(column_of, cell):
    with pytest.raises(InputError, match=r"line 3: .* is not a number"):
        column_of(["1", cell]).numbers()


def test_a_separator_that_the_column_does_not_otherwise_use_is_not_taken_for_thousands(column_of):
    with pytest.raises(InputError, match="could mean"):
        column_of(["1.234", "2,5", "2500"]).numbers()


def test_a_workbook_tells_its_numbers_from_its_text(tmp_path):
    book = openpyxl.Workbook()
    for row in (["true", "text", "marks"], [1.234, "1.234", "2,5"], [7, "987", "3,5"]):
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    cells = open_table(tmp_path / "t.xlsx").read(["true", "text"])
    assert [cells[name].numbers().tolist() for name in ("true", "text")] == [[1.234, 7], [1234, 987]]


@pytest.mark.parametrize("odd", ["5", "-0", "007", "+3", "1-2", "", "2.5", "2,5", "9" * 16, "9" * 30, "٣", "1 2"])
def test_whole_numbers_read_together_are_what_each_is_alone(odd):
    random, texts = np.random.default_rng(0), Texts()
    whole = [str(number) for number in random.integers(-(10**15), 10**15, 40) // 10 ** random.integers(0, 16, 40)]
    for block in (whole, [*whole, odd], [odd], whole):
        texts.extend(block)
    values, forms = read_plain_numbers(list(texts))
    read = [(cell, value, form) for cell, value, form in zip(texts, values, forms, strict=True) if form != TEXT]
    assert len(read) >= 3 * len(whole)
    for cell, value, form in read:
        np.testing.assert_equal((value, form), read_number(cell))
