"""The four bias methods of Dudík, Schapire & Phillips (2005). The only file that branches on the method."""

from dataclasses import dataclass, replace

import numpy as np

from maxent_sdm.data.arrays import Floats
from maxent_sdm.data.sites import Sites, TrainingData
from maxent_sdm.errors import InputError
from maxent_sdm.features.candidates import Candidates
from maxent_sdm.fitting import regularization
from maxent_sdm.fitting.recipe import Recipe
from maxent_sdm.fitting.sample_space import SampleSpace

_LEAST_RELATIVE_EFFORT = 1e-40  # so that 1/s² stays finite


@dataclass(frozen=True, eq=False)
class Sampling:
    """How a bias method sees the data."""

    space: SampleSpace
    prior: Floats
    """The default distribution q0 over the space, in any unit."""
    background: Sites
    """The uniform background with its added presences, on which every method's predictions are normalised."""
    inverse_effort: Floats | None = None
    """For `debias`: 1/s at each presence."""
    inverse_effort_range: tuple[float, float] = (1.0, 1.0)
    capped: bool = False


def sampling_for(data: TrainingData, recipe: Recipe) -> Sampling:
    add_all = recipe.add_presences == "all"
    uniform = SampleSpace.of(data.background, data.presences, add_all=add_all)
    if recipe.bias == "approx-factor":
        space, prior = _target_group_space(data, recipe.uniform_share, add_all)
        return Sampling(space, prior, uniform.sites, capped=True)
    prior = uniform.sites.weights
    if uniform.added and recipe.most_added_share < 1:
        original, added = prior[: -uniform.added], prior[-uniform.added :]
        added *= min(1, original.sum() * recipe.most_added_share / (1 - recipe.most_added_share) / added.sum())
    if recipe.bias == "none":
        return Sampling(uniform, prior, uniform.sites)
    effort, at_presences = _efforts(uniform, data.presences, recipe)
    if recipe.bias == "factor":
        return Sampling(uniform, prior * effort, uniform.sites)
    surveyed = np.concatenate([effort[effort > 0], at_presences])
    limits = 1 / float(surveyed.max()), 1 / float(surveyed.min())
    return Sampling(uniform, prior * (effort > 0), uniform.sites, 1 / at_presences, limits)


def _target_group_space(data: TrainingData, uniform_share: float, add_all: bool) -> tuple[SampleSpace, Floats]:
    if data.target_group is None:
        raise InputError("--bias approx-factor needs records that show where people looked. Give --target-group.")
    group = replace(data.target_group, area=None)  # sites that people visited already scale with area
    space = SampleSpace.of(group, data.presences, add_all=add_all)
    if not uniform_share:
        return space, np.ones(len(space.sites))
    visited = np.full(len(space.sites), (1 - uniform_share) / len(space.sites))
    everywhere = data.background.weights * (uniform_share / len(data.background))
    return replace(space, sites=space.sites.followed_by(data.background)), np.concatenate([visited, everywhere])


def _efforts(space: SampleSpace, presences: Sites, recipe: Recipe) -> tuple[Floats, Floats]:
    """Effort over the space and at the presences, with mean 1 over the space so that its unit changes nothing."""
    if space.sites.effort is None or presences.effort is None:
        raise InputError(f"--bias {recipe.bias} needs the sampling effort. Give --bias-grid or --target-group.")
    known = np.concatenate([space.sites.effort, presences.effort])
    if not (known > 0).any():
        raise InputError("The sampling effort is zero at every site of this fit. Check --bias-grid or --bias-column.")
    # Someone looked wherever the species was recorded, so the effort there cannot be zero.
    floor = _LEAST_RELATIVE_EFFORT * known.max()
    least = max(known[known > 0].min(), floor)
    effort = np.where(space.sites.effort > 0, np.maximum(space.sites.effort, floor), 0.0)
    effort[space.presences] = np.maximum(effort[space.presences], least)
    mean, share = np.average(effort, weights=space.sites.weights), recipe.uniform_share
    return (1 - share) * effort / mean + share, (1 - share) * np.maximum(presences.effort, least) / mean + share


class Intervals:
    """The interval in which each candidate's expectation must lie. What does not depend on the penalty is kept."""

    def __init__(self, candidates: Candidates, sampling: Sampling) -> None:
        self._candidates, self._sampling = candidates, sampling
        at = sampling.space.presences
        self._count = count = len(at)
        each = np.full(count, 1 / count)
        self._shares = candidates.moments(at, each, 1)
        inverse = np.ones(count) if sampling.inverse_effort is None else sampling.inverse_effort
        self._means = self._shares if sampling.inverse_effort is None else candidates.moments(at, each * inverse, 1)
        squares = candidates.moments(at, each * inverse**2, 2)
        spreads = regularization.deviations(self._means, squares, count, sampling.inverse_effort_range[1] / 2)
        self._spreads = regularization.with_hinge_floor(candidates, spreads, inverse.mean() / count**0.5)

    def __call__(self, recipe: Recipe) -> tuple[Floats, Floats]:
        """The centres and half-widths."""
        per_deviation = regularization.widths_per_deviation(self._candidates, recipe, self._count)
        centres = self._means
        widths: Floats = per_deviation * self._spreads
        if self._sampling.inverse_effort is not None:
            centres, widths = self._debiased(self._sampling.inverse_effort, widths, per_deviation)
        return centres, regularization.with_least_widths(self._candidates, widths, self._shares, recipe, self._count)

    def _debiased(self, inverse: Floats, widths: Floats, per_deviation: Floats) -> tuple[Floats, Floats]:
        """Algorithm 1 of the paper: bounds on the mean of f/s, divided by bounds on the mean of 1/s."""
        least, most = self._sampling.inverse_effort_range
        mean = inverse.mean(keepdims=True)
        spread = regularization.deviations(mean, (inverse**2).mean(keepdims=True), self._count, (most - least) / 2)
        lowest, highest = (np.clip(mean + sign * per_deviation * spread, least, most) for sign in (-1, 1))
        low = np.clip(np.maximum(self._means - widths, 0) / highest, 0, 1)
        high = np.clip(np.minimum(self._means + widths, most) / lowest, 0, 1)
        return (low + high) / 2, (high - low) / 2
