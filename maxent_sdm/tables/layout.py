"""Find a table's separator and header from its first lines."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from maxent_sdm.errors import InputError
from maxent_sdm.tables import headers, limits
from maxent_sdm.tables.rows import Block, Dialect, split_rows
from maxent_sdm.tables.source import NAME_THE_ENCODING, Declared, Source

_DELIMITERS = ("\t", ";", ",", "|")
_SAMPLE_LINES = (30, 300)
_NUMBER = re.compile(r"[-+]?[.,]?\d[\d.,]*([eE][-+]?\d+)?")
_CONTROL = re.compile(r"[\0-\x08\x0e-\x1f]")
_HINT = re.compile(r'"?sep=([^\w\n"])"?[,;\t]*\n', re.IGNORECASE)
_UNQUOTED_DOWNLOAD = re.compile(r"(gbifID|GLOBAL UNIQUE IDENTIFIER|LAST EDITED DATE)\t")


class Contents(IntEnum):
    """What a file or a sheet holds, for choosing among several. The higher is the likelier to be wanted."""

    OTHER = 0
    NUMBERS = 1
    COORDINATES = 2


@dataclass(frozen=True)
class Layout:
    dialect: Dialect
    names: tuple[str, ...]
    """Empty for a column without a name."""
    header: tuple[str, ...]
    first_line: int
    """Records start on this line or later."""
    sample: list[list[str]]
    """The first records."""

    @property
    def named_width(self) -> int:
        """The number of columns up to the last that has a name."""
        return filled_width(self.names)

    @cached_property
    def fullest_column(self) -> int:
        """Other than the first. A row that has something there is neither blank nor a lone remark."""
        filled = Counter(at for row in self.sample for at, cell in enumerate(row[: self.dialect.width]) if at and cell)
        return max(filled, key=filled.__getitem__, default=1)

    @property
    def contents(self) -> Contents:
        if {"x", "y"} <= headers.roles(self.names):
            return Contents.COORDINATES
        return Contents.NUMBERS if len(self.names) > 1 and any(map(_numbers_in, self.sample)) else Contents.OTHER


class _Merit(NamedTuple):
    """How well a separator splits the first lines. An earlier field outweighs the later ones."""

    roles: int = 0
    numeric_share: float = 0
    fitting_rows: int = 0


@dataclass(frozen=True)
class _Reading:
    """The first lines as one separator would split them, without blank rows."""

    delimiter: str
    lines: list[int]
    rows: list[list[str]]
    header: int
    roles: int

    @property
    def records(self) -> list[list[str]]:
        return self.rows[self.header + 1 :]

    @property
    def merit(self) -> _Merit:
        names = self.rows[self.header]
        if len(names) < 2:
            return _Merit()
        clean = sum(not re.search(r"[\t;|]", name) for name in names) / len(names)
        fitting = [row for row in self.records if len(row) > 1 and filled_width(row) <= len(names) + 1]
        numeric = sum(_numbers_in(row) / len(row) for row in fitting) / max(len(self.records), 1)
        return _Merit(self.roles, clean * numeric, len(fitting))


def find_layout(source: Source, expected: Iterable[str | None] = ()) -> Layout:
    """The `expected` names, like the usual ones for coordinates and species, tell the header from a title."""
    if source.declared:
        return _declared_layout(source, source.declared)
    if source.layer and source.rows:
        columns = tuple(map(_name, source.layer.names))
        return Layout(Dialect(",", width=len(columns)), columns, (), 1, source.rows[: _SAMPLE_LINES[0]])
    keys = {headers.key(name) for name in expected if name}
    for count in _SAMPLE_LINES:
        if source.rows is None:
            sample, whole = _first_lines(source, count)
            reading = _best_reading(sample, source.label, keys)
        else:
            filled = list(islice((line for line, row in enumerate(source.rows, 1) if any(row)), count))
            sample, whole = "", len(filled) < count
            reading = _reading(",", [Block([source.rows[line - 1] for line in filled], filled)], keys)
        if whole or (reading and reading.roles and len(reading.records) >= 5):
            break
    if reading is None:
        raise InputError(f"{source.label} is empty. Check that it is the right file, and that it was saved.")
    header, records = reading.rows[reading.header], reading.records
    names = _with_split_geometry([_name(cell) for cell in header], records)
    if _has_row_names(names, records):
        names.insert(0, "")
    unquoted = reading.delimiter == "\t" and _UNQUOTED_DOWNLOAD.match(sample)
    dialect = Dialect(reading.delimiter, not unquoted, _usual([len(row) for row in records]) or len(names))
    return Layout(dialect, tuple(names), tuple(header), reading.lines[reading.header] + 1, records)


def _first_lines(source: Source, count: int) -> tuple[str, bool]:
    """About `count` lines from the first that holds anything, and whether that is the whole file."""
    text = ""
    for piece in source.text():
        text += piece
        if len(_CONTROL.findall(text[:2000].rstrip("\0\x1a"))) > 5 or text.startswith("\0"):
            raise InputError(f"{source.label} is not a text table, or is damaged. {NAME_THE_ENCODING}")
        if enough := re.match(rf"(?:[\s,;]*+[^\n]++\n){{{count}}}", text):
            return enough[0], False
        if len(text) > 2 * limits.LINE_BYTES:
            return text, False
    return text, True


def _best_reading(sample: str, label: str, keys: set[str]) -> _Reading | None:
    def read_with(delimiter: str, first_line: int = 1) -> _Reading | None:
        return _reading(delimiter, split_rows([sample], Dialect(delimiter), label), keys, first_line)

    if hint := _HINT.match(sample):
        return read_with(hint[1], first_line=2)
    candidates = [delimiter for delimiter in _DELIMITERS if delimiter in sample] or [","]
    readings = [reading for delimiter in candidates if (reading := read_with(delimiter))]
    if readings and not any(reading.roles for reading in readings) and " " in sample:
        spaced = read_with(" ")
        none_fits = not any(reading.merit.fitting_rows for reading in readings)
        if spaced and (spaced.roles or none_fits) and spaced.merit.numeric_share:
            return spaced
    return readings[0] if len(readings) == 1 else max(readings, key=lambda reading: reading.merit, default=None)


def _reading(delimiter: str, blocks: Iterable[Block], keys: set[str], first_line: int = 1) -> _Reading | None:
    lines, rows = _filled_rows(blocks, first_line)
    if not rows:
        return None
    header, roles = _find_header(rows, keys)
    return _Reading(delimiter, lines, rows, header, roles)


def _filled_rows(blocks: Iterable[Block], first_line: int = 1) -> tuple[list[int], list[list[str]]]:
    lines, rows = [], []
    for block in blocks:
        for line, row in zip(block.lines, block.rows, strict=True):
            cells = [cell.strip() for cell in row]
            if line >= first_line and any(cells):
                lines.append(line)
                rows.append(cells)
    return lines, rows


def _find_header(rows: list[list[str]], keys: set[str]) -> tuple[int, int]:
    """Its position, and how many kinds of column it names if they are more than one."""
    widths = [filled_width(row) for row in rows]
    usual = _usual([width for width in widths if width > 1]) or 1
    first_record = next((i for i, row in enumerate(rows) if widths[i] >= usual and _numbers_in(row)), len(rows))
    named = {}
    for index, row in enumerate(rows):
        if index <= first_record or not any(map(_NUMBER.fullmatch, row)):
            names = [cell[:100] for cell in row]
            roles = len(headers.roles(name for name in names if headers.key(name) not in keys))
            roles += len(keys.intersection(map(headers.key, names)))
            if roles > 1:
                named[index] = roles
    if named:
        # A comment above the header may mention the columns, so a row that is as wide as the records comes first.
        header = max(named, key=lambda i: (named[i], widths[i] >= usual - 1, not rows[i][0].startswith("#")))
        return header, named[header]
    above = [index for index in range(first_record) if widths[index] >= usual - 1]
    return max(above, key=lambda index: min(sum(map(bool, rows[index])), usual), default=first_record), 0


def _with_split_geometry(names: list[str], records: list[list[str]]) -> list[str]:
    """R writes an sf point as c(x, y) without quotes, which makes two cells under one name."""
    for after in range(min(map(len, records), default=0) - 1):
        if all(row[-after - 2].startswith("c(") and row[-after - 1].endswith(")") for row in records):
            return [*names[: len(names) - after], "", *names[len(names) - after :]]
    return names


def _has_row_names(header: list[str], records: list[list[str]]) -> bool:
    """R's write.table leaves the row names out of the header."""
    labels = [row[0] for row in records]
    if not records or any(len(row) != len(header) + 1 for row in records) or len(set(labels)) < len(labels):
        return False
    if not any(row[-1] for row in records):
        return False
    return all(label.isdigit() for label in labels) or not any(_NUMBER.fullmatch(label) for label in labels)


def _declared_layout(source: Source, declared: Declared) -> Layout:
    dialect = Dialect(declared.delimiter, declared.quoted)
    sample, _ = _first_lines(source, _SAMPLE_LINES[0])
    lines, rows = _filled_rows(split_rows([sample], dialect, source.label))
    header = rows[0] if rows and declared.header_lines else []
    records = [row for line, row in zip(lines, rows, strict=True) if line > declared.header_lines]
    usual = _usual([len(row) for row in records])
    names = [_name(cell) for cell in header] + [""] * limits.COLUMNS
    del names[max(len(header), usual, max(declared.names, default=0) + 1) :]
    terms = set(declared.names.values())
    names = [declared.names.get(index, "" if name in terms else name) for index, name in enumerate(names)]
    return Layout(replace(dialect, width=usual), tuple(names), tuple(header), declared.header_lines + 1, records)


def _name(cell: str) -> str:
    name = " ".join(cell.replace("\ufeff", "").replace("ï»¿", "").replace("\u200b", "").split())
    return name[1:-1] if len(name) > 2 and name[0] == name[-1] and name[0] in "'\"" else name


def _usual(widths: list[int]) -> int:
    counts = Counter(widths)
    return max(counts, key=lambda width: (counts[width], width), default=0)


def filled_width(row: Sequence[str]) -> int:
    return next((width for width in range(len(row), 0, -1) if row[width - 1]), 0)


def _numbers_in(row: list[str]) -> int:
    return sum(1 for cell in row if _NUMBER.fullmatch(cell))
