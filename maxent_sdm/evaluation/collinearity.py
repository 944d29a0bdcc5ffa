"""How far the continuous variables repeat one another."""

from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from maxent_sdm.arrays import Floats, Values

STRONG_CORRELATION = 0.7
_INFINITE_INFLATION = 1e9  # beyond it, only rounding tells a variable from a combination of the others


def correlations(values: Values, names: Sequence[str]) -> Floats:
    """Pearson's r between each pair of the named variables; 0 beside one that is constant."""
    if not names:
        return np.empty((0, 0))
    centred = np.array(
        [values[name] - values[name].mean() if np.ptp(values[name]) else 0 * values[name] for name in names]
    )
    lengths = np.linalg.norm(centred, axis=1, keepdims=True)
    centred /= np.where(lengths > 0, lengths, 1)
    matrix = (centred @ centred.T).clip(-1, 1)
    np.fill_diagonal(matrix, 1)
    return matrix


def variance_inflations(correlation_matrix: Floats) -> Floats:
    """1 / (1 - R²) of each variable's linear regression on the others, which is the diagonal of the inverse."""
    variances, axes = np.linalg.eigh(correlation_matrix)
    inflations = axes**2 @ (1 / np.maximum(variances, np.finfo(float).eps))
    return np.where(inflations > _INFINITE_INFLATION, np.inf, inflations)


class CorrelatedPair(NamedTuple):
    first: str
    second: str
    r: float

    @property
    def is_strong(self) -> bool:
        return abs(self.r) >= STRONG_CORRELATION


def correlated_pairs(names: Sequence[str], correlation_matrix: Floats) -> list[CorrelatedPair]:
    """Every pair of the variables, in their own order."""
    places = combinations(range(len(names)), 2)
    return [CorrelatedPair(names[a], names[b], correlation_matrix.item(a, b)) for a, b in places]


def strongest_first(pairs: Iterable[CorrelatedPair]) -> list[CorrelatedPair]:
    return sorted(pairs, key=lambda pair: -abs(pair.r))
