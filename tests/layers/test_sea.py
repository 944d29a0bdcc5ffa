"""Open sea on layers that have values there."""

import pickle

import numpy as np
import pytest
import shapely

from maxent_sdm.geo import borders
from maxent_sdm.layers.sea import open_land
from maxent_sdm.layers.stack import open_layers
from maxent_sdm.layers.study_area import open_study_area, overlap
from tests.support.rasters import box, placed, write_geojson, write_raster

SIZE, SHAPE = 0.25, (44, 48)
LON, LAT = np.meshgrid(6 + SIZE * (np.arange(SHAPE[1]) + 0.5), 46 - SIZE * (np.arange(SHAPE[0]) + 0.5))


@pytest.fixture(scope="module")
def degrees_to_land():
    """For each cell around Italy, from its nearest edge and by the exact outlines."""
    land = shapely.multipolygons([shapely.Polygon(ring) for ring in borders.land((5, 34, 19, 47))])
    near = shapely.clip_by_rect(land, 5, 34, 19, 47)
    return shapely.distance(near, shapely.box(LON - SIZE / 2, LAT - SIZE / 2, LON + SIZE / 2, LAT + SIZE / 2))


def layers(folder, has_data=True, **changes):
    values = np.where(has_data, LAT, np.nan)
    return open_layers(write_raster(folder / "a.tif", values, **{"transform": placed(6, 46, SIZE)} | changes))


def test_the_sea_goes_and_every_cell_with_land_stays(tmp_path, degrees_to_land):
    inside = pickle.loads(pickle.dumps(open_land(layers(tmp_path)))).contains(LON.ravel(), LAT.ravel()).reshape(SHAPE)
    assert inside[degrees_to_land == 0].all()
    islets = inside & (degrees_to_land > 0.05)  # Tremiti and Ponza, which the outlines lack
    assert (LON[islets].tolist(), LAT[islets].tolist()) == ([15.625, 12.875], [42.125, 40.875])


def test_the_cell_of_a_record_stays_and_a_study_area_still_applies(tmp_path):
    x, y = np.array([12.1, 12.6, 12.5, 9.0]), np.array([39.6, 39.6, 42.5, 40.0])  # sea, sea, Lazio, Sardinia
    stack = layers(tmp_path)
    land = open_land(stack, (x[:1], y[:1]))
    assert land.contains(x, y).tolist() == [True, False, True, True]
    east = open_study_area(write_geojson(tmp_path / "a.geojson", [box(12.4, 35, 18, 46)]), stack.grid)
    assert overlap(east, land).contains(x, y).tolist() == [False, False, True, False]


def test_a_projected_grid(tmp_path):
    land = open_land(layers(tmp_path, crs="EPSG:32633", transform=placed(1e5, 4.8e6, 1e4)))
    assert land.contains(np.array([2.95e5, 2.95e5]), np.array([4.7e6, 4.4e6])).tolist() == [True, False]


def test_other_layers_are_left_alone(tmp_path, degrees_to_land):
    unknown_island = np.hypot(LON - 12.1, LAT - 39.6) < 0.3
    assert open_land(layers(tmp_path, (degrees_to_land == 0) | unknown_island)) is None
    assert open_land(layers(tmp_path, degrees_to_land < 0.6)) is None  # a dry shelf
    assert open_land(layers(tmp_path, degrees_to_land > 0)) is None  # marine layers
    assert open_land(layers(tmp_path, transform=placed(15, 25, SIZE))) is None  # the Sahara
    assert open_land(layers(tmp_path, crs=None, transform=placed(1e5, 4.8e6, 1e4))) is None
