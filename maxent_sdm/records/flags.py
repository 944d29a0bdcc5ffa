"""The tests behind the flags that go by a record's name or place, and what the user is told of all flags."""

from collections.abc import Mapping, Sequence

import numpy as np

from maxent_sdm import notices
from maxent_sdm.arrays import Floats, Integers, Mask
from maxent_sdm.records import marks
from maxent_sdm.records.account import FLAGGED
from maxent_sdm.records.countries import near_centres
from maxent_sdm.records.filters import Filters
from maxent_sdm.records.isolation import isolated
from maxent_sdm.records.records import Records
from maxent_sdm.records.taxa import is_uncertain
from maxent_sdm.settings.choices import ERROR_FLAGS, OUTLIER
from maxent_sdm.tables.table import Table

FLAGGED_RECORDS = "flagged-records"
"""The code of the run's one warning, and of each species' concern."""

OUTLIERS = "outliers"
"""The code of the note."""

_FEWEST_ON_LATTICE = 20
_COUNTRY_CODE = (
    "countrycode idigbioisocountrycode isocountrycode iso2 iso3 isoa2 isoa3 countryiso iso countrycod cntrycd"
)
_COUNTRY_NAME = "country placecountryname countryname countryparsed countryprocessed pais pays"


def not_a_species(records: Records) -> Mask:
    species, marked = records.table.species, marks.NOT_A_SPECIES.rows(records)
    return species.spread(map(is_uncertain, species.names), False) | (False if marked is None else marked)


def country_columns(table: Table, filters: Filters) -> dict[str, int | None]:
    return {"country code": marks.first_named(table, _COUNTRY_CODE), "country": marks.first_named(table, _COUNTRY_NAME)}


def flipped(records: Records) -> Integers | None:
    if records.misplaced is None:
        return None
    records.account.flips = records.misplaced.flips
    return records.misplaced.flips.rows


def wrong_country(records: Records) -> Mask | None:
    return None if records.misplaced is None else records.misplaced.abroad


def placeholder(records: Records) -> Mask | None:
    x, y = records.table.points.x, records.table.points.y
    return None if records.is_made_up else np.isfinite(x + y) & (_odd_zeros(x) | _odd_zeros(y) | _odd_zeros(x - y))


def _odd_zeros(values: Floats) -> Mask:
    """The zeros, unless they are one step of a lattice like any other, as in a gridded atlas or a simulation."""
    zeros = values == 0
    if zeros.any() and len(values) >= _FEWEST_ON_LATTICE:
        sizes = np.abs(values[np.isfinite(values) & ~zeros]).round(9)
        steps = np.diff(np.sort(sizes)[:1000])
        if steps.any() and np.count_nonzero(sizes < 3.5 * steps[steps > 0].min()) >= max(2, zeros.sum()):
            return np.zeros(len(values), bool)
    return zeros


def centroid(records: Records) -> Integers | None:
    if records.degrees is None:
        return None
    lon, lat = records.degrees
    rows = near_centres(lon, lat)
    # Many centres are given in whole degrees, so a lattice of those hits them by chance.
    is_lattice = len(rows) and len(lon) >= _FEWEST_ON_LATTICE and not ((lon % 0.5 > 0) | (lat % 0.5 > 0)).any()
    return rows[:0] if is_lattice else rows


def outlier(records: Records, rows: Integers, name: str) -> Integers:
    rows = rows[:0] if records.is_made_up else rows[np.isfinite(records.x[rows])]
    return rows[isolated(records.environment.frame.geometry.points(records.x[rows], records.y[rows]))]


def asked_to_drop(records: Records) -> Mask | None:
    if untested := [flag for flag in records.filters.drop if flag not in (*records.account.tested, OUTLIER)]:
        notices.note(
            f"{records.table.label} lacks the columns or the coordinate system that some flags need, so it was not "
            f"checked for these: {', '.join(untested)}.",
            "flags-not-tested",
        )
    return records.account.flagged(*records.filters.drop) if records.filters.drop else None


def why_dropped(records: Records) -> str:
    counts = records.account.flag_counts(records.account.having(FLAGGED), records.filters.drop)
    return f"of these flags: {_listed(counts)}" if len(counts) > 1 else f"of the flag {''.join(counts)}"


def tell_of_flags(tables: Mapping[Records, Mask]) -> None:
    """Of each table's rows that are in use, one warning for those with flags, and one note for the outliers."""
    if found := _found(tables, ERROR_FLAGS):
        notices.warn(
            f"{found} Such records can distort a model and its range size. Add --clean to drop them all, or --drop "
            "with some of the flags. Each record's flags are in records.csv, or in the --output of sdm check.",
            FLAGGED_RECORDS,
        )
    if found := _found(tables, [OUTLIER]):
        notices.note(
            f"{found} An outlier lies far from all other records of its species. It may be a real population, so "
            "look it up in records.csv, or in the --output of sdm check, before you add --drop outlier.",
            OUTLIERS,
        )


def _found(tables: Mapping[Records, Mask], flags: Sequence[str]) -> str:
    sentences = []
    for records, used in tables.items():
        account, table = records.account, records.table
        rows = account.flagged(*flags) & used
        if count := int(rows.sum()):
            counts = account.flag_counts(rows, flags)
            kinds = f"as {next(iter(counts))}" if len(counts) == 1 else f"({_listed(counts)})"
            have = "is" if count == 1 else "are"
            sentences.append(f"{table.label}: {notices.counted(count, table.noun)} {have} flagged {kinds}.")
            if "flipped" in counts:
                sentences.append(_where_one_belongs(records, rows))
    return " ".join(sentences)


def _where_one_belongs(records: Records, among: Mask) -> str:
    flips, points = records.account.flips, records.table.points
    first = int(among[flips.rows].argmax())
    row = flips.rows[first]
    return (
        f"The flipped one on {records.table.line_of(row)} is at {points.x[row]:.8g}, {points.y[row]:.8g}, and "
        f"probably belongs at longitude {flips.lon[first]:.8g}, latitude {flips.lat[first]:.8g}."
    )


def _listed(counts: dict[str, int]) -> str:
    return notices.listed(f"{count:,} {flag}" for flag, count in counts.items())
