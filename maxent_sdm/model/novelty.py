"""How new conditions differ from those a model was trained on."""

import numpy as np

from maxent_sdm.arrays import Floats, Integers, Mask, Values
from maxent_sdm.model.model import Model, Profile

MOST_NOVEL_SHARE = 0.1
"""A range with more of itself outside the training conditions gets a warning."""
UNSEEN_CLASS = -100.0
"""The similarity of a class that training never saw, when its code lies among the others."""


def similarity(profile: Profile, x: Floats) -> Floats:
    """100 at the training median, 0 at the ends of the range, and outside it minus the excess as a percentage of it."""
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
    names = sorted(model.names)
    lowest = similarity(model.profiles[names[0]], values[names[0]])
    limiting = np.zeros(len(lowest), np.int16)
    for position, name in enumerate(names[1:], 1):
        this = similarity(model.profiles[name], values[name])
        limiting[this < lowest] = position
        np.minimum(lowest, this, out=lowest)
    limiting[lowest >= 0] = len(names)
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


def exdet(model: Model, values: Values) -> Floats:
    """ExDet (Mesgaran et al. 2014): negative outside the training ranges, and over 1 for a new combination in them."""
    assert model.covariation is not None
    distance = model.covariation.distance(values)
    excess = np.zeros(len(distance))
    for name in (variable.name for variable in model.variables if not variable.categorical):
        profile, x = model.profiles[name], values[name]
        excess -= np.abs(x - x.clip(profile.low, profile.high)) / (profile.high - profile.low or 1.0)
    return np.where(excess < 0, excess, distance)
