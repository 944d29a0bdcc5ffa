"""Polygon files, and which points lie in them."""

import json

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.path import Path as Drawing
from numpy.testing import assert_array_equal

from maxent_sdm.errors import InputError
from maxent_sdm.geo.grid import Grid
from maxent_sdm.layers.crs import cell_areas_km2
from maxent_sdm.layers.polygon_conversion import converted
from maxent_sdm.layers.polygons import Outline, Polygons, read_polygons
from maxent_sdm.layers.polygons_on_grid import located
from tests.support.rasters import box, write_geojson


@settings(derandomize=True, max_examples=30, database=None, deadline=None)
@given(st.integers(0, 10**6), st.integers(5, 40), st.booleans())
def test_polygons_agree_with_matplotlib(seed, corners, clockwise):
    random = np.random.default_rng(seed)
    angles = np.linspace(0, 2 * np.pi, corners, endpoint=False)[:: -1 if clockwise else 1]
    ring = np.column_stack([np.cos(angles), np.sin(angles)]) * random.uniform(0.2, 1, (corners, 1))
    points = random.uniform(-1, 1, (500, 2))
    found = Outline(Polygons(np.array([shapely.Polygon(ring)]), {}, None, (), np.array([1]))).contains(*points.T)
    assert_array_equal(found, Drawing(ring).contains_points(points))


def write_features(path, **geometries):
    features = [
        {"type": "Feature", "properties": {"name": name}, "geometry": each} for name, each in geometries.items()
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return path


def polygon(*ring):
    return {"type": "Polygon", "coordinates": [ring]}


def test_a_point_on_an_edge_belongs_to_the_north_east(tmp_path):
    path = write_geojson(tmp_path / "a.geojson", [box(0, 0, 2, 4)], [box(2, 0, 4, 4)])
    x, y = np.mgrid[-1:6, -1:6].reshape(2, -1).astype(float)
    inside = Outline(read_polygons(path, "study area")).contains(x, y)
    assert_array_equal(inside, (x >= 0) & (x < 4) & (y >= 0) & (y < 4))


def test_untidy_features_are_mended_and_keep_their_attributes(tmp_path):
    point = {"type": "Point", "coordinates": [9, 9]}
    path = write_features(
        tmp_path / "a.geojson",
        point=point,
        crossed=polygon([0, 0], [2, 2], [2, 0], [0, 2], [0, 0]),
        nothing=None,
        unclosed=polygon([0, 0], [3, 0], [3, 1], [0, 1]),
        flat=polygon([0, 0], [1, 1], [2, 2], [0, 0]),
        overlapping={"type": "MultiPolygon", "coordinates": [[box(0, 0, 2, 2)], [box(1, 1, 3, 3)]]},
        mixed={"type": "GeometryCollection", "geometries": [point, polygon(*box(0, 0, 1, 5))]},
    )
    found = read_polygons(path, "file of zones", attributes=True)
    areas = dict(zip(found.attributes["name"], shapely.area(found.shapes), strict=True))
    assert areas == {"crossed": 2, "unclosed": 3, "overlapping": 7, "mixed": 5}
    assert shapely.is_valid(found.shapes).all() and found.bounds == (0, 0, 3, 5)


def test_converted_edges_follow_their_parallels(tmp_path):
    found = converted(np.array([shapely.box(0, 40, 30, 60)]), "EPSG:4326", "EPSG:3035", tmp_path)
    on_the_ellipsoid = cell_areas_km2(Grid(0, 60, (30, 20), 1, 1), np.array([0]), np.array([0]))
    assert found[0].area / 1e6 == pytest.approx(on_the_ellipsoid[0], rel=1e-6)


def test_a_polygon_converted_to_degrees_is_cut_at_the_antimeridian(tmp_path):
    [fiji] = converted(np.array([shapely.box(7e5, 8e6, 9e5, 8.2e6)]), "EPSG:32760", "EPSG:4326", tmp_path)
    inside = shapely.contains_xy(fiji, [179.5, -179.5, 0], -17)
    assert inside.tolist() == [True, True, False]


def test_metres_in_a_geojson_file_are_not_taken_for_degrees(tmp_path, told):
    found = read_polygons(write_geojson(tmp_path / "a.geojson", [box(4e5, 5e6, 6e5, 6e6)]), "zones")
    assert found.bounds == (4e5, 5e6, 6e5, 6e6) and "does not state its coordinate system" in told()


def test_polygons_in_unnamed_metres_are_not_taken_for_degrees(tmp_path):
    polygons = read_polygons(write_geojson(tmp_path / "a.geojson", [box(5e5, 4e6, 6e5, 5e6)]), "file of zones")
    with pytest.raises(InputError, match=r"layers are in degrees, but the file of zones .*a\.geojson is not"):
        located(polygons, Grid(0, 60, (30, 20), 1, 1), "file of zones")
