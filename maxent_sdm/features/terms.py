"""A feature and its weight."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from maxent_sdm.data.arrays import Floats, Values

Kind = Literal["linear", "quadratic", "product", "hinge", "reverse_hinge", "threshold", "indicator"]


@dataclass(frozen=True)
class Term:
    """One feature, which runs from 0 to 1 over the sample space.

    linear, quadratic, product: `low` and `high` are the range of x, x² or x·other.
    hinge: rises from the knot `low` to `high`. reverse_hinge: falls from `low` to the knot `high`.
    threshold: 1 from the knot `low` upward. indicator: 1 for the class `low`. In both, `high` equals `low`.
    """

    kind: Kind
    variable: str
    low: float
    high: float
    weight: float = 0.0
    other: str | None = None

    @property
    def variables(self) -> tuple[str, ...]:
        return (self.variable,) if self.other is None else (self.variable, self.other)

    def feature(self, values: Values) -> Floats:
        """The feature's value, without its weight and without clamping."""
        x = values[self.variable]
        if self.kind == "threshold":
            return (x >= self.low).astype(np.float64)
        if self.kind == "indicator":
            return (x == self.low).astype(np.float64)
        if self.kind == "hinge":
            rise = np.maximum(x - self.low, 0.0)
        elif self.kind == "reverse_hinge":
            rise = np.maximum(self.high - x, 0.0)
        elif self.kind == "linear":
            rise = x - self.low
        else:
            rise = x * values[self.other or self.variable] - self.low
        return rise / (self.high - self.low)
