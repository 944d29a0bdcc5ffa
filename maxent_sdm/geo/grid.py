"""A north-up grid of cells, and which cell a point is in."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from maxent_sdm.arrays import Floats, Integers, Mask
from maxent_sdm.geo.distance import Geometry

WGS84 = "EPSG:4326"
_EDGE = 1e-6  # of a cell

Bounds = tuple[float, float, float, float]
"""West, south, east and north."""


class Window(NamedTuple):
    """A rectangle of cells."""

    row: int
    column: int
    height: int
    width: int

    @property
    def shape(self) -> tuple[int, int]:
        return self.height, self.width

    def overlap(self, other: "Window") -> "Window | None":
        row, column = max(self.row, other.row), max(self.column, other.column)
        height = min(self.row + self.height, other.row + other.height) - row
        width = min(self.column + self.width, other.column + other.width) - column
        return Window(row, column, height, width) if height > 0 and width > 0 else None

    def within(self, outer: "Window") -> tuple[slice, slice]:
        """Where these cells are in an array that holds `outer`."""
        row, column = self.row - outer.row, self.column - outer.column
        return slice(row, row + self.height), slice(column, column + self.width)

    def cells(self, positions: Integers) -> tuple[Integers, Integers]:
        """The grid's rows and columns for positions in the flattened window."""
        rows, columns = np.divmod(positions, self.width)
        return rows + self.row, columns + self.column


@dataclass(frozen=True)
class Grid:
    west: float
    north: float
    cell_size: tuple[float, float]
    """Width and height, both positive."""
    width: int
    height: int
    crs: str | None = None
    """As WKT."""
    crs_geometry: Geometry | None = None

    @property
    def bounds(self) -> Bounds:
        across, down = self.cell_size
        return self.west, self.north - self.height * down, self.west + self.width * across, self.north

    @property
    def geometry(self) -> Geometry:
        """Without a coordinate system: degrees if the grid fits on the globe, and otherwise metres."""
        if self.crs_geometry is not None:
            return self.crs_geometry
        west, south, east, north = self.bounds
        spare = min(max(self.cell_size), 2.5) * 1.01  # cells centred on a pole overhang it
        fits = max(-south, north) <= 90 + spare and max(-west, east, east - west) <= 360 + 2 * spare
        return Geometry() if fits else Geometry(0.001)

    @property
    def assumed_crs(self) -> str | None:
        """Degrees are taken as WGS 84 where no system is stated."""
        return self.crs or (WGS84 if self.geometry.geographic else None)

    @property
    def whole(self) -> Window:
        return Window(0, 0, self.height, self.width)

    @property
    def circles_globe(self) -> bool:
        """Whether the last column lies beside the first."""
        return self.geometry.geographic and abs(self.width - 360 / self.cell_size[0]) < 0.25

    def part(self, window: Window) -> "Grid":
        return replace(
            self,
            west=self.west + window.column * self.cell_size[0],
            north=self.north - window.row * self.cell_size[1],
            width=window.width,
            height=window.height,
            crs_geometry=self.geometry,
        )

    def cells_of(self, x: Floats, y: Floats) -> tuple[Integers, Integers, Mask]:
        """Rows, columns, and which points are on the grid. The others get row and column 0.

        A point on an edge belongs to the cell to its north and east. Longitudes may be -180 to 180 or 0 to 360.
        """
        x, y = np.asarray(x, np.float64), np.asarray(y, np.float64)
        across, down = self.cell_size
        with np.errstate(invalid="ignore", over="ignore"):
            east = x - self.west + _EDGE * across
            if self.geometry.geographic:
                east = np.where(np.abs(x) <= 360, east % 360, east)
            columns = np.floor(east / across)
            rows = np.ceil((self.north - y) / down - _EDGE) - 1
        inside = (columns >= 0) & (columns < self.width) & (rows >= 0) & (rows < self.height)
        return np.where(inside, rows, 0).astype(np.int64), np.where(inside, columns, 0).astype(np.int64), inside

    def centres(self, rows: Integers, columns: Integers) -> tuple[Floats, Floats]:
        across, down = self.cell_size
        return self.west + (np.asarray(columns) + 0.5) * across, self.north - (np.asarray(rows) + 0.5) * down
