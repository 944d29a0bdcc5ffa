"""One column's cells, read as numbers or as text."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence, Sized
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, compress
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np

from maxent_sdm import notices
from maxent_sdm.arrays import Floats, Integers, Mask
from maxent_sdm.errors import InputError
from maxent_sdm.tables import headers
from maxent_sdm.tables.numbers import (
    BLANKS,
    COMMA,
    COMMA_OR_GROUP,
    MISSING,
    POINT,
    POINT_OR_GROUP,
    TEXT,
    Forms,
    read_number,
    read_plain_numbers,
)
from maxent_sdm.tables.texts import Texts

if TYPE_CHECKING:
    from maxent_sdm.tables.table import Table


@dataclass(frozen=True, eq=False)
class Labels:
    """A column of text as its distinct values, and each row's position among them; -1 for a blank."""

    names: list[str]
    codes: Integers

    def spread(self, per_name: Iterable[object], blank: object) -> np.ndarray:
        """A value per row, from a value per name."""
        return np.array([*per_name, blank])[self.codes]

    def merged(self, rename: Iterable[str]) -> Labels:
        """With a new name for each name, sorted. Equal names become one, and an empty one is a blank."""
        renamed = list(rename)
        names = sorted(set(renamed) - {""})
        position = {name: index for index, name in enumerate(names)}
        return Labels(names, np.array([*(position.get(name, -1) for name in renamed), -1], np.int32)[self.codes])

    @classmethod
    def joined(cls, parts: Iterable[Labels]) -> Labels:
        """The rows of each part in turn."""
        names: list[str] = []
        codes = []
        for part in parts:
            codes.append(np.where(part.codes < 0, -1, part.codes + len(names)))
            names += part.names
        return cls(names, np.concatenate(codes)).merged(names)

    def counts(self) -> Integers:
        return np.bincount(self.codes + 1, minlength=len(self.names) + 1)[1:]


class _Scan(NamedTuple):
    """A column's cells read as numbers, as `numbers.read_number` reads one."""

    values: Floats
    forms: Forms
    others: Labels
    """The text of the cells that hold more than a sign, digits and one mark. It has no codes if none does."""


@dataclass(frozen=True, eq=False)
class Column:
    table: Table
    name: str
    cells: Texts
    lines: Integers
    remarks: Mask
    """Rows that are too short to be records, such as a note under the table."""

    def __len__(self) -> int:
        return len(self.lines)

    def is_among(self, ranks: headers.Ranks) -> bool:
        return self.table.is_among(self.name, ranks)

    def text(self, row: int) -> str:
        return self.cells[row]

    def texts(self) -> list[str]:
        """Each cell exactly as it was written."""
        distinct = Labels(*self.cells.distinct())  # equal cells share one string
        return [distinct.names[code] for code in distinct.codes.tolist()]

    def labels(self) -> Labels:
        """The cells without padding. NA and the like are blanks."""
        distinct = Labels(*self.cells.distinct())
        return distinct.merged(map(_label, distinct.names))

    def place(self, row: int | np.integer) -> str:
        text = self.text(int(row)).strip()
        shown = text if len(text) <= 60 else text[:60] + "…"
        return f"{self.table.label}, {self.table.line_word} {self.lines[row]}: '{shown}' in the column '{self.name}'"

    @property
    def has_text(self) -> Mask:
        """The cells that are neither a number nor a blank."""
        return self._scan.forms == TEXT

    @property
    def has_number(self) -> Mask:
        return self._scan.forms < MISSING

    def numbers(self, used: Mask | None = None) -> Floats:
        """NaN for a blank. Other text is an error, in the rows that are `used`."""
        wrong = self.has_text & ~self.remarks & (True if used is None else used)
        if wrong.any():
            raise InputError(
                f"{self.place(wrong.argmax())} is not a number. Correct it, or leave the cell empty if it is unknown."
            )
        return self.loose_numbers()

    def loose_numbers(self, read_text: Callable[[str], float] | None = None, largest: float = 0) -> Floats:
        """NaN for text that `read_text` cannot read. A column that stays within `largest` has no thousands."""
        values, forms, others = self._scan
        values = values.copy()
        for form, unclear in ((POINT, POINT_OR_GROUP), (COMMA, COMMA_OR_GROUP)):
            rows = forms == unclear
            if rows.any() and self._groups_thousands(form, rows, largest):
                values[rows] = np.round(values[rows] * 1000)
        if read_text and (text := forms == TEXT).any():
            codes, inverse = np.unique(others.codes[text], return_inverse=True)
            values[text] = np.array([read_text(others.names[code]) for code in codes.tolist()])[inverse]
        return values

    def standard_texts(self) -> list[str]:
        """As `texts`, but numbers have a decimal point and no thousands separators."""
        texts = self.texts()
        if self.has_text.sum() <= self.has_number.sum():
            values, forms = self.loose_numbers(largest=360 if headers.axis_of(self.name) else 0), self._scan.forms
            changed = (forms == COMMA) | (forms == COMMA_OR_GROUP) | (values != self._scan.values)
            if self._scan.others.names:
                changed |= self._scan.others.codes >= 0
            for row in np.flatnonzero(changed & self.has_number).tolist():
                texts[row] = repr(float(values[row])).removesuffix(".0")
        return texts

    @cached_property
    def _scan(self) -> _Scan:
        if not self.cells.are_few:
            return _scan(self.cells)
        texts, codes = self.cells.distinct()
        values, forms, others = _scan(Texts([texts]))
        if others.names:
            others = Labels(others.names, others.codes[codes])
        return _Scan(values[codes], forms[codes], others)

    def refuse_other_headers(self) -> None:
        """Tables that were pasted together with their columns in another order would be misread."""
        others = self._scan.others
        mine = headers.roles([self.name])
        names = {headers.key(name) for name in self.table.names} - {headers.key(self.name), ""}
        for code, text in enumerate(others.names):
            if text[:1].isalpha() and (headers.key(text) in names or headers.roles([text]) - mine - {"species"}):
                raise InputError(
                    f"{self.place((others.codes == code).argmax())} looks like the header of a second table, with "
                    "other columns. Put the columns of both in the same order, under one header."
                )

    def _groups_thousands(self, mark: int, rows: Mask, largest: float) -> bool:
        """Whether the mark in cells like 1,234 separates thousands. The column decides, and then the table."""
        values, forms, others = self._scan
        if (forms == mark).any() or (np.abs(values[rows]).max() <= largest and _mostly_within(values, largest)):
            return False
        other = POINT + COMMA - mark
        marks = {other} if (forms == other).any() else self.table.decimal_marks
        if self.table.from_workbook:
            marks = marks - {POINT}  # its true numbers have no decimal mark, so they say nothing about its text
        if marks == {mark} or (mark == POINT and marks != {COMMA} and self.table.delimiter != ";"):
            return False
        small, large = values[rows.argmax()], round(values[rows.argmax()] * 1000)
        ungrouped = (np.abs(values) >= 1000) & (others.codes < 0 if others.names else True)
        if marks == {other} and not ungrouped.any():
            notices.warn(
                f"{self.place(rows.argmax())} is read as {large}, not {small:g}, because other numbers in the table "
                f"have decimal {'points' if other == POINT else 'commas'}."
            )
            return True
        raise InputError(
            f"{self.place(rows.argmax())} could mean {small:g} or {large}, and the table does not show which. "
            "Save it with commas between the columns, decimal points and no thousands separators."
        )


@dataclass(frozen=True, eq=False)
class JoinedColumn(Column):
    """A column of several files or sheets. Each has its own way of writing numbers, and its own name in messages."""

    parts: Sequence[Column]

    def place(self, row: int | np.integer) -> str:
        part, row = part_with(self.parts, int(row))
        return part.place(row)

    def loose_numbers(self, read_text: Callable[[str], float] | None = None, largest: float = 0) -> Floats:
        return np.concatenate([part.loose_numbers(read_text, largest) for part in self.parts])


Part = TypeVar("Part", bound=Sized)


def part_with(parts: Sequence[Part], row: int) -> tuple[Part, int]:
    """The part that holds this row of the whole, and the row's position in it."""
    for part in parts:
        if row < len(part):
            return part, row
        row -= len(part)
    raise IndexError(row)


def _scan(cells: Texts) -> _Scan:
    values, forms = map(np.concatenate, zip(*map(read_plain_numbers, chain([[]], cells.blocks())), strict=True))
    rows = np.flatnonzero(forms == TEXT)
    if not len(rows):
        return _Scan(values, forms, Labels([], rows))
    others = Labels(*Texts([list(compress(cells, (forms == TEXT).tobytes()))]).distinct())
    read = [read_number(text) for text in others.names]
    values[rows] = others.spread((value for value, _ in read), np.nan)
    forms[rows] = others.spread((form for _, form in read), MISSING)
    codes = np.full(len(forms), -1, np.int32)
    codes[rows] = others.codes
    return _Scan(values, forms, Labels(others.names, codes))


def _mostly_within(values: Floats, largest: float) -> bool:
    return bool((np.abs(values) <= largest).sum() > (np.abs(values) > largest).sum())


def _label(cell: str) -> str:
    text = " ".join(cell.replace("\ufeff", "").replace("\u200b", "").split())
    if text.startswith('"') and (text.count('"') == 1 or (text.count('"') == 2 and text.endswith('"'))):
        text = text.strip('" ')
    elif text.startswith("'") and text[1:2] in ("=", "+", "-", "@"):  # as our own tables protect text
        text = text[1:]
    elif len(text) > 2 and text[0] == text[-1] == "'" and text.count("'") == 2:
        text = text[1:-1]
    return "" if text.lower() in BLANKS else text
