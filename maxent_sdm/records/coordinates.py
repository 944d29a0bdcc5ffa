"""Find the columns that hold a table's coordinates."""

import re
from collections.abc import Iterator

from maxent_sdm.errors import InputError
from maxent_sdm.notices import listed, note
from maxent_sdm.records.notation import read_angle, read_pair
from maxent_sdm.tables import headers
from maxent_sdm.tables.numbers import MISSING, TEXT, read_number
from maxent_sdm.tables.table import Table

_WORDS = {"x": "longitudes or eastings", "y": "latitudes or northings"}
STEMS = {"x": "lo?ng?(itude?)?", "y": "lat(itude?)?"}
SIDES = {
    "x": dict.fromkeys(("w", "west", "oeste", "ouest"), -1) | dict.fromkeys(("e", "east", "este", "leste"), 1),
    "y": dict.fromkeys(("s", "south", "sur", "sul", "sud"), -1) | dict.fromkeys(("n", "north", "norte", "nord"), 1),
}
_PART = re.compile(
    r"min|max|sec|err|sd|var|diff|delta|range|prec|uncert|acc|res|scale|std|norm|sin|cos|^[msz] | [msz]$"
)
"""In the name of something that is only part of a coordinate, or is worked out from it."""
_SHAPES = ("geometry", "geom", "thegeom", "wkt", "geo", "geopoint", "idigbiogeopoint")
_PLACE_NAME = re.compile(r"coord|gps|location|position|point|geo|koordinat")


def find_coordinates(table: Table, x_column: str | None, y_column: str | None, insist: bool = True) -> tuple[int, int]:
    """The positions of x and y, which are the same if one column holds both.

    Without `insist`, a table that lacks a named column is searched by the usual names.
    """
    if found := find_coordinates_if_any(table, x_column, y_column, insist):
        return found
    given = _given(table, x_column, y_column, insist)
    raise _not_found(table, [axis for axis in "xy" if axis not in given and not _named(table, axis, None, given)])


def find_coordinates_if_any(
    table: Table, x_column: str | None, y_column: str | None, insist: bool = True
) -> tuple[int, int] | None:
    """As `find_coordinates`, but None for a table that has none."""
    given = _given(table, x_column, y_column, insist)
    if table.geometry and not given:
        return table.geometry
    if len(named := set(given.values())) == 1 and _holds_pairs(table, at := named.pop(), any_name=True):
        return at, at
    if len(set(given.values())) < len(given):
        raise InputError(f"--x-column and --y-column both name '{x_column}' in {table.label}. Give two columns.")
    for found in _searches(table, given):
        if all(found.values()):
            return _choose(table, "x", found), _choose(table, "y", found)
    if sum(read_number(name)[1] < MISSING for name in table.names) > len(table.names) / 2:
        raise _not_found(table, ["x", "y"])  # for lack of a header
    return None if given else _column_of_both(table)


def _given(table: Table, x_column: str | None, y_column: str | None, insist: bool) -> dict[str, int]:
    return {
        axis: table.position(name, f"--{axis}-column")
        for axis, name in (("x", x_column), ("y", y_column))
        if name is not None and (insist or table.find(name) is not None)
    }


def _searches(table: Table, given: dict[str, int]) -> Iterator[dict[str, list[int]]]:
    """The candidates for each axis, by ever looser names."""
    for in_degrees in (True, False, None):
        yield {axis: [given[axis]] if axis in given else _named(table, axis, in_degrees, given) for axis in "xy"}
    yield {axis: [given[axis]] if axis in given else _named_by_side(table, axis, given) for axis in "xy"}
    if not given and len(pairs := twin_columns(table)) == 1 and not _column_of_both(table):
        x, y = pairs[0]
        note(f"{table.label}: '{table.names[x]}' and '{table.names[y]}' are taken as the coordinates.", "coordinates")
        yield {"x": [x], "y": [y]}


def twin_columns(table: Table) -> list[tuple[int, int]]:
    """Columns of angles whose names differ only in longitude and latitude, like start_lon and start_lat."""

    def by_rest(axis: str, largest: int) -> dict[str, int]:
        found = {}
        for at, name in enumerate(table.names):
            rest, count = re.subn(STEMS[axis], " ", headers.key(name))
            sizes = [abs(read_angle(cell)[0]) for cell in table.first_cells(at) if cell] if count == 1 else []
            if sum(size <= largest and not size.is_integer() for size in sizes) > len(sizes) / 2:
                found[rest] = at
        return found

    longitudes, latitudes = by_rest("x", 360), by_rest("y", 90)
    return [(at, latitudes[rest]) for rest, at in longitudes.items() if rest in latitudes and not _PART.search(rest)]


def _named_by_side(table: Table, axis: str, given: dict[str, int]) -> list[int]:
    """Those like "Long W", or else a bare W over angles: N and S may be nitrogen and sulphur."""
    found = _named(table, axis, True, given)
    for at, name in enumerate(table.names):
        if at not in (*given.values(), *found) and side_in_name(name, axis):
            rest = " ".join(word for word in headers.words(name) if word not in SIDES[axis])
            cells = [cell for cell in table.first_cells(at) if cell]
            angles = sum(bool(re.search(r"[°º]|[.,]\d{4}", cell)) and abs(read_angle(cell)[0]) <= 180 for cell in cells)
            if headers.axis_of(rest) == (axis, True) or (rest in ("", "deg", "degrees") and angles > len(cells) / 2):
                found.append(at)
    return found


def _column_of_both(table: Table) -> tuple[int, int] | None:
    if found := [at for at in range(len(table.names)) if _holds_pairs(table, at)]:
        at = table.only(found, "the coordinates", "Choose one with --x-column")
        return at, at
    for at in range(len(table.names) - 1):  # R writes c(x, y) without quotes, which makes two cells
        if not table.names[at + 1] and {cell[:2] for cell in table.first_cells(at)} == {"c("}:
            return at, at + 1
    return None


def _holds_pairs(table: Table, position: int, any_name: bool = False) -> bool:
    """Two bare numbers may be anything, so they need a name that speaks of places."""
    name = table.names[position]
    cells = [cell for cell in table.first_cells(position) if read_number(cell)[1] != MISSING]
    if not cells:
        return headers.key(name) in _SHAPES
    is_named = any_name or x_comes_first(name) is not None or bool(_PLACE_NAME.search(headers.key(name)))
    pairs = (read_pair(cell) for cell in cells if read_number(cell)[1] == TEXT)
    return sum(1 for pair in pairs if pair and (pair.is_ordered or is_named)) > len(cells) / 2


def _named(table: Table, axis: str, in_degrees: bool | None, given: dict[str, int]) -> list[int]:
    wanted = [(axis, True), (axis, False)] if in_degrees is None else [(axis, in_degrees)]
    return [at for at, name in enumerate(table.names) if headers.axis_of(name) in wanted and at not in given.values()]


def _choose(table: Table, axis: str, found: dict[str, list[int]]) -> int:
    candidates = found[axis]
    if sorted(table.names[at] for at in candidates) == ["X", "x"] and "Y" not in table.names:
        return table.names.index("x")  # R names a column of row numbers X
    return table.only(candidates, f"the {_WORDS[axis]}", f"Choose one with --{axis}-column")


def _not_found(table: Table, axes: list[str]) -> InputError:
    names = [name for name in table.names if name]
    columns = listed((name[:40] for name in names), 30)
    if sum(read_number(name)[1] != TEXT for name in names) >= 2:
        return InputError(
            f"{table.label} has no header: its first row is {columns}. Add a row of names, such as species,lon,lat."
        )
    if shapes := [name for name in names if headers.key(name) in _SHAPES]:
        return InputError(
            f"{table.label}: the column '{shapes[0]}' does not hold points, such as POINT (-65.4 -10.2). Export the "
            "table again with a column for x and one for y, or name them with --x-column and --y-column."
        )
    return InputError(
        f"{table.label} has no column named like {' or like '.join(_WORDS[axis] for axis in axes)}. "
        f"Its columns are: {columns}. Name the coordinates with {' and '.join(f'--{axis}-column' for axis in axes)}."
    )


def side_in_name(name: str, axis: str) -> int:
    """-1 for a name like W or "Latitude (S)", 1 for one like E, and 0 for one that names no side, or both."""
    sides = {SIDES[axis][word] for word in headers.words(name) if word in SIDES[axis]}
    return sides.pop() if len(sides) == 1 else 0


def x_comes_first(name: str, degrees_only: bool = False) -> bool | None:
    """For a name that has both coordinates, like "Latitude, Longitude" or "XY". None for any other."""
    parts = re.findall(r"lat|lon|lng", headers.key(name))
    if len(parts) < 2 and not degrees_only:
        parts = re.findall(r"east|north", headers.key(name)) or [
            letter for word in headers.words(name) if word in ("x", "y", "xy", "yx") for letter in word
        ]
    are_x = [part in ("lon", "lng", "east", "x") for part in parts]
    return are_x[0] if sorted(are_x) == [False, True] else None
