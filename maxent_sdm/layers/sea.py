"""Open sea, which is no part of a land species' background or range, on layers that have values there."""

import numpy as np

from maxent_sdm.arrays import Floats, Mask
from maxent_sdm.geo import borders
from maxent_sdm.geo.distance import KM_PER_DEGREE
from maxent_sdm.geo.grid import WGS84, Grid
from maxent_sdm.layers.cells import Points, values_at
from maxent_sdm.layers.crs import transform_points
from maxent_sdm.layers.stack import LayerStack
from maxent_sdm.layers.study_area import StudyArea

_FINEST_KM = 2.5  # the coastlines know nothing smaller
_INSHORE_KM = 20  # from a point that is offshore, no land is this near
_LATTICE, _CELLS_READ = 48, 20
_NEARLY_ALL = 0.9


class Land(StudyArea):
    """The cells of a grid that hold any land, however little, or one of the `records`."""

    def __init__(self, grid: Grid, records: Points | None = None) -> None:
        self._grid = grid
        rows, columns, inside = grid.cells_of(*(records or (np.empty(0), np.empty(0))))
        self._recorded = np.unique((rows * grid.width + columns)[inside])

    def contains(self, x: Floats, y: Floats) -> Mask:
        """A point off the grid is not judged, and counts as inside."""
        grid = self._grid
        rows, columns, on_grid = grid.cells_of(x, y)
        inside = ~on_grid | np.isin(rows * grid.width + columns, self._recorded)
        inside[~inside] = self._touches_land(*grid.centres(rows[~inside], columns[~inside]))
        return inside

    def _touches_land(self, x: Floats, y: Floats) -> Mask:
        """A cell whose centre is at sea near a coast is searched by quarters, and those by theirs."""
        km_per_unit = self._grid.geometry.km_per_unit or KM_PER_DEGREE
        size = np.maximum(self._grid.cell_size, 1.5 * _FINEST_KM / km_per_unit)
        found, cell = np.zeros(len(x), bool), np.arange(len(x))
        while True:
            zones = _zones_at(self._grid, x, y)
            found[cell[zones >= borders.SHORE]] = True
            if size.max() * km_per_unit <= _FINEST_KM:
                return found
            unsettled = ~found[cell]
            if np.hypot(*size) / 2 * km_per_unit < _INSHORE_KM:
                unsettled &= zones == borders.INSHORE
            size = size / 2
            x = np.add.outer(x[unsettled], size[0] * np.array([-0.5, 0.5, -0.5, 0.5])).ravel()
            y = np.add.outer(y[unsettled], size[1] * np.array([-0.5, -0.5, 0.5, 0.5])).ravel()
            cell = np.repeat(cell[unsettled], 4)


def _zones_at(grid: Grid, x: Floats, y: Floats) -> np.ndarray:
    if not grid.geometry.geographic:
        x, y = transform_points(x, y, str(grid.crs), WGS84)
    return borders.zones(x, y)


def has_values_at_sea(stack: LayerStack) -> bool:
    """Whether the layers cover the sea as they do the land. It reads a few cells.

    Layers of the land alone do not, though they may cover an island that the coastlines lack, or the shelf that a
    past period laid dry. Nor do layers of the sea alone.
    """
    grid = stack.grid
    if grid.assumed_crs is None:
        return False
    along = (np.unique(np.linspace(0, count - 1, _LATTICE).astype(int)) for count in (grid.height, grid.width))
    x, y = grid.centres(*(cells.ravel() for cells in np.meshgrid(*along)))
    zones = _zones_at(grid, x, y)
    on_land, at_sea = zones == zones.max(), zones == zones.min()
    if zones.max() < borders.SHORE or zones.min() >= borders.SHORE:
        return False
    share_at_sea = _share_with_data(stack, x[at_sea], y[at_sea])
    if share_at_sea == 0 or Land(grid).contains(x[at_sea][:_CELLS_READ], y[at_sea][:_CELLS_READ]).all():
        return False
    return 0 < _NEARLY_ALL * _share_with_data(stack, x[on_land], y[on_land]) <= share_at_sea


def _share_with_data(stack: LayerStack, x: Floats, y: Floats) -> float:
    chosen = np.unique(np.linspace(0, len(x) - 1, _CELLS_READ).astype(int))
    x, y = x[chosen], y[chosen]
    for names in (stack.names[:1], stack.names[1:]):  # the first layer usually settles it
        if len(x) and names:
            complete = np.isfinite(list(values_at(stack.using(names), x, y, jobs=1).values())).all(axis=0)
            x, y = x[complete], y[complete]
    return len(x) / len(chosen)


def open_land(stack: LayerStack, records: Points | None = None) -> Land | None:
    """What limits a land species on these layers. None if they are blank at sea already, or show no sea."""
    return Land(stack.grid, records) if has_values_at_sea(stack) else None
