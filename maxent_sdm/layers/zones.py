"""Zones: named polygons, such as reserves, and the share of each cell that they cover."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import exactextract
import numpy as np
import shapely
from exactextract.raster import NumPyRasterSource

from maxent_sdm.arrays import Floats, Integers, Mask
from maxent_sdm.errors import InputError, unknown_name
from maxent_sdm.geo.grid import WGS84, Grid, Window
from maxent_sdm.layers.catalog import Paths, as_paths
from maxent_sdm.layers.polygon_conversion import converted, mended
from maxent_sdm.layers.polygons import Polygons, joined_columns, read_polygons
from maxent_sdm.layers.polygons_on_grid import areas_km2, in_cell_units, located
from maxent_sdm.notices import counted, note, warn

_NAME_WORDS = ("name", "nom", "naam", "navn", "namn")
_ZONES_AT_ONCE = 500  # converting them takes several copies of their corners
_CELLS_AT_ONCE = 2**17


class _Runs(NamedTuple):
    """Stretches of a flattened window, in each of which one shape covers the same share of every cell.

    A large zone takes a few for each row, where an entry for each cell would not fit in memory.
    """

    shapes: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    shares: np.ndarray


def _over_cells(batches: Sequence[_Runs], cells: int, weight: Callable[[Floats], Floats | Mask] = np.asarray) -> Floats:
    """For each cell, the sum of the shares of the runs over it, or of a weight that depends on the share."""
    steps = np.zeros(cells + 1)
    for runs in batches:
        weights = weight(runs.shares).astype(np.float64)
        np.add.at(steps, runs.starts, weights)
        np.subtract.at(steps, runs.ends, weights)
    return np.cumsum(steps[:-1])


def _in_shapes(batches: Sequence[_Runs], values: Floats | Mask, shapes: int) -> Floats:
    """For each shape, the sum of its cells' values, each by the share that it covers."""
    before, totals = np.concatenate([[0.0], np.cumsum(values)]), np.zeros(shapes)
    for runs in batches:
        totals += np.bincount(runs.shapes, (before[runs.ends] - before[runs.starts]) * runs.shares, shapes)
    return totals


@dataclass(frozen=True, eq=False)
class Cover:
    """The zones over one flattened window."""

    runs: Sequence[_Runs]
    zones: Integers
    """The zone of each shape."""
    wanted: Mask
    together: Floats
    """For every cell, the share that lies in any zone."""
    zone_count: int

    def by_zone(self, km2: Floats) -> Floats:
        """How much of an area, given for each cell, lies in each zone."""
        in_shapes = _in_shapes(self.runs, np.where(self.wanted, km2, 0), len(self.zones))
        return np.bincount(self.zones, in_shapes, self.zone_count).astype(np.float64)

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
        runs, cells = _runs(shapes, window), len(wanted)
        depth = _over_cells(runs, cells, lambda shares: shares > 0)
        whole = _over_cells(runs, cells, lambda shares: shares == 1) > 0
        together = np.where(whole, 1, _over_cells(runs, cells))
        # Only where several zones each cover a part of a cell does it take their union to tell how much they overlap.
        unclear = wanted & (depth > 1) & ~whole
        if unclear.any():
            union = shapely.disjoint_subset_union_all(shapes[_in_shapes(runs, unclear, len(shapes)) > 0])
            together[unclear] = _over_cells(_runs(shapely.get_parts(union), window), cells)[unclear]
        together = np.where(wanted & (depth > 0), together.clip(0, 1), 0)
        return Cover(runs, owners, wanted, together, len(self.names))

    def _inside(self, window: Window) -> tuple[np.ndarray, Integers]:
        """Cut a little outside the window, so that a detailed coast is not worked through in every one."""
        first = np.array([window.column, window.row])
        last, starts, ends = first + window.shape[::-1], self.bounds[:, :2], self.bounds[:, 2:]
        near = np.flatnonzero(((starts < last) & (ends > first)).all(axis=1))
        shapes, crossing = self.shapes[near], ((starts[near] < first - 1) | (ends[near] > last + 1)).any(axis=1)
        shapes[crossing] = mended(shapely.intersection(shapes[crossing], shapely.box(*(first - 0.5), *(last + 0.5))))
        has_area = shapely.area(shapes) > 0
        return shapes[has_area], self.owners[near[has_area]]


def _runs(shapes: np.ndarray, window: Window) -> list[_Runs]:
    """In batches, so that only a few shapes' cells are ever held."""
    north_up = shapely.transform(shapes, lambda xy: (xy - [window.column, window.row + window.height]) * [1, -1])
    covers_all = shapely.covers(north_up, shapely.box(0, 0, window.width, window.height))
    over, partial = np.flatnonzero(covers_all), np.flatnonzero(~covers_all)
    batches = [_Runs(over, np.zeros_like(over), np.full_like(over, window.height * window.width), np.ones(len(over)))]
    raster = NumPyRasterSource(np.zeros(window.shape, np.uint8))
    batch_of = np.cumsum(shapely.area(north_up[partial])) // _CELLS_AT_ONCE
    for batch in np.unique(batch_of):
        some = partial[batch_of == batch]
        found = exactextract.exact_extract(raster, _Features(north_up[some]), ["cell_id", "coverage"])
        shape_of = np.repeat(some.astype(np.int32), [len(feature["properties"]["cell_id"]) for feature in found])
        cells = np.concatenate([feature["properties"]["cell_id"] for feature in found]).astype(np.int32)
        shares = np.concatenate([feature["properties"]["coverage"] for feature in found]).astype(np.float32)
        is_first = np.ones(len(cells), bool)
        is_first[1:] = (np.diff(cells) != 1) | (np.diff(shares) != 0) | (np.diff(shape_of) != 0)
        batches.append(_Runs(shape_of[is_first], cells[is_first], cells[np.roll(is_first, -1)] + 1, shares[is_first]))
    return batches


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


def open_zones(paths: Paths, column: str | None, grid: Grid) -> Zones:
    """The polygons of all the files. Each is a zone, or all those with the same value in `column` are one."""
    given = as_paths(paths)
    polygons = _joined([_read_zones(path, grid) for path in given])
    members = defaultdict(list)
    for name, shape in zip(_names(polygons, column, " + ".join(map(str, given))), polygons.shapes, strict=True):
        members[name].append(shape)
    shapes = np.array([own[0] if len(own) == 1 else shapely.union_all(own) for own in members.values()])
    parts = []
    for start in range(0, len(shapes), _ZONES_AT_ONCE):
        some = shapes[start : start + _ZONES_AT_ONCE]
        on_grid, owners = in_cell_units(some, polygons.crs, grid, given[0])
        parts.append((areas_km2(some, polygons.crs), on_grid, start + owners))
    km2, on_grid, owners = map(np.concatenate, zip(*parts, strict=True))
    return Zones(polygons.files, tuple(members), km2, on_grid, owners, shapely.bounds(on_grid))


def _read_zones(path: Path, grid: Grid) -> Polygons:
    if not path.exists():
        raise InputError(f"{path} does not exist. Check the path of the file of zones.")
    polygons = located(read_polygons(path, "file of zones", attributes=True), grid, "file of zones")
    if polygons.passed_over:
        warn(
            f"{path} has {counted(polygons.passed_over, 'feature')} without an area, such as points or lines, which "
            "cannot be zones. To count them, give them a buffer in your GIS.",
            "not-polygons",
        )
    return polygons


def _joined(parts: Sequence[Polygons]) -> Polygons:
    """The polygons are numbered on from one file to the next."""
    if len(parts) == 1:
        return parts[0]
    systems = {part.crs for part in parts}
    crs, shapes = parts[0].crs, [part.shapes for part in parts]
    if len(systems) > 1 and None not in systems:
        crs, shapes = WGS84, [converted(part.shapes, str(part.crs), WGS84, part.files[0]) for part in parts]
    numbers = [parts[0].numbers]
    for part in parts[1:]:
        numbers.append(part.numbers + numbers[-1][-1])
    spellings: dict[str, str] = {}  # NAME in one file is name in another
    tables = [
        {spellings.setdefault(name.casefold(), name): values for name, values in part.attributes.items()}
        for part in parts
    ]
    files = tuple(file for part in parts for file in part.files)
    return Polygons(np.concatenate(shapes), joined_columns(tables, shapes), crs, files, np.concatenate(numbers))


def _names(polygons: Polygons, column: str | None, path: str) -> list[str]:
    numbers = [f"polygon {number}" for number in polygons.numbers.tolist()]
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
