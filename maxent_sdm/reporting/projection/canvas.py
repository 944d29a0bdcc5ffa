"""The part of the layers that a projection's page maps, and reading its GeoTIFFs there at the size of a picture."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
import shapely

from maxent_sdm.geo.grid import Grid, Window
from maxent_sdm.layers.cells import read_preview
from maxent_sdm.layers.stack import open_single
from maxent_sdm.reporting.drawing import style
from maxent_sdm.reporting.drawing.overlays import Outline
from maxent_sdm.reporting.surface import LARGE_SIDE, SMALL_SIDE, Surface, window_around

if TYPE_CHECKING:
    from maxent_sdm.layers.zones import Zones

_MOST_CELLS = 1_600_000  # in the maps of a page
_FEWEST_CELLS = 40  # along a side of a close-up
_MOST_ZONES, _MOST_TINY_ZONES, _MOST_ZONE_POINTS = 150, 50, 1200
_SMALLEST_ZONE = 1 / 170  # of the map's longer side


@dataclass(frozen=True)
class Canvas:
    grid: Grid
    """Of the GeoTIFFs."""
    window: Window
    side: int = SMALL_SIDE
    is_close_up: bool = False
    """Whether some cells with data are left out."""

    @classmethod
    def around(cls, maps: Sequence[Path], ranges: Iterable[Path] = ()) -> Self:
        """Close around the cells above zero in any of `ranges`, or without any, around the data of `maps`."""
        grid = open_single(maps[0], "A map").grid
        whole = _occupied(grid, (np.isfinite(read_preview(path, LARGE_SIDE)[0]) for path in maps)) or grid.whole
        part = _occupied(grid, (read_preview(path, LARGE_SIDE)[0] > 0 for path in ranges))
        close = part and _widened(part).overlap(whole)
        if close is None or close.height * close.width > 0.7 * whole.height * whole.width:
            return cls(grid, whole)
        return cls(grid, close, is_close_up=True)

    def holding(self, maps: int) -> Self:
        """The more maps a page has, the coarser they are drawn."""
        return replace(self, side=min(math.isqrt(_MOST_CELLS // max(maps, 1)), SMALL_SIDE))

    @property
    def is_coarse(self) -> bool:
        return max(self.window.shape) > self.side

    def read(self, path: Path) -> Surface:
        return Surface(*read_preview(path, self.side, self.window))

    def mean(self, paths: Sequence[Path]) -> Surface:
        """Where all of them have data."""
        first = self.read(paths[0])
        return Surface(sum((self.read(path).values for path in paths[1:]), first.values) / len(paths), first.grid)

    def around_cells(self, name: str, mask: Path | None) -> list[Outline]:
        """The edge of a mask on any grid of this coordinate system, if it shows."""
        area = Surface(*read_preview(mask, LARGE_SIDE)) if mask else None
        if area is None or area.grid.crs != self.grid.crs:
            return []
        outline, view = Outline.around(name, area), self.grid.part(self.window)
        return [outline] * any(view.cells_of(*ring.T)[2].any() for ring in outline.rings)

    def outlines(self, zones: "Zones | None") -> list[Outline]:
        """The largest zones, as many as a map can show. One too small to see is drawn as a small square."""
        if zones is None:
            return []
        row, column, height, width = self.window
        longest = max(height, width)
        near = zones.shapes[shapely.intersects(zones.shapes, shapely.box(column, row, column + width, row + height))]
        parts = shapely.get_parts(near)
        parts = parts[np.argsort(-shapely.area(parts), kind="stable")]
        drawn = parts[:_MOST_ZONES]
        corners, least = shapely.bounds(drawn), _SMALLEST_ZONE * longest
        tiny = (corners[:, 2:] - corners[:, :2]).max(axis=1, initial=0) < least
        drawn[tiny] = shapely.buffer(shapely.centroid(drawn[tiny]), least / 2, cap_style="square")
        drawn = drawn[np.cumsum(tiny) <= _MOST_TINY_ZONES]  # more would hide the map
        for steps in (700, 350, 175):
            rings = shapely.get_rings(shapely.simplify(drawn, longest / steps))
            if (fitting := np.cumsum(shapely.get_num_coordinates(rings)) <= _MOST_ZONE_POINTS).all():
                break
        fitting[:1] = True
        size, corner = np.array(self.grid.cell_size) * (1, -1), (self.grid.west, self.grid.north)
        lines = [shapely.get_coordinates(ring) * size + corner for ring in rings[fitting]]
        name = "Zones" if fitting.all() and len(drawn) == len(parts) else "The largest zones"
        return [Outline(name, lines, style.BLACK, width=0.8)] if lines else []


def _occupied(grid: Grid, masks: Iterable[np.ndarray]) -> Window | None:
    """The grid's cells under any of these masks, which are coarse copies of it."""
    anywhere = np.zeros((1, 1), bool)
    for mask in masks:
        anywhere = anywhere | mask
    if not anywhere.any():
        return None
    ends = []
    for axis, count in ((1, grid.height), (0, grid.width)):
        filled = np.asarray(anywhere.any(axis=axis))
        first, last = np.flatnonzero(filled)[[0, -1]]
        ends.append(np.array([first * count // len(filled), (last + 1) * count // len(filled) - 1]))
    return window_around(*ends).overlap(grid.whole)


def _widened(window: Window) -> Window:
    """With enough around it to tell where it is, and no narrower than half its length."""
    least = max(_FEWEST_CELLS, max(window.shape) // 2)
    height, width = (max(round(1.1 * length), least) for length in window.shape)
    row, column = window.row - (height - window.height) // 2, window.column - (width - window.width) // 2
    return Window(row, column, height, width)
