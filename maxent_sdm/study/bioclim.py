"""Bioclimatic variables that contradict their own definitions, as they do when layers are mixed up."""

from collections import Counter
from itertools import combinations

import numpy as np

from maxent_sdm import notices
from maxent_sdm.arrays import Floats, Values
from maxent_sdm.layers.names import bioclim_number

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
    """`values` are at the same sites, and may hold NaN. `where` starts the message."""
    numbers = {name: bioclim_number(name) for name in values}
    uses = Counter(numbers.values())
    names = {number: name for name, number in numbers.items() if uses[number] == 1}  # not those of several periods
    faults = [
        f"{names[small]} is above {names[large]} at {share:.0%} of the places checked"
        for large, small in _PAIRS
        if large in names and small in names
        if (share := _share_above(values[names[small]], values[names[large]])) > _WIDELY
    ]
    if faults:
        notices.warn(
            f"{where}{notices.listed(faults, _PAIRS_LISTED)}. Bioclimatic variables cannot be so, by their "
            "definitions. Unless you rescaled them yourself, check that each has the right name, units and period.",
            "impossible-bioclim",
        )


def _share_above(small: Floats, large: Floats) -> float:
    if len(small) != len(large) or not (known := np.isfinite(small) & np.isfinite(large)).any():
        return 0.0
    return float(np.mean(small[known] > large[known] + _ROUNDING * np.ptp(small[known])))
