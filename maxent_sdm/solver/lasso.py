"""Maxent with an absolute penalty: minimise ln Σ q0·exp(λ·f) − λ·centres + |λ|·half_widths.

Proximal Newton steps are taken on a working set that grows by the worst violators of the optimality conditions. Each
step minimises a penalised quadratic model by coordinate descent.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import count
from typing import Protocol

import numpy as np

from maxent_sdm.arrays import Floats, Integers, Mask
from maxent_sdm.progress import tracked_if_slow

TOLERANCE = 1e-6
MOST_ITERATIONS = 500
_ENTERING = 20
_ROUGH_ITERATIONS = 15  # nearly every fit ends sooner

_BLOCK = 2048  # points whose columns fit the processor's cache together

_MOST_SWEEPS = 50

_LEAST_LOG_SHARE = -60.0  # keeps denormal numbers, which are very slow, out of the sums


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

    @property
    def by_candidate(self) -> dict[int, float]:
        return dict(zip(self.indices.tolist(), self.weights.tolist(), strict=True))


def solve(
    problem: Problem, start: Mapping[int, float] | None = None, most_iterations: int = MOST_ITERATIONS
) -> Solution:
    """Minimise until the optimality conditions hold to TOLERANCE. `start` gives first weights by candidate."""
    descent, iterations = _Descent(problem, start or {}), 0
    working = descent.working
    for _ in tracked_if_slow(count(), "Fitting a model"):
        gradient = problem.features.expectations(descent.q)
        gradient -= problem.centres
        held = violations(gradient[working.indices], working.weights, problem.half_widths[working.indices])
        excess = np.abs(gradient, out=gradient)
        excess -= problem.half_widths
        excess[working.indices] = 0
        worst = float(max(excess.max(initial=0), held.max(initial=0)))
        if worst <= TOLERANCE or iterations == most_iterations or not np.isfinite(worst):
            break
        iterations += 1
        working.add(_entering(problem, excess, max(_ENTERING, len(working.indices) // 3)))
        means = working.columns @ descent.q
        gram = working.covariance(descent.q, means, rough=iterations <= _ROUGH_ITERATIONS)
        accuracy = max(worst / 100, TOLERANCE / 10)
        if not descent.step(means, gram, accuracy):
            break
        # A second step with the same matrix costs little, and saves about a quarter of the scans.
        descent.step(working.columns @ descent.q, gram, accuracy)
        working.keep(working.weights != 0)
    working.keep(working.weights != 0)
    order = np.argsort(working.indices)
    gain = -descent.objective(working.weights, descent.log_normaliser) if len(order) else 0.0
    indices, weights = working.indices[order], working.weights[order]
    return Solution(indices, weights, descent.exponent, gain, iterations, worst, worst <= TOLERANCE)


def _entering(problem: Problem, excess: Floats, most: int) -> Integers:
    """The worst violators relative to their widths, taking only local peaks along each variable's knots."""
    violators = np.flatnonzero(excess > TOLERANCE / 2)
    score = excess[violators] / np.maximum(problem.half_widths[violators], 1e-100)  # zero without a penalty
    adjacent = (np.diff(violators) == 1) & problem.features.follows[violators[1:]]
    rising = score[1:] > score[:-1]
    peak = np.ones(len(violators), bool)
    peak[1:] &= rising | ~adjacent
    peak[:-1] &= ~(rising & adjacent)
    return violators[peak][np.argsort(-score[peak], kind="stable")[:most]]


class _Descent:
    """The working set's weights, and the distribution q that they give."""

    def __init__(self, problem: Problem, start: Mapping[int, float]) -> None:
        self._problem, self._log_prior = problem, log_shares(problem.prior)
        self.working = WorkingSet(problem.features, len(problem.prior))
        self.working.add(np.array(list(start), int), np.array(list(start.values())))
        self.exponent = self.working.weights @ self.working.columns
        self.q, self.log_normaliser = gibbs(self._log_prior + self.exponent)

    def objective(self, weights: Floats, log_normaliser: float) -> float:
        problem, indices = self._problem, self.working.indices
        return float(
            log_normaliser - problem.centres[indices] @ weights + problem.half_widths[indices] @ np.abs(weights)
        )

    def step(self, means: Floats, gram: Floats, accuracy: float) -> bool:
        """Move toward the minimum of the quadratic model while the objective falls. False if it will not fall."""
        indices, weights = self.working.indices, self.working.weights
        gradient = means - self._problem.centres[indices]
        penalties = self._problem.half_widths[indices]
        proposal = minimise_quadratic(gram, gradient, weights, penalties, accuracy)
        direction = proposal - weights
        if not direction.any():
            return False
        change, before = direction @ self.working.columns, self.objective(weights, self.log_normaliser)
        promised = gradient @ direction + penalties @ (np.abs(proposal) - np.abs(weights))
        for halvings in range(60):
            size = 0.5**halvings
            trial, exponent = weights + size * direction if halvings else proposal, self.exponent + size * change
            q, log_normaliser = gibbs(self._log_prior + exponent)
            if self.objective(trial, log_normaliser) <= before + 0.01 * size * promised + 1e-13:
                self.working.weights, self.exponent, self.q, self.log_normaliser = trial, exponent, q, log_normaliser
                return True
        return False


class WorkingSet:
    """The few features that the solver holds as columns."""

    def __init__(self, features: Features, points: int) -> None:
        self._features = features
        self._store = np.empty((64, points))
        self.indices: Integers = np.empty(0, int)
        self.weights: Floats = np.empty(0)

    @property
    def columns(self) -> Floats:
        return self._store[: len(self.indices)]

    def add(self, indices: Integers, weights: Floats | None = None) -> None:
        held = len(self.indices)
        if held + len(indices) > len(self._store):
            larger = np.empty((2 * (held + len(indices)), self._store.shape[1]))
            larger[:held] = self.columns
            self._store = larger
        for row, index in enumerate(indices.tolist(), held):
            self._features.column(index, out=self._store[row])
        self.indices = np.concatenate([self.indices, indices])
        self.weights = np.concatenate([self.weights, np.zeros(len(indices)) if weights is None else weights])

    def keep(self, kept: Mask) -> None:
        """Drop the other features. The last columns fill the gaps, so that few are moved."""
        order = np.arange(np.count_nonzero(kept))
        gaps, last = np.flatnonzero(~kept[: len(order)]), len(order) + np.flatnonzero(kept[len(order) :])
        order[gaps] = last
        for gap, row in zip(gaps.tolist(), last.tolist(), strict=True):
            self._store[gap] = self._store[row]
        self.indices, self.weights = self.indices[order], self.weights[order]

    def covariance(self, q: Floats, means: Floats, rough: bool) -> Floats:
        """Of the features under q. A `rough` one is in float32: it only steers the steps, and is twice as quick."""
        root, gram = np.sqrt(q), -np.outer(means, means)
        dtype, damping = (np.float32, 3e-6) if rough else (np.float64, 1e-10)
        for start in range(0, len(q), _BLOCK):
            part = np.multiply(self.columns[:, start : start + _BLOCK], root[start : start + _BLOCK], dtype=dtype)
            gram += part @ part.T
        # Features can be exactly dependent, such as a linear feature and the two hinges at one knot.
        gram.flat[:: len(gram) + 1] += damping * (gram.diagonal() + means**2) + 1e-12
        return gram


def violations(gradient: Floats, weights: Floats, penalties: Floats) -> Floats:
    """How far each weight is from its optimality condition; zero or less when it holds."""
    return np.abs(gradient + penalties * np.sign(weights)) - penalties * (weights == 0)


def minimise_quadratic(gram: Floats, gradient: Floats, start: Floats, penalties: Floats, tolerance: float) -> Floats:
    """The w that minimises gradient·d + d·gram·d/2 + penalties·|w|, where d = w − start."""
    weights, slope = start.copy(), gradient.copy()
    for _ in range(_MOST_SWEEPS):
        excess = violations(slope, weights, penalties)
        if excess.max() <= tolerance:
            break
        _sweep(gram, slope, weights, penalties, np.flatnonzero((excess > tolerance) & (weights == 0)).tolist())
        _solve_non_zero(gram, slope, weights, penalties)
        slope = gradient + gram @ (weights - start)
    return weights


def _sweep(gram: Floats, slope: Floats, weights: Floats, penalties: Floats, coordinates: list[int]) -> None:
    """Move each of these zero weights to its own minimum, by soft thresholding."""
    for j in coordinates:
        pull, penalty = slope.item(j), penalties.item(j)
        if abs(pull) > penalty:
            weights[j] = step = ((penalty if pull > 0 else -penalty) - pull) / gram.item(j, j)
            slope += step * gram[j]


def _solve_non_zero(gram: Floats, slope: Floats, weights: Floats, penalties: Floats) -> None:
    """Move the non-zero weights together to their joint minimum, leaving at zero any that would change sign.

    Neighbouring hinges are almost the same feature, and single-coordinate steps alone would need thousands of sweeps.
    """
    free = np.flatnonzero(weights)
    if not len(free):
        return
    current = weights[free]
    signs = np.sign(current)
    inverse = np.linalg.inv(gram.take(free, 0).take(free, 1))
    target = current - inverse @ (slope[free] + penalties[free] * signs)
    # Fixing a weight at zero changes the inverse by rank one. Only the next such row of it is ever worked out.
    rows, pivots, fixed = np.empty_like(inverse), np.empty_like(inverse), 0
    while len(crossing := (target * signs < 0).nonzero()[0]):
        near = current[crossing]
        reach = near / (near - target[crossing])
        first = reach.argmin()
        j = crossing[first]
        current += reach[first] * (target - current)
        row = np.subtract(inverse[j], rows[:fixed, j] @ pivots[:fixed], out=rows[fixed])
        target -= np.divide(row, row[j], out=pivots[fixed]) * target[j]
        current[j] = target[j] = signs[j] = 0
        fixed += 1
    weights[free] = target * (signs != 0)


def log_shares(weights: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return np.log(weights / weights.sum())


def gibbs(log_weights: Floats) -> tuple[Floats, float]:
    """The distribution proportional to exp(log_weights), and the log of its normaliser."""
    top = log_weights.max()
    q = np.exp(np.maximum(log_weights - top, _LEAST_LOG_SHARE))
    total = q.sum()
    q /= total
    return q, float(top + np.log(total))
