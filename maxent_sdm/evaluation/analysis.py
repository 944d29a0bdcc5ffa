"""Everything that a run computes for one species, and the chain of fitters that it uses."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from maxent_sdm.data.arrays import Row
from maxent_sdm.data.hashing import generator, seed_for
from maxent_sdm.data.names import name_key
from maxent_sdm.data.sites import TrainingData
from maxent_sdm.errors import InputError
from maxent_sdm.evaluation.checks import Evidence
from maxent_sdm.evaluation.concerns import warn_of_concerns
from maxent_sdm.evaluation.cross_validation import (
    ROC_SHARES,
    ScoredFold,
    Scores,
    Validation,
    cross_validate,
)
from maxent_sdm.evaluation.effects import jackknife_table, permutation_importance, response_curves
from maxent_sdm.evaluation.folds import FoldOptions, Folds, bootstrap
from maxent_sdm.evaluation.nulls import NullTest, null_test
from maxent_sdm.evaluation.scoring import Description, describe
from maxent_sdm.evaluation.selection import Selected, Selection, SelectionOptions
from maxent_sdm.evaluation.survey_validation import validate_survey
from maxent_sdm.evaluation.tuning import Tuned, Tuning, TuningOptions
from maxent_sdm.fitting.ensemble import Ensemble
from maxent_sdm.fitting.fitter import Fit, Fitter, Recipe
from maxent_sdm.fitting.geography import Geographic
from maxent_sdm.fitting.maxent import Maxent, with_effort
from maxent_sdm.fitting.survey import Surveyed
from maxent_sdm.model.model import Model
from maxent_sdm.notices import collected, warn
from maxent_sdm.progress import Spread
from maxent_sdm.settings.settings import Settings

TABLES = (
    "thresholds",
    "importance",
    "responses",
    "folds",
    "fold_members",
    "selection",
    "tuning",
    "jackknife",
    "null_models",
    "replicates",
    "survey_calibration",
)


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
    fitter: Fitter = Ensemble(options.recipe, seed) if options.ensemble else Maxent(options.recipe)
    if options.tuning is not None:
        fitter = Tuned(fitter, options.folds, options.tuning)
    if options.selection is not None:
        fitter = Selected(fitter, options.selection, options.folds, seed)
    if options.geography:
        fitter = Geographic(fitter, estimated_effort=not options.effort_given)
    return Surveyed(fitter) if options.survey else fitter


@dataclass(frozen=True, eq=False)
class Analysis:
    """A species' model, and its results as the run folder holds them."""

    model: Model
    summary: Row
    """The species' row of summary.csv, from `presences` on."""
    tables: dict[str, list[Row]]
    """Those of TABLES that the options ask for; each is written as a CSV file of that name."""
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
    summary = _summary(described, evidence) | {"concerns": warn_of_concerns(evidence, species)}

    tables = _tables(described, evidence)
    if nulls:
        summary["null_p"], tables["null_models"] = nulls.p, _null_table(nulls)
    if options.jackknife:
        tables["jackknife"] = jackknife_table(fit, validation, spread)
    if options.report and len(data.presences):
        tables["importance"] = [each._asdict() for each in permutation_importance(model, whole, reference, seed)]
        tables["responses"] = response_curves(model, whole, [result.model for result in scored])
    uncorrected = _uncorrected(fit, whole) if options.report and options.recipe.bias != "none" else None
    details = _validation_details(validation) if validation else {}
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


def _summary(described: Description, evidence: Evidence) -> Row:
    columns = _fit_columns(described.model, len(evidence.data.presences))
    columns |= {"train_auc": described.train_auc, "train_log_loss": described.train_log_loss}
    if validation := evidence.validation:
        columns |= {"cv_reference": validation.folds.options.reference, "cv_folds": len(validation.scored)}
        for name, mean, sd in zip(Scores._fields, validation.mean, validation.sd, strict=True):
            columns |= {f"cv_{name}": mean, f"cv_{name}_sd": sd}
    if (survey := evidence.data.survey) is not None and survey.present is not None:
        columns |= {"survey_sites": len(survey), "survey_presences": int(survey.present.sum())}
    if evidence.survey:
        columns |= {f"cv_{name}": score for name, score in evidence.survey.scores._asdict().items()}
    if selection := evidence.fit.choice(Selection):
        columns["variables"] = ";".join(selection.names)
    return columns


def _fit_columns(model: Model, presences: int) -> Row:
    summary = model.summary
    assert summary is not None
    return {
        "presences": presences,
        "background": summary.background,
        "bias": summary.bias,
        "features": summary.features,
        "regularization": summary.regularization,
        "terms": model.term_count,
        "gain": summary.gain,
        "converged": summary.converged,
    }


def _tables(described: Description, evidence: Evidence) -> dict[str, list[Row]]:
    """The tables of what the fit chose, and of how it was validated."""
    fit, selection = evidence.fit, evidence.fit.choice(Selection)
    tables = {"thresholds": [threshold.as_row() for threshold in described.thresholds]}
    if evidence.validation:
        tables["folds"] = _fold_table(evidence.validation, with_variables=selection is not None)
        tables["fold_members"] = _member_table(evidence.validation.folds)
    if evidence.survey:
        tables["survey_calibration"] = evidence.survey.calibration
    if selection:
        tables["selection"] = [verdict._asdict() for verdict in selection.verdicts]
    if tuning := fit.choice(Tuning):
        tables["tuning"] = tuning.table()
    if described.model.replicates:
        tables["replicates"] = [
            {"replicate": number, **_fit_columns(replicate, len(fit.data.presences))}
            for number, replicate in enumerate(described.model.replicates, 1)
        ]
    return tables


def _fold_table(validation: Validation, *, with_variables: bool) -> list[Row]:
    folds, rows = validation.folds, []
    for result in validation.results:
        held_out = int(np.count_nonzero(folds.numbers["presences"] == result.number))
        row: Row = {
            "fold": folds.names[result.number],
            "status": "scored" if isinstance(result, ScoredFold) else "failed",
            "train_presences": len(folds.data.presences) - held_out,
            "test_presences": held_out,
        }
        if isinstance(result, ScoredFold):
            row |= {"reference": folds.options.reference, "reference_sites": result.reference_sites}
            row |= {**result.scores._asdict(), "train_auc": result.train_auc}
            fitted = _fit_columns(result.model, row["train_presences"])
            row |= {name: fitted[name] for name in ("features", "regularization", "terms", "converged")}
            if with_variables:
                row["variables"] = ";".join(result.model.names)
        rows.append(row)
    return rows


def _member_table(folds: Folds) -> list[Row]:
    presences, numbers = folds.data.presences, folds.numbers["presences"]
    rows = np.arange(1, len(presences) + 1) if presences.row is None else presences.row
    columns = zip(rows.tolist(), presences.x.tolist(), presences.y.tolist(), numbers.tolist(), strict=True)
    return [{"row": row, "x": x, "y": y, "fold": folds.names[number]} for row, x, y, number in columns]


def _null_table(nulls: NullTest) -> list[Row]:
    scores = zip(nulls.auc.tolist(), nulls.gain.tolist(), strict=True)
    return [{"null": number, "cv_auc": auc, "cv_gain": gain} for number, (auc, gain) in enumerate(scores, 1)]


def _validation_details(validation: Validation) -> Row:
    results = [result if isinstance(result, ScoredFold) else None for result in validation.results]
    return {
        "block_km": validation.folds.block_km,
        "signatures": [result.signature if result else None for result in results],
        "roc_shares": ROC_SHARES.round(4).tolist(),
        "roc": [result.roc.round(4).tolist() if result else None for result in results],
    }
