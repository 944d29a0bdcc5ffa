"""Put together coordinates whose minutes, seconds or hemisphere have columns of their own."""

import re

import numpy as np

from maxent_sdm.arrays import Floats
from maxent_sdm.errors import InputError
from maxent_sdm.notices import listed, note
from maxent_sdm.records.coordinates import SIDES, STEMS
from maxent_sdm.tables import headers
from maxent_sdm.tables.column import Column
from maxent_sdm.tables.numbers import read_number
from maxent_sdm.tables.table import Cells, Table

_MINUTES = "(dec(imal)?)?(m|mins?|minutes?|minutos)"
_SECONDS = "(dec(imal)?)?(s|secs?|seconds?|seg|segundos)"
_SIDE = "(dir(ection)?|hem(i(sphere)?)?|ref|ew|we|ns|eastwest|northsouth)"


def whole_angles(cells: Cells, positions: tuple[int, int], x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """`x` and `y` with their other parts. A column that only its place suggests for a part is refused."""
    table, axes, angles, parts = cells.table, dict(zip("xy", positions, strict=True)), {"x": x, "y": y}, []
    minutes = {axis: _minutes_column(table, axis, at, angles[axis]) for axis, at in axes.items()}
    for axis, position in axes.items():
        if (at := minutes[axis]) is not None:
            # It may be the time spent searching, the height in metres, or the edge of a box.
            is_box = any(re.fullmatch(f"{STEMS[axis]}max|max{STEMS[axis]}", headers.key(name)) for name in table.names)
            if None in minutes.values() or is_box or re.fullmatch(r"m?\d*", headers.key(table.names[at])):
                raise _doubtful_part(table, at, "minutes", position)
            angles[axis] = _plus(angles[axis], cells.also(at), 60)
            parts.append(at)
            if (seconds := _part_column(table, axis, _SECONDS, at + 1)) is not None:
                angles[axis] = _plus(angles[axis], cells.also(seconds), 3600)
                parts.append(seconds)
        if (side := _side_column(table, axis, [position, *parts[-1:]])) is not None:
            labels = cells.also(side).labels()
            signs = labels.spread((SIDES[axis].get(name.lower(), 1) for name in labels.names), 1)
            if (unsigned := (signs < 0) & (angles[axis] > 0) & (angles[axis] <= 180)).any():
                if not _names_side(table.names[side], axis):  # it may be the aspect of a slope
                    raise _doubtful_part(table, side, "hemisphere", position)
                angles[axis] = np.where(unsigned, -angles[axis], angles[axis])
                parts.append(side)
    if parts:
        names = listed(dict.fromkeys(repr(table.names[at]) for at in parts))
        note(f"{table.label}: the coordinates were completed from {names}.", "coordinates")
    return angles["x"], angles["y"]


def _minutes_column(table: Table, axis: str, position: int, degrees: Floats) -> int | None:
    """None beside degrees that have decimals, which are whole coordinates already."""
    if (degrees % 1 > 0).sum() > np.isfinite(degrees).sum() / 2 or not (np.abs(degrees) <= 180).any():
        return None
    at = _part_column(table, axis, _MINUTES, position + 1, may_be_unnamed=True)
    return at if at is not None and any(0 < _number(cell) < 60 for cell in table.peek([at])[0].labels().names) else None


def _part_column(table: Table, axis: str, part: str, beside: int, may_be_unnamed: bool = False) -> int | None:
    """One named like lat_min, or like min if it is the column `beside` the previous part. R numbers a second min."""
    bare = rf"({part})?\d*" if may_be_unnamed else rf"{part}\d*"
    for at, key in enumerate(map(headers.key, table.names)):
        if re.fullmatch(f"{STEMS[axis]}{part}|{part}{STEMS[axis]}", key) or (at == beside and re.fullmatch(bare, key)):
            return at
    return None


def _side_column(table: Table, axis: str, parts: list[int]) -> int | None:
    """One of this axis's hemispheres that is named so, or follows one of the angle's other `parts`."""
    for at, name in enumerate(table.names):
        sides = {cell.lower() for cell in table.first_cells(at)} - {"", "na"}
        if sides and sides <= SIDES[axis].keys() and (at - 1 in parts or _names_side(name, axis)):
            return at
    return None


def _names_side(name: str, axis: str) -> bool:
    return bool(re.fullmatch(rf"{STEMS[axis]}{_SIDE}|(ew|we|ns|hem(i(sphere)?)?)\d*", headers.key(name)))


def _plus(angles: Floats, column: Column, per_degree: int) -> Floats:
    """Further from 0 by the column's minutes or seconds. Degrees of -0 are south or west too."""
    parts = column.loose_numbers(_number, largest=60)
    has_decimals = (angles % 1 > 0) & (per_degree == 60) & (parts > 0)
    wrong = (parts < 0) | (parts > 60) | (np.isnan(parts) & column.has_text) | has_decimals
    if (wrong := wrong & np.isfinite(angles)).any():
        raise InputError(
            f"{column.place(wrong.argmax())} cannot be the minutes or seconds of that row's coordinate. Give whole "
            "degrees with their sign, and minutes and seconds from 0 to 60."
        )
    return np.copysign(np.abs(angles) + np.nan_to_num(parts) / per_degree, angles)


def _number(text: str) -> float:
    return read_number(text.strip().rstrip("'\"\u2019\u201d\u2032\u2033"))[0]


def _doubtful_part(table: Table, at: int, part: str, position: int) -> InputError:
    name = table.names[at]
    return InputError(
        f"{table.label}: the column '{name}' seems to hold the {part} of '{table.names[position]}'. Put each "
        f"coordinate in one column, like -65.38 or 65°23'W, or rename '{name}' if it is something else."
    )
