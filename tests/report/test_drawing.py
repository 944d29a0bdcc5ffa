"""A map must put each value, and each record, where it belongs."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from maxent_sdm.data.distance import Geometry
from maxent_sdm.data.grid import Grid
from maxent_sdm.report.drawing.chart import Chart, draw_chart
from maxent_sdm.report.drawing.maps import Points, map_panel
from maxent_sdm.report.drawing.style import Classes, Ramp, change_ramp, log_ramp
from maxent_sdm.report.surface import SMALL_SIDE, Surface, counts_on, grid_for_points, means_on
from maxent_sdm.report.wording import percent, significant
from tests.support.pages import svg_labels


def centre_of(colour, path):
    """Of the pixels of one colour, above the legend: from the left and from the top."""
    pixels = np.asarray(Image.open(path))[:-60]
    rows, columns = np.nonzero((pixels == colour).all(axis=2))
    return np.array([columns.mean(), rows.mean()])


@pytest.mark.parametrize(
    ("grid", "x", "y", "label"),
    [
        (Grid(170, -10, (5, 5), 4, 4), -172.5, -12.5, "175°W"),
        (Grid(400_000, 5_000_000, (50_000, 50_000), 4, 4, None, Geometry(0.001)), 575_000, 4_975_000, "Easting (km)"),
    ],
)
def test_the_north_east_cell_is_drawn_top_right_under_its_record(grid, x, y, label, tmp_path):
    values = np.zeros((4, 4))
    values[0, 3] = 1
    record = Points("Record", np.array([x]), np.array([y]), "#0000ff")
    panel = map_panel("Map", Surface(values, grid), Classes(("no", "yes"), ("#00ff00", "#ff0000")), points=[record])
    draw_chart(Chart([panel]), tmp_path / "map")
    cell, rest, mark = (centre_of(colour, tmp_path / "map.png") for colour in ((255, 0, 0), (0, 255, 0), (0, 0, 255)))
    assert cell[0] > rest[0] + 100 and cell[1] < rest[1] - 100
    assert np.abs(cell - mark).max() < 2
    assert label in svg_labels((tmp_path / "map.svg").read_text(encoding="utf-8"))


def test_novelty_changes_colour_exactly_at_zero():
    (novel, familiar, missing) = Ramp("", "novelty", -50, 50).pixels(np.array([-1e-3, 0, np.nan])).astype(int)
    assert novel[0] > novel[2] + 100 and familiar[2] >= familiar[0] and missing[3] == 0


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.floats(-1e30, 1e30) | st.just(np.nan), min_size=1, max_size=5))
def test_a_ramp_colours_any_values_and_has_ticks(numbers):
    values = np.array(numbers)
    for ramp in (log_ramp("", "viridis", values), change_ramp("", values)):
        assert np.array_equal(ramp.pixels(values)[:, 3] == 0, np.isnan(values))
        assert ramp.ticks


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.integers(0, 999), st.integers(2, 3000), st.floats(-180, 180), st.floats(1e-3, 100), st.floats(0, 60))
def test_every_point_falls_on_a_small_grid_that_keeps_the_region_whole(seed, count, west, across, down):
    random = np.random.default_rng(seed)
    x, y = (west + across * random.random(count) + 180) % 360 - 180, down * random.random(count)
    grid = grid_for_points(x, y, Geometry())
    assert counts_on(grid, x, y).sum() == count and max(grid.width, grid.height) <= SMALL_SIDE
    assert grid.width * grid.cell_size[0] < across + 0.1 * max(across, down)
    rows, columns, _ = grid.cells_of(x, y)
    assert np.abs(means_on(grid, x, y, y).values[rows, columns] - y).max() <= grid.cell_size[1]


def test_rounding_never_hides_that_something_is_there():
    assert [percent(share) for share in (0, 0.001, 0.5, 0.999, 1, None)] == ["0%", "<1%", "50%", ">99%", "100%", "–"]
    assert [significant(each, 3) for each in (999.7, 12345.6, -0.00012345)] == ["1,000", "12,346", "−0.000123"]
