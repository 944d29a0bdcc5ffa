"""True areas of cells, and points moved between coordinate systems."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from rasterio.warp import transform

from maxent_sdm.errors import InputError
from maxent_sdm.geo.grid import Grid
from maxent_sdm.layers.crs import cell_areas_km2, geometry_of, parse_crs, transform_points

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
