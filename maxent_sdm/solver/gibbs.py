"""Distributions from their logarithms."""

import numpy as np

from maxent_sdm.data.arrays import Floats

_LEAST_LOG_SHARE = -60.0  # keeps denormal numbers, which are very slow, out of the sums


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
