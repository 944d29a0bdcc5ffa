"""Which cells lie within a distance of the records, or of a range. Distances are exact, between cell centres."""

from collections.abc import Sequence
from math import hypot
from typing import Any

import numpy as np

from maxent_sdm.arrays import Floats, Integers, Mask
from maxent_sdm.errors import InputError
from maxent_sdm.geo.distance import longitude_reach
from maxent_sdm.geo.grid import Grid, Window
from maxent_sdm.model.model import Model
from maxent_sdm.store.model_file import SITES_FILE
from maxent_sdm.store.models import StoredModel
from maxent_sdm.study.as_fitted import on_grid

_SQUARES = (16, 4, 1)  # cells on a side


class Surroundings:
    """The ground within `km` of some points, which are in the grid's coordinate system."""

    def __init__(self, grid: Grid, x: Floats, y: Floats, km: float) -> None:
        from scipy.spatial import KDTree

        self._grid, self._reach = grid, grid.geometry.chord(km) * (1 + 1e-9)
        self._tree: Any = KDTree(grid.geometry.points(x, y), balanced_tree=False)

    def among(self, cells: Mask, window: Window) -> Mask:
        """Which of a flattened window's `cells` lie on this ground.

        Whole squares of cells are settled by their middles, so that only those near the limit are measured one by one.
        """
        grid, near, unsettled = self._grid, np.zeros(len(cells), bool), np.flatnonzero(cells)
        diagonal = hypot(*grid.cell_size) * grid.geometry.most_km_per_unit
        for side in _SQUARES:
            rows, columns = window.cells(unsettled)
            squares, square_of = np.unique(rows // side * grid.width + columns // side, return_inverse=True)
            half = (side - 1) / 2
            middles = grid.centres(squares // grid.width * side + half, squares % grid.width * side + half)
            points, slack = grid.geometry.points(*middles), half * diagonal
            km = self._tree.query(points, distance_upper_bound=self._reach + slack)[0][square_of]
            near[unsettled[km <= self._reach - slack]] = True
            unsettled = unsettled[np.isfinite(km) & (km > self._reach - slack)]
        return near


def around(model: Model, x: Floats, y: Floats, grid: Grid, km: float) -> Surroundings | None:
    """Around some of a model's training sites. None if they cannot be placed on the grid."""
    if (placed := on_grid(model, x, y, grid)) is None:
        return None
    known = np.isfinite(placed[0])
    return Surroundings(grid, placed[0][known], placed[1][known], km)


def around_records(stored: StoredModel, grid: Grid, km: float) -> Surroundings:
    if (sites := stored.model.training_sites) is None:
        raise InputError(
            f"--near-records needs the places of the training records, and there is no {SITES_FILE} beside "
            f"{stored.path}. Copy that file too, or limit the range with --study-area instead."
        )
    if (found := around(stored.model, *sites.presences, grid, km)) is None:
        raise InputError(
            f"--near-records cannot place the records of {stored.path} on these layers: only one of the two is in "
            "degrees, and the other does not state its coordinate system. Give the layers a .prj file, or fit "
            "with --crs."
        )
    return found


def edge_cells(present: Mask, window: Window, grid: Grid) -> Integers:
    """The grid's numbers, row by row, for the cells of a range that lie beside another cell or the window's rim."""
    framed = np.pad(present.reshape(window.shape), 1)
    inner = framed[:-2, 1:-1] & framed[2:, 1:-1] & framed[1:-1, :-2] & framed[1:-1, 2:]
    rows, columns = window.cells(np.flatnonzero(present & ~inner.ravel()))
    return (rows * grid.width + columns).astype(np.min_scalar_type(-grid.width * grid.height - 1))


class RangeEdge:
    """A range's outermost cells. From outside, the nearest cell of the range is one of them, so they stand for it."""

    def __init__(self, grid: Grid, pieces: Sequence[Integers]) -> None:
        self._grid, self._numbers = grid, np.sort(np.concatenate(pieces or [np.empty(0, np.int64)]))

    def within(self, km: float, cells: Mask, window: Window) -> Mask:
        """Which of a flattened window's `cells`, all outside the range, lie within `km` of it."""
        if not km or not cells.any():
            return np.zeros(len(cells), bool)
        x, y = self._around(window, km)
        return Surroundings(self._grid, x, y, km).among(cells, window) if len(x) else np.zeros(len(cells), bool)

    def _around(self, window: Window, km: float) -> tuple[Floats, Floats]:
        """The part of the edge that may be that near, so that memory does not grow with a patchy range."""
        grid, units = self._grid, km / self._grid.geometry.least_km_per_unit
        rows = int(min(units / grid.cell_size[1], grid.height)) + 1
        band = np.clip([window.row - rows, window.row + window.height + rows], 0, grid.height) * grid.width
        first, last = np.searchsorted(self._numbers, band.astype(self._numbers.dtype))
        x, y = grid.centres(*np.divmod(self._numbers[first:last], grid.width))
        if grid.geometry.distortion:  # a map of the world has a seam
            return x, y
        west, south, east, north = grid.part(window).bounds
        across = x - (west + east) / 2
        if grid.geometry.geographic:
            across, units = (across + 180) % 360 - 180, longitude_reach(units, max(-south, north))
        near = np.abs(across) <= (east - west) / 2 + units
        return x[near], y[near]
