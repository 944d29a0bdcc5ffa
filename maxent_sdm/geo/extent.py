"""The extent of occurrence and the area of occupancy of some places, as the IUCN Red List defines them."""

from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from maxent_sdm.arrays import Floats, Integers
from maxent_sdm.geo.distance import EARTH_RADIUS_KM

_CELL = 2000
_RADIUS = 1000 * EARTH_RADIUS_KM
_AUTHALIC_SHIFT = 0.1283
"""In degrees, at 45°: what takes a latitude of WGS 84 to the sphere on which all areas are the same."""
_MOST_TRIALS = 100_000
"""Origins times places. Within it, every origin that can matter is tried."""
_FEWEST_ORIGINS = 4
"""Along each axis."""
_ROW = 2**32


class Extent(NamedTuple):
    eoo_km2: float
    aoo_km2: float


class Footprint:
    """The convex hull of some places, and the 2 km cells that they occupy.

    Both are drawn on Lambert's equal-area projection around the places, which has no seam at the antimeridian or the
    poles. The longitudes of their outlines run on past 180°, so that each stays in one piece.
    """

    def __init__(self, lon: Floats, lat: Floats) -> None:
        lon, lat = np.radians(lon), np.radians(lat - _AUTHALIC_SHIFT * np.sin(np.radians(2 * lat)))
        directions = np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
        x, y, z = directions.mean(axis=0)
        # Whole degrees, so that one more record seldom turns the grid.
        around, up = np.radians(np.round(np.degrees([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))])))
        east = [-np.sin(around), np.cos(around), 0]
        self._centre = np.array([np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)])
        self._axes, self._middle_lon = np.column_stack([east, np.cross(self._centre, east)]), np.degrees(around)
        scale = _RADIUS * np.sqrt(2 / np.maximum(1 + directions @ self._centre, 1e-12))
        self.metres: Floats = scale[:, None] * (directions @ self._axes)
        """Each place on the projection."""

    @property
    def extent(self) -> Extent:
        """The extent of occurrence is never less than the area of occupancy."""
        occupied = len(self._cell_corners) * (_CELL / 1000) ** 2
        return Extent(max(round(_km2(self._hull), 1), occupied), occupied)

    def hull(self) -> Floats:
        """A closed ring of longitudes and latitudes, with a point every 20 km. It is empty for places on one line."""
        import shapely

        if not len(self._hull):
            return self._hull
        return self._in_degrees(shapely.get_coordinates(shapely.segmentize(shapely.linearrings(self._hull), 20_000)))

    def cells(self) -> Floats:
        """For each occupied cell, the longitudes and latitudes of its four corners."""
        return self._in_degrees(self._cell_corners[:, None] + _CELL * np.array([(0, 0), (1, 0), (1, 1), (0, 1)]))

    def without_each_corner(self) -> list[tuple[Integers, float]]:
        """For each corner of the hull, the positions of the places at or beside it, and the km² of the others' hull.

        Beside is within a fiftieth of the hull's width, since one close neighbour would hide what a far site adds.
        """
        places, corners = self.metres @ [1, 1j], self._hull[:-1] @ [1, 1j]
        reach = np.abs(corners - corners[:, None]).max(initial=0) / 50
        sites = [np.flatnonzero(np.abs(places - corner) <= reach) for corner in corners]
        rim = np.unique(np.concatenate([np.zeros(0, int), *sites]))
        core = _convex_hull(np.delete(self.metres, rim, axis=0))
        hulls = (_convex_hull(np.concatenate([core, self.metres[np.setdiff1d(rim, site)]])) for site in sites)
        return list(zip(sites, map(_km2, hulls), strict=True))

    @cached_property
    def _hull(self) -> Floats:
        hull = _convex_hull(self.metres)
        return hull if len(hull) > 3 else hull[:0]

    @cached_property
    def _cell_corners(self) -> Integers:
        """The south-west corners, on the grid that has the fewest (Red List guidelines, section 4.10.2)."""
        points = np.floor(self.metres).astype(np.int64)
        points = points[np.unique(points @ [_ROW, 1], return_index=True)[1]]
        origin = _best_origin(points[_may_share_a_cell(points)])
        cells = (points - origin) // _CELL
        return cells[np.unique(cells @ [_ROW, 1], return_index=True)[1]] * _CELL + origin

    def _in_degrees(self, metres: Floats) -> Floats:
        squared = np.square(metres / _RADIUS).sum(axis=-1, keepdims=True)
        directions = (1 - squared / 2) * self._centre + np.sqrt(1 - squared / 4) * (metres / _RADIUS) @ self._axes.T
        x, y, z = np.moveaxis(directions, -1, 0)
        lon = (np.degrees(np.arctan2(y, x)) - self._middle_lon + 180) % 360 - 180 + self._middle_lon
        lat = on_sphere = np.degrees(np.arctan2(z, np.hypot(x, y)))
        for _ in range(3):
            lat = on_sphere + _AUTHALIC_SHIFT * np.sin(np.radians(2 * lat))
        return np.stack([lon, lat], axis=-1)


def _convex_hull(points: Floats) -> Floats:
    """A closed ring, or at most two points if they lie on one line."""
    if len(points) < 3:
        return points
    import shapely

    return shapely.get_coordinates(shapely.convex_hull(shapely.linestrings(points)))


def _km2(ring: Floats) -> float:
    x, y = (ring - ring[:1]).T
    return float(abs(x[:-1] @ y[1:] - x[1:] @ y[:-1])) / 2e6


def _may_share_a_cell(points: Integers) -> Integers:
    """Two points that some cell holds are also together in one of four staggered grids of twice the size."""
    crowded = np.zeros(len(points), bool)
    for shift in product((0, _CELL), repeat=2):
        _, cell, counts = np.unique(
            (points + shift) // (2 * _CELL) @ [_ROW, 1], return_inverse=True, return_counts=True
        )
        crowded |= counts[cell] > 1
    return np.flatnonzero(crowded)


def _best_origin(points: Integers) -> Integers:
    """A best grid can be slid until a line of each direction touches a point, so only those origins are tried."""
    if not len(points):
        return np.zeros(2, np.int64)
    most, origins = max(int((_MOST_TRIALS / len(points)) ** 0.5), _FEWEST_ORIGINS), []
    for axis in points.T:
        offsets = np.unique((axis - axis.min()) % _CELL)
        chosen = np.linspace(0, len(offsets), min(most, len(offsets)), endpoint=False).astype(int)
        origins.append(axis.min() + offsets[chosen])
    rows = (points[:, 1] - origins[1][:, None]) // _CELL
    counts = [
        np.count_nonzero(np.diff(np.sort((points[:, 0] - west) // _CELL * _ROW + rows)), axis=1) for west in origins[0]
    ]
    across, up = np.unravel_index(np.argmin(counts), np.shape(counts))
    return np.array([origins[0][across], origins[1][up]])
