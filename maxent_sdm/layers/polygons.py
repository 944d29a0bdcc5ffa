"""Which points lie in a set of polygons."""

import struct
from collections.abc import Iterable

import numpy as np

from maxent_sdm.data.arrays import Floats, Mask

_POLYGON, _COLLECTIONS = 3, (4, 5, 6, 7)
_PAIRS_AT_ONCE = 2**19


class Polygons:
    """The union of the polygons in two-dimensional WKB geometries. Points and lines are passed over."""

    def __init__(self, geometries: Iterable[bytes]) -> None:
        rings: list[Floats] = []
        for geometry in geometries:
            _collect_rings(geometry, 0, rings)
        edges = np.concatenate([np.empty((0, 4)), *(np.hstack([ring, np.roll(ring, -1, axis=0)]) for ring in rings)])
        self._edges = edges[edges[:, 1] != edges[:, 3]]

    def __bool__(self) -> bool:
        return len(self._edges) > 0

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        x, y = self._edges[:, ::2], self._edges[:, 1::2]
        return float(x.min()), float(y.min()), float(x.max()), float(y.max())

    def contains(self, x: Floats, y: Floats) -> Mask:
        """By winding number, so polygons may overlap. With points sorted by y, an edge meets only those beside it."""
        order = np.argsort(y)
        x, y = x[order], y[order]
        first, last = np.sort(np.searchsorted(y, self._edges[:, 1::2]), axis=1).T
        met = np.flatnonzero(last > first)
        counts = (last - first)[met]
        winding = np.zeros(len(x))
        for part in np.split(np.arange(len(met)), np.flatnonzero(np.diff(np.cumsum(counts) // _PAIRS_AT_ONCE)) + 1):
            edge = np.repeat(met[part], counts[part])
            point = first[edge] + np.arange(len(edge)) - np.repeat(np.cumsum(counts[part]) - counts[part], counts[part])
            x0, y0, x1, y1 = self._edges[edge].T
            passes_east = x[point] < x0 + (y[point] - y0) * (x1 - x0) / (y1 - y0)
            winding += np.bincount(point, passes_east * np.sign(y1 - y0), len(x))
        inside = np.empty(len(x), bool)
        inside[order] = winding > 0
        return inside


def _collect_rings(wkb: bytes, start: int, rings: list[Floats]) -> int:
    """Add the geometry's rings, outer ones anticlockwise and holes clockwise. Returns where it ends."""
    order = "<" if wkb[start] else ">"
    kind, count = struct.unpack_from(f"{order}2I", wkb, start + 1)
    position = start + 9
    if kind in _COLLECTIONS:
        for _ in range(count):
            position = _collect_rings(wkb, position, rings)
        return position
    if kind != _POLYGON:
        return start + 21 if kind == 1 else position + 16 * count
    for number in range(count):
        (length,) = struct.unpack_from(f"{order}I", wkb, position)
        ring = np.frombuffer(wkb, f"{order}f8", 2 * length, position + 4).reshape(-1, 2).astype(np.float64)
        position += 4 + 16 * length
        if length >= 3:
            x, y = (ring - ring[0]).T
            anticlockwise = x[:-1] @ y[1:] > x[1:] @ y[:-1]
            rings.append(ring if anticlockwise == (number == 0) else ring[::-1])
    return position
