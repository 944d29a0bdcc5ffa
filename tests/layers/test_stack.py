"""Which cell a point is in, and the grid that several layers share."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from maxent_sdm.data.grid import Grid
from maxent_sdm.errors import InputError
from maxent_sdm.layers.cells import read_cells
from maxent_sdm.layers.crs import geometry_of
from maxent_sdm.layers.stack import open_layers
from tests.support.rasters import ascii_text, placed, terrain, whole, write_raster

VALUES = terrain()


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


def test_rounding_and_spelling_make_no_other_grid(tmp_path, told):
    (tmp_path / "a.asc").write_text(ascii_text(VALUES))
    write_raster(tmp_path / "b.tif", VALUES)
    write_raster(tmp_path / "c.tif", VALUES, crs="OGC:CRS84", transform=placed(10 + 1e-7, 50 - 1e-7, 0.5 + 1e-9))
    stack = open_layers(tmp_path)
    assert stack.grid.bounds == (10, 44, 18, 50) and "WGS 84" in stack.grid.crs and not told()
    for name in "abc":
        assert_array_equal(whole(stack, name), VALUES)


def test_different_extents_give_the_overlap(tmp_path, told):
    write_raster(tmp_path / "a.tif", VALUES[:-1, 2:], transform=placed(11, 50))
    write_raster(tmp_path / "b.tif", VALUES[3:, :-4], transform=placed(10, 48.5))
    stack = open_layers(tmp_path)
    assert stack.grid.bounds == (11, 44.5, 16, 48.5) and "overlap" in told()
    for name in "ab":
        assert_array_equal(whole(stack, name), VALUES[3:-1, 2:-4])
    write_raster(tmp_path / "far.tif", VALUES, transform=placed(100, 50))
    with pytest.raises(InputError, match=r"far\.tif does not overlap"):
        open_layers(tmp_path)


@pytest.mark.parametrize(
    "change", [{"transform": placed(size=0.25)}, {"transform": placed(10.25)}, {"crs": "EPSG:3857"}]
)
def test_another_grid_is_refused_with_a_table(tmp_path, change):
    write_raster(tmp_path / "a.tif", VALUES)
    write_raster(tmp_path / "odd.tif", VALUES, **change)
    with pytest.raises(InputError, match=r"(?s)cell size.*0\.5 +10, 44, 18, 50 +EPSG:4326 +a\n.*odd\n.*--align a"):
        open_layers(tmp_path)


@pytest.mark.parametrize("size", [10, 5])
def test_longitudes_to_360_and_across_the_antimeridian(tmp_path, size):
    def by_longitude(west, width, step):
        return np.tile((west + step * (np.arange(width) + 0.5)) % 360, (40 // step, 1))

    write_raster(tmp_path / "atlantic.tif", by_longitude(-180, 360 // size, size), transform=placed(-180, 20, size))
    write_raster(tmp_path / "pacific.tif", by_longitude(0, 36, 10), transform=placed(0, 20, 10))
    align = None if size == 10 else "pacific"
    world = open_layers(tmp_path, align=align)
    assert world.grid.width == 36
    assert_allclose(whole(world, "atlantic"), whole(world, "pacific"))
    write_raster(tmp_path / "fiji.tif", by_longitude(160, 5, 10), transform=placed(160, 20, 10))
    stack = open_layers(tmp_path, align=align)
    rows, columns, inside = stack.grid.cells_of(np.array([175, -175, 185]), np.zeros(3))
    assert inside.all() and stack.grid.width == 5
    for values in read_cells(stack, rows, columns).values():
        assert_allclose(values, [175, 185, 185])
