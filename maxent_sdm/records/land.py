"""Tell from its records whether a species lives on land, and so which of them lie at sea by mistake."""

import numpy as np

from maxent_sdm.arrays import Integers, Mask
from maxent_sdm.geo import borders
from maxent_sdm.records.records import Records
from maxent_sdm.settings.choices import AT_SEA, OUTLIER

_FEWEST_PLACES = 10
_MOST_OFFSHORE, _MOST_WITH_OUTLIERS = 1 / 20, 1 / 5
_KNOWN_ERRORS = ("flipped", "wrong-country", "placeholder")


def at_sea(records: Records) -> Integers | None:
    """The rows that lie far from land, of the species whose other places are on land."""
    if records.degrees is None:
        return None
    zones, rows_at_sea = borders.zones(*records.degrees), [np.zeros(0, int)]
    errors, outliers = records.account.flagged(*_KNOWN_ERRORS), records.account.flagged(OUTLIER)
    for rows in records.rows_by_species():
        offshore = rows[zones[rows] == borders.OFFSHORE]
        if not len(offshore):
            continue
        places = _distinct(records, rows[~errors[rows]])
        others = np.bincount(zones[places[~outliers[places]]], minlength=borders.INLAND + 1)
        if _on_land(others) and (zones[places] == borders.OFFSHORE).mean() <= _MOST_WITH_OUTLIERS:
            rows_at_sea.append(offshore)
    return np.concatenate(rows_at_sea)


def land_species(records: Records) -> list[bool]:
    """For each of the table's species, whether its kept places show that open sea is no habitat of it.

    Under --keep at-sea none is. Nor is a species that is only known from the shore, which may live in the water.
    """
    if records.degrees is None or AT_SEA not in records.dropped_flags:
        return [False] * len(records.table.species.names)
    return [_shows_land(_places_by_zone(records, rows)) for rows in records.rows_by_species()]


def strays_at_sea(records: Records, rows: Integers) -> Mask:
    """Which of one species' rows lie far out at sea, where the layers have no data, though it is fitted on land."""
    assert records.degrees is not None
    lon, lat = records.degrees
    unused = records.account.having("off-grid", "no-data", among=rows)
    strays = unused.copy()
    strays[unused] = borders.zones(lon[rows[unused]], lat[rows[unused]]) == borders.OFFSHORE
    if strays.any() and not _on_land(_places_by_zone(records, rows[~unused])):
        return np.zeros(len(rows), bool)
    return strays


def _distinct(records: Records, rows: Integers) -> Integers:
    """One row for each place, so that many records of one place count once."""
    assert records.degrees is not None
    lon, lat = records.degrees
    return rows[np.unique(borders.zone_cells(lon[rows], lat[rows]), return_index=True)[1]]


def _places_by_zone(records: Records, rows: Integers) -> Integers:
    assert records.degrees is not None
    (lon, lat), places = records.degrees, _distinct(records, rows)
    return np.bincount(borders.zones(lon[places], lat[places]), minlength=borders.INLAND + 1)


def _shows_land(places: Integers) -> bool:
    """Fewer than ten places show it only if all are inland."""
    if places.sum() < _FEWEST_PLACES:
        return bool(0 < places[borders.INLAND] == places.sum())
    return _on_land(places) and bool(places[borders.INLAND] > places[borders.INSHORE])


def _on_land(places: Integers) -> bool:
    """A species of coastal waters is seldom offshore either, but it is more often in the water than inland."""
    few_offshore = places[borders.OFFSHORE] <= _MOST_OFFSHORE * places.sum()
    return bool(places.any() and few_offshore and places[borders.INLAND] >= places[borders.INSHORE])
