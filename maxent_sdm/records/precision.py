"""How far from its coordinates a record may lie, by what its table states and by how the coordinates are rounded."""

import math
import re

import numpy as np

from maxent_sdm.arrays import Floats, Mask
from maxent_sdm.errors import InputError
from maxent_sdm.geo.distance import KM_PER_DEGREE
from maxent_sdm.records import sources
from maxent_sdm.records.filters import RENAME_ONE, Filters
from maxent_sdm.records.records import Records, RecordTable, Role
from maxent_sdm.tables import headers
from maxent_sdm.tables.column import Column
from maxent_sdm.tables.table import Table

_MOST_CELLS = 5
_MOST_KM_WITHOUT_CELLS = 100
_DISTANCE = re.compile(r"[±~<]? ?(\d+(?:\.\d+)?) ?(k?)m")
_FIELDS = dict.fromkeys(("uncertainty", "public uncertainty"), sources.Field("", metres=1))
_FIELDS |= {purpose: field for purpose, field in sources.FIELDS.items() if field.metres or field.typical_metres}
_DEGREE_STEPS = (1, 1 / 2, 1 / 4, 1 / 5, 1 / 6, 1 / 10, 1 / 12, 1 / 20, 1 / 60, 1 / 100, 1 / 1000)
_METRE_STEPS = (100_000, 50_000, 10_000, 5000, 2000, 1000, 100)
_FEWEST_VALUES = 8
"""Of the two coordinates together. Fewer may be round by chance."""
_ROWS_TRIED = 200


def uncertainty_columns(table: Table, filters: Filters) -> dict[str, int | None]:
    """Two columns that are equally good are an error only under --max-uncertainty."""
    found = sources.find_columns(table, *_FIELDS, "step in degrees")
    for purpose, names in (("uncertainty", headers.UNCERTAINTY), ("public uncertainty", headers.PUBLIC_UNCERTAINTY)):
        if filters.max_uncertainty is None:
            found[purpose] = next(iter(table.equally_good(names)), None)
        else:
            found[purpose] = table.best(names, "the uncertainty", RENAME_ONE)
    return found


def states_uncertainty(table: RecordTable) -> bool:
    return not table.columns.keys().isdisjoint([*_FIELDS, "step in degrees"])


def stated_metres(records: Records, insist: bool = False) -> Floats:
    """The largest uncertainty that each row states, or NaN. With `insist`, other text in a kept row is an error."""
    metres, private = _stated_steps(records), records.table.points.private
    for purpose, field in _FIELDS.items():
        column = records.table.column(purpose) if insist else records.describing(purpose)
        if column is None:
            continue
        if field.typical_metres:
            labels = column.labels()
            classes = (headers.key(name.removesuffix(".0")) for name in labels.names)
            stated = labels.spread((field.typical_metres.get(name, np.nan) for name in classes), np.nan)
        else:
            distances = _read_distances(column, field.metres, records.kept if insist else None)
            stated = field.metres * distances.clip(min=0) ** field.power
        if field.is_last_resort:
            stated[~np.isnan(metres)] = np.nan
        if purpose == "public uncertainty" and private is not None:
            stated[private] = np.nan
        np.fmax(metres, stated, out=metres)
    return metres


def _stated_steps(records: Records) -> Floats:
    """coordinatePrecision often holds metres or a count of digits, so it counts only where the coordinates agree."""
    metres, column = np.full(len(records), np.nan), records.describing("step in degrees")
    if column is not None and column.has_number.any():
        points, steps = records.table.points, column.loose_numbers(largest=math.inf)
        rows = np.flatnonzero((steps >= _DEGREE_STEPS[-1]) & (steps <= _DEGREE_STEPS[0]))
        halves = 2 * np.array([points.x[rows], points.y[rows]]) / steps[rows]  # a square's corner or its centre
        rows = rows[(np.abs(halves - halves.round()) < 0.01).all(axis=0)]
        metres[rows] = 1000 * KM_PER_DEGREE * steps[rows]
    return metres


def _read_distances(column: Column, unit: float, used: Mask | None) -> Floats:
    """Read 30, "30 m" or "±2 km", in units of `unit` metres. Other text is an error in the rows that are `used`."""

    def with_unit(text: str) -> float:
        match = _DISTANCE.fullmatch(text.strip().lower())
        return float(match[1]) * (1000 if match[2] else 1) / unit if match else math.nan

    try:
        distances = column.loose_numbers(with_unit)
    except InputError:
        if used is not None:
            raise
        return column.loose_numbers(with_unit, largest=math.inf)  # the smaller reading of 1,234 drops no record
    if used is not None:
        column.numbers(used & np.isnan(distances))
    return distances


def imprecise(records: Records) -> Mask | None:
    """The rows that are vaguer than five cells, or without cells than 100 km."""
    if records.is_made_up:
        return None
    limit_km = _MOST_KM_WITHOUT_CELLS if records.cell_km is None else _MOST_CELLS * records.cell_km * (1 + 1e-6)
    if _rounding_km(records) > limit_km and not _at_cell_centres(records):
        return np.isfinite(records.table.points.x + records.table.points.y)
    if records.filters.max_uncertainty is not None:
        return None  # the user's own limit holds
    km = stated_metres(records) / 1000
    # The uncertainty that obscuring adds has its own flag, so that one option keeps those records.
    return (km > limit_km) & ((km > _MOST_KM_WITHOUT_CELLS) | ~records.account.flagged(sources.OBSCURED))


def _rounding_km(records: Records) -> float:
    """The largest usual step that all coordinates are rounded to, or 0. A survey's sites may be an exact grid."""
    points = records.table.points
    placed = np.isfinite(points.x + points.y) & ((points.x != 0) | (points.y != 0))
    if records.table.role is Role.SURVEY or not placed.any():
        return 0
    first = np.flatnonzero(placed)[:_ROWS_TRIED]
    steps, km_per_unit = (_DEGREE_STEPS, KM_PER_DEGREE) if records.conversion.in_degrees else (_METRE_STEPS, 0.001)
    for step in steps:
        if all(_in_steps(axis[rows], step) for rows in (first, placed) for axis in (points.x, points.y)):
            values = len(np.unique(points.x[placed])) + len(np.unique(points.y[placed]))
            return step * km_per_unit if values >= _FEWEST_VALUES else 0
    return 0


def _in_steps(values: Floats, step: float) -> bool:
    """Whether they are whole steps apart, from any origin: an atlas gives the centres of its squares."""
    steps = (values - values[0]) / step
    return bool(np.abs(steps - steps.round()).max() < 0.01)


def _at_cell_centres(records: Records) -> bool:
    grid = records.environment.frame.grid
    if grid is None:
        return False
    rows, columns, inside = grid.cells_of(records.x, records.y)
    x, y = grid.centres(rows[inside], columns[inside])
    across = (x - records.x[inside] + 180) % 360 - 180 if grid.geometry.geographic else x - records.x[inside]
    return bool((np.hypot(across, y - records.y[inside]) < 0.05 * min(grid.cell_size)).all())
