"""A map must put each value, and each record, where it belongs."""

import numpy as np
import pytest
from PIL import Image

from maxent_sdm.geo.distance import Geometry
from maxent_sdm.geo.grid import Grid
from maxent_sdm.reporting.drawing.chart import Chart, draw_chart
from maxent_sdm.reporting.drawing.maps import map_panel
from maxent_sdm.reporting.drawing.overlays import Points
from maxent_sdm.reporting.drawing.style import Classes
from maxent_sdm.reporting.surface import Surface
from tests.support.pages import svg_labels


def centre_of(colour, path):
    """Of the pixels of one colour, above the legend: from the left and from the top."""
    pixels = np.asarray(Image.open(path).convert("RGB"))[:-60]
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


def test_the_long_latitudes_of_a_small_area_are_not_cut_off(tmp_path):
    surface = Surface(np.zeros((4, 8)), Grid(8, 47.036, (0.002, 0.002), 8, 4))
    draw_chart(Chart([map_panel("Map", surface, None)]), tmp_path / "map")
    assert "47.034°N" in svg_labels((tmp_path / "map.svg").read_text(encoding="utf-8"))
    assert (np.asarray(Image.open(tmp_path / "map.png").convert("L"))[:, :3] == 255).all()
