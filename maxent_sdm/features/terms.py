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

    def feature(self, values: Values, out: Floats | None = None) -> Floats:
        """The feature's value, without its weight and without clamping."""
        x = values[self.variable]
        out = np.empty(len(x)) if out is None else out
        if self.kind in ("threshold", "indicator"):
            out[:] = x >= self.low if self.kind == "threshold" else x == self.low
            return out
        if self.kind == "reverse_hinge":
            np.subtract(self.high, x, out=out)
        elif self.kind in ("quadratic", "product"):
            np.multiply(x, values[self.other or self.variable], out=out)
            out -= self.low
        else:
            np.subtract(x, self.low, out=out)
        if self.kind in ("hinge", "reverse_hinge"):
            out.clip(0.0, np.inf, out=out)  # quicker than np.maximum
        out *= 1 / (self.high - self.low)
        return out
