"""The hull and the occupied cells."""

import numpy as np
import pytest
import shapely

from maxent_sdm.geo.extent import Footprint
from maxent_sdm.records.frame import transformed


def from_km(x, y):
    """Places on a plane that touches the Earth at 20°E 47°N."""
    plane = "+proj=laea +lon_0=20 +lat_0=47 +datum=WGS84 +units=km"
    return Footprint(*transformed(np.array(x, float), np.array(y, float), plane, "EPSG:4326"))


@pytest.mark.parametrize("lon, lat", [(-60, -15), (180, -17), (179, 65), (20, 0), (0, 80)])
def test_the_hull_has_the_area_that_proj_gives_on_the_ellipsoid(lon, lat):
    random = np.random.default_rng(1)
    x, y = (lon + random.uniform(-8, 8, 50) + 180) % 360 - 180, lat + random.uniform(-6, 6, 50)
    points = np.column_stack(transformed(x, y, "EPSG:4326", f"+proj=laea +lon_0={lon} +lat_0={lat} +datum=WGS84"))
    footprint = Footprint(x, y)
    assert footprint.extent == (pytest.approx(shapely.multipoints(points).convex_hull.area / 1e6, rel=1e-3), 200)
    assert Footprint(x % 360, y).extent == pytest.approx(footprint.extent)

    hull, cells = shapely.Polygon(footprint.hull()), shapely.multipolygons(shapely.polygons(footprint.cells()))
    places = shapely.points((x - hull.centroid.x + 180) % 360 - 180 + hull.centroid.x, y)
    assert np.ptp(footprint.hull()[:, 0]) < 17 and shapely.dwithin(hull, places, 0.01).all()
    assert len(cells.geoms) == 50 and shapely.dwithin(cells, places, 1e-4).all()


def test_the_extent_is_at_least_the_occupied_area():
    assert from_km([0.1], [0.1]).extent == (4, 4) and not len(from_km([0, 9], [0, 0]).hull())
    assert from_km([0.1, 0.9, 5, 9], [0.1] * 4).extent == (12, 12)
    assert from_km([0, 10, 0], [0, 0, 10]).extent == (50, 12)


@pytest.mark.parametrize("count", [12, 2000])
def test_a_population_under_2_km_wide_has_one_cell_wherever_it_lies(count):
    random = np.random.default_rng(0)
    for corner in random.uniform(-10, 10, (20, 2, 1)):
        assert from_km(*corner + random.uniform(0, 1.9, (2, count))).extent.aoo_km2 == 4


@pytest.mark.parametrize("seed", range(5))
def test_no_origin_gives_fewer_cells(seed):
    footprint = from_km(*np.random.default_rng(seed).uniform(0, 14, (2, 30)))
    origins = np.indices((50, 50)).reshape(2, -1).T * 40
    fewest = min(len(set(map(tuple, (footprint.metres - origin) // 2000))) for origin in origins)
    assert fewest - 1 <= footprint.extent.aoo_km2 / 4 <= fewest
