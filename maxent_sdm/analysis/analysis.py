"""Everything that a run computes for one species, and the chain of fitters that it uses."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from maxent_sdm.analysis.checks import Evidence
from maxent_sdm.analysis.concerns import warn_of_concerns
from maxent_sdm.analysis.result_rows import fit_tables, null_table, summary_row, validation_details
from maxent_sdm.arrays import Row
from maxent_sdm.data.hashing import generator, seed_for
from maxent_sdm.data.names import name_key
from maxent_sdm.data.sites import TrainingData
from maxent_sdm.errors import InputError
from maxent_sdm.evaluation.cross_validation import cross_validate
from maxent_sdm.evaluation.effects import jackknife_table, permutation_importance, response_curves
from maxent_sdm.evaluation.folds import FoldOptions, bootstrap
from maxent_sdm.evaluation.nulls import null_test
from maxent_sdm.evaluation.scoring import describe
from maxent_sdm.evaluation.selection import Selected, SelectionOptions
from maxent_sdm.evaluation.tuning import Tuned, TuningOptions
from maxent_sdm.fitting.fitter import Fit, Fitter, Recipe
from maxent_sdm.fitting.maxent import Maxent, with_effort
from maxent_sdm.model.model import Model
from maxent_sdm.notices import collected, warn
from maxent_sdm.progress import Spread
from maxent_sdm.settings.settings import Settings
from maxent_sdm.survey.fitter import Surveyed
from maxent_sdm.survey.validation import validate_survey


@dataclass(frozen=True, kw_only=True)
class AnalysisOptions:
    """How a species is fitted, and what else is computed for it."""

    recipe: Recipe = field(default_factory=Recipe)
    ensemble: bool = False
    geography: bool = False
    survey: bool = False
    tuning: TuningOptions | None = None
    selection: SelectionOptions | None = None
    folds: FoldOptions = field(default_factory=FoldOptions)

    null_models: int = 0
    jackknife: bool = False
    replicates: int = 0
    report: bool = False
    """Compute what only the report shows: importance, response curves and the uncorrected model."""
    background_given: bool = False
    effort_given: bool = False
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
            background_given=settings.background is not None,
            effort_given=settings.known_effort,
            seed=settings.seed,
        )

    def without_records(self) -> "AnalysisOptions":
        """What still applies when a survey is fitted alone."""
        folds = replace(self.folds, reference="uniform", buffer_km=None, effort_recipe=None)
        return AnalysisOptions(survey=True, folds=folds, replicates=self.replicates, report=self.report, seed=self.seed)

    def seed_of(self, species: str) -> int:
        return seed_for(self.seed, name_key(species))


def fitter_for(options: AnalysisOptions, seed: int) -> Fitter:
    """The chain of fitters, built from the innermost outward: variables are selected, then tuned, then fitted."""
    fitter: Fitter = Maxent(options.recipe)
    if options.ensemble:
        from maxent_sdm.fitting.ensemble import Ensemble

        fitter = Ensemble(options.recipe, seed)
    if options.tuning is not None:
        fitter = Tuned(fitter, options.folds, options.tuning)
    if options.selection is not None:
        fitter = Selected(fitter, options.selection, options.folds, seed)
    if options.geography:
        from maxent_sdm.fitting.geography import Geographic

        fitter = Geographic(fitter, estimated_effort=not options.effort_given)
    return Surveyed(fitter) if options.survey else fitter


@dataclass(frozen=True, eq=False)
class Analysis:
    """A species' model, and its results as the run folder holds them."""

    model: Model
    summary: Row
    """The species' row of summary.csv, from `presences` on."""
    tables: dict[str, list[Row]]
    """Those of `result_rows.TABLES` that the options ask for; each is written as a CSV file of that name."""
    validation: Row
    """Empty without validation. `block_km`; per fold, `signatures` and `roc` (presences found at ROC_SHARES)."""
    uncorrected: Model | None
    """For the report of a model with a bias correction: the same fit without it."""


def analyse(
    species: str,
    data: TrainingData,
    options: AnalysisOptions,
    *,
    effort: Model | None = None,
    flagged: Mapping[str, int] | None = None,
    spread: Spread = map,
) -> Analysis:
    """Fit, validate and describe one species.

    `effort` is the estimate from the whole target group, if one is used. `flagged` counts its records by doubtful flag.
    """
    options = options.without_records() if data.survey_alone else options
    seed, reference = options.seed_of(species), options.folds.reference
    fitter = fitter_for(options, seed)
    whole = data if effort is None else with_effort(data, effort)
    fit = fitter.fit(whole)
    replicates = tuple(spread(partial(_replicate, fit, seed), range(options.replicates))) if options.replicates else ()
    described = describe(replace(fit.model, replicates=replicates), whole, species, reference)
    model = described.model

    validation = on_survey = None
    if options.folds.method != "none":
        validation = None if data.survey_alone else cross_validate(data, fitter, options.folds, spread)
        on_survey = None if data.survey is None else validate_survey(data, fitter, options.folds, validation, spread)
    scored = validation.scored if validation else []
    nulls = None
    if validation and scored and options.null_models:
        nulls = null_test(whole, validation, fitter, options.null_models, seed, spread)
    evidence = Evidence(
        fit, whole, validation, options.background_given, options.effort_given, flagged or {}, survey=on_survey
    )
    summary = summary_row(described, evidence) | {"concerns": warn_of_concerns(evidence, species)}

    tables = fit_tables(described, evidence)
    if nulls:
        summary["null_p"], tables["null_models"] = nulls.p, null_table(nulls)
    if options.jackknife:
        tables["jackknife"] = jackknife_table(fit, validation, spread)
    if options.report and len(data.found):
        tables["importance"] = [each._asdict() for each in permutation_importance(model, whole, reference, seed)]
        tables["responses"] = response_curves(model, whole, [result.model for result in scored])
    uncorrected = _uncorrected(fit, whole) if options.report and options.recipe.bias != "none" else None
    details = validation_details(validation) if validation else {}
    return Analysis(model, summary, tables, details, uncorrected)


def _replicate(fit: Fit, seed: int, number: int) -> Model:
    data, random = fit.data, generator(seed, "replicate", str(number))
    if not data.survey_alone:
        data = data.with_presences(bootstrap(data.presences, random))
    return fit.refit(data if data.survey is None else replace(data, survey=bootstrap(data.survey, random)))


def _uncorrected(fit: Fit, whole: TrainingData) -> Model | None:
    """With the fit's variables, features and penalty, so that only the correction differs."""
    recipe = fit.fixed.recipe
    recipe = replace(recipe, bias="none", features=recipe.classes(len(fit.data.presences)))
    try:
        with collected(silent=True):
            return fit.fixed.with_recipe(recipe).fit(whole.using(fit.model.names)).model
    except (InputError, np.linalg.LinAlgError) as error:
        warn(f"The report cannot show the model without its bias correction: {error}", "no-uncorrected-model")
        return None
