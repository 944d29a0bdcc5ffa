"""The grid that several layers share."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from maxent_sdm.errors import InputError
from maxent_sdm.layers.cells import read_cells
from maxent_sdm.layers.stack import open_layers
from tests.support.rasters import ascii_text, placed, terrain, whole, write_raster

VALUES = terrain()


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
        return np.tile((west + step * (np.arange(width) + 0.5)) % 360 + 1000, (40 // step, 1))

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
        assert_allclose(values, [1175, 1185, 1185])
