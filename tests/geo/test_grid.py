"""Which cell a point is in."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from maxent_sdm.geo.grid import Grid
from maxent_sdm.layers.crs import geometry_of


def test_a_point_on_an_edge_belongs_to_the_north_east():
    grid = Grid(10, 50, (0.1, 0.1), 10, 10)
    rows, columns, inside = grid.cells_of(
        np.array([10.3, 10.3 - 1e-9, 10.3 - 1e-5, 10, 11, 10.5, np.nan]),
        np.array([49.7, 49.7 - 1e-9, 49.7 - 1e-5, 49, 49.5, 50, 49.5]),
    )
    assert inside.tolist() == [True] * 4 + [False] * 3
    assert (rows[:4].tolist(), columns[:4].tolist()) == ([2, 2, 3, 9], [3, 3, 2, 0])


@settings(derandomize=True, max_examples=50, database=None)
@given(st.floats(-180, 170), st.floats(-60, 90), st.floats(1e-4, 1), st.integers(0, 29), st.integers(0, 39))
def test_a_centre_is_in_its_cell_under_either_longitude_convention(west, north, size, row, column):
    grid = Grid(west, north, (size, size), 40, 30)
    x, y = grid.centres(np.array([row]), np.array([column]))
    for longitude in (x % 360, (x + 180) % 360 - 180):
        assert [each[0] for each in grid.cells_of(longitude, y)] == [row, column, True]


def test_units_are_inferred_without_a_coordinate_system():
    assert Grid(-180, 90, (1, 1), 360, 180).geometry.geographic
    metres = Grid(500_000, 4_000_000, (30, 30), 100, 100)
    assert metres.geometry.km_per_unit == 0.001
    assert not metres.cells_of(np.array([500_000 - 300]), np.array([3_999_000]))[2][0]
    assert geometry_of("EPSG:2263").km_per_unit == pytest.approx(0.0003048, rel=1e-5)
