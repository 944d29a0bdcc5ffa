"""Splitting text into cells."""

import numpy as np
import pytest

from maxent_sdm.tables.rows import Dialect, EvenBlock, split_rows
from maxent_sdm.tables.table import open_table
from maxent_sdm.tables.texts import Texts
from tests.support.tables import save


@pytest.mark.parametrize("seed", range(5))
def test_each_cell_is_in_its_column(seed):
    random = np.random.default_rng(seed)
    rows = random.choice(["", "a", "-1.5", "río 物", " "], (40, 6)).tolist()
    block = next(split_rows(["".join(";".join(row) + "\n" for row in rows)], Dialect(";", width=6), ""))
    assert isinstance(block, EvenBlock) and block.rows == rows
    assert [block.column(at) for at in (5, 0, 2)] == [[row[at] for row in rows] for at in (5, 0, 2)]
    assert next(split_rows(["a;b;c\nd\n"], Dialect(";", width=2), "")).column(0) == ["a", "d"]


@pytest.mark.parametrize("different", [3, 30_000, 10**9])
def test_cells_come_back_however_many_of_them_differ(different):
    cells = np.random.default_rng(0).integers(different, size=90_000).astype(str).tolist()
    texts = Texts(cells[start : start + 1000] for start in range(0, len(cells), 1000))
    names, codes = texts.distinct()
    assert list(texts) == [names[code] for code in codes] == cells and len(names) == len(set(cells))
    assert (texts[0], texts[89_999]) == (cells[0], cells[-1])


def test_rows_may_omit_their_last_empty_cells(tmp_path):
    table = open_table(save(tmp_path / "r.csv", "species,lon,lat,count\n" + "Aus bus,1,2\n" * 3))
    assert table.read(["count"])["count"].texts() == [""] * 3
