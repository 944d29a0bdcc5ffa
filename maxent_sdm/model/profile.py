"""What training saw of one variable."""

from dataclasses import dataclass

import numpy as np

from maxent_sdm.data.arrays import Floats

_QUANTILES = 500


@dataclass(frozen=True, eq=False)
class Profile:
    """A variable over the sample space, kept for novelty and for checks on units."""

    low: float
    high: float
    sample: Floats
    """Sorted values that each stand for an equal share of the points: all of them, or evenly spaced quantiles."""
    classes: tuple[float, ...] = ()
    """The codes seen, for a categorical variable."""

    @classmethod
    def of(cls, values: Floats, categorical: bool) -> "Profile":
        ordered = np.sort(values)
        count = min(len(ordered), _QUANTILES)
        sample = ordered[((np.arange(count) + 0.5) * len(ordered) / count).astype(int)]
        classes = tuple(np.unique(ordered).tolist()) if categorical else ()
        return cls(float(ordered[0]), float(ordered[-1]), sample, classes)
