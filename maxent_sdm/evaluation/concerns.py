"""Signs that a fit, although it ran, may give a misleading map. A new one is a check and an entry in CONCERNS."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from maxent_sdm.data.sites import Sites, TrainingData
from maxent_sdm.evaluation.cross_validation import NullTest, Validation
from maxent_sdm.evaluation.tuning import Tuning
from maxent_sdm.fitting.bias import sampling_for
from maxent_sdm.fitting.fitter import Fit, Recipe
from maxent_sdm.model.model import Model
from maxent_sdm.notices import counted, warn
from maxent_sdm.settings.choices import OWN_REFERENCE

FEW_RECORDS = 10
_MOST_ADDED_SHARE = 0.25
_HARDLY_ANY_EFFORT = 0.01


@dataclass(frozen=True, eq=False)
class Evidence:
    """All that a check may look at."""

    fit: Fit
    data: TrainingData
    """All the species' records and variables, with the effort that the fit used."""
    validation: Validation | None = None
    nulls: NullTest | None = None
    background_given: bool = False
    """The background is the user's table, rather than drawn from the layers."""
    located: bool = True
    """The sites' coordinates are real places."""

    @property
    def recipe(self) -> Recipe:
        return self.fit.fixed.recipe

    @property
    def corrects_by_effort(self) -> bool:
        return OWN_REFERENCE[self.recipe.bias] == "effort"


class Concern(NamedTuple):
    code: str
    check: Callable[[Evidence], str | None]
    """Says what is wrong, or gives None."""
    advice: str = ""


def _few_records(evidence: Evidence) -> str | None:
    count = len(evidence.data.presences)
    if count >= FEW_RECORDS:
        return None
    return f"It has only {count} usable records, so its model is very uncertain."


def _not_converged(evidence: Evidence) -> str | None:
    summary = evidence.fit.model.summary
    if summary is None or summary.converged:
        return None
    return (
        f"The fit stopped {summary.violation:.1g} short of the optimality conditions after {summary.iterations} steps."
    )


def _flat_model(evidence: Evidence) -> str | None:
    if evidence.fit.model.term_count:
        return None
    return "No feature earned a weight, so the model is flat: it rates every site the same."


def _flat_tuning(evidence: Evidence) -> str | None:
    tuning = evidence.fit.choice(Tuning)
    if tuning is None or tuning.beats_flat_model or _flat_model(evidence):
        return None
    return "On held-out records, the settings that --tune chose are no better than a flat model, within chance."


def _added_presences(evidence: Evidence) -> str | None:
    data = evidence.data
    name, sites = "background", data.background
    option = "--background" if evidence.background_given else "--background-size"
    if evidence.recipe.bias == "approx-factor" and data.target_group is not None:
        name, sites, option = "target group", data.target_group, "--target-group"
    added = int(np.count_nonzero(sites.positions_of(data.presences) < 0))
    if added <= _MOST_ADDED_SHARE * len(sites):
        return None
    return (
        f"Its records add {added:,} points to a {name} of {len(sites):,}, which weakens the model's contrasts. "
        f"Use a larger {name} ({option})."
    )


def _zero_effort(evidence: Evidence) -> str | None:
    effort = evidence.data.presences.effort
    if not evidence.corrects_by_effort or effort is None or effort.all():
        return None
    records = counted(int(np.count_nonzero(effort == 0)), "record")
    return f"The sampling effort is zero at {records}, where the smallest positive effort was used instead."


def _unsurveyed_peak(evidence: Evidence) -> str | None:
    return unsurveyed_peak(evidence.fit.model, evidence.data.background) if evidence.corrects_by_effort else None


def _heavy_records(evidence: Evidence) -> str | None:
    if not evidence.corrects_by_effort:
        return None
    return heavy_records(evidence.fit.data, evidence.recipe, located=evidence.located)


def _no_skill(evidence: Evidence) -> str | None:
    if evidence.validation is not None and (auc := evidence.validation.mean.auc) <= 0.5:
        return f"On held-out records the model does no better than chance (AUC {auc:.2f})."
    return None


def _overconfident(evidence: Evidence) -> str | None:
    validation = evidence.validation
    if validation is None or _no_skill(evidence):
        return None
    gain, standard_error = validation.mean.gain, validation.sd.gain / max(len(validation.scored), 1) ** 0.5
    if gain < -1 or gain < -2 * standard_error:
        return f"On held-out records the model is overconfident: a flat map predicts them better (gain {gain:.2f})."
    return None


def _weak_null_p(evidence: Evidence) -> str | None:
    if evidence.nulls is None or not 0.01 < evidence.nulls.p <= 0.05:
        return None
    return (
        f"null_p ({evidence.nulls.p:.2g}) is weak evidence: under cross-validation, species without any preference "
        "reach 0.05 more often than 1 time in 20."
    )


CONCERNS = (
    Concern("few-records", _few_records),
    Concern("not-converged", _not_converged, "Raise --regularization, or use fewer feature classes."),
    Concern("flat-model", _flat_model),
    Concern("flat-tuning", _flat_tuning),
    Concern("added-presences", _added_presences),
    Concern("zero-effort", _zero_effort, "Check that the effort covers every place where the species was recorded."),
    Concern(
        "unsurveyed-peak",
        _unsurveyed_peak,
        "Limit the region with --study-area or --buffer, or use --bias approx-factor.",
    ),
    Concern("heavy-records", _heavy_records, "Use --bias factor, or a smoother effort."),
    Concern("no-skill", _no_skill),
    Concern("overconfident", _overconfident, "Try --tune, or a higher --regularization."),
    Concern("weak-null-p", _weak_null_p, "Use --null-models 99 or more, and ask for 0.01."),
)


def warn_of_concerns(evidence: Evidence, species: str = "", concerns: Iterable[Concern] = CONCERNS) -> None:
    for concern in concerns:
        if finding := concern.check(evidence):
            warn(f"{finding} {concern.advice}".rstrip(), concern.code, species)


def with_advice(advice: Mapping[str, str]) -> list[Concern]:
    """Only the concerns of these codes, for a caller whose options have other names."""
    return [each._replace(advice=advice[each.code]) for each in CONCERNS if each.code in advice]


def unsurveyed_peak(model: Model, background: Sites) -> str | None:
    """Nothing holds the exponent down where nobody looked, and the effort reference cannot see it rise there."""
    if background.effort is None or not background.effort.any():
        return None
    order = np.argsort(background.effort)
    effort = (background.effort * background.weights)[order].cumsum()
    unsurveyed = background.effort < background.effort[order[np.searchsorted(effort, _HARDLY_ANY_EFFORT * effort[-1])]]
    suitability = model.predict(background.located, "raw") * background.weights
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
