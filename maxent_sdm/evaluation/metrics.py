"""Scores of predictions at presences against other sites. A score that is undefined is NaN."""

import math
from typing import NamedTuple

import numpy as np

from maxent_sdm.arrays import Floats, Integers
from maxent_sdm.model.scales import log_weighted_sum

ROUNDING = 1e-11
"""Exponents this close are tied. Equal sites can differ in their last digits, depending on their place in a table."""
_BOYCE_WINDOWS = 101
_BOYCE_WIDTH = 0.1
_NOTABLE_CHANGE = 0.1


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


def auc_standard_error(present: Floats, absent: Floats, places: Integers | None = None) -> float:
    """The estimate of DeLong, DeLong & Clarke-Pearson (1988), by place as in Obuchowski (1997).

    `places` numbers those of the presences and then of the absences. Repeat visits to one add little certainty.
    """
    if places is None:
        places = np.arange(len(present) + len(absent))
    distinct, place = np.unique(places, return_inverse=True)
    found_at, missed_at = place[: len(present)], place[len(present) :]
    counts = [len(np.unique(found_at)), len(np.unique(missed_at)), len(distinct)]
    if min(counts) < 2:
        return math.nan
    wins, losses = Shares(absent).beaten_by(present, ROUNDING), 1 - Shares(present).beaten_by(absent, ROUNDING)
    of_presences = np.bincount(found_at, wins - wins.mean(), len(distinct)) / len(present)
    of_absences = np.bincount(missed_at, losses - losses.mean(), len(distinct)) / len(absent)
    sums = (of_presences @ of_presences, of_absences @ of_absences, 2 * of_presences @ of_absences)
    return math.sqrt(max(sum(total * count / (count - 1) for total, count in zip(sums, counts, strict=True)), 0))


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


class Change(NamedTuple):
    """The shares of the sites where a prediction rose or fell by over `step`, and the rank correlation, if any."""

    step: float
    rose: float
    fell: float
    correlation: float | None


def change_between(before: Floats, after: Floats, weights: Floats) -> Change:
    """Of two predictions at the same sites, on a scale from 0 to 1."""
    ranks = np.array([Shares(each).beaten_by(each) for each in (before, after)])
    return Change(
        step=_NOTABLE_CHANGE,
        rose=float(np.average(after - before > _NOTABLE_CHANGE, weights=weights)),
        fell=float(np.average(before - after > _NOTABLE_CHANGE, weights=weights)),
        correlation=float(np.corrcoef(ranks)[0, 1]) if np.ptp(before) and np.ptp(after) else None,
    )
