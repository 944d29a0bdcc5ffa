"""Write millions of rows without formatting each one in Python."""

import csv
import io
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from maxent_sdm.data.arrays import Floats, Integers
from maxent_sdm.tables.writer import as_text, format_cell

Letters = NDArray[np.uint8]
"""A row of bytes per cell, in which zeros are padding."""


def text_letters(texts: Iterable[str]) -> Letters:
    cells = []
    for text in texts:
        line = io.StringIO()
        csv.writer(line, lineterminator="\n").writerow([as_text(text), ""])
        cells.append(line.getvalue()[:-2].encode("utf-8", "replace"))
    return _letters(cells)


def number_letters(values: Floats | Integers) -> Letters:
    """Without trailing zeros, and empty for NaN."""
    known = np.isfinite(values)
    sizes = np.abs(np.where(known, values, 0))
    largest = float(sizes.max(initial=0))
    if largest >= 1e9:
        return _letters([format_cell(value).encode() for value in values.tolist()])
    decimals = 0 if values.dtype.kind in "iu" else 10 if largest < 1000 else 6
    rest = np.rint(sizes * 10**decimals).astype(np.int64)
    whole_digits = len(str(int(largest) + 1))
    letters = np.zeros((whole_digits + decimals + 2, len(values)), np.uint8)
    letters[0] = ord("-") * ((values < 0) & (rest > 0))
    significant = np.zeros(len(values), bool)
    for place in range(decimals + whole_digits):
        shown, higher = rest > 0, rest // 10
        digit, rest = (rest - higher * 10).astype(np.uint8), higher
        if place < decimals:
            significant |= digit > 0
            shown = significant
        letters[-1 - place - (place >= decimals)] = (digit + 48) * (known if place == decimals else shown)
    letters[-1 - decimals] = ord(".") * significant
    return letters.T


def joined(columns: Sequence[Letters]) -> bytes:
    ends = np.cumsum([column.shape[1] + 1 for column in columns])
    lines = np.full((len(columns[0]), ends[-1]), ord(","), np.uint8)
    for column, end in zip(columns, ends, strict=True):
        lines[:, end - 1 - column.shape[1] : end - 1] = column
    lines[:, -1] = ord("\n")
    return lines.tobytes().translate(None, b"\0")


def _letters(cells: list[bytes]) -> Letters:
    fixed = np.array(cells, "S")
    return fixed.view(np.uint8).reshape(len(cells), fixed.itemsize)
