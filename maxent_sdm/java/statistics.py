"""Maxent's figures for test records."""

import math

import numpy as np

from maxent_sdm.data.arrays import Floats
from maxent_sdm.evaluation.metrics import Shares

_EXACT_UP_TO = 25


def auc_deviation(test: Floats, background: Floats) -> float:
    """Maxent's form of DeLong's estimate; -1 where it is undefined."""
    n, points = len(test), len(background)
    if min(n, points) < 2:
        return -1.0
    wins, squares = _sums(test, background)
    losses, _ = _sums(-background, -test)
    square = (wins.sum() / (n * points)) ** 2
    same_pair = squares / (n * points) - square
    same_presence = (wins @ wins - squares) / (n * points * (points - 1)) - square
    same_point = (losses @ losses - squares) / (n * points * (n - 1)) - square
    return math.sqrt(max((points - 1) * same_presence + (n - 1) * same_point + same_pair, 0) / (n * points))


def _sums(scores: Floats, others: Floats) -> tuple[Floats, float]:
    """How many of the others each score beats, ties counting half, and the total of those counts' squared terms."""
    shares = Shares(others)
    below = shares.below(scores) * len(others)
    ties = shares.up_to(scores) * len(others) - below
    return below + ties / 2, float(np.sum(below + ties / 4))


def binomial_probability(hits: int, trials: int, chance: float) -> float:
    """Of at least so many hits. Past a few trials, by the normal approximation."""
    if trials <= _EXACT_UP_TO:
        return sum(math.comb(trials, k) * chance**k * (1 - chance) ** (trials - k) for k in range(hits, trials + 1))
    if chance in (0, 1):
        return float(hits <= trials * chance)
    return math.erfc((hits - trials * chance) / math.sqrt(2 * trials * chance * (1 - chance))) / 2
