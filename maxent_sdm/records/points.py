"""Read a table's coordinates from the columns that hold them."""

import math
import re
from dataclasses import dataclass, replace

import numpy as np

from maxent_sdm.arrays import Floats, Mask
from maxent_sdm.errors import InputError, stop
from maxent_sdm.geo.grid import WGS84
from maxent_sdm.notices import counted, decide, note
from maxent_sdm.records.angle_parts import whole_angles
from maxent_sdm.records.coordinates import side_in_name, twin_columns, x_comes_first
from maxent_sdm.records.datums import in_wgs84
from maxent_sdm.records.notation import read_angle, read_pair
from maxent_sdm.records.sources import find_columns
from maxent_sdm.tables import headers
from maxent_sdm.tables.column import Column
from maxent_sdm.tables.table import Cells, Table
from maxent_sdm.tables.texts import Texts

_OTHER_HEMISPHERES = {"x": ("n", "s"), "y": ("e", "w", "o")}
_DATE = re.compile(r"\d+[-./]\d+[-./]")  # Datum is German for date
_FEWEST_TENTHS = 18
"""With so many different tenths of a degree, it is a chance of one in 10,000 that none is over .6."""


@dataclass(frozen=True, eq=False)
class Points:
    """Coordinates as the table gives them; NaN where there is none."""

    x: Floats
    y: Floats
    unreadable: Mask
    x_column: Column
    y_column: Column
    """The same as `x_column`, if one column holds both."""
    named_as_degrees: bool = False
    crs: str | None = None
    """The coordinate system that the table itself states."""
    zones: frozenset[int] = frozenset()
    """The UTM zones that it states."""
    private: Mask | None = None
    """The rows whose place is the true one that their source hides from the public."""

    @classmethod
    def nowhere(cls, cells: Cells) -> "Points":
        """For a table of values, whose rows are not places."""
        blank, unknown = Column(cells.table, "", Texts(), cells.lines, cells.remarks), np.full(len(cells), np.nan)
        return cls(unknown, unknown, np.zeros(len(cells), bool), blank, blank)

    @property
    def are_places(self) -> bool:
        return len(self.x_column.cells) > 0

    @property
    def label(self) -> str:
        return self.x_column.table.label

    def unreadable_place(self, row: int) -> str:
        return (self.x_column if math.isnan(self.x[row]) and self.x_column.has_text[row] else self.y_column).place(row)


def columns_about_points(table: Table, x: int) -> list[int | None]:
    """The other columns that `read_points` looks at. Reading them with the coordinates saves a pass over the file."""
    return [_zone_column(table, x), _datum_column(table, x)]


def read_points(cells: Cells, positions: tuple[int, int]) -> Points:
    """The coordinates, with what the table says of their datum and zone."""
    points = read_points_as_written(cells, positions)
    _refuse_minutes_as_decimals(points)
    zone, datum = columns_about_points(cells.table, positions[0])
    if zone is not None and points.crs is None:
        points = replace(points, zones=_utm_zones(points, cells.also(zone)))
    if datum is not None and (moved := in_wgs84(points.x, points.y, cells.also(datum))):
        points = replace(points, x=moved[0], y=moved[1], crs=WGS84)
    return points


def read_points_as_written(cells: Cells, positions: tuple[int, int]) -> Points:
    x_column, y_column = cells[positions[0]], cells[positions[1]]
    if x_column is y_column:
        x, y, crs = _read_pairs(x_column)
        in_degrees = x_comes_first(x_column.name, degrees_only=True) is not None
    else:
        x, y = _read_axis(x_column, "x"), _read_axis(y_column, "y")
        if positions != cells.table.geometry:
            x, y = whole_angles(cells, positions, x, y)
        crs = cells.table.crs if positions == cells.table.geometry else None
        in_degrees = _is_named_as_degrees(x_column, "x", x) and _is_named_as_degrees(y_column, "y", y)
    unreadable = ((np.isnan(x) & x_column.has_text) | (np.isnan(y) & y_column.has_text)) & ~cells.remarks
    points = Points(x, y, unreadable, x_column, y_column, in_degrees, crs)
    if unreadable.sum() > np.isfinite(x + y).sum():
        raise InputError(
            f"{points.unreadable_place(int(unreadable.argmax()))} is not a coordinate, nor are most of the others. "
            "Write them like -65.38 or 65°23'W, or name other columns with --x-column and --y-column."
        )
    return points


def with_private_places(points: Points, x_column: Column, y_column: Column) -> Points:
    """Those who may see iNaturalist's hidden places get them in columns of their own."""
    x, y = _read_axis(x_column, "x"), _read_axis(y_column, "y")
    private = np.isfinite(x + y)
    if not private.any():
        return points
    decide(
        f"The private coordinates of {counted(int(private.sum()), 'record')} were used.",
        "The results now hold these places, so take care in sharing them. For the public ones, add "
        f"--x-column '{points.x_column.name}' --y-column '{points.y_column.name}'.",
        "private-places",
    )
    return replace(points, x=np.where(private, x, points.x), y=np.where(private, y, points.y), private=private)


def _zone_column(table: Table, x: int) -> int | None:
    """One that may hold UTM zones, unless the coordinates are named as degrees."""
    named = table.equally_good(headers.ZONE, [x])
    return named[0] if named and headers.axis_of(table.names[x]) != ("x", True) else None


def _datum_column(table: Table, x: int) -> int | None:
    """GBIF has converted its coordinates already, and lists any trouble with that under "issue"."""
    if headers.axis_of(table.names[x]) != ("x", True) or {"gbifID", "issue"} <= set(table.names):
        return None
    datum = find_columns(table, "datum")["datum"]
    return None if datum is None or any(map(_DATE.match, table.first_cells(datum))) else datum


def _utm_zones(points: Points, column: Column) -> frozenset[int]:
    """Several are refused. Zones that are counted from 1 in a column named just "zone" are the study's own."""
    eastings, names = points.x[np.isfinite(points.x)], column.labels().names
    zones = {int(match[1]) for name in names if (match := re.fullmatch(r"(?i)\D*(\d\d?)(\.0| ?[a-z]+)?", name))}
    if not zones or max(zones) > 60 or ((eastings > 1e5) & (eastings < 9e5)).sum() <= 0.9 * len(eastings):
        return frozenset()
    if min(zones) <= 2 and not column.is_among(headers.ZONE[:1]):
        return frozenset()
    if len(zones) > 1:
        stop(
            f"{points.label}: the column '{column.name}' has several zones ({', '.join(map(str, sorted(zones)))}), and "
            "a table can have only one coordinate system. Convert it to longitude and latitude, or rename the column "
            "if these are not UTM zones."
        )
    return frozenset(zones)


def _refuse_minutes_as_decimals(points: Points) -> None:
    """Degrees and minutes that are typed as 23.57 for 23°57' never have decimals over .60."""
    if points.x_column is points.y_column:
        return
    step = len(points.x) // 100_000 + 1
    plain = (points.x_column.has_number & points.y_column.has_number)[::step]
    sizes = np.abs([points.x[::step][plain], points.y[::step][plain]]) + 1e-9
    if not (sizes <= 180).all() or (sizes % 1 > 0.605).sum() > sizes.size / 100:
        return
    degrees, tenths = (sum(len(np.unique(np.floor(axis * parts))) for axis in sizes) for parts in (1, 10))
    if degrees >= 4 and tenths >= _FEWEST_TENTHS and len(np.unique(np.floor(sizes * 10) % 10)) >= 6:
        stop(
            f"{points.label}: the decimals of '{points.x_column.name}' and '{points.y_column.name}' do not go above "
            ".60, so they seem to be minutes. If 23.57 means 23°57', write it that way, or as 23.95. If it does mean "
            "23.57 degrees, write 23.57°."
        )


def _read_axis(column: Column, axis: str) -> Floats:
    def read_text(text: str) -> float:
        degrees, hemisphere = read_angle(text.strip().removeprefix("c(").removesuffix(")"))
        if hemisphere in _OTHER_HEMISPHERES[axis]:
            raise InputError(
                f"{column.place(column.texts().index(text))} has the hemisphere of the other coordinate, so the two "
                "look swapped. Correct the table, or name the columns with --x-column and --y-column."
            )
        if hemisphere == "o":
            raise InputError(
                f"{column.place(column.texts().index(text))} could be west (oeste, ouest) or east (Ost). Write W or E."
            )
        return degrees

    column.refuse_other_headers()
    values = column.loose_numbers(read_text, largest=360)
    values[values == -9999] = np.nan
    return _west_or_south(values, column) if side_in_name(column.name, axis) < 0 else values


def _is_named_as_degrees(column: Column, axis: str, values: Floats) -> bool:
    if headers.axis_of(column.name) in (("x", True), ("y", True)):
        return True
    table = column.table
    is_twin = not headers.axis_of(column.name) and any(
        column.name == table.names[at] for pair in twin_columns(table) for at in pair
    )
    return bool((is_twin or side_in_name(column.name, axis)) and np.fmax.reduce(np.abs(values)) <= 360)


def _west_or_south(values: Floats, column: Column) -> Floats:
    """Degrees take the sign of their header, unless the cells have signs or hemispheres of their own."""
    bare = (values > 0) & (values <= 360)
    if (bare & column.has_text).any():
        labels = column.labels()
        bare &= labels.spread((not read_angle(text)[1] for text in labels.names), False)
    signed = (values < 0) & column.has_number
    if bare.sum() <= signed.sum() or bare.sum() <= (values > 360).sum():
        return values
    if signed.any():
        raise InputError(
            f"{column.place(signed.argmax())} is negative, while the header says west or south and most of the others "
            "have no sign. Write west and south as negative numbers in every row."
        )
    note(
        f"{column.table.label}: '{column.name}' is read as degrees west or south, which are negative.", "signed-by-name"
    )
    return np.where(bare, -values, values)


def _read_pairs(column: Column) -> tuple[Floats, Floats, str | None]:
    """x, y and the coordinate system that the cells state."""
    labels = column.labels()
    pairs = [read_pair(text) for text in labels.names]
    first, second = (labels.spread((pair[end] if pair else np.nan for pair in pairs), np.nan) for end in (0, 1))
    if len(systems := sorted({pair.crs for pair in pairs if pair and pair.crs})) > 1:
        raise InputError(
            f"{column.table.label}: the column '{column.name}' has points in several coordinate systems "
            f"({', '.join(systems)}). Convert them to one."
        )
    turned = labels.spread((bool(pair and not pair.is_ordered) for pair in pairs), False)
    if turned.any():
        x_first = x_comes_first(column.name)
        if x_first is None:  # no latitude is over 90
            past_pole = [
                np.mean((np.abs(axis[turned]) > 90) & (np.abs(axis[turned]) <= 180)) > 0.5 for axis in (first, second)
            ]
            if past_pole[0] == past_pole[1]:
                raise InputError(
                    f"{column.place(turned.argmax())} does not show which number is the latitude. Name the column "
                    "'lat lon' or 'lon lat', or 'x y', in the order of its numbers."
                )
            x_first = bool(past_pole[0])
        turned &= not x_first
    return np.where(turned, second, first), np.where(turned, first, second), systems[0] if systems else None
