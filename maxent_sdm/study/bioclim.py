"""Bioclimatic variables that contradict their own definitions, as they do when layers are mixed up."""

from collections import Counter
from itertools import combinations
from pathlib import Path

import numpy as np

from maxent_sdm import notices
from maxent_sdm.arrays import Floats, Values
from maxent_sdm.layers.names import bioclim_number
from maxent_sdm.layers.sources import source_of

# At any place, each variable of a row is at least as large as those after it. Months are not set against quarters,
# since some products give a quarter's precipitation as a monthly mean.
_DESCENDING = (
    (12, 13, 14),  # precipitation of the year, the wettest month, the driest month
    (12, 16, 18, 17),  # of the year, and of the wettest, the warmest or coldest, and the driest quarter
    (12, 16, 19, 17),
    (5, 10, 1, 11, 6),  # the highest temperature, the warmest quarter, the year, the coldest quarter, the lowest
    (5, 10, 8, 11, 6),  # likewise, with the wettest or driest quarter
    (5, 10, 9, 11, 6),
    (7, 2),  # the annual and the daily range of temperature
)
_PAIRS = tuple(dict.fromkeys(pair for row in _DESCENDING for pair in combinations(row, 2)))
_ROUNDING = 0.02  # of the smaller variable's range
_WIDELY = 0.1  # of the sites
_PAIRS_LISTED = 4


def warn_of_impossible_bioclim(values: Values, where: str = "") -> None:
    """`where` starts the message."""
    if faults := impossible_pairs(values):
        notices.warn(
            f"{where}{notices.listed(faults.values(), _PAIRS_LISTED)}. Bioclimatic variables cannot be so, by their "
            "definitions. Unless you rescaled them yourself, check that each has the right name, units and period.",
            "impossible-bioclim",
        )


def impossible_pairs(values: Values, least_share: float = _WIDELY) -> dict[tuple[int, int], str]:
    """In words, by the two variables' numbers. `values` are at the same sites, and may hold NaN."""
    numbers = {name: bioclim_number(name) for name in values}
    uses = Counter(numbers.values())
    names = {number: name for name, number in numbers.items() if uses[number] == 1}  # not those of several periods
    if 12 in names and _is_a_mean(names[12], values[names[12]], values[names[13]] if 13 in names else None):
        del names[12]
    return {
        (large, small): f"{names[small]} is above {names[large]} at {share:.0%} of the places checked"
        for large, small in _PAIRS
        if large in names and small in names
        if (share := _share_above(values[names[small]], values[names[large]])) > least_share
    }


def _is_a_mean(name: str, bio12: Floats, bio13: Floats | None) -> bool:
    """MERRAclim's bio12 is the mean of the months, a little under the highest. Swapped totals lie further apart."""
    if (source := source_of(Path(f"{name}.tif"))) and not source.rain_is_total:
        return True
    if bio13 is None or len(bio13) != len(bio12) or not (known := np.isfinite(bio12 + bio13)).any():
        return False
    return bool(np.mean((bio12 <= bio13)[known] & (bio13 < 2 * bio12)[known]) > 1 - _WIDELY)


def _share_above(small: Floats, large: Floats) -> float:
    if len(small) != len(large) or not (known := np.isfinite(small) & np.isfinite(large)).any():
        return 0.0
    return float(np.mean(small[known] > large[known] + _ROUNDING * np.ptp(small[known])))
