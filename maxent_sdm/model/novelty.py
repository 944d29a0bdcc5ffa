"""How new conditions differ from those a model was trained on."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from maxent_sdm.arrays import Floats, Integers, Mask, Values
from maxent_sdm.model.model import Model, Profile

MOST_NOVEL_SHARE = 0.1
"""A range with more of itself outside the training conditions gets a warning."""
UNSEEN_CLASS = -100.0
"""The similarity of a class that training never saw, when its code lies among the others."""
_BINS = 2**13


def similarity(profile: Profile, x: Floats) -> Floats:
    """100 at the training median, 0 at the ends of the range, and outside it minus the excess as a percentage of it."""
    if len(x) < _BINS or not profile.low < profile.high:
        return _similarity(profile, x)
    bins, (between, steps, at_steps) = _bin_of(profile, x), _binned_similarity(profile)
    similarities = between.take(bins)
    stepped = np.flatnonzero(np.isnan(similarities))
    similarities[stepped] = at_steps.take(bins[stepped])
    unsettled = stepped[x[stepped] != steps.take(bins[stepped])]
    similarities[unsettled] = _similarity(profile, x[unsettled])
    return similarities


def _bin_of(profile: Profile, x: Floats) -> Integers:
    position = (x - profile.low) * (_BINS / (profile.high - profile.low))
    return position.clip(0, _BINS, out=position).astype(np.intp)


@lru_cache(maxsize=128)
def _binned_similarity(profile: Profile) -> tuple[Floats, Floats, Floats]:
    """It steps only at training values, so a map can look most cells up instead of searching.

    For each bin: its similarity, or NaN if it holds a step; and then one such step, and the similarity exactly there.
    """
    values = np.concatenate([profile.sample, profile.classes, [profile.low, profile.high]])
    steps = profile.low + (np.arange(_BINS + 1) + 0.5) * ((profile.high - profile.low) / _BINS)
    between, stepped = _similarity(profile, steps), _bin_of(profile, values)
    steps[stepped] = values
    between[stepped] = between[-1] = np.nan
    return between, steps, _similarity(profile, steps)


def _similarity(profile: Profile, x: Floats) -> Floats:
    at_most, below = np.searchsorted(profile.sample, x, "right"), np.searchsorted(profile.sample, x, "left")
    result = np.minimum(at_most, len(profile.sample) - below) * (200 / len(profile.sample))
    margin = np.minimum(x - profile.low, profile.high - x)
    if profile.classes:
        result[~np.isin(x, profile.classes)] = UNSEEN_CLASS
    return np.where(margin < 0, margin * (100 / (profile.high - profile.low or 1.0)), result)


def mess(model: Model, values: Values) -> tuple[Floats, Integers]:
    """The multivariate environmental similarity surface (Elith, Kearney & Phillips 2010), as Java Maxent has it.

    Also the variable that limits it, as a position among the sorted names; their number where nothing is novel.
    """
    return least_similar([similarity(model.profiles[name], values[name]) for name in sorted(model.names)])


def least_similar(similarities: Sequence[Floats]) -> tuple[Floats, Integers]:
    """As `mess`, from each variable's `similarity`."""
    lowest = similarities[0].copy()
    for other in similarities[1:]:
        np.minimum(lowest, other, out=lowest)
    limiting, novel = np.full(len(lowest), len(similarities), np.int16), np.flatnonzero(lowest < 0)
    limiting[novel] = np.argmin([one[novel] for one in similarities], axis=0)
    return lowest, limiting


def has_profiles(model: Model) -> bool:
    """Whether the model knows its training conditions, which a .lambdas file does not."""
    return model.profiles.keys() >= set(model.names)


def outside_training(model: Model, values: Values) -> Mask:
    """Where MESS is negative, at a small part of its cost."""
    outside = np.zeros(len(values[model.names[0]]), bool)
    for name in model.names:
        profile, x = model.profiles[name], values[name]
        outside |= ~np.isin(x, profile.classes) if profile.classes else (x < profile.low) | (x > profile.high)
    return outside


def exdet(model: Model, values: Values, novel: Mask | None = None) -> Floats:
    """ExDet (Mesgaran et al. 2014): negative outside the training ranges, and over 1 for a new combination in them.

    `novel` marks the sites that are `outside_training`, if they are known already.
    """
    assert model.covariation is not None
    distance = model.covariation.distance(values)
    outside = np.flatnonzero(outside_training(model, values) if novel is None else novel)
    excess = np.zeros(len(outside))
    for name in (variable.name for variable in model.variables if not variable.categorical):
        profile, x = model.profiles[name], values[name][outside]
        excess -= np.abs(x - x.clip(profile.low, profile.high)) / (profile.high - profile.low or 1.0)
    distance[outside[excess < 0]] = excess[excess < 0]
    return distance
