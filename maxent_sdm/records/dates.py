"""When each record was made: one interval of days, from all the date columns of its table."""

from __future__ import annotations

import calendar
import re
from collections.abc import Callable
from datetime import date, timedelta
from functools import cache
from typing import NamedTuple

import numpy as np

from maxent_sdm import notices
from maxent_sdm.arrays import Floats, Integers, Mask
from maxent_sdm.data.periods import DAY, MONTH, YEAR, Days
from maxent_sdm.errors import InputError
from maxent_sdm.records.filters import Filters
from maxent_sdm.records.sources import find_columns
from maxent_sdm.tables import headers
from maxent_sdm.tables.column import Column
from maxent_sdm.tables.numbers import MISSING, read_number
from maxent_sdm.tables.table import Table

_Span = tuple[date, date]

_CHOOSE_YEAR = "Choose one with --year-column"
_UNITS = {
    "year": "year|yr|yyyy|ano|anio|anno|annee|jahr|jaar",
    "month": "month|mes|mese|mois|monat|maand",
    "day": "day|dia|giorno|jour|dag",
    "date": "date|datetime|timestamp|fecha|data|datum",
}
_SIDES = {"": "", "start ": "start|beg[ia]n|earliest|debut|from", "end ": "end(?:ed)?|latest|fin|to"}
_RECORDING = (
    "coll(?:ect(?:ed|ion|ing|e))?|obs(?:erv(?:ed|ation|acion|acao))?|survey(?:ed)?|sampl(?:e|ed|ing)|event|occurrence"
    "|record(?:ed)?|captured?|sighting|seen|visit|gathering|cole[ct]+a|recoleccion|registro|evento|muestreo|fund"
    "|beobachtungs?|date|time|of|on|del?|verbatim|local|utc|yyyymmdd"
)

_MONTH_NAMES = (
    r"jan|ene|gen|i\b", r"feb|f[eé]v|ii\b", r"m[aä]r|iii\b", r"a[pbv]r|iv\b", r"ma[yig]|v\b", r"jui?n|giu|vi\b",
    r"jui?l|lug|vii\b", r"aug|ago|ao[uû]|viii\b", r"se[pt]|ix\b", r"o[ckut]t|x\b", r"nov|xi\b", r"d[eéi]c|dez|xii\b",
)  # fmt: skip
"""How they start in the languages of western Europe, and the Roman numerals of museum labels."""
_YEAR = r"(?P<year>[12]\d{3})"
_MONTH = rf"(?<![^\W\d])(?P<name>(?:{'|'.join(_MONTH_NAMES)})[^\W\d]*)"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_GAP = r"(?: de |[ ./,-]*)"
_TIME = (
    r"(?:[t ]\d\d?:\d\d[\d:.,]*(?: ?[ap]m)?|t\d[\d.,]*| (?:[01]\d|2[0-3])[0-5]\d(?:\d\d)?(?![\d./-]))"
    r"(?:z| ?[+-]\d\d(?::?\d\d)?(?![\d./-]\d))?(?:/\d\d:\d\d\S*)?"
)
_ZONE = r"[+-](?:0\d|1[0-4]):?(?:00|30|45)\b"
_FORMS = [
    rf"(?<!\d){form}(?!\d)"
    for form in (
        rf"{_YEAR}([-/.])(?P<month>\d\d?)\2(?P<day>\d\d?)(?:{_TIME}|{_ZONE})?(?:/(?P<until>(?:\d\d-)?\d\d)(?:{_TIME})?$)?",
        rf"{_YEAR}(?P<month>0\d|1[0-2])(?P<day>[0-3]\d)(?:\d{{6}}|{_TIME})?",
        rf"(?P<one>\d\d?)[-/. ]+(?P<other>\d\d?)[-/. ]+{_YEAR}(?:{_TIME})?",
        rf"{_DAY}{_GAP}{_MONTH}{_GAP}{_YEAR}(?:{_TIME})?",
        rf"{_MONTH}{_GAP}(?:{_DAY}[ ,]+)?{_YEAR}(?:{_TIME})?",
        rf"{_YEAR}-(?P<month>0\d|1[0-2])(?:/(?P<until>\d\d)$)?",
        rf"(?P<month>\d\d?)[-/.]{_YEAR}",
        rf"{_YEAR}(?:[-/](?P<last_year>\d\d)$|'?(?P<decade>s)\b|[.,]0+$)?",
    )
]
"""The ways to write a date, the fullest first. Each takes in the time and zone that follow it.
They are compiled when first used, since most runs read no dates."""
_ISO_TIME = re.compile(r"(?<=^\d{4}-\d\d-\d\d)[T ]\d\d:[^/ ]*$")
_ROWS_AT_ONCE = 100_000
_GROUPED_YEAR = re.compile(r"^([12])[, ](\d{3})$")
_DAY_NUMBER = re.compile(r"([3-9]\d{3}|\d{5,7})(?:[.,]\d+)?")  # a smaller number is a year
_MONTH_AND_DAY = re.compile(r"[1-9](0[1-9]|[12]\d|3[01])\d\d")  # 43019 may be 30 April 2019
_SPREADSHEET_DAY_ZERO = date(1899, 12, 30)
_ONLY_IN_SPREADSHEETS = range(30_000, 55_000)
"""1982 to 2050. R, Stata and SAS also count days, but from 1970 or 1960, so theirs are smaller."""


class Dates(NamedTuple):
    """The first and last day on which each record can have been made; NaT where it has no date."""

    first: Days
    last: Days

    @property
    def known(self) -> Mask:
        return ~np.isnat(self.first)

    @property
    def either_order(self) -> Mask:
        """The dates like 01/02/2024 that span both their readings."""
        day, other_day = ((days - days.astype("M8[M]")).astype(int) for days in self)
        month, other_month = (days.astype("M8[M]").astype(int) % 12 for days in self)
        return (self.first < self.last) & (day == other_month) & (month == other_day)

    def years(self) -> tuple[Floats, Floats]:
        """The first and last year; NaN where there is none."""
        first, last = (np.where(self.known, days.astype("M8[Y]").astype(int) + 1970, np.nan) for days in self)
        return first, last

    def spanning(self, other: Dates) -> Dates:
        return Dates(np.fmin(self.first, other.first), np.fmax(self.last, other.last))

    def narrowed_by(self, other: Dates) -> Dates:
        """What two accounts of one day have in common. Where they contradict each other, it spans both."""
        shared = Dates(np.fmax(self.first, other.first), np.fmin(self.last, other.last))
        return shared.where(shared.first <= shared.last, self.spanning(other))

    def where(self, rows: Mask, otherwise: Dates) -> Dates:
        return Dates(np.where(rows, self.first, otherwise.first), np.where(rows, self.last, otherwise.last))


def date_columns(table: Table, filters: Filters) -> dict[str, int | None]:
    """The columns of a record's year, month, day and date, and of those of its start and end, if dates are needed."""
    if filters.years is None and not filters.dated:
        return {}
    datums = [at for at in table.equally_good((("datum",),)) if not any(map(_is_dated, table.first_cells(at)))]
    named = {side + unit: _named_like(table, _SIDES[side], unit, datums) for side in _SIDES for unit in _UNITS}
    found = {purpose: matches[0] if len(matches) == 1 else None for purpose, matches in named.items()}
    if filters.year_column is not None and (chosen := table.find(filters.year_column)) is not None:
        if named["year"] == [chosen]:
            return {unit: found[unit] for unit in ("year", "month", "day")}
        return {"date": chosen}
    for unit, usual in (("year", headers.YEAR), ("date", headers.DATE)):
        best = find_columns(table, f"source's {unit}")[f"source's {unit}"]
        if best is None:
            best = table.best(usual, f"the {unit}", _CHOOSE_YEAR, [*datums, *named[f"start {unit}"]])
        if best is not None:
            found[unit] = best
    dating = ("year", "date", "start year", "start date")
    if all(found[purpose] is None for purpose in dating):
        for purpose in filter(named.get, dating):
            found[purpose] = table.only(named[purpose], "the year", _CHOOSE_YEAR)
    return found


def _is_dated(cell: str) -> bool:
    """A column named Datum holds a German date, or a geodetic datum such as WGS84."""
    return cell[:1].isdigit()


def _named_like(table: Table, side: str, unit: str, taken: list[int]) -> list[int]:
    """Columns like "yearcollected" or "Sampling date". That of an identification or an edit is not the record's."""
    around, words = f"(?:{_RECORDING})*", _UNITS[unit]
    pattern = re.compile(f"{around}(?:(?:{side}){around}(?:{words})|(?:{words}){around}(?:{side})){around}")
    found = [at for at, name in enumerate(table.names) if len(name) <= 60 and pattern.fullmatch(headers.key(name))]
    found = [at for at in found if at not in taken]
    return [at for at in found if "verbatim" not in table.names[at].lower()] or found


def dates_of(column: Callable[[str], Column | None], insist: bool) -> Dates | None:
    """From the columns that `date_columns` found, by purpose. With `insist`, many unreadable dates are an error."""
    found = {side + unit: cells for side in _SIDES for unit in _UNITS if (cells := column(side + unit)) is not None}
    texts = {purpose: _DateColumn(cells) for purpose, cells in found.items() if purpose.endswith(("year", "date"))}
    numbers = {purpose: _month_numbers(cells) for purpose, cells in found.items() if purpose.endswith("month")}
    numbers |= {purpose: _day_numbers(cells) for purpose, cells in found.items() if purpose.endswith("day")}
    if not texts:
        return None
    dates = Dates(*np.empty((2, len(next(iter(found.values())))), "M8[D]"))
    for start in range(0, len(dates.first), _ROWS_AT_ONCE):  # so that millions of rows take little memory
        rows = slice(start, start + _ROWS_AT_ONCE)
        moment, beginning, end = (_one_side(side, texts, numbers, rows) for side in _SIDES)
        dates.first[rows], dates.last[rows] = moment.narrowed_by(beginning).spanning(end)
    for purpose, text in texts.items():
        lost = text.unclear & ~dates.known
        if insist and lost.sum() > dates.known.sum() / 20:
            raise InputError(
                f"{found[purpose].place(lost.argmax())} has no year of four digits, so its date is unknown. "
                "Write dates like 2019-05-31, or name a column of years with --year-column."
            )
    return dates


def _one_side(side: str, texts: dict[str, _DateColumn], numbers: dict[str, Integers], rows: slice) -> Dates:
    """What the year, month, day and date say together of a record's moment, or of its start or its end."""
    parts = Dates(*np.full((2, 1), "NaT", "M8[D]"))
    if years := texts.get(side + "year"):
        month, day = (numbers[side + unit][rows] if side + unit in numbers else 0 for unit in ("month", "day"))
        parts = _within_year(years.dates(rows), month, day)
    if not (written := texts.get(side + "date")):
        return parts
    dates = written.dates(rows)
    # A year, month and day beside a range are only its start.
    keeps_range = written.is_range[rows] & (parts.first <= dates.last) & (parts.last >= dates.first)
    return dates.where(keeps_range, dates.narrowed_by(parts))


def _within_year(years: Dates, month: Integers | int, day: Integers | int) -> Dates:
    """The rows that give one whole year, narrowed to their month and day where those are valid."""
    start = years.first.astype("M8[Y]")
    has_month = (years.first == start) & (years.last + DAY == start + YEAR) & (month > 0)
    in_month = start + (month - 1) * MONTH
    first, last = Dates(in_month.astype("M8[D]"), (in_month + MONTH).astype("M8[D]") - DAY).where(has_month, years)
    on_day = first + (day - 1) * DAY
    return Dates(on_day, on_day).where(has_month & (on_day >= first) & (on_day <= last), Dates(first, last))


def _month_numbers(column: Column) -> Integers:
    labels = column.labels()
    return labels.spread(map(_month_number, labels.names), 0).astype(np.int8)


def _day_numbers(column: Column) -> Integers:
    """From 1 to 31, or 0. Days of the year would pass for days of the month, so a column of them gives none."""
    labels = column.labels()
    numbers = [read_number(name)[0] for name in labels.names]
    of_year = any(31 < number <= 366 and number != 99 for number in numbers)
    days = (number if number in range(32) and not of_year else 0 for number in numbers)
    return labels.spread(days, 0).astype(np.int8)


@cache
def _month_number(text: str) -> int:
    """From 1 to 12, or 0."""
    if (number := read_number(text)[0]) in range(1, 13):
        return int(number)
    return next((number for number, names in enumerate(_MONTH_NAMES, 1) if re.match(names, text.lower())), 0)


class _DateColumn:
    """A column of years, dates or ranges of dates.

    A date like 01/02/2024 spans both its readings, unless the column's other dates allow only one order.
    """

    def __init__(self, column: Column) -> None:
        labels = column.labels()
        labels = labels.merged(_ISO_TIME.sub("", text) for text in _with_day_numbers_as_dates(labels.names, column))
        readings = [(_spans(text, day_first=True), _spans(text, day_first=False)) for text in labels.names]
        # A day and month that are impossible in one order give a longer span in it.
        shown = {_days(one) > _days(other) for one, other in readings if _days(one) != _days(other)}
        if len(shown) == 1:
            spans = [pair[max(shown)] for pair in readings]
        else:
            spans = [a + b if _days(a) == _days(b) else min(a, b, key=_days) for a, b in readings]
        self._codes = labels.codes
        self._first = np.array([*(min(found)[0] if found else None for found in spans), None], "M8[D]")
        self._last = np.array([*(max(end for _, end in found) if found else None for found in spans), None], "M8[D]")
        self.is_range = labels.spread((len(found) > 1 for found, _ in readings), False)
        unclear = (not found and not _is_blank(text) for text, found in zip(labels.names, spans, strict=True))
        self.unclear = labels.spread(unclear, False) & ~column.remarks

    def dates(self, rows: slice) -> Dates:
        return Dates(self._first[self._codes[rows]], self._last[self._codes[rows]])


def _with_day_numbers_as_dates(texts: list[str], column: Column) -> list[str]:
    """A spreadsheet shows 2019-05-31 as 43616 once it has lost its format. Only the whole column can prove that."""
    days = {text: int(match[1]) for text in texts if (match := _DAY_NUMBER.fullmatch(text)) and not _is_blank(text)}
    latest = max(days.values(), default=0)
    if latest not in _ONLY_IN_SPREADSHEETS or all(_MONTH_AND_DAY.fullmatch(str(day)) for day in days.values()):
        return texts
    dates = {text: str(_SPREADSHEET_DAY_ZERO + timedelta(day)) for text, day in days.items()}
    notices.decide(
        f"Numbers in the column '{column.name}' were read as a spreadsheet's dates: {max(dates)} is "
        f"{dates[max(dates)]}.",
        "If they are not, write the dates in that form.",
        "spreadsheet-dates",
    )
    return [dates.get(text, text) for text in texts]


def _days(spans: list[_Span]) -> int:
    return sum((last - first).days for first, last in spans)


def _is_blank(text: str) -> bool:
    value, form = read_number(text)
    return form == MISSING or value in (0, -9999, 9999)


def _spans(text: str, day_first: bool) -> list[_Span]:
    """The dates in a cell. If it also has a day or month that belongs to none, as "3-17 May 2019", their years."""
    text, spans = _GROUPED_YEAR.sub(r"\1\2", text.lower()), []
    for form in _FORMS:
        for match in re.finditer(form, text):
            spans += _spans_of(match.groupdict(), day_first)
        if not (text := re.sub(form, " ", text).strip()):
            return spans
    if re.search(rf"\d|{_MONTH}", text):
        return [(date(first.year, 1, 1), date(last.year, 12, 31)) for first, last in spans]
    return spans


def _spans_of(parts: dict[str, str], day_first: bool) -> list[_Span]:
    year, day = int(parts["year"]), int(parts.get("day") or 0)
    month = _month_number(parts.get("month") or parts.get("name") or "")
    if "one" in parts:
        day, month = int(parts["one"]), int(parts["other"])
        day, month = (day, month) if day_first else (month, day)
    spans = [_span(year, month, day)]
    if until := parts.get("until"):  # a range that leaves out what its end shares with its start
        *end_month, end = map(int, until.split("-"))
        spans.append(_span(year, (end_month or [month])[0], end) if day else _span(year, end, 0))
    if last_year := parts.get("last_year"):
        spans.append(_span(year + (int(last_year) - year) % 100, 0, 0) if int(last_year) > 12 else spans[0])
    if parts.get("decade"):
        spans.append(_span(year + (9 if year % 100 else 99), 0, 0))
    return spans


def _span(year: int, month: int, day: int) -> _Span:
    """As much of a date as is valid."""
    if not 1 <= month <= 12:
        return date(year, 1, 1), date(year, 12, 31)
    days = calendar.monthrange(year, month)[1]
    if not 1 <= day <= days:
        return date(year, month, 1), date(year, month, days)
    return date(year, month, day), date(year, month, day)
