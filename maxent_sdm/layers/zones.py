"""--zones: named polygons, such as reserves, and the share of each cell that they cover."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import exactextract
import numpy as np
import shapely
from exactextract.raster import NumPyRasterSource

from maxent_sdm.arrays import Floats, Integers, Mask
from maxent_sdm.errors import InputError, unknown_name
from maxent_sdm.geo.grid import Grid, Window
from maxent_sdm.layers.crs import geometry_of
from maxent_sdm.layers.polygon_conversion import has_edge_across
from maxent_sdm.layers.polygons import Polygons, mended, read_polygons
from maxent_sdm.layers.polygons_on_grid import areas_km2, in_cell_units, located
from maxent_sdm.notices import counted, listed, note, warn

_NAME_WORDS = ("name", "nom", "naam", "navn", "namn")
_ZONES_AT_ONCE = 500  # converting them takes several copies of their corners


@dataclass(frozen=True, eq=False)
class Cover:
    """The zones over one flattened window."""

    zones: Integers
    cells: Integers
    shares: Floats
    """With `zones` and `cells`, an entry for each cell that a zone covers."""
    together: Floats
    """For every cell, the share that lies in any zone."""
    zone_count: int

    def by_zone(self, km2: Floats) -> Floats:
        """How much of an area, given for each cell, lies in each zone."""
        return np.bincount(self.zones, self.shares * km2[self.cells], self.zone_count).astype(np.float64)

    def in_any(self, km2: Floats) -> float:
        return float(np.einsum("i,i", self.together, km2))


@dataclass(frozen=True, eq=False)
class Zones:
    files: tuple[Path, ...]
    names: tuple[str, ...]
    km2: Floats
    """Each zone's whole area, on the grid or off it."""
    shapes: np.ndarray
    """What lies near the grid, in columns to the right of its west edge and rows down from its north edge."""
    owners: Integers
    """The zone of each shape. Shapes of one zone do not overlap."""
    bounds: Floats

    def cover(self, window: Window, wanted: Mask) -> Cover:
        """Over the `wanted` cells of the window. Any thread may call it."""
        shapes, owners = self._inside(window) if wanted.any() else (self.shapes[:0], self.owners[:0])
        shape_of, cells, shares = _shares(shapes, window)
        kept = wanted[cells]
        shape_of, cells, shares = shape_of[kept], cells[kept], shares[kept]
        together = np.bincount(cells, shares, len(wanted)).astype(np.float64).clip(max=1)
        # Only where several zones each cover a part of a cell does it take their union to tell how much they overlap.
        unclear = np.bincount(cells, minlength=len(wanted)) > 1
        unclear[cells[shares == 1]] = False
        union = shapely.disjoint_subset_union_all(shapes[np.unique(shape_of[unclear[cells]])])
        _, union_cells, union_shares = _shares(shapely.get_parts(union), window)
        together[unclear] = np.bincount(union_cells, union_shares, len(wanted))[unclear]
        return Cover(owners[shape_of], cells, shares, together, len(self.names))

    def _inside(self, window: Window) -> tuple[np.ndarray, Integers]:
        """Cut a little outside the window, so that a detailed coast is not worked through in every one."""
        first = np.array([window.column, window.row])
        last, starts, ends = first + window.shape[::-1], self.bounds[:, :2], self.bounds[:, 2:]
        near = np.flatnonzero(((starts < last) & (ends > first)).all(axis=1))
        shapes, crossing = self.shapes[near], ((starts[near] < first - 1) | (ends[near] > last + 1)).any(axis=1)
        shapes[crossing] = mended(shapely.intersection(shapes[crossing], shapely.box(*(first - 0.5), *(last + 0.5))))
        has_area = shapely.area(shapes) > 0
        return shapes[has_area], self.owners[near[has_area]]


def _shares(shapes: np.ndarray, window: Window) -> tuple[Integers, Integers, Floats]:
    """For each cell that a shape covers: the shape's position, the cell's in the flattened window, and the share."""
    if not len(shapes):
        return np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0)
    north_up = shapely.transform(shapes, lambda xy: (xy - [window.column, window.row + window.height]) * [1, -1])
    raster = NumPyRasterSource(np.zeros(window.shape, np.uint8))
    found = exactextract.exact_extract(raster, _Features(north_up), ["cell_id", "coverage"])
    cells, shares = ([each["properties"][name] for each in found] for name in ("cell_id", "coverage"))
    shape_of = np.repeat(np.arange(len(shapes)), list(map(len, cells)))
    return shape_of, np.concatenate(cells).astype(np.int64), np.concatenate(shares)


class _Feature(exactextract.Feature):
    """A shape as WKB, which exactextract reads many times faster than GeoJSON."""

    def __init__(self, wkb: bytes) -> None:
        super().__init__()
        self._wkb = wkb

    def geometry(self) -> bytes:
        return self._wkb


class _Features(exactextract.FeatureSource):
    def __init__(self, shapes: np.ndarray) -> None:
        super().__init__()
        self._features = [_Feature(wkb) for wkb in shapely.to_wkb(shapes)]

    def __iter__(self) -> Iterator[_Feature]:
        return iter(self._features)

    def count(self) -> int:
        return len(self._features)

    def srs_wkt(self) -> None:
        return None


def open_zones(path: Path, column: str | None, grid: Grid) -> Zones:
    """Polygons with the same value in `column` are one zone. Without a column, each polygon is its own."""
    if not path.exists():
        raise InputError(f"{path} does not exist. Check the path given to --zones.")
    polygons = located(read_polygons(path, "file of zones", attributes=True), grid, "file of zones")
    if polygons.passed_over:
        warn(
            f"{path} has {counted(polygons.passed_over, 'feature')} without an area, such as points or lines, which "
            "cannot be zones. To count them, give them a buffer in your GIS.",
            "not-polygons",
        )
    _warn_of_long_ways_round(polygons)
    members = defaultdict(list)
    for name, shape in zip(_names(polygons, column), polygons.shapes, strict=True):
        members[name].append(shape)
    shapes = np.array([each[0] if len(each) == 1 else shapely.union_all(each) for each in members.values()])
    parts = []
    for start in range(0, len(shapes), _ZONES_AT_ONCE):
        some = shapes[start : start + _ZONES_AT_ONCE]
        on_grid, owners = in_cell_units(some, polygons.crs, grid, path)
        parts.append((areas_km2(some, polygons.crs), on_grid, start + owners))
    km2, on_grid, owners = map(np.concatenate, zip(*parts, strict=True))
    return Zones(polygons.files, tuple(members), km2, on_grid, owners, shapely.bounds(on_grid))


def _warn_of_long_ways_round(polygons: Polygons) -> None:
    in_degrees = polygons.crs and geometry_of(polygons.crs).geographic
    if in_degrees and (long := has_edge_across(polygons.shapes, 180, 359.9)).any():
        warn(
            f"In {polygons.files[0]}, polygon {listed(polygons.numbers[long], 6)} has an edge that spans over 180° of "
            "longitude, and is read as going the long way round the Earth. If it should cross the antimeridian, cut "
            "it in two there, or write its longitudes from 0 to 360.",
            "long-way-round",
        )


def _names(polygons: Polygons, column: str | None) -> list[str]:
    path, numbers = polygons.files[0], [f"polygon {number}" for number in polygons.numbers.tolist()]
    chosen = _name_column(polygons) if column is None else _column_named(polygons, column)
    if chosen is None:
        columns = f" To name them, give --zone-column one of: {', '.join(polygons.attributes)}."
        note(f"The zones of {path} are numbered in the file's order.{columns if polygons.attributes else ''}")
        return numbers
    names = [
        _text(value) or number for value, number in zip(polygons.attributes[chosen].tolist(), numbers, strict=True)
    ]
    if column is None:  # two reserves may well share a name
        uses = Counter(names)
        names = [name if uses[name] == 1 else f"{name} ({at})" for name, at in zip(names, numbers, strict=True)]
    note(
        f"{path} holds {counted(len(set(names)), 'zone')} in {counted(len(names), 'polygon')}, named by the column "
        f"'{chosen}'.{' --zone-column chooses another.' if column is None else ''}"
    )
    return names


def _column_named(polygons: Polygons, column: str) -> str:
    same = [name for name in polygons.attributes if name.casefold() == column.casefold()]
    if not same:
        raise unknown_name("column", column, polygons.attributes, f"{polygons.files[0]} (for --zone-column)")
    return column if column in same else same[0]


def _name_column(polygons: Polygons) -> str | None:
    """Of the columns that seem to hold names, the one that tells most polygons apart: provinces, not their country."""
    named = [name for name in polygons.attributes if any(word in name.casefold() for word in _NAME_WORDS)]
    plain = [name for name in named if name.casefold() == "name"]
    return max(plain or named, key=lambda name: len(set(map(_text, polygons.attributes[name]))), default=None)


def _text(value: object) -> str:
    """A column of whole numbers with a gap is read as floats."""
    if isinstance(value, float):
        return "" if np.isnan(value) else f"{value:.15g}"
    return "" if value is None else str(value).strip()
