"""Polygons of any coordinate system laid over a grid: where they lie on it, their true areas, and which it misses."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import shapely
from rasterio.warp import transform_bounds

from maxent_sdm.arrays import Floats, Integers, Mask
from maxent_sdm.errors import InputError
from maxent_sdm.geo.grid import WGS84, Grid
from maxent_sdm.layers.crs import area_from_equator, fits_globe, geometry_of, parse_crs, transform_points
from maxent_sdm.layers.gdal import GDAL_ERRORS, gdal_settings
from maxent_sdm.layers.polygon_conversion import converted, in_short_edges, mended
from maxent_sdm.layers.polygons import Polygons
from maxent_sdm.notices import counted, listed, note, warn

_TURNS = (0, -360, 360)
_MOST_MISSED = 0.01  # of the area, as a country's islets are
_MARGIN = 0.02  # of a grid's extent, for the bends of its outline in another system


def located(polygons: Polygons, grid: Grid, role: str) -> Polygons:
    """With the grid's coordinate system, if they state none."""
    if polygons.crs and grid.assumed_crs is None and geometry_of(polygons.crs).geographic:
        raise InputError(
            f"The {role} {polygons.files[0]} is in degrees, but the layers are not, and do not state their coordinate "
            f"system. Give the layers a .prj file, or save the {role} in their system."
        )
    if polygons.crs is None and grid.geometry.geographic and not fits_globe(polygons.bounds):
        raise InputError(
            f"The layers are in degrees, but the {role} {polygons.files[0]} is not, and does not state its coordinate "
            "system. Set the system in your GIS, and save the polygons as a GeoPackage."
        )
    return replace(polygons, crs=polygons.crs or grid.assumed_crs)


def in_cell_units(shapes: np.ndarray, crs: str | None, grid: Grid, path: Path) -> tuple[np.ndarray, Integers]:
    """The shapes that touch the grid, in columns and rows from its north-west corner, and their positions in `shapes`.

    A shape that lies across the seam of a grid in degrees is there twice, once for each side.
    """
    owners, target = np.arange(len(shapes)), grid.assumed_crs
    if crs and target and parse_crs(crs) != parse_crs(target):
        shapes = _cut_to(shapes, _extent_in(crs, grid, target))
        owners = np.flatnonzero(shapely.area(shapes) > 0)
        shapes = converted(shapes[owners], crs, target, path)
    (west, south, east, north), bounds, size = grid.bounds, shapely.bounds(shapes), np.multiply(grid.cell_size, [1, -1])
    moved, positions = [], []
    for turn in _TURNS if grid.geometry.geographic else (0,):
        corner = np.array([west + turn, north])
        touch = ((bounds[:, :2] < [east + turn, north]) & (bounds[:, 2:] > [west + turn, south])).all(axis=1)
        moved.append(shapely.transform(shapes[touch], lambda xy, corner=corner: (xy - corner) / size))
        positions.append(owners[touch])
    return mended(np.concatenate(moved)), np.concatenate(positions)


def _extent_in(crs: str, grid: Grid, grid_crs: str) -> shapely.Geometry | None:
    """An area in `crs` that holds the grid; None if its corners are off the globe, as a world map's may be."""
    west, south, east, north = grid.bounds
    corners = transform_points(np.array([west, east] * 2), np.repeat([south, north], 2), grid_crs, crs)
    if np.isnan(corners).any() or (grid.geometry.geographic and east - west > 90):
        return None
    try:
        with gdal_settings():
            west, south, east, north = transform_bounds(
                parse_crs(grid_crs), parse_crs(crs), *grid.bounds, densify_pts=99
            )
    except GDAL_ERRORS:
        return None
    in_degrees = geometry_of(crs).geographic
    if in_degrees and east < west:
        east += 360
    spare = _MARGIN * max(east - west, north - south)
    turns = np.array(_TURNS if in_degrees else [0])
    boxes = (west - spare + turns, south - spare, east + spare + turns, north + spare)
    return shapely.union_all(shapely.box(*boxes)) if np.isfinite(spare) else None


def _cut_to(shapes: np.ndarray, extent: shapely.Geometry | None) -> np.ndarray:
    """A regional projection folds the far side of the world over its own region, so that is cut away first."""
    if extent is None:
        return shapes
    shapely.prepare(extent)
    shapes, crossing = shapes.copy(), ~shapely.covers(extent, shapes)
    shapes[crossing] = mended(shapely.intersection(shapes[crossing], extent))
    return shapes


def areas_km2(shapes: np.ndarray, crs: str | None) -> Floats:
    """On the WGS 84 ellipsoid. Without a coordinate system, the shapes are taken to be in metres."""
    if crs is None:
        return shapely.area(shapes) / 1e6
    middles = shapely.centroid(shapes)
    is_northern = transform_points(shapely.get_x(middles), shapely.get_y(middles), crs, WGS84)[1] >= 0
    areas = np.empty(len(shapes))
    for pole, these in ((1, is_northern), (-1, ~is_northern)):

        def around_pole(xy: Floats, pole: int = pole) -> Floats:
            """An equal-area map without a seam at the antimeridian."""
            lon, lat = transform_points(xy[:, 0], xy[:, 1], crs, WGS84)
            radius = np.sqrt(2 * (area_from_equator(np.array(90.0)) - area_from_equator(pole * lat)).clip(min=0))
            return np.nan_to_num(radius * [np.cos(np.radians(lon)), np.sin(np.radians(lon))]).T

        areas[these] = shapely.area(shapely.transform(in_short_edges(shapes[these], crs), around_pole))
    return areas


def warn_of_missed_polygons(study_area: Polygons, grid: Grid) -> None:
    """A cell is in a study area when its centre is, so a polygon that is smaller than a cell may count for nothing."""
    path, (parts, features) = study_area.files[0], shapely.get_parts(study_area.shapes, return_index=True)
    try:
        shapes, owners = in_cell_units(parts, study_area.crs, grid, path)
    except InputError:  # the study area itself converts points, and not polygons, so it may still serve
        return
    holds, areas = _hold_a_centre(shapes, grid), shapely.area(shapes)
    if missed := np.setdiff1d(owners, owners[holds]).tolist():
        whole = np.setdiff1d(features[missed], features[owners[holds]])
        which = f" (in the file's order, number {listed(study_area.numbers[whole], 6)})" if len(whole) else ""
        (warn if len(whole) or areas[~holds].sum() > _MOST_MISSED * areas.sum() else note)(
            f"No cell centre lies in {counted(len(missed), 'polygon')} of the study area {path}{which}, so that ground "
            "is left out. To measure ranges in reserves that small, give them to sdm predict as --zones, which counts "
            "parts of cells.",
            "small-polygons",
        )


def _hold_a_centre(shapes: np.ndarray, grid: Grid) -> Mask:
    """Which shapes, in the units of `in_cell_units`, hold the centre of some cell."""
    first = np.ceil(shapely.bounds(shapes)[:, :2] - 0.5).clip(min=0)
    last = np.minimum(np.floor(shapely.bounds(shapes)[:, 2:] - 0.5), [grid.width - 1, grid.height - 1])
    inner = np.floor(shapely.get_coordinates(shapely.point_on_surface(shapes)))
    may_hold = (first <= last).all(axis=1)
    holds = may_hold & shapely.intersects_xy(shapes, *(inner.clip(first, last) + 0.5).T)
    for at in np.flatnonzero(may_hold & ~holds):  # thin ones: is there a centre on a stretch of a row inside it?
        rows = [[(0.25, y), (grid.width - 0.25, y)] for y in np.arange(first[at, 1], last[at, 1] + 1) + 0.5]
        stretches = shapely.bounds(shapely.get_parts(shapely.intersection(shapes[at], shapely.multilinestrings(rows))))
        holds[at] = (np.ceil(stretches[:, 0] - 0.5) <= stretches[:, 2] - 0.5).any()
    return holds
