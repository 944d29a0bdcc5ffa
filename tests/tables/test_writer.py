"""Writing long tables."""

import numpy as np
import pytest

from maxent_sdm.tables.writer import write_columns


@pytest.mark.parametrize("size, decimals", [(0.001, 10), (180, 10), (9e6, 6)])
def test_coordinates_are_written_as_python_formats_them(tmp_path, size, decimals):
    random = np.random.default_rng(0)
    values = np.concatenate(
        [[0, -0.0, -1e-12, 100, -10.05], *(random.uniform(-size, size, 50).round(n) for n in range(12))]
    )
    write_columns(tmp_path / "t.csv", {"x": np.append(values, np.nan)})
    expected = [f"{value:.{decimals}f}".rstrip("0").removesuffix(".") for value in values.round(decimals) + 0.0]
    assert (tmp_path / "t.csv").read_text().split("\n") == ["x", *expected, "", ""]
