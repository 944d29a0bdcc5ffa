import numpy as np
import pytest
import shapely

from maxent_sdm.geo import borders
from maxent_sdm.geo.distance import Geometry


def test_land_is_told_from_sea():
    # Madrid, the Atlantic, Lesotho (a hole in South Africa); Chukotka beyond 180, the Caspian Sea, nowhere
    lon, lat = np.array([[-3.7, -30, 28.3], [184, 51, np.nan]]), np.array([[40.4, 30, -29.5], [66.5, 42, np.nan]])
    assert borders.on_land(lon, lat).tolist() == [[True, False, True], [True, False, False]]


def test_an_island_has_only_coast_and_an_inland_country_only_borders():
    iceland, paraguay = (-25, 63, -13, 67), (-63, -28, -54, -19)
    assert borders.lines(borders.COAST, iceland) and not borders.lines(borders.BORDER, iceland)
    assert borders.lines(borders.BORDER, paraguay) and not borders.lines(borders.COAST, paraguay)


def test_the_cut_at_the_antimeridian_is_no_coast():
    assert not borders.lines(borders.COAST, (179.9, 66, 180, 68)) and borders.land((179.9, 66, 180, 68))


def test_outlines_are_valid_and_the_files_are_small():
    assert shapely.is_valid(list(borders.shapes().values())).all()
    assert sum(file.stat().st_size for file in borders.WORLD.iterdir()) < 3e6


@pytest.mark.parametrize("code", ["BR", "ID", "RU", "AQ"])
def test_many_points_at_once_are_placed_as_they_are_one_by_one(code):
    shape = borders.shapes()[code]
    lon, lat = np.random.default_rng(0).uniform(shape.bounds[:2], shape.bounds[2:], (60_000, 2)).round(2).T
    assert np.array_equal(borders.inside(shape, lon, lat), shapely.intersects_xy(shape, lon, lat))


@pytest.mark.parametrize("box", [(5, 35, 30, 47), (170, -25, 180, -10), (-30, 60, 0, 84)])
def test_the_zones_agree_with_the_outlines(box):
    lon, lat = np.random.default_rng(0).uniform(box[:2], box[2:], (5000, 2)).T
    on_land = np.logical_or.reduce([borders.inside(shape, lon, lat) for shape in borders.shapes().values()])
    lines = [*map(shapely.linestrings, borders.lines(borders.COAST))]
    coast, zones = shapely.get_coordinates(shapely.segmentize(lines, 0.02)), borders.zones(lon, lat)
    within_22, within_28 = (Geometry().within(km, lon, lat, *coast.T) for km in (22, 28))
    assert on_land[zones == borders.INLAND].all() and not on_land[zones < borders.SHORE].any()
    assert not (zones == borders.OFFSHORE)[within_22].any()
    assert (zones == borders.OFFSHORE)[~within_28 & ~on_land].mean() > 0.995  # the rest lie around islets' towns
