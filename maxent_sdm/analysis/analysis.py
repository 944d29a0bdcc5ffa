"""Everything that a run computes for one species, and the chain of fitters that it uses."""

import logging
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import msgspec
import numpy as np

from maxent_sdm.analysis import summaries
from maxent_sdm.analysis.diagnostics import diagnose
from maxent_sdm.analysis.result import NullModels, Result
from maxent_sdm.analysis.shared import NOTHING_SHARED, Shared
from maxent_sdm.data.hashing import generator, seed_for
from maxent_sdm.data.names import name_key
from maxent_sdm.data.sites import TrainingData
from maxent_sdm.errors import InputError
from maxent_sdm.evaluation.cross_validation import cross_validate
from maxent_sdm.evaluation.effects import jackknife_gains, permutation_importance, response_curves
from maxent_sdm.evaluation.folds import FoldOptions, bootstrap
from maxent_sdm.evaluation.nulls import null_test
from maxent_sdm.evaluation.scoring import describe
from maxent_sdm.evaluation.selection import Selected, SelectionOptions
from maxent_sdm.evaluation.tuning import Tuned, TuningOptions
from maxent_sdm.fitting.borrowing import Borrowing, Lender
from maxent_sdm.fitting.fitter import Fit, Fitter, Recipe
from maxent_sdm.fitting.maxent import Maxent
from maxent_sdm.model.model import Model
from maxent_sdm.notices import collected, warn
from maxent_sdm.progress import Spread
from maxent_sdm.settings.choices import parse_features
from maxent_sdm.settings.settings import Settings
from maxent_sdm.survey.design import resampled
from maxent_sdm.survey.fitter import Surveyed
from maxent_sdm.survey.validation import validate_survey


@dataclass(frozen=True, kw_only=True)
class AnalysisOptions:
    """How a species is fitted, and what else is computed for it."""

    recipe: Recipe = field(default_factory=Recipe)
    ensemble: bool = False
    lenders: tuple[Lender, ...] | None = None  # None unless the species borrows
    geography: bool = False
    survey: bool = False
    tuning: TuningOptions | None = None
    selection: SelectionOptions | None = None
    folds: FoldOptions = field(default_factory=FoldOptions)

    null_models: int = 0
    jackknife: bool = False
    replicates: int = 0
    report: bool = False
    """Compute what only the report shows: importance and response curves."""
    effort_given: bool = False
    has_target_group: bool = False
    seed: int = 0

    @classmethod
    def from_settings(cls, settings: Settings) -> "AnalysisOptions":
        return cls(
            recipe=Recipe.from_settings(settings),
            ensemble=settings.ensemble,
            geography=settings.geography,
            survey=settings.survey is not None,
            tuning=TuningOptions.from_settings(settings),
            selection=SelectionOptions.from_settings(settings),
            folds=FoldOptions.from_settings(settings),
            null_models=settings.null_models,
            jackknife=settings.jackknife,
            replicates=settings.replicates,
            report=settings.report,
            effort_given=settings.known_effort,
            has_target_group=settings.uses_target_group,
            seed=settings.seed,
        )

    def without_records(self) -> "AnalysisOptions":
        """What still applies when a survey is fitted alone."""
        folds = replace(self.folds, reference="uniform", buffer_km=None, estimate_effort=None)
        return AnalysisOptions(survey=True, folds=folds, replicates=self.replicates, report=self.report, seed=self.seed)

    def seed_of(self, species: str) -> int:
        return seed_for(self.seed, name_key(species))


def fitter_for(options: AnalysisOptions, seed: int) -> Fitter:
    """The chain of fitters, built from the innermost outward: variables are selected, then tuned, then fitted."""
    fitter: Fitter = Maxent(options.recipe) if options.lenders is None else Borrowing(options.recipe, options.lenders)
    if options.ensemble:
        from maxent_sdm.fitting.ensemble import Ensemble

        fitter = Ensemble(options.recipe, seed)
    if options.tuning is not None:
        fitter = Tuned(fitter, options.folds, options.tuning)
    if options.selection is not None:
        fitter = Selected(fitter, options.selection, options.folds, seed)
    if options.geography:
        from maxent_sdm.fitting.geography import Geographic

        fitter = Geographic(fitter, estimated_effort=options.has_target_group and not options.effort_given)
    return Surveyed(fitter) if options.survey else fitter


class Analysis(NamedTuple):
    model: Model
    result: Result
    """Not yet finished: it has no map and no concerns."""


def analyse(
    species: str, data: TrainingData, options: AnalysisOptions, shared: Shared = NOTHING_SHARED, spread: Spread = map
) -> Analysis:
    """Fit, validate and describe one species. What its steps have to tell goes into the result, and no further."""
    if data.survey_alone:
        options = options.without_records()
    elif species in shared.effort_in_folds:
        options = replace(options, folds=replace(options.folds, estimate_effort=shared.effort_in_folds[species]))
    with collected(silent=True) as notices:
        model, result = _analyse(species, data, options, shared, spread)
    told = sorted((notice for notice in notices if notice.level >= logging.INFO), key=lambda notice: -notice.level)
    return Analysis(model, msgspec.structs.replace(result, notices=told))


def _analyse(species: str, data: TrainingData, options: AnalysisOptions, shared: Shared, spread: Spread) -> Analysis:
    seed, reference = options.seed_of(species), options.folds.reference
    fitter, whole = fitter_for(options, seed), shared.applied_to(data)
    fit = fitter.fit(whole)
    replicates = tuple(spread(partial(_replicate, fit, seed), range(options.replicates))) if options.replicates else ()
    described = describe(replace(fit.model, replicates=replicates), whole, species, reference)
    model = described.model

    validation = on_survey = nulls = None
    if options.folds.method != "none":
        validation = None if data.survey_alone else cross_validate(data, fitter, options.folds, spread)
        on_survey = None if data.survey is None else validate_survey(data, fitter, options.folds, validation, spread)
    fold_models = [fold.model for fold in validation.scored] if validation else []
    if validation and fold_models and options.null_models:
        nulls = null_test(whole, validation, fitter, options.null_models, seed, spread)
    explains = options.report and len(data.found)
    selects = options.selection is not None
    result = Result(
        species=species,
        data=summaries.data_summary(data),
        steps=[summaries.step_of(choice, options.tuning) for choice in fit.choices],
        model=summaries.model_summary(model),
        borrowed_from=None if options.lenders is None else len(options.lenders),
        replicates=[summaries.model_summary(replicate) for replicate in model.replicates],
        diagnostics=diagnose(fit.model, fit.data, fit.fixed.recipe, effort_given=options.effort_given),
        train_auc=described.train_auc,
        train_log_loss=described.train_log_loss,
        thresholds=described.thresholds,
        validation=summaries.cross_validation(validation, selects=selects) if validation else None,
        nulls=NullModels(nulls.p, nulls.auc.tolist(), nulls.gain.tolist()) if nulls else None,
        survey=summaries.survey_test(on_survey) if on_survey else None,
        importance=permutation_importance(model, whole, reference, seed) if explains else [],
        responses=response_curves(model, whole, fold_models) if explains else [],
        jackknife=jackknife_gains(fit, validation, spread) if options.jackknife else [],
    )
    return Analysis(model, result)


def _replicate(fit: Fit, seed: int, number: int) -> Model:
    data, random = fit.data, generator(seed, "replicate", str(number))
    if not data.survey_alone:
        data = data.with_presences(bootstrap(data.presences, random))
    return fit.refit(data if data.survey is None else replace(data, survey=resampled(data.survey, random)))


def uncorrected_model(model: Model, data: TrainingData, options: AnalysisOptions) -> Model | None:
    """The fit again with the model's variables, features and penalty, so that only the bias correction differs."""
    if model.summary is None or model.summary.bias == "none" or data.survey_alone:
        return None
    recipe = replace(options.recipe, bias="none", regularization=model.summary.regularization)
    if not options.ensemble and options.lenders is None:
        recipe = replace(recipe, features=parse_features(model.summary.features))
    fitter = fitter_for(replace(options, recipe=recipe, tuning=None, selection=None), options.seed_of(model.species))
    try:
        with collected(silent=True):
            return fitter.fit(data.using(model.names)).model
    except (InputError, np.linalg.LinAlgError) as error:
        warn(f"The report of {model.species} cannot show the uncorrected model: {error}", "no-uncorrected-model")
        return None
