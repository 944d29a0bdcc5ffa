"""Fitting a presence-absence survey on top of the records' model. docs/surveys.md gives the method."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from maxent_sdm.arrays import Floats, Mask
from maxent_sdm.data.sites import TrainingData, Variable
from maxent_sdm.errors import InputError
from maxent_sdm.fitting.fitter import Fit, Wrapper
from maxent_sdm.fitting.maxent import mid_ranks, renormalised
from maxent_sdm.model.exponent import Exponent
from maxent_sdm.model.model import FitSummary, Member, Model
from maxent_sdm.model.scales import Calibration, log_weighted_sum
from maxent_sdm.model.survey import Effect, Reach, SurveyTerm
from maxent_sdm.solver.bernoulli import solve_bernoulli
from maxent_sdm.survey.design import site_worth, surveyed_conditions

INTERCEPT_PRECISION = 0.3
SLOPE_MEAN, SLOPE_PRECISION = 0.7, 10.0  # a model of records is usually somewhat too sure of itself
EFFECT_PRECISIONS = (2.0, 8.0, 32.0)
_NEGLIGIBLE = 7.0  # a log evidence this far below the best earns under a thousandth of its weight

_KNOTS = 21
_HARMONICS = np.arange(1, 4)


@dataclass(frozen=True)
class Surveyed(Wrapper):
    """Fits the survey, if the species has one, after the inner fitter has fitted the records."""

    def fit(self, data: TrainingData) -> Fit:
        fit = self.inner.fit(data) if len(data.presences) else Fit(_flat_model(data), data, self.inner)
        if data.survey is None or not len(data.survey):
            return fit
        return replace(
            fit,
            model=fit.model.changed_by(lambda model: with_survey(model, data)),
            fixed=replace(self, inner=fit.fixed),
        )


def _flat_model(data: TrainingData) -> Model:
    calibration = Calibration.over(np.zeros(len(data.background)), data.background.weights)
    summary = FitSummary(
        presences=0,
        background=len(data.background),
        bias="none",
        features="survey",
        regularization=1.0,
        gain=0.0,
        unregularized_gain=0.0,
        iterations=0,
        violation=0.0,
        converged=True,
    )
    return Model("", data.variables, (Member(Exponent((), {}), calibration),), calibration, summary)


def with_survey(model: Model, data: TrainingData) -> Model:
    """The model of the records with the survey's term, normalised again on the background."""
    return renormalised(model.followed_by(fit_survey(model, data)), data)


def fit_survey(records: Model, data: TrainingData) -> SurveyTerm:
    """Regress the survey's outcomes on the exponent of the `records` and on their model's variables."""
    survey = data.survey
    assert survey is not None and survey.present is not None
    exponent, worth = records.exponent(survey.located), site_worth(survey, data.geometry)
    level = log_weighted_sum(exponent, worth / worth.sum())
    prevalence_link = math.log(-math.log1p(-smoothed_prevalence(survey.present, worth)))
    bases = [_Basis.of(variable, survey.values[variable.name]) for variable in records.variables]
    bases = [basis for basis in bases if len(basis.knots) > 1]
    size = len(records.variables) ** -0.5  # so that the effects together are as large, however many variables there are
    rows = np.vstack([np.ones(len(survey)), exponent - level, *(basis.at_sites for basis in bases)])
    centres = rows[2:] @ worth / worth.sum()
    rows[2:] -= centres[:, None]
    rows[2:] *= size
    fitted = _averaged_weights(rows.T, survey.present, worth, prevalence_link)
    slope, weights = float(fitted[1]), size * fitted[2:]
    intercept = float(fitted[0] - slope * level - weights @ centres)
    reach = None
    if records.term_count and (conditions := surveyed_conditions(survey, records.variables)):
        reach = Reach(conditions, prevalence_link - SLOPE_MEAN * level, SLOPE_MEAN, float((fitted @ rows).max()))
    return SurveyTerm(intercept, slope, _effects(bases, weights), records.calibration, reach)


def smoothed_prevalence(present: Mask, worth: Floats) -> float:
    """The share of sites with the species, by Jeffreys' rule, which never gives 0 or 1."""
    return float((worth @ present + 0.5) / (worth.sum() + 1))


def _averaged_weights(features: Floats, present: Mask, worth: Floats, intercept: float) -> Floats:
    """Over the effects' precisions, by their evidence. So a small survey calibrates, and a large one corrects."""
    count = features.shape[1] - 2
    means = np.array([intercept, SLOPE_MEAN, *[0.0] * count])
    modes, evidence = [means], []
    for precision in EFFECT_PRECISIONS:
        precisions = np.array([INTERCEPT_PRECISION, SLOPE_PRECISION, *[precision] * count])
        posterior = solve_bernoulli(features, present, means, precisions, start=modes[-1], worth=worth)
        if not posterior.converged:
            raise InputError("The survey cannot be fitted to the model of the records. Raise --regularization.")
        modes.append(posterior.mode)
        evidence.append(posterior.log_evidence)
        if evidence[-1] < max(evidence) - _NEGLIGIBLE:
            break  # a stronger prior would fit still worse, and a large survey is slow to fit
    return np.average(modes[1:], axis=0, weights=np.exp(np.array(evidence) - max(evidence)))


@dataclass(frozen=True, eq=False)
class _Basis:
    """The features of one variable: an indicator for each class, or cosines of its rank among the survey's sites.

    Ranks keep a variable's long tail from deciding the fit, and each faster cosine is smaller, as in a random walk.
    """

    variable: Variable
    knots: Floats
    at_knots: Floats
    """A row per feature."""
    at_sites: Floats

    @classmethod
    def of(cls, variable: Variable, x: Floats) -> "_Basis":
        ordered = np.sort(x)
        if variable.categorical:
            classes = ordered[np.diff(ordered, prepend=-np.inf) > 0]
            return cls(variable, classes, np.eye(len(classes)), (classes[:, None] == x).astype(float))
        knots = np.unique(ordered[np.linspace(0, len(x) - 1, _KNOTS).round().astype(int)])
        cosines = np.cos(np.pi * np.outer(_HARMONICS, mid_ranks(ordered, knots))) * (math.sqrt(2) / _HARMONICS[:, None])
        return cls(variable, knots, cosines, np.array([np.interp(x, knots, cosine) for cosine in cosines]))


def _effects(bases: Sequence[_Basis], weights: Floats) -> tuple[Effect, ...]:
    by_variable = np.split(weights, np.cumsum([len(basis.at_knots) for basis in bases], dtype=int))
    return tuple(
        Effect(basis.variable.name, basis.variable.categorical, basis.knots, own @ basis.at_knots)
        for basis, own in zip(bases, by_variable, strict=False)  # the last part is empty
    )
