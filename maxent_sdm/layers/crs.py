"""Coordinate systems: reading their names, moving points between them, and the true area of a grid's cells."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np
from rasterio._err import CPLE_NotSupportedError
from rasterio.crs import CRS
from rasterio.warp import transform

from maxent_sdm.arrays import Floats, Integers
from maxent_sdm.errors import InputError
from maxent_sdm.geo.distance import Geometry
from maxent_sdm.geo.grid import WGS84, Bounds, Grid
from maxent_sdm.layers.gdal import GDAL_ERRORS, gdal_settings

_POINTS_AT_ONCE = 2**16  # rasterio returns Python lists

_EQUATOR_KM = 6378.137
_ECCENTRICITY = 0.0818191908426215
_CROSS_KM = 0.05
_NODES = 129  # a projection's distortion changes slowly, so it is measured on a lattice
_SLIGHT = 0.01  # an error in distance or area that may be ignored
_SLIGHT_IF_EQUAL_AREA = 0.05  # at the rim of a continent, where what one direction gains the other loses


@functools.lru_cache(maxsize=64)
def parse_crs(text: str) -> CRS:
    """From WKT, a PROJ string, or a code such as EPSG:32633 or 32633."""
    text = WGS84 if text.replace(" ", "").upper() == "WGS84" else text.strip()
    address = text.startswith(("/vsi", "http", "ftp"))  # GDAL would fetch it
    try:
        with gdal_settings():
            crs = None if address else CRS.from_user_input(f"EPSG:{text}" if text.isdecimal() else text)
    except (*GDAL_ERRORS, ValueError):
        crs = None
    if crs is None or not (crs.is_geographic or crs.is_projected):
        raise InputError(
            f"'{text[:200]}' is not a known coordinate system. Give --crs a code such as EPSG:4326 (longitude and "
            "latitude) or EPSG:32633 (UTM zone 33 north)."
        )
    return crs


@functools.lru_cache(maxsize=64)
def geometry_of(crs: str, bounds: Bounds | None = None) -> Geometry:
    """With the `bounds` of the ground in question, its distances are the true ones. Without, they are the map's."""
    parsed = parse_crs(crs)
    if parsed.is_geographic:
        return Geometry()
    unit = parsed.linear_units_factor[1] / 1000
    if bounds is None:
        return Geometry(unit)
    x, y = (along.ravel() for along in np.meshgrid(np.linspace(*bounds[::2], 17), np.linspace(*bounds[1::2], 17)))
    crosses = np.stack(_crosses(crs, x, y), axis=2)
    placed = np.isfinite(crosses).all(axis=(1, 2))
    scales = np.linalg.svd(crosses[placed], compute_uv=False) / unit
    is_equal_area = np.abs(scales.prod(axis=1) - 1).max(initial=0) <= _SLIGHT
    if np.abs(scales - 1).max(initial=0) <= (_SLIGHT_IF_EQUAL_AREA if is_equal_area else _SLIGHT):
        return Geometry(unit)
    middle = float(x[placed].mean()), float(y[placed].mean())
    spare = 1.1 if placed.all() else 4  # a map of the whole world is most distorted at its rim, between the points
    return Geometry(unit, _Distortion(crs, middle, (float(scales.min() / spare), float(scales.max() * spare))))


@dataclass(frozen=True)
class _Distortion:
    crs: str
    middle: tuple[float, float]
    scales: tuple[float, float]

    def degrees(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        """A point off the globe, as in the corner of a world map, stands for the rim on its way to the middle."""
        lon, lat = transform_points(x, y, self.crs, WGS84)
        off = np.flatnonzero(np.isnan(lon) & np.isfinite(x + y))
        if len(off):
            outer = np.array([x[off], y[off]], float)
            inner = np.broadcast_to(np.array(self.middle)[:, None], outer.shape)
            for _ in range(16):
                between = (inner + outer) / 2
                is_off = np.isnan(transform_points(between[0], between[1], self.crs, WGS84)[0])
                inner, outer = np.where(is_off, inner, between), np.where(is_off, between, outer)
            lon[off], lat[off] = transform_points(inner[0], inner[1], self.crs, WGS84)
        return lon, lat


def fits_globe(bounds: Bounds) -> bool:
    """Whether the numbers can be degrees."""
    west, south, east, north = map(abs, bounds)
    return max(west, east) <= 361 and max(south, north) <= 91


def crs_name(crs: str | None) -> str:
    """A short name, for messages."""
    if crs is None:
        return "none stated"
    with gdal_settings():
        authority = parse_crs(crs).to_authority()
        return ":".join(authority) if authority else parse_crs(crs).to_proj4().replace(" +no_defs=True", "") or crs[:60]


def transform_points(x: Floats, y: Floats, from_crs: str, to_crs: str) -> tuple[Floats, Floats]:
    """Longitude or easting comes first in both. Points that are missing or cannot be transformed come back as NaN."""
    source, target = parse_crs(from_crs), parse_crs(to_crs)
    points = np.array([x, y], np.float64)
    if source == target:
        return points[0], points[1]
    usable = np.isfinite(points).all(axis=0)
    if source.is_geographic:
        usable &= (np.abs(points[0]) <= 540) & (np.abs(points[1]) <= 90)
    moved, positions = np.full_like(points, np.nan), np.flatnonzero(usable)
    with gdal_settings():
        for start in range(0, len(positions), _POINTS_AT_ONCE):
            part = positions[start : start + _POINTS_AT_ONCE]
            moved[:, part] = _transformed(points[:, part], source, target)
    moved[:, ~np.isfinite(moved).all(axis=0)] = np.nan
    return moved[0], moved[1]


def _transformed(points: Floats, source: CRS, target: CRS) -> Any:
    try:
        return np.array(transform(source, target, points[0], points[1]))
    except CPLE_NotSupportedError as error:
        raise InputError(
            f"Coordinates cannot be converted from {crs_name(source.to_wkt())} to {crs_name(target.to_wkt())}. "
            "Check --crs, and the coordinate system of the layers."
        ) from error
    except GDAL_ERRORS:  # one point outside a projection's domain fails them all
        if points.shape[1] == 1:
            return np.full((2, 1), np.nan)
        return np.hstack([_transformed(half, source, target) for half in np.array_split(points, 2, axis=1)])


def cell_areas_km2(grid: Grid, rows: Integers, columns: Integers) -> Floats:
    """On the WGS 84 ellipsoid, whatever the projection.

    A projected grid that does not state its coordinate system is taken to be equal-area, in metres.
    """
    if grid.geometry.km_per_unit is None:
        return _row_areas(grid)[rows]
    nominal = grid.cell_size[0] * grid.cell_size[1] * grid.geometry.km_per_unit**2
    if grid.crs is None:
        return np.full(len(rows), nominal)
    areas = _interpolated_areas(grid, rows, columns)
    at_rim = np.flatnonzero(np.isnan(areas))  # beside a node that lies off the globe
    areas[at_rim] = _measured_areas(grid, rows[at_rim], columns[at_rim])
    return np.nan_to_num(areas, nan=nominal)


def has_unequal_cells(grid: Grid) -> bool:
    """Whether cells differ in their true area, as they do in degrees or on Web Mercator."""
    if grid.geometry.geographic or grid.crs is None:
        return grid.geometry.geographic
    rows, columns = np.meshgrid(np.linspace(0, grid.height - 1, 17), np.linspace(0, grid.width - 1, 17))
    areas = _measured_areas(grid, rows.ravel(), columns.ravel())
    return bool(np.fmax.reduce(areas) > np.fmin.reduce(areas) * (1 + 2 * _SLIGHT))


@functools.lru_cache(maxsize=4)
def _row_areas(grid: Grid) -> Floats:
    edges = (grid.north - np.arange(grid.height + 1) * grid.cell_size[1]).clip(-90, 90)
    return -np.diff(area_from_equator(edges)) * np.radians(grid.cell_size[0])


def area_from_equator(latitude: Floats) -> Floats:
    """In km² for each radian of longitude, and negative to the south."""
    sine, e = np.sin(np.radians(latitude)), _ECCENTRICITY
    return (1 - e**2) * (sine / (1 - (e * sine) ** 2) + np.arctanh(e * sine) / e) * _EQUATOR_KM**2 / 2


def _interpolated_areas(grid: Grid, rows: Integers, columns: Integers) -> Floats:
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
    return np.log(_measured_areas(grid, rows.ravel(), columns.ravel())).reshape(rows.shape)


def _measured_areas(grid: Grid, rows: np.ndarray, columns: np.ndarray) -> Floats:
    assert grid.crs is not None
    across, up = _crosses(grid.crs, *grid.centres(rows, columns))
    areas = np.linalg.norm(np.cross(across, up), axis=1) * grid.cell_size[0] * grid.cell_size[1]
    return np.where(areas > 0, areas, np.nan)


def _crosses(crs: str, x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """At each point, where one unit of x and one of y lead on the ground, in km. A small cross measures it."""
    arm = _CROSS_KM / 2 / (geometry_of(crs).km_per_unit or 1)
    across = _in_space(crs, x + arm, y) - _in_space(crs, x - arm, y)
    up = _in_space(crs, x, y + arm) - _in_space(crs, x, y - arm)
    return across / (2 * arm), up / (2 * arm)


def _in_space(crs: str, x: Floats, y: Floats) -> Floats:
    """Kilometres from the Earth's centre, which have no seam at the poles or the antimeridian."""
    lon, lat = np.radians(transform_points(x, y, crs, WGS84))
    radius = _EQUATOR_KM / np.sqrt(1 - (_ECCENTRICITY * np.sin(lat)) ** 2)
    ring = radius * np.cos(lat)
    return np.column_stack([ring * np.cos(lon), ring * np.sin(lon), radius * (1 - _ECCENTRICITY**2) * np.sin(lat)])
