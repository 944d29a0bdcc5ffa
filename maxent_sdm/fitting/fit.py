"""One maxent model from training data."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from maxent_sdm.data.arrays import Floats
from maxent_sdm.data.sites import TrainingData
from maxent_sdm.errors import InputError
from maxent_sdm.features.candidates import Candidates
from maxent_sdm.fitting.bias import Intervals, Sampling, sampling_for
from maxent_sdm.fitting.recipe import Recipe
from maxent_sdm.model.exponent import Exponent
from maxent_sdm.model.model import FitSummary, Member, Model
from maxent_sdm.model.scales import Calibration
from maxent_sdm.settings.choices import FEATURE_CLASSES
from maxent_sdm.solver.problem import Problem
from maxent_sdm.solver.solve import solve


def fit_model(data: TrainingData, recipe: Recipe) -> Model:
    """The model without a name, thresholds or profiles, which `evaluation.describe` adds."""
    return next(fit_path(data, recipe, [recipe.regularization]))


def fit_path(data: TrainingData, recipe: Recipe, multipliers: Sequence[float]) -> Iterator[Model]:
    """A model for each penalty multiplier, each starting from the one before. Falling multipliers are quickest."""
    sampling = sampling_for(data, recipe)
    space, classes = sampling.space, recipe.classes(len(data.presences))
    candidates = Candidates(space.sites.values, data.variables, space.presences, classes, space.ranking)
    intervals = Intervals(candidates, sampling)
    solution = None
    for multiplier in multipliers:
        centres, half_widths = intervals(replace(recipe, regularization=multiplier))
        solution = solve(Problem(candidates, sampling.prior, centres, half_widths), solution)
        if not np.isfinite([solution.gain, solution.violation]).all():
            raise InputError("The variables hold numbers too extreme to fit. Rescale them, or take their logarithms.")
        weighted = zip(solution.indices.tolist(), solution.weights.tolist(), strict=True)
        terms = tuple(replace(candidates.term(index), weight=weight) for index, weight in weighted)
        summary = FitSummary(
            presences=len(data.presences),
            background=len(space.sites),
            bias=recipe.bias,
            features=_classes_in_use(data, classes),
            regularization=multiplier,
            gain=solution.gain,
            unregularized_gain=solution.gain + float(half_widths[solution.indices] @ np.abs(solution.weights)),
            iterations=solution.iterations,
            violation=solution.violation,
            converged=solution.converged,
        )
        yield calibrated_model(data, sampling, Exponent(terms, candidates.ranges), solution.exponent, summary)


def calibrated_model(
    data: TrainingData, sampling: Sampling, exponent: Exponent, fitted: Floats, summary: FitSummary
) -> Model:
    """Drop the effort, and normalise on the uniform background. `fitted` is the exponent over the sample space."""
    if sampling.capped:
        exponent = replace(exponent, cap=float(fitted.max()))
    on_background = fitted if sampling.background is sampling.space.sites else exponent(sampling.background.values)
    calibration = Calibration.over(on_background, sampling.background.weights)
    return Model("", data.variables, (Member(exponent, calibration),), calibration, summary)


def _classes_in_use(data: TrainingData, classes: Sequence[str]) -> str:
    kinds = {variable.categorical for variable in data.variables}
    used = {name for name in classes if name != "indicator" and False in kinds} | (
        {"indicator"} if True in kinds else set()
    )
    return ",".join(name for name in FEATURE_CLASSES if name in used)
