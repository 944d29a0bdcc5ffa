"""Everything that a run computes for one species."""

from dataclasses import dataclass, replace

import numpy as np

from maxent_sdm.data.arrays import Row
from maxent_sdm.data.hashing import seed_for
from maxent_sdm.data.names import name_key
from maxent_sdm.data.sites import TrainingData
from maxent_sdm.evaluation import refits
from maxent_sdm.evaluation.cross_validation import METRICS, ROC_SHARES, Validation, cross_validate
from maxent_sdm.evaluation.describe import describe
from maxent_sdm.evaluation.importance import permutation_importance
from maxent_sdm.evaluation.null_models import null_p, null_scores
from maxent_sdm.evaluation.procedure import Outcome, Procedure
from maxent_sdm.evaluation.responses import response_curves
from maxent_sdm.evaluation.spreading import Spread
from maxent_sdm.evaluation.tuning import with_aicc
from maxent_sdm.fitting.effort import with_effort
from maxent_sdm.fitting.recipe import Recipe
from maxent_sdm.model.model import Model
from maxent_sdm.notices import counted, warn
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
FEW_RECORDS = 10
_MOST_ADDED_SHARE = 0.25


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
    cell_size: tuple[float, float] = (0.0, 0.0),
    spread: Spread = map,
) -> Analysis:
    """`effort` is the estimate from the whole target group, when the settings need one."""
    procedure = Procedure(settings, species_seed(settings, species))
    whole = data if effort is None else with_effort(data, effort)
    outcome = procedure.run(whole)
    described = describe(outcome.model, whole, species, settings.reference, cell_size)
    model, tables = described.model, {"thresholds": described.thresholds}
    _warn_of_fit(outcome, whole, settings)
    summary = {**_fit_columns(model, len(data.presences)), **described.scores}
    validation = None if settings.cv == "none" else cross_validate(data, procedure, spread)
    if validation is not None:
        summary |= _validation_columns(validation, settings)
        tables |= {"folds": [fold.row for fold in validation.folds], "fold_members": _members(validation)}
        if settings.null_models and validation.scored:
            tables["null_models"] = null_scores(validation, procedure, spread)
            summary["null_p"] = null_p(summary["cv_auc"], tables["null_models"])
    if settings.selects:
        summary["variables"], tables["selection"] = ";".join(model.names), outcome.selection
    if outcome.tuning is not None:
        tables["tuning"] = with_aicc(outcome.tuning.rows, outcome.data, Recipe.from_settings(settings))
    if settings.jackknife:
        tables["jackknife"] = refits.jackknife(outcome, procedure, validation, spread)
    if settings.replicates:
        model = replace(model, replicates=tuple(refits.replicates(outcome, procedure, spread)))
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
    if columns["cv_auc"] <= 0.5:
        warn(f"On held-out records the model does no better than chance (AUC {columns['cv_auc']:.2f}).")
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


def _warn_of_fit(outcome: Outcome, data: TrainingData, settings: Settings) -> None:
    count, fit = len(data.presences), outcome.model.summary
    if count < FEW_RECORDS:
        warn(f"It has only {count} usable records, so its model is very uncertain.")
    if fit is not None and not fit.converged:
        warn(
            f"The fit stopped {fit.violation:.1g} short of the optimality conditions after {fit.iterations} steps. "
            "Raise --regularization, or use fewer feature classes."
        )
    if not outcome.model.term_count:
        warn("No feature earned a weight, so the model is flat: it rates every site the same.")
    elif outcome.tuning is not None and not outcome.tuning.beats_flat_model:
        warn("On held-out records, the settings that --tune chose are no better than a flat model, within chance.")
    _warn_of_small_space(data, settings)
    effort = data.presences.effort
    if settings.known_effort and effort is not None and (unsurveyed := int(np.count_nonzero(effort == 0))):
        warn(
            f"The sampling effort is zero at {counted(unsurveyed, 'record')}, where the smallest positive effort was "
            "used instead. Check that the effort covers every place where the species was recorded."
        )


def _warn_of_small_space(data: TrainingData, settings: Settings) -> None:
    name, sites = "background", data.background
    option = "--background-size" if settings.background is None else "--background"
    if settings.bias_method == "approx-factor" and data.target_group is not None:
        name, sites, option = "target group", data.target_group, "--target-group"
    added = int(np.count_nonzero(sites.positions_of(data.presences) < 0))
    if added > _MOST_ADDED_SHARE * len(sites):
        warn(
            f"Its records add {added:,} points to a {name} of {len(sites):,}, which weakens the model's contrasts. "
            f"Use a larger {name} ({option})."
        )
