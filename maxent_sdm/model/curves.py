"""All the terms of one variable, folded into one piecewise function."""

from collections.abc import Sequence

import numpy as np

from maxent_sdm.data.arrays import Floats
from maxent_sdm.features.terms import Term


class Ramp:
    """The sum of a variable's linear and hinge terms: straight between their knots."""

    def __init__(self, terms: Sequence[Term], limits: tuple[float, float]) -> None:
        self._corners = np.unique([*limits, *(end for term in terms for end in (term.low, term.high))])
        at = {terms[0].variable: self._corners}
        self._free = np.sum([term.weight * term.feature(at) for term in terms], axis=0)
        self._clamped = np.sum([term.weight * term.feature(at).clip(0, 1) for term in terms], axis=0)
        slopes = [(term.kind, term.weight / (term.high - term.low)) for term in terms]
        self._slope_below = sum(
            -slope if kind == "reverse_hinge" else slope for kind, slope in slopes if kind != "hinge"
        )
        self._slope_above = sum(slope for kind, slope in slopes if kind != "reverse_hinge")

    def __call__(self, x: Floats, clamp: bool) -> Floats:
        if clamp:
            return np.interp(x, self._corners, self._clamped)
        below, above = np.minimum(x - self._corners[0], 0), np.maximum(x - self._corners[-1], 0)
        return np.interp(x, self._corners, self._free) + self._slope_below * below + self._slope_above * above


class Steps:
    """The sum of a variable's threshold terms."""

    def __init__(self, terms: Sequence[Term]) -> None:
        ordered = sorted(terms, key=lambda term: term.low)
        self._knots = np.array([term.low for term in ordered])
        self._levels = np.cumsum([0.0, *(term.weight for term in ordered)])

    def __call__(self, x: Floats, clamp: bool) -> Floats:
        return self._levels[np.searchsorted(self._knots, x, side="right")]


class Classes:
    """The sum of a variable's indicator terms. A class without a term adds nothing."""

    def __init__(self, terms: Sequence[Term]) -> None:
        codes, position = np.unique([term.low for term in terms], return_inverse=True)
        self._codes = np.append(codes, np.nan)
        self._weights = np.append(np.bincount(position, [term.weight for term in terms]), 0.0)

    def __call__(self, x: Floats, clamp: bool) -> Floats:
        position = np.searchsorted(self._codes[:-1], x)
        return self._weights[position] * (self._codes[position] == x)


Curve = Ramp | Steps | Classes


def fold_terms(terms: Sequence[Term], limits: tuple[float, float] | None) -> list[Curve]:
    """The curves that add up to one variable's linear, hinge, threshold and indicator terms."""
    curves: list[Curve] = []
    if sloped := [term for term in terms if term.kind in ("linear", "hinge", "reverse_hinge")]:
        curves.append(Ramp(sloped, limits or (sloped[0].low, sloped[0].high)))
    if steps := [term for term in terms if term.kind == "threshold"]:
        curves.append(Steps(steps))
    if classes := [term for term in terms if term.kind == "indicator"]:
        curves.append(Classes(classes))
    return curves
