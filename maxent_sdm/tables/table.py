"""Open any table, find its columns, and read the ones that are needed.

table = open_table(path)
cells = table.read(["species", 2])  # by name or by position
cells["species"].labels(), cells[2].numbers()
"""

from __future__ import annotations

import copy
import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from pathlib import Path

import numpy as np

from maxent_sdm import notices
from maxent_sdm.arrays import Integers, Mask
from maxent_sdm.errors import InputError, unknown_name
from maxent_sdm.tables import headers, limits
from maxent_sdm.tables.column import Column
from maxent_sdm.tables.files import find_source, shapefile_parts
from maxent_sdm.tables.layout import find_layout
from maxent_sdm.tables.numbers import COMMA, COMMA_OR_GROUP, MISSING, POINT, POINT_OR_GROUP, TEXT, read_number
from maxent_sdm.tables.record_rows import record_blocks
from maxent_sdm.tables.rows import PackedTexts
from maxent_sdm.tables.source import Source

_LINEAGE = ("eventID", "parentEventID")


def open_table(path: str | os.PathLike[str], expected: Iterable[str | None] = (), encoding: str | None = None) -> Table:
    """Open a table of any kind, reading only as far as its header.

    Names that are `expected` in the header help to find it under title rows. The `encoding` of a text file is
    guessed unless it is given.
    """
    source = find_source(Path(path), encoding)
    return (DarwinCoreTable if source.declared else Table)(Path(path), source, expected)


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
        self.path, self.label, self.from_workbook = path, source.label, source.rows is not None
        self.line_word = "row" if self.from_workbook else "line"
        self._source = source
        self._layout = find_layout(source, expected)
        self.names, self.delimiter = self._layout.names, self._layout.dialect.delimiter
        self.geometry = (len(self.names) - 2, len(self.names) - 1) if source.layer else None
        """The positions of x and y in a GIS file."""
        self.crs = source.layer.crs if source.layer else None
        self._peeked: dict[int, Column] = {}
        self._picked: Integers | None = None

    @property
    def files(self) -> list[Path]:
        """What to checksum: nothing for a pipe, and the files of a shapefile or of an unpacked archive."""
        paths = (
            sorted(self.path.iterdir()) if self.path.is_dir() else [*shapefile_parts(self.path).values()] or [self.path]
        )
        return [path for path in paths if path.is_file()]

    def find(self, name: str) -> int | None:
        """The column of this name, or failing that of this name in another case or punctuation."""
        matches = self._by_name.get(name) or self._by_key.get(headers.key(name), [])
        if len(matches) > 1 and not self.are_copies(matches):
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
        if len(candidates) > 1 and not self.are_copies(candidates):
            names = [self.names[each] for each in candidates]
            fix = fix if len(set(names)) > 1 else "Rename or delete all but one"
            raise InputError(
                f"{self.label}: the columns {' and '.join(map(repr, names))} could each hold {what}. {fix}."
            )
        return candidates[0]

    def are_copies(self, positions: list[int]) -> bool:
        """Whether these columns say the same in every row, as those of two joined tables do."""
        first, *others = ([_content(cell) for cell in self.first_cells(at)] for at in positions)
        if any(other != first for other in others):
            return False
        columns = [column.labels() for column in self.peek(positions)]
        first_whole, *wholes = (np.array([*map(_content, each.names), ""], object)[each.codes] for each in columns)
        return all(np.array_equal(first_whole, whole) for whole in wholes)

    def peek(self, positions: list[int]) -> list[Column]:
        """Whole columns, for deciding what they mean. It costs a pass over the file, so look at `first_cells` first."""
        if unread := [at for at in positions if at not in self._peeked]:
            with notices.collected(silent=True):  # the real reading will say the same
                self._peeked |= self.read(unread).columns
        return [self._peeked[at] for at in positions]

    def picking(self, rows: Integers) -> Table:
        """The table with only these rows, which may repeat."""
        picked = copy.copy(self)
        picked._picked, picked._peeked = rows, {}
        return picked

    def read(self, columns: Iterable[str | int | None]) -> Cells:
        """One pass over the file. None stands for a column that the table lacks."""
        texts = {self.position(column): PackedTexts() for column in columns if column is not None}
        in_file = [position for position in texts if position < len(self._layout.names)]
        line_blocks, remark_lines, total = [], [], 0
        for block, remarks in record_blocks(self._source, self._layout):
            total += len(block.lines)
            if total > limits.ROWS:
                raise InputError(f"{self.label} has more rows than the limit of {limits.ROWS:,}. Filter or split it.")
            packed = dict(zip(in_file, block.packed(in_file), strict=True))
            for position, column in texts.items():
                column.add(packed.get(position, "\0" * (len(block.lines) - 1)), len(block.lines))
            line_blocks.append(np.array(block.lines))
            remark_lines += remarks
        if not total:
            raise InputError(f"{self.label} has a header but no rows under it. Check that it is the right file.")
        lines = np.concatenate(line_blocks)
        is_remark = np.zeros(total, bool)
        is_remark[np.searchsorted(lines, remark_lines)] = True
        if (rows := self._picked) is not None:
            return self._cells(
                {at: each.take(rows.tolist()) for at, each in texts.items()}, lines[rows], is_remark[rows]
            )
        return self._cells(texts, lines, is_remark)

    def _cells(self, texts: dict[int, PackedTexts], lines: Integers, remarks: Mask) -> Cells:
        columns = {at: Column(self, self.names[at], column, lines, remarks) for at, column in texts.items()}
        return Cells(self, columns, lines, remarks)

    @cached_property
    def decimal_marks(self) -> set[int]:
        """The decimal marks that the first rows show beyond doubt."""
        marks = set()
        for position, name in enumerate(self._layout.names):
            read = [read_number(cell) for cell in self.first_cells(position)]
            forms = {form for _, form in read}
            if headers.axis_of(name) and not any(abs(value) > 180 for value, _ in read):
                forms = {{POINT_OR_GROUP: POINT, COMMA_OR_GROUP: COMMA}.get(form, form) for form in forms}
            if sum(form == TEXT for _, form in read) <= len(read) / 5:
                marks |= forms & {POINT, COMMA}
        return marks

    def first_cells(self, position: int) -> list[str]:
        """A column's cells in the rows that were read with the header."""
        return [row[position] if position < len(row) else "" for row in self._layout.sample]

    @cached_property
    def _by_name(self) -> dict[str, list[int]]:
        return _positions(self.names)

    @cached_property
    def _by_key(self) -> dict[str, list[int]]:
        return _positions(map(headers.key, self.names))


def _content(cell: str) -> str | float:
    """Equal for two spellings of a number, or of a blank."""
    value, form = read_number(cell)
    return " ".join(cell.split()) if form == TEXT else "" if form == MISSING else value


def _positions(names: Iterable[str]) -> dict[str, list[int]]:
    positions: dict[str, list[int]] = {}
    for position, name in enumerate(names):
        if name:
            positions.setdefault(name, []).append(position)
    return positions


class DarwinCoreTable(Table):
    """A blank cell takes its event's value, then a parent event's, and failing that the default in meta.xml."""

    def __init__(self, path: Path, source: Source, expected: Iterable[str | None] = ()) -> None:
        super().__init__(path, source, expected)
        assert source.declared is not None
        self._defaults, self.key = source.declared.defaults, source.declared.key or 0
        self._events = DarwinCoreTable(path, source.events) if source.events else None
        more = dict.fromkeys([*(self._events.names if self._events else ()), *self._defaults])
        self.names = (*self.names, *(name for name in more if name and name not in self.names))

    def read(self, columns: Iterable[str | int | None]) -> Cells:
        positions = [self.position(column) for column in columns if column is not None]
        cells = super().read([*positions, self.key if self._events else None])
        texts = {position: cells[position].cells for position in positions}
        if self._events:
            shared = [position for position in texts if self.names[position] in set(self._events.names) - {""}]
            lineage = _LINEAGE if set(_LINEAGE) <= set(self._events.names) else ()
            events = self._events.read([self._events.key, *lineage, *(self.names[position] for position in shared)])
            parents = _parent_rows(events) if lineage else None
            rows = self._event_rows(cells[self.key], events[self._events.key])
            for position in shared:
                values = np.array([*events[self.names[position]].texts(), ""], object)
                if parents is not None:
                    values = _inherited(values, parents)
                texts[position] = texts[position].filled(iter(values[rows]))
        for position in texts:
            if default := self._defaults.get(self.names[position]):
                texts[position] = texts[position].filled(repeat(default))
        return self._cells(texts, cells.lines, cells.remarks)

    def _event_rows(self, keys: Column, event_keys: Column) -> Integers:
        row_of = {key: row for row, key in enumerate(event_keys.cells)}
        if len(row_of) < len(event_keys):
            raise InputError(
                f"{self.label}: several events share an id, so the records cannot be placed. "
                "Unpack the archive, and give a table with coordinates on every row."
            )
        return np.fromiter((row_of.get(key, -1) for key in keys.cells), np.intp)


def _parent_rows(events: Cells) -> np.ndarray:
    """Row -1, which is added at the end, stands for no event."""
    ids, parents = (events[name].texts() for name in _LINEAGE)
    row_of = {key: row for row, key in enumerate(ids) if key}
    return np.array([*(row_of.get(key, -1) for key in parents), -1])


def _inherited(values: np.ndarray, parents: np.ndarray) -> np.ndarray:
    """Each round looks twice as far up, so that events that are their own ancestors cannot keep it going."""
    for _ in range(len(parents).bit_length()):
        if (parents < 0).all():
            break
        values, parents = np.where(values == "", values[parents], values), parents[parents]
    return values
