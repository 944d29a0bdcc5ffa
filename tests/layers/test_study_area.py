"""Study areas, as polygons and as masks."""

import pickle
import zipfile

import numpy as np
import pytest
import shapely
from numpy.testing import assert_array_equal
from pyogrio import raw
from rasterio.warp import transform

from maxent_sdm.errors import InputError
from maxent_sdm.layers.study_area import open_study_area
from tests.support.rasters import box, placed, write_geojson, write_raster


def test_holes_and_overlapping_features(tmp_path):
    path = write_geojson(tmp_path / "a.geojson", [box(0, 0, 10, 10), box(2, 2, 6, 6)], [box(5, 5, 12, 12)[::-1]])
    area = pickle.loads(pickle.dumps(open_study_area(path, None)))
    along = np.array([1, 3, 5.5, 8, 11, 13, np.nan])
    assert area.contains(along, along).tolist() == [True, False, True, True, True, False, False]


def write_utm_box(path):
    ring = box(4e5, 5e6, 6e5, 5.2e6)
    raw.write(path, np.array([shapely.Polygon(ring).wkb], object), [], [], geometry_type="Polygon", crs="EPSG:32633")
    return path


@pytest.mark.parametrize("name", ["a.gpkg", "a.shp", "a.zip", "mask.tif"])
def test_a_study_area_in_another_system(tmp_path, name):
    if name == "mask.tif":
        mask = np.pad(np.ones((20, 20)), 5)
        mask[0] = np.nan
        write_raster(tmp_path / name, mask, crs="EPSG:32633", transform=placed(3.5e5, 5.25e6, 1e4))
    else:
        write_utm_box(tmp_path / name.replace(".zip", ".shp"))
    if name == "a.zip":
        parts = list(tmp_path.iterdir())
        with zipfile.ZipFile(tmp_path / name, "w") as archive:
            for part in parts:
                archive.write(part, part.name)
    lon, lat = np.random.default_rng(0).uniform([[12], [44]], [[18], [48]], (2, 500))
    x, y = np.array(transform("EPSG:4326", "EPSG:32633", lon, lat))
    expected = (np.abs(x - 5e5) < 1e5) & (np.abs(y - 5.1e6) < 1e5)
    assert_array_equal(open_study_area(tmp_path / name, "EPSG:4326").contains(lon, lat), expected)
    assert_array_equal(open_study_area(tmp_path / name, "EPSG:32633").contains(x, y), expected)


def test_a_study_area_across_the_antimeridian(tmp_path):
    split = write_geojson(tmp_path / "split.geojson", [box(170, -5, 180, 5)], [box(-180, -5, -170, 5)])
    joined = write_geojson(tmp_path / "joined.geojson", [box(170, -5, 190, 5)])
    for path in (split, joined):
        inside = open_study_area(path, None).contains(np.array([175, -175, 185, 0, 195]), np.zeros(5))
        assert inside.tolist() == [True, True, True, False, False]


def test_a_mask_that_leaves_nothing_out_stops(tmp_path):
    path, x, y = write_raster(tmp_path / "a.tif", [[1, 255]], dtype="uint8", nodata=None), [10.2, 10.7], [49.8, 49.8]
    with pytest.raises(InputError, match="--nodata 255"):
        open_study_area(path, None)
    assert open_study_area(path, None, 255).contains(x, y).tolist() == [True, False]
    assert open_study_area(path, None, np.nan).contains(x, y).all()
    for values in ([[1, 1]], [[5.1, 6.2, 7.3, 4.9]]):  # these mean their extent
        assert open_study_area(write_raster(path, values), None).contains(x, y).all()
