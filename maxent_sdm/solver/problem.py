"""The problem: minimise ln Σ q0·exp(λ·f) − λ·centres + |λ|·half_widths."""

from dataclasses import dataclass
from typing import Protocol

from maxent_sdm.data.arrays import Floats, Integers, Mask


class Features(Protocol):
    """All that the solver asks of the candidate features."""

    follows: Mask
    """True for a candidate that is nearly the same feature as the one before it."""

    def expectations(self, weights: Floats) -> Floats: ...

    def column(self, index: int, out: Floats) -> Floats: ...


@dataclass(frozen=True, eq=False)
class Problem:
    """Find the distribution closest to `prior` whose expectations lie within `centres` ± `half_widths`."""

    features: Features
    prior: Floats
    centres: Floats
    half_widths: Floats


@dataclass(frozen=True, eq=False)
class Solution:
    indices: Integers
    """The candidates with non-zero weight, in rising order."""
    weights: Floats
    exponent: Floats
    """λ·f at every point."""
    gain: float
    """Minus the objective."""
    iterations: int
    violation: float
    """The largest departure from the optimality conditions, over all candidates."""
    converged: bool
