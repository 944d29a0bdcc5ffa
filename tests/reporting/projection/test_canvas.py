"""The part of the layers that a projection's page maps."""

import numpy as np
import shapely

from maxent_sdm.layers.zones import Zones
from maxent_sdm.reporting.projection.canvas import Canvas
from tests.support.projections import maps_of


def test_a_small_range_is_drawn_close_up_cell_by_cell(tmp_path):
    inside = np.zeros((900, 1500))
    inside[700:720, 100:130] = 1
    maps = maps_of(tmp_path, inside)
    canvas = Canvas.around([maps["suitability"]], [maps["range"]])
    assert canvas.is_close_up and not canvas.is_coarse and canvas.read(maps["range"]).values.sum() == 600
    assert Canvas.around([maps["suitability"]]).window.shape == inside.shape


def test_of_very_many_zones_the_largest_are_outlined_where_they_lie(tmp_path):
    canvas = Canvas.around([maps_of(tmp_path, np.ones((100, 100)))["suitability"]])
    x, y = np.random.default_rng(0).uniform(0, 100, (2, 10_000))
    shapes = np.append(shapely.box(x, y, x + 0.01, y + 0.01), shapely.box(10, 20, 30, 60))
    zones = Zones(files=(), names=(), km2=np.empty(0), shapes=shapes, owners=np.empty(0), bounds=shapely.bounds(shapes))
    (outline,) = canvas.outlines(zones)
    assert outline.name == "The largest zones" and sum(map(len, outline.rings)) <= 1200
    assert np.allclose(shapely.Polygon(outline.rings[0]).bounds, (-139.9, -30.6, -139.7, -30.2))
