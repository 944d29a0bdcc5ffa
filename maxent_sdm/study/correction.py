"""Choosing the bias correction when no option asks for one."""

import numpy as np

from maxent_sdm import notices
from maxent_sdm.arrays import Integers
from maxent_sdm.data.sites import Sites
from maxent_sdm.records.records import Records

FEWEST_SPECIES, FEWEST_SITES = 10, 400
LEAST_EXPLAINED = 0.25
"""Of some variable's variance. The NCEAS regions have 33% to 51%, and simulated species of one niche 6% to 14%."""
_FEWEST_RECORDS = 5  # of a species that counts
_LARGEST_SHARE = 0.5


def choose_bias(records: Records, continuous: list[str]) -> str:
    """approx-factor if the table's species together show where people looked, and otherwise none.

    They do if they are many and prefer different conditions. Species of one niche would be corrected for that niche.
    """
    sites = [records.sites(one_per_place(records, rows)) for rows in records.rows_by_species() if len(rows)]
    sizes = np.array([len(one) for one in sites])
    count = int(np.count_nonzero(sizes >= _FEWEST_RECORDS))
    if count < FEWEST_SPECIES:
        return _uncorrected("", "If some areas were searched more, give --target-group the records of similar species.")
    places = len(np.unique(np.concatenate([one.places for one in sites])))
    way_out = "Give --target-group the records of more species, or --bias approx-factor to use these."
    if places < FEWEST_SITES:
        return _uncorrected(f", since {places} sites are too few to show where people looked", way_out)
    if sizes.max() > _LARGEST_SHARE * sizes.sum():
        return _uncorrected(", since most of the records are of one species", way_out)
    if max((explained_variance(sites, name) for name in continuous), default=0) < LEAST_EXPLAINED:
        return _uncorrected(", since the species live in much the same conditions", way_out)
    notices.decide(
        f"Sampling bias was corrected with the {places:,} sites of all {len(sites):,} species as the target group, "
        "since their niches differ enough to show where people looked.",
        "--bias none turns that off.",
        "bias-chosen",
    )
    return "approx-factor"


def one_per_place(records: Records, rows: Integers) -> Integers:
    """The first of these kept rows in each cell, or at each point."""
    if not records.table.points.are_places:
        return rows
    return rows[np.unique(records.places.keys[records.places.of_row[rows]], return_index=True)[1]]


def _uncorrected(reason: str, way_out: str) -> str:
    notices.decide(f"Sampling bias was not corrected{reason}.", way_out, "bias-chosen")
    return "none"


def explained_variance(species: list[Sites], name: str) -> float:
    """The share of a variable's variance that lies between species, less what chance gives (adjusted R²)."""
    values = [sites.values[name] for sites in species]
    pooled = np.concatenate(values)
    if not np.ptp(pooled) or len(pooled) == len(values):
        return 0.0
    within = sum(own.var() * len(own) for own in values) / (len(pooled) - len(values))
    return float(1 - within / pooled.var(ddof=1))
