"""The penalised quadratic model on the working set, minimised by coordinate descent."""

import numpy as np

from maxent_sdm.data.arrays import Floats

_MOST_SWEEPS = 50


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
    while len(crossing := (target * signs < 0).nonzero()[0]):
        near = current[crossing]
        reach = near / (near - target[crossing])
        first = reach.argmin()
        j = crossing[first]
        current += reach[first] * (target - current)
        # Fixing one weight at zero changes the inverse by rank one.
        pivot = inverse[j] / inverse[j, j]
        target -= pivot * target[j]
        inverse -= inverse[:, j, None] * pivot
        current[j] = target[j] = signs[j] = 0
    weights[free] = target * (signs != 0)
