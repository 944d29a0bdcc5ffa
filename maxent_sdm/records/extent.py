"""Choose the records that a species' extent of occurrence and area of occupancy are measured on."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from maxent_sdm import notices
from maxent_sdm.arrays import Floats, Integers, Mask, Row
from maxent_sdm.geo.distance import are_degrees
from maxent_sdm.geo.extent import Extent, Footprint
from maxent_sdm.records import marks, sources
from maxent_sdm.records.land import strays_at_sea
from maxent_sdm.records.records import Records, rows_by_label
from maxent_sdm.settings.choices import AT_SEA, IMPRECISE, OUTLIER

_MOST_SWAPPED = 0.25


@dataclass(frozen=True, eq=False)
class SpeciesExtent:
    """The records that count towards a species' extents."""

    name: str
    rows: Integers  # as in records.csv
    lon: Floats
    lat: Floats
    years: Floats  # the first and last that each record can be from, or NaN

    @cached_property
    def footprint(self) -> Footprint:
        return Footprint(self.lon, self.lat)

    @cached_property
    def row(self) -> Row:
        """Of extent.csv."""
        extent = self.footprint.extent if len(self.rows) else Extent(np.nan, np.nan)
        dated = self.years[np.isfinite(self.years[:, 0])]
        first, last = (int(dated.min()), int(dated.max())) if len(dated) else (None, None)
        dates = {"first_year": first, "last_year": last, "undated": len(self.rows) - len(dated)}
        return {"species": self.name, "records": len(self.rows), **extent._asdict(), **dates}

    def outermost(self, most: int) -> list[tuple[Integers, float]]:
        """The places that add most to the extent of occurrence: their records' positions, and the km² without them."""
        found: list[tuple[Integers, float]] = []
        for site, km2 in sorted(self.footprint.without_each_corner(), key=lambda corner: corner[1]):
            if len(found) < most and not any(np.isin(site, earlier).any() for earlier, _ in found):
                if km2 < self.row["aoo_km2"]:
                    km2 = Footprint(np.delete(self.lon, site), np.delete(self.lat, site)).extent.eoo_km2
                found.append((site, km2))
        return found


def extent_rows(records: Records, species: Iterable[int]) -> list[Integers]:
    """For each of these positions among the table's species, the rows that count. It tells what it left out.

    They include records that are thinned or lie outside the layers. None counts if the coordinate system is unknown,
    since a guessed unit would give any area.
    """
    if records.degrees is None:
        return [np.zeros(0, int) for _ in species]
    account, filters, (lon, lat) = records.account, records.filters, records.degrees
    accepted = rows_by_label(records.table.species, np.flatnonzero(account.accepted & are_degrees(lon, lat)))
    outside_range, outliers = marks.marked(sources.OUTSIDE_RANGE, records), account.flagged(OUTLIER)
    vague, fitted_though_swapped = account.flagged(IMPRECISE), np.zeros(len(records), bool)
    at_home = records.misplaced.at_home if records.misplaced else np.zeros(len(records), bool)
    counted, left_out = [], Counter[str]()
    for code in species:
        rows = accepted[code]
        doubts = {}
        if filters.cleans and outside_range is not None:
            doubts["introduced, vagrant or on passage"] = outside_range[rows]
        if "flipped" in filters.drop:
            doubts["apparently swapped"] = swapped = look_swapped(lon[rows], lat[rows], outliers[rows]) & ~at_home[rows]
            fitted_though_swapped[rows[swapped]] = True
        if AT_SEA in filters.drop:
            doubts["far out at sea"] = strays_at_sea(records, rows)
        if IMPRECISE in filters.drop:
            doubts["imprecise"] = vague[rows]
        left = np.ones(len(rows), bool)
        for reason, doubted in doubts.items():
            if (left & ~doubted).any():
                left_out[reason] += int((left & doubted).sum())
                left &= ~doubted
        counted.append(rows[left])
    if left_out.total():
        reasons = notices.listed(f"{count:,} {reason}" for reason, count in left_out.items() if count)
        notices.decide(
            f"The range extents left out {notices.counted(left_out.total(), 'record')} ({reasons}).",
            "--no-clean counts them.",
            "not-in-extents",
        )
    _warn_of_swapped(records, np.flatnonzero(fitted_though_swapped & account.having("kept", "duplicate", "thinned")))
    return counted


def look_swapped(lon: Floats, lat: Floats, outliers: Mask) -> Mask:
    """Which of one species' places lie apart from the others, and among them with longitude and latitude swapped.

    Swapping mirrors a place in the diagonal. Where the range itself reaches that line, only an outlier is suspect.
    """
    above = lat > lon
    main = (above == (2 * above.sum() > len(above))) & ~outliers
    if main.all() or main.sum() < (1 - _MOST_SWAPPED) * len(main):
        return np.zeros(len(main), bool)
    margin = 0.1 * max(np.ptp(lon[main]), np.ptp(lat[main]))
    west, south = lon[main].min() - margin, lat[main].min() - margin
    east, north = lon[main].max() + margin, lat[main].max() + margin

    def among(x: Floats, y: Floats) -> Mask:
        return (x >= west) & (x <= east) & (y >= south) & (y <= north)

    return among(lat, lon) & ~among(lon, lat) & (outliers | (east < south or north < west))


def _warn_of_swapped(records: Records, rows: Integers) -> None:
    """Where the layers have data at both places, only a person can tell a mistake from a distant population."""
    if len(rows) and records.cell_km is not None:
        notices.warn(
            f"{records.table.label}: {notices.counted(len(rows), 'record')} far from the rest would lie among them "
            f"with longitude and latitude swapped (rows {notices.listed(rows + 1, 8)} of records.csv). They are "
            "fitted as they stand. If they are wrong, correct them or give those rows to --drop-rows.",
            "swapped-coordinates",
        )
