"""Choosing variables: by their correlations, and by recursive elimination."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from maxent_sdm.data.arrays import Row
from maxent_sdm.data.sites import TrainingData
from maxent_sdm.evaluation.effects import gain_losses
from maxent_sdm.evaluation.folds import inner_folds
from maxent_sdm.evaluation.metrics import beats_flat_model, correlations, simplest_good_enough
from maxent_sdm.fitting.fitter import Recipe
from maxent_sdm.fitting.maxent import fit_model
from maxent_sdm.model.model import Model
from maxent_sdm.notices import warn
from maxent_sdm.settings.settings import Settings

ELIMINATED = "among the weakest"
_SINGLY_FROM = 12
_KEPT_PER_STEP = 0.75


@dataclass(frozen=True, eq=False)
class Selection:
    names: tuple[str, ...]
    rows: list[Row]
    """A row per variable, with why and when it was dropped."""


def select_variables(data: TrainingData, recipe: Recipe, settings: Settings) -> Selection:
    rows: dict[str, Row] = {name: {"variable": name, "selected": True, "reason": ""} for name in data.names}
    if settings.max_correlation is not None:
        for name, reason in _correlated(data, recipe, settings.max_correlation).items():
            rows[name].update(selected=False, reason=reason)
        data = data.using([name for name in rows if rows[name]["selected"]])
    if settings.select is not None:
        count = settings.select if isinstance(settings.select, int) else _best_count(data, recipe, settings)
        for model in _eliminate(data, recipe, count):
            for name in set(data.names) - set(model.names):
                rows[name].update(selected=False, reason=f"{ELIMINATED} when {len(data.names)} were left")
            data = data.using(model.names)
    return Selection(data.names, list(rows.values()))


def _correlated(data: TrainingData, recipe: Recipe, limit: float) -> dict[str, str]:
    """The variables to drop, with reasons. Of a correlated pair, the one with more gain on its own stays."""
    names = [variable.name for variable in data.variables if not variable.categorical]
    matrix = correlations(data.background.values, names)
    clashes = (np.abs(matrix) > limit) & ~np.eye(len(names), dtype=bool)
    simple = replace(recipe, features=("linear", "quadratic"))

    def gain_alone(position: int) -> float:
        summary = fit_model(data.using([names[position]]), simple).summary
        return round(summary.gain, 9) if summary else 0.0

    kept: list[int] = []
    dropped = {}
    for position in sorted(np.flatnonzero(clashes.any(axis=1)).tolist(), key=gain_alone, reverse=True):
        rival = next((other for other in kept if clashes[position, other]), None)
        if rival is None:
            kept.append(position)
        else:
            dropped[names[position]] = f"correlated with {names[rival]} (r = {matrix[position, rival]:.2f})"
    return dropped


def _eliminate(data: TrainingData, recipe: Recipe, count: int) -> Iterator[Model]:
    """Models on ever fewer variables, down to `count`. Many variables go several at a time, and the last singly."""
    model = fit_model(data, recipe)
    yield model
    while len(model.names) > count:
        size, losses = len(model.names), gain_losses(model, data, recipe.bias)
        size = max(count, size - 1 if size <= _SINGLY_FROM else max(_SINGLY_FROM, int(size * _KEPT_PER_STEP)))
        used = model.members[0].exponent.used
        data = data.using(sorted(losses, key=lambda name: (name in used, losses[name]), reverse=True)[:size])
        # Dropping variables without weight leaves the optimum where it is.
        model = replace(model, variables=data.variables) if set(used) <= set(data.names) else fit_model(data, recipe)
        yield model


def _best_count(data: TrainingData, recipe: Recipe, settings: Settings) -> int:
    folds = inner_folds(data, settings)
    if not folds:
        warn("There are too few separate records for --select auto, so no variable was eliminated.")
        return len(data.names)
    paths = [
        [(len(each.names), fold.reference.gain(each, fold.test)) for each in _eliminate(fold.train, recipe, 1)]
        for fold in folds
    ]
    sizes: Sequence[int] = [size for size, _ in paths[0]]
    gains = np.array(paths)[:, :, 1]
    best = simplest_good_enough(gains, sizes)
    if not beats_flat_model(gains[:, best]):
        warn("On held-out records, the choice of --select auto is no better than a flat model, within chance.")
    return sizes[best]
