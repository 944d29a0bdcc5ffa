"""The threshold or indicator terms of one variable, folded into one look-up."""

from collections.abc import Iterator, Sequence

import numpy as np

from maxent_sdm.data.arrays import Floats
from maxent_sdm.features.terms import Term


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


def fold_terms(terms: Sequence[Term]) -> Iterator[Steps | Classes]:
    """The look-up tables that add up to one variable's threshold and indicator terms."""
    if steps := [term for term in terms if term.kind == "threshold"]:
        yield Steps(steps)
    if classes := [term for term in terms if term.kind == "indicator"]:
        yield Classes(classes)
