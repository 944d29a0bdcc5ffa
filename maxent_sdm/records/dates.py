"""The years that a date covers."""

import math
import re

import numpy as np

from maxent_sdm.data.arrays import Floats
from maxent_sdm.errors import InputError
from maxent_sdm.tables.column import Column
from maxent_sdm.tables.numbers import MISSING, read_number
from maxent_sdm.tables.table import Table

_TIME = re.compile(r"[T ]\d\d?:[^/]*")
_YEAR = re.compile(r"(?<!\d)([12])[, ]?(\d{3})(?:(?:0[1-9]|1[0-2])[0-3]\d)?(?!\d)")


def geodetic_datums(table: Table) -> list[int]:
    """Columns named Datum that hold WGS84 or GDA2020, and not a German date."""
    named = table.equally_good((("datum",),))
    return [at for at in named if not any(cell[:1].isdigit() for cell in table.first_cells(at))]


def read_years(column: Column, insist: bool = True) -> tuple[Floats, Floats]:
    """The first and last year of each year, date or range of dates; NaN for a blank."""
    labels = column.labels()
    spans = [_span(text) for text in labels.names]
    unclear = labels.spread((span is None for span in spans), False) & ~column.remarks
    first, last = (labels.spread((span[end] if span else math.nan for span in spans), math.nan) for end in (0, 1))
    if insist and unclear.sum() > np.isfinite(first).sum() / 20:
        raise InputError(
            f"{column.place(unclear.argmax())} has no year of four digits, which --years needs. "
            "Write dates like 2019-05-31, or add a column named year."
        )
    return first, last


def _span(text: str) -> tuple[float, float] | None:
    years = [float("".join(parts)) for parts in _YEAR.findall(_TIME.sub("", text))]
    if years:
        return min(years), max(years)
    value, form = read_number(text)
    return (math.nan, math.nan) if form == MISSING or value in (0, -9999, 9999) else None
