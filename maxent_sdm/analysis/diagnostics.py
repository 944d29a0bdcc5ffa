"""Measuring what may be wrong with a fit, while its data are at hand. concerns.py judges the figures."""

import math

import numpy as np
from msgspec import Struct

from maxent_sdm.data.sites import Sites, TrainingData
from maxent_sdm.evaluation.metrics import Shares
from maxent_sdm.fitting.bias import sampling_for
from maxent_sdm.fitting.fitter import Recipe
from maxent_sdm.model.model import Model
from maxent_sdm.settings.choices import OWN_REFERENCE

HARDLY_ANY_EFFORT = 0.01


class Concentration(Struct, frozen=True):
    """The share of something that lies in a share of the region."""

    share: float
    area: float


class RecordWeights(Struct, frozen=True):
    """Under `debias`, which weights each record by 1/effort."""

    effective: float
    """How many records of equal weight they are worth."""
    heaviest: tuple[float, float] | None
    """Its coordinates, if the sites have any."""


class Diagnostics(Struct, frozen=True, kw_only=True):
    classes: dict[str, int] = {}
    """How many each categorical variable has."""
    added_records: int = 0
    """Those that were added to the background or the target group, because no site there has their conditions."""
    added_share: float = 0.0
    """Their weight among those sites, after any limit."""
    limit_was_given: bool = False
    zero_effort_records: int = 0
    in_least_effort: Concentration | None = None
    """Of the records, where a given effort is below its median."""
    unsurveyed: Concentration | None = None
    """Of the modelled species, where there was HARDLY_ANY_EFFORT."""
    weights: RecordWeights | None = None


def diagnose(model: Model, data: TrainingData, recipe: Recipe, *, effort_given: bool = False) -> Diagnostics:
    """`data` holds the records and variables that were fitted, with the effort that the fit used."""
    if data.survey_alone:  # it has no records, and its prior keeps a rare class near zero
        return Diagnostics()
    records, background, sampling = data.presences, data.background, sampling_for(data, recipe)
    by_effort = OWN_REFERENCE[recipe.bias] == "effort" and records.effort is not None
    return Diagnostics(
        classes={
            variable.name: len(np.union1d(background.values[variable.name], records.values[variable.name]))
            for variable in data.variables
            if variable.categorical
        },
        added_records=sampling.space.added,
        added_share=float(sampling.prior[len(sampling.space.original) :].sum() / sampling.prior.sum()),
        limit_was_given=recipe.most_added_share is not None,
        zero_effort_records=int(np.count_nonzero(records.effort == 0)) if by_effort else 0,
        in_least_effort=_in_least_effort(records, background) if effort_given else None,
        unsurveyed=_unsurveyed(model, background) if by_effort else None,
        weights=None if sampling.inverse_effort is None else _weights(records, sampling.inverse_effort),
    )


def _in_least_effort(records: Sites, background: Sites) -> Concentration | None:
    if records.effort is None or background.effort is None:
        return None
    efforts, median = Shares(background.effort, background.weights), 0.5 - 1e-9
    return Concentration(
        share=float(np.mean(efforts.beaten_by(records.effort) < median)),
        area=float(np.average(efforts.beaten_by(background.effort) < median, weights=background.weights)),
    )


def _unsurveyed(model: Model, background: Sites) -> Concentration | None:
    if background.effort is None or not background.effort.any():
        return None
    order = np.argsort(background.effort)
    effort = (background.effort * background.weights)[order].cumsum()
    unsurveyed = background.effort < background.effort[order[np.searchsorted(effort, HARDLY_ANY_EFFORT * effort[-1])]]
    suitability = model.predict(background.located, "raw") * background.weights
    return Concentration(
        share=float(suitability[unsurveyed].sum() / (suitability.sum() or 1)),
        area=float(background.weights[unsurveyed].sum() / background.weights.sum()),
    )


def _weights(records: Sites, weights: np.ndarray) -> RecordWeights:
    x, y = records.x.item(weights.argmax()), records.y.item(weights.argmax())
    return RecordWeights(float(weights.sum() ** 2 / (weights @ weights)), None if math.isnan(x) else (x, y))
