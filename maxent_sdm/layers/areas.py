"""The true area of cells, on the WGS 84 ellipsoid, whatever the projection."""

import functools

import numpy as np

from maxent_sdm.data.arrays import Floats, Integers
from maxent_sdm.data.grid import Grid
from maxent_sdm.layers.crs import WGS84, transform_points

_EQUATOR_KM = 6378.137
_ECCENTRICITY = 0.0818191908426215
_CROSS_KM = 0.05
_NODES = 129  # a projection's distortion changes slowly, so it is measured on a lattice


def cell_areas_km2(grid: Grid, rows: Integers, columns: Integers) -> Floats:
    """A projected grid that does not state its coordinate system is taken to be equal-area, in metres."""
    if grid.geometry.km_per_unit is None:
        return _row_areas(grid)[rows]
    nominal = grid.cell_size[0] * grid.cell_size[1] * grid.geometry.km_per_unit**2
    if grid.crs is None:
        return np.full(len(rows), nominal)
    areas = _interpolated(grid, rows, columns)
    at_rim = np.flatnonzero(np.isnan(areas))  # beside a node that lies off the globe
    areas[at_rim] = _measured(grid, rows[at_rim], columns[at_rim])
    return np.nan_to_num(areas, nan=nominal)


@functools.lru_cache(maxsize=4)
def _row_areas(grid: Grid) -> Floats:
    edges = (grid.north - np.arange(grid.height + 1) * grid.cell_size[1]).clip(-90, 90)
    sine, e = np.sin(np.radians(edges)), _ECCENTRICITY
    from_equator = (1 - e**2) * (sine / (1 - (e * sine) ** 2) + np.arctanh(e * sine) / e) * _EQUATOR_KM**2 / 2
    return -np.diff(from_equator) * np.radians(grid.cell_size[0])


def _interpolated(grid: Grid, rows: Integers, columns: Integers) -> Floats:
    lattice = _log_lattice(grid)
    (row, down), (column, across) = _between_nodes(rows, grid.height), _between_nodes(columns, grid.width)
    upper = lattice[row, column] * (1 - across) + lattice[row, column + 1] * across
    lower = lattice[row + 1, column] * (1 - across) + lattice[row + 1, column + 1] * across
    return np.exp(upper * (1 - down) + lower * down)


def _between_nodes(cells: Integers, count: int) -> tuple[Integers, Floats]:
    position = cells * ((_node_count(count) - 1) / max(count - 1, 1))
    node = np.minimum(position.astype(np.intp), _node_count(count) - 2)
    return node, position - node


def _node_count(cells: int) -> int:
    return min(max(cells, 2), _NODES)


@functools.lru_cache(maxsize=4)
def _log_lattice(grid: Grid) -> Floats:
    along = [np.linspace(0, count - 1, _node_count(count)) for count in (grid.height, grid.width)]
    rows, columns = np.meshgrid(*along, indexing="ij")
    return np.log(_measured(grid, rows.ravel(), columns.ravel())).reshape(rows.shape)


def _measured(grid: Grid, rows: np.ndarray, columns: np.ndarray) -> Floats:
    """From the ground covered by a small cross at each cell's centre."""
    x, y = grid.centres(rows, columns)
    arm = _CROSS_KM / 2 / (grid.geometry.km_per_unit or 1)
    eastward = _in_space(grid, x + arm, y) - _in_space(grid, x - arm, y)
    northward = _in_space(grid, x, y + arm) - _in_space(grid, x, y - arm)
    areas = (
        np.linalg.norm(np.cross(eastward, northward), axis=1) * grid.cell_size[0] * grid.cell_size[1] / (2 * arm) ** 2
    )
    return np.where(areas > 0, areas, np.nan)


def _in_space(grid: Grid, x: Floats, y: Floats) -> Floats:
    """Kilometres from the Earth's centre, which have no seam at the poles or the antimeridian."""
    assert grid.crs is not None
    lon, lat = np.radians(transform_points(x, y, grid.crs, WGS84))
    radius = _EQUATOR_KM / np.sqrt(1 - (_ECCENTRICITY * np.sin(lat)) ** 2)
    ring = radius * np.cos(lat)
    return np.column_stack([ring * np.cos(lon), ring * np.sin(lon), radius * (1 - _ECCENTRICITY**2) * np.sin(lat)])
