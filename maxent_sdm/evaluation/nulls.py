"""Whether a held-out AUC beats chance, by a permutation test.

A species without preferences has records that could as well have lain anywhere else among the reference sites. So
each null species takes the real one's pattern of records to another place, and goes through all that the real one
did: folds, selection, tuning, scores. Scattering the records instead would pass any cluster off as a preference.
"""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from maxent_sdm.arrays import Floats
from maxent_sdm.data.hashing import generator
from maxent_sdm.data.sites import Sites, TrainingData
from maxent_sdm.errors import InputError
from maxent_sdm.evaluation.cross_validation import Validation, folds_for
from maxent_sdm.evaluation.folds import FoldOptions, partition_for
from maxent_sdm.evaluation.leave_one_out import SingleFolds
from maxent_sdm.evaluation.scoring import Reference
from maxent_sdm.fitting.fitter import Fitter
from maxent_sdm.notices import collected
from maxent_sdm.progress import Spread, tracked

# A finer stretch follows the chance gaps between sites, and so tears clusters of records apart.
_SHARES, _BANDS = np.linspace(0, 1, 9), 5
_NEAREST_TRIED = 100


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
    """Moves the records to other reference sites, so that a null species is like the real one in all but place."""

    def __init__(self, data: TrainingData, options: FoldOptions) -> None:
        self._data = data
        reference = Reference.to_draw_from(data, options.reference)
        _, distinct, place = np.unique(reference.sites.places, return_index=True, return_inverse=True)
        sites, self._weights = reference.sites.take(distinct), np.bincount(place, reference.weights).astype(float)
        self._as_records = _with_user_folds(_with_area_and_effort(sites, data), data, options)
        records = data.presences.ordered()
        _, first, self._counts = np.unique(records.places, return_index=True, return_counts=True)
        self._pattern, self._tried = None, min(_NEAREST_TRIED, len(sites))
        if records.has_coordinates:
            from scipy.spatial import KDTree

            square = _Square(sites, self._weights, data.geometry.geographic)
            self._pattern, self._tree = (
                square.positions(records.take(first)),
                KDTree(square.positions(sites), boxsize=1),
            )

    def draw(self, random: "np.random.Generator") -> TrainingData:
        if self._pattern is None:
            must_repeat = len(self._counts) > int(np.count_nonzero(self._weights))
            shares = self._weights / self._weights.sum()
            chosen = random.choice(len(shares), len(self._counts), replace=must_repeat, p=shares)
        else:
            flipped = random.permutation(self._pattern * random.choice([-1, 1], 2), axis=1)
            distances, near = self._tree.query(flipped + random.random(2), [*range(1, self._tried + 1)])
            # So each site draws records from an area in proportion to its weight.
            best = np.argmax(self._weights[near] / np.maximum(distances, 1e-12) ** 2, axis=1)
            chosen = near[np.arange(len(near)), best]
        return self._data.with_presences(self._as_records.take(np.repeat(chosen, self._counts)))


class _Square:
    """Stretches the map smoothly, so that the reference sites cover a unit square about evenly.

    A pattern that is shifted around this square lands where there are sites, and about as often as their weights say,
    whatever the shape of the coast or of the sampling effort.
    """

    def __init__(self, sites: Sites, weights: Floats, geographic: bool) -> None:
        self._west = _west_end(sites.x) if geographic else None
        self._eastward = _quantiles(self._eastings(sites), weights)
        # A trace of every site keeps a band defined where it has none of its own.
        self._northward = [_quantiles(sites.y, weights * (band + 1e-9)) for band in _bands(self._across(sites))]

    def positions(self, sites: Sites) -> Floats:
        """A row for each site: its share of the way east, and of the way north at that easting."""
        across = self._across(sites)
        up = _bands(across) * [np.interp(sites.y, quantiles, _SHARES) for quantiles in self._northward]
        return np.column_stack([across, up.sum(axis=0)]).clip(0, 1 - 1e-9)

    def _across(self, sites: Sites) -> Floats:
        return np.interp(self._eastings(sites), self._eastward, _SHARES)

    def _eastings(self, sites: Sites) -> Floats:
        return sites.x if self._west is None else (sites.x - self._west) % 360


def _bands(across: Floats) -> Floats:
    """A row for each of several overlapping bands from west to east, with each site's share in it."""
    return np.maximum(1 - np.abs(across * (_BANDS - 1) - np.arange(_BANDS)[:, None]), 0)


def _quantiles(values: Floats, weights: Floats) -> Floats:
    order = np.argsort(values)
    return np.interp(_SHARES, (np.cumsum(weights[order]) - weights[order] / 2) / weights.sum(), values[order])


def _west_end(longitudes: Floats) -> float:
    """The middle of the widest gap, so that a region across 180° stays whole."""
    ordered = np.sort(longitudes % 360)
    gaps = np.diff(ordered, prepend=ordered[-1] - 360)
    return float(ordered[gaps.argmax()] - gaps.max() / 2)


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
    folds, scores = folds_for(species.draw(generator(seed, "null", str(number))), options), []
    for position in range(len(folds)):
        try:
            with collected(silent=True):
                fold = folds.fold(position)
                weight = len(fold.test.presences) if isinstance(folds, SingleFolds) else 1
                scores += weight * [fold.auc_and_gain(fitter.fit(fold.train).model)]
        except (InputError, np.linalg.LinAlgError):
            continue  # as a failed fold of the real species is in no mean
    defined = [each for each in scores if not math.isnan(each[0])]
    auc, gain = np.mean(defined, axis=0) if defined else (math.nan, math.nan)
    return float(auc), float(gain)
