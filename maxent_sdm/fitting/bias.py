"""The sample space and its default distribution, under the four bias methods of Dudík, Schapire & Phillips (2005).

This is the only file that changes a fit by the method.
"""

from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np

from maxent_sdm.arrays import Floats, Integers
from maxent_sdm.data.sites import PartValues, Sites, TrainingData
from maxent_sdm.errors import InputError
from maxent_sdm.features.candidates import Ranking
from maxent_sdm.fitting.fitter import Recipe

_POINTS_PER_ADDED, _FEWEST_ADDED = 5, 100
_LEAST_RELATIVE_EFFORT = 1e-40  # so that 1/s² stays finite


@dataclass(frozen=True, eq=False)
class SampleSpace:
    """A set of sites with the presences added to it."""

    sites: Sites
    presences: Integers
    """For each presence, a position among `sites` that has its values."""
    original: Sites
    """The first of `sites`, which other species and refits share."""
    _ranked: dict[str, Ranking] = field(default_factory=dict, init=False)

    @staticmethod
    def of(sites: Sites, presences: Sites, *, add_all: bool = False) -> "SampleSpace":
        """Add the presences whose values no site has. As in Maxent, they are not compared with each other."""
        return _space(sites, presences, add_all)

    @property
    def added(self) -> int:
        return len(self.sites) - len(self.original)

    def limiting_added(self, prior: Floats, most_sites: float, most_share: float | None) -> Floats:
        """The prior, with the added presences scaled down so that the species is not compared with itself.

        They count as at most `most_sites` sites. A `most_share` of the prior, where one is given, sets that number.
        """
        original, added = np.split(prior, [len(self.original)])
        if most_share == 1 or not added.any() or not original.any():
            return prior
        if most_share is not None:
            most_sites = original.sum() * most_share / (1 - most_share) / added.mean()
        return np.concatenate([original, added * (most_sites / self.added)]) if self.added > most_sites else prior

    def ranking(self, name: str) -> Ranking:
        if name not in self._ranked:
            added = self.sites.values[name][len(self.original) :]
            self._ranked[name] = _ranking(self.original, name).followed_by(added)
        return self._ranked[name]


@lru_cache(maxsize=2)  # a fit, its refits and its scores all ask for the same ones
def _space(sites: Sites, presences: Sites, add_all: bool) -> SampleSpace:
    positions = sites.positions_of(presences)
    missing = np.flatnonzero((positions < 0) | add_all)
    positions[missing] = len(sites) + np.arange(len(missing))
    return SampleSpace(sites.followed_by(presences.take(missing)) if len(missing) else sites, positions, sites)


def _ranking(sites: Sites, name: str) -> Ranking:
    known, values = _rankings(sites), sites.values
    if name not in known:
        if isinstance(values, PartValues):
            known[name] = _ranking(values.whole, name).take(values.index)
        else:
            known[name] = Ranking.of(values[name])
    return known[name]


@lru_cache(maxsize=4)  # a background, a target group and a fold of each; with buffers, every species has its own
def _rankings(sites: Sites) -> dict[str, Ranking]:
    return {}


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
    uniform = SampleSpace.of(data.background, data.presences, add_all=recipe.add_presences == "all")
    if recipe.bias == "approx-factor":
        return Sampling(*_target_group_space(data, recipe), uniform.sites, capped=True)
    weights, most_sites = uniform.sites.weights, max(len(data.background) / _POINTS_PER_ADDED, _FEWEST_ADDED)

    def limited(prior: Floats) -> Floats:
        return uniform.limiting_added(prior, most_sites, recipe.most_added_share)

    if recipe.bias == "none":
        return Sampling(uniform, limited(weights), uniform.sites)
    effort, at_presences = _efforts(uniform, data.presences, recipe)
    if recipe.bias == "factor":
        return Sampling(uniform, limited(weights * effort), uniform.sites)
    surveyed = np.concatenate([effort[effort > 0], at_presences])
    limits = 1 / float(surveyed.max()), 1 / float(surveyed.min())
    return Sampling(uniform, limited(weights * (effort > 0)), uniform.sites, 1 / at_presences, limits)


def recording(data: TrainingData, recipe: Recipe, estimated_effort: bool) -> tuple[Sites, Floats]:
    """Where records could have been made, and the effort at each site: their density is this times the species'."""
    if recipe.bias in ("factor", "debias"):
        # An estimate of effort knows the conditions that people visit. Only the target group knows the places.
        recipe = replace(recipe, bias="approx-factor" if estimated_effort else "factor")
    sampling = sampling_for(data, recipe)
    return sampling.space.sites, sampling.prior


def _target_group_space(data: TrainingData, recipe: Recipe) -> tuple[SampleSpace, Floats]:
    if data.target_group is None:
        raise InputError("--bias approx-factor needs records that show where people looked. Give --target-group.")
    group = data.target_group.without_area
    space = SampleSpace.of(group, data.presences, add_all=recipe.add_presences == "all")
    # The presences also stand in for conditions that the group missed, and a larger group misses fewer.
    most_sites = _FEWEST_ADDED * (300 / max(len(group), 1)) ** 0.5
    visited = space.limiting_added(np.ones(len(space.sites)), most_sites, recipe.most_added_share)
    if not recipe.uniform_share:
        return space, visited
    visited = visited * ((1 - recipe.uniform_share) / visited.sum())
    everywhere = data.background.weights * (recipe.uniform_share / len(data.background))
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
