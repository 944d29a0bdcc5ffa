"""A smooth maxent model: waves or bumps with a squared penalty, which approximates a Gaussian process."""

from dataclasses import replace

import numpy as np

from maxent_sdm.data.arrays import Floats, Integers, Values
from maxent_sdm.data.sites import Sites, TrainingData
from maxent_sdm.features.terms import Term
from maxent_sdm.fitting.bias import sampling_for
from maxent_sdm.fitting.fit import calibrated_model
from maxent_sdm.fitting.recipe import Recipe
from maxent_sdm.fitting.smooth_features import Smoothness, draw_features
from maxent_sdm.model.exponent import Exponent
from maxent_sdm.model.model import FitSummary, Model
from maxent_sdm.solver.ridge import solve_ridge

_MOST_POINTS = 50_000  # these features are held as a matrix, so larger sets are sampled
_CLASS_AMPLITUDE = 0.7


def fit_smooth(
    data: TrainingData, recipe: Recipe, smoothness: Smoothness, random: "np.random.Generator"
) -> Model | None:
    """None when no continuous variable varies."""
    sampling = sampling_for(data, recipe)
    space, surveyed = sampling.space.sites, sampling_for(data, replace(recipe, uniform_share=0)).space.sites
    continuous = [each.name for each in data.variables if not each.categorical]
    if not (varying := [name for name in continuous if np.ptp(surveyed.values[name])]):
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
        columns = [waves.features(waves.warp(values)), *(term.feature(values) for term in classes)]
        return np.column_stack([each.astype(np.float32, copy=False) for each in columns]) * sizes.astype(np.float32)

    shares = np.ones(len(data.presences)) if sampling.inverse_effort is None else sampling.inverse_effort
    shares = shares / shares.sum()
    records, points = _sample(data.presences, random), _sample(space, random)
    targets = np.average(features(data.presences.take(records).values), axis=0, weights=shares[records])
    # The prior counts for one record among the effective number, 1/Σ shares².
    strength = recipe.regularization * float(shares @ shares)
    solution = solve_ridge(features(space.take(points).values), sampling.prior[points], targets, strength)
    of_waves, of_classes = np.split(solution.weights * sizes, [len(waves.weights)])
    terms = tuple(replace(term, weight=weight) for term, weight in zip(classes, of_classes.tolist(), strict=True))
    exponent = Exponent(terms, {}, waves=replace(waves, weights=of_waves))
    summary = FitSummary(
        presences=len(data.presences),
        background=len(space),
        bias=recipe.bias,
        features="smooth",
        regularization=recipe.regularization,
        gain=solution.gain,
        unregularized_gain=solution.gain + solution.penalty,
        iterations=solution.iterations,
        violation=solution.violation,
        converged=solution.converged,
    )
    return calibrated_model(data, sampling, exponent, exponent(space.values), summary)


def _sample(sites: Sites, random: "np.random.Generator") -> Integers:
    if len(sites) <= _MOST_POINTS:
        return np.arange(len(sites))
    return np.sort(random.choice(sites.canonical_order, _MOST_POINTS, replace=False))
