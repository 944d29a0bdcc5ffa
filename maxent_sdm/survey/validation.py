"""Held-out scores on the survey of a fit, beside those of its prevalence alone and of the records alone."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from maxent_sdm.arrays import Floats, Integers, Mask, Row
from maxent_sdm.data.hashing import Hashes, scramble
from maxent_sdm.data.sites import Sites, TrainingData
from maxent_sdm.errors import InputError
from maxent_sdm.evaluation import metrics
from maxent_sdm.evaluation.cross_validation import Validation
from maxent_sdm.evaluation.folds import FoldOptions, Folds, partition_for
from maxent_sdm.fitting.fitter import Fitter
from maxent_sdm.model.model import Model
from maxent_sdm.model.scales import probability
from maxent_sdm.notices import collected, counted, note, warn
from maxent_sdm.progress import Spread
from maxent_sdm.survey.design import visit_shares
from maxent_sdm.survey.fitter import smoothed_prevalence
from maxent_sdm.survey.probability import SurveyFold, bernoulli_log_loss, calibration_slope, log_losses, reliability

FEWEST_SITES = 15


class HeldOutScores(NamedTuple):
    """Each is a column of summary.csv, after `cv_`."""

    survey_auc: float
    survey_log_loss: float
    prevalence_log_loss: float
    records_auc: float
    records_log_loss: float
    """Of the records' cloglog output, taken as a probability."""
    calibration_slope: float


class _HeldOut(NamedTuple):
    """For each survey site, what the fold that held it out predicted."""

    fold: Integers
    place: Hashes
    present: Mask
    exponent: Floats
    prevalence: Floats
    records_exponent: Floats
    records_cloglog: Floats


@dataclass(frozen=True, eq=False)
class SurveyValidation:
    scores: HeldOutScores
    calibration: list[Row]
    """The rows of survey_calibration.csv."""
    gain_error: float
    """The standard error of `gain`, paired by place."""
    by_fold: list[SurveyFold]

    @property
    def gain(self) -> float:
        """How far the model's log loss is below that of the prevalence."""
        return self.scores.prevalence_log_loss - self.scores.survey_log_loss


def validate_survey(
    data: TrainingData, fitter: Fitter, options: FoldOptions, validation: Validation | None, spread: Spread = map
) -> SurveyValidation | None:
    """Score the survey in the folds of the records' `validation`, or if those do not divide it, in folds of its own.

    Either way a block's records and survey sites are held out together. None, with a notice, if it cannot be done.
    """
    assert data.survey is not None
    if round(visit_shares(data.survey).sum()) < FEWEST_SITES:
        note(f"The survey was not validated: that needs {FEWEST_SITES} sites.", "survey-not-validated")
        return None
    if validation is not None and _divides_survey(validation.folds):
        folds, models = validation.folds, {each.number: each.model for each in validation.scored}
    else:
        folds = _survey_folds(data, data.survey, options)
        fitted = spread(partial(_fold_model, folds, fitter), range(len(folds)))
        models = {number: model for number, model in enumerate(fitted) if model is not None}
    held_out = _predict(data.survey, folds.numbers["survey"], models)
    if held_out is None:
        warn(
            "The survey was not validated: no fold leaves some of its sites to fit and others to test. Lower "
            "--block-size, or use --cv random.",
            "survey-not-validated",
        )
        return None
    if missed := len(data.survey) - len(held_out.fold):
        note(f"The survey's held-out scores leave out {counted(missed, 'site')} that no fold tested.", "untested-sites")
    predicted, present = probability(held_out.exponent), held_out.present
    gains = log_losses(held_out.prevalence, present) - log_losses(predicted, present)
    scores, error = _scores(held_out, has_records=not data.survey_alone), _error_by_place(gains, held_out.place)
    return SurveyValidation(scores, reliability(predicted, present), error, _by_fold(held_out.exponent, held_out))


def _error_by_place(gains: Floats, places: Hashes) -> float:
    """The standard error of their mean, to which repeat visits add little certainty."""
    sums = np.bincount(np.unique(places, return_inverse=True)[1], gains - gains.mean())
    return math.sqrt(sums @ sums * len(sums) / max(len(sums) - 1, 1)) / len(gains)


def _divides_survey(folds: Folds) -> bool:
    """Whether every fold leaves at least a third of the sites to fit, and most sites are in some fold."""
    numbers = folds.numbers["survey"]
    counts = np.bincount(numbers[numbers >= 0], minlength=1)
    return bool(counts.max() <= 2 / 3 * len(numbers) and counts.sum() > len(numbers) / 2)


def _survey_folds(data: TrainingData, survey: Sites, options: FoldOptions) -> Folds:
    dealt = survey.take(survey.fold >= 0) if survey.fold is not None and (survey.fold >= 0).any() else survey
    return Folds.of(data, options, partition_for(data.with_presences(dealt), options))


def _fold_model(folds: Folds, fitter: Fitter, number: int) -> Model | None:
    with collected(silent=True):
        try:
            return fitter.fit(folds.fold(number).train).model
        except (InputError, np.linalg.LinAlgError):
            return None


def _predict(survey: Sites, numbers: Integers, models: Mapping[int, Model]) -> _HeldOut | None:
    assert survey.present is not None
    parts, shares = [], visit_shares(survey)
    for number, model in models.items():
        tested = numbers == number
        if model.survey is None or not tested.any():
            continue
        values, records, count = survey.take(tested).located, model.without_survey(), np.count_nonzero(tested)
        exponent = records.exponent(values)
        parts.append(
            _HeldOut(
                fold=numbers[tested],
                place=survey.places[tested],
                present=survey.present[tested],
                exponent=model.survey(exponent, values),
                prevalence=np.full(count, smoothed_prevalence(survey.present[~tested], shares[~tested])),
                records_exponent=exponent,
                records_cloglog=records.to_scale(exponent, "cloglog"),
            )
        )
    return _HeldOut(*map(np.concatenate, zip(*parts, strict=True))) if parts else None


def _scores(held_out: _HeldOut, has_records: bool) -> HeldOutScores:
    present, predicted = held_out.present, probability(held_out.exponent)
    return HeldOutScores(
        survey_auc=_auc_within_folds(held_out.exponent, held_out),
        survey_log_loss=bernoulli_log_loss(predicted, present),
        prevalence_log_loss=bernoulli_log_loss(held_out.prevalence, present),
        records_auc=_auc_within_folds(held_out.records_exponent, held_out) if has_records else math.nan,
        records_log_loss=bernoulli_log_loss(held_out.records_cloglog, present) if has_records else math.nan,
        calibration_slope=calibration_slope(predicted, present),
    )


def _auc_within_folds(score: Floats, held_out: _HeldOut) -> float:
    """Pairs from different folds would bias it down: a fold with many presences was fitted on few."""
    folds = [fold for fold in _by_fold(score, held_out) if fold.pairs]
    return sum(fold.auc * fold.pairs for fold in folds) / sum(fold.pairs for fold in folds) if folds else math.nan


def _by_fold(exponent: Floats, held_out: _HeldOut) -> list[SurveyFold]:
    folds = []
    for tested in (held_out.fold == number for number in np.unique(held_out.fold)):
        own, present = exponent[tested], held_out.present[tested]
        auc, log_loss = metrics.auc(own[present], own[~present]), bernoulli_log_loss(probability(own), present)
        signature = f"{scramble(held_out.place[tested] ^ present).sum():x}"
        folds.append(SurveyFold(signature, len(own), int(present.sum()), auc, log_loss))
    return folds
