"""Maps with axes, a key, and records on top."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from maxent_sdm.data.arrays import Floats
from maxent_sdm.data.grid import Grid
from maxent_sdm.report.drawing import style
from maxent_sdm.report.drawing.chart import Panel
from maxent_sdm.report.drawing.sheet import Box, Legend, Pen, Plot, Sheet, swatch
from maxent_sdm.report.drawing.style import Classes, Ramp
from maxent_sdm.report.surface import Surface

WIDE = 400.0
_LEFT, _RIGHT, _TOP = 52.0, 16.0, 22.0
_MOST_NUMBERS = 20_000


@dataclass(frozen=True, eq=False)
class Points:
    name: str
    x: Floats
    y: Floats
    colour: str = "white"
    marker: str = "o"
    outlined: bool = True

    def pen(self, size: float) -> Pen:
        edge = style.BLACK if self.outlined else self.colour
        return {"ls": "", "marker": self.marker, "ms": size, "mfc": self.colour, "mec": edge, "mew": 0.45}


def map_panel(
    title: str,
    surface: Surface,
    key: Ramp | Classes | None,
    *,
    points: Sequence[Points] = (),
    land: Surface | None = None,
    width: float = style.WIDTH,
) -> Panel:
    """A map of a surface. Every map of every page is made here.

    Without a key the surface is plain grey, as is `land`, which lies beneath it on the same extent.
    """
    return Panel(f"Map: {title}", partial(_draw_map, title, surface, key, points, land, width))


def map_numbers(**surfaces: Surface) -> dict[str, Floats]:
    """The cells with a value, of surfaces that share a grid; evenly spaced ones when there are very many."""
    first = next(iter(surfaces.values()))
    step = math.ceil(math.sqrt(np.isfinite(first.values).sum() / _MOST_NUMBERS)) or 1
    rows, columns = (each * step for each in np.nonzero(np.isfinite(first.values[::step, ::step])))
    x, y = first.grid.centres(rows, columns)
    return {"x": x, "y": y} | {name: each.values[rows, columns] for name, each in surfaces.items()}


def _draw_map(
    title: str,
    surface: Surface,
    key: Ramp | Classes | None,
    points: Sequence[Points],
    land: Surface | None,
    width: float,
) -> Sheet:
    """From the bottom up: the ground, the values, what is drawn over them, the axes and the keys."""
    marker_size = float(np.clip(36 / math.sqrt(sum(len(each.x) for each in points) or 1), 2.4, 4.5))
    entries = [(each.name, each.pen(marker_size)) for each in points]
    if isinstance(key, Classes):
        entries += zip(key.names, map(swatch, key.colours), strict=True)
    legend = Legend(entries, width)
    plot = _blank_map(title, surface.grid, width, legend.height + (42 if isinstance(key, Ramp) else 0))
    sheet = plot.sheet
    if ground := (surface if key is None else land):
        sheet.image(Classes(("",), (style.LAND,)).pixels(ground.values * 0), plot.box)
    if key is not None:
        sheet.image(key.pixels(surface.values), plot.box)
    for each in points:
        _draw_points(plot, surface.grid, each, marker_size)
    _draw_axes(plot, surface.grid)
    if isinstance(key, Ramp):
        sheet.colour_bar(key, _LEFT + 12, legend.height, width - _LEFT - _RIGHT - 24)
    sheet.legend(legend)
    return sheet


def _blank_map(title: str, grid: Grid, width: float, keys_height: float) -> Plot:
    """A plot in the grid's coordinates, on a sheet with room for the keys below it."""
    room = width - _LEFT - _RIGHT
    across, up = _fitted(grid, room)
    bottom = keys_height + (22 if grid.geometry.geographic else 36)
    west, south, east, north = grid.bounds
    box = Box(_LEFT + (room - across) / 2, bottom, across, up)
    return Plot(Sheet(width, bottom + up + _TOP, title), box, (west, east), (south, north))


def _draw_points(plot: Plot, grid: Grid, points: Points, size: float) -> None:
    west, south, east, north = grid.bounds
    x = (points.x - west) % 360 + west if grid.geometry.geographic else points.x
    inside = (west <= x) & (x <= east) & (south <= points.y) & (points.y <= north)
    plot.line(x[inside], points.y[inside], points.pen(size))


def _fitted(grid: Grid, room: float) -> tuple[float, float]:
    """The map's width and height, true to shape at its middle latitude."""
    west, south, east, north = grid.bounds
    shrink = max(math.cos(math.radians((south + north) / 2)), 0.2) if grid.geometry.geographic else 1
    shape = min(max((north - south) / ((east - west) * shrink), 0.08), 12)
    up = min(room * shape, room * 1.05)
    return up / shape, up


def _draw_axes(plot: Plot, grid: Grid) -> None:
    plot.frame(closed=True)
    unit, (west, south, east, north) = grid.geometry.km_per_unit or 1.0, grid.bounds
    xs = style.round_ticks(west * unit, east * unit, max(1, min(5, int(plot.box.width / 50))))
    ys = style.round_ticks(south * unit, north * unit, max(1, min(5, int(plot.box.height / 35))))
    if plot.box.width < 80:
        xs = dict(list(xs.items())[:1])
    if grid.geometry.geographic:
        plot.x_axis({x: _degrees((x + 180) % 360 - 180, "WE") for x in xs})
        plot.y_axis({y: _degrees(y, "SN") for y in ys if abs(y) <= 90})
    else:
        plot.x_axis({x / unit: text for x, text in xs.items()}, "Easting (km)")
        plot.y_axis({y / unit: text for y, text in ys.items()}, "Northing (km)")


def _degrees(value: float, sides: str) -> str:
    size = round(abs(value), 6)
    return f"{size:.8g}°{'' if size in (0, 180) else sides[value > 0]}"
