"""The exponent λ·f of one fitted Gibbs distribution."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from maxent_sdm.data.arrays import Floats, Values
from maxent_sdm.features.terms import Term
from maxent_sdm.features.waves import Waves
from maxent_sdm.model.curves import Curve, fold_terms

_CHUNK = 16_384  # sites scored at a time, to stay in the processor's cache


@dataclass(frozen=True, eq=False)
class Exponent:
    terms: tuple[Term, ...]
    ranges: Mapping[str, tuple[float, float]]
    """Each continuous variable's range over the sample space, to which clamping limits it."""
    cap: float | None = None
    """The largest exponent in the sample space, above which `approx-factor` does not go."""
    waves: Waves | None = None

    @cached_property
    def used(self) -> tuple[str, ...]:
        """The variables that have any weight."""
        names = {name for term in self.terms for name in term.variables}
        return tuple(sorted(names.union(self.waves.variables if self.waves else ())))

    def __call__(self, values: Values, clamp: bool = True) -> Floats:
        """The exponent, in float64, at sites without missing values."""
        total = np.zeros(len(next(iter(values.values()))))
        for start in range(0, len(total), _CHUNK):
            part = slice(start, start + _CHUNK)
            self._add({name: self._column(name, values[name][part], clamp) for name in self.used}, clamp, total[part])
        if clamp and self.cap is not None:
            np.minimum(total, self.cap, out=total)
        return total

    def _column(self, name: str, x: Floats, clamp: bool) -> Floats:
        x = np.asarray(x, np.float64)
        return x.clip(*self.ranges[name]) if clamp and name in self.ranges else x

    def _add(self, values: Values, clamp: bool, total: Floats) -> None:
        for name, curve in self._curves:
            total += curve(values[name], clamp)
        for term in self.terms:
            if term.kind in ("quadratic", "product"):
                product = values[term.variable] * values[term.other or term.variable]
                if clamp:
                    product.clip(term.low, term.high, out=product)
                product -= term.low
                product *= term.weight / (term.high - term.low)
                total += product
        if self.waves is not None:
            total += self.waves(values)

    @cached_property
    def _curves(self) -> list[tuple[str, Curve]]:
        return [
            (name, curve)
            for name in self.used
            for curve in fold_terms([term for term in self.terms if term.variable == name], self.ranges.get(name))
        ]
