"""How the continuous variables go together in the training conditions, kept so that new combinations can be found."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from maxent_sdm.arrays import Floats, Values
from maxent_sdm.data.sites import Variable
from maxent_sdm.errors import consistent

MOST_VARIABLES = 200  # the matrix grows with their square
_NO_VARIANCE = 1e-10  # of the first axis. bio7 is bio5 minus bio6, but for the rounding of float32 layers


@dataclass(frozen=True, eq=False)
class Covariation:
    variables: tuple[str, ...]
    mean: Floats
    axes: Floats
    """A row for each principal axis that varies, scaled so that the farthest training point is at distance 1."""

    def __post_init__(self) -> None:
        fits = self.axes.shape[1:] == self.mean.shape == (len(self.variables),)
        consistent(fits, "the variables, means and axes differ in number")

    @classmethod
    def of(
        cls, variables: Sequence[Variable], values: Values, ridge: float = 0.0, share: float = 1.0
    ) -> "Covariation | None":
        """None if no continuous variable varies, or there are too many.

        A `ridge` is added to the variance of every standardised axis, and only a `share` of the points lie within 1.
        """
        names = tuple(each.name for each in variables if not each.categorical and np.ptp(values[each.name]) > 0)
        if not 0 < len(names) <= MOST_VARIABLES:
            return None
        points = np.array([values[name] for name in names], np.float64)
        mean = points.mean(axis=1)
        points -= mean[:, None]
        scatter = points @ points.T
        spread = np.sqrt(scatter.diagonal())  # without units, so that a variable of small numbers is not lost
        if not (np.isfinite(scatter).all() and spread.all()):
            return None
        variances, directions = np.linalg.eigh(scatter / np.outer(spread, spread) + ridge * np.eye(len(names)))
        varies = variances > _NO_VARIANCE * variances[-1]
        axes = (directions[:, varies] / np.sqrt(variances[varies])).T / spread
        lengths = _squared_lengths(axes @ points)
        return cls(names, mean, axes / np.sqrt(np.quantile(lengths, share) or lengths.max()))

    def distance(self, values: Values) -> Floats:
        """The squared Mahalanobis distance from the training conditions, over its largest value among them."""
        points = np.array([values[name] for name in self.variables], np.float64)
        points -= self.mean[:, None]
        return _squared_lengths(self.axes @ points)


def _squared_lengths(columns: Floats) -> Floats:
    return np.einsum("ij,ij->j", columns, columns)
