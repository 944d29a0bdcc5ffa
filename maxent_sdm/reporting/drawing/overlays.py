"""What is drawn over a map's values: records, outlines, hatching and the scale bar."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from contourpy import contour_generator

from maxent_sdm.arrays import Floats
from maxent_sdm.geo.distance import EARTH_RADIUS_KM, Geometry
from maxent_sdm.geo.grid import WGS84, Grid
from maxent_sdm.reporting.drawing import style
from maxent_sdm.reporting.drawing.fonts import text_width
from maxent_sdm.reporting.drawing.marks import Box
from maxent_sdm.reporting.drawing.sheet import Pen, Plot
from maxent_sdm.reporting.surface import Surface

_HATCH_SPACING = 5.0
_HATCH_STEPS, _MOST_STROKES = (0.5, 1, 2, 4, 8), 400
_FINEST_BEND, _SHORTEST_LINE = 0.35, 1.2  # in points


@dataclass(frozen=True, eq=False)
class Points:
    name: str
    x: Floats
    y: Floats
    colour: str = "white"
    marker: str = "o"
    outlined: bool = True
    size: float | None = None
    """The largest diameter, in points."""

    def pen(self, size: float) -> Pen:
        edge, size = style.BLACK if self.outlined else self.colour, min(size, self.size or size)
        return {
            "ls": "",
            "marker": self.marker,
            "ms": size,
            "mfc": self.colour,
            "mec": edge,
            "mew": min(size / 6, 0.45),
        }

    def draw(self, plot: Plot, grid: Grid, size: float) -> None:
        west, south, east, north = grid.bounds
        x = (self.x - west) % 360 + west if grid.geometry.geographic else self.x
        inside = (west <= x) & (x <= east) & (south <= self.y) & (self.y <= north)
        plot.line(x[inside], self.y[inside], self.pen(size))


@dataclass(frozen=True, eq=False)
class Outline:
    """The edge of an area, such as the training area or a set of reserves."""

    name: str
    rings: Sequence[Floats]
    """In the map's coordinates, with a row of x and y for each point."""
    colour: str = style.RED
    dashes: str = "-"
    width: float = 1.0

    @classmethod
    def around(cls, name: str, area: Surface, colour: str = style.RED, dashes: str = "-") -> Self:
        """Around the cells whose value is above zero."""
        inside = np.pad(area.values > 0, 1).astype(float)
        x, y = area.grid.centres(np.arange(-1, area.grid.height + 1), np.arange(-1, area.grid.width + 1))
        return cls(name, [np.asarray(ring) for ring in contour_generator(x, y, inside).lines(0.5)], colour, dashes)

    @classmethod
    def of_grid(cls, name: str, grid: Grid) -> Self:
        """Around another map."""
        west, south, east, north = grid.bounds
        corners = np.array([(west, south), (east, south), (east, north), (west, north), (west, south)])
        return cls(name, [corners], style.BLACK)

    @property
    def pen(self) -> Pen:
        return {"color": self.colour, "ls": self.dashes, "lw": self.width}

    def draw(self, plot: Plot, grid: Grid) -> None:
        from maxent_sdm.layers.basemap import thinned

        shifts = (-360, 0, 360) if grid.geometry.geographic else (0,)
        rings = thinned((ring + np.array([shift, 0]) for ring in self.rings for shift in shifts), grid.bounds)
        # A white edge makes it show on dark ground, and in grey.
        draw_lines(plot, rings, {"color": "white", "lw": self.width + 0.9})
        draw_lines(plot, rings, self.pen)


@dataclass(frozen=True, eq=False)
class Hatching:
    """Diagonal lines over the cells whose value is above zero, such as those outside the training conditions."""

    name: str
    area: Surface
    """On any grid in the map's coordinates."""

    @property
    def pen(self) -> Pen:
        return {"ls": "", "marker": style.HATCHED, "ms": 7, "mec": style.BLACK, "mfc": "none", "mew": 0.5}

    def draw(self, plot: Plot) -> None:
        """Each diagonal of the map is followed in small steps, and inked where it crosses the area."""
        (west, east), (south, north), box = plot.x_range, plot.y_range, plot.box
        for length in _HATCH_STEPS:  # longer steps for a speckled area, whose strokes would swell the page
            up = np.arange(0, box.height, length)
            across = np.arange(-box.height, box.width, _HATCH_SPACING)[:, None] + up
            x, y = west + across / box.width * (east - west), south + up / box.height * (north - south)
            x, y = np.broadcast_arrays(x, y)
            rows, columns, on_grid = self.area.grid.cells_of(x, y)
            inked = on_grid & (self.area.values[rows, columns] > 0) & (across >= 0) & (across <= box.width)
            line, step = np.nonzero(np.diff(inked, prepend=False, append=False))
            if len(line) <= 2 * _MOST_STROKES:
                break
        ends = (line[::2], step[::2]), (line[1::2], step[1::2] - 1)
        for pen in ({"color": "white", "lw": 1.0, "alpha": 0.55}, {"color": style.BLACK, "lw": 0.35}):
            plot.strokes((x[ends[0]], x[ends[1]]), (y[ends[0]], y[ends[1]]), pen)


def draw_lines(plot: Plot, lines: Iterable[Floats], pen: Pen) -> None:
    """As one mark, and no finer than the eye can follow, which keeps a page of maps small."""
    import shapely

    if not (lines := [line for line in lines if len(line) > 1]):
        return
    x, y = np.concatenate(lines).T
    owners = np.repeat(np.arange(len(lines)), [len(line) for line in lines])
    shapes = np.asarray(shapely.linestrings(plot.across(x), plot.up(y), indices=owners))
    shapes = shapely.simplify(shapes[shapely.length(shapes) > _SHORTEST_LINE], _FINEST_BEND, preserve_topology=False)
    points, owners = shapely.get_coordinates(shapes, return_index=True)
    x, y = np.insert(points.round(1), np.flatnonzero(np.diff(owners)) + 1, np.nan, axis=0).T
    plot.sheet.line(x, y, pen)


def draw_scale_bar(plot: Plot, surface: Surface) -> None:
    """In the lower corner that hides fewer values. It is true at the middle of the map, and says so if that matters."""
    grid, box = surface.grid, plot.box
    km_across = _km_across(grid)
    if not km_across > 0 or box.width < 60 or box.height < 30:
        return
    power = 10.0 ** math.floor(math.log10(km_across / 4))
    km = max(step * power for step in (1, 2, 5) if step * power <= km_across / 4 * 1.001)
    text = (f"{km:,.0f} km" if km >= 1 else f"{km * 1000:g} m") + _true_where(grid)
    length = km / km_across * box.width
    room = max(length, text_width(text, 7.5)) + 8
    corners = np.isfinite(surface.values[-max(grid.height // 8, 1) :])
    third = max(grid.width // 3, 1)
    on_right = corners[:, -third:].sum() < corners[:, :third].sum()
    left, bottom = box.left + (box.width - room - 3 if on_right else 3), box.bottom + 3
    plot.sheet.veil(Box(left, bottom, room, 19))
    start, end = left + (room - length) / 2, left + (room + length) / 2
    plot.sheet.line([start, start, end, end], np.array([6.5, 4, 4, 6.5]) + bottom, {"color": style.BLACK, "lw": 0.9})
    plot.sheet.text(left + room / 2, bottom + 10, text, size=7.5)


def _km_across(grid: Grid) -> float:
    """The map's width at the scale of its centre, which on some projections is far from the nominal one."""
    west, south, east, north = grid.bounds
    middle, unit = (south + north) / 2, grid.geometry.km_per_unit
    if unit is None:
        return math.radians(east - west) * math.cos(math.radians(middle)) * EARTH_RADIUS_KM
    if grid.crs is None:
        return (east - west) * unit
    from maxent_sdm.layers.crs import transform_points

    x = (west + east) / 2 + np.array([0, (east - west) / 1000])
    ends = Geometry().points(*transform_points(x, np.full(2, middle), grid.crs, WGS84))
    return 1000 * math.dist(*ends)


def _true_where(grid: Grid) -> str:
    """Nothing, unless the scale changes by over a tenth across the map."""
    west, south, east, north = grid.bounds
    if unit := grid.geometry.km_per_unit:
        return " at centre" if max(east - west, north - south) * unit > 2000 else ""
    middle = (south + north) / 2
    scales = np.cos(np.radians([south, north])) / math.cos(math.radians(middle))
    return f" at {style.degrees(round(middle), 'SN')}" if np.abs(scales - 1).max() > 0.1 else ""
