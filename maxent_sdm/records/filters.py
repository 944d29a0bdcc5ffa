"""The options that leave records out, and what they judge by: years, uncertainty and nearness to other records."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from maxent_sdm.arrays import Floats, Mask
from maxent_sdm.data.hashing import Hashes
from maxent_sdm.errors import InputError
from maxent_sdm.geo.distance import Geometry
from maxent_sdm.settings.choices import parse_years
from maxent_sdm.settings.options import PathLike
from maxent_sdm.settings.settings import Settings
from maxent_sdm.tables import headers
from maxent_sdm.tables.column import Column
from maxent_sdm.tables.numbers import MISSING, read_number
from maxent_sdm.tables.table import Table

RENAME_ONE = "Rename or delete one of them"

_CHOOSE_YEAR = "Choose one with --year-column"
_YEAR_WORDS = "year|yr|yyyy|ano|anio|anno|annee|jahr|jaar"
_DATE_WORDS = "date|datetime|timestamp|fecha|data|datum"
_START = "start|beg[ia]n|earliest|debut"
_RECORDING = (
    "coll(?:ect(?:ed|ion|ing|e))?|obs(?:erv(?:ed|ation|acion|acao))?|survey(?:ed)?|sampl(?:e|ed|ing)|event|occurrence"
    "|record(?:ed)?|captured?|sighting|seen|visit|gathering|cole[ct]+a|recoleccion|registro|evento|muestreo|fund"
    f"|beobachtungs?|{_START}|date|time|of|on|del?|verbatim|local|utc|yyyymmdd"
)
_END = re.compile("end(?:ed)?(?:date|year)+|(?:date|year)end|latestdatecollected")
_TIME = re.compile(r"[T ]\d\d?:[^/]*")
_YEAR = re.compile(r"(?<!\d)([12])[, ]?(\d{3})(?:(?:0[1-9]|1[0-2])[0-3]\d)?(?!\d)")
_DISTANCE = re.compile(r"[±~<]? ?(\d+(?:\.\d+)?) ?(k?)m")


@dataclass(frozen=True, kw_only=True)
class Filters:
    """Which records the user asks for."""

    species: Sequence[str] = ()
    years: tuple[float, float] | None = None
    year_column: str | None = None
    max_uncertainty: float | None = None
    merge_names: bool = False
    synonyms: PathLike | None = None
    drop: Sequence[str] = ()
    """The flags whose records are dropped."""
    keep_duplicates: bool = False
    thin: float | None = None
    seed: int = 0

    @classmethod
    def from_settings(cls, settings: Settings) -> Filters:
        return cls(
            species=settings.species,
            years=None if settings.years is None else parse_years(settings.years),
            year_column=settings.year_column,
            max_uncertainty=settings.max_uncertainty,
            merge_names=settings.merges_names,
            synonyms=settings.synonyms,
            drop=settings.dropped_flags,
            keep_duplicates=settings.keep_duplicates,
            thin=settings.thin,
            seed=settings.seed,
        )


class Years(NamedTuple):
    """The first and last year that each row's date covers; NaN where it has none."""

    first: Floats
    last: Floats


def date_columns(table: Table, filters: Filters) -> dict[str, int | None]:
    """The columns that --years goes by."""
    if filters.years is None:
        return {}
    if filters.year_column is not None and (named := table.find(filters.year_column)) is not None:
        return {"year": named}
    year = table.best(headers.YEAR, "the year", _CHOOSE_YEAR)
    date = table.best(headers.DATE, "the date", _CHOOSE_YEAR, _geodetic_datums(table))
    if year is None:
        year = _dating_column(table, _YEAR_WORDS, insist=date is None)
    if year is None and date is None:
        date = _dating_column(table, _DATE_WORDS, insist=True)
    is_start = any(at is not None and re.search(_START, headers.key(table.names[at])) for at in (year, date))
    ends = [at for at, name in enumerate(table.names) if is_start and _END.fullmatch(headers.key(name))]
    return {
        "year": year,
        "date": date,
        "end date": max(ends, key=lambda at: "year" in table.names[at].lower(), default=None),
    }


def _dating_column(table: Table, units: str, insist: bool) -> int | None:
    """One named like "yearcollected" or "Sampling date". That of an identification or an edit is not the record's."""
    pattern = re.compile(f"(?:{_RECORDING})*(?:{units})(?:{_RECORDING})*")
    found = [at for at, name in enumerate(table.names) if len(name) <= 60 and pattern.fullmatch(headers.key(name))]
    found = [at for at in found if "verbatim" not in table.names[at].lower()] or found
    if not found or (len(found) > 1 and not insist):
        return None
    return table.only(found, "the year", _CHOOSE_YEAR)


def _geodetic_datums(table: Table) -> list[int]:
    """Columns named Datum that hold WGS84 or GDA2020, and not a German date."""
    named = table.equally_good((("datum",),))
    return [at for at in named if not any(cell[:1].isdigit() for cell in table.first_cells(at))]


def years_of(year: Column | None, date: Column | None, end_date: Column | None) -> Years | None:
    """From the year, and from the date where that is blank."""
    columns = [column for column in (year, date) if column is not None]
    if not columns:
        return None
    first, last = read_years(columns[0])
    if len(columns) > 1 and (blank := np.isnan(first)).any():
        dated = read_years(columns[1], insist=False)
        first, last = np.where(blank, dated.first, first), np.where(blank, dated.last, last)
    if end_date is not None:
        last = np.fmax(last, read_years(end_date, insist=False).last)
    return Years(first, last)


def read_years(column: Column, insist: bool = True) -> Years:
    """Read years, dates or ranges of dates. With `insist`, a column in which many have no year is an error."""
    labels = column.labels()
    spans = [_span(text) for text in labels.names]
    unclear = labels.spread((span is None for span in spans), False) & ~column.remarks
    first, last = (labels.spread((span[end] if span else math.nan for span in spans), math.nan) for end in (0, 1))
    if insist and unclear.sum() > np.isfinite(first).sum() / 20:
        raise InputError(
            f"{column.place(unclear.argmax())} has no year of four digits, which --years needs. "
            "Write dates like 2019-05-31, or name a column of years with --year-column."
        )
    return Years(first, last)


def _span(text: str) -> tuple[float, float] | None:
    years = [float("".join(parts)) for parts in _YEAR.findall(_TIME.sub("", text))]
    if years:
        return min(years), max(years)
    value, form = read_number(text)
    return (math.nan, math.nan) if form == MISSING or value in (0, -9999, 9999) else None


def uncertainty_columns(table: Table, filters: Filters) -> dict[str, int | None]:
    """The columns that --max-uncertainty goes by."""
    if filters.max_uncertainty is None:
        return {}
    return {
        "uncertainty": table.best(headers.UNCERTAINTY, "the uncertainty", RENAME_ONE),
        "public uncertainty": table.best(headers.PUBLIC_UNCERTAINTY, "the uncertainty", RENAME_ONE),
    }


def read_metres(column: Column, used: Mask) -> Floats:
    """Read distances like 30, "30 m" or "±2 km". Other text is an error in the rows that are `used`."""

    def with_unit(text: str) -> float:
        match = _DISTANCE.fullmatch(text.strip().lower())
        return float(match[1]) * (1000 if match[2] else 1) if match else math.nan

    metres = column.loose_numbers(with_unit)
    column.numbers(used & np.isnan(metres))  # refuses any other text
    return metres


def repeats(keys: Hashes) -> Mask:
    """Which keys have appeared earlier."""
    order = np.argsort(keys)
    ordered = keys[order]
    starts = np.flatnonzero(np.concatenate([[True], ordered[1:] != ordered[:-1]]))
    repeated = np.ones(len(keys), bool)
    if len(keys):
        repeated[np.minimum.reduceat(order, starts)] = False
    return repeated


def crowded(x: Floats, y: Floats, km: float, geometry: Geometry) -> Mask:
    """Going through the records in order, those that lie nearer than `km` to one that was kept."""
    from scipy.spatial import KDTree

    points, radius = geometry.points(x, y), geometry.chord(km) * (1 - 1e-9)
    dropped = np.zeros(len(x), bool)
    if len(x) < 2:
        return dropped
    tree = KDTree(points)
    has_neighbour = np.isfinite(tree.query(points, k=[2], distance_upper_bound=radius)[0][:, 0])
    for index in np.flatnonzero(has_neighbour).tolist():
        if not dropped[index]:
            dropped[tree.query_ball_point(points[index], radius)] = True
            dropped[index] = False
    return dropped
