"""Choosing feature classes and the penalty among candidates."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from maxent_sdm.arrays import Floats, Row
from maxent_sdm.data.sites import Sites, TrainingData
from maxent_sdm.evaluation.comparison import beats_flat_model, shortfalls, simplest_good_enough, standard_errors
from maxent_sdm.evaluation.folds import Fold, FoldOptions, inner_folds
from maxent_sdm.evaluation.scoring import Reference
from maxent_sdm.fitting.fitter import Fit, Recipe, Wrapper
from maxent_sdm.fitting.maxent import fit_path
from maxent_sdm.model.model import Model
from maxent_sdm.notices import warn
from maxent_sdm.settings.choices import OWN_REFERENCE, TUNED_FEATURES, TUNED_MULTIPLIERS, parse_features
from maxent_sdm.settings.settings import Settings


@dataclass(frozen=True, kw_only=True)
class TuningOptions:
    """The candidates are each set of features with each multiplier."""

    features: Sequence[str] = TUNED_FEATURES
    multipliers: Sequence[float] = TUNED_MULTIPLIERS
    by: str = "gain"

    @classmethod
    def from_settings(cls, settings: Settings) -> "TuningOptions | None":
        if not settings.tune:
            return None
        return cls(
            features=settings.tune_features or (TUNED_FEATURES if settings.features == "auto" else [settings.features]),
            multipliers=settings.tune_regularization or TUNED_MULTIPLIERS,
            by=settings.tune_by,
        )


class HeldOut(NamedTuple):
    """Each has a row per fold and a column per candidate."""

    auc: Floats
    gain: Floats
    omission: Floats
    terms: Floats


class Tuning:
    """The candidates, and how each does. Scores are worked out on demand, so a fold pays only for its choice."""

    def __init__(self, data: TrainingData, folds: Sequence[Fold], recipe: Recipe, options: TuningOptions) -> None:
        self._data, self._folds, self._by = data, folds, options.by
        self._paths = [replace(recipe, features=parse_features(each)) for each in options.features]
        self._multipliers = sorted(options.multipliers, reverse=True)  # each fit starts from a simpler one
        self.candidates = [replace(each, regularization=value) for each in self._paths for value in self._multipliers]

    @cached_property
    def chosen(self) -> int:
        if self._by == "aicc":
            terms, aicc = self._on_all_records
            if not np.isnan(aicc).all():
                return _simplest_best(-aicc, terms)
            warn("Every candidate of --tune has too many terms for an AICc, so held-out gain chose.", "no-aicc")
        terms = self._held_out.terms.mean(axis=0)
        if self._by == "auc":
            return _simplest_best(self._held_out.auc.mean(axis=0), terms)
        return simplest_good_enough(self._held_out.gain, terms)

    @property
    def beats_flat_model(self) -> bool:
        return beats_flat_model(self._held_out.gain[:, self.chosen])

    def table(self) -> list[Row]:
        """The rows of tuning.csv."""
        held_out, (terms, aicc) = self._held_out, self._on_all_records
        errors, (short, short_errors) = standard_errors(held_out.gain), shortfalls(held_out.gain)
        return [
            {
                "features": ",".join(recipe.features or ()),
                "regularization": recipe.regularization,
                "cv_gain": float(held_out.gain[:, column].mean()),
                "cv_gain_se": float(errors[column]),
                "shortfall": float(short[column]),
                "shortfall_se": float(short_errors[column]),
                "cv_terms": float(held_out.terms[:, column].mean()),
                "chosen": column == self.chosen,
                "terms": int(terms[column]),
                "aicc": float(aicc[column]),
                "cv_auc": float(held_out.auc[:, column].mean()),
                "cv_omission": float(held_out.omission[:, column].mean()),
            }
            for column, recipe in enumerate(self.candidates)
        ]

    @cached_property
    def _held_out(self) -> HeldOut:
        scores = [
            [(*fold.auc_and_gain(model), fold.omission(model), model.term_count) for model in self._models(fold.train)]
            for fold in self._folds
        ]
        return HeldOut(*np.moveaxis(np.array(scores, float), -1, 0))

    @cached_property
    def _on_all_records(self) -> Floats:
        """Two rows: each candidate's number of terms, and its AICc."""
        data = self._data
        reference = Reference.of(data, OWN_REFERENCE[self._paths[0].bias], with_presences=True)
        return np.array([(each.term_count, _aicc(each, data.presences, reference)) for each in self._models(data)]).T

    def _models(self, data: TrainingData) -> Iterator[Model]:
        for recipe in self._paths:
            yield from fit_path(data, recipe, self._multipliers)


@dataclass(frozen=True)
class Tuned(Wrapper):
    """Chooses the recipe with single maxent models on inner folds, then runs the inner fitter with it."""

    folds: FoldOptions
    options: TuningOptions = TuningOptions()

    def fit(self, data: TrainingData) -> Fit:
        folds = inner_folds(data, self.folds)
        if not folds:
            text = "There are too few separate records for --tune, so the default features and penalty were used."
            warn(text, "too-few-to-tune")
            return self.inner.fit(data)
        tuning = Tuning(data, folds, self.recipe, self.options)
        return self.inner.with_recipe(tuning.candidates[tuning.chosen]).fit(data).with_choice(tuning)


def _simplest_best(scores: Floats, terms: Floats) -> int:
    """The position of the highest score; of equal ones, that with the fewest terms."""
    return int(np.lexsort((terms, -scores.round(9)))[0])


def _aicc(model: Model, presences: Sites, reference: Reference) -> float:
    """As Warren & Seifert (2011) have it. NaN when the records are too few for the terms."""
    count, terms = len(presences), model.term_count
    log_likelihood = count * (reference.gain(model, presences) - math.log(len(reference.sites)))
    spare = count - terms - 1
    return 2 * terms - 2 * log_likelihood + 2 * terms * (terms + 1) / spare if spare > 0 else math.nan
