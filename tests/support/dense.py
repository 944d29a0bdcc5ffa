"""Maxent written out the slow way, from its definitions: a dense matrix, and scipy's bounded quasi-Newton solver."""

from itertools import combinations

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax


def dense_features(values, variables, at_presences, classes):
    """Each feature's class, and a matrix with a row per feature."""
    rows = []
    continuous = [values[each.name] for each in variables if not each.categorical]
    smooth = {
        "linear": continuous,
        "quadratic": [x * x for x in continuous],
        "product": [x * y for x, y in combinations(continuous, 2)],
    }
    for name in smooth.keys() & set(classes):
        rows += [(name, (g - g.min()) / np.ptp(g)) for g in smooth[name] if np.ptp(g)]
    for x in continuous:
        levels = np.unique(x)
        for knot in (levels[1:] + levels[:-1]) / 2:
            if "hinge" in classes:
                rows.append(("hinge", np.maximum(x - knot, 0) / (x.max() - knot)))
                rows.append(("hinge", np.maximum(knot - x, 0) / (knot - x.min())))
            if "threshold" in classes and x[at_presences].min() <= knot < x[at_presences].max():
                rows.append(("threshold", 1.0 * (x > knot)))
    for each in variables:
        if each.categorical:
            x = values[each.name]
            rows += [("indicator", 1.0 * (x == code)) for code in np.unique(x[at_presences])]
    return np.array([name for name, _ in rows]), np.array([row for _, row in rows])


def intervals(kinds, matrix, at_presences, constant, inverse_effort=None):
    """[a, b] for one penalty constant. With `inverse_effort` over the space, by Algorithm 1 of Dudík et al."""
    m = len(at_presences)
    inverse = np.ones(matrix.shape[1]) if inverse_effort is None else inverse_effort

    def bounds(g, cap, floor=0.0):
        width = constant / np.sqrt(m) * np.maximum(np.minimum(g.std(axis=-1, ddof=1), cap), floor)
        return g.mean(axis=-1) - width, g.mean(axis=-1) + width

    floor = (kinds == "hinge") * inverse[at_presences].mean() / np.sqrt(m)
    low, high = bounds((matrix * inverse)[:, at_presences], inverse.max() / 2, floor)
    if inverse_effort is not None:
        c0, d0 = np.clip(bounds(inverse[at_presences], np.ptp(inverse) / 2), inverse.min(), inverse.max())
        low, high = np.clip([np.maximum(low, 0) / d0, np.minimum(high, inverse.max()) / c0], 0, 1)
    centre, half = (low + high) / 2, np.maximum((high - low) / 2, 0.001)
    return centre - half, centre + half


def dense_optimum(matrix, prior, low, high):
    """The gain and the distribution, with each weight split into a positive and a negative part."""
    log_prior, count = np.log(prior / prior.sum()), len(matrix)

    def objective(parts):
        scores = log_prior + (parts[:count] - parts[count:]) @ matrix
        means = matrix @ softmax(scores)
        value = logsumexp(scores) - parts[:count] @ low + parts[count:] @ high
        return value, np.concatenate([means - low, high - means])

    options = {"ftol": 1e-15, "gtol": 1e-9, "maxiter": 20000, "maxfun": 50000, "maxcor": 30}
    found = minimize(
        objective, np.zeros(2 * count), jac=True, method="L-BFGS-B", bounds=[(0, None)] * (2 * count), options=options
    )
    return -found.fun, softmax(log_prior + (found.x[:count] - found.x[count:]) @ matrix)
