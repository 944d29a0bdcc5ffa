"""The world's land, coasts and borders in a grid's own coordinates, as fine as a printed map can show them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import shapely
from PIL import Image, ImageDraw
from rasterio.transform import from_bounds
from rasterio.warp import reproject, transform_bounds

from maxent_sdm.arrays import Floats, Mask
from maxent_sdm.geo import borders
from maxent_sdm.geo.distance import Geometry
from maxent_sdm.geo.grid import WGS84, Bounds, Grid
from maxent_sdm.layers.crs import fits_globe, parse_crs, transform_points
from maxent_sdm.layers.gdal import GDAL_ERRORS, gdal_settings

_SIDE = 700  # steps along a map's longer side; finer detail would not show
_SMALLEST_ISLAND = 3  # steps


@dataclass(frozen=True, eq=False)
class Basemap:
    land: Mask
    """Over the grid's extent, from the north down."""
    coasts: list[Floats]
    borders: list[Floats]
    """Like the coasts, lines with a row of x and y for each point."""


def basemap_of(grid: Grid) -> Basemap | None:
    """None without a coordinate system, and in the open ocean, where `sdm simulate` puts its landscapes."""
    return None if grid.crs is None else _basemap(_fine(grid))


def _fine(grid: Grid) -> Grid:
    """The same extent in square steps. It is rounded, so that a map's coarser copies share their basemap."""
    west, south, east, north = (round(edge, 7) for edge in grid.bounds)
    step = max(east - west, north - south) / _SIDE
    width, height = (max(round(length / step), 1) for length in (east - west, north - south))
    size = (east - west) / width, (north - south) / height
    return Grid(west, north, size, width, height, grid.crs, grid.geometry)


@lru_cache(maxsize=8)
def _basemap(grid: Grid) -> Basemap | None:
    degrees = grid if grid.geometry.geographic else _in_degrees(grid)
    if degrees is None or not (land := _land(degrees)).any():
        return None
    coasts, frontiers = (_lines(kind, degrees) for kind in (borders.COAST, borders.BORDER))
    if degrees is not grid:
        land, coasts, frontiers = _warped(land, degrees, grid), _projected(coasts, grid), _projected(frontiers, grid)
    return Basemap(land, thinned(coasts, grid.bounds), thinned(frontiers, grid.bounds)) if land.any() else None


def _in_degrees(grid: Grid) -> Grid | None:
    """A grid of longitude and latitude that covers a projected one. None if it is not a map of the Earth."""
    assert grid.crs is not None
    try:
        with gdal_settings():
            bounds = transform_bounds(parse_crs(grid.crs), WGS84, *grid.bounds)
    except GDAL_ERRORS:
        return None
    west, south, east, north = bounds if fits_globe(bounds) else borders.EVERYWHERE
    if east <= west:  # across the antimeridian
        east += 360
    size = (east - west) / (2 * _SIDE), (north - south) / (2 * _SIDE)
    return replace(Grid(west, north, size, 2 * _SIDE, 2 * _SIDE), crs=WGS84, crs_geometry=Geometry())


def _turns(grid: Grid) -> Iterable[tuple[Floats, Bounds]]:
    """Each shift that brings the world's longitudes onto the grid, with the part of the world that it brings."""
    west, south, east, north = grid.bounds
    for shift in (-360, 0, 360):
        if west - shift < 180 and east - shift > -180:
            yield np.array([shift, 0.0]), (west - shift, south, east - shift, north)


def _land(grid: Grid) -> Mask:
    image = Image.new("1", (grid.width, grid.height))
    pen, step = ImageDraw.Draw(image), np.array(grid.cell_size) * (1, -1)
    for shift, bounds in _turns(grid):
        for ring in borders.land(bounds):  # a hole in one country is another country
            cells = np.floor((ring + shift - (grid.west, grid.north)) / step)
            corners = cells[1:][(cells[1:] != cells[:-1]).any(axis=1)]
            if len(corners) > 2:
                pen.polygon(corners.ravel().tolist(), fill=1)
    return np.array(image)


def _lines(kind: int, grid: Grid) -> list[Floats]:
    return [line + shift for shift, bounds in _turns(grid) for line in borders.lines(kind, bounds)]


def _warped(land: Mask, source: Grid, target: Grid) -> Mask:
    warped = np.zeros((target.height, target.width), np.uint8)
    with gdal_settings():
        reproject(
            land.astype(np.uint8),
            warped,
            src_transform=from_bounds(*source.bounds, source.width, source.height),
            src_crs=WGS84,
            dst_transform=from_bounds(*target.bounds, target.width, target.height),
            dst_crs=parse_crs(target.crs),
        )
    return warped > 0


def _projected(lines: list[Floats], grid: Grid) -> list[Floats]:
    """Each line is broken where it leaves the projection, or jumps from one edge of the map to the other."""
    if not lines or grid.crs is None:
        return []
    lon, lat = np.concatenate(lines).T
    points = np.column_stack(transform_points(lon, lat, WGS84, grid.crs))
    joined = np.hypot(*np.diff(points, axis=0).T) < max(grid.cell_size) * _SIDE / 2
    joined[np.cumsum([len(line) for line in lines[:-1]], dtype=int) - 1] = False
    return [line for line in np.split(points, np.flatnonzero(~joined) + 1) if len(line) > 1]


def thinned(lines: Iterable[Floats], bounds: Bounds) -> list[Floats]:
    """The parts of the lines within the bounds, without the bends and islands too small to see on a map of them."""
    west, south, east, north = bounds
    step = max(east - west, north - south) / _SIDE
    visible = [
        shapely.linestrings(line)
        for line in lines
        if (line[0] != line[-1]).any() or np.ptp(line, axis=0).max() > _SMALLEST_ISLAND * step
    ]
    simple = shapely.simplify(np.array(visible, object), step * 0.7, preserve_topology=False)
    return [shapely.get_coordinates(part) for part in shapely.get_parts(shapely.clip_by_rect(simple, *bounds))]
