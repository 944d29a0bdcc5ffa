"""The outlines of the world's countries, in longitude and latitude. `world/README.md` credits their source.

They are accurate to about 2 km. Lakes count as land, except the Caspian Sea. Nothing crosses the antimeridian.
"""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from maxent_sdm.arrays import Floats, Integers, Mask
from maxent_sdm.geo.distance import are_degrees
from maxent_sdm.geo.grid import Bounds

if TYPE_CHECKING:
    from shapely import MultiPolygon

WORLD = Path(__file__).with_name("world")
STEPS_PER_DEGREE = 1000
_MANY_POINTS, _CELL, _CELLS_ACROSS = 50_000, 0.25, 1441
UNDRAWN, COAST, BORDER = range(3)
"""The kinds of edge. Cuts at the antimeridian and the pole are not drawn, and a border is drawn from one side."""

OFFSHORE, INSHORE, SHORE, INLAND = range(4)
"""The zones of a world grid: sea beyond OFFSHORE_KM of land, nearer sea, cells that a coast runs through, and land."""
OFFSHORE_KM = 25
ZONE_CELLS_PER_DEGREE = 40

EVERYWHERE: Bounds = (-180, -90, 180, 90)


class _Outlines(NamedTuple):
    points: Floats
    edges: Integers
    """The kind of the edge from each point to the next."""
    offsets: tuple[Integers, Integers, Integers]
    """Where each ring starts among the points, each polygon among the rings, and each country among the polygons."""
    codes: list[str]


@cache
def _outlines() -> _Outlines:
    with np.load(WORLD / "borders.npz") as file:
        points = np.column_stack(file["steps"].cumsum(axis=1)) / STEPS_PER_DEGREE
        offsets = file["rings"], file["polygons"], file["countries"]
        return _Outlines(points, file["edges"], offsets, file["codes"].tolist())


def land(bounds: Bounds = EVERYWHERE) -> list[Floats]:
    """The closed rings of the countries that reach into `bounds`, uncut. Holes run clockwise, and the rest do not."""
    points, _, (starts, _, _), _ = _outlines()
    low, high = np.minimum.reduceat(points, starts[:-1]), np.maximum.reduceat(points, starts[:-1])
    return [points[starts[ring] : starts[ring + 1]] for ring in np.flatnonzero(_overlap(low, high, bounds))]


def lines(kind: int, bounds: Bounds = EVERYWHERE) -> list[Floats]:
    """The stretches of `COAST` or `BORDER` within `bounds`, each with a row of longitude and latitude per point."""
    points, edges = _outlines()[:2]
    low, high = np.minimum(points[:-1], points[1:]), np.maximum(points[:-1], points[1:])
    drawn = (edges[:-1] == kind) & _overlap(low, high, bounds)
    stretches = np.flatnonzero(np.diff(drawn, prepend=False, append=False)).reshape(-1, 2)
    return [points[start : end + 1] for start, end in stretches]


def _overlap(low: Floats, high: Floats, bounds: Bounds) -> Mask:
    west, south, east, north = bounds
    return (high[:, 0] >= west) & (high[:, 1] >= south) & (low[:, 0] <= east) & (low[:, 1] <= north)


@cache
def shapes() -> dict[str, MultiPolygon]:
    """Each country or territory, by its two-letter ISO code. Land that has no code is under ""."""
    import shapely

    outlines = _outlines()
    made = shapely.from_ragged_array(shapely.GeometryType.MULTIPOLYGON, outlines.points, outlines.offsets)
    shapely.prepare(made)
    return dict(zip(outlines.codes, made, strict=True))


def inside(shape: MultiPolygon, lon: Floats, lat: Floats) -> Mask:
    import shapely

    west, south, east, north = shape.bounds
    found = (lon >= west) & (lon <= east) & (lat >= south) & (lat <= north)
    x, y = lon[found], lat[found]
    found[found] = shapely.intersects_xy(shape, x, y) if len(x) < _MANY_POINTS else _inside_by_cell(shape, x, y)
    return found


def _inside_by_cell(shape: MultiPolygon, lon: Floats, lat: Floats) -> Mask:
    """One point answers for all the others in a cell that the outline does not touch."""
    import shapely

    def cells_of(x: Floats, y: Floats) -> Integers:
        return ((y + 90) / _CELL).astype(int) * _CELLS_ACROSS + ((x + 180) / _CELL).astype(int)

    cells, member = cells_of(lon, lat), np.full(_CELLS_ACROSS * (_CELLS_ACROSS // 2 + 1), -1, np.int32)
    member[cells] = np.arange(len(cells))
    x, y = shapely.get_coordinates(shapely.segmentize(shape.boundary, _CELL / 2)).T
    for touched in (cells_of(x, y), cells_of(x[1:], y[:-1]), cells_of(x[:-1], y[1:])):  # a step may cut a corner
        member[touched] = -1
    rows, asked = np.arange(len(cells)), member[cells]
    asked = np.where(asked < 0, rows, asked)
    found = asked == rows
    found[found] = shapely.intersects_xy(shape, lon[found], lat[found])
    return found[asked]


def zones(lon: Floats, lat: Floats) -> Integers:
    """Each point's zone, from OFFSHORE to INLAND. It needs neither the outlines nor a slow import.

    The arrays may have any shape, and longitudes may run from 0 to 360. What is no place on Earth is OFFSHORE.
    """
    ends, zone_of_run = _zone_runs()
    return zone_of_run[np.searchsorted(ends, zone_cells(lon, lat), "right")]


def zone_cells(lon: Floats, lat: Floats) -> Integers:
    """The cells of the grid of zones, numbered along its rows from the north-west."""
    across, down = 360 * ZONE_CELLS_PER_DEGREE, 180 * ZONE_CELLS_PER_DEGREE
    possible = are_degrees(lon, lat)
    rows = (np.where(possible, 90 - lat, 0) * ZONE_CELLS_PER_DEGREE).astype(np.int32)
    columns = (np.where(possible, lon + 540, 0) * ZONE_CELLS_PER_DEGREE).astype(np.int32)
    return np.minimum(rows, down - 1) * across + columns % across


@cache
def _zone_runs() -> tuple[Integers, Integers]:
    """Where each run of cells of one zone ends, and its zone."""
    with np.load(WORLD / "zones.npz") as file:
        return file["lengths"].cumsum(dtype=np.int32), file["zones"]


def on_land(lon: Floats, lat: Floats) -> Mask:
    """Which points lie on land, or within about 2 km of it."""
    return zones(lon, lat) >= SHORE


def wrapped(lon: Floats) -> Floats:
    """From -180 to 180."""
    return np.where(np.abs(lon) > 180, (lon + 180) % 360 - 180, lon)
