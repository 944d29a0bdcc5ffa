"""Choosing variables: by their correlations, their variance inflation, and recursive elimination."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from maxent_sdm.data.hashing import generator, scramble
from maxent_sdm.data.sites import Sites, TrainingData
from maxent_sdm.evaluation.collinearity import correlations, variance_inflations
from maxent_sdm.evaluation.comparison import beats_flat_model, simplest_good_enough
from maxent_sdm.evaluation.effects import gain_losses
from maxent_sdm.evaluation.folds import FoldOptions, bootstrap, inner_folds
from maxent_sdm.fitting.fitter import Fit, Recipe, Wrapper
from maxent_sdm.fitting.maxent import fit_model
from maxent_sdm.model.model import Model
from maxent_sdm.notices import note, warn
from maxent_sdm.settings.settings import Settings

ELIMINATION = "elimination"
_SINGLY_FROM = 12
_KEPT_PER_STEP = 0.75
_FEWEST_TO_SPLIT = 4


@dataclass(frozen=True, kw_only=True)
class SelectionOptions:
    max_correlation: float | None = None
    max_vif: float | None = None
    keep: int | str | None = None
    """How many variables elimination leaves, or "auto" to choose that on held-out records."""
    protocol: str = "same"
    """Which records select, and which then fit: the same, a split, or two bootstrap samples."""

    @classmethod
    def from_settings(cls, settings: Settings) -> "SelectionOptions | None":
        if not settings.selects:
            return None
        return cls(
            max_correlation=settings.max_correlation,
            max_vif=settings.max_vif,
            keep=settings.select,
            protocol=settings.select_protocol,
        )


class Verdict(NamedTuple):
    """What became of one variable. A row of selection.csv."""

    variable: str
    selected: bool = True
    reason: str = ""
    dropped_by: str = ""
    """The step that dropped it."""


@dataclass(frozen=True, eq=False)
class Selection:
    verdicts: list[Verdict]

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(verdict.variable for verdict in self.verdicts if verdict.selected)


@dataclass(frozen=True)
class Selected(Wrapper):
    """Chooses variables with single maxent models, then runs the inner fitter on them."""

    options: SelectionOptions
    folds: FoldOptions
    seed: int

    def fit(self, data: TrainingData) -> Fit:
        selecting, fitting = self._records_by_protocol(data.presences)
        selection = select_variables(data.with_presences(selecting), self.recipe, self.options, self.folds)
        return self.inner.fit(data.using(selection.names).with_presences(fitting)).with_choice(selection)

    def _records_by_protocol(self, presences: Sites) -> tuple[Sites, Sites]:
        """The records that select the variables, and those that fit the model."""
        if self.options.protocol == "same":
            return presences, presences
        if self.options.protocol == "bootstrap":
            random = generator(self.seed, "selection")
            return bootstrap(presences, random), bootstrap(presences, random)
        places, place_of = np.unique(scramble(presences.places, self.seed), return_inverse=True)
        if len(places) < _FEWEST_TO_SPLIT:
            text = "There are too few separate records to split, so the same ones selected and fitted the variables."
            warn(text, "too-few-to-split")
            return presences, presences
        first_half = place_of < len(places) // 2
        selecting, fitting = presences.take(first_half), presences.take(~first_half)
        text = f"Under --select-protocol split, {len(fitting):,} of its {len(presences):,} records fitted the model."
        note(text, "split-records")
        return selecting, fitting


def select_variables(data: TrainingData, recipe: Recipe, options: SelectionOptions, folds: FoldOptions) -> Selection:
    """Each step sees the variables that are left, and returns those to drop with the reason for each."""
    verdicts = {name: Verdict(name) for name in data.names}

    def without(step: str, reasons: dict[str, str]) -> TrainingData:
        verdicts.update({name: Verdict(name, False, reason, step) for name, reason in reasons.items()})
        return data.using([name for name, verdict in verdicts.items() if verdict.selected])

    if options.max_correlation is not None:
        data = without("correlation", _correlated(data, recipe, options.max_correlation))
    if options.max_vif is not None:
        data = without("vif", _inflated(data, recipe, options.max_vif))
    if options.keep is not None:
        count = options.keep if isinstance(options.keep, int) else _best_count(data, recipe, folds)
        data = without(ELIMINATION, _weakest(data, recipe, count))
    return Selection(list(verdicts.values()))


def _correlated(data: TrainingData, recipe: Recipe, limit: float) -> dict[str, str]:
    """The variables to drop, with reasons. Of a correlated pair, the one with more gain on its own stays."""
    names = data.continuous_names
    matrix = correlations(data.background.values, names)
    clashes = (np.abs(matrix) > limit) & ~np.eye(len(names), dtype=bool)
    gains = {at: _gain_alone(data, recipe, names[at]) for at in np.flatnonzero(clashes.any(axis=1)).tolist()}
    kept: list[int] = []
    dropped = {}
    for position in sorted(gains, key=gains.__getitem__, reverse=True):
        rival = next((other for other in kept if clashes[position, other]), None)
        if rival is None:
            kept.append(position)
        else:
            dropped[names[position]] = f"correlated with {names[rival]} (r = {matrix[position, rival]:.2f})"
    return dropped


def _inflated(data: TrainingData, recipe: Recipe, limit: float) -> dict[str, str]:
    """The variables to drop, with reasons. Of those with the highest inflation, the one with least gain alone goes."""
    names = data.continuous_names
    matrix, left = correlations(data.background.values, names), list(range(len(names)))
    dropped = {}
    while len(left) > 1 and (highest := (inflations := variance_inflations(matrix[np.ix_(left, left)])).max()) >= limit:
        tied = [left[at] for at in np.flatnonzero(np.isclose(inflations, highest, rtol=1e-9))]
        worst = tied[0] if len(tied) == 1 else min(tied, key=lambda at: _gain_alone(data, recipe, names[at]))
        left.remove(worst)
        reason = "an exact combination of others" if np.isinf(highest) else f"variance inflation of {highest:,.1f}"
        dropped[names[worst]] = reason
    return dropped


def _gain_alone(data: TrainingData, recipe: Recipe, name: str) -> float:
    summary = fit_model(data.using([name]), replace(recipe, features=("linear", "quadratic"))).summary
    return round(summary.gain, 9) if summary else 0.0


def _weakest(data: TrainingData, recipe: Recipe, count: int) -> dict[str, str]:
    """The variables that elimination drops to leave `count`, with reasons."""
    dropped: dict[str, str] = {}
    left = data.names
    for model in _eliminate(data, recipe, count):
        dropped |= {name: f"among the weakest when {len(left)} were left" for name in left if name not in model.names}
        left = model.names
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


def _best_count(data: TrainingData, recipe: Recipe, options: FoldOptions) -> int:
    """The fewest variables whose held-out gain is as good as the best, within chance."""
    folds = inner_folds(data, options)
    if not folds:
        warn(
            "There are too few separate records for --select auto, so no variable was eliminated.", "too-few-to-select"
        )
        return len(data.names)
    paths = [[(len(each.names), fold.gain(each)) for each in _eliminate(fold.train, recipe, 1)] for fold in folds]
    sizes: Sequence[int] = [size for size, _ in paths[0]]
    gains = np.array(paths)[:, :, 1]
    best = simplest_good_enough(gains, sizes)
    if not beats_flat_model(gains[:, best]):
        warn(
            "On held-out records, the choice of --select auto is no better than a flat model, within chance.",
            "flat-selection",
        )
    return sizes[best]
