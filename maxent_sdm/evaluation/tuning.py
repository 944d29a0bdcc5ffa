"""Choosing feature classes and the penalty by held-out gain."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from maxent_sdm.data.arrays import Row
from maxent_sdm.data.sites import TrainingData
from maxent_sdm.evaluation.folds import Fold
from maxent_sdm.evaluation.metrics import beats_flat_model, shortfalls, simplest_good_enough, standard_errors
from maxent_sdm.evaluation.scoring import Reference
from maxent_sdm.fitting.fitter import Recipe
from maxent_sdm.fitting.maxent import fit_path
from maxent_sdm.model.model import Model
from maxent_sdm.settings.choices import OWN_REFERENCE, parse_features

FEATURE_SETS = ("l", "lq", "lqh", "lqph")
MULTIPLIERS = (8.0, 4.0, 2.0, 1.0, 0.5)


@dataclass(frozen=True, eq=False)
class Tuning:
    recipe: Recipe
    rows: list[Row]
    beats_flat_model: bool


def tune(recipe: Recipe, folds: Sequence[Fold]) -> Tuning:
    """Feature classes that the recipe names are kept, and only the penalty is chosen."""
    grid = [replace(each, regularization=value) for each in _feature_choices(recipe) for value in MULTIPLIERS]
    gains, terms = np.empty((2, len(folds), len(grid)))
    for row, fold in enumerate(folds):
        for column, model in enumerate(_models(fold.train, recipe)):
            gains[row, column], terms[row, column] = fold.reference.gain(model, fold.test), model.term_count
    chosen = simplest_good_enough(gains, terms.mean(axis=0))
    means, errors = gains.mean(axis=0), standard_errors(gains)
    short, short_errors = shortfalls(gains)
    rows = [
        {
            "features": ",".join(each.features or ()),
            "regularization": each.regularization,
            "cv_gain": float(means[column]),
            "cv_gain_se": float(errors[column]),
            "shortfall": float(short[column]),
            "shortfall_se": float(short_errors[column]),
            "cv_terms": float(terms[:, column].mean()),
            "chosen": column == chosen,
        }
        for column, each in enumerate(grid)
    ]
    return Tuning(grid[chosen], rows, beats_flat_model(gains[:, chosen]))


def with_aicc(rows: Sequence[Row], data: TrainingData, recipe: Recipe) -> list[Row]:
    """Add each candidate's size and AICc (Warren & Seifert 2011) when fitted to all the records."""
    reference, count = Reference.of(data, OWN_REFERENCE[recipe.bias], with_presences=True), len(data.presences)
    extended = []
    for row, model in zip(rows, _models(data, recipe), strict=True):
        terms, log_likelihood = (
            model.term_count,
            count * (reference.gain(model, data.presences) - math.log(len(reference.sites))),
        )
        spare = count - terms - 1
        aicc = 2 * terms - 2 * log_likelihood + 2 * terms * (terms + 1) / spare if spare > 0 else math.nan
        extended.append({**row, "terms": terms, "aicc": aicc})
    return extended


def _feature_choices(recipe: Recipe) -> list[Recipe]:
    if recipe.features is not None:
        return [recipe]
    return [replace(recipe, features=parse_features(initials)) for initials in FEATURE_SETS]


def _models(data: TrainingData, recipe: Recipe) -> Iterator[Model]:
    for each in _feature_choices(recipe):
        yield from fit_path(data, each, MULTIPLIERS)
