"""The exponent λ·f of one fitted Gibbs distribution."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from maxent_sdm.arrays import Finite, Floats, Values
from maxent_sdm.data.sites import Sites
from maxent_sdm.errors import consistent
from maxent_sdm.features.terms import Term, Waves

_CHUNK = 32_768  # sites scored at a time, to stay in the processor's cache


class Steps:
    """The sum of a variable's threshold terms."""

    def __init__(self, terms: Sequence[Term]) -> None:
        ordered = sorted(terms, key=lambda term: term.low)
        self._knots = np.array([term.low for term in ordered])
        self._levels = np.cumsum([0.0, *(term.weight for term in ordered)])

    def __call__(self, x: Floats) -> Floats:
        return self._levels[np.searchsorted(self._knots, x, side="right")]


class Classes:
    """The sum of a variable's indicator terms. A class without a term adds nothing."""

    def __init__(self, terms: Sequence[Term]) -> None:
        codes, position = np.unique([term.low for term in terms], return_inverse=True)
        self._codes = np.append(codes, np.nan)
        self._weights = np.append(np.bincount(position, [term.weight for term in terms]), 0.0)

    def __call__(self, x: Floats) -> Floats:
        position = np.searchsorted(self._codes[:-1], x)
        return self._weights[position] * (self._codes[position] == x)


def _look_up_tables(terms: Sequence[Term]) -> Iterator[Steps | Classes]:
    """They add up to one variable's threshold and indicator terms."""
    if steps := [term for term in terms if term.kind == "threshold"]:
        yield Steps(steps)
    if classes := [term for term in terms if term.kind == "indicator"]:
        yield Classes(classes)


@dataclass(frozen=True, eq=False)
class Exponent:
    terms: tuple[Term, ...]
    ranges: Mapping[str, tuple[Finite, Finite]]
    """Each continuous variable's range over the sample space, to which clamping limits it."""
    cap: Finite | None = None
    """The largest exponent in the sample space, above which `approx-factor` does not go."""
    waves: Waves | None = None

    def __post_init__(self) -> None:
        consistent(all(low <= high for low, high in self.ranges.values()), "a variable's range runs backwards")

    @cached_property
    def used(self) -> tuple[str, ...]:
        """The variables that have any weight."""
        names = {name for term in self.terms for name in term.variables}
        return tuple(sorted(names.union(self.waves.variables if self.waves else ())))

    def in_single_precision(self) -> "Exponent":
        return self if self.waves is None else replace(self, waves=self.waves.in_single_precision())

    def __call__(self, values: Values, clamp: bool = True) -> Floats:
        """The exponent, in float64, at sites without missing values. A site's value never depends on the others."""
        columns = {name: values[name] for name in self.used}
        total = np.full(len(next(iter((columns or values).values()))), self._constant)
        for start in range(0, len(total), _CHUNK):
            part = slice(start, start + _CHUNK)
            self._add({name: self._column(name, x[part], clamp) for name, x in columns.items()}, clamp, total[part])
        if clamp and self.cap is not None:
            np.minimum(total, self.cap, out=total)
        return total

    def _column(self, name: str, x: Floats, clamp: bool) -> Floats:
        x = np.asarray(x, np.float64)
        return x.clip(*self.ranges[name]) if clamp and name in self.ranges else x

    def _add(self, values: Values, clamp: bool, total: Floats) -> None:
        for name, curve in self._curves:
            total += curve(values[name])
        product = np.empty_like(total)
        # A variable has few hinges, and four quick passes for each beat one search among their knots.
        for term in self._ramps:
            falls = term.kind == "reverse_hinge"
            low = term.low if clamp or term.kind == "hinge" else -np.inf
            values[term.variable].clip(low, term.high if clamp or falls else np.inf, out=product)
            product -= term.high if falls else term.low
            product *= (-term.weight if falls else term.weight) / (term.high - term.low)
            total += product
        for term, can_overshoot in self._products:
            np.multiply(values[term.variable], values[term.other or term.variable], out=product)
            if clamp and can_overshoot:
                product.clip(term.low, term.high, out=product)
            product *= term.weight / (term.high - term.low)
            total += product
        if self.waves is not None:
            total += self.waves(values)

    @cached_property
    def _ramps(self) -> list[Term]:
        return [term for term in self.terms if term.kind in ("linear", "hinge", "reverse_hinge")]

    @cached_property
    def _products(self) -> list[tuple[Term, bool]]:
        """Each quadratic and product term, and whether it can leave its own range once its variables are clamped."""
        products = []
        for term in self.terms:
            if term.kind in ("quadratic", "product"):
                low, high = self.ranges.get(term.variable, (np.nan, np.nan))
                held = term.kind == "quadratic" and low >= 0 and term.low <= low * low and high * high <= term.high
                products.append((term, not held))
        return products

    @cached_property
    def _constant(self) -> float:
        return -sum((term.weight * term.low / (term.high - term.low) for term, _ in self._products), 0.0)

    @cached_property
    def _curves(self) -> list[tuple[str, Steps | Classes]]:
        return [
            (name, curve)
            for name in self.used
            for curve in _look_up_tables([term for term in self.terms if term.variable == name])
        ]


@lru_cache(maxsize=8)  # an ensemble's members, which are slow to score and are normalised several times
def exponent_at(exponent: Exponent, sites: Sites) -> Floats:
    scores = exponent(sites.values)
    scores.flags.writeable = False
    return scores
