"""Result tables as CSV that a spreadsheet opens safely."""

import csv
import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TextIO

from maxent_sdm.atomic import replacing
from maxent_sdm.data.arrays import Row

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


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
    if hasattr(value, "item"):
        value = value.item()
    if isinstance(value, str):
        return as_text(value)
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.10g}"
    return "" if value is None else str(value)


def column_names(rows: Iterable[Row]) -> list[str]:
    """Every key of any row, in order of first appearance."""
    return list(dict.fromkeys(name for row in rows for name in row))


def print_rows(rows: Sequence[Row], stream: TextIO, columns: Sequence[str] | None = None) -> None:
    names = column_names(rows) if columns is None else columns
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(map(as_text, names))
    writer.writerows([format_cell(row.get(name)) for name in names] for row in rows)


def write_rows(path: Path, rows: Sequence[Row], columns: Sequence[str] | None = None) -> None:
    with replacing(path) as partial, partial.open("w", encoding="utf-8", errors="replace", newline="") as stream:
        print_rows(rows, stream, columns)
