"""Families of candidate features. Each gives all its expectations at once, without a points-by-features matrix."""

from collections.abc import Collection, Sequence
from itertools import combinations

import numpy as np

from maxent_sdm.data.arrays import Floats, Integers, Values
from maxent_sdm.data.ranking import Ranking
from maxent_sdm.features.knots import SortedVariable, excess_sums, mass_above, shortfall_sums, totals
from maxent_sdm.features.terms import Kind, Term

_NARROWEST_HINGE = 1e-100

Run = tuple[Kind, int]
"""A number of consecutive candidates of one kind."""


class Polynomials:
    """Linear, quadratic and product features of the continuous variables."""

    def __init__(self, values: Values, names: Sequence[str], classes: Collection[str]) -> None:
        self._values = np.array([values[name] for name in names])
        self._centres = self._values.mean(axis=1)
        # Sums of centred values lose no digits when a variable is far from zero, such as a temperature in kelvin.
        self._centred = self._values - self._centres[:, None]
        every = range(len(names))
        factors: dict[Kind, Sequence[tuple[int, ...]]] = {
            "linear": [(i,) for i in every],
            "quadratic": [(i, i) for i in every],
            "product": list(combinations(every, 2)) if "product" in classes else [],
        }
        self._terms: list[Term] = []
        self._factors: list[tuple[int, ...]] = []
        self.runs: list[Run] = []
        for kind in (kind for kind in factors if kind in classes):
            before = len(self._terms)
            for which in factors[kind]:
                column = self._unscaled(self._values, which)
                low, high = float(column.min()), float(column.max())
                if high - low > 1e-10 * max(abs(low), abs(high)):
                    other = names[which[1]] if kind == "product" else None
                    self._terms.append(Term(kind, names[which[0]], low, high, other=other))
                    self._factors.append(which)
            self.runs.append((kind, len(self._terms) - before))
        self._low = np.array([term.low for term in self._terms])
        self._width = np.array([term.high - term.low for term in self._terms])
        self._linear = sum(len(which) == 1 for which in self._factors)
        self._first = np.array([which[0] for which in self._factors], int)
        self._second = np.array([which[1] for which in self._factors[self._linear :]], int)
        self._squares = None if "product" in classes else self._centred**2

    def expectations(self, weights: Floats) -> Floats:
        total, sums = weights.sum(), self._centred @ weights
        i, j, centres = self._first[self._linear :], self._second, self._centres
        centred, at_centre = sums[self._first], centres[self._first]
        if len(j):
            if self._squares is None:
                cross = ((self._centred * weights) @ self._centred.T)[i, j]
            else:
                cross = (self._squares @ weights)[i]
            centred[self._linear :] = cross + centres[i] * sums[j] + centres[j] * sums[i]
            at_centre[self._linear :] *= centres[j]
        return (centred + total * (at_centre - self._low)) / self._width

    def moments(self, points: Integers, weights: Floats, power: int) -> Floats:
        values = self._values[:, points]
        parts = zip(self._factors, self._low, self._width, strict=True)
        return np.array(
            [((self._unscaled(values, which) - low) / width) ** power @ weights for which, low, width in parts]
        )

    def term(self, index: int) -> Term:
        return self._terms[index]

    @staticmethod
    def _unscaled(values: Floats, which: tuple[int, ...]) -> Floats:
        return values[which[0]] if len(which) == 1 else values[which[0]] * values[which[1]]


class Knots:
    """The hinges and thresholds of one continuous variable."""

    def __init__(self, name: str, ranking: Ranking, presences: Integers, classes: Collection[str]) -> None:
        self._name, self._sorted = name, SortedVariable(ranking)
        levels, knots = self._sorted.levels, self._sorted.knots
        self._hinges = len(knots) if "hinge" in classes else 0
        self._per_rise, self._per_fall = _per_unit(levels[-1] - knots), _per_unit(knots - levels[0])
        seen = self._sorted.level_of[presences]
        # As in Maxent, a threshold must have presences on both sides.
        self._steps = slice(int(seen.min()), int(seen.max())) if "threshold" in classes else slice(0, 0)
        steps = self._steps.stop - self._steps.start
        self.runs: list[Run] = [("hinge", self._hinges), ("reverse_hinge", self._hinges), ("threshold", steps)]

    def expectations(self, weights: Floats) -> Floats:
        return self._sums(totals(self._sorted.level_of, weights, len(self._sorted.levels)), 1)

    def moments(self, points: Integers, weights: Floats, power: int) -> Floats:
        return self._sums(totals(self._sorted.level_of[points], weights, len(self._sorted.levels)), power)

    def _sums(self, masses: Floats, power: int) -> Floats:
        parts: list[Floats] = []
        if self._hinges:
            for sums, scale in ((excess_sums, self._per_rise), (shortfall_sums, self._per_fall)):
                parts.append(sums(masses, self._sorted.half_gaps, power) * (scale if power == 1 else scale * scale))
        if self._steps.stop > self._steps.start:
            parts.append(mass_above(masses)[self._steps])
        return np.concatenate(parts) if parts else np.empty(0)

    def term(self, index: int) -> Term:
        levels, knots = self._sorted.levels, self._sorted.knots
        if index < self._hinges:
            return Term("hinge", self._name, float(knots[index]), float(levels[-1]))
        if index < 2 * self._hinges:
            return Term("reverse_hinge", self._name, float(levels[0]), float(knots[index - self._hinges]))
        knot = float(knots[self._steps.start + index - 2 * self._hinges])
        return Term("threshold", self._name, knot, knot)


def _per_unit(widths: Floats) -> Floats:
    """Zero for a hinge too narrow to square, as in a decaying tail. Its sums vanish, so it never enters."""
    return np.divide(1, widths, out=np.zeros(len(widths)), where=widths > _NARROWEST_HINGE)


class Indicators:
    """One feature for each class of a categorical variable that holds a presence."""

    def __init__(self, name: str, ranking: Ranking, presences: Integers) -> None:
        self._name = name
        self._codes, self._class_of = ranking
        self._fitted = (
            np.flatnonzero(np.bincount(self._class_of[presences])) if len(self._codes) > 1 else np.empty(0, int)
        )
        self.runs: list[Run] = [("indicator", len(self._fitted))]

    def expectations(self, weights: Floats) -> Floats:
        return totals(self._class_of, weights, len(self._codes))[self._fitted]

    def moments(self, points: Integers, weights: Floats, power: int) -> Floats:
        return totals(self._class_of[points], weights, len(self._codes))[self._fitted]

    def term(self, index: int) -> Term:
        code = float(self._codes[self._fitted[index]])
        return Term("indicator", self._name, code, code)


Family = Polynomials | Knots | Indicators
