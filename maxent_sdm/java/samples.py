"""Maxent's input tables: species, x and y by position, then any variables by name ("samples with data", or SWD)."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from maxent_sdm.data.arrays import Floats, Mask
from maxent_sdm.data.sites import Sites
from maxent_sdm.errors import InputError
from maxent_sdm.java.flags import Flags
from maxent_sdm.notices import counted, note, warn
from maxent_sdm.records.coordinates import find_coordinates, read_points
from maxent_sdm.records.species import find_species, read_names
from maxent_sdm.tables import headers
from maxent_sdm.tables.column import Labels
from maxent_sdm.tables.numbers import TEXT, read_number
from maxent_sdm.tables.table import Cells, open_table
from maxent_sdm.tables.variables import read_measurements

if TYPE_CHECKING:
    from maxent_sdm.layers.stack import LayerStack

# Maxent's own replacements, and what no file name may hold.
_UNSAFE = re.compile(r"""[ /()'\\?!~{}<>:|*\x00-\x1f]|^\.""")


def safe_name(name: str) -> str:
    return _UNSAFE.sub("_", name.strip().replace('"', ""))


class MaxentTable:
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
        if not (headers.axis_of(first) and headers.axis_of(second)) and headers.roles(names) == {"species", "x", "y"}:
            species, (x, y) = find_species(self._table, None), find_coordinates(self._table, None, None)
            warn(f"{self.label}: the coordinates are not in columns 2 and 3. {names[x]} and {names[y]} are used.")
            return species or 0, x, y
        if "lat" in first.lower() and "lat" not in second.lower():
            warn(f"{self.label}: the latitude ({first}) comes before the longitude, so the two are swapped.")
            return start, start + 2, start + 1
        return start, start + 1, start + 2

    def column_of(self, variable: str) -> int | None:
        position = self._table.find(variable)
        return position if position in self.variables.values() else None

    def require(self, variables: Collection[str], why: str) -> None:
        if missing := [name for name in variables if self.column_of(name) is None]:
            raise InputError(
                f"{self.label} has no column for {', '.join(missing)}. {why} Its variables are: "
                f"{', '.join(list(self.variables)[:40]) or 'none'}."
            )

    def read(self, variables: Sequence[str], flags: Flags) -> Rows:
        """With those of the variables that it has."""
        columns = {name: at for name in variables if (at := self.column_of(name)) is not None}
        cells = self._table.read([self._species, self._x, self._y, *columns.values()])
        points = read_points(cells, (self._x, self._y))
        nodata = flags.nodata if flags.nodata != Flags.nodata else None
        values = {name: read_measurements(cells[at], nodata) for name, at in columns.items()}
        return Rows(self, cells, self._species, Sites(points.x, points.y, values), np.ones(len(cells), bool))


@dataclass(frozen=True, eq=False)
class Rows:
    table: MaxentTable
    cells: Cells
    species_column: int
    sites: Sites
    """Every row, with NaN for what is missing."""
    kept: Mask

    def species(self) -> Labels:
        """Under the names that their files get."""
        labels = read_names(self.cells[self.species_column])
        owners: dict[str, str] = {}
        for name in labels.names:
            if (other := owners.setdefault(safe_name(name).casefold(), name)) != name:
                raise InputError(
                    f"{self.table.label}: the species '{other}' and '{name}' would both have their results in files "
                    f"named {safe_name(name)}. Rename one, or spell them alike if they are one species."
                )
        return labels.merged(map(safe_name, labels.names))

    def drop(self, which: Mask, reason: str) -> None:
        if (which := which & self.kept).any():
            first = f"{self.cells.table.line_word} {self.cells.lines[which.argmax()]}"
            warn(f"{self.table.label}: {counted(int(which.sum()), 'row')} dropped, {reason} (first on {first}).")
            self.kept[which] = False

    def drop_incomplete(self, sites: Sites) -> None:
        gaps = {name: gap for name, column in sites.values.items() if (gap := np.isnan(column) & self.kept).any()}
        if gaps:
            self.drop(np.logical_or.reduce(list(gaps.values())), f"with no value for {', '.join(gaps)}")


def read_complete_rows(table: MaxentTable, variables: Sequence[str], flags: Flags) -> Sites:
    """An SWD background or projection file."""
    table.require(variables, "An SWD file needs every variable of the model.")
    rows = table.read(variables, flags)
    rows.drop_incomplete(rows.sites)
    if not rows.kept.any():
        raise InputError(f"{table.label} has no row with a value for every variable. Check its no-data values.")
    return rows.sites.take(rows.kept)


def read_samples(
    table: MaxentTable,
    variables: Sequence[str],
    stack: LayerStack | None,
    choose: Callable[[Sequence[str]], Collection[str]],
    flags: Flags,
) -> dict[str, Sites]:
    """The usable records of the chosen species, in the file's order. The file's own values go before the grids'."""
    if stack is None:
        table.require(variables, "With an SWD background, the samples must be SWD too.")
    rows = table.read(variables if stack is None else _given_in_file(table, variables), flags)
    species = rows.species()
    chosen = choose(species.names)
    rows.drop(species.codes < 0, "with no species")
    rows.kept[~species.spread((name in chosen for name in species.names), False)] = False
    wanted = rows.kept.any()
    sites = rows.sites if stack is None else _placed(rows, stack, flags)
    _refuse_partial_data(rows, sites, flags)
    rows.drop_incomplete(sites)
    if wanted and not rows.kept.any():
        raise _nothing_usable(rows, stack)
    kept = np.flatnonzero(rows.kept)
    kept = kept[np.argsort(species.codes[kept], kind="stable")]
    groups = np.split(kept, np.searchsorted(species.codes[kept], np.arange(1, len(species.names))))
    return {name: sites.take(group) for name, group in zip(species.names, groups, strict=False) if name in chosen}


def _given_in_file(table: MaxentTable, variables: Sequence[str]) -> list[str]:
    """Only a grid's exact name displaces it, as in Java: a column BIO1 may be in other units than the grid bio1."""
    exact = [name for name in variables if name in table.variables]
    if exact:
        note(f"The records' values of {', '.join(exact)} are taken from {table.label}, not from the grids.")
    if near := [name for name in variables if name not in exact and table.column_of(name) is not None]:
        warn(
            f"{table.label} has columns named nearly like {', '.join(near)}. They are ignored, and the grids are read. "
            "To use a column instead, give it the grid's exact name."
        )
    return exact


def _placed(rows: Rows, stack: LayerStack, flags: Flags) -> Sites:
    from maxent_sdm.java.grids import values_at

    sites = rows.sites
    lacking = [name for name in stack.names if name not in sites.values]
    if not lacking:
        return sites
    rows.drop(np.isnan(sites.x + sites.y), "without readable coordinates")
    if stack.grid.geometry.geographic:
        rows.drop((sites.x == 0) & (sites.y == 0), "at exactly (0, 0), which usually stands for an unknown place")
    _refuse_swapped(rows, stack)
    rows.drop(~stack.grid.cells_of(sites.x, sites.y)[2], "outside the layers")
    x = np.where(rows.kept, sites.x, np.nan)
    return replace(sites, values={**sites.values, **values_at(stack, lacking, x, sites.y, flags.jobs)})


def _refuse_swapped(rows: Rows, stack: LayerStack) -> None:
    x, y = rows.sites.x[rows.kept], rows.sites.y[rows.kept]
    as_given, swapped = (int(stack.grid.cells_of(*pair)[2].sum()) for pair in ((x, y), (y, x)))
    if swapped > max(len(x) / 2, as_given + len(x) / 4) and (swapped >= as_given + 3 or not as_given):
        raise InputError(
            f"{rows.table.label}: the coordinates look swapped. As given, {as_given:,} of {len(x):,} records lie "
            f"within the layers, and the other way round {swapped:,} do. Put x (longitude) in column 2, y in 3."
        )


def _refuse_partial_data(rows: Rows, sites: Sites, flags: Flags) -> None:
    gaps = [np.isnan(column) for column in sites.values.values()]
    partial = np.logical_or.reduce(gaps) & ~np.logical_and.reduce(gaps) & rows.kept
    if flags.allowpartialdata and partial.any():
        raise InputError(
            f"{rows.table.label}, line {rows.cells.lines[partial.argmax()]}, lacks some variables, and fitting such "
            "records (allowpartialdata) is not supported. Leave the flag out to drop them, or fill in the values."
        )


def _nothing_usable(rows: Rows, stack: LayerStack | None) -> InputError:
    start = f"{rows.table.label} has no record with a value for every variable."
    if stack is None:
        return InputError(f"{start} Check its no-data values, or leave out the empty variable with -N.")
    west, south, east, north = stack.grid.bounds
    return InputError(
        f"{start} The layers span x {west:.10g} to {east:.10g} and y {south:.10g} to {north:.10g}, and its first "
        f"record is at {rows.sites.x[0]:.10g}, {rows.sites.y[0]:.10g}. Give x and y in the layers' coordinate system."
    )


def without_duplicates(samples: dict[str, Sites], stack: LayerStack | None, label: str) -> dict[str, Sites]:
    """Each species' first record in a cell, or without grids at a pair of coordinates."""
    result = {name: _first_of_each(sites, stack) for name, sites in samples.items()}
    total = sum(map(len, samples.values()))
    if dropped := total - sum(map(len, result.values())):
        place = "at the same coordinates" if stack is None else "in the same cell"
        tell = warn if dropped > total / 2 else note
        tell(f"{label}: {counted(dropped, 'record')} dropped, {place} as another (noremoveduplicates keeps them).")
    return result


def _first_of_each(sites: Sites, stack: LayerStack | None) -> Sites:
    x: Floats = sites.x
    y: Floats = sites.y
    if stack is not None:
        rows, columns, inside = stack.grid.cells_of(x, y)
        x, y = np.where(inside, stack.grid.centres(rows, columns), (x, y))
    return sites.take(np.sort(np.unique(x + 1j * y, return_index=True, equal_nan=False)[1]))
