"""Values on a small grid, ready to be drawn as a map."""

import math
from dataclasses import dataclass, replace

import numpy as np

from maxent_sdm.arrays import Floats, Integers
from maxent_sdm.geo.distance import Geometry
from maxent_sdm.geo.grid import Grid, Window

LARGE_SIDE = 720
SMALL_SIDE = 360
"""The most cells along a side of the main map and of the others. They bound the size of a page."""

_POINTS_PER_CELL = 2.5
_MARGIN = 0.03


@dataclass(frozen=True, eq=False)
class Surface:
    values: Floats
    """Rows from north to south, with NaN where there is no value."""
    grid: Grid

    def reduced(self, side: int) -> "Surface":
        """Evenly spaced cells, at most `side` each way."""
        if max(self.values.shape) <= side:
            return self
        rows, columns, grid = lattice(self.grid, side)
        return Surface(self.values[np.ix_(rows, columns)], grid)

    def resized(self, shape: tuple[int, ...]) -> Floats:
        """The nearest values, on so many rows and columns over the same extent."""
        rows, columns = (evenly_spaced(new, old) for new, old in zip(shape, self.values.shape, strict=True))
        return self.values[rows].take(columns, axis=1)

    @property
    def data_window(self) -> Window:
        """The cells that have values, with a margin."""
        filled = np.isfinite(self.values)
        if not filled.any():
            return self.grid.whole
        rows, columns = (np.flatnonzero(filled.any(axis=axis)) for axis in (1, 0))
        return window_around(rows, columns).overlap(self.grid.whole) or self.grid.whole

    def part(self, window: Window) -> "Surface":
        return Surface(self.values[window.within(self.grid.whole)], self.grid.part(window))


def window_around(rows: Integers, columns: Integers) -> Window:
    """With a margin, which may overhang the grid."""
    height, width = int(np.ptp(rows)) + 1, int(np.ptp(columns)) + 1
    margin = math.ceil(_MARGIN * max(height, width))
    return Window(int(rows.min()) - margin, int(columns.min()) - margin, height + 2 * margin, width + 2 * margin)


def evenly_spaced(count: int, among: int) -> Integers:
    """The positions at the middles of `count` equal parts."""
    return ((np.arange(count) + 0.5) * among / count).astype(np.int64)


def lattice(grid: Grid, side: int) -> tuple[Integers, Integers, Grid]:
    """Evenly spaced rows and columns, at most `side` of each, and the coarser grid that they stand for."""
    step = max(max(grid.width, grid.height) / side, 1)
    height, width = (min(math.ceil(count / step), side) for count in (grid.height, grid.width))
    rows, columns = evenly_spaced(height, grid.height), evenly_spaced(width, grid.width)
    size = grid.cell_size[0] * grid.width / width, grid.cell_size[1] * grid.height / height
    return rows, columns, replace(grid, cell_size=size, width=width, height=height, crs_geometry=grid.geometry)


def unbroken(longitudes: Floats) -> Floats:
    """The longitudes, running past 180° where that keeps a region in one piece."""
    usual, pacific = (longitudes + 180) % 360 - 180, longitudes % 360
    return pacific if np.ptp(pacific) < np.ptp(usual) - 30 else usual


def grid_for_points(x: Floats, y: Floats, geometry: Geometry, crs: str | None = None) -> Grid | None:
    """A grid fine enough to show the points and coarse enough for them to fill it. None if they make no map."""
    placed = np.isfinite(x) & np.isfinite(y)
    x, y = x[placed], y[placed]
    if not len(x) or np.array_equal(x, y):  # some programs write row numbers as coordinates
        return None
    x = unbroken(x) if geometry.geographic else x
    across, down = float(np.ptp(x)), float(np.ptp(y))
    if not max(across, down):
        return None
    size = max(math.sqrt(across * down * _POINTS_PER_CELL / len(x)), max(across, down) / (SMALL_SIDE - 4))
    size = min(size, max(across, down) / 40)
    width, height = int(across / size) + 3, int(down / size) + 3
    return Grid(float(x.min()) - 1.25 * size, float(y.max()) + 1.25 * size, (size, size), width, height, crs, geometry)


def counts_on(grid: Grid, x: Floats, y: Floats, weights: Floats | None = None) -> Floats:
    rows, columns, inside = grid.cells_of(x, y)
    cells = (rows * grid.width + columns)[inside]
    totals = np.bincount(cells, None if weights is None else weights[inside], grid.height * grid.width)
    return totals.reshape(grid.height, grid.width).astype(np.float64)


def means_on(grid: Grid, x: Floats, y: Floats, values: Floats) -> Surface:
    """Each cell's mean over the points in it."""
    with np.errstate(invalid="ignore"):
        return Surface(counts_on(grid, x, y, values) / counts_on(grid, x, y), grid)


def density_on(grid: Grid, x: Floats, y: Floats, side: int = 100) -> Surface:
    """How many points fall in each cell of a coarse grid; NaN for none."""
    coarse = lattice(grid, side)[2]
    counts = counts_on(coarse, x, y)
    return Surface(np.where(counts > 0, counts, np.nan), coarse)
