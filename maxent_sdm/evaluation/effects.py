"""What each variable does in a fitted model: its effect, its importance, its response curve and its jackknife."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np
from msgspec import Struct

from maxent_sdm.arrays import Floats, Values
from maxent_sdm.data.hashing import generator
from maxent_sdm.data.sites import Sites, TrainingData, Variable
from maxent_sdm.evaluation import metrics
from maxent_sdm.evaluation.cross_validation import ScoredFold, Validation
from maxent_sdm.evaluation.folds import Folds
from maxent_sdm.evaluation.scoring import Reference
from maxent_sdm.fitting.fitter import Fit
from maxent_sdm.model.model import Model
from maxent_sdm.progress import Spread
from maxent_sdm.settings.choices import OWN_REFERENCE

Score = TypeVar("Score")
Pair = tuple[float, float]

_SHUFFLES = 5
_MOST_SITES = 20_000
_STEPS = 101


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


class Importance(Struct, frozen=True):
    """A row of importance.csv."""

    variable: str
    permutation_importance: float
    auc_drop: float


def permutation_importance(model: Model, data: TrainingData, reference_kind: str, seed: int) -> list[Importance]:
    """The training AUC lost by shuffling each of the data's variables, most important first."""
    reference, random = Reference.to_draw_from(data, reference_kind), generator(seed, "importance")
    records, others = (random.permutation(each.canonical_order)[:_MOST_SITES] for each in (data.found, reference.sites))
    values = data.found.take(records).followed_by(reference.sites.take(others)).located

    def auc(exponent: Floats) -> float:
        return metrics.auc(exponent[: len(records)], exponent[len(records) :], reference.weights[others])

    def shuffled_auc(name: str) -> float:
        # An ensemble is slow to score, and averaging its members already steadies the result.
        shuffles, exponent = _SHUFFLES if len(model.members) == 1 else 1, _varying(model, values, name, uncapped)
        return float(np.mean([auc(exponent(random.permutation(values[name]))) for _ in range(shuffles)]))

    uncapped = replace(model.members[0].exponent, cap=None)(values)
    used, whole = model.used, auc(model.exponent(values))
    drops = {name: whole - shuffled_auc(name) if name in used else 0.0 for name in data.names}
    shares = percentages(drops)
    return [Importance(name, shares[name], drops[name]) for name in sorted(drops, key=lambda name: -drops[name])]


def _varying(model: Model, values: Values, name: str, uncapped: Floats) -> Callable[[Floats], Floats]:
    """The exponent for other values of one variable. Of a single model, only that variable's terms change."""
    whole = model.members[0].exponent
    if len(model.members) > 1 or whole.waves:
        return lambda x: model.exponent({**values, name: x})
    own = replace(whole, terms=tuple(term for term in whole.terms if name in term.variables), cap=None)
    fixed, cap = uncapped - own(values), np.inf if whole.cap is None else whole.cap

    def exponent(x: Floats) -> Floats:
        changed = {**values, name: x}
        return model.combine([np.minimum(fixed + own(changed), cap)], changed)

    return exponent


def percentages(amounts: Mapping[str, float]) -> dict[str, float]:
    """Each amount's share of their sum. A negative amount counts as zero."""
    total = sum(max(amount, 0) for amount in amounts.values()) or 1.0
    return {name: 100 * max(amount, 0) / total for name, amount in amounts.items()}


class Response(Struct, frozen=True):
    """Suitability (cloglog) over one variable's training range or classes, with the others at typical values."""

    variable: str
    values: list[float]
    classes: list[str]
    """The name of each value, for a categorical variable."""
    cloglog: list[float]
    fold_min: list[float] = []
    fold_max: list[float] = []


def response_curves(model: Model, data: TrainingData, fold_models: Sequence[Model] = ()) -> list[Response]:
    """The response to each of the model's variables, with the lowest and the highest of the folds' curves."""
    steps = {variable.name: _steps(model, variable) for variable in model.variables}
    varied = np.repeat(list(steps), [len(values) for values in steps.values()])
    every_step = np.concatenate(list(steps.values()))
    values = {
        variable.name: np.where(varied == variable.name, every_step, typical_value(variable, data.found))
        for variable in data.variables
    }
    curves = [model.without_geography().predict(values)]
    if fold_models:
        by_fold = [fold.without_geography().predict(values) for fold in fold_models]
        curves += [np.min(by_fold, axis=0), np.max(by_fold, axis=0)]
    responses = []
    for variable in model.variables:
        own, heights = steps[variable.name].tolist(), [curve[varied == variable.name].tolist() for curve in curves]
        classes = [variable.class_name(code) for code in own] if variable.categorical else []
        responses.append(Response(variable.name, own, classes, *heights))
    return responses


def _steps(model: Model, variable: Variable) -> Floats:
    profile = model.profiles[variable.name]
    return np.array(profile.classes) if variable.categorical else np.linspace(profile.low, profile.high, _STEPS)


def jackknife(
    names: Sequence[str], score: Callable[[list[str]], Score], spread: Spread = map, among: Sequence[str] | None = None
) -> dict[str, tuple[Score, Score]]:
    """For each variable, the score of a model without it, and of one with it alone.

    `score` fits and scores a model of the variables that it is given, which may be none. "Without" starts from the
    variables `among`, which are `names` unless given.
    """
    both = partial(_without_and_only, score, names if among is None else among)
    return dict(zip(names, spread(both, names), strict=True))


def _without_and_only(score: Callable[[list[str]], Score], among: Sequence[str], name: str) -> tuple[Score, Score]:
    return score([other for other in among if other != name]), score([name])


class Jackknife(Struct, frozen=True):
    """A row of jackknife.csv."""

    variable: str
    gain_without: float
    gain_only: float
    cv_auc_without: float | None = None
    cv_gain_without: float | None = None
    cv_auc_only: float | None = None
    cv_gain_only: float | None = None


def jackknife_gains(fit: Fit, validation: Validation | None, spread: Spread = map) -> list[Jackknife]:
    """The fit without each variable and with it alone. Each fold starts from its own variables and settings."""
    names = fit.data.names
    gains = jackknife(names, partial(_training_gain, fit), spread)
    if validation is None or not validation.scored:
        return [Jackknife(name, *gains[name]) for name in names]
    # Two tasks a fold keep an even number of workers equally busy.
    halves = [half for half in (names[::2], names[1::2]) if half]
    tasks = [(fold, half) for fold in validation.scored for half in halves]
    scores = list(spread(partial(_held_out_jackknife, validation.folds), tasks))
    held_out = {name: np.mean([own[name] for own in scores if name in own], axis=0).tolist() for name in names}
    return [Jackknife(name, *gains[name], *without, *only) for name, (without, only) in held_out.items()]


def _training_gain(fit: Fit, names: list[str]) -> float:
    summary = fit.refit(fit.data.using(names)).summary if names else None
    return summary.gain if summary else 0.0


def _held_out_jackknife(folds: Folds, task: tuple[ScoredFold, Sequence[str]]) -> dict[str, tuple[Pair, Pair]]:
    result, names = task
    fold = folds.fold(result.number)

    def auc_and_gain(chosen: list[str]) -> Pair:
        if not chosen:
            return 0.5, 0.0  # a model without variables is flat
        return fold.auc_and_gain(result.fixed.fit(fold.train.using(chosen)).model)

    return jackknife(names, auc_and_gain, among=result.model.names)
