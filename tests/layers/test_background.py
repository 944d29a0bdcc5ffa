"""Background draws and study areas."""

import pickle
import struct
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.path import Path as Outline
from numpy.testing import assert_array_equal
from pyogrio import raw
from rasterio.warp import transform
from scipy import stats

from maxent_sdm.data.hashing import scramble
from maxent_sdm.errors import InputError
from maxent_sdm.layers import reader
from maxent_sdm.layers.cells import draw_background, read_cells
from maxent_sdm.layers.polygons import Polygons
from maxent_sdm.layers.stack import open_layers
from maxent_sdm.layers.study_area import open_study_area
from tests.support.rasters import box, placed, terrain, write_geojson, write_raster

HEIGHT, WIDTH = 600, 1100
NUMBERS = np.arange(HEIGHT * WIDTH, dtype=float).reshape(HEIGHT, WIDTH)
NUMBERS[:300, :700] = np.nan
ON = placed(size=0.01)


@pytest.fixture(scope="module")
def stacks(tmp_path_factory):
    folder = tmp_path_factory.mktemp("layouts")
    layouts = {"tiled": {"tiled": True}, "striped": {}, "large": {"tiled": True, "blockxsize": 512, "blockysize": 512}}
    return [
        open_layers(write_raster(folder / name / "n.tif", NUMBERS, transform=ON, **how))
        for name, how in layouts.items()
    ]


def lowest_hashes(allowed, size, seed):
    numbers = NUMBERS[allowed & np.isfinite(NUMBERS)]
    return np.sort(numbers[np.argsort(scramble(numbers.astype(np.uint64), seed))[:size]])


def test_a_draw_ignores_layout_and_threads(stacks):
    expected = lowest_hashes(True, 2000, 7)
    for stack, jobs in zip(stacks, (1, 2, 5), strict=True):
        cells = draw_background(stack, 2000, 7, jobs=jobs)
        assert_array_equal(cells.values["n"], expected)
        assert_array_equal(cells.rows * WIDTH + cells.columns, expected)


def test_a_draw_is_uniform_and_follows_the_seed(stacks):
    first, second = (draw_background(stacks[0], 5000, seed).values["n"] for seed in (0, 1))
    assert stats.ks_2samp(first, NUMBERS[np.isfinite(NUMBERS)][::7]).pvalue > 0.01
    assert len(np.intersect1d(first, second)) < 120  # 56 expected by chance


def test_each_species_is_drawn_within_its_buffer_and_the_study_area(stacks, tmp_path):
    grid = stacks[0].grid
    x, y = grid.centres(*np.indices(NUMBERS.shape))
    area = open_study_area(write_geojson(tmp_path / "a.geojson", [box(10, 44.2, 20.2, 50)]), grid)
    places = [(12.0, 45.0), (20.0, 47.0), (11.0, 49.5)]
    around = [(np.array([lon]), np.array([lat])) for lon, lat in places]
    draws = draw_background(stacks[0], 3000, 0, area=area, around=around, buffer_km=60)
    assert [len(draw) for draw in draws] == [3000, 3000, 0]
    for draw, (lon, lat) in zip(draws, places, strict=True):
        a, b, east = np.radians(y), np.radians(lat), np.radians(x - lon)
        km = 2 * 6371.007 * np.arcsin(np.sqrt(np.sin((a - b) / 2) ** 2 + np.cos(a) * np.cos(b) * np.sin(east / 2) ** 2))
        assert_array_equal(draw.values["n"], lowest_hashes((km <= 60) & (x < 20.2) & (y > 44.2), 3000, 0))


def test_cells_come_back_in_the_order_asked(stacks):
    rows, columns = np.random.default_rng(0).integers(0, [[HEIGHT], [WIDTH]], (2, 5000))
    for stack in stacks:
        assert_array_equal(read_cells(stack, rows, columns)["n"], NUMBERS[rows, columns])
    assert np.isnan(read_cells(stacks[0], np.array([-1, HEIGHT]), np.array([900, 900]))["n"]).all()


def test_more_files_than_may_be_open(tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "_MOST_HANDLES", 2)
    for seed in range(4):
        write_raster(tmp_path / f"v{seed}.tif", terrain(seed=seed))
    cells = draw_background(open_layers(tmp_path), 50, 0)
    for seed in range(4):
        assert_array_equal(cells.values[f"v{seed}"], terrain(seed=seed)[cells.rows, cells.columns])


def polygon_wkb(*rings):
    parts = (struct.pack("<I", len(ring)) + np.array(ring, "<f8").tobytes() for ring in rings)
    return struct.pack("<BII", 1, 3, len(rings)) + b"".join(parts)


@settings(derandomize=True, max_examples=30, database=None, deadline=None)
@given(st.integers(0, 10**6), st.integers(5, 40), st.booleans())
def test_polygons_agree_with_matplotlib(seed, corners, clockwise):
    random = np.random.default_rng(seed)
    angles = np.linspace(0, 2 * np.pi, corners, endpoint=False)[:: -1 if clockwise else 1]
    ring = np.column_stack([np.cos(angles), np.sin(angles)]) * random.uniform(0.2, 1, (corners, 1))
    points = random.uniform(-1, 1, (500, 2))
    found = Polygons([polygon_wkb([*ring, ring[0]])]).contains(*points.T)
    assert_array_equal(found, Outline(ring).contains_points(points))


def test_holes_and_overlapping_features(tmp_path):
    path = write_geojson(tmp_path / "a.geojson", [box(0, 0, 10, 10), box(2, 2, 6, 6)], [box(5, 5, 12, 12)[::-1]])
    area = pickle.loads(pickle.dumps(open_study_area(path, None)))
    along = np.array([1, 3, 5.5, 8, 11, 13, np.nan])
    assert area.contains(along, along).tolist() == [True, False, True, True, True, False, False]


def write_utm_box(path):
    ring = box(4e5, 5e6, 6e5, 5.2e6)
    raw.write(path, np.array([polygon_wkb(ring)], object), [], [], geometry_type="Polygon", crs="EPSG:32633")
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


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty, damaged"),
        ('{"type": "Fea', "cannot be read"),
        ('{"type": "Point", "coordinates": [1, 2]}', "no polygons"),
        ('{"type": "Polygon", "coordinates": [[[0, 0], [1, 0], [1, 1], [0, 0]]]}', "holds no cell"),
    ],
)
def test_an_unusable_study_area_is_named(stacks, tmp_path, text, cause):
    (tmp_path / "area.geojson").write_text(text)
    with pytest.raises(InputError, match=rf"area\.geojson.*{cause}"):
        draw_background(stacks[0], 10, 0, area=open_study_area(tmp_path / "area.geojson", stacks[0].grid))
