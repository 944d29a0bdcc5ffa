"""Result tables as CSV that a spreadsheet opens safely."""

import csv
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from maxent_sdm.arrays import Floats, Integers, Row
from maxent_sdm.atomic import replacing
from maxent_sdm.progress import tracked_if_slow

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_SPECIAL = re.compile(r'[",\r\n]')
_ROWS_AT_ONCE = 50_000


def as_text(text: str) -> str:
    """Text with an apostrophe in front if a spreadsheet would run it as a formula."""
    if not text.startswith(_FORMULA_STARTS):
        return text
    try:
        float(text.replace(",", "."))
    except ValueError:
        return "'" + text
    return text


def format_cell(value: Any) -> str:
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.10g}"
    if isinstance(value, str):
        return as_text(value)
    if hasattr(value, "item"):
        return format_cell(value.item())
    return "" if value is None else str(value)


def column_names(rows: Iterable[Row]) -> list[str]:
    """Every key of any row, in order of first appearance."""
    return list(dict.fromkeys(name for row in rows for name in row))


def print_rows(rows: Iterable[Row], stream: TextIO, columns: Sequence[str] | None = None) -> None:
    """Without `columns`, the rows are gone through twice."""
    names = column_names(rows) if columns is None else columns
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(map(as_text, names))
    writer.writerows([format_cell(row.get(name)) for name in names] for row in rows)


def write_rows(path: Path, rows: Iterable[Row], columns: Sequence[str] | None = None) -> None:
    with replacing(path) as partial, partial.open("w", encoding="utf-8", errors="replace", newline="") as stream:
        print_rows(rows, stream, columns)


CodedTexts = tuple[Sequence[str], Integers]
"""A column's distinct texts, and each row's position among them; -1 for an empty cell."""


def write_columns(path: Path, columns: Mapping[str, Floats | Integers | CodedTexts]) -> None:
    """Write a table that may have millions of rows. Numbers keep the decimals that coordinates need."""
    texts = {name: _quoted(column[0]) for name, column in columns.items() if isinstance(column, tuple)}
    arrays = {name: column[1] if isinstance(column, tuple) else column for name, column in columns.items()}

    def cells(name: str, part: np.ndarray) -> Iterable[str]:
        if name in texts:
            return texts[name][part].tolist()
        return _decimals(part) if part.dtype.kind == "f" else map(str, part.tolist())

    with replacing(path) as partial, partial.open("w", encoding="utf-8", errors="replace", newline="") as stream:
        stream.write(",".join(_quoted(columns)[:-1]) + "\n")
        for start in tracked_if_slow(range(0, max(map(len, arrays.values())), _ROWS_AT_ONCE), "Writing a table"):
            parts = (cells(name, array[start : start + _ROWS_AT_ONCE]) for name, array in arrays.items())
            stream.write("\n".join(map(",".join, zip(*parts, strict=True))) + "\n")


def _quoted(texts: Iterable[str]) -> np.ndarray:
    """As cells, and an empty one last. Quoting each distinct text once is several times as fast as `csv.writer`."""
    cells = ['"' + text.replace('"', '""') + '"' if _SPECIAL.search(text) else text for text in map(as_text, texts)]
    return np.array([*cells, ""], object)


def _decimals(values: Floats) -> list[str]:
    """Ten decimals for degrees and six for metres, without trailing zeros, and nothing for NaN."""
    largest = np.fmax.reduce(np.abs(values), initial=0)
    if largest >= 1e9:
        return [format_cell(value) for value in values.tolist()]
    decimals = 10 if largest < 1000 else 6
    texts = map(f"%.{decimals}f".__mod__, (values.round(decimals) + 0.0).tolist())  # adding 0 turns -0 into 0
    return ["" if text == "nan" else text.rstrip("0").removesuffix(".") for text in texts]
