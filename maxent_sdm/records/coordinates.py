"""Find and read a table's coordinates."""

import math
import re
from dataclasses import dataclass

import numpy as np

from maxent_sdm.data.arrays import Floats, Mask
from maxent_sdm.errors import InputError
from maxent_sdm.notices import warn
from maxent_sdm.tables import headers
from maxent_sdm.tables.column import Column

# ruff: noqa: RUF001  (look-alike characters are the subject here)
from maxent_sdm.tables.numbers import TEXT, read_number, tidy
from maxent_sdm.tables.rows import PackedTexts
from maxent_sdm.tables.table import Cells, Table

_WORDS = {"x": "longitudes or eastings", "y": "latitudes or northings"}
_OTHER_HEMISPHERES = {"x": ("n", "s"), "y": ("e", "w", "o")}
_NAMES_LISTED = 30
_STEMS = {"x": "lo?ng?(itude?)?", "y": "lat(itude?)?"}
_MINUTES = "(dec(imal)?)?(m|mins?|minutes?|minutos)"
_SIDE = "(dir(ection)?|hem(i(sphere)?)?|ref|ew|we|ns|eastwest|northsouth)"


@dataclass(frozen=True, eq=False)
class Points:
    """Coordinates as the table gives them; NaN where there is none."""

    x: Floats
    y: Floats
    unreadable: Mask
    x_column: Column
    y_column: Column

    @classmethod
    def nowhere(cls, cells: Cells) -> "Points":
        """For a table of values, whose rows are not places."""
        blank, unknown = Column(cells.table, "", PackedTexts(), cells.lines, cells.remarks), np.full(len(cells), np.nan)
        return cls(unknown, unknown, np.zeros(len(cells), bool), blank, blank)

    @property
    def are_places(self) -> bool:
        return len(self.x_column.cells) > 0

    @property
    def label(self) -> str:
        return self.x_column.table.label

    @property
    def named_as_degrees(self) -> bool:
        return all((axis := headers.axis_of(each.name)) and axis[1] for each in (self.x_column, self.y_column))

    def unreadable_place(self, row: int) -> str:
        return (self.x_column if math.isnan(self.x[row]) and self.x_column.has_text[row] else self.y_column).place(row)


def find_coordinates(table: Table, x_column: str | None, y_column: str | None, insist: bool = True) -> tuple[int, int]:
    """The positions of x and y. Without `insist`, a table that lacks a named column is searched by the usual names."""
    given = {
        axis: table.position(name, f"--{axis}-column")
        for axis, name in (("x", x_column), ("y", y_column))
        if name is not None and (insist or table.find(name) is not None)
    }
    if len(set(given.values())) < len(given):
        raise InputError(f"--x-column and --y-column both name '{x_column}' in {table.label}. Give two columns.")
    for in_degrees in (True, False, None):
        found = {axis: [given[axis]] if axis in given else _named(table, axis, in_degrees, given) for axis in "xy"}
        if all(found.values()):
            x, y = (_choose(table, axis, found) for axis in "xy")
            _refuse_split_angle(table, "x", x)
            _refuse_split_angle(table, "y", y)
            return x, y
    raise _not_found(table, [axis for axis in "xy" if not found[axis]])


def _named(table: Table, axis: str, in_degrees: bool | None, given: dict[str, int]) -> list[int]:
    wanted = [(axis, True), (axis, False)] if in_degrees is None else [(axis, in_degrees)]
    return [at for at, name in enumerate(table.names) if headers.axis_of(name) in wanted and at not in given.values()]


def _choose(table: Table, axis: str, found: dict[str, list[int]]) -> int:
    candidates = found[axis]
    if sorted(table.names[each] for each in candidates) == ["X", "x"] and "Y" not in table.names:
        return table.names.index("x")  # R names a column of row numbers X
    return table.only(candidates, f"the {_WORDS[axis]}", f"Choose one with --{axis}-column")


def _refuse_split_angle(table: Table, axis: str, position: int) -> None:
    """Without the minutes or the hemisphere that another column holds, the degrees are another place."""
    degrees = [read_number(cell)[0] for cell in table.first_cells(position)]
    whole = all(value.is_integer() for value in degrees if not math.isnan(value))
    negative = ("w", "west") if axis == "x" else ("s", "south")
    for at, name in enumerate(table.names):
        if whole and re.fullmatch(f"{_STEMS[axis]}{_MINUTES}|{_MINUTES}{_STEMS[axis]}", headers.key(name)):
            pairs = zip(degrees, (read_number(cell)[0] for cell in table.first_cells(at)), strict=True)
            part = "minutes" if any(abs(value) <= 180 and 0 < minutes < 60 for value, minutes in pairs) else ""
        elif re.fullmatch(f"{_STEMS[axis]}{_SIDE}|ew|ns|hemisphere", headers.key(name)):
            sides = zip(degrees, table.first_cells(at), strict=True)
            part = "hemisphere" if any(0 < value <= 180 and side.lower() in negative for value, side in sides) else ""
        else:
            continue
        if part and at != position:
            raise InputError(
                f"{table.label}: the column '{name}' seems to hold the {part} of '{table.names[position]}'. Put each "
                f"coordinate in one column, like -65.38 or 65°23'W, or rename '{name}' if it is something else."
            )


def _not_found(table: Table, axes: list[str]) -> InputError:
    names = [name for name in table.names if name]
    listed = ", ".join(name[:40] for name in names[:_NAMES_LISTED]) + (", …" if len(names) > _NAMES_LISTED else "")
    if sum(read_number(name)[1] != TEXT for name in names) >= 2:
        return InputError(
            f"{table.label} has no header: its first row is {listed}. Add a row of names, such as species,lon,lat."
        )
    if shapes := [name for name in names if headers.key(name) in ("geometry", "geom", "thegeom", "wkt", "geo")]:
        return InputError(
            f"{table.label} keeps its places in the one column '{shapes[0]}'. Export it again with a column for x and "
            "one for y (in QGIS, GEOMETRY=AS_XY; in R, st_coordinates), or name them with --x-column and --y-column."
        )
    return InputError(
        f"{table.label} has no column named like {' or like '.join(_WORDS[axis] for axis in axes)}. "
        f"Its columns are: {listed}. Name the coordinates with {' and '.join(f'--{axis}-column' for axis in axes)}."
    )


def read_points(cells: Cells, positions: tuple[int, int]) -> Points:
    x_column, y_column = cells[positions[0]], cells[positions[1]]
    x, y = _read_axis(x_column, "x"), _read_axis(y_column, "y")
    unreadable = ((np.isnan(x) & x_column.has_text) | (np.isnan(y) & y_column.has_text)) & ~cells.remarks
    points = Points(x, y, unreadable, x_column, y_column)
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
        degrees, hemisphere = read_angle(text)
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
    return values


_SIGNS = str.maketrans(dict.fromkeys("º˚⁰∘", "°") | dict.fromkeys("′’‘´`ʹ", "'") | dict.fromkeys("″”“ʺ", '"'))
_HEMISPHERE = r"north|south|east|west|norte|sur|sul|este|oeste|leste|nord|sud|ouest|ost|[nsewol]"
_NUMBER = r"\d+(?:[.,]\d+)?"
_ANGLE = re.compile(
    rf"(?:(?P<before>{_HEMISPHERE})\.? ?)?(?P<sign>[-+]?) ?(?P<degrees>{_NUMBER})"
    rf"(?:(?: ?(?:°|deg|d|:|-) ?| )(?P<minutes>{_NUMBER})"
    rf"(?:(?: ?(?:'|min|m|:|-) ?| )(?P<seconds>{_NUMBER}) ?(?:\"+|'+|sec)?| ?(?:'|min|m))?| ?(?:°|deg|d))?"
    rf" ?(?:(?P<after>{_HEMISPHERE})\.?)?",
    re.ASCII,
)
_DIRECTIONS = {"sur": "s", "oeste": "w", "ouest": "w", "ost": "e", "leste": "e", "l": "e"}


def read_angle(cell: str) -> tuple[float, str]:
    """Signed degrees and the hemisphere's letter, if any. NaN for anything else, or for a doubtful form."""
    text = " ".join(tidy(cell).translate(_SIGNS).lower().replace("â°", "°").split())
    # In 10d30m15s the s stands for seconds, not for south.
    match = _ANGLE.fullmatch(re.sub(r"(m ?[\d.,]+ ?)s(?![a-z]{2})", r'\1"', text))
    if not match or (match["before"] and match["after"]):
        return math.nan, ""
    written = [part.replace(",", ".") for part in match.group("degrees", "minutes", "seconds") if part]
    parts = list(map(float, written))
    word = match["before"] or match["after"] or ""
    letter = _DIRECTIONS.get(word, word[:1])
    is_date = not letter and "-" in text[1:]
    if is_date or any("." in part for part in written[:-1]) or any(part > 60 for part in parts[1:]):
        return math.nan, ""
    if letter == "o" or (match["sign"] == "-" and letter in ("n", "e")):  # O is west in Spanish and east in German
        return math.nan, letter
    degrees = sum(part / 60**place for place, part in enumerate(parts))
    return -degrees if match["sign"] == "-" or letter in ("s", "w") else degrees, letter
