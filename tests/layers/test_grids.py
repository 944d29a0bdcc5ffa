"""Layers on the same cells, on other extents, and on other grids."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from rasterio.warp import transform

from maxent_sdm.data.grid import Grid
from maxent_sdm.errors import InputError
from maxent_sdm.layers.cells import read_cells
from maxent_sdm.layers.crs import cell_areas_km2, geometry_of, parse_crs, transform_points
from maxent_sdm.layers.stack import open_layers
from tests.support.rasters import ascii_text, placed, terrain, whole, write_raster

VALUES = terrain()
EARTH_KM2 = 510_065_621.7


def test_a_point_on_an_edge_belongs_to_the_north_east():
    grid = Grid(10, 50, (0.1, 0.1), 10, 10)
    rows, columns, inside = grid.cells_of(
        np.array([10.3, 10.3 - 1e-9, 10.3 - 1e-5, 10, 11, 10.5, np.nan]),
        np.array([49.7, 49.7 - 1e-9, 49.7 - 1e-5, 49, 49.5, 50, 49.5]),
    )
    assert inside.tolist() == [True] * 4 + [False] * 3
    assert (rows[:4].tolist(), columns[:4].tolist()) == ([2, 2, 3, 9], [3, 3, 2, 0])


@settings(derandomize=True, max_examples=50, database=None)
@given(st.floats(-180, 170), st.floats(-60, 90), st.floats(1e-4, 1), st.integers(0, 29), st.integers(0, 39))
def test_a_centre_is_in_its_cell_under_either_longitude_convention(west, north, size, row, column):
    grid = Grid(west, north, (size, size), 40, 30)
    x, y = grid.centres(np.array([row]), np.array([column]))
    for longitude in (x % 360, (x + 180) % 360 - 180):
        assert [each[0] for each in grid.cells_of(longitude, y)] == [row, column, True]


def test_units_are_inferred_without_a_coordinate_system():
    assert Grid(-180, 90, (1, 1), 360, 180).geometry.geographic
    metres = Grid(500_000, 4_000_000, (30, 30), 100, 100)
    assert metres.geometry.km_per_unit == 0.001
    assert not metres.cells_of(np.array([500_000 - 300]), np.array([3_999_000]))[2][0]
    assert geometry_of("EPSG:2263").km_per_unit == pytest.approx(0.0003048, rel=1e-5)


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


@pytest.mark.parametrize("size", [10, 5])
def test_longitudes_to_360_and_across_the_antimeridian(tmp_path, size):
    def by_longitude(west, width, step):
        return np.tile((west + step * (np.arange(width) + 0.5)) % 360, (40 // step, 1))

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
        assert_allclose(values, [175, 185, 185])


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
