"""The account of what became of each row of a table, which records.csv and the messages are made from."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from maxent_sdm.arrays import Floats, Integers, Mask
from maxent_sdm.records.countries import Flips
from maxent_sdm.tables.column import Labels
from maxent_sdm.tables.writer import CodedTexts, write_columns

KEPT, FLAGGED = "kept", "flagged"


class FlagCount(NamedTuple):
    rows: int
    kept: int


class Account:
    """Each row's status and flags, beside its species and its coordinates as in the file.

    It holds none of the table's cells, so it is cheap to keep for a whole run. A record's `row` in records.csv is its
    position here plus 1: titles, the header and blank rows are not counted.
    """

    def __init__(
        self, reasons: Sequence[str], flags: Sequence[str], species: Labels, given_names: Labels, x: Floats, y: Floats
    ) -> None:
        """`reasons` are the statuses that a dropped row can have, in order of precedence."""
        self.species, self.given_names, self.x, self.y = species, given_names, x, y
        self.flag_names = tuple(flags)
        self._flags = np.zeros(len(x), np.uint16)  # a bit for each name
        self.tested: set[str] = set()
        """The flags that the table has the columns for."""
        self.flips = Flips(np.zeros(0, int), np.zeros(0), np.zeros(0))
        self.periods: CodedTexts | None = None
        """With dated layers, the periods' names and each row's position among them."""
        self.statuses = (KEPT, *reasons)
        self.status = np.zeros(len(x), np.int8)
        """Positions in `statuses`."""
        self._layers = [""]
        self._layer = np.zeros(len(x), np.int16)

    def __len__(self) -> int:
        return len(self.x)

    @property
    def kept(self) -> Mask:
        return self.status == 0

    @property
    def accepted(self) -> Mask:
        """The records of their species, whether or not a model can use them: no rule up to FLAGGED dropped them."""
        return self.kept | (self.status > self.statuses.index(FLAGGED))

    def flag(self, which: Mask | Integers, name: str) -> None:
        self.tested.add(name)
        self._flags[which] |= self._bit(name)

    def flagged(self, *names: str) -> Mask:
        """The rows that have any of these flags."""
        return (self._flags & sum(map(self._bit, names))) > 0

    def flag_counts(self, among: Mask | Integers, names: Sequence[str] | None = None) -> dict[str, int]:
        """How many of these rows have each flag that occurs, of all or of those named."""
        flags = self._flags[among]
        flags = flags[flags > 0]
        counts = {name: int(np.count_nonzero(flags & self._bit(name))) for name in names or self.flag_names}
        return {name: count for name, count in counts.items() if count}

    def flag_table(self, rows: Integers) -> dict[str, FlagCount]:
        kept = self.flag_counts(rows[self.status[rows] == 0])
        return {name: FlagCount(count, kept.get(name, 0)) for name, count in self.flag_counts(rows).items()}

    def first_flags(self, rows: Integers, among: Sequence[str]) -> Integers:
        """Positions in `flag_names`; -1 for a row that has none of these flags."""
        flags = self._flags[rows] & sum(map(self._bit, among))
        has = np.array([(flags & self._bit(name)) > 0 for name in self.flag_names])
        return np.where(has.any(axis=0), has.argmax(axis=0), -1)

    def counts_by_first_flag(self, rows: Integers, among: Sequence[str]) -> dict[str, int]:
        """How many of these rows each of these flags accounts for, so that no row counts twice."""
        first = self.first_flags(rows, among)
        return _by_name(self.flag_names, np.bincount(first[first >= 0], minlength=len(self.flag_names)))

    def _bit(self, name: str) -> int:
        return 1 << self.flag_names.index(name)

    def having(self, *statuses: str, among: Integers | slice = slice(None)) -> Mask:
        return np.array([name in statuses for name in self.statuses])[self.status[among]]

    def drop(self, which: Mask | Integers, status: str, layer: str = "") -> None:
        """Give rows this status, unless they have an earlier one. `layer` is the one that has no value there."""
        code = self.statuses.index(status)
        rows = np.flatnonzero(which) if which.dtype == bool else which
        rows = rows[(self.status[rows] == 0) | (self.status[rows] > code)]
        if layer not in self._layers:
            self._layers.append(layer)
        self.status[rows], self._layer[rows] = code, self._layers.index(layer)

    def coordinates(self, rows: Integers) -> tuple[Floats, Floats]:
        """The file's own coordinates for these values of `row`."""
        return self.x[rows - 1], self.y[rows - 1]

    def counts(self) -> dict[str, int]:
        """Rows by status, for the statuses that occur."""
        return _by_name(self.statuses, np.bincount(self.status, minlength=len(self.statuses)))

    def counts_by_layer(self, status: str) -> dict[str, int]:
        """Of the rows with this status, how many each layer left without a value."""
        counts = np.bincount(self._layer[self.having(status)], minlength=len(self._layers))
        return _by_name(self._layers[1:], counts[1:])

    def dropped_by_species(self) -> list[dict[str, int]]:
        """For each of `species.names`, its dropped rows by status."""
        shape = (len(self.species.names) + 1, len(self.statuses))
        pairs = (self.species.codes + 1).astype(np.int64) * shape[1] + self.status
        counts = np.bincount(pairs, minlength=shape[0] * shape[1]).reshape(shape)
        return [_by_name(self.statuses[1:], row) for row in counts[1:, 1:]]

    def write(self, path: Path, suitability: Floats | None = None) -> None:
        """Write records.csv. `suitability` has a value or NaN for each row."""
        occurs = np.bincount(self._flags, minlength=1) > 0
        flags = [self._joined_flags(bits) for bits in np.flatnonzero(occurs).tolist()]
        columns: dict[str, Floats | Integers | CodedTexts] = {
            "row": np.arange(1, len(self) + 1),
            "species": (self.species.names, self.species.codes),
            "x": self.x,
            "y": self.y,
            "status": (self.statuses, self.status),
            "layer": (self._layers, self._layer),
            "flags": (flags, (occurs.cumsum(dtype=np.int32) - 1)[self._flags]),
            "given_name": (self.given_names.names, self.given_names.codes),
        }
        flip = np.full(len(self), -1, np.int32)
        flip[self.flips.rows] = np.arange(len(self.flips.rows))
        for name, degrees in (("likely_lon", self.flips.lon), ("likely_lat", self.flips.lat)):
            columns[name] = ([f"{value:.10g}" for value in degrees.tolist()], flip)
        if self.periods is not None:
            columns["period"] = self.periods
        if suitability is not None:
            columns["suitability"] = suitability
        write_columns(path, columns)

    def _joined_flags(self, bits: int) -> str:
        return ";".join(name for name in self.flag_names if bits & self._bit(name))


def _by_name(names: Sequence[str], counts: Integers) -> dict[str, int]:
    return {name: count for name, count in zip(names, counts.tolist(), strict=True) if count}
