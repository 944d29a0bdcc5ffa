"""A species' extent of occurrence and area of occupancy, as the IUCN Red List defines them."""

from typing import NamedTuple

import numpy as np

from maxent_sdm.arrays import Floats
from maxent_sdm.geo.distance import EARTH_RADIUS_KM, Geometry

_CELL_KM = 2
_AUTHALIC_SHIFT = 0.1283
"""In degrees, at 45°: what takes a latitude of WGS 84 to the sphere on which all areas are the same."""


class Extent(NamedTuple):
    eoo_km2: float
    aoo_km2: float


def extent_of(x: Floats, y: Floats, geometry: Geometry) -> Extent:
    import shapely

    points = _equal_area(x, y) if geometry.geographic else geometry.points(x, y)
    cells = np.floor(points / _CELL_KM) @ [1, 1j]  # one number for each, which sorts much faster than pairs
    occupied = float(len(np.unique(cells)) * _CELL_KM**2)
    hull = shapely.convex_hull(shapely.linestrings(points)).area if len(points) > 2 else 0
    return Extent(max(round(hull, 1), occupied), occupied)


def _equal_area(lon: Floats, lat: Floats) -> Floats:
    """Lambert's azimuthal projection around the records, in km. It has no seam at the antimeridian or the poles."""
    points = Geometry().points(lon, lat - _AUTHALIC_SHIFT * np.sin(np.radians(2 * lat))) / EARTH_RADIUS_KM
    x, y, z = points.mean(axis=0)
    # Whole degrees, so that one more record seldom moves the grid.
    around, up = np.radians(np.round(np.degrees([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))])))
    east = [-np.sin(around), np.cos(around), 0]
    centre = [np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)]
    scale = EARTH_RADIUS_KM * np.sqrt(2 / np.maximum(1 + points @ centre, 1e-12))
    return scale[:, None] * (points @ np.column_stack([east, np.cross(centre, east)]))
