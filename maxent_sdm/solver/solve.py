"""Proximal Newton steps on a working set that grows by the worst violators of the optimality conditions."""

import numpy as np

from maxent_sdm.data.arrays import Floats, Integers
from maxent_sdm.solver.coordinate_descent import minimise_quadratic, violations
from maxent_sdm.solver.gibbs import gibbs, log_shares
from maxent_sdm.solver.problem import Problem, Solution
from maxent_sdm.solver.working_set import WorkingSet

TOLERANCE = 1e-6
MOST_ITERATIONS = 500
_ENTERING = 20
_ROUGH_ITERATIONS = 4


def solve(problem: Problem, start: Solution | None = None, most_iterations: int = MOST_ITERATIONS) -> Solution:
    """Minimise until the optimality conditions hold to TOLERANCE. `start` is a solution over the same features."""
    descent, iterations = _Descent(problem, start), 0
    working = descent.working
    while True:
        means = problem.features.expectations(descent.q)
        gradient = means - problem.centres
        excess = np.abs(gradient) - problem.half_widths
        held = violations(gradient[working.indices], working.weights, problem.half_widths[working.indices])
        excess[working.indices] = 0
        worst = float(max(excess.max(initial=0), held.max(initial=0)))
        if worst <= TOLERANCE or iterations == most_iterations or not np.isfinite(worst):
            break
        iterations += 1
        working.add(_entering(problem, excess, max(_ENTERING, len(working.indices) // 3)))
        rough = iterations <= _ROUGH_ITERATIONS and worst > 1000 * TOLERANCE
        gram, accuracy = working.covariance(descent.q, means[working.indices], rough), max(worst / 100, TOLERANCE / 10)
        if not descent.step(gram, means[working.indices], accuracy):
            break
        # A second step with the same matrix costs little, and saves about a quarter of the scans.
        descent.step(gram, working.columns @ descent.q, accuracy)
        working.keep(working.weights != 0)
    working.keep(working.weights != 0)
    order = np.argsort(working.indices)
    gain = -descent.objective(working.weights, descent.log_normaliser) if len(order) else 0.0
    indices, weights = working.indices[order], working.weights[order]
    return Solution(indices, weights, descent.exponent, gain, iterations, worst, worst <= TOLERANCE)


def _entering(problem: Problem, excess: Floats, most: int) -> Integers:
    """The worst violators relative to their widths, taking only local peaks along each variable's knots."""
    violators = np.flatnonzero(excess > TOLERANCE / 2)
    score = excess[violators] / problem.half_widths[violators]
    adjacent = (np.diff(violators) == 1) & problem.features.follows[violators[1:]]
    rising = score[1:] > score[:-1]
    peak = np.ones(len(violators), bool)
    peak[1:] &= rising | ~adjacent
    peak[:-1] &= ~(rising & adjacent)
    return violators[peak][np.argsort(-score[peak], kind="stable")[:most]]


class _Descent:
    """The working set's weights, and the distribution q that they give."""

    def __init__(self, problem: Problem, start: Solution | None) -> None:
        self._problem, self._log_prior = problem, log_shares(problem.prior)
        self.working = WorkingSet(problem.features, len(problem.prior))
        if start is not None:
            self.working.add(start.indices, start.weights)
        self.exponent = self.working.weights @ self.working.columns
        self.q, self.log_normaliser = gibbs(self._log_prior + self.exponent)

    def objective(self, weights: Floats, log_normaliser: float) -> float:
        problem, indices = self._problem, self.working.indices
        return float(
            log_normaliser - problem.centres[indices] @ weights + problem.half_widths[indices] @ np.abs(weights)
        )

    def step(self, gram: Floats, means: Floats, accuracy: float) -> bool:
        """Move toward the minimum of the quadratic model while the objective falls. False if it will not fall."""
        indices, weights = self.working.indices, self.working.weights
        gradient, penalties = means - self._problem.centres[indices], self._problem.half_widths[indices]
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
