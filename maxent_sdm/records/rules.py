"""What can become of an input record: the `status` column of records.csv."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from maxent_sdm.atomic import replacing
from maxent_sdm.data.arrays import Floats, Integers, Mask
from maxent_sdm.tables.column import Labels
from maxent_sdm.tables.long_csv import joined, number_letters, text_letters

KEPT = "kept"

STATUSES = {
    KEPT: "used",
    "other-species": "not of a species named by --species",
    "no-species": "the species is blank",
    "absence": "an absence, not a presence",
    "no-presence": "the presence column is blank, where other rows are marked as presences",
    "no-coordinates": "a coordinate is blank",
    "unreadable-coordinates": "a coordinate is not a number or an angle",
    "no-year": "no year to compare with --years",
    "outside-years": "outside --years",
    "too-uncertain": "less certain than --max-uncertainty",
    "zero-coordinates": "at exactly (0, 0), which usually stands for an unknown place",
    "impossible-coordinates": "the coordinates are not a place on Earth",
    "off-grid": "outside the layers' extent",
    "outside-study-area": "outside --study-area",
    "no-data": "a variable has no value there",
    "no-effort": "the sampling effort has no value there",
    "duplicate": "in the same cell, or without rasters at the same coordinates, as a record that is kept",
    "thinned": "within --thin of a record that is kept",
}
"""Why a record has each status, in plain words. A record gets the first that applies."""


STATUS_NAMES = tuple(STATUSES)
_BYTES_AT_ONCE = 2**22


@dataclass(eq=False)
class RecordFates:
    """The `row` of a record is its position here plus 1: titles, the header and blank rows are not counted."""

    species: Labels
    x: Floats
    y: Floats
    """As in the file, before any transformation."""
    status: Integers = field(init=False)
    """A position in STATUS_NAMES."""
    blame: Integers = field(init=False)
    """A position in `blamed`."""
    blamed: list[str] = field(default_factory=lambda: [""])

    def __post_init__(self) -> None:
        self.status, self.blame = np.zeros(len(self.x), np.int8), np.zeros(len(self.x), np.int16)

    def __len__(self) -> int:
        return len(self.x)

    @property
    def kept(self) -> Mask:
        return self.status == 0

    def having(self, *statuses: str) -> Mask:
        return np.array([name in statuses for name in STATUS_NAMES])[self.status]

    def drop(self, which: Mask | Integers, status: str, layer: str = "") -> None:
        """A record keeps the first reason that it is given."""
        rows = np.flatnonzero(which) if which.dtype == bool else which
        rows = rows[self.status[rows] == 0]
        self.status[rows] = STATUS_NAMES.index(status)
        if layer and len(rows):
            self.blame[rows] = len(self.blamed)
            self.blamed.append(layer)

    def set_aside(self, which: Mask) -> None:
        """Mark the records of species that were not asked for, whatever else is true of them."""
        self.status[which], self.blame[which] = STATUS_NAMES.index("other-species"), 0

    def coordinates(self, rows: Integers) -> tuple[Floats, Floats]:
        """The file's own coordinates for these values of `row`."""
        return self.x[rows - 1], self.y[rows - 1]

    def counts(self) -> dict[str, int]:
        """Records by status, for the statuses that occur."""
        return _by_name(STATUS_NAMES, np.bincount(self.status, minlength=len(STATUS_NAMES)))

    def blame_counts(self, status: str) -> dict[str, int]:
        return _by_name(self.blamed, np.bincount(self.blame[self.having(status)], minlength=len(self.blamed)))

    def dropped_by_species(self) -> list[dict[str, int]]:
        """For each of `species.names`."""
        shape = (len(self.species.names) + 1, len(STATUS_NAMES))
        pairs = (self.species.codes + 1).astype(np.int64) * shape[1] + self.status
        counts = np.bincount(pairs, minlength=shape[0] * shape[1]).reshape(shape)[1:]
        return [{name: n for name, n in _by_name(STATUS_NAMES, row).items() if name != KEPT} for row in counts]

    def write(self, path: Path) -> None:
        species, statuses = text_letters([*self.species.names, ""]), text_letters(STATUS_NAMES)
        layers = text_letters(self.blamed)
        step = max(1, _BYTES_AT_ONCE // (species.shape[1] + layers.shape[1] + 64))
        with replacing(path) as partial, partial.open("wb") as file:
            file.write(b"row,species,x,y,status,layer\n")
            for start in range(0, len(self), step):
                part = slice(start, min(start + step, len(self)))
                columns = [number_letters(np.arange(part.start, part.stop) + 1), species[self.species.codes[part]]]
                columns += [number_letters(self.x[part]), number_letters(self.y[part])]
                file.write(joined([*columns, statuses[self.status[part]], layers[self.blame[part]]]))


def _by_name(names: "tuple[str, ...] | list[str]", counts: Integers) -> dict[str, int]:
    return {name: count for name, count in zip(names, counts.tolist(), strict=True) if count}
