"""Open any table, find its columns, and read the ones that are needed.

table = open_table(path)
cells = table.read(["species", 2])  # by name or by position
cells["species"].labels(), cells[2].numbers()
"""

from __future__ import annotations

import copy
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise, repeat
from pathlib import Path

import numpy as np

from maxent_sdm import notices
from maxent_sdm.arrays import Integers, Mask
from maxent_sdm.errors import InputError, unknown_name
from maxent_sdm.progress import tracked_if_slow
from maxent_sdm.tables import headers, limits, short_names
from maxent_sdm.tables.column import Column, JoinedColumn, part_with
from maxent_sdm.tables.files import find_source, shapefile_parts
from maxent_sdm.tables.layout import find_layout
from maxent_sdm.tables.numbers import COMMA, COMMA_OR_GROUP, MISSING, POINT, POINT_OR_GROUP, TEXT, read_number
from maxent_sdm.tables.record_rows import record_blocks
from maxent_sdm.tables.source import Source
from maxent_sdm.tables.texts import Texts

_LINEAGE = ("eventID", "parentEventID")


Paths = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]


def open_table(paths: Paths, expected: Iterable[str | None] = (), encoding: str | None = None) -> Table:
    """Open a table of any kind, reading only as far as its header. The tables of several paths are joined.

    Names that are `expected` in the header help to find it under title rows. The `encoding` of a text file is
    guessed unless it is given.
    """
    given = [paths] if isinstance(paths, str | os.PathLike) else paths
    distinct = {os.path.realpath(path): Path(path) for path in given}.values()
    expected = tuple(expected)
    return _joined([part for path in distinct for part in _tables(path, find_source(path, encoding), expected)])


def _tables(path: Path, source: Source, expected: Iterable[str | None] = ()) -> list[Table]:
    return [(DarwinCoreTable if part.declared else Table)(path, part, expected) for part in (source, *source.more)]


def _joined(parts: Sequence[Table]) -> Table:
    return parts[0] if len(parts) == 1 else JoinedTable(parts)


@dataclass(frozen=True, eq=False)
class Cells:
    """The columns that were read, by name or position. Rows are the records, in order, without blank rows."""

    table: Table
    columns: dict[int, Column]
    lines: Integers
    remarks: Mask
    parts: Sequence[Cells] = ()
    """Those of each file or sheet, if several were joined."""

    @classmethod
    def joined(cls, table: Table, parts: Sequence[Cells], positions: dict[int, list[int | None]]) -> Cells:
        """The rows of each part in turn. `positions` says where each part has each column, which is otherwise blank."""
        lines = np.concatenate([part.lines for part in parts])
        remarks = np.concatenate([part.remarks for part in parts])
        columns: dict[int, Column] = {}
        for position, own in positions.items():
            pieces = [part.blank() if at is None else part[at] for part, at in zip(parts, own, strict=True)]
            name = next((piece.name for piece in pieces if piece.name), "")
            texts = Texts(chain.from_iterable(piece.cells.blocks() for piece in pieces))
            columns[position] = JoinedColumn(table, name, texts, lines, remarks, pieces)
        return cls(table, columns, lines, remarks, [leaf for part in parts for leaf in part.parts or [part]])

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, column: str | int) -> Column:
        return self.columns[self.table.position(column) if isinstance(column, str) else column]

    def also(self, position: int) -> Column:
        """A column that may not have been read with the others."""
        return self.columns[position] if position in self.columns else self.table.peek([position])[0]

    def blank(self) -> Column:
        return Column(self.table, "", Texts([[""] * len(self)]), self.lines, self.remarks)

    def line_of(self, row: int | np.integer) -> str:
        """As in "line 12", or "line 12 of b.csv" where several tables were joined."""
        if not self.parts:
            return f"{self.table.line_word} {self.lines[row]}"
        part, row = part_with(self.parts, int(row))
        return f"{part.line_of(row)} of {part.table.label}"


class Table:
    def __init__(self, path: Path, source: Source, expected: Iterable[str | None] = ()) -> None:
        self.path, self.label, self.from_workbook = path, source.label, source.rows is not None
        self.line_word = "row" if self.from_workbook else "line"
        self.sheet, self._source = source.sheet, source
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

    def unlike_parts(self) -> list[Table]:
        """The parts whose columns may mean different things: each file, and each set of sheets with equal columns."""
        return [self]

    def find(self, name: str) -> int | None:
        """The column of this name, or failing that of this name in another case or punctuation."""
        matches = self._by_name.get(name) or self._by_key.get(headers.key(name), [])
        if len(matches) > 1 and not self.are_copies(matches):
            raise InputError(
                f"{self.label} has {len(matches)} columns named '{name}' (columns "
                f"{' and '.join(str(at + 1) for at in matches)}). Rename or delete all but one."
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
            if matches := sorted(at for name in rank for at in self._with_key(name) if at not in skipped):
                return matches
        return []

    def is_among(self, name: str, ranks: headers.Ranks) -> bool:
        """Whether a column's name is one of these, or was shortened from one."""
        return any(self.names[at] == name for rank in ranks for key in rank for at in self._with_key(key))

    def _with_key(self, key: str) -> list[int]:
        """The columns of this name. Shortening makes names alike, so a shortened one must have fitting cells too."""
        exact = self._by_key.get(key, [])
        if not self._has_short_names or (exact and key != "occurrence"):
            return exact
        likely = exact or [at for at, name in enumerate(self.names) if short_names.is_short_for(name, key)]
        columns = zip(likely, self.peek(likely), strict=True)
        return [at for at, column in columns if short_names.could_hold(column.labels().names, key)][:1]

    @cached_property
    def _has_short_names(self) -> bool:
        return self._source.is_shapefile or short_names.are_shortened(self.names)

    def only(self, candidates: list[int], what: str, fix: str) -> int:
        if len(candidates) > 1 and not self.are_copies(candidates):
            names = [self.names[at] for at in candidates]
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
        first_whole, *wholes = (
            np.array([*map(_content, labels.names), ""], object)[labels.codes] for labels in columns
        )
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
        texts = {self.position(column): Texts() for column in columns if column is not None}
        line_blocks, remark_lines, total = [], [], 0
        for block, remarks in tracked_if_slow(record_blocks(self._source, self._layout), "Reading a table"):
            total += len(block.lines)
            if total > limits.ROWS:
                raise InputError(f"{self.label} has more rows than the limit of {limits.ROWS:,}. Filter or split it.")
            for position, column in texts.items():
                column.extend(block.column(position) if position < len(self._layout.names) else [""] * len(block.lines))
            line_blocks.append(np.array(block.lines, np.int32))
            remark_lines += remarks
        if not total:
            raise InputError(f"{self.label} has a header but no rows under it. Check that it is the right file.")
        lines = np.concatenate(line_blocks)
        is_remark = np.zeros(total, bool)
        is_remark[np.searchsorted(lines, remark_lines)] = True
        if (rows := self._picked) is not None:
            return self._cells(
                {at: column.take(rows.tolist()) for at, column in texts.items()}, lines[rows], is_remark[rows]
            )
        return self._cells(texts, lines, is_remark)

    def _cells(self, texts: dict[int, Texts], lines: Integers, remarks: Mask) -> Cells:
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


class JoinedTable(Table):
    """Several files or sheets, one under the other. Columns pair by name, and are blank in a part that lacks them."""

    def __init__(self, parts: Sequence[Table]) -> None:
        first, self._parts = parts[0], parts
        self.path, self.line_word, self.delimiter = first.path, first.line_word, first.delimiter
        self.from_workbook, self.sheet, self.geometry, self.crs = first.from_workbook, "", None, None
        paths = dict.fromkeys(part.path for part in parts)
        self.label = notices.listed([first.path, *(path.name for path in list(paths)[1:])], 3)
        self._source, self._peeked, self._sizes = first._source, {}, list[int]()
        keyed = [_numbered_keys(part.names) for part in parts]
        keys = dict.fromkeys(chain.from_iterable(keyed))
        self._positions = [[own.get(key) for own in keyed] for key in keys]
        self.names = tuple(
            next(part.names[at] for part, at in zip(parts, own, strict=True) if at is not None)
            for own in self._positions
        )

    @property
    def files(self) -> list[Path]:
        return list(dict.fromkeys(file for part in self._parts for file in part.files))

    def unlike_parts(self) -> list[Table]:
        alike: dict[object, list[Table]] = {}
        for part in self._parts:
            alike.setdefault((part.path, frozenset(_numbered_keys(part.names))), []).append(part)
        return [self] if len(alike) == 1 else [_joined(parts) for parts in alike.values()]

    def picking(self, rows: Integers) -> Table:
        """The `rows` are in order, and come from a reading of the table."""
        spans = zip(self._parts, pairwise(np.cumsum([0, *self._sizes])), strict=True)
        return JoinedTable([part.picking(rows[(rows >= start) & (rows < end)] - start) for part, (start, end) in spans])

    def read(self, columns: Iterable[str | int | None]) -> Cells:
        wanted = (self.position(column) for column in columns if column is not None)
        positions = {position: self._positions[position] for position in wanted}
        parts = [part.read(own[number] for own in positions.values()) for number, part in enumerate(self._parts)]
        self._sizes = list(map(len, parts))
        return Cells.joined(self, parts, positions)

    @cached_property
    def decimal_marks(self) -> set[int]:
        return set().union(*(part.decimal_marks for part in self._parts))

    def first_cells(self, position: int) -> list[str]:
        own = zip(self._parts, self._positions[position], strict=True)
        return [cell for part, at in own for cell in part.first_cells(len(part.names) if at is None else at)]


def _numbered_keys(names: Iterable[str]) -> dict[tuple[str, int], int]:
    """The position of each name, numbered so that a second column of the same name pairs with a second."""
    seen, positions = Counter[str](), {}
    for position, key in enumerate(map(headers.key, names)):
        seen[key] += 1
        positions[key, seen[key]] = position
    return positions


class DarwinCoreTable(Table):
    """A blank cell takes its event's value, then a parent event's, and failing that the default in meta.xml."""

    def __init__(self, path: Path, source: Source, expected: Iterable[str | None] = ()) -> None:
        super().__init__(path, source, expected)
        assert source.declared is not None
        self._defaults, self._key = source.declared.defaults, source.declared.key
        self._events = _joined(_tables(path, source.events)) if source.events else None
        self._event_key = source.events.declared.key if source.events and source.events.declared else 0
        more = dict.fromkeys([*(self._events.names if self._events else ()), *self._defaults])
        self.names = (*self.names, *(name for name in more if name and name not in self.names))

    def read(self, columns: Iterable[str | int | None]) -> Cells:
        positions = [self.position(column) for column in columns if column is not None]
        cells = super().read([*positions, self._key if self._events else None])
        texts = {position: cells[position].cells for position in positions}
        if self._events:
            shared = [position for position in texts if self.names[position] in set(self._events.names) - {""}]
            lineage = _LINEAGE if set(_LINEAGE) <= set(self._events.names) else ()
            events = self._events.read([self._event_key, *lineage, *(self.names[position] for position in shared)])
            parents = _parent_rows(events) if lineage else None
            rows = self._event_rows(cells[self._key], events[self._event_key])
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
