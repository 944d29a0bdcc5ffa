"""Land, coasts and borders lie where they do on Earth, in any coordinate system."""

import numpy as np
import pytest

from maxent_sdm.geo.distance import Geometry
from maxent_sdm.geo.grid import WGS84, Grid
from maxent_sdm.layers.basemap import basemap_of
from maxent_sdm.layers.crs import transform_points
from maxent_sdm.reporting.surface import Surface

AMERICAS = Grid(-125, 40, (1, 1), 93, 96, WGS84)
PACIFIC = Grid(160, -30, (1, 1), 30, 20, WGS84)
EUROPE = Grid(2_500_000, 4_500_000, (50_000, 50_000), 70, 62, "EPSG:3035", Geometry(0.001))


@pytest.mark.parametrize(
    ("grid", "land", "sea"),
    [
        (AMERICAS, [(-60, -3), (-99, 19.4)], [(-75, 15), (-90, 25), (-100, -30)]),
        (PACIFIC, [(176, -38.5), (170, -45)], [(185, -35), (165, -35)]),
        (EUROPE, [(-3.7, 40.4), (19, 52)], [(3, 56), (18, 36)]),
    ],
)
def test_known_places_are_land_or_sea(grid, land, sea):
    x, y = np.array([*land, *sea], float).T
    x, y = (x, y) if grid.geometry.geographic else transform_points(x, y, WGS84, grid.crs)
    rows, columns, inside = grid.cells_of(x, y)
    found = Surface(basemap_of(grid).land, grid).resized((grid.height, grid.width))[rows, columns]
    assert inside.all() and found.tolist() == [True] * len(land) + [False] * len(sea)


def test_a_coast_and_a_border_pass_known_towns():
    basemap, lima, leticia = basemap_of(AMERICAS), (-77.1, -12.1), (-69.94, -4.2)

    def distance(lines, town):
        return np.hypot(*(np.concatenate(lines) - town).T).min()

    assert distance(basemap.coasts, lima) < 0.6 and distance(basemap.coasts, leticia) > 5
    assert distance(basemap.borders, leticia) < 0.3 and distance(basemap.borders, lima) > 3


@pytest.mark.parametrize("grid", [Grid(-125, 40, (1, 1), 93, 96), Grid(-130, -40, (1, 1), 10, 10, WGS84)])
def test_there_is_none_without_a_coordinate_system_or_in_the_open_ocean(grid):
    assert basemap_of(grid) is None
