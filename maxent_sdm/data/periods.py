"""Stretches of time that have layers of their own, and which of them a date falls in."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from maxent_sdm.arrays import Integers

Days = NDArray[np.datetime64]
TOO_VAGUE, NO_LAYERS = -1, -2
"""In place of a period's position."""
ANY_YEAR = np.datetime64("0000")
"""The year in which the months of a climatology are placed."""
DAY, MONTH, YEAR = np.timedelta64(1, "D"), np.timedelta64(1, "M"), np.timedelta64(1, "Y")


class Period(NamedTuple):
    first: np.datetime64
    last: np.datetime64
    """Both days are in it."""
    name: str
    """Such as 2009, 2009-06, 2009-06-18, or 06 for June of any year."""

    @classmethod
    def of_calendar(cls, year: int | None, month: int | None) -> "Period":
        start, length = ANY_YEAR + (year or 0) * YEAR, YEAR
        if month is not None:
            start, length = start + (month - 1) * MONTH, MONTH
        name = str(start) if year is not None else f"{month:02}"
        return cls(start.astype("M8[D]"), (start + length).astype("M8[D]") - DAY, name)

    @property
    def in_any_year(self) -> bool:
        return bool(self.first.astype("M8[Y]") == ANY_YEAR)

    @property
    def days(self) -> int:
        return int((self.last - self.first).astype(int)) + 1


def positions_among(periods: Sequence[Period], first: Days, last: Days) -> Integers:
    """For each interval of days, the position of the one of these rising periods that holds it all."""
    known = ~np.isnat(first)
    if periods[0].in_any_year:
        months = first.astype("M8[M]")
        known &= months == last.astype("M8[M]")
        first = last = (ANY_YEAR + months.astype(int) % 12 * MONTH).astype("M8[D]")
    starts, ends = np.array([period.first for period in periods]), np.array([period.last for period in periods])
    earliest, latest = np.searchsorted(ends, first), np.searchsorted(starts, last, "right") - 1
    candidate = earliest.clip(max=len(periods) - 1)
    positions = np.where((starts[candidate] <= first) & (last <= ends[candidate]), candidate, TOO_VAGUE)
    return np.where(known, np.where(earliest > latest, NO_LAYERS, positions), TOO_VAGUE)
