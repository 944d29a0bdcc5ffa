"""Maps with coasts, axes, a scale bar and a key."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from maxent_sdm.arrays import Floats
from maxent_sdm.geo.grid import Grid
from maxent_sdm.reporting.drawing import style
from maxent_sdm.reporting.drawing.chart import Chart, Panel
from maxent_sdm.reporting.drawing.fonts import text_width
from maxent_sdm.reporting.drawing.marks import Box
from maxent_sdm.reporting.drawing.overlays import Hatching, Outline, Points, draw_lines, draw_scale_bar
from maxent_sdm.reporting.drawing.sheet import Legend, Pen, Plot, Sheet, swatch
from maxent_sdm.reporting.drawing.style import Classes, Ramp
from maxent_sdm.reporting.surface import Surface
from maxent_sdm.reporting.wording import name_parts

if TYPE_CHECKING:
    from maxent_sdm.layers.basemap import Basemap

WIDE, _NARROW = 372.0, 230.0
_LEFT, _RIGHT, _TOP = 40.0, 14.0, 22.0
_AXIS_NAME = 14.0
_MOST_NUMBERS = 20_000
_NOTABLE_GAPS = 0.02  # of the land


def map_panel(
    title: str,
    surface: Surface,
    key: Ramp | Classes | None,
    *,
    species: str = "",
    points: Sequence[Points] = (),
    outlines: Sequence[Outline] = (),
    hatching: Hatching | None = None,
    land: Surface | None = None,
    width: float = style.WIDTH,
    keyed: bool = True,
) -> Panel:
    """A map of a surface.

    The heading is the `species`, in italics if it is Latin, and then the title. Coasts are drawn if the grid has a
    coordinate system. Otherwise the grey ground under sparse values is `land`, or without a key the surface itself.
    """
    heading = [*name_parts(species), (f": {title}" if species and title else title, False)]
    drawing = _Map(heading, surface, key, points, outlines, hatching, surface if key is None else land, width)
    draw = drawing.draw if keyed else drawing.draw_without_key
    return Panel("Map: " + "".join(text for text, _ in heading), draw)


class Facet(NamedTuple):
    """One map of a series."""

    title: str
    surface: Surface
    hatching: Hatching | None = None


def map_series(
    name: str, facets: Sequence[Facet], key: Ramp | Classes, outlines: Sequence[Outline] = (), columns: int = 2
) -> Chart:
    """Maps of one quantity on one grid, which share a key. `name` is that of the quantity."""
    width = style.WIDTH if columns < 3 or len(facets) == 1 else _NARROW
    start = f"{name}: " if len(facets) == 1 else ""
    maps = [
        _Map([(start + title, False)], surface, key, (), outlines, hatching, None, width)
        for title, surface, hatching in facets
    ]
    shared = max(maps, key=lambda each: each.hatching is not None)
    draw = _Map.draw if len(maps) == 1 else _Map.draw_without_key
    return Chart(
        [Panel(f"{name}: {facet.title}", partial(draw, each)) for facet, each in zip(facets, maps, strict=True)],
        columns=columns,
        key=None if len(maps) == 1 else Panel(f"{name}: key", shared.draw_key),
    )


def map_numbers(**surfaces: Surface) -> dict[str, Floats]:
    """The cells with a value, of surfaces that share a grid; evenly spaced ones when there are very many."""
    first = next(iter(surfaces.values()))
    step = math.ceil(math.sqrt(np.isfinite(first.values).sum() / _MOST_NUMBERS)) or 1
    rows, columns = (each * step for each in np.nonzero(np.isfinite(first.values[::step, ::step])))
    x, y = first.grid.centres(rows, columns)
    return {"x": x, "y": y} | {name: each.values[rows, columns] for name, each in surfaces.items()}


@dataclass(frozen=True, eq=False)
class _Map:
    heading: Sequence[tuple[str, bool]]
    surface: Surface
    key: Ramp | Classes | None
    points: Sequence[Points]
    outlines: Sequence[Outline]
    hatching: Hatching | None
    ground: Surface | None
    width: float

    def draw(self) -> Sheet:
        legend, height = self._legend(self.width)
        plot = self._draw_map(height)
        return self._with_keys(plot.sheet, legend, plot.box.left + plot.box.width / 2)

    def draw_without_key(self) -> Sheet:
        return self._draw_map(0).sheet

    def draw_key(self) -> Sheet:
        legend, height = self._legend(style.WIDTH)
        return self._with_keys(Sheet(style.WIDTH, height + 2), legend, style.WIDTH / 2)

    def _legend(self, width: float) -> tuple[Legend, float]:
        """The legend, and its height with the colour bar."""
        legend = Legend(self._entries(_basemap(self.surface.grid)), width)
        return legend, legend.height + (42 if isinstance(self.key, Ramp) else 0)

    def _with_keys(self, sheet: Sheet, legend: Legend, centre: float) -> Sheet:
        if isinstance(self.key, Ramp):
            length = sheet.width - _LEFT - _RIGHT - 50
            sheet.colour_bar(self.key, centre - length / 2, legend.height, length)
        sheet.legend(legend)
        return sheet

    def _draw_map(self, keys_height: float) -> Plot:
        """From the bottom up: the sea, the ground, the values, what is drawn over them, and the axes."""
        grid, key, basemap = self.surface.grid, self.key, _basemap(self.surface.grid)
        plot = _blank_map(grid, self.width, keys_height)
        sheet = plot.sheet
        sheet.heading(self.heading, plot.box.left + plot.box.width / 2)
        if basemap:
            colours = (style.SEA, style.LAND if self.ground else "white")
            sheet.image(Classes(("", ""), colours).pixels(basemap.land.astype(float)), plot.box)
        elif self.ground:
            sheet.image(Classes(("",), (style.LAND,)).pixels(self.ground.values * 0), plot.box)
        if key is not None:
            sheet.image(key.pixels(self.surface.values), plot.box)
        self._draw_overlays(plot, basemap)
        _draw_axes(plot, grid)
        return plot

    def _draw_overlays(self, plot: Plot, basemap: Basemap | None) -> None:
        grid = self.surface.grid
        if self.hatching:
            self.hatching.draw(plot)
        if basemap:
            draw_lines(plot, basemap.borders, {"color": "#adadad", "lw": 0.45})
            draw_lines(plot, basemap.coasts, {"color": "#555555", "lw": 0.4})
        for outline in self.outlines:
            outline.draw(plot, grid)
        draw_scale_bar(plot, self.ground or self.surface)
        for each in self.points:
            each.draw(plot, grid, self._marker_size)

    @property
    def _marker_size(self) -> float:
        return float(np.clip(40 / math.sqrt(sum(len(each.x) for each in self.points) or 1), 2.6, 4.5))

    def _entries(self, basemap: Basemap | None) -> list[tuple[str, Pen]]:
        entries = [(each.name, each.pen(self._marker_size)) for each in self.points]
        if isinstance(self.key, Classes):
            entries += [(name, swatch(ink)) for name, ink in zip(self.key.names, self.key.colours, strict=True) if name]
        entries += [(each.name, each.pen) for each in (*self.outlines, self.hatching) if each]
        if basemap and not self.ground:
            empty = ~np.isfinite(self.surface.resized(basemap.land.shape))
            if (empty & ~basemap.land).any():
                entries.append(("Sea", swatch(style.SEA, outlined=True)))
            if empty[basemap.land].mean() > _NOTABLE_GAPS:
                entries.append(("Land with no data", swatch("white", outlined=True)))
        return entries


def _basemap(grid: Grid) -> Basemap | None:
    if grid.crs is None:  # without loading GDAL
        return None
    from maxent_sdm.layers.basemap import basemap_of

    return basemap_of(grid)


def _blank_map(grid: Grid, width: float, keys_height: float) -> Plot:
    """A plot in the grid's coordinates, on a sheet with room for the keys below it."""
    names = 0 if grid.geometry.geographic else _AXIS_NAME
    left = _LEFT + names
    usual_height = _fitted(grid, width - left - _RIGHT)[1]
    left = max(left, names + 7 + max(map(text_width, _y_ticks(grid, usual_height).values()), default=0))
    room = width - left - _RIGHT
    across, up = _fitted(grid, room)
    bottom = keys_height + names + 22
    west, south, east, north = grid.bounds
    box = Box(left + (room - across) / 2, bottom, across, up)
    return Plot(Sheet(width, bottom + up + _TOP), box, (west, east), (south, north))


def _fitted(grid: Grid, room: float) -> tuple[float, float]:
    """The map's width and height, true to shape at its middle latitude."""
    west, south, east, north = grid.bounds
    shrink = max(math.cos(math.radians((south + north) / 2)), 0.2) if grid.geometry.geographic else 1
    shape = min(max((north - south) / ((east - west) * shrink), 0.08), 12)
    up = min(room * shape, room * 1.05)
    return up / shape, up


def _draw_axes(plot: Plot, grid: Grid) -> None:
    plot.frame(closed=True)
    unit, (west, _, east, _) = grid.geometry.km_per_unit or 1.0, grid.bounds
    xs = style.round_ticks(west * unit, east * unit, max(1, min(5, int(plot.box.width / 50))))
    if plot.box.width < 80:
        xs = dict(list(xs.items())[:1])
    if grid.geometry.geographic:
        plot.x_axis({x: style.degrees((x + 180) % 360 - 180, "WE") for x in xs})
    else:
        plot.x_axis({x / unit: text for x, text in xs.items()}, "Easting (km)")
    plot.y_axis(_y_ticks(grid, plot.box.height), "" if grid.geometry.geographic else "Northing (km)")


def _y_ticks(grid: Grid, height: float) -> dict[float, str]:
    unit, (_, south, _, north) = grid.geometry.km_per_unit or 1.0, grid.bounds
    ticks = style.round_ticks(south * unit, north * unit, max(1, min(5, int(height / 35))))
    if grid.geometry.geographic:
        return {y: style.degrees(y, "SN") for y in ticks if abs(y) <= 90}
    return {y / unit: text for y, text in ticks.items()}
