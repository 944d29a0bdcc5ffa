"""One variable, sorted once, so that cumulative sums give every threshold and hinge in a single pass."""

from typing import cast

import numpy as np

from maxent_sdm.data.arrays import Floats, Integers
from maxent_sdm.data.ranking import Ranking

# Values this close, relative to their size, differ only by rounding, and no knot fits between them.
_SAME_VALUE = 1e-12


class SortedVariable:
    """The distinct values (`levels`) of a variable, with a knot midway between each two neighbours."""

    def __init__(self, ranking: Ranking) -> None:
        levels, self.level_of = ranking
        distinct = np.diff(levels) > _SAME_VALUE * np.maximum(np.abs(levels[1:]), np.abs(levels[:-1]))
        if not distinct.all():
            self.level_of = np.concatenate([[0], np.cumsum(distinct)])[self.level_of]
            levels = levels[np.concatenate([[True], distinct])]
        self.levels = levels
        self.knots = (levels[:-1] + levels[1:]) / 2
        self.half_gaps = np.diff(levels) / 2


def totals(groups: Integers, weights: Floats, count: int) -> Floats:
    """The summed weight in each of `count` groups."""
    return cast(Floats, np.bincount(groups, weights, count))


def mass_above(masses: Floats) -> Floats:
    """Σ mass over the levels above each knot."""
    return masses[:0:-1].cumsum()[::-1]


def shortfall_sums(masses: Floats, half_gaps: Floats, power: int) -> Floats:
    """Σ mass·(knot − level)^power over the levels below each knot, for power 1 or 2.

    Only non-negative amounts are added, so the sums stay accurate for a knot next to the end of the range.
    """
    step = masses[:-1].cumsum()
    step *= half_gaps
    first = step.cumsum()
    first += first - step
    if power == 1:
        return first
    # Half a gap takes the squared sum from a level to its knot, and another half takes it to the next level.
    to_knot = half_gaps * (2 * first - step)
    to_level = half_gaps * (2 * first + step)
    return np.cumsum(to_knot) + np.concatenate([[0.0], np.cumsum(to_level[:-1])])


def excess_sums(masses: Floats, half_gaps: Floats, power: int) -> Floats:
    """Σ mass·(level − knot)^power over the levels above each knot."""
    return shortfall_sums(masses[::-1], half_gaps[::-1], power)[::-1]
