"""Every feature that one fit may use."""

from bisect import bisect_right
from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import accumulate

import numpy as np

from maxent_sdm.data.arrays import Floats, Integers, Values
from maxent_sdm.data.ranking import Ranking
from maxent_sdm.data.sites import Variable
from maxent_sdm.features.families import Family, Indicators, Knots, Polynomials
from maxent_sdm.features.terms import Kind, Term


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
        return np.concatenate([np.empty(0), *(family.expectations(weights) for family in self._families)])

    def moments(self, points: Integers, weights: Floats, power: int) -> Floats:
        """Σ weights·f^power over some of the points, for power 1 or 2."""
        return np.concatenate([np.empty(0), *(family.moments(points, weights, power) for family in self._families)])

    def column(self, index: int, out: Floats | None = None) -> Floats:
        return self.term(index).feature(self._values, out)

    def term(self, index: int) -> Term:
        position = bisect_right(self._starts, index) - 1
        return self._families[position].term(index - self._starts[position])

    def per_kind(self, numbers: Mapping[Kind, float]) -> Floats:
        """Each candidate's number by its kind; zero for a kind that is not given."""
        by_run = np.array([numbers.get(kind, 0.0) for kind, _ in self._runs], float)
        return np.repeat(by_run, np.array([count for _, count in self._runs], int))
