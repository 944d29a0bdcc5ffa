"""Open any table, find its columns, and read the ones that are needed.

table = open_table(path)
cells = table.read(["species", 2])  # by name or by position
cells["species"].labels(), cells[2].numbers()
"""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from maxent_sdm.data.arrays import Integers, Mask
from maxent_sdm.errors import InputError, unknown_name
from maxent_sdm.tables import headers
from maxent_sdm.tables.column import Column
from maxent_sdm.tables.layout import find_layout
from maxent_sdm.tables.numbers import COMMA, COMMA_OR_GROUP, POINT, POINT_OR_GROUP, TEXT, read_number
from maxent_sdm.tables.rows import record_blocks
from maxent_sdm.tables.source import Source, find_source
from maxent_sdm.tables.tokenizer import Part


def open_table(path: str | os.PathLike[str], expected: Iterable[str | None] = ()) -> Table:
    """Reads only as far as the header. Names that are `expected` in it help to find it under title rows."""
    source = find_source(Path(path))
    if source.declared:
        from maxent_sdm.tables.described import DescribedTable

        return DescribedTable(Path(path), source)
    return Table(Path(path), source, expected)


@dataclass(frozen=True, eq=False)
class Cells:
    """The columns that were read, by name or position. Rows are the records, in order, without blank rows."""

    table: Table
    columns: dict[int, Column]
    lines: Integers
    remarks: Mask

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, column: str | int) -> Column:
        return self.columns[self.table.position(column)]


class Table:
    def __init__(self, path: Path, source: Source, expected: Iterable[str | None] = ()) -> None:
        self.path, self.label, self.from_workbook = path, source.label, source.from_workbook
        self.line_word = "row" if source.from_workbook else "line"
        self._source = source
        self.layout = find_layout(source, expected)
        self.names = self.layout.names

    @property
    def files(self) -> list[Path]:
        """What to checksum: nothing for a pipe, and the files of an unpacked archive."""
        paths = sorted(self.path.iterdir()) if self.path.is_dir() else [self.path]
        return [path for path in paths if path.is_file()]

    def find(self, name: str) -> int | None:
        """The column of this name, or failing that of this name in another case or punctuation."""
        matches = self._by_name.get(name) or self._by_key.get(headers.key(name), [])
        if len(matches) > 1:
            raise InputError(
                f"{self.label} has {len(matches)} columns named '{name}' (columns "
                f"{' and '.join(str(each + 1) for each in matches)}). Rename or delete all but one."
            )
        return matches[0] if matches else None

    def position(self, column: str | int, option: str = "") -> int:
        """As `find`, with an error for a column that is not there. Positions start at 0."""
        if not isinstance(column, str):
            if not 0 <= column < len(self.names):
                raise InputError(f"{self.label} has {len(self.names)} columns, but at least {column + 1} are needed.")
            return column
        position = self.find(column)
        if position is None:
            where = f"{self.label} (for {option})" if option else self.label
            raise unknown_name("column", column, filter(None, self.names), where)
        return position

    def best(self, ranks: headers.Ranks, what: str, fix: str, taken: Iterable[int | None] = ()) -> int | None:
        """The column with the best of these names, if any."""
        matches = self.equally_good(ranks, taken)
        return self.only(matches, what, fix) if matches else None

    def equally_good(self, ranks: headers.Ranks, taken: Iterable[int | None] = ()) -> list[int]:
        skipped = set(taken)
        for rank in ranks:
            if matches := sorted(each for name in rank for each in self._by_key.get(name, []) if each not in skipped):
                return matches
        return []

    def only(self, candidates: list[int], what: str, fix: str) -> int:
        if len(candidates) > 1:
            names = [self.names[each] for each in candidates]
            fix = fix if len(set(names)) > 1 else "Rename or delete all but one"
            raise InputError(
                f"{self.label}: the columns {' and '.join(map(repr, names))} could each hold {what}. {fix}."
            )
        return candidates[0]

    def read(self, columns: Iterable[str | int | None]) -> Cells:
        """One pass over the file. None stands for a column that the table lacks."""
        parts: dict[int, list[Part]] = {self.position(column): [] for column in columns if column is not None}
        lines, remarks = [], []
        for block, block_remarks in record_blocks(self._source, self.layout):
            for position, column in parts.items():
                column.append(block.column(position))
            lines.append(block.lines)
            remarks.append(block_remarks)
        if not lines:
            raise InputError(f"{self.label} has a header but no rows under it. Check that it is the right file.")
        return self._cells(parts, np.concatenate(lines), np.concatenate(remarks))

    def _cells(self, parts: dict[int, list[Part]], lines: Integers, remarks: Mask) -> Cells:
        columns = {at: Column(self, self.names[at], column, lines, remarks) for at, column in parts.items()}
        return Cells(self, columns, lines, remarks)

    @cached_property
    def decimal_marks(self) -> set[int]:
        """The decimal marks that the first rows show beyond doubt."""
        marks = set()
        for position, name in enumerate(self.layout.names):
            read = [read_number(cell) for cell in self.first_cells(position)]
            forms = {form for _, form in read}
            if headers.axis_of(name) and not any(abs(value) > 180 for value, _ in read):
                forms = {{POINT_OR_GROUP: POINT, COMMA_OR_GROUP: COMMA}.get(form, form) for form in forms}
            if sum(form == TEXT for _, form in read) <= len(read) / 5:
                marks |= forms & {POINT, COMMA}
        return marks

    def first_cells(self, position: int) -> list[str]:
        """A column's cells in the rows that were read with the header."""
        return [row[position].decode(errors="replace") if position < len(row) else "" for row in self.layout.sample]

    @cached_property
    def _by_name(self) -> dict[str, list[int]]:
        return _positions(self.names)

    @cached_property
    def _by_key(self) -> dict[str, list[int]]:
        return _positions(map(headers.key, self.names))


def _positions(names: Iterable[str]) -> dict[str, list[int]]:
    positions: dict[str, list[int]] = {}
    for position, name in enumerate(names):
        if name:
            positions.setdefault(name, []).append(position)
    return positions
