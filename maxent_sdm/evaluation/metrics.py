"""Scores of predictions at presences against other sites, and whether scores differ by more than chance.

A score that is undefined is NaN.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from maxent_sdm.data.arrays import Floats, Values
from maxent_sdm.model.scales import log_weighted_sum

ROUNDING = 1e-11
"""Exponents this close are tied. Equal sites can differ in their last digits, depending on their place in a table."""
_BOYCE_WINDOWS = 101
_BOYCE_WIDTH = 0.1
_INFINITE_INFLATION = 1e9  # beyond it, only rounding tells a variable from a combination of the others


class Shares:
    """The weighted share of some scores that lies below any given value."""

    def __init__(self, scores: Floats, weights: Floats | None = None) -> None:
        if weights is None or (len(weights) and weights.min() == weights.max()):
            self._sorted, running = np.sort(scores), np.arange(len(scores) + 1.0)
        else:
            order = np.argsort(scores)
            self._sorted, running = scores[order], np.concatenate([[0], weights[order].cumsum()])
        self._share = running / running[-1]

    def below(self, values: Floats) -> Floats:
        return self._share[np.searchsorted(self._sorted, values, "left")]

    def up_to(self, values: Floats) -> Floats:
        return self._share[np.searchsorted(self._sorted, values, "right")]

    def beaten_by(self, values: Floats, tied_within: float = 0.0) -> Floats:
        """Ties count half."""
        return (self.below(values - tied_within) + self.up_to(values + tied_within)) / 2


def _is_empty(scores: Floats, weights: Floats | None = None) -> bool:
    return not len(scores) or (weights is not None and not weights.any())


def auc(present: Floats, others: Floats, weights: Floats | None = None) -> float:
    """The chance that a presence outscores one of the other sites."""
    if _is_empty(present) or _is_empty(others, weights):
        return math.nan
    return float(Shares(others, weights).beaten_by(present, ROUNDING).mean())


def auc_standard_error(present: Floats, absent: Floats) -> float:
    """The estimate of DeLong, DeLong & Clarke-Pearson (1988)."""
    if min(len(present), len(absent)) < 2:
        return math.nan
    placements = Shares(absent).beaten_by(present, ROUNDING), Shares(present).beaten_by(absent, ROUNDING)
    return math.sqrt(sum(each.var(ddof=1) / len(each) for each in placements))


def gain(present: Floats, others: Floats, weights: Floats) -> float:
    """From exponents: how much likelier the presences are than under the weights alone, in nats per presence."""
    if _is_empty(present) or _is_empty(others, weights):
        return math.nan
    return float(present.mean() - log_weighted_sum(others, weights / weights.sum()))


def boyce(present: Floats, available: Floats, weights: Floats | None = None) -> float:
    """The continuous Boyce index (Hirzel et al. 2006) of predictions on a bounded scale.

    It is Spearman's correlation between suitability and the ratio of found to expected presences, in moving windows.
    A run of windows with the same ratio counts once.
    """
    if _is_empty(present) or _is_empty(available, weights):
        return math.nan
    low, high = min(present.min(), available.min()), max(present.max(), available.max())
    width = (high - low) * _BOYCE_WIDTH
    starts, ends = np.linspace(low, high - width, _BOYCE_WINDOWS), np.linspace(low + width, high, _BOYCE_WINDOWS)
    found, expected = (each.up_to(ends) - each.below(starts) for each in (Shares(present), Shares(available, weights)))
    ratios = (found[expected > 0] / expected[expected > 0]).round(9)
    ratios = ratios[np.diff(ratios, prepend=np.nan) != 0]
    if len(ratios) < 3:
        return math.nan
    return float(np.corrcoef(Shares(ratios).beaten_by(ratios), np.arange(len(ratios)))[0, 1])


def roc_curve(present: Floats, others: Floats, weights: Floats | None, shares: Floats) -> Floats:
    """The share of presences found when the best `shares` of the other sites are taken."""
    cuts = np.unique(np.concatenate([present, others]))[::-1]
    taken, found = 1 - Shares(others, weights).below(cuts), 1 - Shares(present).below(cuts)
    return np.interp(shares, np.append(0, taken), np.append(0, found))


def correlations(values: Values, names: Sequence[str]) -> Floats:
    """Pearson's r between each pair of the named variables; 0 beside one that is constant."""
    if not names:
        return np.empty((0, 0))
    centred = np.array(
        [values[name] - values[name].mean() if np.ptp(values[name]) else 0 * values[name] for name in names]
    )
    lengths = np.linalg.norm(centred, axis=1, keepdims=True)
    centred /= np.where(lengths > 0, lengths, 1)
    matrix = (centred @ centred.T).clip(-1, 1)
    np.fill_diagonal(matrix, 1)
    return matrix


def variance_inflations(correlation_matrix: Floats) -> Floats:
    """1 / (1 - R²) of each variable's linear regression on the others, which is the diagonal of the inverse."""
    variances, axes = np.linalg.eigh(correlation_matrix)
    inflations = axes**2 @ (1 / np.maximum(variances, np.finfo(float).eps))
    return np.where(inflations > _INFINITE_INFLATION, np.inf, inflations)


class TTest(NamedTuple):
    difference: float
    t: float
    p: float


def paired_t_test(differences: Floats, test_to_train: float = 0.0) -> TTest:
    """The mean difference, t and two-sided p.

    When the differences come from overlapping training sets, `test_to_train` (n_test/n_train) widens the variance:
    the corrected resampled t-test of Nadeau & Bengio (2003).
    """
    from scipy.special import stdtr

    count = len(differences)
    mean = float(differences.mean()) if count else math.nan
    variance = float(differences.var(ddof=1)) if count > 1 else math.nan
    if variance <= 1e-28:
        # Equal results are no evidence of a difference, and a constant difference has no spread to judge it by.
        t = 0.0 if abs(mean) < 1e-14 else math.nan
    else:
        t = mean / math.sqrt((1 / count + test_to_train) * variance) if count else math.nan
    return TTest(mean, t, float(2 * stdtr(count - 1, -abs(t))))


def standard_errors(by_fold: Floats) -> Floats:
    """Of the mean of each column."""
    return by_fold.std(axis=0, ddof=1) / len(by_fold) ** 0.5


def beats_flat_model(gains: Floats) -> bool:
    """From the held-out gains of the best of several models, which luck alone often puts one standard error above 0."""
    return bool(gains.mean() > 2 * standard_errors(gains))


def shortfalls(gains: Floats) -> tuple[Floats, Floats]:
    """How far each column of `gains` (a row per fold) falls short of the best, and the standard error of that.

    The differences are paired by fold, since folds differ far more than models do.
    """
    paired = gains[:, [gains.mean(axis=0).argmax()]] - gains
    return paired.mean(axis=0), standard_errors(paired)


def simplest_good_enough(gains: Floats, complexity: Sequence[float] | Floats) -> int:
    """The least complex column whose shortfall is at most its standard error."""
    means, (short, errors) = gains.mean(axis=0), shortfalls(gains)
    good = np.flatnonzero(short <= errors + 1e-9)
    return int(min(good.tolist(), key=lambda column: (complexity[column], -round(means[column], 9))))
