"""Regression of presence or absence with a Gaussian prior on its weights, by Newton's method."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from maxent_sdm.arrays import Floats, Mask

Loss = Callable[[Floats, Mask], tuple[Floats, Floats, Floats]]
"""From each site's link and outcome: its negative log likelihood, and the first and second derivatives by the link."""

_TOLERANCE = 1e-8  # on the fall of the objective that one more step promises
_NEARLY_THERE = 1e-2  # a step that promises less leaves the Hessian, which is most of the work, as it is
_MOST_ITERATIONS = 100
_SITES_AT_ONCE = 1024  # so that they stay in the cache
_LINK_LIMITS = (-600.0, 600.0)  # within which exp() is finite and above zero


def cloglog_loss(link: Floats, present: Mask) -> tuple[Floats, Floats, Floats]:
    """For P(present) = 1 − exp(−exp(link))."""
    rate = np.exp(link.clip(*_LINK_LIMITS))
    losses, slopes, curvatures, found = rate, rate.copy(), rate.copy(), rate[present]
    probability = -np.expm1(-found)
    pull = found * np.exp(-found) / probability
    losses[present] = -np.log(probability)
    slopes[present] = -pull
    curvatures[present] = np.maximum(pull * (pull + found - 1), 0)
    return losses, slopes, curvatures


def logistic_loss(link: Floats, present: Mask) -> tuple[Floats, Floats, Floats]:
    """For P(present) = 1 / (1 + exp(−link))."""
    log_odds_sum = np.logaddexp(0, link)
    probability = np.exp(link - log_odds_sum)
    return log_odds_sum - link * present, probability - present, probability * (1 - probability)


@dataclass(frozen=True, eq=False)
class Posterior:
    mode: Floats
    log_evidence: float
    """Laplace's approximation to the log probability of the outcomes under the prior."""
    converged: bool


def solve_bernoulli(
    features: Floats,
    present: Mask,
    means: Floats,
    precisions: Floats,
    start: Floats | None = None,
    loss: Loss = cloglog_loss,
    worth: Floats | float = 1.0,
) -> Posterior:
    """The likeliest weights w, where a site's link is its row of `features` times w, and each has a Gaussian prior.

    A site counts as `worth` sites. The log posterior is concave, so the answer does not depend on `start`.
    """

    def at(weights: Floats) -> tuple[float, Floats, Floats]:
        losses, slopes, curvatures = (worth * part for part in loss(features @ weights, present))
        return float(losses.sum() + precisions @ (weights - means) ** 2 / 2), slopes, curvatures

    weights = means if start is None else start
    (objective, slopes, curvatures), promised = at(weights), np.inf
    for _ in range(_MOST_ITERATIONS):
        gradient = slopes @ features + precisions * (weights - means)
        if promised > _NEARLY_THERE:
            hessian = _curvature(features, curvatures) + np.diag(precisions)
        step = -np.linalg.solve(hessian, gradient)
        promised = -float(gradient @ step)
        if promised <= _TOLERANCE:
            break
        for size in 0.5 ** np.arange(50):
            value, slopes, curvatures = at(weights + size * step)
            if value <= objective - 0.01 * size * promised:
                break
        weights, objective = weights + size * step, value
    log_volume = (np.log(precisions).sum() - np.linalg.slogdet(hessian)[1]) / 2
    return Posterior(weights, float(log_volume - objective), promised <= _TOLERANCE)


def _curvature(features: Floats, curvatures: Floats) -> Floats:
    total, roots = np.zeros((features.shape[1],) * 2), np.sqrt(curvatures)[:, None]
    for start in range(0, len(features), _SITES_AT_ONCE):
        scaled = features[start : start + _SITES_AT_ONCE] * roots[start : start + _SITES_AT_ONCE]
        total += scaled.T @ scaled
    return total
