"""Choosing feature classes and the penalty by held-out gain."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from maxent_sdm.data.arrays import Floats, Row
from maxent_sdm.data.sites import Sites, TrainingData
from maxent_sdm.evaluation.folds import Fold, FoldOptions, inner_folds
from maxent_sdm.evaluation.metrics import beats_flat_model, shortfalls, simplest_good_enough, standard_errors
from maxent_sdm.evaluation.scoring import Reference
from maxent_sdm.fitting.fitter import Fit, Recipe, Wrapper
from maxent_sdm.fitting.maxent import fit_path
from maxent_sdm.model.model import Model
from maxent_sdm.notices import warn
from maxent_sdm.settings.choices import OWN_REFERENCE, parse_features

FEATURE_SETS = ("l", "lq", "lqh", "lqph")
MULTIPLIERS = (8.0, 4.0, 2.0, 1.0, 0.5)


@dataclass(frozen=True, eq=False)
class Tuning:
    """How every candidate did. The arrays have a row per fold and a column per candidate."""

    feature_choices: list[Recipe]
    """The candidates are each of these with each of MULTIPLIERS, in that order."""
    gains: Floats
    terms: Floats

    @property
    def candidates(self) -> list[Recipe]:
        return [replace(each, regularization=value) for each in self.feature_choices for value in MULTIPLIERS]

    @property
    def chosen(self) -> int:
        return simplest_good_enough(self.gains, self.terms.mean(axis=0))

    @property
    def beats_flat_model(self) -> bool:
        return beats_flat_model(self.gains[:, self.chosen])


@dataclass(frozen=True)
class Tuned(Wrapper):
    """Chooses the recipe with single maxent models on inner folds, then runs the inner fitter with it."""

    folds: FoldOptions

    def fit(self, data: TrainingData) -> Fit:
        folds = inner_folds(data, self.folds)
        if not folds:
            text = "There are too few separate records for --tune, so the default features and penalty were used."
            warn(text, "too-few-to-tune")
            return self.inner.fit(data)
        tuning = tune(self.recipe, folds)
        return self.inner.with_recipe(tuning.candidates[tuning.chosen]).fit(data).with_choice(tuning)


def tune(recipe: Recipe, folds: Sequence[Fold]) -> Tuning:
    """Score every candidate on every fold. If the recipe names feature classes, only the penalty varies."""
    choices = [recipe]
    if recipe.features is None:
        choices = [replace(recipe, features=parse_features(initials)) for initials in FEATURE_SETS]
    gains, terms = np.empty((2, len(folds), len(choices) * len(MULTIPLIERS)))
    for row, fold in enumerate(folds):
        for column, model in enumerate(_candidate_models(fold.train, choices)):
            gains[row, column], terms[row, column] = fold.gain(model), model.term_count
    return Tuning(choices, gains, terms)


def tuning_table(tuning: Tuning, data: TrainingData) -> list[Row]:
    """The rows of tuning.csv. For its size and AICc, each candidate is fitted to all of `data`."""
    reference = Reference.of(data, OWN_REFERENCE[tuning.feature_choices[0].bias], with_presences=True)
    means, errors = tuning.gains.mean(axis=0), standard_errors(tuning.gains)
    short, short_errors = shortfalls(tuning.gains)
    fitted = zip(tuning.candidates, _candidate_models(data, tuning.feature_choices), strict=True)
    return [
        {
            "features": ",".join(recipe.features or ()),
            "regularization": recipe.regularization,
            "cv_gain": float(means[column]),
            "cv_gain_se": float(errors[column]),
            "shortfall": float(short[column]),
            "shortfall_se": float(short_errors[column]),
            "cv_terms": float(tuning.terms[:, column].mean()),
            "chosen": column == tuning.chosen,
            "terms": model.term_count,
            "aicc": _aicc(model, data.presences, reference),
        }
        for column, (recipe, model) in enumerate(fitted)
    ]


def _aicc(model: Model, presences: Sites, reference: Reference) -> float:
    """As Warren & Seifert (2011) have it. NaN when the records are too few for the terms."""
    count, terms = len(presences), model.term_count
    log_likelihood = count * (reference.gain(model, presences) - math.log(len(reference.sites)))
    spare = count - terms - 1
    return 2 * terms - 2 * log_likelihood + 2 * terms * (terms + 1) / spare if spare > 0 else math.nan


def _candidate_models(data: TrainingData, feature_choices: Sequence[Recipe]) -> Iterator[Model]:
    for recipe in feature_choices:
        yield from fit_path(data, recipe, MULTIPLIERS)
