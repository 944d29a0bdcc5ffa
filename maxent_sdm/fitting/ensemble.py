"""One fixed recipe of unlike maxent models, whose exponents are averaged. docs/ensemble.md gives the reasons."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from maxent_sdm.arrays import Floats, Integers, Values
from maxent_sdm.data.hashing import generator
from maxent_sdm.data.sites import Sites, TrainingData
from maxent_sdm.features.terms import Shape, Term, Warp, Waves, warped
from maxent_sdm.fitting import maxent
from maxent_sdm.fitting.bias import sampling_for
from maxent_sdm.fitting.fitter import Fit, Recipe
from maxent_sdm.model.exponent import Exponent, exponent_at
from maxent_sdm.model.model import FitSummary, Model
from maxent_sdm.solver.ridge import solve_ridge

_BREAKS = 21  # of the line that rescales a variable
_PRIOR_RECORDS = 5  # pull the records' variance toward that of the sites
_RANK_SHARE = 0.5  # so that a variable's long tail does not squeeze the rest of it together
_MOST_POINTS = 50_000  # these features are held as a matrix, so larger sets are sampled
_CLASS_AMPLITUDE = 0.7  # the prior standard deviation of a class's effect


@dataclass(frozen=True, kw_only=True)
class Smoothness:
    shape: Shape
    length: float
    """The length scale, in standard deviations per variable: two random sites are about 1.4 apart."""
    amplitude: float
    """The prior standard deviation of the exponent."""
    count: int
    most_variables: int | None = None
    """For waves that each follow only a few variables, as in an additive model."""


_PARTLY_UNIFORM = 0.1

# Features (None is Maxent's choice), penalty multiplier, and the share of effort that is taken to be uniform.
_SPARSE_MEMBERS = ((None, 1.0, 0.0), (None, 1.5, _PARTLY_UNIFORM), (("threshold",), 1.0, 0.0))
# Each with its uniform share of effort.
_SMOOTH_MEMBERS = (
    (Smoothness(shape="cosine", length=0.5, amplitude=2.0, count=400, most_variables=2), 0.0),
    (Smoothness(shape="cosine", length=1.1, amplitude=2.5, count=400), _PARTLY_UNIFORM),
    (Smoothness(shape="bump", length=0.4, amplitude=1.5, count=200), _PARTLY_UNIFORM),
    (Smoothness(shape="bump", length=0.6, amplitude=2.0, count=200), 0.0),
)


@dataclass(frozen=True)
class Ensemble:
    """The fitter of the ensemble. `seed` draws the smooth members' features."""

    recipe: Recipe
    seed: int

    def with_recipe(self, recipe: Recipe) -> Self:
        return replace(self, recipe=recipe)

    def fit(self, data: TrainingData) -> Fit:
        return Fit(fit_ensemble(data, self.recipe, self.seed), data, self)


def fit_ensemble(data: TrainingData, recipe: Recipe, seed: int) -> Model:
    """The recipe gives the bias method, and a multiplier on every member's penalty."""
    models = [
        maxent.fit_model(
            data, replace(recipe, features=features, regularization=recipe.regularization * times, uniform_share=share)
        )
        for features, times, share in _SPARSE_MEMBERS
    ]
    for number, (smoothness, share) in enumerate(_SMOOTH_MEMBERS):
        smooth = fit_smooth(
            data, replace(recipe, uniform_share=share), smoothness, generator(seed, "member", str(number))
        )
        models += [smooth] if smooth is not None else []
    members = tuple(replace(model.members[0], share=1 / len(models)) for model in models)
    return maxent.renormalised(replace(models[0], members=members, summary=_summary(models, recipe)), data)


def _summary(models: list[Model], recipe: Recipe) -> FitSummary:
    fits = [model.summary for model in models if model.summary is not None]
    return replace(
        fits[0],
        features="ensemble",
        regularization=recipe.regularization,
        gain=float(np.mean([fit.gain for fit in fits])),
        unregularized_gain=float(np.mean([fit.unregularized_gain for fit in fits])),
        iterations=sum(fit.iterations for fit in fits),
        violation=max(fit.violation for fit in fits),
        converged=all(fit.converged for fit in fits),
    )


def fit_smooth(
    data: TrainingData, recipe: Recipe, smoothness: Smoothness, random: "np.random.Generator"
) -> Model | None:
    """None when no continuous variable varies."""
    sampling = sampling_for(data, recipe)
    space, surveyed = sampling.space.sites, sampling_for(data, replace(recipe, uniform_share=0)).space.sites
    if not (varying := [name for name in data.continuous_names if np.ptp(surveyed.values[name])]):
        return None
    waves = draw_features(surveyed, data.presences, varying, smoothness, random)
    classes = [
        Term("indicator", each.name, code, code, _CLASS_AMPLITUDE)
        for each in data.variables
        if each.categorical and smoothness.shape == "cosine"
        for code in np.unique(space.values[each.name]).tolist()
    ]
    sizes = np.concatenate([waves.weights, [term.weight for term in classes]])

    def features(values: Values) -> Floats:
        columns = waves.in_single_precision().features(warped(waves.warp, values))
        if classes:
            columns = np.column_stack([columns, *(term.feature(values).astype(np.float32) for term in classes)])
        columns *= sizes.astype(np.float32)
        return columns

    shares = maxent.shares_of_records(sampling)
    records, points = _sample(data.presences, random), _sample(space, random)
    targets = np.average(features(data.presences.take(records).values), axis=0, weights=shares[records])
    strength = recipe.regularization * float(shares @ shares)
    solution = solve_ridge(features(space.take(points).values), sampling.prior[points], targets, strength)
    of_waves, of_classes = np.split(solution.weights * sizes, [len(waves.weights)])
    terms = tuple(replace(term, weight=weight) for term, weight in zip(classes, of_classes.tolist(), strict=True))
    exponent = Exponent(terms, {}, waves=replace(waves, weights=of_waves))
    summary = maxent.summary_of(data, sampling, recipe, (), solution, solution.penalty)
    # The solver's own exponent is in single precision, which is enough for a cap but not for a normaliser.
    fitted = solution.exponent if sampling.capped else exponent_at(exponent, space)
    return maxent.calibrated_model(data, sampling, exponent, fitted, summary)


def _sample(sites: Sites, random: "np.random.Generator") -> Integers:
    if len(sites) <= _MOST_POINTS:
        return np.arange(len(sites))
    return np.sort(random.choice(sites.canonical_order, _MOST_POINTS, replace=False))


def draw_features(
    sites: Sites, presences: Sites, names: list[str], smoothness: Smoothness, random: "np.random.Generator"
) -> Waves:
    """Features of the variables `names`, which vary over `sites`. Each weight is a prior standard deviation."""
    if smoothness.shape == "bump":
        warp = _stretched(_warp(sites, names, 0), np.full(len(names), 1 / (smoothness.length * len(names) ** 0.5)))
        return _bumps(warp, presences, smoothness, random)
    warp = _warp(sites, names, _RANK_SHARE)
    warp = _stretched(warp, _relevance(warped(warp, sites.values), warped(warp, presences.values)) / smoothness.length)
    count, width = smoothness.count, len(names)
    followed = (
        random.integers(1, min(smoothness.most_variables, width) + 1, (count, 1))
        if smoothness.most_variables
        else width
    )
    follows = random.random((count, width)).argsort(axis=1) < followed
    frequencies = random.normal(size=(count, width)) * follows / np.sqrt(followed)
    sizes = np.full(count, smoothness.amplitude * (2 / count) ** 0.5)
    return Waves("cosine", warp, frequencies.round(4), random.uniform(0, 2 * np.pi, count).round(4), sizes)


def _stretched(warps: tuple[Warp, ...], factors: Floats) -> tuple[Warp, ...]:
    pairs = zip(warps, factors, strict=True)
    return tuple(replace(warp, scores=(warp.scores * factor).round(6)) for warp, factor in pairs)


def _bumps(warp: tuple[Warp, ...], presences: Sites, smoothness: Smoothness, random: "np.random.Generator") -> Waves:
    centres = random.permutation(np.unique(warped(warp, presences.values).round(4), axis=0))[: smoothness.count]
    bumps = Waves("bump", warp, centres, -(centres**2).sum(axis=1) / 2, np.ones(len(centres)))
    size = smoothness.amplitude / np.sqrt((bumps.features(centres) ** 2).sum(axis=1, dtype=float).mean())
    return replace(bumps, weights=np.full(len(centres), size))


def _warp(sites: Sites, names: list[str], rank_share: float) -> tuple[Warp, ...]:
    warps = []
    for name in names:
        values = np.sort(sites.values[name])
        points = np.unique(values[np.linspace(0, len(values) - 1, _BREAKS if rank_share else 2).round().astype(int)])
        warps.append(Warp(name, points, maxent.blended_scores(values, points, rank_share)))
    return tuple(warps)


def _relevance(sites: Floats, presences: Floats) -> Floats:
    """Above 1 for a variable on which the presences stand out from the sites more than usual, in mean or spread."""
    count, variance = len(presences), sites.var(axis=0)
    ratio = (count * presences.var(axis=0) / variance + _PRIOR_RECORDS) / (count + _PRIOR_RECORDS)
    divergence = (ratio - 1 - np.log(ratio) + (presences.mean(axis=0) - sites.mean(axis=0)) ** 2 / variance) / 2
    # Sampling noise alone gives a divergence of about 1/count, so with few records all variables count alike.
    relevance = (divergence + 2 / count) ** 0.25
    return relevance / np.sqrt((relevance**2).mean())
