"""Compare records' coordinates with the country that they state, and with countries' centres and capitals."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from maxent_sdm.arrays import Floats, Integers, Mask
from maxent_sdm.data.names import place_key
from maxent_sdm.geo import borders
from maxent_sdm.geo.distance import Geometry, are_degrees
from maxent_sdm.tables.column import Column, Labels

if TYPE_CHECKING:
    from scipy.spatial import KDTree

BORDER_KM = 25
CENTRE_KM = 2
_WATERS_KM = 370  # a country's exclusive economic zone
_HALF_DEGREE_DIAGONAL_KM = 79
_SPHERE = Geometry()
_CELLS_PER_DEGREE = 10
_ROWS_AT_ONCE = 10_000
_DISPUTED = (
    ("IN PK CN", (72.5, 32.3, 80.5, 37.1)),
    ("IN CN", (91.5, 26.6, 97.5, 29.5)),
    ("UA RU", (32.4, 44.3, 36.7, 46.3)),
    ("JP RU", (145.3, 43.3, 149, 45.6)),
    ("EG SD", (33, 21.7, 37, 23.2)),
)
"""Rectangles in which collectors state any of these countries."""


@cache
def _countries() -> dict[str, dict[str, list[str]]]:
    return json.loads((borders.WORLD / "countries.json").read_text(encoding="utf-8"))


def stated_countries(columns: Sequence[Labels]) -> Labels:
    """Each row's ISO code, from the first of these columns that has a known code or name there."""
    codes = list(_countries())
    position = {key: at for at, country in enumerate(_countries().values()) for key in country["keys"]}
    stated = np.full(len(columns[0].codes), -1)
    for column in columns:
        known = column.spread((position.get(place_key(name), -1) for name in column.names), -1)
        stated = np.where(stated < 0, known, stated)
    return Labels(codes, stated)


def with_namibia(stated: Labels, column: Column | None, lon: Floats, lat: Floats) -> Labels:
    """NA is R's blank, and Namibia's code if most of those rows lie there."""
    rows = np.flatnonzero((stated.codes < 0) & np.isfinite(lon + lat))
    if len(rows) and column is not None:
        rows = rows[np.fromiter(map("NA".__eq__, column.cells), bool)[rows]]
        if _Country("NA").holds(lon[rows], lat[rows]).sum() > len(rows) / 2:
            stated.codes[rows] = stated.names.index("NA")
    return stated


class _Country:
    """A country with its territories."""

    def __init__(self, code: str) -> None:
        self._shapes = [borders.shapes()[part] for part in _countries()[code]["covers"]]
        self._disputed = [box for claimants, box in _DISPUTED if code in claimants.split()]

    def holds(self, lon: Floats, lat: Floats) -> Mask:
        held = [borders.inside(shape, lon, lat) for shape in self._shapes]
        held += [(lon >= w) & (lat >= s) & (lon <= e) & (lat <= n) for w, s, e, n in self._disputed]
        return np.logical_or.reduce(held)

    def has_border_within(self, km: float, lon: Floats, lat: Floats) -> Mask:
        """Most points are ruled out with their whole cell, which is much quicker."""
        cells = _cells(lon, lat, 2)
        member = np.full(cells.max(initial=0) + 1, -1)
        member[cells] = np.arange(len(cells))
        chosen, near = member[member >= 0], np.zeros(len(cells), bool)
        near[chosen] = self._reaches(km + _HALF_DEGREE_DIAGONAL_KM, lon[chosen], lat[chosen])
        near = near[member[cells]]
        near[near] = self._reaches(km, lon[near], lat[near])
        return near

    def _reaches(self, km: float, lon: Floats, lat: Floats) -> Mask:
        if not len(lon):
            return np.zeros(0, bool)
        return np.isfinite(self._border.query(_SPHERE.points(lon, lat), distance_upper_bound=_SPHERE.chord(km))[0])

    @cached_property
    def _border(self) -> KDTree:
        import shapely
        from scipy.spatial import KDTree

        points = shapely.get_coordinates(shapely.segmentize(shapely.boundary(self._shapes), 0.05))
        return KDTree(_SPHERE.points(*points.T))


class Flips(NamedTuple):
    """Rows whose coordinates look flipped, and where each probably belongs."""

    rows: Integers
    lon: Floats
    lat: Floats


@dataclass(frozen=True, eq=False)
class Misplaced:
    flips: Flips
    abroad: Mask
    """The other rows that lie well inside another country."""
    at_home: Mask
    """The rows that lie in or beside the country that they state."""


def misplaced(lon: Floats, lat: Floats, rows_by_country: dict[str, Integers], species: Integers) -> Misplaced:
    """The rows that lie over BORDER_KM from the country that they state. `species` has a code for each row."""
    countries = {code: _Country(code) for code, rows in rows_by_country.items() if len(rows)}
    stated, outside = np.zeros(len(lon), bool), np.zeros(len(lon), bool)
    for code, country in countries.items():
        rows = rows_by_country[code]
        stated[rows], outside[rows] = True, ~country.holds(borders.wrapped(lon[rows]), lat[rows])

    # A species is marine if most of its records that state a country are at sea.
    possible = are_degrees(lon, lat)
    at_sea = outside & possible
    on_land = np.zeros(len(lon), bool)
    on_land[at_sea] = borders.on_land(lon[at_sea], lat[at_sea])
    at_sea &= ~on_land
    marine = (np.bincount(species + 1, at_sea) > np.bincount(species + 1, stated) / 2)[species + 1]

    far, likely = np.zeros(len(lon), bool), np.full((2, len(lon)), np.nan)
    for code, country in countries.items():
        rows = rows_by_country[code][outside[rows_by_country[code]]]
        beside = possible[rows]
        beside[beside] = country.has_border_within(BORDER_KM, lon[rows[beside]], lat[rows[beside]])
        rows = rows[~beside]
        far[rows], likely[:, rows] = True, _unflipped(country, lon[rows], lat[rows])
        # With the other sign, a fish in the North Sea would be in England.
        afloat = rows[at_sea[rows] & marine[rows] & np.isfinite(likely[0, rows])]
        likely[:, afloat[country.has_border_within(_WATERS_KM, lon[afloat], lat[afloat])]] = np.nan
    flipped = np.isfinite(likely[0])
    return Misplaced(Flips(np.flatnonzero(flipped), *likely[:, flipped]), far & on_land & ~flipped, stated & ~far)


def _unflipped(country: _Country, lon: Floats, lat: Floats) -> Floats:
    """The changed coordinates that lie in the country, or failing that beside it. NaN where none do."""
    found = np.full((2, len(lon)), np.nan)
    for lands in (country.holds, lambda x, y: country.has_border_within(BORDER_KM, x, y)):
        for x, y in ((-lon, lat), (lon, -lat), (-lon, -lat), (lat, lon)):
            rows = np.flatnonzero(np.isnan(found[0]) & (np.abs(x) <= 180) & (np.abs(y) <= 90))
            rows = rows[lands(x[rows], y[rows])]
            found[:, rows] = x[rows], y[rows]
    return found


def near_centres(lon: Floats, lat: Floats) -> Integers:
    """The rows within CENTRE_KM of a country's centre or capital. It needs neither the borders nor a slow import."""
    lines = (borders.WORLD / "centres.csv").read_text(encoding="utf-8").splitlines()[1:]
    centre_lon, centre_lat = np.array([line.split(",")[:2] for line in lines], float).T
    steps = np.array([-1, 0, 1]) / _CELLS_PER_DEGREE
    around = _cells(centre_lon[:, None, None] + steps[:, None], centre_lat[:, None, None] + steps)
    is_near = np.zeros(182 * 360 * _CELLS_PER_DEGREE**2, bool)
    is_near[around] = True
    rows = np.flatnonzero(are_degrees(lon, lat))
    rows = rows[is_near[_cells(lon[rows], lat[rows])]]
    centres, close = _SPHERE.points(centre_lon, centre_lat), np.zeros(len(rows), bool)
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        part = slice(start, start + _ROWS_AT_ONCE)
        points = _SPHERE.points(lon[rows[part]], lat[rows[part]])
        close[part] = np.linalg.norm(points - centres[(points @ centres.T).argmax(axis=1)], axis=1) <= CENTRE_KM
    return rows[close]


def _cells(lon: Floats, lat: Floats, per_degree: int = _CELLS_PER_DEGREE) -> Integers:
    across = 360 * per_degree
    return ((lat + 91) * per_degree).astype(int) * across + ((lon + 360) * per_degree).astype(int) % across
