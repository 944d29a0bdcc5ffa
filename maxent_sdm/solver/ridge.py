"""Maxent with a squared penalty, by Newton's method, for a few hundred dense features."""

from dataclasses import dataclass

import numpy as np

from maxent_sdm.arrays import Floats
from maxent_sdm.solver.lasso import gibbs, log_shares

_TOLERANCE = 1e-5  # the features are float32
_MOST_ITERATIONS = 100
_STEERING_POINTS = 3000


@dataclass(frozen=True, eq=False)
class RidgeSolution:
    weights: Floats
    exponent: Floats
    """features·weights at every point."""
    gain: float
    penalty: float
    iterations: int
    violation: float
    """The largest element of the objective's gradient."""
    converged: bool


def solve_ridge(
    features: Floats, prior: Floats, targets: Floats, strength: float, offset: Floats | float = 0.0
) -> RidgeSolution:
    """Minimise ln Σ prior·exp(offset + features·w) − targets·w + strength·|w|²/2. `features` has a row per point."""
    log_prior, weights, exponent = log_shares(prior) + offset, np.zeros(len(targets)), np.zeros(len(prior))
    q, objective = gibbs(log_prior)
    for iterations in range(_MOST_ITERATIONS + 1):
        means = (q.astype(features.dtype) @ features).astype(np.float64)
        gradient = means - targets + strength * weights
        worst = float(np.abs(gradient).max())
        if worst <= _TOLERANCE or iterations == _MOST_ITERATIONS:
            break
        step = -np.linalg.solve(_covariance(features, q, means) + strength * np.eye(len(weights)), gradient)
        change = (features @ step.astype(features.dtype)).astype(np.float64)
        for size in 0.5 ** np.arange(30):
            trial = weights + size * step
            q, log_normaliser = gibbs(log_prior + exponent + size * change)
            value = log_normaliser - targets @ trial + strength * (trial @ trial) / 2
            if value <= objective + 0.01 * size * (gradient @ step) + 1e-9:
                break
        weights, exponent, objective = trial, exponent + size * change, float(value)
    penalty = strength * float(weights @ weights) / 2
    return RidgeSolution(weights, exponent, -objective, penalty, iterations, worst, worst <= _TOLERANCE)


def _covariance(features: Floats, q: Floats, means: Floats) -> Floats:
    """Under q, from the heavy points and a regular sample of the light ones.

    It only steers the steps. The gradient, which decides the answer, uses every point.
    """
    light = q * _STEERING_POINTS < 1
    drawn = np.diff(np.floor(np.cumsum(q * light) * _STEERING_POINTS + 0.5), prepend=0)
    shares = np.where(light, drawn / _STEERING_POINTS, q) if len(q) > _STEERING_POINTS else q
    used = np.flatnonzero(shares)
    centred = features[used]
    centred -= means.astype(features.dtype)
    centred *= np.sqrt(shares[used, None]).astype(features.dtype)
    return (centred.T @ centred).astype(np.float64)
