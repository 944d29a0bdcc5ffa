"""Grids for points."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from maxent_sdm.geo.distance import Geometry
from maxent_sdm.reporting.surface import SMALL_SIDE, counts_on, grid_for_points, means_on


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.integers(0, 999), st.integers(2, 3000), st.floats(-180, 180), st.floats(1e-3, 100), st.floats(0, 60))
def test_every_point_falls_on_a_small_grid_that_keeps_the_region_whole(seed, count, west, across, down):
    random = np.random.default_rng(seed)
    x, y = (west + across * random.random(count) + 180) % 360 - 180, down * random.random(count)
    grid = grid_for_points(x, y, Geometry())
    assert counts_on(grid, x, y).sum() == count and max(grid.width, grid.height) <= SMALL_SIDE
    assert grid.width * grid.cell_size[0] < across + 0.1 * max(across, down)
    rows, columns, _ = grid.cells_of(x, y)
    assert np.abs(means_on(grid, x, y, y).values[rows, columns] - y).max() <= grid.cell_size[1]
