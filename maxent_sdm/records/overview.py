"""What is told of all of a species' records, fitted or not: their range size, their flags and where they lie."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from maxent_sdm.arrays import Floats, Integers
from maxent_sdm.geo.distance import Geometry, are_degrees
from maxent_sdm.geo.extent import Extent, Footprint
from maxent_sdm.progress import tracked_if_slow
from maxent_sdm.records.account import FLAGGED, FlagCount
from maxent_sdm.records.extent import extent_rows
from maxent_sdm.records.flags import removed_by_flag
from maxent_sdm.records.records import Records, rows_by_label

MOST_MAPPED = 1000
"""Of each reason, so that a page stays small."""


class Group(NamedTuple):
    """The records that share a reason, which is their first flag or else their status."""

    reason: str
    kept: bool
    rows: Integers
    """As in records.csv."""
    x: Floats
    y: Floats


@dataclass(frozen=True, eq=False)
class Overview:
    extent: Extent | None
    """None if no record has a place, or the coordinate system is unknown."""
    flags: Mapping[str, FlagCount]
    removed: Mapping[str, int]
    """How many records each flag removed. A record with several counts for the first."""
    groups: list[Group]
    """Those that are kept without a flag come first. There is none for duplicates, which lie under other records."""
    unflipped: tuple[Floats, Floats]
    """Where the flipped records probably belong."""
    geometry: Geometry
    """Degrees, unless the table's coordinate system is unknown."""


def overviews(records: Records, species: Sequence[int], mapped: bool = True) -> list[Overview]:
    """For each of these positions among the table's species. Only those that are to be `mapped` get their groups."""
    account, flips, codes = records.account, records.account.flips, records.table.species.codes
    x, y = records.degrees or (records.table.points.x, records.table.points.y)
    geometry = Geometry() if records.degrees else records.environment.frame.geometry
    placed = are_degrees(x, y) if geometry.geographic else np.isfinite(x + y)
    repeated = account.having("duplicate") & ~account.flagged(*account.flag_names)
    shown = placed & ~repeated & ~account.having("absence", "no-presence")
    rows_by_species = rows_by_label(records.table.species, np.arange(len(records)))

    def overview(code: int, counted: Integers) -> Overview:
        rows, flipped = rows_by_species[code], np.flatnonzero(codes[flips.rows] == code)[:MOST_MAPPED]
        return Overview(
            Footprint(x[counted], y[counted]).extent if len(counted) else None,
            account.flag_table(rows),
            removed_by_flag(records, rows),
            _groups(records, rows[shown[rows]], x, y) if mapped else [],
            (flips.lon[flipped], flips.lat[flipped]),
            geometry,
        )

    return list(map(overview, tracked_if_slow(species, "Measuring the extents"), extent_rows(records, species)))


def _groups(records: Records, rows: Integers, x: Floats, y: Floats) -> list[Group]:
    account, status = records.account, records.account.status[rows]
    dropped_for = account.first_flags(rows, records.dropped_flags)
    first_flag = np.where(dropped_for >= 0, dropped_for, account.first_flags(rows, account.flag_names))
    names = (*account.statuses, *account.flag_names)
    # A flagged record that a filter dropped first is shown under that filter.
    by_flag = (first_flag >= 0) & ((status == 0) | (status >= account.statuses.index(FLAGGED)))
    reasons = np.where(by_flag, len(account.statuses) + first_flag, status)  # positions in `names`
    keys = 2 * reasons + (status > 0)  # each reason's kept rows, and then its dropped ones
    groups = []
    for key in np.flatnonzero(np.bincount(keys)).tolist():
        own = rows[keys == key]
        own = own[np.linspace(0, len(own) - 1, min(len(own), MOST_MAPPED)).astype(int)]
        groups.append(Group(names[key // 2], key % 2 == 0, own + 1, x[own], y[own]))
    return groups
