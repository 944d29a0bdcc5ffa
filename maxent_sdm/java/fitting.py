"""One model as Maxent's flags ask for it: the fit, the ranking of its variables and the jackknife."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from maxent_sdm.analysis.concerns import concerns_of
from maxent_sdm.analysis.result import Concern
from maxent_sdm.analysis.summaries import bare_result
from maxent_sdm.arrays import Floats, Values
from maxent_sdm.data.sites import Sites, TrainingData, Variable
from maxent_sdm.errors import InputError
from maxent_sdm.evaluation.effects import jackknife, percentages
from maxent_sdm.evaluation.metrics import auc
from maxent_sdm.fitting.bias import SampleSpace, sampling_for
from maxent_sdm.fitting.fitter import Recipe
from maxent_sdm.fitting.maxent import fit_model
from maxent_sdm.java.draws import JavaRandom, Split
from maxent_sdm.java.flags import Flags
from maxent_sdm.java.predictions import Predictor
from maxent_sdm.java.scores import Result, Scored
from maxent_sdm.java.tables import write_model_tables, write_plot_data
from maxent_sdm.model.model import FitSummary, Model, Profile
from maxent_sdm.model.scales import Calibration, log_weighted_sum
from maxent_sdm.notices import Notice, collected, counted, warn
from maxent_sdm.store.lambdas import write_lambdas

_TRACE = 1e-8
_MOST_ON_ADDED = 1e-4
_PERMUTATION_SEED = 11111
_NODES = 24
_MOST_MESS_VALUES = 20_000
_ROUNDING = 1e-9  # keeps in range the record that a threshold was taken from
_ADVICE = {
    "flat-model": "Try other variables, or a lower betamultiplier.",
    "unsurveyed-peak": "Crop the layers to the region that was surveyed.",
    "heavy-records": "Use biastype=3, or a smoother bias grid.",
}
"""The concerns that are told, with advice in terms of Maxent's flags."""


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


@dataclass(frozen=True, eq=False)
class Job:
    """What the models of a batch share."""

    flags: Flags
    variables: tuple[Variable, ...]
    background: Sites
    folder: Path


@dataclass(frozen=True, eq=False)
class FittedModel:
    split: Split
    predictor: Predictor
    result: Result
    notices: Sequence[Notice]
    concerns: Sequence[Concern]


def fit_split(job: Job, split: Split) -> FittedModel:
    """Fit one model and write its tables. Its grids and its page come later."""
    flags, data = job.flags, TrainingData(job.variables, split.train, job.background)
    with collected() as notices:
        _require_features(data, flags)
        whole = fit(split.name, data, flags)
        concerns = concerns_of(bare_result(whole.model, whole.data, whole.recipe), _ADVICE)
        for concern in concerns:
            warn(f"{split.name}: {concern.text}", concern.code, split.name)
        scored = Scored(whole.model, whole.space, split, flags)
        result, refit, alone = _result(whole, scored, flags), partial(_refit, split, data, flags), {}
        with_curves = flags.responsecurves and flags.writeplotdata
        if flags.jackknife and len(data.names) > 1:
            pairs = jackknife(data.names, refit)
            alone = {name: only for name, (_, only) in pairs.items()}
            without = {name: others.refit() for name, (others, _) in pairs.items()}
            result = replace(result, without=without, only={name: only.refit() for name, only in alone.items()})
        elif with_curves:
            alone = {name: refit([name]) for name in data.names}
    predictor = predictor_for(scored, whole.space, flags)
    write_model_tables(job.folder, split, data, scored, flags)
    exact = predictor.model.calibration.with_cumulative(scored.space, np.ones(len(scored.space)))
    write_lambdas(job.folder / f"{split.name}.lambdas", replace(predictor.model, calibration=exact))
    if with_curves:
        single = {name: Predictor(each.model, flags) for name, each in alone.items()}
        write_plot_data(job.folder, data, whole.space, predictor, single)
    return FittedModel(split, predictor, result, notices, concerns)


def _recipe(flags: Flags, presences: int) -> Recipe:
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


def _require_features(data: TrainingData, flags: Flags) -> None:
    classes = _recipe(flags, len(data.presences)).features or ()
    if any(variable.categorical for variable in data.variables):
        return
    if not classes or (classes == ("product",) and len(data.variables) < 2):
        fix = "Switch on linear or another class" + (", or add noautofeature" if flags.autofeature else "")
        raise InputError(f"no feature class is left for {counted(len(data.presences), 'training record')}. {fix}.")


def fit(name: str, data: TrainingData, flags: Flags) -> Fit:
    recipe = _recipe(flags, len(data.presences))
    result = None if flags.addsamplestobackground else _on_background_alone(data, recipe)
    if result is None:
        if not flags.addsamplestobackground:
            warn(
                f"{name}: the records were added to the background in spite of noaddsamplestobackground. Some lie in "
                "conditions that no background point has, and without them the weights would grow without limit.",
                "records-added",
                name,
            )
        space = SampleSpace.of(data.background, data.presences, add_all=recipe.add_presences == "all").sites
        result = Fit(fit_model(data, recipe), data, recipe, space)
    if not result.summary.converged:
        stopped = f"the fit stopped short of its optimum (by {result.summary.violation:.2g})"
        warn(f"{name}: {stopped}. Raise betamultiplier.", "not-converged", name)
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


def gain_shares(fit: Fit) -> dict[str, float]:
    """Each variable's share of the regularised gain, which the shares add up to.

    All weights grow together from zero to their fitted values, and each feature is credited with the gain that its
    own growth brings (the Aumann-Shapley value). A product's two variables get half each. Unlike Java's figure, this
    depends on the fitted model alone.
    """
    sampling = sampling_for(fit.data, fit.recipe)
    counted = sampling.prior > 0
    values = sampling.space.sites.take(counted).values
    exponent, log_prior = fit.model.exponent(values), np.log(sampling.prior[counted])

    def distribution(growth: float) -> np.ndarray:
        log_weights = log_prior + growth * exponent
        weights = np.exp(log_weights - log_weights.max())
        return weights / weights.sum()

    # At the optimum, a feature's penalised mean over the presences is its mean under the fitted distribution.
    nodes, widths = np.polynomial.legendre.leggauss(_NODES)
    on_the_way = sum(width / 2 * distribution((node + 1) / 2) for node, width in zip(nodes, widths, strict=True))
    shortfall = distribution(1) - on_the_way
    shares = dict.fromkeys(fit.model.names, 0.0)
    for term in fit.model.members[0].exponent.terms:
        for name in term.variables:
            shares[name] += term.weight * float(term.feature(values) @ shortfall) / len(term.variables)
    return shares


def auc_drops(model: Model, data: TrainingData) -> dict[str, float]:
    """The training AUC lost when each variable is shuffled once, by Java's own shuffles."""
    values, count = data.presences.followed_by(data.background).values, len(data.presences)

    def score(shuffled: Values) -> float:
        prediction = model.calibration.to_scale(model.exponent({**values, **shuffled}), "cloglog").astype(np.float32)
        return auc(prediction[:count], prediction[count:])

    random, whole, drops = JavaRandom(_PERMUTATION_SEED), score({}), {}
    for name in model.names:
        order = random.order(len(values[name]))
        drops[name] = whole - score({name: values[name][order]}) if name in model.members[0].exponent.used else 0.0
    return drops


def _result(whole: Fit, scored: Scored, flags: Flags) -> Result:
    calibration, drops = whole.model.calibration, auc_drops(whole.model, whole.data)
    return Result(
        name=whole.model.species,
        training_samples=len(scored.train),
        background_points=len(scored.space),
        gain=whole.summary.gain,
        unregularized_gain=whole.summary.unregularized_gain,
        iterations=whole.summary.iterations,
        auc=auc(scored.train, scored.space),
        test=scored.held_out(),
        entropy=calibration.entropy,
        prevalence=float(calibration.to_scale(scored.space, flags.probability, flags.defaultprevalence).mean()),
        contributions=percentages(gain_shares(whole)),
        importance=percentages(drops),
        auc_drops=drops,
        thresholds=scored.omission.thresholds(flags),
    )


def predictor_for(scored: Scored, space: Sites, flags: Flags) -> Predictor:
    variables = scored.model.variables
    profiles = {each.name: Profile.of(space.values[each.name], each.categorical) for each in variables}
    predictor = Predictor(replace(scored.model, profiles=profiles), flags)
    if flags.projectionlayers and flags.writemess:
        exact = {each.name: _profile_as_numbers(space.values[each.name]) for each in variables}
        predictor = replace(predictor, novelty=replace(scored.model, profiles=exact))
    if (at := scored.omission.chosen().get(flags.applythresholdrule)) is not None:
        predictor = replace(predictor, threshold=predictor.scaled(scored.omission.cuts[at : at + 1] - _ROUNDING).item())
    return predictor


def _profile_as_numbers(values: Floats) -> Profile:
    """Java's MESS takes class codes for numbers too."""
    ordered = np.sort(values)
    step = math.ceil(len(ordered) / _MOST_MESS_VALUES)
    return Profile(float(ordered[0]), float(ordered[-1]), ordered[step // 2 :: step].copy())


def _refit(split: Split, data: TrainingData, flags: Flags, names: list[str]) -> Scored:
    """With some of the variables. The sites keep all their values, so the same presences are added."""
    part = fit(split.name, data.using(names), flags)
    return Scored(part.model, part.space, split, flags)
