"""Hold a column's cells in little memory: millions of separate strings would fill it."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, count

import numpy as np

from maxent_sdm.arrays import Integers

_MANY_TEXTS = 10_000
_MOST_CODES = 2**16


class Texts:
    """A column's cells, a block at a time. Cells that repeat are kept as codes, and others as one joined string."""

    def __init__(self, blocks: Iterable[Sequence[str]] = ()) -> None:
        self._code_of: defaultdict[str, int] = defaultdict(count().__next__)
        self._coded: list[np.ndarray] = []
        self._joined: list[str] = []
        """The blocks after the coded ones. No cell holds a zero byte, since `split_rows` turns them into spaces."""
        self._starts = [0]
        for cells in blocks:
            self.extend(cells)

    def extend(self, cells: Sequence[str]) -> None:
        if not len(cells):
            return
        known = len(self._code_of)
        if self._joined or known > max(_MANY_TEXTS, len(self) / 2) or known + len(cells) > _MOST_CODES:
            self._joined.append("\0".join(cells))
        else:
            self._coded.append(np.fromiter(map(self._code_of.__getitem__, cells), np.uint16, len(cells)))
        self._starts.append(len(self) + len(cells))

    def __len__(self) -> int:
        return self._starts[-1]

    def __getitem__(self, row: int) -> str:
        block = bisect_right(self._starts, row) - 1
        row -= self._starts[block]
        if block < len(self._coded):
            return list(self._code_of)[self._coded[block][row]]
        return self._joined[block - len(self._coded)].split("\0")[row]

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(self.blocks())

    def blocks(self) -> Iterator[list[str]]:
        texts = np.array(list(self._code_of), object)
        yield from (texts[codes].tolist() for codes in self._coded)
        yield from (block.split("\0") for block in self._joined)

    @property
    def are_few(self) -> bool:
        """Whether `distinct` costs next to nothing."""
        return not self._joined

    def distinct(self) -> tuple[list[str], Integers]:
        """The different texts, and each row's position among them."""
        code_of = defaultdict(count(len(self._code_of)).__next__, self._code_of)
        others = chain.from_iterable(block.split("\0") for block in self._joined)
        codes = np.concatenate([*self._coded, np.fromiter(map(code_of.__getitem__, others), np.int32)])
        return list(code_of), codes

    def take(self, rows: list[int]) -> "Texts":
        cells = list(self)
        return Texts([[cells[row] for row in rows]])

    def filled(self, others: Iterator[str]) -> "Texts":
        """With each empty cell replaced by the one in the same row of `others`."""
        return Texts([cell or other for cell, other in zip(cells, others, strict=False)] for cells in self.blocks())
