"""Chosen cells and background draws."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import stats

from maxent_sdm.data.hashing import scramble
from maxent_sdm.errors import InputError
from maxent_sdm.layers import reader
from maxent_sdm.layers.cells import draw_around, draw_background, read_cells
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
    draws = draw_around(stacks[0], 3000, 0, around, 60, area=area)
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
