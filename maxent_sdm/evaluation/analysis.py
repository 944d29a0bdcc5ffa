"""Everything that a run computes for one species."""

from dataclasses import dataclass, replace

import numpy as np

from maxent_sdm.data.arrays import Row
from maxent_sdm.data.hashing import seed_for
from maxent_sdm.data.names import name_key
from maxent_sdm.data.sites import TrainingData
from maxent_sdm.evaluation import concerns, refits
from maxent_sdm.evaluation.cross_validation import METRICS, ROC_SHARES, Validation, cross_validate, null_p, null_scores
from maxent_sdm.evaluation.effects import permutation_importance, response_curves
from maxent_sdm.evaluation.procedure import Procedure
from maxent_sdm.evaluation.scoring import describe
from maxent_sdm.evaluation.tuning import with_aicc
from maxent_sdm.fitting.fitter import Recipe
from maxent_sdm.fitting.maxent import with_effort
from maxent_sdm.model.model import Model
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
)


@dataclass(frozen=True, eq=False)
class Analysis:
    model: Model
    summary: Row
    """The species' row of summary.csv, from `presences` on."""
    tables: dict[str, list[Row]]
    """Those of TABLES that the settings ask for; each is written as a CSV file of that name."""
    validation: Row
    """Empty without validation. `block_km`; per fold, `signatures` and `roc` (presences found at ROC_SHARES)."""


def species_seed(settings: Settings, species: str) -> int:
    return seed_for(settings.seed, name_key(species))


def analyse(
    species: str,
    data: TrainingData,
    settings: Settings,
    *,
    effort: Model | None = None,
    spread: Spread = map,
) -> Analysis:
    """`effort` is the estimate from the whole target group, when the settings need one."""
    procedure = Procedure(settings, species_seed(settings, species))
    whole = data if effort is None else with_effort(data, effort)
    outcome = procedure.run(whole)
    replicates = tuple(refits.replicates(outcome, procedure, spread)) if settings.replicates else ()
    described = describe(replace(outcome.model, replicates=replicates), whole, species, settings.reference)
    model, tables = described.model, {"thresholds": described.thresholds}
    concerns.warn_of_fit(outcome, whole, settings)
    summary = {**_fit_columns(model, len(data.presences)), **described.scores}
    validation = None if settings.cv == "none" else cross_validate(data, procedure, spread)
    if validation is not None:
        concerns.warn_of_scores(validation)
        summary |= _validation_columns(validation, settings)
        tables |= {"folds": [fold.row for fold in validation.folds], "fold_members": _members(validation)}
        if settings.null_models and validation.scored:
            tables["null_models"] = null_scores(validation, procedure, spread)
            summary["null_p"] = null_p(summary["cv_auc"], tables["null_models"])
            concerns.warn_of_null_p(summary["null_p"])
    if settings.selects:
        summary["variables"], tables["selection"] = ";".join(model.names), outcome.selection
    if outcome.tuning is not None:
        tables["tuning"] = with_aicc(outcome.tuning.rows, outcome.data, Recipe.from_settings(settings))
    if settings.jackknife:
        tables["jackknife"] = refits.jackknife(outcome, procedure, validation, spread)
    if settings.replicates:
        numbered = enumerate(model.replicates, 1)
        tables["replicates"] = [
            {"replicate": n, **_fit_columns(each, len(outcome.data.presences))} for n, each in numbered
        ]
    if settings.report:
        fold_models = [fold.model for fold in validation.folds if fold.model is not None] if validation else []
        tables["importance"] = permutation_importance(model, whole, settings.reference, procedure.seed)
        tables["responses"] = response_curves(model, whole, fold_models)
    return Analysis(model, summary, tables, _details(validation) if validation else {})


def _fit_columns(model: Model, presences: int) -> Row:
    fit = model.summary
    assert fit is not None
    columns = {"presences": presences, "background": fit.background, "bias": fit.bias, "features": fit.features}
    columns |= {"regularization": fit.regularization, "terms": model.term_count}
    return columns | {"gain": fit.gain, "converged": fit.converged}


def _validation_columns(validation: Validation, settings: Settings) -> Row:
    columns: Row = {"cv_reference": settings.reference, "cv_folds": len(validation.scored)}
    for metric in METRICS:
        columns |= {f"cv_{metric}": validation.mean(metric), f"cv_{metric}_sd": validation.spread(metric)}
    return columns


def _members(validation: Validation) -> list[Row]:
    splits, presences = validation.splits, validation.splits.data.presences
    rows = np.arange(1, len(presences) + 1) if presences.row is None else presences.row
    columns = zip(rows.tolist(), presences.x.tolist(), presences.y.tolist(), splits.of_presences.tolist(), strict=True)
    return [{"row": row, "x": x, "y": y, "fold": splits.names[fold]} for row, x, y, fold in columns]


def _details(validation: Validation) -> Row:
    return {
        "block_km": validation.block_km,
        "signatures": [fold.signature for fold in validation.folds],
        "roc_shares": ROC_SHARES.round(4).tolist(),
        "roc": [None if fold.roc is None else fold.roc.round(4).tolist() for fold in validation.folds],
    }
