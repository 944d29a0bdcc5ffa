"""maxentResults.csv: a row for each model, and one for the average of a species' replicates."""

import csv
import math
from collections.abc import Collection, Sequence
from itertools import count
from pathlib import Path
from typing import Any

from maxent_sdm.data.arrays import Row
from maxent_sdm.data.java_text import scientific
from maxent_sdm.errors import InputError
from maxent_sdm.java.flags import Flags
from maxent_sdm.notices import warn
from maxent_sdm.tables.writer import as_text, column_names, write_rows

RESULTS_FILE = "maxentResults.csv"


def average_row(species: str, rows: Sequence[Row]) -> Row:
    row: Row = {"Species": f"{species} (average)"}
    for name in _columns(rows)[1:]:
        known = [each[name] for each in rows if not math.isnan(each.get(name, math.nan))]
        row[name] = math.fsum(known) / len(known) if known else math.nan
    return row


def write_results(path: Path, rows: Sequence[Row]) -> None:
    write_rows(path, [{name: _cell(name, value) for name, value in row.items()} for row in rows], _columns(rows))


def _columns(rows: Sequence[Row]) -> list[str]:
    """In the order of the fullest row, since a species without test records lacks some in the middle."""
    return column_names([max(rows, key=len), *rows])


def _cell(column: str, value: Any) -> str:
    if isinstance(value, str | int):
        return str(value)
    if math.isnan(value):
        return "na"
    return scientific(value, 4) if column.endswith(" binomial probability") else f"{round(value, 4) + 0.0:.4f}"


class Results:
    """Make it before any fit, so that an earlier table that cannot be continued is refused at once."""

    def __init__(self, path: Path, flags: Flags) -> None:
        self._path, self._flags = path, flags
        self._continues = flags.appendtoresultsfile or flags.skipifexists
        self._rows: list[Row] = []
        if self._continues:
            _read(path)

    def add(self, rows: Sequence[Row]) -> None:
        earlier = self._rows
        if self._continues:  # read each time, as another run may be adding to it too
            replaced: Collection[str] = () if self._flags.appendtoresultsfile else {as_text(r["Species"]) for r in rows}
            earlier = [row for row in _read(self._path) if as_text(row["Species"]) not in replaced]
        elif not earlier and self._flags.askoverwrite and self._path.exists():
            self._set_aside()
        self._rows = [*earlier, *rows]
        write_results(self._path, self._rows)

    def _set_aside(self) -> None:
        names = (self._path.with_name(f"{self._path.name}.{number}") for number in count(1))
        spare = next(name for name in names if not name.exists())
        self._path.rename(spare)
        warn(f"The earlier {self._path} is now {spare.name}. Add appendtoresultsfile for one table of all the runs.")


def _read(path: Path) -> list[Row]:
    if not path.exists():
        return []
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            rows = list(csv.DictReader(file, restval=""))
    except (UnicodeError, csv.Error):
        rows = [{}]
    if any("Species" not in row or None in row for row in rows):
        raise InputError(f"{path} is not a table of Maxent's results, so it cannot be continued. Move it away.")
    return rows
