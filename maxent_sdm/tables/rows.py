"""Split a table's text into rows of cells.

A row whose quotation marks do not pair is read without them. So an unclosed mark takes no rows with it, and neither
do two stray marks that happen to pair up across rows.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

from maxent_sdm.errors import InputError
from maxent_sdm.tables import limits

_SPACES = re.compile(r'("[^"\n]*")|^ +| +$|( +)', re.MULTILINE)
_NUMBER = re.compile(r'[ "]*[-+]?\d[\d.,]*[ "]*')

csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_BYTES))


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    quoted: bool = True
    width: int = 0
    """The usual number of cells in a row, once known."""

    @property
    def separator(self) -> str:
        """Runs of spaces are turned into tabs before splitting."""
        return "\t" if self.delimiter == " " else self.delimiter


@dataclass(eq=False)
class Block:
    """Some consecutive rows, and the line on which each starts."""

    rows: list[list[str]]
    lines: list[int]
    unpaired: set[int] = field(default_factory=set)
    """The lines whose quotation marks do not pair."""
    start_quoted: set[int] = field(default_factory=set)
    """The lines whose first cell is in quotation marks."""

    def column(self, position: int) -> list[str]:
        return [row[position] for row in self.rows]


class EvenBlock(Block):
    """Rows of one width, as a single list of cells. Millions of rows are read in half the time without a list each."""

    def __init__(self, cells: list[str], width: int, first_line: int) -> None:
        """A line break follows each row, as a cell of its own."""
        self._cells, self._step = cells, width + 1
        self.lines = list(range(first_line, first_line + len(cells) // self._step))
        self.unpaired, self.start_quoted = set(), set()

    @cached_property
    def rows(self) -> list[list[str]]:  # type: ignore[override]
        return [self._cells[start : start + self._step - 1] for start in range(0, len(self._cells), self._step)]

    def column(self, position: int) -> list[str]:
        return self._cells[position :: self._step]


def split_rows(pieces: Iterable[str], dialect: Dialect, label: str) -> Iterator[Block]:
    """The rows of a text, a block at a time, however it is cut into pieces."""
    rest, line = "", 1
    for piece in chain(pieces, [None]):
        if piece is None:
            text, rest = rest.rstrip("\x1a\0").removesuffix("\n") + "\n", ""  # old programs mark the end of a file
        else:
            text, line_break, rest = (rest + piece).rpartition("\n")
            text += line_break
        if len(text) + len(rest) > limits.LINE_BYTES:
            _check_lengths((text + rest).split("\n"), line, label)
        text = text.replace("\0", " ")
        if dialect.delimiter == " ":
            text = _SPACES.sub(lambda run: run[1] or ("\t" if run[2] else ""), text)
        if dialect.quoted and '"' in text:
            block, unfinished = _split_quoted(text, dialect, line, is_last=piece is None)
            line += text.count("\n") - unfinished.count("\n")
        else:
            block, unfinished = _split_unquoted(text, dialect, line), ""
            line += len(block.lines)
        rest = unfinished + rest
        if isinstance(block, EvenBlock):
            yield block
        elif block.rows:
            _check_widths(block, label)
            yield block


def _split_unquoted(text: str, dialect: Dialect, first_line: int) -> Block:
    separator, width = dialect.separator, dialect.width
    if 0 < width <= limits.COLUMNS:
        cells = text.replace("\n", f"{separator}\n{separator}").split(separator)
        cells.pop()
        count = text.count("\n")
        if count and len(cells) == count * (width + 1) and set(cells[width :: width + 1]) == {"\n"}:
            return EvenBlock(cells, width, first_line)
    rows = [row.split(separator) for row in text.split("\n")[:-1]]
    return Block(rows, list(range(first_line, first_line + len(rows))))


def _split_quoted(text: str, dialect: Dialect, first_line: int, is_last: bool) -> tuple[Block, str]:
    """The rows, and the text of a last row whose quoted cell may go on in the next piece."""
    separator, block = dialect.separator, Block([], [])
    lines = io.StringIO(_without_padding(text, separator)).readlines()
    start = 0
    while start < len(lines):
        reader, skipped = csv.reader(lines[start:], delimiter=separator, strict=True), start
        try:
            for row in reader:
                end = skipped + reader.line_num
                if (end - start > 1 or separator == "\t") and _paired_by_chance(row, lines[start:end], dialect):
                    break
                block.rows.append(row)
                block.lines.append(first_line + start)
                start = end
        except csv.Error:
            may_go_on = not is_last and skipped + reader.line_num == len(lines)
            if may_go_on and sum(map(len, lines[start:])) < limits.LINE_BYTES:
                break
        if start < len(lines):
            cells = _split_backslashed(lines[start], separator)
            if cells is None:
                block.unpaired.add(first_line + start)
            block.rows.append(cells or lines[start][:-1].split(separator))
            block.lines.append(first_line + start)
            start += 1
    block.start_quoted = {number for number, line in enumerate(lines, first_line) if line[0] == '"'}
    return block, "".join(lines[start:])


def _without_padding(text: str, separator: str) -> str:
    """Without the spaces around quoted cells, which would hide their quotation marks."""
    if ' "' not in text and '" ' not in text:
        return text
    edge = f"[{re.escape(separator)}\n]"
    return re.sub(f'({edge}) *("(?:[^"]++|"")*+") *(?={edge})', r"\1\2", "\n" + text)[1:]


def _split_backslashed(line: str, separator: str) -> list[str] | None:
    """R's write.table puts a backslash before a quotation mark in a cell."""
    if '\\"' in line:
        with suppress(csv.Error):
            return next(csv.reader([line.replace('\\"', '""')], delimiter=separator, strict=True))
    return None


def _paired_by_chance(row: list[str], lines: list[str], dialect: Dialect) -> bool:
    """Whether these lines are whole rows without their quotation marks, which would swallow their numbers."""
    separator = dialect.separator
    all_whole = all(line.count(separator) + 1 == dialect.width for line in lines)
    if len(lines) == 1:
        return all_whole and len(row) < dialect.width
    if all_whole and separator == "\t":  # free text holds commas, but hardly ever tabs
        return True
    unquoted = [line[:-1].split(separator) for line in lines]
    numbers = [
        (line, place)
        for line, cells in enumerate(unquoted)
        if len(cells) >= max(2, dialect.width or len(unquoted[0]))
        for place, cell in enumerate(cells)
        if _NUMBER.fullmatch(cell)
    ]
    spanning = [place for place, cell in enumerate(row) if "\n" in cell]
    opened = (0, separator.join([*row[: spanning[0]], ""]).count(separator))
    closed = (len(lines) - 1, row[spanning[-1]].rpartition("\n")[2].count(separator))
    swallowed = {place for line, place in numbers if opened < (line, place) < closed}
    lines_with = Counter(place for _, place in numbers)
    return any(all_whole or lines_with[place] > 1 for place in swallowed)


def _check_lengths(lines: list[str], first_line: int, label: str) -> None:
    for number, line in enumerate(lines, first_line):
        if len(line) > limits.LINE_BYTES:
            raise InputError(
                f"{label}, line {number}: a line is longer than the limit of {limits.LINE_BYTES // 10**6} MB. "
                "Check that the file is a table with one record on each line."
            )


def _check_widths(block: Block, label: str) -> None:
    widths = list(map(len, block.rows))
    if (widest := max(widths, default=0)) > limits.COLUMNS:
        raise InputError(
            f"{label}, line {block.lines[widths.index(widest)]}: there are {widest:,} columns, and the "
            f"limit is {limits.COLUMNS:,}. Check that each record is a row, or split the table."
        )
