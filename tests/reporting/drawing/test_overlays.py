"""What is drawn over a map must be true to its place and its scale."""

import numpy as np
import pytest

from maxent_sdm.geo.distance import Geometry
from maxent_sdm.geo.grid import Grid
from maxent_sdm.reporting.drawing.overlays import Hatching, Outline, draw_scale_bar
from maxent_sdm.reporting.drawing.sheet import Box, Plot, Sheet
from maxent_sdm.reporting.surface import Surface


class Recording(Sheet):
    def __init__(self):
        super().__init__(400, 400)
        self.lines, self.texts = [], []

    def line(self, x, y, pen):
        self.lines.append(np.column_stack([x, y]))

    def text(self, x, y, text, *_, **__):
        self.texts.append(text)


def plot_of(grid):
    west, south, east, north = grid.bounds
    return Plot(Recording(), Box(0, 0, 400, 400), (west, east), (south, north))


def north_east_quarter():
    values = np.zeros((40, 40))
    values[:20, 20:] = 1
    return Surface(values, Grid(0, 40, (1, 1), 40, 40))


def test_hatching_fills_its_area_and_no_other():
    area = north_east_quarter()
    plot = plot_of(area.grid)
    Hatching("Extrapolated", area).draw(plot)
    ends = plot.sheet.lines[-1]
    assert np.nanmin(ends, axis=0) == pytest.approx([200, 200], abs=1)
    assert np.nanmax(ends, axis=0) == pytest.approx([400, 400], abs=1)


def test_an_outline_follows_the_edges_of_its_cells():
    (ring,) = Outline.around("Training area", north_east_quarter()).rings
    assert ring.min(axis=0).tolist() == [20, 20] and ring.max(axis=0).tolist() == [40, 40]


@pytest.mark.parametrize(
    ("grid", "label", "share"),
    [
        # Twenty degrees of longitude at 60°N are 1,112 km.
        (Grid(0, 70, (1, 1), 20, 20), "200 km at 60°N", 200 / 1112),
        (Grid(0, 4000, (100, 100), 40, 40, None, Geometry(0.001)), "1 km", 1 / 4),
        # Mercator doubles distances at 60°N, so these 1,000 km are 500 on the ground.
        (Grid(0, 8_899_738, (1e5, 1e5), 10, 10, "EPSG:3857", Geometry(0.001)), "100 km", 100 / 500),
    ],
)
def test_the_scale_bar_is_as_long_as_it_says(grid, label, share):
    plot = plot_of(grid)
    draw_scale_bar(plot, Surface(np.zeros((grid.height, grid.width)), grid))
    assert plot.sheet.texts == [label]
    assert np.ptp(plot.sheet.lines[-1][:, 0]) / 400 == pytest.approx(share, rel=0.005)
