"""True areas of cells, and points moved between coordinate systems."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from rasterio.warp import transform
from scipy.spatial.distance import pdist

from maxent_sdm.errors import InputError
from maxent_sdm.geo.distance import Geometry
from maxent_sdm.geo.grid import Grid
from maxent_sdm.layers.crs import cell_areas_km2, geometry_of, has_unequal_cells, parse_crs, transform_points
from maxent_sdm.layers.stack import open_layers
from tests.support.rasters import placed, write_raster

EARTH_KM2 = 510_065_621.7


def areas_of(crs, west, north, size, width, height):
    grid = Grid(west, north, (size, size), width, height, parse_crs(crs).to_wkt(), geometry_of(crs))
    return cell_areas_km2(grid, *np.indices((height, width)).reshape(2, -1)).reshape(height, width)


def test_areas_are_true_areas():
    degrees = areas_of("EPSG:4326", -180, 90, 1, 360, 180)
    assert degrees.sum() == pytest.approx(EARTH_KM2, rel=1e-8)
    assert_allclose(areas_of("EPSG:3035", 4e6, 3e6, 5000, 200, 150), 25, rtol=1e-6)
    # Web Mercator from 40 to 70 degrees north, where a cell covers far less than its nominal area.
    _, (south, north) = transform("EPSG:4326", "EPSG:3857", [0, 0], [40, 70])
    size = (north - south) / 300
    expected = degrees[20:50, 0].sum() * np.degrees(200 * size / 6_378_137)
    assert areas_of("EPSG:3857", 0, north, size, 200, 300).sum() == pytest.approx(expected, rel=1e-4)


def test_areas_on_a_world_map_whose_corners_are_off_the_globe():
    assert_allclose(areas_of("ESRI:54009", -18e6, 9e6, 2e5, 180, 90), 40_000, rtol=0.02)


def test_points_that_cannot_be_transformed_become_nan():
    x, y = transform_points(np.array([15, np.nan, 15, 105]), np.array([0, 0, 95, 0]), "4326", "EPSG:32633")
    assert_allclose([x, y], [[500_000, np.nan, np.nan, np.nan], [0, np.nan, np.nan, np.nan]], atol=1e-6)
    with pytest.raises(InputError, match="--crs"):
        geometry_of("EPSG:999999")


@pytest.mark.parametrize(
    ("crs", "west", "north", "size", "on_globe", "unequal"),
    [
        ("EPSG:3857", 1e6, 11e6, 5e4, True, True),
        ("ESRI:54009", -18e6, 9e6, 2.25e5, True, False),  # Mollweide, with corners off the globe
        ("EPSG:32633", 3e5, 5e6, 3e3, False, False),
        ("EPSG:3035", 3.5e6, 4e6, 2e4, False, False),
    ],
)
def test_distances_are_true_on_every_grid(tmp_path, crs, west, north, size, on_globe, unequal):
    path = write_raster(tmp_path / "a.tif", np.ones((80, 160)), crs=crs, transform=placed(west, north, size))
    grid = open_layers(path).grid
    geometry = pickle.loads(pickle.dumps(grid.geometry))
    assert {geometry} == {grid.geometry} and geometry.as_mapped == Geometry(0.001)
    assert (geometry.on_globe, has_unequal_cells(grid)) == (on_globe, unequal)
    x, y = grid.centres(*np.random.default_rng(0).integers([[15], [30]], [[65], [130]], (2, 50)))
    true = pdist(Geometry().points(*transform_points(x, y, crs, "EPSG:4326")))
    assert_allclose(pdist(geometry.points(x, y)), true, rtol=0.015)
    assert np.isfinite(geometry.points(*grid.centres(np.array([0, 79]), np.array([0, 159])))).all()
    assert (true <= 1.01 * geometry.most_km_per_unit * pdist(np.column_stack([x, y]))).all()
