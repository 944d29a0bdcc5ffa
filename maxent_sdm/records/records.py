"""A table of records as it was read, and its records among the variables of a study."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import Enum
from functools import cached_property

import numpy as np

from maxent_sdm.arrays import Floats, Integers, Mask, Values
from maxent_sdm.data.hashing import fingerprints, scramble, seed_for
from maxent_sdm.data.names import name_key
from maxent_sdm.data.periods import TOO_VAGUE, positions_among
from maxent_sdm.data.sites import Sites
from maxent_sdm.errors import InputError
from maxent_sdm.geo.grid import WGS84
from maxent_sdm.records.account import Account
from maxent_sdm.records.countries import Misplaced, misplaced, stated_countries, with_namibia
from maxent_sdm.records.dates import Dates, dates_of
from maxent_sdm.records.environment import Environment, Places, Rows
from maxent_sdm.records.filters import Filters, crowded, repeats
from maxent_sdm.records.frame import Conversion, looks_projected, transformed
from maxent_sdm.records.points import Points, columns_about_points, read_points
from maxent_sdm.records.presence import Absences
from maxent_sdm.records.sources import OBSCURED
from maxent_sdm.settings.choices import IMPRECISE
from maxent_sdm.tables import headers
from maxent_sdm.tables.column import Column, Labels
from maxent_sdm.tables.table import Cells, Table

ColumnPositions = Mapping[str, int | None]
"""Positions by purpose, such as "x", "species" or "year". None stands for a column that the table lacks."""


class Role(Enum):
    """What a table is for, which decides the rules that apply to it. The value is what messages call a row."""

    OCCURRENCES = "record"
    TARGET_GROUP = "target-group record"
    BACKGROUND = "background point"
    SURVEY = "survey row"
    SITES = "site"


ROLES_WITH_EFFORT = (Role.OCCURRENCES, Role.BACKGROUND)
_CELL_KM_THAT_HIDES_OBSCURING = 15


@dataclass(frozen=True, eq=False)
class RecordTable:
    """The columns that were read from a table, and what they say about each row."""

    role: Role
    cells: Cells
    columns: Mapping[str, int]
    """Positions by purpose."""
    points: Points
    species: Labels
    """Without any name for a table that is not about species."""
    absences: Absences | None = None
    given_names: Labels | None = None
    """The species before --merge-names and --synonyms, if either was given."""

    @classmethod
    def read(cls, table: Table, role: Role, columns: ColumnPositions, others: Iterable[int | None] = ()) -> RecordTable:
        """Read the `columns`, with "x" and "y" if the table has places, and any `others`, such as variables."""
        found = {purpose: position for purpose, position in columns.items() if position is not None}
        about_points = columns_about_points(table, found["x"]) if "x" in found else []
        cells = table.read([*found.values(), *others, *about_points])
        points = read_points(cells, (found["x"], found["y"])) if "x" in found else Points.nowhere(cells)
        return cls(role, cells, found, points, Labels([], np.full(len(cells), -1, np.int32)))

    def __len__(self) -> int:
        return len(self.cells)

    @property
    def label(self) -> str:
        return self.cells.table.label

    @property
    def noun(self) -> str:
        return self.role.value

    def column(self, purpose: str) -> Column | None:
        return self.cells[self.columns[purpose]] if purpose in self.columns else None

    def labels(self, purpose: str) -> Labels | None:
        if purpose not in self._labels and (column := self.column(purpose)) is not None:
            self._labels[purpose] = column.labels()
        return self._labels.get(purpose)

    @cached_property
    def _labels(self) -> dict[str, Labels]:
        return {}

    def line_of(self, row: int | np.integer) -> str:
        return self.cells.line_of(row)

    @cached_property
    def full_names(self) -> Labels:
        """Each row's name as it was given, with the subspecies if that has a column of its own, as in GBIF."""
        names, epithets = self.given_names or self.species, self.labels("subspecies")
        if epithets is None or not names.names:
            return names
        rows, codes = np.flatnonzero((names.codes >= 0) & (epithets.codes >= 0)), names.codes.copy()
        shape = len(names.names), len(epithets.names)
        pairs, pair_of_row = np.unique(
            np.ravel_multi_index((names.codes[rows], epithets.codes[rows]), shape), return_inverse=True
        )
        full = list(names.names)
        for name, epithet in zip(*np.unravel_index(pairs, shape), strict=True):
            is_binomial = len(names.names[name].split()) == 2
            full.append(f"{names.names[name]} subsp. {epithets.names[epithet]}" if is_binomial else names.names[name])
        codes[rows] = len(names.names) + pair_of_row
        return Labels(full, codes).merged(full)


@dataclass(frozen=True, eq=False)
class Records:
    """A table's rows in an environment, with the account of those that are dropped. `screening.screen` makes one.

    Coordinates, places, values and effort are worked out when a rule first asks for them, and only for the rows that
    are kept at that point. So a row that is dropped early costs no reading, and its other cells can cause no error.
    """

    table: RecordTable
    environment: Environment
    filters: Filters
    conversion: Conversion
    account: Account

    def __len__(self) -> int:
        return len(self.account)

    @property
    def kept(self) -> Mask:
        return self.account.kept

    @property
    def x(self) -> Floats:
        """In the environment's coordinate system."""
        return self._converted[0]

    @property
    def y(self) -> Floats:
        return self._converted[1]

    @cached_property
    def _converted(self) -> tuple[Floats, Floats]:
        points = self.table.points
        return self.conversion(np.where(self.kept, points.x, np.nan), points.y)

    def describing(self, purpose: str) -> Column | None:
        """The column that says this about each record. A variable, such as "cultivated" land, says nothing."""
        column, variables = self.table.column(purpose), map(headers.key, self.environment.names)
        return None if column is None or headers.key(column.name) in variables else column

    @cached_property
    def dates(self) -> Dates | None:
        """None if the table has none, or if the filters did not ask for them."""
        return dates_of(self.table.column, insist=self.filters.years is not None or bool(self.environment.periods))

    @cached_property
    def periods(self) -> Integers | None:
        """Each row's position among the environment's periods, or why it has none. None if there are no periods."""
        if not self.environment.periods:
            return None
        if self.dates is None:
            raise InputError(
                f"{self.table.label} has no column named year, eventDate or date, which dated layers need. Rename its "
                "column of dates, or give --layers those of one period."
            )
        positions = positions_among(self.environment.periods, *self.dates)
        if (unclear := self.dates.either_order & (positions == TOO_VAGUE)).sum() > len(positions) / 20:
            raise InputError(
                f"In {self.table.label}, {unclear.sum():,} dates could have the day or the month first, such as "
                f"{self.dates.first[unclear][0]} or {self.dates.last[unclear][0]}. Write dates like 2019-05-31."
            )
        return positions

    @property
    def cell_km(self) -> float | None:
        """The longer side of the layers' cells, if there are layers."""
        grid = self.environment.frame.grid
        return None if grid is None else max(grid.cell_size) * grid.geometry.most_km_per_unit

    @property
    def dropped_flags(self) -> list[str]:
        """A vague place does no harm on large cells, nor where the table carries the variables itself."""
        harmless = set()
        if self.cell_km is None:
            harmless = {OBSCURED, IMPRECISE}
        elif self.cell_km >= _CELL_KM_THAT_HIDES_OBSCURING:
            harmless = {OBSCURED}
        return [flag for flag in self.filters.drop if flag not in harmless or flag in self.filters.always_drop]

    @cached_property
    def is_made_up(self) -> bool:
        """Whether the coordinates are those of an invented landscape, which are neither degrees nor metres."""
        frame = self.environment.frame
        return frame.origin_is_a_place or (frame.assumed_crs is None and not looks_projected(self.table.points))

    @cached_property
    def degrees(self) -> tuple[Floats, Floats] | None:
        """Every row's longitude and latitude, even if they are impossible. None if the system is unknown."""
        points, route = self.table.points, self.conversion.route
        crs = route[0] if route else self.environment.frame.assumed_crs
        if crs is None or self.is_made_up:
            return None
        return (points.x, points.y) if self.conversion.in_degrees else transformed(points.x, points.y, crs, WGS84)

    @cached_property
    def misplaced(self) -> Misplaced | None:
        """The rows that are not in the country that they state, if the table has countries."""
        columns = list(filter(None, map(self.table.labels, ("country code", "country"))))
        if not columns or self.degrees is None:
            return None
        countries, (lon, lat) = stated_countries(columns), self.degrees
        countries = with_namibia(countries, self.table.column("country code") or self.table.column("country"), lon, lat)
        rows = rows_by_label(countries, np.flatnonzero(np.isfinite(lon + lat)))
        return misplaced(lon, lat, dict(zip(countries.names, rows, strict=True)), self.table.species.codes)

    @cached_property
    def places(self) -> Places:
        return self.environment.sample(Rows(self.x, self.y, self.kept, self.table.cells, self.periods))

    @property
    def values(self) -> Values:
        """The variables at each of the `places`."""
        return self.places.values

    @cached_property
    def effort(self) -> Floats | None:
        """For each row, if the study has sampling effort and the table needs it."""
        source = self.environment.effort
        if source is None or self.table.role not in ROLES_WITH_EFFORT:
            return None
        return source.at(self.places, self.kept, self.table.column("effort"))

    def rows_by_species(self) -> list[Integers]:
        """The kept rows of each of the table's species."""
        return rows_by_label(self.table.species, np.flatnonzero(self.kept))

    def sites(self, rows: Integers, folds: Integers | None = None, numbered: bool = False) -> Sites:
        """These rows as sites to fit on. `folds` has each row's fold, and `numbered` adds the `row` of records.csv."""
        at = self.places.of_row[rows]
        return Sites(
            self.places.x[at],
            self.places.y[at],
            {name: values[at] for name, values in self.values.items()},
            area=None if self.places.area is None else self.places.area[at],
            effort=None if self.effort is None else self.effort[rows],
            fold=None if folds is None else folds[rows],
            row=rows + 1 if numbered else None,
            period=None if self.periods is None else self.periods[rows],
        )

    def distinct(self, rows: Integers, name: str) -> Integers:
        """The rows of one species or target group, without those that repeat or crowd another."""
        for surplus in (self.duplicates, self.thinned):
            rows = rows[~np.isin(rows, surplus(rows, name), kind="table")]
        return rows

    def duplicates(self, rows: Integers, name: str) -> Integers:
        """Of the rows of one species or target group, those that share their place with one that is kept."""
        if self.filters.keep_duplicates:
            return rows[:0]
        rows = rows[np.isfinite(self.x[rows] + self.y[rows])]
        if self.filters.thin is not None:
            rows = self._shuffled(rows, name)  # thinning goes by the coordinates of the one that is kept
        return rows[repeats(self.places.keys[self.places.of_row[rows]])]

    def thinned(self, rows: Integers, name: str) -> Integers:
        """Of the rows of one species or target group, those that lie within --thin of one kept in their period."""
        if self.filters.thin is None:
            return rows[:0]
        rows = self._shuffled(rows, name)
        periods = np.zeros(len(rows), int) if self.periods is None else self.periods[rows]
        km, geometry = self.filters.thin, self.environment.frame.geometry
        by_period = (rows[periods == period] for period in np.unique(periods))
        return np.concatenate([rows[:0], *(own[crowded(self.x[own], self.y[own], km, geometry)] for own in by_period)])

    def _shuffled(self, rows: Integers, name: str) -> Integers:
        """In a random order that depends on the coordinates, the name and the seed, and not on the file's order."""
        seed = seed_for(self.filters.seed, "thinning", name_key(name))
        return rows[np.argsort(scramble(fingerprints((self.x[rows], self.y[rows])), seed), kind="stable")]


def rows_by_label(labels: Labels, rows: Integers) -> list[Integers]:
    """Of these rows, those that have each of the labels' names."""
    if not labels.names:
        return []
    rows = rows[labels.codes[rows] >= 0]
    codes = labels.codes[rows]
    small = codes.astype(np.uint16) if len(labels.names) < 2**16 else codes  # which numpy sorts in linear time
    ends = np.cumsum(np.bincount(codes, minlength=len(labels.names)))
    return np.split(rows[np.argsort(small, kind="stable")], ends[:-1])
