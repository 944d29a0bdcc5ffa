"""Proximal Newton steps on a working set that grows by the worst violators of the optimality conditions."""

import numpy as np

from maxent_sdm.data.arrays import Floats, Integers
from maxent_sdm.solver.coordinate_descent import minimise_quadratic, violations
from maxent_sdm.solver.gibbs import gibbs, log_shares
from maxent_sdm.solver.problem import Problem, Solution
from maxent_sdm.solver.working_set import WorkingSet

TOLERANCE = 1e-6
MOST_ITERATIONS = 500
_ENTERING = 30


def solve(problem: Problem, start: Solution | None = None, most_iterations: int = MOST_ITERATIONS) -> Solution:
    """Minimise until the optimality conditions hold to TOLERANCE. `start` is a solution over the same features."""
    log_prior = log_shares(problem.prior)
    working = WorkingSet(problem.features, len(log_prior))
    if start is not None:
        working.add(start.indices, start.weights)
    exponent = working.weights @ working.columns
    q, log_normaliser = gibbs(log_prior + exponent)
    iterations = 0
    while True:
        means = problem.features.expectations(q)
        gradient = means - problem.centres
        excess = np.abs(gradient) - problem.half_widths
        held = violations(gradient[working.indices], working.weights, problem.half_widths[working.indices])
        excess[working.indices] = 0
        worst = float(max(excess.max(initial=0), held.max(initial=0)))
        if worst <= TOLERANCE or iterations == most_iterations or not np.isfinite(worst):
            break
        iterations += 1
        working.add(_entering(problem, excess, max(_ENTERING, len(working.indices) // 3)))
        proposal = _newton_proposal(problem, working, q, means[working.indices], worst)
        moved = _line_search(problem, working, proposal, gradient, log_prior + exponent, log_normaliser)
        if moved is None:
            break
        change, q, log_normaliser = moved
        exponent += change
        working.keep(working.weights != 0)
    working.keep(working.weights != 0)
    order = np.argsort(working.indices)
    gain = _reward(problem, working.indices, working.weights) - log_normaliser
    return Solution(
        working.indices[order], working.weights[order], exponent, gain, iterations, worst, worst <= TOLERANCE
    )


def _reward(problem: Problem, indices: Integers, weights: Floats) -> float:
    return float(problem.centres[indices] @ weights - problem.half_widths[indices] @ np.abs(weights))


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


def _newton_proposal(problem: Problem, working: WorkingSet, q: Floats, means: Floats, worst: float) -> Floats:
    gram = working.covariance(q, means)
    # Features can be exactly dependent, such as a linear feature and the two hinges at one knot.
    gram[np.diag_indices_from(gram)] += 1e-10 * (gram.diagonal() + means**2) + 1e-12
    gradient, penalties = means - problem.centres[working.indices], problem.half_widths[working.indices]
    return minimise_quadratic(gram, gradient, working.weights, penalties, max(worst / 100, TOLERANCE / 10))


def _line_search(
    problem: Problem,
    working: WorkingSet,
    proposal: Floats,
    gradient: Floats,
    log_weights: Floats,
    log_normaliser: float,
) -> tuple[Floats, Floats, float] | None:
    """Move the weights toward the proposal while the objective falls; return the exponent's change and the new q."""
    indices, weights, step = working.indices, working.weights, proposal - working.weights
    change = step @ working.columns
    before = log_normaliser - _reward(problem, indices, weights)
    promised = gradient[indices] @ step + problem.half_widths[indices] @ (np.abs(proposal) - np.abs(weights))
    for halvings in range(60):
        size = 0.5**halvings
        trial = weights + size * step if halvings else proposal
        q, trial_normaliser = gibbs(log_weights + size * change)
        if trial_normaliser - _reward(problem, indices, trial) <= before + 0.01 * size * promised + 1e-13:
            working.weights = trial
            return size * change, q, trial_normaliser
    return None
