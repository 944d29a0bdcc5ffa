"""The tests behind the flags that go by a record's place, and the dropping of flagged records."""

from collections.abc import Mapping

import numpy as np

from maxent_sdm import notices
from maxent_sdm.arrays import Floats, Integers, Mask
from maxent_sdm.records import sources
from maxent_sdm.records.account import FLAGGED
from maxent_sdm.records.countries import Flips, near_centres
from maxent_sdm.records.extent import look_swapped
from maxent_sdm.records.filters import Filters
from maxent_sdm.records.isolation import isolated, odd_values
from maxent_sdm.records.records import Records
from maxent_sdm.settings.choices import ODD_CLIMATE, OUTLIER
from maxent_sdm.tables.table import Table

OUTLIERS = "outliers"
"""The code of the note."""

_FEWEST_ON_LATTICE = 20
_ROWS_LISTED = 4


def country_columns(table: Table, filters: Filters) -> dict[str, int | None]:
    return sources.find_columns(table, "country code", "country")


def flipped(records: Records) -> Integers | None:
    """By the country that a row states, or else by the other places of its species."""
    if records.degrees is None:
        return None
    (lon, lat), misplaced = records.degrees, records.misplaced
    rows = _lone_and_swapped(records, lon, lat)
    flips = Flips(rows, lat[rows], lon[rows])
    if misplaced is not None:
        unsettled = ~misplaced.at_home[rows] & ~np.isin(rows, misplaced.flips.rows)
        flips = Flips(*(np.append(stated, own[unsettled]) for stated, own in zip(misplaced.flips, flips, strict=True)))
    records.account.flips = flips
    return flips.rows


def _lone_and_swapped(records: Records, lon: Floats, lat: Floats) -> Integers:
    """Only outliers count. Several records together may be a population, as Europe's storks are in East Africa."""
    outliers, found = records.account.flagged(OUTLIER), [np.zeros(0, int)]
    for rows in records.rows_by_species():
        if outliers[rows].any():
            found.append(rows[outliers[rows] & look_swapped(lon[rows], lat[rows], outliers[rows])])
    return np.concatenate(found)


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
        steps = np.diff(np.unique(sizes)[:1000])
        if len(steps) and np.count_nonzero(sizes < 3.5 * steps.min()) >= max(2, zeros.sum()):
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


def odd_climate(records: Records, rows: Integers, name: str) -> Integers:
    if not records.environment.quantities:
        return rows[:0]
    places, place_of_row = np.unique(records.places.of_row[rows], return_inverse=True)
    values = np.array([records.values[variable][places] for variable in records.environment.quantities])
    odd = rows[odd_values(values)[place_of_row]]
    if ODD_CLIMATE in records.dropped_flags:  # the other flags' records were dropped before any variable was read
        records.account.drop(odd, FLAGGED)
    return odd


def asked_to_drop(records: Records) -> Mask | None:
    tested = {*records.account.tested, ODD_CLIMATE}
    if untested := [flag for flag in records.filters.always_drop if flag not in tested]:
        notices.note(
            f"{records.table.label} lacks the columns or the coordinate system that some flags need, so it was not "
            f"checked for these: {', '.join(untested)}.",
            "flags-not-tested",
        )
    return records.account.flagged(*records.dropped_flags) if records.dropped_flags else None


def removed_by_flag(records: Records, rows: Integers) -> dict[str, int]:
    """How many of these rows each flag removed. A row with several counts for the first."""
    account = records.account
    return account.counts_by_first_flag(rows[account.having(FLAGGED, among=rows)], records.dropped_flags)


def why_dropped(records: Records) -> str:
    counts = removed_by_flag(records, np.flatnonzero(records.account.having(FLAGGED)))
    if len(counts) == 1:
        return f"of the flag {next(iter(counts))}"
    return f"of flags ({', '.join(f'{count:,} {flag}' for flag, count in counts.items())})"


def how_to_keep(records: Records) -> str:
    """The option that keeps all the flagged records."""
    flags = records.account.flag_counts(records.account.having(FLAGGED), records.dropped_flags)
    return f"--keep {','.join(flags)}" if len(flags) <= 2 else "--keep FLAG"


def tell_of_flags(tables: Mapping[Records, Mask]) -> None:
    """One note for each table whose rows in use include some that only a person can judge."""
    for records, used in tables.items():
        rows = np.flatnonzero(records.account.flagged(OUTLIER, ODD_CLIMATE) & used)
        if len(rows):
            flags = " or ".join(records.account.flag_counts(rows, (OUTLIER, ODD_CLIMATE)))
            notices.note(
                f"Kept {notices.counted(len(rows), records.table.noun)} flagged as {flags}, for you to judge "
                f"({'row' if len(rows) == 1 else 'rows'} {notices.listed(rows + 1, _ROWS_LISTED)}).",
                OUTLIERS,
            )
