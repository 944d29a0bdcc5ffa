"""Scores of predicted probabilities against presences and absences. One that is undefined is NaN."""

import math

import numpy as np
from msgspec import Struct

from maxent_sdm.arrays import Floats, Mask, Row
from maxent_sdm.solver.bernoulli import logistic_loss, solve_bernoulli

_LEAST = 1e-15  # so that one sure mistake has a finite cost
_NO_PRIOR = 1e-10
_MOST_BINS, _FEWEST_IN_BIN = 10, 15


class SurveyFold(Struct, frozen=True):
    """The scores at the survey sites that one fold held out."""

    signature: str
    """Equal for folds with the same places and outcomes."""
    sites: int
    presences: int
    auc: float = math.nan
    log_loss: float = math.nan

    @property
    def pairs(self) -> int:
        return self.presences * (self.sites - self.presences)


def bernoulli_log_loss(predicted: Floats, present: Mask) -> float:
    """The mean of −ln of the probability given to what was found."""
    if not len(present):
        return math.nan
    return float(log_losses(predicted, present).mean())


def log_losses(predicted: Floats, present: Mask) -> Floats:
    return -np.log(np.where(present, predicted, 1 - predicted).clip(_LEAST))


def calibration_slope(predicted: Floats, present: Mask) -> float:
    """Of a logistic regression of the outcomes on the predicted log odds (Cox 1958). Under 1 is overconfident.

    It is undefined when the predictions separate the presences from the absences.
    """
    predicted = predicted.clip(_LEAST, 1 - _LEAST)
    log_odds = np.log(predicted) - np.log1p(-predicted)
    found, missed = log_odds[present], log_odds[~present]
    if not (len(found) and len(missed) and found.min() < missed.max() and missed.min() < found.max()):
        return math.nan
    features = np.column_stack([np.ones(len(present)), (log_odds - log_odds.mean()) / log_odds.std()])
    fitted = solve_bernoulli(features, present, np.zeros(2), np.full(2, _NO_PRIOR), loss=logistic_loss)
    return float(fitted.mode[1] / log_odds.std()) if fitted.converged else math.nan


def reliability(predicted: Floats, present: Mask) -> list[Row]:
    """The mean prediction and the share of presences in groups of about equal size. Equal predictions stay together."""
    count = min(max(len(present) // _FEWEST_IN_BIN, 1), _MOST_BINS)
    groups = np.searchsorted(np.quantile(predicted, np.arange(1, count) / count), predicted)
    return [
        {
            "sites": int(members.sum()),
            "presences": int(present[members].sum()),
            "predicted": float(predicted[members].mean()),
            "observed": float(present[members].mean()),
        }
        for members in (groups == group for group in np.unique(groups))
    ]
