"""A table of sites on its way to a fit: its cells, where each row lies, and which rows are still in."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from maxent_sdm import notices
from maxent_sdm.data.arrays import Floats, Integers
from maxent_sdm.data.sites import Sites
from maxent_sdm.records.coordinates import Points, find_zone, read_points, warn_of_several_zones
from maxent_sdm.records.rules import KEPT, STATUSES, RecordFates
from maxent_sdm.tables.column import Column, Labels
from maxent_sdm.tables.table import Cells, Table

STAND_IN = "presence, choice"
_ROUTINE = ("other-species", KEPT)
_LAYERS_LISTED = 6


@dataclass(eq=False)
class SiteTable:
    noun: str
    """What messages call one of its rows."""
    cells: Cells
    columns: Mapping[str, int]
    """Positions by purpose, such as "x", "species" or "group"."""
    points: Points
    fates: RecordFates
    x: Floats = field(init=False)
    y: Floats = field(init=False)
    """In the study's coordinate system."""
    places: Sites = field(init=False)
    place: Integers = field(init=False)
    """Each row's position in `places`. Rows in one cell share a place."""
    effort: Floats | None = None
    fold: Integers | None = None

    @classmethod
    def read(
        cls, noun: str, table: Table, columns: Mapping[str, int | None], others: tuple[int | None, ...] = ()
    ) -> SiteTable:
        found = {purpose: position for purpose, position in columns.items() if position is not None}
        zone = find_zone(table, found["x"])
        cells = table.read([*found.values(), *others, zone])
        points = read_points(cells, (found["x"], found["y"]))
        if zone is not None:
            warn_of_several_zones(points, cells[zone])
        nameless = Labels([], np.full(len(cells), -1, np.int32))
        return cls(noun, cells, found, points, RecordFates(nameless, points.x, points.y))

    @property
    def table(self) -> Table:
        return self.cells.table

    @property
    def label(self) -> str:
        return self.cells.table.label

    def column(self, purpose: str) -> Column | None:
        return self.cells[self.columns[purpose]] if purpose in self.columns else None

    @property
    def stand_ins(self) -> list[Column]:
        """The columns that say whether the species was found where the presence column is blank, best first."""
        return [self.cells[at] for purpose, at in self.columns.items() if purpose.startswith(STAND_IN)]

    def line_of(self, row: int | np.integer) -> str:
        return f"{self.table.line_word} {self.cells.lines[row]}"

    def drop_without_coordinates(self) -> None:
        self.fates.drop(self.points.unreadable, "unreadable-coordinates")
        self.fates.drop(np.isnan(self.points.x) | np.isnan(self.points.y), "no-coordinates")

    def sites(self, rows: Integers, numbered: bool = False) -> Sites:
        at, places = self.place[rows], self.places
        return Sites(
            places.x[at],
            places.y[at],
            {name: values[at] for name, values in places.values.items()},
            area=None if places.area is None else places.area[at],
            effort=None if self.effort is None else self.effort[rows],
            fold=None if self.fold is None else self.fold[rows],
            row=rows + 1 if numbered else None,
        )

    def reasons(self) -> str:
        """Why rows were dropped, in brief."""
        counts = self.fates.counts()
        return "; ".join(f"{n:,}: {self._reason(status)}" for status, n in counts.items() if status not in _ROUTINE)

    def warn_of_drops(self, outcome: str = "dropped") -> None:
        for status, count in self.fates.counts().items():
            if status not in _ROUTINE:
                first = int(self.fates.having(status).argmax())
                where = f"{'' if count == 1 else 'first on '}{self.line_of(first)}"
                if status == "unreadable-coordinates":
                    where = self.points.unreadable_place(first).removeprefix(f"{self.label}, ")
                notices.warn(
                    f"{self.label}: {notices.counted(count, self.noun)} {outcome} as {status}: "
                    f"{self._reason(status)} ({where})."
                )

    def _reason(self, status: str) -> str:
        blamed = sorted(self.fates.blame_counts(status).items(), key=lambda pair: -pair[1])
        if status in ("no-data", "no-effort") and blamed:
            listed = ", ".join(name if len(blamed) == 1 else f"{name} at {n:,}" for name, n in blamed[:_LAYERS_LISTED])
            return f"no value in {listed}{', …' if len(blamed) > _LAYERS_LISTED else ''}"
        if status == "absence" and (column := self.column("presence")):
            others = [each.name for each in self.stand_ins]
            where_blank = f", or where that is blank in {' or '.join(map(repr, others))}" if others else ""
            return f"an absence in the column '{column.name}'{where_blank}"
        return "a record in the same place is kept" if status == "duplicate" else STATUSES[status]
