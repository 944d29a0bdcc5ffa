"""What each variable does in one fitted model: its effect, its importance and its response curve."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from maxent_sdm.data.arrays import Floats, Row
from maxent_sdm.data.hashing import generator
from maxent_sdm.data.sites import Sites, TrainingData, Variable
from maxent_sdm.evaluation import metrics
from maxent_sdm.evaluation.scoring import Reference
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


_SHUFFLES = 5
_MOST_SITES = 20_000


def permutation_importance(model: Model, data: TrainingData, reference_kind: str, seed: int) -> list[Row]:
    """A row for each of the data's variables, most important first; the percentages add up to 100."""
    reference, random = Reference.of(data, reference_kind), generator(seed, "importance")
    if not reference.weights.any():
        reference = Reference.of(data, "uniform")
    records, others = (
        random.permutation(each.canonical_order)[:_MOST_SITES] for each in (data.presences, reference.sites)
    )
    values = data.presences.take(records).followed_by(reference.sites.take(others)).values

    def auc(name: str | None = None) -> float:
        exponent = model.exponent(values if name is None else {**values, name: random.permutation(values[name])})
        return metrics.auc(exponent[: len(records)], exponent[len(records) :], reference.weights[others])

    used, whole = {name for member in model.members for name in member.exponent.used}, auc()
    # An ensemble is slow to score, and averaging its members already steadies the result.
    shuffles = _SHUFFLES if len(model.members) == 1 else 1
    drops = {
        name: whole - float(np.mean([auc(name) for _ in range(shuffles)])) if name in used else 0.0
        for name in data.names
    }
    total = sum(max(drop, 0) for drop in drops.values()) or 1.0
    return [
        {"variable": name, "permutation_importance": 100 * max(drops[name], 0) / total, "auc_drop": drops[name]}
        for name in sorted(drops, key=lambda name: -drops[name])
    ]


_STEPS = 101


def response_curves(model: Model, data: TrainingData, fold_models: Sequence[Model] = ()) -> list[Row]:
    """On the cloglog scale, over the training range or classes, with the lowest and highest of the folds' curves."""
    typical = {variable.name: typical_value(variable, data.presences) for variable in data.variables}
    rows: list[Row] = []
    for variable in model.variables:
        profile = model.profiles[variable.name]
        steps = np.array(profile.classes) if variable.categorical else np.linspace(profile.low, profile.high, _STEPS)
        values = {name: np.full(len(steps), value) for name, value in typical.items()} | {variable.name: steps}
        curves = {"cloglog": model.predict(values)}
        if fold_models:
            by_fold = [each.predict(values) for each in fold_models]
            curves |= {"fold_min": np.min(by_fold, axis=0), "fold_max": np.max(by_fold, axis=0)}
        for position, step in enumerate(steps.tolist()):
            label = variable.labels[int(step)] if variable.labels else f"{step:.10g}" if variable.categorical else ""
            points = {name: curve.item(position) for name, curve in curves.items()}
            rows.append({"variable": variable.name, "value": step, "class": label, **points})
    return rows
