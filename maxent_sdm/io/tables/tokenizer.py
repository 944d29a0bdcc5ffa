"""Split text into rows and cells, a block at a time, touching only the cells that are asked for."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from maxent_sdm.data.arrays import Integers, Mask
from maxent_sdm.errors import InputError
from maxent_sdm.io.tables import limits
from maxent_sdm.io.tables.quotes import NEWLINE, Quoted, find_quoted

Part = NDArray[Any]
"""Some cells of one column as bytes: of fixed width, or as objects when a few are very long."""

_WIDEST_FIXED = 256
_SPACES = re.compile(rb'("[^"\n]*")|^ +| +$|( +)', re.MULTILINE)


@dataclass(frozen=True)
class Dialect:
    delimiter: bytes
    quoted: bool = True
    width: int = 0
    """The usual number of cells in a row, once known."""

    @property
    def separator(self) -> bytes:
        """Runs of spaces are turned into tabs before splitting."""
        return b"\t" if self.delimiter == b" " else self.delimiter


@dataclass(frozen=True, eq=False)
class Block:
    """Cell `j` of row `i` lies between `edges[first[i] + j]` and the next edge."""

    text: bytes
    edges: Integers
    first: Integers
    counts: Integers
    lines: Integers
    quoted: Quoted | None
    stray_lines: list[int]

    def __len__(self) -> int:
        return len(self.first)

    @cached_property
    def letters(self) -> NDArray[np.uint8]:
        return np.frombuffer(self.text + bytes(_WIDEST_FIXED + 1), np.uint8)

    @property
    def starts(self) -> Integers:
        return self.edges[self.first] + 1

    @property
    def ends(self) -> Integers:
        return self.edges[self.first + self.counts]

    def rows(self, which: Mask) -> "Block":
        if which.all():
            return self
        return replace(self, first=self.first[which], counts=self.counts[which], lines=self.lines[which])

    def column(self, position: int) -> Part:
        """Empty where a row is too short."""
        index = self.first + np.minimum(position, self.counts - 1)
        starts = self.edges[index] + 1
        return self._cells(starts, np.where(position < self.counts, self.edges[index + 1], starts))

    def row(self, index: int) -> list[bytes]:
        edges = self.edges[self.first[index] : self.first[index] + self.counts[index] + 1]
        return self._cells(edges[:-1] + 1, edges[1:]).tolist()

    def _cells(self, starts: Integers, ends: Integers) -> Part:
        if self.quoted is None or not len(self.quoted.opens):
            return self._between(starts, ends)
        pair = np.minimum(np.searchsorted(self.quoted.opens, starts), len(self.quoted.opens) - 1)
        opens, closes = self.quoted.opens[pair], self.quoted.closes[pair]
        enclosed = (opens >= starts) & (closes < ends)
        part = self._between(np.where(enclosed, opens + 1, starts), np.where(enclosed, closes, ends))
        if enclosed.any() and (part.dtype == object or b'"' in part.tobytes()):
            part[enclosed] = [
                cell.replace(b'""' if b'""' in cell else b'\\"', b'"') for cell in part[enclosed].tolist()
            ]
        return part

    def _between(self, starts: Integers, ends: Integers) -> Part:
        lengths = ends - starts
        width = int(lengths.max(initial=1))
        if width > _WIDEST_FIXED or width * len(starts) > 4 * lengths.sum() + 32 * len(starts):
            cells = [self.text[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]
            return np.array(cells, object)
        letters = sliding_window_view(self.letters, width)[starts]
        letters *= np.arange(width) < lengths[:, None]
        return letters.view(f"S{width}").ravel()


def blocks(pieces: Iterable[bytes], dialect: Dialect, label: str) -> Iterator[Block]:
    rest, line = b"\n", 1
    for piece, final in _whole_lines(pieces, dialect, label):
        block, used, line = _split(rest + piece, dialect, line, final)
        rest = block.text[used:]
        if len(block):
            _check_size(block, label)
            yield block


def _whole_lines(pieces: Iterable[bytes], dialect: Dialect, label: str) -> Iterator[tuple[bytes, bool]]:
    rest, remaining = b"", iter(pieces)
    piece = next(remaining, None)
    while piece is not None:
        text, piece = rest + piece, next(remaining, None)
        if piece is None:
            text = text.rstrip(b"\x1a\0") + b"\n"  # old programs mark the end of a file
        cut = max(text.rfind(b"\n"), text.rfind(b"\r", 0, -1)) + 1
        text, rest = text[:cut], text[cut:]
        if len(rest) > limits.LINE_BYTES:
            raise _too_long(label, "")
        if b"\r" in text:
            text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        if dialect.delimiter == b" ":
            text = _SPACES.sub(lambda match: match[1] or (b"\t" if match[2] else b""), text)
        yield text, piece is None


def _split(text: bytes, dialect: Dialect, line: int, final: bool) -> tuple[Block, int, int]:
    """The whole rows of `text`, where the last one ends, and the number of the next line."""
    letters = np.frombuffer(text, np.uint8)
    edges = np.flatnonzero((letters == dialect.separator[0]) | (letters == NEWLINE))
    is_break = letters[edges] == NEWLINE
    quoted, stray_lines = None, []
    if dialect.quoted and b'"' in text:
        quoted = find_quoted(text, letters, dialect.separator, dialect.width, final)
        every_break = edges[is_break]
        outside = np.searchsorted(quoted.opens, edges) == np.searchsorted(quoted.closes, edges)
        outside &= edges < quoted.settled
        edges, breaks = edges[outside], np.flatnonzero(is_break[outside])
        lines = line + np.searchsorted(every_break, edges[breaks])
        stray_lines = (line - 1 + np.searchsorted(every_break, quoted.stray)).tolist()
    else:
        breaks = np.flatnonzero(is_break)
        lines = line + np.arange(len(breaks))
    block = Block(text, edges, breaks[:-1], np.diff(breaks), lines[:-1], quoted, stray_lines)
    return block, int(edges[breaks[-1]]), int(lines[-1])


def _check_size(block: Block, label: str) -> None:
    lengths = block.ends - block.starts
    if lengths.max() > limits.LINE_BYTES:
        raise _too_long(label, f", line {block.lines[lengths.argmax()]}")
    if block.counts.max() > limits.COLUMNS:
        raise InputError(
            f"{label}, line {block.lines[block.counts.argmax()]}: there are {block.counts.max():,} columns, and the "
            f"limit is {limits.COLUMNS:,}. Check that each record is a row, or split the table."
        )


def _too_long(label: str, place: str) -> InputError:
    return InputError(
        f"{label}{place}: a line is longer than the limit of {limits.LINE_BYTES // 10**6} MB. "
        "Check that the file is a table with one record on each line."
    )
