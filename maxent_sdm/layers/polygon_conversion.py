"""Polygons in another coordinate system, cut where they cross the edge of its map."""

from pathlib import Path

import numpy as np
import shapely

from maxent_sdm.arrays import Floats, Mask
from maxent_sdm.errors import InputError
from maxent_sdm.geo.distance import KM_PER_DEGREE
from maxent_sdm.geo.grid import WGS84
from maxent_sdm.layers.crs import area_from_equator, crs_name, geometry_of, parse_crs, transform_points

_LONGEST_EDGE_KM = 5  # an edge this short bends by less than a metre or so in another coordinate system
_HALF_A_MAP_KM = 10_000
_OFF_THE_SEAM = 1e-8  # degrees. A point on the seam itself may be drawn on either side
_FEW_CORNERS, _TALL = 10, 30  # such a box is a part of the world, as a GIS draws it, and no island by the antimeridian


def mended(shapes: np.ndarray) -> np.ndarray:
    """The shapes without crossing edges, and without the points and lines that a collection may hold."""
    shapes = shapes.copy()
    invalid = ~shapely.is_valid(shapes)
    shapes[invalid] = shapely.make_valid(shapes[invalid], method="structure", keep_collapsed=False)
    collections = shapely.get_type_id(shapes) == shapely.GeometryType.GEOMETRYCOLLECTION
    shapes[collections] = shapely.buffer(shapes[collections], 0)
    return shapes


def the_short_way(shapes: np.ndarray) -> tuple[np.ndarray, Mask]:
    """Shapes in degrees, with edges such as that from 179 to -179 led across the antimeridian, and which had any."""
    west, south, east, north = shapely.bounds(shapes).T
    is_box = shapely.get_num_coordinates(shapes) <= _FEW_CORNERS
    spans_world = is_box & ((north - south >= _TALL) | (east - west > 359.9))
    crossing = has_edge_across(shapes, 180, 360 - _OFF_THE_SEAM) & ~spans_world
    shapes = shapes.copy()
    for at in np.flatnonzero(crossing):
        shapes[at] = _cut_opposite(shapes[at], 0, gap=0)
    return shapes, crossing


def circles_around(points: shapely.Geometry, km2: float) -> shapely.Geometry:
    """Circles in degrees that have this area between them."""
    centres, circle = shapely.get_coordinates(points), shapely.Point(0, 0).buffer(1)
    circles = []
    for centre in centres:
        km2_per_degree2 = np.diff(area_from_equator(centre[1] + np.array([-0.005, 0.005]))).item() * np.radians(100)
        size = km2 / len(centres) / circle.area
        up = np.sqrt(size) / KM_PER_DEGREE
        radii = np.array([size / km2_per_degree2 / up, up])
        circles.append(shapely.Polygon(centre + shapely.get_coordinates(circle) * radii))
    return shapely.union_all(circles)


def in_short_edges(shapes: np.ndarray, crs: str) -> np.ndarray:
    """With corners so close that the edges keep their course in another coordinate system."""
    return shapely.segmentize(shapes, _LONGEST_EDGE_KM / _km_per_unit(crs))


def converted(shapes: np.ndarray, from_crs: str, to_crs: str, path: Path) -> np.ndarray:
    """`path` is for messages."""

    def moved(shapes: np.ndarray, source: str, target: str) -> np.ndarray:
        x, y = shapely.get_coordinates(shapes).T
        points = np.column_stack(transform_points(x, y, source, target))
        if np.isnan(points).any():
            raise InputError(
                f"Some polygons of {path} cannot be converted from {crs_name(from_crs)} to {crs_name(to_crs)}. "
                "Check the file's coordinate system, and clip it to the region of the layers."
            )
        return shapely.set_coordinates(shapes.copy(), points)

    detailed = in_short_edges(shapes, from_crs)
    result = moved(detailed, from_crs, to_crs)
    torn = has_edge_across(result, _HALF_A_MAP_KM / _km_per_unit(to_crs), np.inf)
    if torn.any():
        middle = parse_crs(to_crs).to_dict().get("lon_0", 0)
        cut = [_cut_opposite(shape, middle) for shape in moved(detailed[torn], from_crs, WGS84)]
        result[torn] = moved(in_short_edges(np.array(cut), WGS84), WGS84, to_crs)
    return mended(result)


def has_edge_across(shapes: np.ndarray, least: float, most: float) -> Mask:
    """Which shapes have an edge whose ends lie between `least` and `most` apart from west to east."""
    west, _, east, _ = shapely.bounds(shapes).T
    found = east - west > least
    for at in np.flatnonzero(found):
        points, ring = shapely.get_coordinates(shapely.get_rings(shapely.get_parts(shapes[at])), return_index=True)
        steps = np.abs(np.diff(points[:, 0]))[np.diff(ring) == 0]
        found[at] = ((steps > least) & (steps < most)).any()
    return found


def _km_per_unit(crs: str) -> float:
    return geometry_of(crs).km_per_unit or KM_PER_DEGREE


def _cut_opposite(shape: shapely.Geometry, middle: float, gap: float = _OFF_THE_SEAM) -> shapely.Geometry:
    """A shape in degrees, whose edges are all short on the globe, cut along the meridian opposite `middle`."""
    parts, world = [], shapely.box(middle - 180 + gap, -90, middle + 180 - gap, 90)
    for polygon in filter(shapely.get_exterior_ring, shapely.get_parts(shape)):
        shell, *holes = (_inside(shapely.get_coordinates(ring), world) for ring in shapely.get_rings(polygon))
        parts.append(shapely.difference(shell, shapely.union_all(holes)))
    return shapely.union_all(parts)


def _inside(ring: Floats, world: shapely.Geometry) -> shapely.Geometry:
    lon, lat = np.unwrap(ring[:, 0], period=360), ring[:, 1]
    if abs(lon[-1] - lon[0]) > 180:  # it goes round a pole
        lon, lat = np.append(lon, lon[[-1, 0]]), np.append(lat, [np.copysign(90, lat.mean())] * 2)
    turns = np.array([shapely.Polygon(np.column_stack([lon + turn, lat])) for turn in range(-720, 721, 360)])
    return shapely.union_all(mended(shapely.intersection(mended(turns), world)))
