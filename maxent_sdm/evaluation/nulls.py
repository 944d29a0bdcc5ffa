"""Whether a held-out AUC beats chance, by a permutation test.

A species without preferences has records that could as well have been any other sites of the reference. So each null
species takes other sites as its records, and goes through all that the real one did: folds, selection, tuning, scores.
"""

import math
from collections import Counter
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from maxent_sdm.arrays import Floats
from maxent_sdm.data.hashing import generator
from maxent_sdm.data.sites import Sites, TrainingData
from maxent_sdm.errors import InputError
from maxent_sdm.evaluation.cross_validation import Validation
from maxent_sdm.evaluation.folds import FoldOptions, Folds, partition_for
from maxent_sdm.fitting.fitter import Fitter
from maxent_sdm.notices import collected
from maxent_sdm.progress import Spread, tracked


@dataclass(frozen=True, eq=False)
class NullTest:
    auc: Floats
    """Each null species' mean over its own folds; NaN if none of them could be scored."""
    gain: Floats
    p: float
    """The share of all the scored species, the real one included, whose AUC is at least the real one's."""


def null_test(
    data: TrainingData, validation: Validation, fitter: Fitter, count: int, seed: int, spread: Spread = map
) -> NullTest:
    """`data` has the effort, if the reference needs it."""
    options = validation.folds.options
    score = partial(_null_scores, NullSpecies(data, options), fitter, options, seed)
    auc, gain = np.array(list(tracked(spread(score, range(count)), "Null models", count))).T
    as_good, scored = np.count_nonzero(auc >= validation.mean.auc - 1e-12), np.count_nonzero(~np.isnan(auc))
    return NullTest(auc, gain, float((1 + as_good) / (1 + scored)))


class NullSpecies:
    """Deals the records and the reference sites anew, so that a null species is like the real one in all but place.

    It has as many places, as many records at each, and as many places that are not among the reference sites.
    """

    def __init__(self, data: TrainingData, options: FoldOptions) -> None:
        self._data = data
        self._reference_name = "target_group" if options.reference == "target-group" else "background"
        reference, records = data.site_sets[self._reference_name], data.presences
        records = records.take(records.canonical_order)
        places, first, counts = np.unique(records.places, return_index=True, return_counts=True)
        self._places_by_count = sorted(Counter(counts.tolist()).items())
        apart = records.take(first[~np.isin(places, reference.places)])
        self._places_apart = len(apart)
        pool = reference.followed_by(apart)
        self._pool = pool.take(pool.canonical_order)
        self._as_records = _with_user_folds(_with_area_and_effort(self._pool, data), data, options)
        weights = self._pool.weights if self._reference_name == "background" else np.ones(len(pool))
        if options.reference == "effort" and self._pool.effort is not None:
            weights = weights * self._pool.effort
        self._log_weights = np.log(np.maximum(weights, np.finfo(float).tiny))

    def draw(self, random: "np.random.Generator") -> TrainingData:
        counts = np.zeros(len(self._pool), int)
        for count, places in reversed(self._places_by_count):
            # Pareto sampling: a set of records is about as likely as the product of their weights.
            keys = np.where(counts, -np.inf, count * self._log_weights + random.logistic(size=len(counts)))
            counts[np.argsort(keys)[-places:]] = count
        stays = np.ones(len(counts), bool)
        stays[random.choice(np.flatnonzero(counts), self._places_apart, replace=False)] = False
        records = self._as_records.take(np.repeat(np.arange(len(counts)), counts))
        if self._reference_name == "background":
            return replace(self._data, presences=records, background=self._pool.take(stays))
        return replace(self._data, presences=records, target_group=self._pool.take(stays))


def _with_area_and_effort(sites: Sites, data: TrainingData) -> Sites:
    """Target-group sites carry neither, so they take those of the nearest background point."""
    background = data.background
    lacking = [
        name for name in ("area", "effort") if getattr(sites, name) is None and getattr(background, name) is not None
    ]
    if not lacking:
        return sites
    if sites.has_coordinates:
        nearest = data.geometry.nearest(sites.x, sites.y, background.x, background.y)
    else:
        nearest = np.resize(background.canonical_order, len(sites))
    return replace(sites, **{name: getattr(background, name)[nearest] for name in lacking})


def _with_user_folds(sites: Sites, data: TrainingData, options: FoldOptions) -> Sites:
    """Under --fold-column, a null record is in the fold that a site without a label would join."""
    sites = replace(sites, fold=None)
    if data.presences.fold is None:
        return sites
    return replace(sites, fold=np.unique(data.presences.fold)[partition_for(data, options).fold_of(sites)])


def _null_scores(
    species: NullSpecies, fitter: Fitter, options: FoldOptions, seed: int, number: int
) -> tuple[float, float]:
    folds, scores = Folds.of(species.draw(generator(seed, "null", str(number))), options), []
    for position in range(len(folds)):
        try:
            with collected(silent=True):
                fold = folds.fold(position)
                scores.append(fold.auc_and_gain(fitter.fit(fold.train).model))
        except (InputError, np.linalg.LinAlgError):
            continue  # as a failed fold of the real species is in no mean
    defined = [each for each in scores if not math.isnan(each[0])]
    auc, gain = np.mean(defined, axis=0) if defined else (math.nan, math.nan)
    return float(auc), float(gain)
