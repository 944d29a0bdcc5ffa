"""Signs that a fit, although it ran, may give a misleading map."""

import numpy as np

from maxent_sdm.data.sites import Sites, TrainingData
from maxent_sdm.evaluation.cross_validation import Validation
from maxent_sdm.evaluation.procedure import Outcome
from maxent_sdm.fitting.bias import sampling_for
from maxent_sdm.fitting.fitter import Recipe
from maxent_sdm.model.model import Model
from maxent_sdm.notices import counted, note, warn
from maxent_sdm.settings.settings import Settings

FEW_RECORDS = 10
_MOST_ADDED_SHARE = 0.25
_HARDLY_ANY_EFFORT = 0.01


def warn_of_fit(outcome: Outcome, data: TrainingData, settings: Settings) -> None:
    count, fit = len(data.presences), outcome.model.summary
    if count < FEW_RECORDS:
        warn(f"It has only {count} usable records, so its model is very uncertain.")
    if len(outcome.data.presences) < count:
        note(
            f"Under --select-protocol split, {len(outcome.data.presences):,} of its {count:,} records fitted the model."
        )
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
    if settings.bias_method in ("factor", "debias"):
        warn_of_unsurveyed_records(data.presences)
        if fault := unsurveyed_peak(outcome.model, data.background):
            warn(f"{fault} Limit the region with --study-area or --buffer, or use --bias approx-factor.")
        if fault := heavy_records(outcome.data, outcome.recipe):
            warn(f"{fault} Use --bias factor, or a smoother effort.")


def warn_of_scores(validation: Validation) -> None:
    auc, gain = validation.mean("auc"), validation.mean("gain")
    if auc <= 0.5:
        warn(f"On held-out records the model does no better than chance (AUC {auc:.2f}).")
    elif gain < -1 or gain < -2 * validation.spread("gain") / max(len(validation.scored), 1) ** 0.5:
        warn(
            f"On held-out records the model is overconfident: a flat map predicts them better (gain {gain:.2f}). "
            "Try --tune, or a higher --regularization."
        )


def warn_of_null_p(p: float) -> None:
    if 0.01 < p <= 0.05:
        warn(
            f"null_p ({p:.2g}) is weak evidence: under cross-validation, species without any preference reach 0.05 "
            "more often than 1 time in 20. Use --null-models 99 or more, and ask for 0.01."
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


def warn_of_unsurveyed_records(presences: Sites) -> None:
    if presences.effort is not None and (unsurveyed := int(np.count_nonzero(presences.effort == 0))):
        warn(
            f"The sampling effort is zero at {counted(unsurveyed, 'record')}, where the smallest positive effort was "
            "used instead. Check that the effort covers every place where the species was recorded."
        )


def unsurveyed_peak(model: Model, background: Sites) -> str | None:
    """Nothing holds the exponent down where nobody looked, and the effort reference cannot see it rise there."""
    if background.effort is None or not background.effort.any():
        return None
    order = np.argsort(background.effort)
    effort = (background.effort * background.weights)[order].cumsum()
    unsurveyed = background.effort < background.effort[order[np.searchsorted(effort, _HARDLY_ANY_EFFORT * effort[-1])]]
    suitability = model.predict(background.values, "raw") * background.weights
    share, area = (float(each[unsurveyed].sum() / (each.sum() or 1)) for each in (suitability, background.weights))
    if share <= (1 + area) / 2:
        return None
    return (
        f"The model puts {share:.0%} of the species in the {area:.0%} of the region that got under "
        f"{_HARDLY_ANY_EFFORT:.0%} of the sampling effort. That is extrapolation, which validation cannot check, "
        "and it lowers the map everywhere else."
    )


def heavy_records(data: TrainingData, recipe: Recipe, *, located: bool = True) -> str | None:
    """`debias` weights each record by 1/effort, so a few can outweigh all the others."""
    weights, presences = sampling_for(data, recipe).inverse_effort, data.presences
    if weights is None:
        return None
    effective, heaviest = float(weights.sum() ** 2 / (weights @ weights)), weights.argmax()
    if effective >= min(FEW_RECORDS, len(presences) / 3):
        return None
    place = f"at {presences.x[heaviest]:.8g}, {presences.y[heaviest]:.8g}" if located else "with the least effort"
    return (
        f"Weighted by 1/effort, its {len(presences):,} records are worth only {effective:.1f}, so the model is very "
        f"uncertain. The one {place} weighs most."
    )
