"""Sampling effort, estimated from where the target group was recorded."""

from dataclasses import replace

import numpy as np

from maxent_sdm.data.sites import Sites, TrainingData
from maxent_sdm.errors import InputError
from maxent_sdm.fitting.fit import fit_model
from maxent_sdm.fitting.recipe import Recipe
from maxent_sdm.model.model import Model

# At full weight the group's own sites flatten the estimate, and with none the fit can diverge.
_ADDED_SHARE = 0.01
_LEAST_LOG_EFFORT = -200.0  # an estimate is never exactly zero


def estimate_effort(data: TrainingData, recipe: Recipe) -> Model:
    """An uncorrected fit to the target group."""
    group = data.target_group
    if group is None or not len(group):
        raise InputError("Estimating effort needs target-group records, and none is left. Check --target-group.")
    background = data.background
    if background.area is not None and group.area is None:
        group = replace(group, area=np.full(len(group), background.area.mean()))
    return fit_model(data.with_presences(group), replace(recipe, bias="none", most_added_share=_ADDED_SHARE))


def with_effort(data: TrainingData, effort: Model) -> TrainingData:
    def at(sites: Sites) -> Sites:
        log_effort = effort.calibration.log_raw(effort.exponent(sites.values))
        return replace(sites, effort=np.exp(np.maximum(log_effort, _LEAST_LOG_EFFORT)))

    return replace(data, presences=at(data.presences), background=at(data.background))
