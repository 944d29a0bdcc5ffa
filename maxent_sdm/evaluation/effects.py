"""How much each variable adds to one fitted model."""

from dataclasses import replace

import numpy as np

from maxent_sdm.data.arrays import Floats
from maxent_sdm.data.sites import Sites, TrainingData, Variable
from maxent_sdm.evaluation import metrics
from maxent_sdm.evaluation.reference import Reference
from maxent_sdm.model.model import Model
from maxent_sdm.settings.choices import OWN_REFERENCE


def typical_value(variable: Variable, presences: Sites) -> float:
    """The mean at the presences, or their commonest class."""
    values = presences.values[variable.name]
    if not variable.categorical:
        return float(values.mean())
    codes, counts = np.unique(values, return_counts=True)
    return float(codes[counts.argmax()])


def contribution(model: Model, variable: Variable, sites: Sites, presences: Sites) -> Floats:
    """How far a single model's exponent at the sites is from its value with the variable held at a typical one."""
    whole = model.members[0].exponent
    part = replace(whole, terms=tuple(term for term in whole.terms if variable.name in term.variables), cap=None)
    typical = np.full(len(sites), typical_value(variable, presences))
    return part(sites.values) - part({**sites.values, variable.name: typical})


def gain_losses(model: Model, data: TrainingData, bias: str) -> dict[str, float]:
    """The training gain that is lost when each variable is held at its typical value."""
    reference = Reference.of(data, OWN_REFERENCE[bias], with_presences=True)
    both = (data.presences, reference.sites)
    present, others = (model.exponent(sites.values) for sites in both)
    whole, losses = metrics.gain(present, others, reference.weights), dict.fromkeys(model.names, 0.0)
    for variable in model.variables:
        if variable.name in model.members[0].exponent.used:
            at_presences, elsewhere = (contribution(model, variable, sites, data.presences) for sites in both)
            losses[variable.name] = whole - metrics.gain(present - at_presences, others - elsewhere, reference.weights)
    return losses


def effect_sizes(model: Model, data: TrainingData) -> dict[str, float]:
    """The standard deviation, over the background, of each variable's contribution to the exponent."""
    return {
        each.name: float(contribution(model, each, data.background, data.presences).std()) for each in model.variables
    }
