"""Every feature that one fit may use.

They come in families, each of which gives all its expectations at once, without a points-by-features matrix. A
variable is sorted once, so that cumulative sums give every threshold and hinge in a single pass.
"""

from bisect import bisect_right
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import accumulate, combinations, pairwise
from typing import NamedTuple, cast

import numpy as np

from maxent_sdm.arrays import Floats, Integers, Mask, Values
from maxent_sdm.data.sites import Variable
from maxent_sdm.features.terms import Kind, Term

_NARROWEST_HINGE = 1e-100
_WIDE_HINGE = 1e-3  # of a variable's range; a narrower one would lose digits as a difference
_POINTS_AT_ONCE = 256

Run = tuple[Kind, int]
"""A number of consecutive candidates of one kind."""

# Values this close, relative to their size, differ only by rounding, and no knot fits between them.
_SAME_VALUE = 1e-12


class Ranking(NamedTuple):
    """A variable's distinct values in order, so that a shared background is sorted only once."""

    levels: Floats
    level_of: Integers
    """For each point, the position of its value among the levels."""

    @classmethod
    def of(cls, values: Floats) -> "Ranking":
        return cls(*np.unique(values, return_inverse=True))

    def take(self, index: Integers) -> "Ranking":
        level_of, kept = self.level_of[index], np.zeros(len(self.levels), bool)
        kept[level_of] = True
        positions, renumbered = np.flatnonzero(kept), np.empty(len(kept), np.intp)
        renumbered[positions] = np.arange(len(positions))
        return Ranking(self.levels[positions], renumbered[level_of])

    def followed_by(self, values: Floats) -> "Ranking":
        """With more points, which are merged in without sorting the others again."""
        levels, level_of = self
        if not len(levels):
            return Ranking.of(values)
        unknown = levels[np.searchsorted(levels, values).clip(max=len(levels) - 1)] != values
        if unknown.any():
            new = np.unique(values[unknown])
            before = np.searchsorted(levels, new)
            moved = np.arange(len(levels)) + np.bincount(before, minlength=len(levels) + 1).cumsum()[:-1]
            levels, level_of = np.insert(levels, before, new), moved[level_of]
        return Ranking(levels, np.concatenate([level_of, np.searchsorted(levels, values)]))

    def without_rounding(self) -> "Ranking":
        """With values that differ only by rounding as one level."""
        levels, level_of = self
        distinct = np.diff(levels) > _SAME_VALUE * np.maximum(np.abs(levels[1:]), np.abs(levels[:-1]))
        if distinct.all():
            return self
        return Ranking(levels[np.concatenate([[True], distinct])], np.concatenate([[0], np.cumsum(distinct)])[level_of])


class Candidates:
    """The candidate features over a sample space. `presences` are positions among its points."""

    def __init__(
        self,
        values: Values,
        variables: Sequence[Variable],
        presences: Integers,
        classes: Collection[str],
        rank: Callable[[str], Ranking] | None = None,
    ) -> None:
        """`rank` gives a variable's ranking, where the caller has a quicker way than sorting it."""
        self._values, rank = values, rank or (lambda name: Ranking.of(values[name]))
        continuous = [variable.name for variable in variables if not variable.categorical]
        self.ranges = {name: (float(values[name].min()), float(values[name].max())) for name in continuous}
        varying = [name for name, (low, high) in self.ranges.items() if high > low]
        families: list[Family] = [
            Indicators(each.name, rank(each.name), presences) for each in variables if each.categorical
        ]
        if varying and {"linear", "quadratic", "product"} & set(classes):
            families.append(Polynomials(values, varying, classes))
        if {"hinge", "threshold"} & set(classes):
            families += [Knots(name, rank(name), presences, classes) for name in varying]
        self._families = [family for family in families if any(count for _, count in family.runs)]
        self._runs = [run for family in self._families for run in family.runs if run[1]]
        self._starts = [0, *accumulate(sum(count for _, count in family.runs) for family in self._families)]
        self.size = self._starts[-1]
        self.follows = self.per_kind({"hinge": 1, "reverse_hinge": 1, "threshold": 1}).astype(bool)
        self.follows[list(accumulate((count for _, count in self._runs), initial=0))[:-1]] = False

    def expectations(self, weights: Floats) -> Floats:
        """Σ weights·f over the points, for every candidate f."""
        sums = np.empty(self.size)
        for family, (start, stop) in zip(self._families, pairwise(self._starts), strict=True):
            family.expectations(weights, sums[start:stop])
        return sums

    def moments(self, points: Integers, weights: Floats, power: int) -> Floats:
        """Σ weights·f^power over some of the points, for power 1 or 2."""
        sums = np.empty(self.size)
        for family, (start, stop) in zip(self._families, pairwise(self._starts), strict=True):
            family.moments(points, weights, power, sums[start:stop])
        return sums

    def weights_like(self, terms: Sequence[Term]) -> dict[int, float]:
        """Weights of candidates that come near another fit's terms. A term that has no such candidate is left out."""
        weights: dict[int, float] = {}
        for family, start in zip(self._families, self._starts, strict=False):
            for index, term in family.nearest(terms):
                weights[start + index] = weights.get(start + index, 0.0) + term.weight
        return weights

    def using(self, name: str) -> Mask:
        """The candidates that depend on a variable."""
        mask = np.empty(self.size, bool)
        for family, (start, stop) in zip(self._families, pairwise(self._starts), strict=True):
            mask[start:stop] = family.using(name)
        return mask

    def column(self, index: int, out: Floats | None = None) -> Floats:
        return self.term(index).feature(self._values, out)

    def term(self, index: int) -> Term:
        position = bisect_right(self._starts, index) - 1
        return self._families[position].term(index - self._starts[position])

    def per_kind(self, numbers: Mapping[Kind, float]) -> Floats:
        """Each candidate's number by its kind; zero for a kind that is not given."""
        by_run = np.array([numbers.get(kind, 0.0) for kind, _ in self._runs], float)
        return np.repeat(by_run, np.array([count for _, count in self._runs], int))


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
                    self._terms.append(Term(kind, names[which[0]], low, high, 0.0, other))
                    self._factors.append(which)
            self.runs.append((kind, len(self._terms) - before))
        self._low = np.array([term.low for term in self._terms])
        self._width = np.array([term.high - term.low for term in self._terms])
        self._linear = sum(len(which) == 1 for which in self._factors)
        self._first = np.array([which[0] for which in self._factors], int)
        self._second = np.array([which[1] for which in self._factors[self._linear :]], int)
        self._squares = None if "product" in classes else self._centred**2

    def expectations(self, weights: Floats, out: Floats) -> None:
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
        out[:] = (centred + total * (at_centre - self._low)) / self._width

    def moments(self, points: Integers, weights: Floats, power: int, out: Floats) -> None:
        out[:] = 0
        for start in range(0, len(points), _POINTS_AT_ONCE):
            part = slice(start, start + _POINTS_AT_ONCE)
            values = self._values[:, points[part]]
            features = values[self._first]
            features[self._linear :] *= values[self._second]
            out += ((features - self._low[:, None]) / self._width[:, None]) ** power @ weights[part]

    def term(self, index: int) -> Term:
        return self._terms[index]

    def using(self, name: str) -> list[bool]:
        return [name in term.variables for term in self._terms]

    def nearest(self, terms: Sequence[Term]) -> Iterator[tuple[int, Term]]:
        positions = {(term.kind, term.variables): index for index, term in enumerate(self._terms)}
        for term in terms:
            if (term.kind, term.variables) in positions:
                yield positions[term.kind, term.variables], term

    @staticmethod
    def _unscaled(values: Floats, which: tuple[int, ...]) -> Floats:
        return values[which[0]] if len(which) == 1 else values[which[0]] * values[which[1]]


class Knots:
    """The hinges and thresholds of one continuous variable, with a knot midway between each two of its values."""

    def __init__(self, name: str, ranking: Ranking, presences: Integers, classes: Collection[str]) -> None:
        self._name, (self._levels, self._level_of) = name, ranking.without_rounding()
        levels = self._levels
        self._knots = knots = (levels[:-1] + levels[1:]) / 2
        self._hinges = len(knots) if "hinge" in classes else 0
        self._rising, self._falling = Ramps(levels[-1] - levels[::-1]), Ramps(levels - levels[0])
        rises = levels[-1] - knots
        self._wide = np.count_nonzero(rises > max(_WIDE_HINGE * (levels[-1] - levels[0]), _NARROWEST_HINGE))
        self._above_lowest, self._per_rise = levels - levels[0], 1 / rises[: self._wide]
        self._fall_per_rise = (knots[: self._wide] - levels[0]) * self._per_rise
        seen = self._level_of[presences]
        # As in Maxent, a threshold must have presences on both sides.
        self._steps = slice(int(seen.min()), int(seen.max())) if "threshold" in classes else slice(0, 0)
        steps = self._steps.stop - self._steps.start
        self.runs: list[Run] = [("hinge", self._hinges), ("reverse_hinge", self._hinges), ("threshold", steps)]

    def expectations(self, weights: Floats, out: Floats) -> None:
        self._sums(totals(self._level_of, weights, len(self._levels)), 1, out)

    def moments(self, points: Integers, weights: Floats, power: int, out: Floats) -> None:
        self._sums(totals(self._level_of[points], weights, len(self._levels)), power, out)

    def _sums(self, masses: Floats, power: int, out: Floats) -> None:
        hinges, wide = self._hinges, self._wide if power == 1 else 0
        if hinges:
            self._falling.sums(masses, power, out[hinges : 2 * hinges])
            # A rising hinge is the falling one at its knot plus a straight line, which spares a slow running sum.
            rising = np.subtract(out[hinges : hinges + wide], masses.sum(), out=out[:wide])
            rising *= self._fall_per_rise[:wide]
            rising += (masses @ self._above_lowest) * self._per_rise[:wide]
            if wide < hinges:
                self._rising.sums(masses[::-1], power, out[wide:hinges][::-1])
        if self._steps.stop > self._steps.start:
            out[2 * hinges :] = masses[:0:-1].cumsum()[::-1][self._steps]

    def term(self, index: int) -> Term:
        levels, knots = self._levels, self._knots
        if index < self._hinges:
            return Term("hinge", self._name, float(knots[index]), float(levels[-1]), 0.0)
        if index < 2 * self._hinges:
            return Term("reverse_hinge", self._name, float(levels[0]), float(knots[index - self._hinges]), 0.0)
        knot = float(knots[self._steps.start + index - 2 * self._hinges])
        return Term("threshold", self._name, knot, knot, 0.0)

    def using(self, name: str) -> bool:
        return name == self._name

    def nearest(self, terms: Sequence[Term]) -> Iterator[tuple[int, Term]]:
        for term in (term for term in terms if term.variable == self._name):
            knot = int(self._knots.searchsorted(term.high if term.kind == "reverse_hinge" else term.low))
            if term.kind == "threshold" and self._steps.start <= knot < self._steps.stop:
                yield 2 * self._hinges + knot - self._steps.start, term
            elif term.kind == "hinge" and knot < self._hinges:
                yield knot, term
            elif term.kind == "reverse_hinge" and knot < self._hinges:
                yield self._hinges + knot, term


class Ramps:
    """For each knot, the feature that falls from 1 at one end of a variable's range to 0 at the knot.

    It is 1 − distance/width. Distances are from that end, so the sums stay accurate for a knot next to it.
    """

    def __init__(self, distances: Floats) -> None:
        """`distances` are those of the variable's values, rising from 0."""
        self._distances = distances
        widths = (distances[:-1] + distances[1:]) / 2
        # A hinge can be too narrow to square, as in a decaying tail. Its sums are then zero, so it never enters.
        self._narrow = int(np.searchsorted(widths, _NARROWEST_HINGE))
        self._per_width = 1 / np.maximum(widths, _NARROWEST_HINGE)

    def sums(self, masses: Floats, power: int, out: Floats) -> None:
        """Σ mass·feature^power, for power 1 or 2, at as many of the first knots as `out` holds."""
        masses, distances, per_width = (each[: len(out)] for each in (masses, self._distances, self._per_width))
        both = np.empty(len(out), complex)  # two running sums for the time of one
        both.real = masses
        np.multiply(masses, distances, out=both.imag)
        running = both.cumsum()
        reach = running.imag * per_width
        np.subtract(running.real, reach, out=out)
        if power == 2:
            out += (both.imag * distances).cumsum() * per_width**2 - reach
        out[: self._narrow] = 0


class Indicators:
    """One feature for each class of a categorical variable that holds a presence."""

    def __init__(self, name: str, ranking: Ranking, presences: Integers) -> None:
        self._name = name
        self._codes, self._class_of = ranking
        self._fitted = (
            np.flatnonzero(np.bincount(self._class_of[presences])) if len(self._codes) > 1 else np.empty(0, int)
        )
        self.runs: list[Run] = [("indicator", len(self._fitted))]

    def expectations(self, weights: Floats, out: Floats) -> None:
        out[:] = totals(self._class_of, weights, len(self._codes))[self._fitted]

    def moments(self, points: Integers, weights: Floats, power: int, out: Floats) -> None:
        out[:] = totals(self._class_of[points], weights, len(self._codes))[self._fitted]

    def nearest(self, terms: Sequence[Term]) -> Iterator[tuple[int, Term]]:
        codes = self._codes[self._fitted].tolist()
        for term in terms:
            if term.variable == self._name and term.low in codes:
                yield codes.index(term.low), term

    def term(self, index: int) -> Term:
        code = float(self._codes[self._fitted[index]])
        return Term("indicator", self._name, code, code, 0.0)

    def using(self, name: str) -> bool:
        return name == self._name


Family = Polynomials | Knots | Indicators


def totals(groups: Integers, weights: Floats, count: int) -> Floats:
    """The summed weight in each of `count` groups."""
    return cast(Floats, np.bincount(groups, weights, count))
