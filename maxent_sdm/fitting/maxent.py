"""One maxent model from training data: of a species, or of the sampling effort behind its target group."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Self

import numpy as np

from maxent_sdm.arrays import Floats
from maxent_sdm.data.sites import Sites, TrainingData, Variable
from maxent_sdm.errors import InputError
from maxent_sdm.features.candidates import Candidates
from maxent_sdm.fitting.bias import SampleSpace, Sampling, sampling_for
from maxent_sdm.fitting.fitter import Fit, Recipe
from maxent_sdm.fitting.regularization import Intervals
from maxent_sdm.model.exponent import Exponent, exponent_at
from maxent_sdm.model.model import FitSummary, Member, Model
from maxent_sdm.model.scales import Calibration
from maxent_sdm.settings.choices import FEATURE_CLASSES
from maxent_sdm.solver.lasso import Problem, Solution, solve
from maxent_sdm.solver.ridge import RidgeSolution

# At full weight the group's own sites flatten the estimate, and with none the fit can diverge.
_ADDED_SHARE = 0.01
_LEAST_LOG_EFFORT = -200.0  # an estimate is never exactly zero
Solved = Solution | RidgeSolution


@dataclass(frozen=True)
class Maxent:
    """The fitter of a single model."""

    recipe: Recipe
    like: Model | None = field(default=None, kw_only=True, compare=False)
    """A like fit. Starting from it is quicker, and leads to the same optimum."""

    def with_recipe(self, recipe: Recipe) -> Self:
        return replace(self, recipe=recipe)

    def fit(self, data: TrainingData) -> Fit:
        model = next(fit_path(data, self.recipe, [self.recipe.regularization], self.like))
        return Fit(model, data, replace(self, like=model))


def fit_model(data: TrainingData, recipe: Recipe) -> Model:
    """The model without a name, thresholds or profiles, which `evaluation.scoring.describe` adds."""
    return next(fit_path(data, recipe, [recipe.regularization]))


def fit_path(
    data: TrainingData, recipe: Recipe, multipliers: Sequence[float], like: Model | None = None
) -> Iterator[Model]:
    """A model for each penalty multiplier, each starting from the one before. Falling multipliers are quickest."""
    # The refits of a jackknife share the candidates of the whole fit, and each bars those of its one missing variable.
    variables, barred = data.variables, None
    if like is not None and len(missing := set(like.variables) - set(variables)) == 1 and len(variables) > 1:
        variables, barred = tuple(dict.fromkeys([*like.variables, *variables])), missing.pop().name
    sampling, candidates, intervals = _set_up(data.presences, data.background, data.target_group, variables, recipe)
    start = [term for term in like.members[0].exponent.terms if barred not in term.variables] if like else []
    weights, classes = candidates.weights_like(start), recipe.classes(len(data.presences))
    ranges = {name: limits for name, limits in candidates.ranges.items() if name != barred}
    for multiplier in multipliers:
        centres, half_widths = intervals(replace(recipe, regularization=multiplier))
        if barred is not None:
            half_widths = np.where(candidates.using(barred), np.inf, half_widths)
        solution = solve(Problem(candidates, sampling.prior, centres, half_widths), weights)
        if not np.isfinite([solution.gain, solution.violation]).all():
            raise InputError("The variables hold numbers too extreme to fit. Rescale them, or take their logarithms.")
        weights = solution.by_candidate
        terms = tuple(replace(candidates.term(index), weight=weight) for index, weight in weights.items())
        penalty = float(half_widths[solution.indices] @ np.abs(solution.weights))
        summary = summary_of(data, sampling, replace(recipe, regularization=multiplier), classes, solution, penalty)
        yield calibrated_model(data, sampling, Exponent(terms, ranges), solution.exponent, summary)


@lru_cache(maxsize=2)
def _set_up(
    presences: Sites, background: Sites, target_group: Sites | None, variables: tuple[Variable, ...], recipe: Recipe
) -> tuple[Sampling, Candidates, Intervals]:
    sampling = sampling_for(TrainingData(variables, presences, background, target_group), recipe)
    space, classes = sampling.space, recipe.classes(len(presences))
    candidates = Candidates(space.sites.values, variables, space.presences, classes, space.ranking)
    return sampling, candidates, Intervals(candidates, sampling)


def mid_ranks(ordered: Floats, points: Floats) -> Floats:
    """The share of these sorted values that lies below each point, with half of those that equal it."""
    return (np.searchsorted(ordered, points, "left") + np.searchsorted(ordered, points, "right")) / (2 * len(ordered))


def blended_scores(ordered: Floats, points: Floats, rank_share: float) -> Floats:
    """A blend of the points' standard score and their standardised rank, among these sorted values."""
    standard = (points - ordered.mean()) / (ordered.std() or 1)
    return (1 - rank_share) * standard + rank_share * (mid_ranks(ordered, points) - 0.5) * 12**0.5


def shares_of_records(sampling: Sampling) -> Floats:
    """Each record's weight in a fit with a Gaussian prior, which counts for one record among 1/Σ shares²."""
    shares = np.ones(len(sampling.space.presences)) if sampling.inverse_effort is None else sampling.inverse_effort
    return shares / shares.sum()


def summary_of(
    data: TrainingData, sampling: Sampling, recipe: Recipe, classes: Collection[str], solution: Solved, penalty: float
) -> FitSummary:
    return FitSummary(
        presences=len(data.presences),
        background=len(sampling.space.sites),
        bias=recipe.bias,
        features=_classes_in_use(data, classes),
        regularization=recipe.regularization,
        gain=solution.gain,
        unregularized_gain=solution.gain + penalty,
        iterations=solution.iterations,
        violation=solution.violation,
        converged=solution.converged,
    )


def calibrated_model(
    data: TrainingData, sampling: Sampling, exponent: Exponent, fitted: Floats, summary: FitSummary
) -> Model:
    """Drop the effort, and normalise on the uniform background. `fitted` is the exponent over the sample space."""
    if sampling.capped:
        exponent = replace(exponent, cap=float(fitted.max()))
    is_same = sampling.background is sampling.space.sites
    on_background = fitted if is_same else exponent_at(exponent, sampling.background)
    calibration = Calibration.over(on_background, sampling.background.weights)
    return Model("", data.variables, (Member(exponent, calibration),), calibration, summary)


def renormalised(model: Model, data: TrainingData) -> Model:
    """For a model whose exponent has changed since its fit: normalised again on the uniform background."""
    background = SampleSpace.of(data.background, data.found).sites
    exponent = model.combine(model.members_at(background), background.located)
    return replace(model, calibration=Calibration.over(exponent, background.weights))


def _classes_in_use(data: TrainingData, classes: Collection[str]) -> str:
    used = set(classes) - {"indicator"} if data.continuous_names else set()
    if any(variable.categorical for variable in data.variables):
        used.add("indicator")
    return ",".join(name for name in FEATURE_CLASSES if name in used)


def estimate_effort(data: TrainingData, recipe: Recipe) -> Model:
    """Sampling effort, as an uncorrected fit to where the target group was recorded."""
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
