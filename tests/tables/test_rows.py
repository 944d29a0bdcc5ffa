"""Splitting text into cells."""

import numpy as np
import pytest

from maxent_sdm.tables.rows import Dialect, EvenBlock, split_rows


@pytest.mark.parametrize("seed", range(5))
def test_cutting_columns_out_gives_what_splitting_every_row_gives(seed):
    random = np.random.default_rng(seed)
    rows = random.choice(["", "a", "-1.5", "río 物", " "], (40, 6)).tolist()
    block = next(split_rows(["".join(";".join(row) + "\n" for row in rows)], Dialect(";", width=6), ""))
    assert isinstance(block, EvenBlock) and block.rows == rows
    assert [cells.split("\0") for cells in block.packed([5, 0, 2])] == [[row[at] for row in rows] for at in (5, 0, 2)]
    assert next(split_rows(["a;b;c\nd\n"], Dialect(";", width=2), "")).packed([0]) == ["a\0d"]
