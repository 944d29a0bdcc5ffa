"""How new conditions differ from those a model was trained on."""

from collections.abc import Iterable, Iterator

import numpy as np

from maxent_sdm.data.arrays import Floats, Integers, Mask, Values
from maxent_sdm.data.sites import Variable
from maxent_sdm.model.model import Model, Profile

MOST_NOVEL_SHARE = 0.1
"""A range with more of itself outside the training conditions gets a warning."""
UNSEEN_CLASS = -100.0
"""The similarity of a class that training never saw, when its code lies among the others."""

_KELVIN = 273.15
_TIMES = 5  # "about ten times"
_FEWEST_TO_JUDGE = 20
_CLASSES_LISTED = 8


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


def units_warnings(models: Model | Iterable[Model], values: Values) -> list[str]:
    """One for each variable that seems to be in other units. `values` may be a sample, with NaN or variables absent."""
    warnings: dict[str, str] = {}
    for model, variable, x in _given(models, values, categorical=False):
        trained = _trained_values(model, variable.name)
        if variable.name not in warnings and trained is not None and (cause := _other_units(trained, x)):
            whose = f" for {model.species}" if model.species else ""
            warnings[variable.name] = (
                f"{variable.name} may be in other units: it runs from {x.min():.4g} to {x.max():.4g} here, and from "
                f"{trained[0]:.4g} to {trained[-1]:.4g} in training{whose}, {cause}. If so the predictions are "
                "wrong: convert it to the training units. If the units are the same, the model is used far outside "
                "the conditions that it was trained on."
            )
    return list(warnings.values())


def unseen_class_warnings(models: Model | Iterable[Model], values: Values) -> list[str]:
    """One for each categorical variable with codes that training did not see."""
    unseen: dict[str, set[float]] = {}
    for model, variable, x in _given(models, values, categorical=True):
        if variable.name in model.profiles:
            unseen.setdefault(variable.name, set()).update(np.setdiff1d(x, model.profiles[variable.name].classes))
    return [
        f"{name} has classes not seen in training ({_listed(sorted(codes))}). They have no effect on the score."
        for name, codes in unseen.items()
        if codes
    ]


def _given(
    models: Model | Iterable[Model], values: Values, categorical: bool
) -> Iterator[tuple[Model, Variable, Floats]]:
    known: dict[str, Floats] = {}
    for model in [models] if isinstance(models, Model) else models:
        for variable in model.variables:
            if variable.categorical == categorical and variable.name in values:
                if variable.name not in known:
                    x = values[variable.name][np.isfinite(values[variable.name])]
                    known[variable.name] = np.unique(x) if categorical else _thinned(np.sort(x))
                if len(known[variable.name]):
                    yield model, variable, known[variable.name]


def _thinned(ordered: Floats) -> Floats:
    return ordered[np.linspace(0, len(ordered) - 1, min(len(ordered), 1000)).astype(int)]


def _trained_values(model: Model, name: str) -> Floats | None:
    """Sorted, with both ends. A .lambdas file gives only the ends."""
    if name in model.profiles:
        profile = model.profiles[name]
        return np.concatenate([[profile.low], profile.sample, [profile.high]])
    ends = model.members[0].exponent.ranges.get(name)
    return None if ends is None else np.array(ends)


def _other_units(trained: Floats, x: Floats) -> str | None:
    """Both are sorted."""
    apart = x[0] > trained[-1] or x[-1] < trained[0]
    shift = abs(x[len(x) // 2] - trained[len(trained) // 2])
    for step in (1, 10):
        if apart and abs(shift - _KELVIN * step) < 40 * step and max(np.ptp(x), np.ptp(trained)) < 150 * step:
            return f"which is shifted by about {_KELVIN * step:.0f}, as between kelvin and °C"
    here, there = np.abs(x), np.abs(trained)
    if not here.any() or not there.any():
        return None
    has_spread = len(trained) > 2
    ratio = here.mean() / there.mean() if has_spread else here.max() / there.max()
    if ratio >= _TIMES and here.max() > 2 * there.max():
        return f"so its values are about {ratio:.0f} times larger"
    # A few sites may well all lie at the low end of a variable.
    if ratio <= 1 / _TIMES and here.max() < there.max() / 4 and (apart or len(x) >= _FEWEST_TO_JUDGE):
        return f"so its values are about {1 / ratio:.0f} times smaller"
    return None


def _listed(codes: list[float]) -> str:
    more = " and more" if len(codes) > _CLASSES_LISTED else ""
    return ", ".join(f"{code:.10g}" for code in codes[:_CLASSES_LISTED]) + more
