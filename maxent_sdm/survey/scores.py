"""Scores against an independent survey."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from maxent_sdm.arrays import Floats, Integers
from maxent_sdm.evaluation import metrics
from maxent_sdm.model.model import Model
from maxent_sdm.survey.probability import bernoulli_log_loss, calibration_slope

ROC_SHARES = np.linspace(0, 1, 201)
_CLASSES = 10


class SurveyScores(NamedTuple):
    """The columns of `sdm evaluate`. A score that the sites leave undefined is NaN."""

    presences: int
    absences: int
    auc: float
    auc_se: float
    log_loss: float
    uniform_log_loss: float
    test_gain: float
    boyce: float
    tss: float
    brier: float
    site_gain: float
    sensitivity: float
    specificity: float
    bernoulli_log_loss: float | None = None
    """With all that follow, None for a model that gives no probability."""
    calibration_slope: float | None = None
    predicted_prevalence: float | None = None
    observed_prevalence: float | None = None

    def columns(self) -> dict[str, float]:
        return {name: score for name, score in self._asdict().items() if score is not None}


@dataclass(frozen=True, eq=False)
class SurveyResult:
    model: Model
    present: Floats
    """The model's exponent at the presences."""
    absent: Floats
    scores: SurveyScores
    absences_are_background: bool = False
    places: Integers | None = None
    """Of the presences and then the absences: a number that is equal for the visits to one place."""

    def roc(self) -> Floats:
        """The share of the presences in range, at each of the `ROC_SHARES` of the absences."""
        return metrics.roc_curve(self.present, self.absent, None, ROC_SHARES)

    def calibration(self) -> tuple[Floats, Floats, Floats]:
        scale = scored_scale(self.model)
        return calibration(self.model.to_scale(self.present, scale), self.model.to_scale(self.absent, scale))


def calibration(present: Floats, absent: Floats) -> tuple[Floats, Floats, Floats]:
    """For each tenth of the scale that has sites: their mean prediction, the presences and the absences."""
    both = np.concatenate([present, absent])
    classes = (both * _CLASSES).astype(int).clip(max=_CLASSES - 1)
    sites, found = (np.bincount(each, minlength=_CLASSES) for each in (classes, classes[: len(present)]))
    filled = sites > 0
    means = np.bincount(classes, both, _CLASSES)[filled] / sites[filled]
    return means, found[filled].astype(float), (sites - found)[filled].astype(float)


class Richness(NamedTuple):
    """The number of species that one visit to a place finds, among those that were scored there. Errors are means."""

    sites: int
    expected: float
    observed: float
    error: float
    prevalence_error: float
    """Of expecting each species at its prevalence in this same survey."""
    correlation: float


def richness(results: Sequence[SurveyResult]) -> Richness | None:
    """At the places where two or more species with a probability were scored. None if there are none."""
    places, parts = [], []
    for result in results:
        if result.scores.observed_prevalence is not None and result.places is not None:
            predicted = result.model.to_scale(np.concatenate([result.present, result.absent]), "probability")
            found = np.arange(len(predicted)) < len(result.present)
            visited, place, visits = np.unique(result.places, return_inverse=True, return_counts=True)
            means = [np.bincount(place, column) / visits for column in (predicted, found)]
            places.append(visited)
            parts.append([*means, np.full(len(visited), means[1].mean())])
    if not places or not (scored := np.bincount(np.concatenate(places)) > 1).any():
        return None
    expected, observed, flat = (np.bincount(np.concatenate(places), column)[scored] for column in np.hstack(parts))
    error, flat_error = np.abs(expected - observed).mean(), np.abs(flat - observed).mean()
    correlation = np.corrcoef(expected, observed)[0, 1] if np.ptp(expected) and np.ptp(observed) else math.nan
    return Richness(len(expected), expected.mean(), observed.mean(), error, flat_error, correlation)


def scored_scale(model: Model) -> str:
    """The scale that is set beside the share of sites with the species."""
    return "cloglog" if model.survey is None else "probability"


def survey_scores(
    model: Model,
    present: Floats,
    absent: Floats,
    places: Integers | None = None,
    *,
    absences_are_background: bool = False,
) -> SurveyScores:
    """Score a model from its exponent at the surveyed sites. `places` is as for `metrics.auc_standard_error`."""
    calibration, both = model.calibration, bool(len(present) and len(absent))
    log_loss = -float(calibration.log_raw(present).mean()) if len(present) else math.nan
    uniform_log_loss = math.log(calibration.points)
    at_presences, at_absences = (calibration.to_scale(each, "cloglog") for each in (present, absent))
    available = at_absences if absences_are_background else np.concatenate([at_presences, at_absences])
    threshold = model.thresholds.get("max-sss")
    found = np.arange(len(present) + len(absent)) < len(present)
    predicted = model.to_scale(np.concatenate([present, absent]), scored_scale(model))
    if absences_are_background:  # these scores need real absences
        found, predicted = found[:0], predicted[:0]
    sensitivity, specificity = _share_in_range(present, threshold), 1 - _share_in_range(absent, threshold)
    has_prevalence = model.survey and len(found)
    return SurveyScores(
        presences=len(present),
        absences=len(absent),
        auc=metrics.auc(present, absent),
        auc_se=metrics.auc_standard_error(present, absent, places),
        log_loss=log_loss,
        uniform_log_loss=uniform_log_loss,
        test_gain=uniform_log_loss - log_loss,
        boyce=metrics.boyce(at_presences, available) if both else math.nan,
        tss=sensitivity + specificity - 1,
        brier=float(np.mean((predicted - found) ** 2)) if len(found) else math.nan,
        site_gain=site_gain(present, absent) if both and not absences_are_background else math.nan,
        sensitivity=sensitivity,
        specificity=specificity,
        bernoulli_log_loss=bernoulli_log_loss(predicted, found) if model.survey else None,
        calibration_slope=calibration_slope(predicted, found) if model.survey else None,
        predicted_prevalence=float(predicted.mean()) if has_prevalence else None,
        observed_prevalence=float(found.mean()) if has_prevalence else None,
    )


def site_gain(present: Floats, absent: Floats) -> float:
    """The gain among the surveyed sites alone, so that predicting where the surveyors went earns nothing."""
    surveyed = np.concatenate([present, absent])
    return metrics.gain(present, surveyed, np.ones(len(surveyed)))


def _share_in_range(exponent: Floats, threshold: float | None) -> float:
    return float(np.mean(exponent >= threshold)) if len(exponent) and threshold is not None else math.nan
