"""Read a table's coordinates from the columns that hold them."""

import math
import re
from dataclasses import dataclass

import numpy as np

from maxent_sdm.arrays import Floats, Mask
from maxent_sdm.errors import InputError
from maxent_sdm.notices import note, warn
from maxent_sdm.records.coordinates import side_in_name, twin_columns, x_comes_first
from maxent_sdm.records.notation import read_angle, read_pair
from maxent_sdm.tables import headers
from maxent_sdm.tables.column import Column
from maxent_sdm.tables.table import Cells, Table
from maxent_sdm.tables.texts import Texts

_OTHER_HEMISPHERES = {"x": ("n", "s"), "y": ("e", "w", "o")}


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


def read_points(cells: Cells, positions: tuple[int, int]) -> Points:
    x_column, y_column = cells[positions[0]], cells[positions[1]]
    if x_column is y_column:
        x, y, crs = _read_pairs(x_column)
        in_degrees = x_comes_first(x_column.name, degrees_only=True) is not None
    else:
        x, y = _read_axis(x_column, "x"), _read_axis(y_column, "y")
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


def find_zone(table: Table, x: int) -> int | None:
    """A column that may hold UTM zones, unless the coordinates are named as degrees."""
    named = table.equally_good(headers.ZONE, [x])
    return named[0] if named and headers.axis_of(table.names[x]) != ("x", True) else None


def warn_of_several_zones(points: Points, column: Column) -> None:
    eastings = points.x[np.isfinite(points.x)]
    matches = [re.fullmatch(r"(\d\d?) ?[A-Za-z]?", name) for name in column.labels().names]
    zones = sorted({int(match[1]) for match in matches if match})
    if len(zones) > 1 and zones[-1] <= 60 and ((eastings > 1e5) & (eastings < 9e5)).sum() > 0.9 * len(eastings):
        warn(
            f"{points.label}: the column '{column.name}' has several zones ({', '.join(map(str, zones))}), but all "
            "rows are read in one coordinate system. If these are UTM zones, the rows of the others are misplaced by "
            "hundreds of km: convert the table to longitude and latitude.",
            "several-zones",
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
                np.mean((np.abs(each[turned]) > 90) & (np.abs(each[turned]) <= 180)) > 0.5 for each in (first, second)
            ]
            if past_pole[0] == past_pole[1]:
                raise InputError(
                    f"{column.place(turned.argmax())} does not show which number is the latitude. Name the column "
                    "'lat lon' or 'lon lat', or 'x y', in the order of its numbers."
                )
            x_first = bool(past_pole[0])
        turned &= not x_first
    return np.where(turned, second, first), np.where(turned, first, second), systems[0] if systems else None
