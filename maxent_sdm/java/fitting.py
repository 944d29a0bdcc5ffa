"""Maxent's flags as a recipe for sdm's fit."""

from dataclasses import dataclass, replace

from maxent_sdm.data.sites import Sites, TrainingData
from maxent_sdm.errors import InputError
from maxent_sdm.fitting.bias import SampleSpace, sampling_for
from maxent_sdm.fitting.fitter import Recipe
from maxent_sdm.fitting.maxent import fit_model
from maxent_sdm.java.flags import Flags
from maxent_sdm.model.model import FitSummary, Model
from maxent_sdm.model.scales import Calibration, log_weighted_sum
from maxent_sdm.notices import counted, warn

_TRACE = 1e-8
_MOST_ON_ADDED = 1e-4


@dataclass(frozen=True, eq=False)
class Fit:
    model: Model
    data: TrainingData
    recipe: Recipe
    space: Sites
    """The background with any added presences."""

    @property
    def summary(self) -> FitSummary:
        assert self.model.summary is not None
        return self.model.summary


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
    )


def require_features(data: TrainingData, flags: Flags) -> None:
    classes = recipe_for(flags, len(data.presences)).features or ()
    if any(variable.categorical for variable in data.variables):
        return
    if not classes or (classes == ("product",) and len(data.variables) < 2):
        raise InputError(
            f"no feature class is left for {counted(len(data.presences), 'training record')}. "
            f"Switch on linear or another class{', or add noautofeature' * flags.autofeature}."
        )


def fit(name: str, data: TrainingData, flags: Flags) -> Fit:
    recipe = recipe_for(flags, len(data.presences))
    result = None if flags.addsamplestobackground else _on_background_alone(data, recipe)
    if result is None:
        if not flags.addsamplestobackground:
            warn(
                f"{name}: the records were added to the background in spite of noaddsamplestobackground. Some lie in "
                "conditions that no background point has, and without them the weights would grow without limit."
            )
        space = SampleSpace.of(data.background, data.presences, add_all=recipe.add_presences == "all").sites
        result = Fit(fit_model(data, recipe), data, recipe, space)
    if not result.summary.converged:
        warn(f"{name}: the fit stopped short of its optimum (by {result.summary.violation:.2g}). Raise betamultiplier.")
    return replace(result, model=replace(result.model, species=name))


def _on_background_alone(data: TrainingData, recipe: Recipe) -> Fit | None:
    """None if there is no such optimum.

    The records are added with almost no weight, which keeps the problem bounded. If the fit then leans on them, the
    background alone cannot match the records.
    """
    data = data.with_presences(_within_background(data))
    recipe = replace(recipe, add_presences="missing", most_added_share=_TRACE)
    model, sampling = fit_model(data, recipe), sampling_for(data, recipe)
    exponent, count = model.exponent(sampling.space.sites.values), len(data.background)
    on_added = log_weighted_sum(exponent, sampling.prior) - log_weighted_sum(exponent[:count], sampling.prior[:count])
    if on_added > _MOST_ON_ADDED:
        return None
    calibration = Calibration.over(exponent[:count], data.background.weights)
    model = replace(model, members=(replace(model.members[0], calibration=calibration),), calibration=calibration)
    return Fit(model, data, recipe, data.background)


def _within_background(data: TrainingData) -> Sites:
    """Without added presences the ranges are the background's, and the records are clamped to them."""
    values = dict(data.presences.values)
    for name in (variable.name for variable in data.variables if not variable.categorical):
        values[name] = values[name].clip(data.background.values[name].min(), data.background.values[name].max())
    return replace(data.presences, values=values)
