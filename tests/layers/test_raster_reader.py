"""Layers resampled onto another grid."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from rasterio.warp import transform

from maxent_sdm.layers.cells import read_cells
from maxent_sdm.layers.stack import open_layers
from tests.support.rasters import placed, terrain, whole, write_raster

VALUES = terrain()


def test_align_averages_numbers_but_never_classes_or_fill_values(tmp_path):
    fine = np.kron(VALUES, np.ones((3, 3)))
    classes = np.kron(VALUES % 5 * 10, np.ones((3, 3)))
    classes[1::3, 1::3] += 7  # a minority, in the very centre
    numbers = fine + np.tile([[-1, 0, 1], [3, np.nan, -3], [0, 0, 0]], VALUES.shape)
    write_raster(tmp_path / "a.tif", VALUES)
    write_raster(tmp_path / "numbers.tif", numbers, transform=placed(size=0.5 / 3), nodata=None, fill=-9999)
    write_raster(tmp_path / "classes.tif", classes, transform=placed(size=0.5 / 3))
    stack = open_layers(tmp_path, categorical=["classes"], align="a")
    assert_allclose(whole(stack, "numbers"), VALUES, atol=1e-6)
    assert_array_equal(whole(stack, "classes"), VALUES % 5 * 10)
    finer = open_layers(tmp_path, variables=["a"], categorical=["a"], align="numbers")
    assert_array_equal(whole(finer), fine)


def test_align_reprojects_and_a_cell_is_the_same_in_any_window(tmp_path):
    rows, columns = np.indices((120, 160))
    write_raster(
        tmp_path / "plane.tif", 3 * (10.025 + columns / 20) + (49.975 - rows / 20), transform=placed(size=0.05)
    )
    write_raster(tmp_path / "utm.tif", np.ones((300, 400)), crs="EPSG:32633", transform=placed(3e5, 5.4e6, 1000))
    stack = open_layers(tmp_path, align="utm")
    rows, columns = np.random.default_rng(0).integers(0, 300, (2, 40))
    lon, lat = np.array(transform("EPSG:32633", "EPSG:4326", *stack.grid.centres(rows, columns)))
    everything = whole(stack, "plane")
    assert_allclose(everything[rows, columns], 3 * lon + lat, atol=0.03)
    assert read_cells(stack, rows[:1], columns[:1])["plane"][0] == everything[rows[0], columns[0]]


@pytest.mark.parametrize(
    ("crs", "west", "north"), [("EPSG:32660", 3e5, 2e6), ("EPSG:3031", -3e5, 3e5), ("EPSG:32631", -1e5, 2e6)]
)
@pytest.mark.parametrize("start", [-180, 0])
def test_align_reprojects_across_a_seam_or_a_pole(tmp_path, crs, west, north, start):
    def field(lon, lat):
        return 100 * np.cos(np.radians(lat)) * np.sin(np.radians(lon))

    rows, columns = np.indices((180, 360))
    write_raster(tmp_path / "world.tif", field(start + 0.5 + columns, 89.5 - rows), transform=placed(start, 90, 1))
    write_raster(tmp_path / "here.tif", np.ones((30, 40)), crs=crs, transform=placed(west, north, 2e4))
    stack = open_layers(tmp_path, align="here")
    lon, lat = transform(crs, "EPSG:4326", *stack.grid.centres(*np.indices((30, 40)).reshape(2, -1)))
    assert_allclose(whole(stack, "world").ravel(), field(lon, lat), atol=0.9)


def test_align_finds_a_region_at_both_ends_of_the_world(tmp_path):
    write_raster(tmp_path / "world.tif", np.ones((2, 36)), transform=placed(0, 10, 10))
    write_raster(tmp_path / "region.tif", np.ones((4, 8)), transform=placed(-20, 10, 5))
    covered = np.isfinite(whole(open_layers(tmp_path, align="world"), "region")[0])
    assert np.flatnonzero(covered).tolist() == [0, 1, 34, 35]
