"""Split text into rows and cells, a block at a time, touching only the cells that are asked for."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from maxent_sdm.data.arrays import Integers, Mask
from maxent_sdm.errors import InputError
from maxent_sdm.tables import limits
from maxent_sdm.tables.quotes import NEWLINE, Quoted, find_quoted

Part = NDArray[Any]
"""Some cells of one column as bytes: of fixed width, or as objects when a few are very long."""

_WIDEST_FIXED = 256
_PADDING = bytes(_WIDEST_FIXED + 1)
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
    """It ends in padding, so that a fixed width can be read from the start of any cell."""
    edges: Integers
    first: Integers
    counts: Integers
    lines: Integers
    quoted: Quoted | None
    stray_lines: list[int]

    def __len__(self) -> int:
        return len(self.first)

    @property
    def letters(self) -> NDArray[np.uint8]:
        return np.frombuffer(self.text, np.uint8)

    @cached_property
    def starts(self) -> Integers:
        return self.edges[self.first] + 1

    @cached_property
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
        # Overlapping cells of this width start at every byte. Take those wanted, and blank what runs past their ends.
        part = np.ndarray(len(self.text) - width, f"S{width}", self.text, strides=(1,))[starts]
        part.view(np.uint8)[:] &= _masks(width)[lengths].view(np.uint8)
        return part


@cache
def _masks(width: int) -> Part:
    return np.array([b"\xff" * length for length in range(width + 1)])


def blocks(pieces: Iterable[bytes], dialect: Dialect, label: str) -> Iterator[Block]:
    rest, line = b"\n", 1
    for piece, final in _plain_pieces(pieces, dialect):
        block, used, line = _split(b"".join([rest, piece, _PADDING]), dialect, line, final)
        rest = block.text[used : -len(_PADDING)]
        if len(rest) - rest.rfind(b"\n") > limits.LINE_BYTES:
            raise _too_long(label, f", line {line}")
        if len(block):
            _check_size(block, label)
            yield block


def _plain_pieces(pieces: Iterable[bytes], dialect: Dialect) -> Iterator[tuple[bytes, bool]]:
    """With one kind of line break, which also ends the last piece; and whether each is the last."""
    rest, remaining = b"", iter(pieces)
    piece = next(remaining, None)
    while piece is not None:
        text, rest, piece = rest + piece, b"", next(remaining, None)
        if piece is None:
            text = text.rstrip(b"\x1a\0") + b"\n"  # old programs mark the end of a file
        elif text.endswith(b"\r"):
            text, rest = text[:-1], b"\r"
        if b"\r" in text:
            text = _with_plain_line_breaks(text)
        if dialect.delimiter == b" ":
            cut = text.rfind(b"\n") + 1 or len(text)
            text, rest = _SPACES.sub(lambda run: run[1] or (b"\t" if run[2] else b""), text[:cut]), text[cut:] + rest
        yield text, piece is None


def _with_plain_line_breaks(text: bytes) -> bytes:
    letters = np.frombuffer(text + b" ", np.uint8)
    if (letters[np.flatnonzero(letters == ord("\r")) + 1] == NEWLINE).all():
        return text.replace(b"\r", b"")  # many times quicker than replacing two letters
    return text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def _split(text: bytes, dialect: Dialect, line: int, final: bool) -> tuple[Block, int, int]:
    """The whole rows of `text`, where the last one ends, and the number of the next line."""
    letters = np.frombuffer(text, np.uint8, text.rfind(b"\n") + 1)
    is_edge = letters == NEWLINE
    line_ends = np.flatnonzero(is_edge)
    is_edge |= letters == dialect.separator[0]
    edges, row_ends = np.flatnonzero(is_edge), np.arange(len(line_ends))
    quoted, stray_lines = None, []
    if dialect.quoted and b'"' in text:
        quoted = find_quoted(text[: len(letters)], line_ends, dialect.separator, dialect.width, final)
        edges, row_ends = edges[quoted.outside(edges)], row_ends[quoted.outside(line_ends)]
        stray_lines = (line - 1 + np.searchsorted(line_ends, quoted.stray)).tolist()
    breaks, lines = np.searchsorted(edges, line_ends[row_ends]), line + row_ends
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
