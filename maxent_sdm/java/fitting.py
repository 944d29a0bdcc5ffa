"""Maxent's flags as a recipe for sdm's fit."""

import math
from dataclasses import dataclass, replace

from maxent_sdm.data.sites import Sites, TrainingData
from maxent_sdm.errors import InputError
from maxent_sdm.fitting.fit import fit_model
from maxent_sdm.fitting.recipe import Recipe
from maxent_sdm.fitting.sample_space import SampleSpace
from maxent_sdm.java.flags import Flags
from maxent_sdm.model.model import FitSummary, Model
from maxent_sdm.model.scales import Calibration
from maxent_sdm.notices import counted, warn


@dataclass(frozen=True, eq=False)
class Fit:
    model: Model
    summary: FitSummary
    data: TrainingData
    recipe: Recipe
    space: Sites
    """The background with any added presences."""


def recipe_for(flags: Flags, presences: int) -> Recipe:
    fewest = {
        "linear": 0,
        "quadratic": flags.l2lqthreshold,
        "product": flags.lq2lqptthreshold,
        "hinge": flags.hingethreshold,
        "threshold": flags.lq2lqptthreshold,
    }
    constants = dict.fromkeys(("linear", "quadratic", "product"), flags.beta_lqp)
    constants |= {"hinge": flags.beta_hinge, "threshold": flags.beta_threshold, "indicator": flags.beta_categorical}
    return Recipe(
        features=tuple(
            name
            for name, least in fewest.items()
            if getattr(flags, name) and (presences >= least or not flags.autofeature)
        ),
        regularization=flags.betamultiplier,
        class_constants={name: value for name, value in constants.items() if value >= 0},
        bias=flags.bias_method,
        add_presences="all" if flags.addallsamplestobackground else "missing",
        most_added_share=1.0 if flags.addsamplestobackground else 0.0,
    )


def require_features(data: TrainingData, flags: Flags) -> None:
    classes = recipe_for(flags, len(data.presences)).features or ()
    if any(variable.categorical for variable in data.variables):
        return
    if not classes or (classes == ("product",) and len(data.variables) < 2):
        raise InputError(
            f"no feature class is left for {counted(len(data.presences), 'training record')}. "
            "Switch on linear or another class, or add noautofeature."
        )


def fit(name: str, data: TrainingData, flags: Flags) -> Fit:
    recipe = recipe_for(flags, len(data.presences))
    if flags.addsamplestobackground:
        model = fit_model(data, recipe)
        space = SampleSpace.of(data.background, data.presences, add_all=recipe.add_presences == "all").sites
    else:
        data, space = data.with_presences(_within_background(data)), data.background
        model = _on_background_alone(fit_model(data, recipe), data, recipe)
    assert model.summary is not None
    if not model.summary.converged:
        warn(f"{name}: the fit stopped short of its optimum (by {model.summary.violation:.2g}). Raise betamultiplier.")
    return Fit(replace(model, species=name), model.summary, data, recipe, space)


def _within_background(data: TrainingData) -> Sites:
    """Without added presences the ranges are the background's, and the records are clamped to them."""
    values = dict(data.presences.values)
    for name in (variable.name for variable in data.variables if not variable.categorical):
        values[name] = values[name].clip(data.background.values[name].min(), data.background.values[name].max())
    return replace(data.presences, values=values)


def _on_background_alone(model: Model, data: TrainingData, recipe: Recipe) -> Model:
    """The added presences had no weight in the fit, and here they leave the normaliser too."""
    assert model.summary is not None
    if not model.summary.converged or (recipe.bias != "factor" and model.summary.gain > math.log(len(data.background))):
        raise InputError(
            "the fit has no optimum, because some records lie in conditions that no background point has. "
            "Leave out noaddsamplestobackground."
        )
    calibration = Calibration.over(model.exponent(data.background.values), data.background.weights)
    return replace(model, members=(replace(model.members[0], calibration=calibration),), calibration=calibration)
