"""Signs that the values given to a model are not of the kind that it was trained on: other units, or new classes."""

from collections.abc import Iterable, Iterator

import numpy as np

from maxent_sdm.arrays import Floats, Values
from maxent_sdm.data.sites import Variable
from maxent_sdm.model.model import Model

_KELVIN = 273.15
_SUSPICIOUS_RATIO = 5  # a change of units is tenfold or more, and sampling blurs it
_FEWEST_TO_JUDGE = 20
_CLASSES_LISTED = 8


def units_warnings(models: Iterable[Model], values: Values, how: str = "") -> list[str]:
    """One for each variable that seems to be in other units. `values` may be a sample, with NaN or variables absent.

    It is only a doubt, since another region can look the same. `how` says how to convert them.
    """
    warnings: dict[str, str] = {}
    for model, variable, x in _given(models, values, categorical=False):
        trained = _trained_values(model, variable.name)
        if variable.name not in warnings and trained is not None and (cause := _other_units(trained, x)):
            whose = f" for {model.species}" if model.species else ""
            warnings[variable.name] = (
                f"{variable.name} may be in other units: it runs from {x.min():.4g} to {x.max():.4g} here, and from "
                f"{trained[0]:.4g} to {trained[-1]:.4g} in training{whose}, {cause}. If so the predictions are "
                f"wrong: convert it to the training units{how}. If the units are the same, the model is used far "
                "outside the conditions that it was trained on."
            )
    return list(warnings.values())


def unseen_class_warnings(models: Iterable[Model], values: Values) -> list[str]:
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


def _given(models: Iterable[Model], values: Values, categorical: bool) -> Iterator[tuple[Model, Variable, Floats]]:
    known: dict[str, Floats] = {}
    for model in models:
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
    if ratio >= _SUSPICIOUS_RATIO and here.max() > 2 * there.max():
        return f"so its values are about {ratio:.0f} times larger"
    # A few sites may well all lie at the low end of a variable.
    if ratio <= 1 / _SUSPICIOUS_RATIO and here.max() < there.max() / 4 and (apart or len(x) >= _FEWEST_TO_JUDGE):
        return f"so its values are about {1 / ratio:.0f} times smaller"
    return None


def _listed(codes: list[float]) -> str:
    more = " and more" if len(codes) > _CLASSES_LISTED else ""
    return ", ".join(f"{code:.10g}" for code in codes[:_CLASSES_LISTED]) + more
