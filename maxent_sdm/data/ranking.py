"""A variable's distinct values in order, so that a shared background is sorted only once."""

from typing import NamedTuple

import numpy as np

from maxent_sdm.data.arrays import Floats, Integers


class Ranking(NamedTuple):
    levels: Floats
    level_of: Integers
    """For each point, the position of its value among the levels."""

    @classmethod
    def of(cls, values: Floats) -> "Ranking":
        return cls(*np.unique(values, return_inverse=True))

    def followed_by(self, values: Floats) -> "Ranking":
        """With more points, which are merged in without sorting the others again."""
        levels, level_of = self
        if not len(levels):
            return Ranking.of(values)
        unknown = levels[np.searchsorted(levels, values).clip(max=len(levels) - 1)] != values
        if unknown.any():
            merged = np.sort(np.concatenate([levels, Ranking.of(values[unknown]).levels]), kind="stable")
            levels, level_of = merged, np.searchsorted(merged, levels)[level_of]
        return Ranking(levels, np.concatenate([level_of, np.searchsorted(levels, values)]))
