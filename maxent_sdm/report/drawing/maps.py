"""Maps with axes, a key, and records on top."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from maxent_sdm.data.arrays import Floats
from maxent_sdm.data.grid import Grid
from maxent_sdm.report.drawing import canvas
from maxent_sdm.report.drawing.chart import Panel
from maxent_sdm.report.drawing.colour_scales import Classes, Pixels, Ramp
from maxent_sdm.report.surface import Surface

WIDE = 400.0
_LEFT, _RIGHT, _TOP = 52.0, 16.0, 22.0
_KEY_ROW = 13.0
_MOST_NUMBERS = 20_000


@dataclass(frozen=True, eq=False)
class Points:
    name: str
    x: Floats
    y: Floats
    colour: str = "white"
    marker: str = "o"


def map_panel(
    title: str,
    surface: Surface,
    key: Ramp | Classes | None,
    *,
    points: Sequence[Points] = (),
    land: Surface | None = None,
    width: float = canvas.WIDTH,
) -> Panel:
    """Without a key the surface is plain grey, as `land` is beneath it."""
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
) -> Figure:
    grid, entries = surface.grid, [each.name for each in points] + list(key.names if isinstance(key, Classes) else ())
    key_columns = max(1, int(width // (32 + 5.2 * max(map(len, entries), default=0))))
    key_height = _KEY_ROW * math.ceil(len(entries) / key_columns) + 5 if entries else 0
    bottom = key_height + (40 if isinstance(key, Ramp) else 0) + (22 if grid.geometry.geographic else 36)
    across, up = _fitted(grid, width - _LEFT - _RIGHT)
    figure = canvas.new_figure(width, bottom + up + _TOP)
    left = _LEFT + (width - _LEFT - _RIGHT - across) / 2
    axes = canvas.axes_at(figure, left, bottom, across, up)
    axes.yaxis.set_label_coords(-39 / across, 0.5)
    centre = (_LEFT + width - _RIGHT) / 2 / width
    figure.text(centre, 1 - 14 / (bottom + up + _TOP), canvas.label(title, int(width / 6.8)), ha="center", size=10)
    if ground := (surface if key is None else land):
        _show(axes, Classes(("",), (canvas.LAND,)).pixels(ground.values * 0), ground.grid)
    if key is not None:
        _show(axes, key.pixels(surface.values), grid)
    handles = _plot_points(axes, grid, points)
    _label_axes(axes, grid, across, up)
    if isinstance(key, Ramp):
        colour_bar(figure, key, _LEFT + 12, key_height + 30, width - _LEFT - _RIGHT - 24)
    elif key is not None:
        handles += [Patch(facecolor=colour) for colour in key.colours]
    if entries:
        canvas.legend_below(figure, key_columns, handles, [f" {name}" for name in entries])  # "_" would hide one
    return figure


def _fitted(grid: Grid, room: float) -> tuple[float, float]:
    """The map's width and height, true to shape at its middle latitude."""
    west, south, east, north = grid.bounds
    shrink = max(math.cos(math.radians((south + north) / 2)), 0.2) if grid.geometry.geographic else 1
    shape = min(max((north - south) / ((east - west) * shrink), 0.08), 12)
    up = min(room * shape, room * 1.05)
    return up / shape, up


def _show(axes: Axes, pixels: Pixels, grid: Grid) -> None:
    west, south, east, north = grid.bounds
    axes.imshow(pixels, extent=(west, east, south, north), interpolation="none", aspect="auto")


def _plot_points(axes: Axes, grid: Grid, groups: Sequence[Points]) -> list[object]:
    size = float(np.clip(30 / math.sqrt(sum(len(each.x) for each in groups) or 1), 2.2, 4.5))
    middle, handles = (grid.bounds[0] + grid.bounds[2]) / 2, list[object]()
    for each in groups:
        x = (each.x - middle + 180) % 360 - 180 + middle if grid.geometry.geographic else each.x
        edge = "black" if each.colour == "white" else each.colour
        handles += axes.plot(x, each.y, ls="", marker=each.marker, ms=size, mfc=each.colour, mec=edge, mew=0.45)
    return handles


def _label_axes(axes: Axes, grid: Grid, across: float, up: float) -> None:
    west, south, east, north = grid.bounds
    unit = grid.geometry.km_per_unit or 1.0
    xs = canvas.round_ticks(west * unit, east * unit, max(1, min(5, int(across / 55))))[: 1 if across < 70 else None]
    ys = canvas.round_ticks(south * unit, north * unit, max(1, min(5, int(up / 35))))
    if grid.geometry.geographic:
        axes.set_xticks(xs, [_degrees((x + 180) % 360 - 180, "WE") for x in xs])
        axes.set_yticks(ys, [_degrees(y, "SN") for y in ys])
    else:
        axes.set_xticks([x / unit for x in xs], map(canvas.tick_label, xs))
        axes.set_yticks([y / unit for y in ys], map(canvas.tick_label, ys))
        axes.set(xlabel="Easting (km)", ylabel="Northing (km)")
    axes.set(xlim=(west, east), ylim=(south, north))
    axes.spines[:].set_visible(True)


def _degrees(value: float, sides: str) -> str:
    size = round(abs(value), 6)
    return f"{size:.8g}°{'' if size in (0, 180) else sides[value > 0]}"


def colour_bar(figure: Figure, ramp: Ramp, left: float, bottom: float, width: float) -> None:
    axes = canvas.axes_at(figure, left, bottom, width, 7)
    axes.imshow(ramp.gradient[None], extent=(0, 1, 0, 1), interpolation="none", aspect="auto")
    ticks = ramp.ticks
    axes.set_xticks(ramp.position(np.array(list(ticks))), ticks.values())
    axes.yaxis.set_visible(False)
    axes.spines[:].set_visible(False)
    axes.xaxis.set_label_coords(0.5, -18 / 7)
    axes.set_xlabel(ramp.label)
