"""The map of a species' flagged and dropped records."""

import math
from collections.abc import Sequence

import numpy as np

from maxent_sdm.arrays import Floats
from maxent_sdm.geo.distance import Geometry
from maxent_sdm.geo.grid import Grid
from maxent_sdm.records.account import KEPT
from maxent_sdm.records.overview import Group, Overview
from maxent_sdm.reporting.drawing import style
from maxent_sdm.reporting.drawing.chart import Chart
from maxent_sdm.reporting.drawing.maps import WIDE, map_panel
from maxent_sdm.reporting.drawing.overlays import Points
from maxent_sdm.reporting.surface import SMALL_SIDE, Surface, unbroken

_MARGIN = 0.06
_NARROWEST = 0.5
_MARKERS = "s^DvPX"
_CLOSE_UP_FROM = 3
"""How many times as wide as the used records all of them must spread for those to get a map of their own."""


def record_map(overview: Overview, on_earth: bool) -> Chart | None:
    """None if every record was used and none is flagged. Coasts are drawn if the records are known to be `on_earth`."""
    groups = overview.groups
    if all(group.reason == KEPT for group in groups):
        return None
    points = [_points(group, position) for position, group in enumerate(groups)]
    if len(overview.unflipped[0]):
        points.append(Points("Likely place of flipped", *overview.unflipped, "white", "*"))
    whole = ground_around(points, overview.geometry, on_earth)
    panels = [map_panel("Flagged and dropped records", whole, None, points=points, width=WIDE)]
    if groups[0].reason == KEPT:
        near = ground_around(points[:1], overview.geometry, on_earth)
        if near.grid.cell_size[0] * _CLOSE_UP_FROM < whole.grid.cell_size[0]:
            seen = [each for each in points if near.grid.cells_of(each.x, each.y)[2].any()]
            panels.append(map_panel("Around the used records", near, None, points=seen, width=WIDE))
    numbers = [
        {"row": row, "x": x, "y": y, "reason": group.reason, "used": group.kept}
        for group in groups
        for row, x, y in zip(group.rows.tolist(), group.x.tolist(), group.y.tolist(), strict=True)
    ]
    return Chart(panels, numbers)


def _points(group: Group, position: int) -> Points:
    if group.reason == KEPT:
        return Points("Used", group.x, group.y, style.GREY, outlined=False)
    colour, marker = style.COLOURS[(position - 1) % len(style.COLOURS)], _MARKERS[(position - 1) % len(_MARKERS)]
    return Points(f"{group.reason} ({'used' if group.kept else 'dropped'})", group.x, group.y, colour, marker)


def ground_around(points: Sequence[Points], geometry: Geometry, on_earth: bool) -> Surface:
    """The land around these points, or a blank where it is unknown."""
    x, y = np.concatenate([each.x for each in points]), np.concatenate([each.y for each in points])
    grid = _grid_around(x, y, geometry, on_earth)
    values = np.full((grid.height, grid.width), np.nan)
    if grid.crs is not None:
        from maxent_sdm.layers.basemap import basemap_of

        if basemap := basemap_of(grid):
            values = Surface(np.where(basemap.land, 1, np.nan), grid).resized(values.shape)
    return Surface(values, grid)


def _grid_around(x: Floats, y: Floats, geometry: Geometry, on_earth: bool) -> Grid:
    in_degrees = geometry.geographic
    x = unbroken(x) if in_degrees else x
    side = float(max(np.ptp(x), np.ptp(y))) or 1.0
    across, up = (max(float(np.ptp(each)), _NARROWEST * side) + 2 * _MARGIN * side for each in (x, y))
    west, north = float(x.min() + x.max() - across) / 2, float(y.min() + y.max() + up) / 2
    if in_degrees:
        west, across = west + max(across - 360, 0) / 2, min(across, 360)
        north, up = min(north, 90), min(north, 90) - max(north - up, -90)
    step = max(across, up) / (2 * SMALL_SIDE)
    width, height = math.ceil(across / step), math.ceil(up / step)
    crs = "EPSG:4326" if on_earth and in_degrees else None
    return Grid(west, north, (across / width, up / height), width, height, crs, geometry)
