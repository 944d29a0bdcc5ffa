"""Maxent's penalties: how far each feature's expectation may lie from its mean over the presences."""

from collections.abc import Collection
from typing import get_args

import numpy as np

from maxent_sdm.arrays import Floats
from maxent_sdm.features.candidates import Candidates
from maxent_sdm.features.terms import Kind
from maxent_sdm.fitting.bias import Sampling
from maxent_sdm.fitting.fitter import Recipe

# Constants by number of presences, from Phillips & Dudík (2008) as Maxent 3.4 uses them.
_TABLES = {
    "product": {0: 2.6, 10: 1.6, 17: 0.9, 30: 0.55, 100: 0.05},
    "quadratic": {0: 1.3, 10: 0.8, 17: 0.5, 30: 0.25, 100: 0.05},
    "linear": {10: 1.0, 30: 0.2, 100: 0.05},
    "indicator": {0: 0.65, 10: 0.5, 17: 0.25},
    "threshold": {0: 2.0, 100: 1.0},
    "hinge": {0: 0.5},
}
_LEAST_WIDTH = 0.001


class Intervals:
    """The interval in which each candidate's expectation must lie. What does not depend on the penalty is kept."""

    def __init__(self, candidates: Candidates, sampling: Sampling) -> None:
        self._candidates, self._sampling = candidates, sampling
        at = sampling.space.presences
        self._count = count = len(at)
        each = np.full(count, 1 / count)
        self._shares = candidates.moments(at, each, 1)
        inverse = np.ones(count) if sampling.inverse_effort is None else sampling.inverse_effort
        self._means = self._shares if sampling.inverse_effort is None else candidates.moments(at, each * inverse, 1)
        squares = candidates.moments(at, each * inverse**2, 2)
        spreads = deviations(self._means, squares, count, sampling.inverse_effort_range[1] / 2)
        self._spreads = with_hinge_floor(candidates, spreads, inverse.mean() / count**0.5)

    def __call__(self, recipe: Recipe) -> tuple[Floats, Floats]:
        """The centres and half-widths."""
        per_deviation = widths_per_deviation(self._candidates, recipe, self._count)
        centres = self._means
        widths: Floats = per_deviation * self._spreads
        if self._sampling.inverse_effort is not None:
            centres, widths = self._debiased(self._sampling.inverse_effort, widths, per_deviation)
        return centres, with_least_widths(self._candidates, widths, self._shares, recipe, self._count)

    def _debiased(self, inverse: Floats, widths: Floats, per_deviation: Floats) -> tuple[Floats, Floats]:
        """Algorithm 1 of the paper: bounds on the mean of f/s, divided by bounds on the mean of 1/s."""
        least, most = self._sampling.inverse_effort_range
        mean = inverse.mean(keepdims=True)
        spread = deviations(mean, (inverse**2).mean(keepdims=True), self._count, (most - least) / 2)
        lowest, highest = (np.clip(mean + sign * per_deviation * spread, least, most) for sign in (-1, 1))
        low = np.clip(np.maximum(self._means - widths, 0) / highest, 0, 1)
        high = np.clip(np.minimum(self._means + widths, most) / lowest, 0, 1)
        return (low + high) / 2, (high - low) / 2


def default_constant(feature_class: str, classes: Collection[str], presences: int) -> float:
    """Maxent's B. Linear, quadratic and product features share the row of the richest of them in use."""
    if feature_class in ("linear", "quadratic", "product"):
        feature_class = next((name for name in ("product", "quadratic") if name in classes), "linear")
    table = _TABLES[feature_class]
    return float(np.interp(presences, list(table), list(table.values())))


def widths_per_deviation(candidates: Candidates, recipe: Recipe, presences: int) -> Floats:
    """B/√m for every candidate."""

    def constant(kind: Kind) -> float:
        if recipe.penalty_constant is not None:
            return recipe.penalty_constant
        name = kind.removeprefix("reverse_")
        default = default_constant(name, recipe.classes(presences), presences)
        return recipe.regularization * recipe.class_constants.get(name, default)

    return candidates.per_kind({kind: constant(kind) / presences**0.5 for kind in get_args(Kind)})


def deviations(means: Floats, mean_squares: Floats, presences: int, most: float) -> Floats:
    """Sample standard deviations, no larger than `most`, which is also the answer for a single presence."""
    if presences == 1:
        return np.full(len(means), most)
    return np.minimum(np.sqrt(np.maximum(mean_squares - means**2, 0) * (presences / (presences - 1))), most)


def with_hinge_floor(candidates: Candidates, spreads: Floats, floor: float) -> Floats:
    return np.maximum(spreads, candidates.per_kind({"hinge": floor, "reverse_hinge": floor}))


def with_least_widths(candidates: Candidates, widths: Floats, shares: Floats, recipe: Recipe, presences: int) -> Floats:
    """Maxent's minimums. `shares` are the candidates' plain means over the presences."""
    least = _LEAST_WIDTH * recipe.regularization
    holds_all = (candidates.per_kind({"indicator": 1}) * shares > 1 - 0.5 / presences) & (widths < least)
    return np.where(holds_all, 0.5 / presences, np.maximum(widths, least))
