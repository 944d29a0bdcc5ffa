"""Maxent's input tables: species, x and y by position, then any variables by name ("samples with data", or SWD)."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from maxent_sdm.arrays import Integers
from maxent_sdm.data.sites import Sites
from maxent_sdm.errors import InputError
from maxent_sdm.geo.distance import Geometry
from maxent_sdm.java.flags import Flags
from maxent_sdm.notices import counted, listed, note, warn
from maxent_sdm.records.coordinates import find_coordinates
from maxent_sdm.records.environment import Environment, Places, Rows
from maxent_sdm.records.frame import Conversion, Frame
from maxent_sdm.records.points import read_points_as_written
from maxent_sdm.records.presence import ABSENT, BLANK, fallback_columns, presence_columns, read_doubtful_presence
from maxent_sdm.records.records import Records, RecordTable, Role
from maxent_sdm.records.rules import rules_named
from maxent_sdm.records.screening import apply_rules, screen, warn_of_drops
from maxent_sdm.records.species import find_species, read_names
from maxent_sdm.study.placement import PlacementCheck
from maxent_sdm.tables import headers
from maxent_sdm.tables.column import Labels
from maxent_sdm.tables.numbers import TEXT, read_number
from maxent_sdm.tables.table import open_table
from maxent_sdm.tables.variables import read_measurements

if TYPE_CHECKING:
    from maxent_sdm.layers.stack import LayerStack

# Maxent's own replacements, and what no file name may hold.
_UNSAFE = re.compile(r"""[ /()'\\?!~{}<>:|*\x00-\x1f]|^\.""")
_PRESENCE = "presence, choice"
_COORDINATE_RULES = (
    "no-coordinates",
    "unreadable-coordinates",
    "zero-coordinates",
    "impossible-coordinates",
    "off-grid",
)


def safe_name(name: str) -> str:
    return _UNSAFE.sub("_", name.strip().replace('"', ""))


class MaxentTable:
    """A samples, test samples, background or projection file, of which only the header has been read."""

    def __init__(self, path: str | Path) -> None:
        self._table = open_table(path)
        self.path, self.label = Path(path), self._table.label
        self._species, self._x, self._y = self._roles()
        taken = (self._species, self._x, self._y)
        self.variables = {name: at for at, name in enumerate(self._table.names) if name and at not in taken}
        self.axes = self._table.names[self._x], self._table.names[self._y]

    def _roles(self) -> tuple[int, int, int]:
        names = self._table.names
        start = int(len(names) > 3 and not names[0])  # R's row names
        if len(names) < 3:
            raise InputError(
                f"{self.label} has {counted(len(names), 'column')} ({', '.join(names)}), but Maxent's tables start "
                "with three: species, x and y."
            )
        first, second = names[start + 1 : start + 3]
        if any(name and read_number(name)[1] != TEXT for name in (first, second)):
            raise InputError(f"{self.label} has no header. Add a first row of names, such as species,lon,lat.")
        if headers.roles(names[start : start + 2]) == {"x", "y"} and "species" not in headers.roles(names):
            raise InputError(f"{self.label} starts with its coordinates. Add a first column with the species' name.")
        if not (headers.axis_of(first) and headers.axis_of(second)) and headers.roles(names) == {"species", "x", "y"}:
            species, (x, y) = find_species(self._table, None), find_coordinates(self._table, None, None)
            warn(f"{self.label}: the coordinates are not in columns 2 and 3. {names[x]} and {names[y]} are used.")
            return species or 0, x, y
        if "lat" in first.lower() and "lat" not in second.lower():
            warn(f"{self.label}: the latitude ({first}) comes before the longitude, so the two are swapped.")
            return start, start + 2, start + 1
        return start, start + 1, start + 2

    def columns_of(self, variables: Iterable[str]) -> dict[str, int]:
        """The positions of those that it has."""
        found = {name: self._table.find(name) for name in variables}
        return {name: at for name, at in found.items() if at is not None and at in self.variables.values()}

    def require(self, variables: Collection[str], why: str) -> None:
        found = self.columns_of(variables)
        if missing := [name for name in variables if name not in found]:
            raise InputError(
                f"{self.label} has no column for {', '.join(missing)}. {why} Its variables are: "
                f"{listed(self.variables) or 'none'}."
            )

    def read(self, role: Role, variables: Sequence[str]) -> RecordTable:
        """Its coordinates as they are written, those of the variables that it has, and for samples the species."""
        columns = {"x": self._x, "y": self._y, "species": self._species}
        taken, presence = (*columns.values(), *self.columns_of(variables).values()), []
        if role is Role.OCCURRENCES:
            presence = presence_columns(self._table, taken)
            presence += fallback_columns(self._table, presence, taken)
        cells = self._table.read([*taken, *presence])
        columns |= {f"{_PRESENCE} {rank}": position for rank, position in enumerate(presence)}
        species = Labels([], np.full(len(cells), -1, np.int32))
        if role is Role.OCCURRENCES:
            species = self._file_names(read_names(cells[self._species]))
        return RecordTable(role, cells, columns, read_points_as_written(cells, (self._x, self._y)), species)

    def _file_names(self, species: Labels) -> Labels:
        owners: dict[str, str] = {}
        for name in species.names:
            if (other := owners.setdefault(safe_name(name).casefold(), name)) != name:
                raise InputError(
                    f"{self.label}: the species '{other}' and '{name}' would both have their results in files "
                    f"named {safe_name(name)}. Rename one, or spell them alike if they are one species."
                )
        return species.merged(map(safe_name, species.names))


@dataclass(frozen=True, eq=False, kw_only=True)
class _MaxentEnvironment(Environment):
    """A table's own values go before the grids', so each row is a place, even if it shares its cell."""

    columns: Mapping[str, int]
    """The positions of the variables that are read from the table."""
    flags: Flags
    stack: LayerStack | None = None

    @property
    def from_grids(self) -> list[str]:
        return [name for name in self.stack.names if name not in self.columns] if self.stack else []

    def sample(self, rows: Rows) -> Places:
        """A place is the centre of its row's cell, if it has one, so that duplicates are found by cell."""
        nodata = self.flags.nodata if self.flags.nodata != Flags.nodata else None
        values = {name: read_measurements(rows.cells[at], nodata, guess=False) for name, at in self.columns.items()}
        x, y = rows.x, rows.y
        if self.stack is not None:
            from maxent_sdm.layers.cells import values_at

            if self.from_grids:
                values |= values_at(self.stack.using(self.from_grids), x, y, jobs=self.flags.jobs)
            row, column, inside = self.stack.grid.cells_of(x, y)
            x, y = np.where(inside, self.stack.grid.centres(row, column), (x, y))
        return Places(x, y, np.arange(len(x)), values)


def read_complete_rows(table: MaxentTable, variables: Sequence[str], flags: Flags) -> Sites:
    """The rows of an SWD background or projection file that have every variable."""
    table.require(variables, "An SWD file needs every variable of the model.")
    environment = _MaxentEnvironment(columns=table.columns_of(variables), flags=flags)
    records = screen(table.read(Role.SITES, variables), environment, rules_named("no-data"))
    warn_of_drops(records)
    if not records.kept.any():
        raise InputError(f"{table.label} has no row with a value for every variable. Check its no-data values.")
    return _sites(records, np.flatnonzero(records.kept))


def read_samples(
    table: MaxentTable,
    variables: Sequence[str],
    stack: LayerStack | None,
    flags: Flags,
    choose: Callable[[Sequence[str]], Collection[str]] = set,
    remove_duplicates: bool = False,
) -> dict[str, Sites]:
    """The usable records of the species that `choose` picks, in the file's order."""
    if stack is None:
        table.require(variables, "With an SWD background, the samples must be SWD too.")
    given = variables if stack is None else _given_in_file(table, variables)
    frame = Frame(Geometry()) if stack is None else Frame.of_grid(stack.grid)
    environment = _MaxentEnvironment(frame=frame, columns=table.columns_of(given), flags=flags, stack=stack)
    conversion = Conversion(in_degrees=bool(environment.from_grids) and frame.geometry.geographic)
    records = screen(table.read(Role.OCCURRENCES, given), environment, rules_named("no-species"), conversion=conversion)
    species = records.table.species
    chosen = choose(species.names)
    records.account.drop(species.spread((name not in chosen for name in species.names), False), "other-species")
    if environment.from_grids:
        _place_on_grid(records)
    if flags.allowpartialdata:
        _refuse_partial_data(records)
    apply_rules(records, rules_named("no-data"))
    warn_of_drops(records)
    if not records.kept.any():
        raise _nothing_usable(records)
    _refuse_absences(records)
    if remove_duplicates:
        _remove_duplicates(records)
    by_species = zip(species.names, records.rows_by_species(), strict=True)
    return {name: _sites(records, rows) for name, rows in by_species if name in chosen}


def _sites(records: Records, rows: Integers) -> Sites:
    """With the file's own coordinates, which Maxent's tables repeat."""
    return replace(records.sites(rows), x=records.table.points.x[rows], y=records.table.points.y[rows])


def _given_in_file(table: MaxentTable, variables: Sequence[str]) -> list[str]:
    """Only a grid's exact name displaces it, as in Java: a column BIO1 may be in other units than the grid bio1."""
    exact = [name for name in variables if name in table.variables]
    if exact:
        taken = f"The records' values of {', '.join(exact)} are taken from {table.label}, not from the grids."
        note(taken, "values-from-table")
    if near := [name for name in table.columns_of(variables) if name not in exact]:
        warn(
            f"{table.label} has columns named nearly like {', '.join(near)}. They are ignored, and the grids are read. "
            "To use a column instead, give it the grid's exact name.",
            "ignored-columns",
        )
    return exact


def _place_on_grid(records: Records) -> None:
    grid = records.environment.frame.grid
    assert grid is not None
    apply_rules(records, rules_named(*_COORDINATE_RULES))
    on_grid = PlacementCheck(records, lambda x, y: grid.cells_of(x, y)[2])
    on_grid.refuse_swapped("Put x (longitude) in column 2, and y in column 3.")


def _refuse_partial_data(records: Records) -> None:
    gaps = np.isnan(list(records.values.values()))
    if (partial := gaps.any(axis=0) & ~gaps.all(axis=0) & records.kept).any():
        raise InputError(
            f"{records.table.label}, {records.table.line_of(partial.argmax())}, lacks some variables, and fitting such "
            "records (allowpartialdata) is not supported. Leave the flag out to drop them, or fill in the values."
        )


def _nothing_usable(records: Records) -> InputError:
    points, grid = records.table.points, records.environment.frame.grid
    start = f"{records.table.label} has no record with a value for every variable."
    if grid is None:
        return InputError(f"{start} Check its no-data values, or leave out the empty variable with -N.")
    west, south, east, north = grid.bounds
    return InputError(
        f"{start} The layers span x {west:.10g} to {east:.10g} and y {south:.10g} to {north:.10g}, and its first "
        f"record is at {points.x[0]:.10g}, {points.y[0]:.10g}. Give x and y in the layers' coordinate system."
    )


def _remove_duplicates(records: Records) -> None:
    total = int(records.kept.sum())
    apply_rules(records, rules_named("duplicate"))
    if dropped := total - int(records.kept.sum()):
        place = "in the same cell" if records.environment.frame.grid else "at the same coordinates"
        tell = warn if dropped > total / 2 else note
        what = f"{counted(dropped, 'record')} dropped, {place} as another"
        tell(f"{records.table.label}: {what} (noremoveduplicates keeps them).", "duplicate")


def _refuse_absences(records: Records) -> None:
    """Java Maxent would fit them as presences. A row that is blank in one presence column goes by the next."""
    table, unstated = records.table, records.kept.copy()
    for column in (table.cells[at] for purpose, at in table.columns.items() if purpose.startswith(_PRESENCE)):
        states = read_doubtful_presence(column)
        if (absent := unstated & (states == ABSENT)).any():
            raise InputError(
                f"{table.label} marks {counted(int(absent.sum()), 'record')} as absent in the column '{column.name}' "
                f"(first on {table.line_of(absent.argmax())}), and Maxent takes every row as a presence. Remove the "
                "absences from the file, or use sdm fit, which leaves them out."
            )
        unstated &= states == BLANK
