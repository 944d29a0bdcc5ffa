"""The parts of a `Result`, from the models, folds and data that a fit has in memory."""

import math

import msgspec
import numpy as np

from maxent_sdm.analysis.diagnostics import diagnose
from maxent_sdm.analysis.result import (
    CalibrationGroup,
    Candidate,
    CrossValidation,
    DataSummary,
    FoldMembers,
    FoldResult,
    MemberSummary,
    ModelSummary,
    Result,
    Score,
    SelectionStep,
    Step,
    SurveyTest,
    TuningStep,
)
from maxent_sdm.data.sites import TrainingData
from maxent_sdm.evaluation.cross_validation import FailedFold, ScoredFold, Scores, Validation
from maxent_sdm.evaluation.folds import Folds
from maxent_sdm.evaluation.selection import Selection
from maxent_sdm.evaluation.tuning import Tuning, TuningOptions
from maxent_sdm.fitting.fitter import Recipe
from maxent_sdm.model.model import Member, Model
from maxent_sdm.settings.choices import FEATURE_CLASSES
from maxent_sdm.survey.design import unsurveyed_share
from maxent_sdm.survey.validation import SurveyValidation


def bare_result(model: Model, data: TrainingData, recipe: Recipe) -> Result:
    """The result of one fit that nothing else is computed for, which is enough to judge the fit itself."""
    diagnostics = diagnose(model, data, recipe)
    return Result(species=model.species, data=data_summary(data), model=model_summary(model), diagnostics=diagnostics)


def data_summary(data: TrainingData) -> DataSummary:
    found = None if data.survey is None else data.survey.present
    return DataSummary(
        records=len(data.found),
        variables=data.variables,
        background=len(data.background),
        area_weighted=data.background.area is not None,
        has_coordinates=data.background.has_coordinates,
        target_group=len(data.target_group or ()),
        survey_sites=None if found is None else len(found),
        survey_presences=None if found is None else int(found.sum()),
        survey_alone=data.survey_alone,
        unsurveyed_share=unsurveyed_share(data),
    )


def model_summary(model: Model) -> ModelSummary:
    assert model.summary is not None
    return ModelSummary(
        fit=model.summary,
        terms=model.term_count,
        names=model.names,
        used=tuple(sorted(model.used)),
        members=tuple(map(_member_summary, model.members)),
        geography_weight=None if model.geography is None else model.geography.weight,
    )


def _member_summary(member: Member) -> MemberSummary:
    kinds = {term.kind.removeprefix("reverse_") for term in member.exponent.terms}
    features = [name for name in FEATURE_CLASSES if name in kinds]
    if member.exponent.waves:
        features.append(member.exponent.waves.shape)
    return MemberSummary(tuple(features), member.share)


def step_of(choice: object, options: TuningOptions | None) -> Step:
    """What is stored of an entry of `Fit.choices`."""
    if isinstance(choice, Selection):
        return SelectionStep(choice.verdicts)
    if isinstance(choice, Tuning) and options is not None:
        candidates, by = msgspec.convert(choice.table(), list[Candidate]), options.by
        if by == "aicc" and all(math.isnan(candidate.aicc) for candidate in candidates):
            by = "gain"
        return TuningStep(candidates=candidates, by=by, beats_flat_model=bool(choice.beats_flat_model))
    assert isinstance(choice, Step)
    return choice


def cross_validation(validation: Validation, *, selects: bool) -> CrossValidation:
    folds = validation.folds
    scores = dict(zip(Scores._fields, map(Score, validation.mean, validation.sd), strict=True))
    scored = [fold if isinstance(fold, ScoredFold) else None for fold in validation.results]
    loo_success, loo_p = validation.leave_one_out or (None, None)
    return CrossValidation(
        reference=folds.options.reference,
        scored_folds=len(validation.scored),
        auc=scores["auc"],
        gain=scores["gain"],
        log_loss=scores["log_loss"],
        boyce=scores["boyce"],
        omission=scores["omission"],
        loo_success=loo_success,
        loo_p=loo_p,
        block_km=folds.block_km,
        folds=[_fold_result(folds, fold, selects) for fold in validation.results],
        members=_fold_members(folds),
        rocs=[fold.roc.round(4).tolist() if fold else None for fold in scored],
        signatures=[fold.signature if fold else None for fold in scored],
    )


def _fold_result(folds: Folds, fold: ScoredFold | FailedFold, selects: bool) -> FoldResult:
    name, held_out = folds.names[fold.number], int(np.count_nonzero(folds.numbers["presences"] == fold.number))
    fitted = len(folds.data.presences) - held_out
    if isinstance(fold, FailedFold) or (fit := fold.model.summary) is None:
        return FoldResult(fold=name, status="failed", train_presences=fitted, test_presences=held_out)
    return FoldResult(
        fold=name,
        status="scored",
        train_presences=fitted,
        test_presences=held_out,
        reference=folds.options.reference,
        reference_sites=fold.reference_sites,
        **fold.scores._asdict(),
        train_auc=fold.train_auc,
        features=fit.features,
        regularization=fit.regularization,
        terms=fold.model.term_count,
        converged=fit.converged,
        variables=fold.model.names if selects else None,
    )


def _fold_members(folds: Folds) -> FoldMembers:
    presences = folds.data.presences
    rows = np.arange(1, len(presences) + 1) if presences.row is None else presences.row
    order = np.argsort(rows)
    names = [folds.names[number] for number in folds.numbers["presences"][order].tolist()]
    return FoldMembers(rows[order].tolist(), presences.x[order].tolist(), presences.y[order].tolist(), names)


def survey_test(validation: SurveyValidation) -> SurveyTest:
    calibration = msgspec.convert(validation.calibration, list[CalibrationGroup])
    scores = validation.scores._asdict()
    return SurveyTest(**scores, gain_error=validation.gain_error, calibration=calibration, by_fold=validation.by_fold)
