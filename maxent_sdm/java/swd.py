"""Maxent's tables: species, x and y by position, then any variables by name ("samples with data")."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from maxent_sdm.data.arrays import Mask
from maxent_sdm.data.sites import Sites
from maxent_sdm.errors import InputError
from maxent_sdm.java.flags import Flags
from maxent_sdm.notices import counted, warn
from maxent_sdm.records.coordinates import find_coordinates, read_points
from maxent_sdm.records.species import find_species, read_names
from maxent_sdm.tables import headers
from maxent_sdm.tables.column import Labels
from maxent_sdm.tables.numbers import TEXT, read_number
from maxent_sdm.tables.table import Cells, open_table
from maxent_sdm.tables.variables import read_measurements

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

    def read(self, variables: Sequence[str], flags: Flags) -> "Rows":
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
