"""Dividing sites among folds, and each fold's training and held-out data."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from maxent_sdm.arrays import Floats, Integers
from maxent_sdm.data.hashing import Hashes, fingerprints, scramble
from maxent_sdm.data.sites import Sites, TrainingData
from maxent_sdm.errors import InputError
from maxent_sdm.evaluation import metrics
from maxent_sdm.evaluation.scoring import Reference, tenth_percentile
from maxent_sdm.fitting.fitter import Recipe
from maxent_sdm.fitting.maxent import estimate_effort, with_effort
from maxent_sdm.geo.distance import KM_PER_DEGREE, Geometry
from maxent_sdm.model.model import Model
from maxent_sdm.settings.settings import Settings

_BLOCKS_PER_FOLD = 3
_PLACES_PER_BLOCK = 3
_LEAST_FAIR_SHARE = 0.7
_FEWEST_FOR_CHOOSING = 6


@dataclass(frozen=True, kw_only=True)
class FoldOptions:
    """How folds are drawn, and what is worked out again inside each."""

    method: str = "spatial"
    """spatial, random, temporal or none. With none, selection and tuning still use spatial folds."""
    count: int = 5
    block_km: float | None = None
    column: str | None = None
    """The name of the user's column of folds."""
    seed: int = 0
    reference: str = "uniform"
    """What presences are scored against."""
    buffer_km: float | None = None
    estimate_effort: Callable[[TrainingData], Model] | None = None
    """Given unless the effort is known, or is not used."""

    @classmethod
    def from_settings(cls, settings: Settings) -> "FoldOptions":
        return cls(
            method=settings.cv,
            count=settings.folds,
            block_km=settings.block_size,
            column=settings.fold_column,
            seed=settings.seed,
            reference=settings.reference,
            buffer_km=settings.buffer,
            estimate_effort=partial(estimate_effort, recipe=Recipe.from_settings(settings))
            if settings.estimates_effort
            else None,
        )


@dataclass(frozen=True, eq=False)
class Partition:
    """A rule that gives any site its fold. Every fold holds a presence, so there may be fewer than were asked for."""

    names: tuple[str, ...]
    fold_of: Callable[[Sites], Integers]
    block_km: float | None = None


def random_partition(presences: Sites, folds: int, seed: int) -> Partition:
    return _balanced(lambda sites: sites.places, presences, folds, seed)


def spatial_partition(
    presences: Sites, geometry: Geometry, folds: int, seed: int, block_km: float | None = None
) -> Partition:
    """Square blocks dealt to the folds. Without a size, the largest that are numerous enough and balance the folds."""
    if block_km is not None:
        return _balanced(partial(_blocks, geometry, block_km, seed), presences, folds, seed, block_km)
    extent = float(np.linalg.norm(np.ptp(geometry.points(presences.x, presences.y), axis=0)))
    places = len(np.unique(presences.places))
    # Asking few records for many blocks would shrink them until the folds were no longer apart.
    wanted = min(_BLOCKS_PER_FOLD * folds, max(places // _PLACES_PER_BLOCK, folds), places)
    top = math.ceil(2 * math.log2(extent or 1))
    for step in range(top, top - 80, -1):
        size = float(f"{2 ** (step / 2):.2g}")
        counts = np.unique(_blocks(geometry, size, seed, presences), return_counts=True)[1]
        if len(counts) < wanted:
            continue
        partition = spatial_partition(presences, geometry, folds, seed, size)
        smallest = np.bincount(partition.fold_of(presences)).min()
        # Records piled on one spot cannot be balanced by any smaller block.
        piled = counts.max() == np.unique(presences.places, return_counts=True)[1].max()
        if piled or smallest >= math.floor(_LEAST_FAIR_SHARE * len(presences) / folds):
            return partition
    return random_partition(presences, folds, seed)


def temporal_partition(periods: Integers, folds: int) -> Partition:
    """Runs of consecutive periods, with about equal numbers of the presences, whose `periods` these are."""
    distinct, counts = np.unique(periods, return_counts=True)
    middles = (np.cumsum(counts) - counts / 2) / counts.sum()
    firsts = np.unique((middles * folds).astype(int), return_index=True)[1]
    starts = distinct if len(distinct) <= folds else distinct[firsts]

    def fold_of(sites: Sites) -> Integers:
        assert sites.period is not None
        return np.searchsorted(starts[1:], sites.period, "right")

    return Partition(tuple(str(number + 1) for number in range(len(starts))), fold_of)


def user_partition(data: TrainingData, spatial: bool, seed: int) -> Partition:
    """The folds of --fold-column. A site without one joins the nearest presence's, or a random one if not `spatial`."""
    presences = data.presences
    assert presences.fold is not None
    codes, of_presences = np.unique(presences.fold, return_inverse=True)
    renumbered = np.full(len(data.fold_names) + 1, -1)
    renumbered[codes] = np.arange(len(codes))
    places, first = np.unique(presences.places, return_index=True)

    def fold_of(sites: Sites) -> Integers:
        guessed: Integers
        if spatial:
            guessed = of_presences[data.geometry.nearest(sites.x, sites.y, presences.x, presences.y)]
        else:
            guessed = _look_up(places, of_presences[first], sites.places, len(codes), seed)
        if sites.fold is None:
            return guessed
        # A site in a fold without presences has the number -1, and always trains.
        given = np.where(sites.fold >= 0, renumbered[sites.fold], guessed)
        # A record's twin in the target group must leave with it, whatever its own label.
        return given if sites is presences else np.where(np.isin(sites.places, places), guessed, given)

    return Partition(tuple(data.fold_names[code] for code in codes), fold_of)


def _blocks(geometry: Geometry, km: float, seed: int, sites: Sites) -> Hashes:
    shift_x, shift_y = scramble(np.arange(2, dtype=np.uint64), seed) / 2**64
    if geometry.on_globe:
        longitude, latitude = geometry.degrees(sites.x, sites.y)
        row = np.floor(latitude * KM_PER_DEGREE / km + shift_y)
        middle = np.radians(((row + 0.5 - shift_y) * km / KM_PER_DEGREE).clip(-89, 89))
        across: Floats = ((longitude + 180) % 360 - 180) * KM_PER_DEGREE * np.cos(middle)
    else:
        across = sites.x * geometry.most_km_per_unit
        row = np.floor(sites.y * geometry.most_km_per_unit / km + shift_y)
    return fingerprints((row, np.floor(across / km + shift_x)))


def _balanced(
    block_of: Callable[[Sites], Hashes], presences: Sites, folds: int, seed: int, block_km: float | None = None
) -> Partition:
    """Deal the blocks that hold presences, fullest first, each to the fold that has fewest so far."""
    blocks, counts = np.unique(block_of(presences), return_counts=True)
    folds = min(folds, len(blocks))
    totals, dealt = [0] * folds, np.empty(len(blocks), int)
    for block in np.lexsort((scramble(blocks, seed), -counts)).tolist():
        dealt[block] = fold = totals.index(min(totals))
        totals[fold] += counts.item(block)
    names = tuple(str(number + 1) for number in range(folds))
    return Partition(names, lambda sites: _look_up(blocks, dealt, block_of(sites), folds, seed), block_km)


def _look_up(known: Hashes, dealt: Integers, blocks: Hashes, folds: int, seed: int) -> Integers:
    """The fold of each block; one without presences falls to a fold at random."""
    position = np.searchsorted(known, blocks).clip(max=len(known) - 1)
    return np.where(known[position] == blocks, dealt[position], (scramble(blocks, seed) % np.uint64(folds)).astype(int))


def partition_for(data: TrainingData, options: FoldOptions) -> Partition:
    spatial = options.method != "random" and data.presences.has_coordinates
    if data.presences.fold is not None and len(np.unique(data.presences.fold)) > 1:
        return user_partition(data, spatial, options.seed)
    periods = data.presences.period
    if options.method == "temporal" and periods is not None and len(np.unique(periods)) > 1:
        return temporal_partition(periods, options.count)
    if spatial:
        return spatial_partition(data.presences, data.geometry, options.count, options.seed, options.block_km)
    return random_partition(data.presences, options.count, options.seed)


@dataclass(frozen=True, eq=False)
class Fold:
    """The data that trains a model, and the held-out data that scores it."""

    train: TrainingData
    test: TrainingData
    reference: Reference
    borrowed_reference: bool = False
    """The fold has no reference site of its own, so those of all the folds stand in."""

    def gain(self, model: Model) -> float:
        return self.reference.gain(model, self.test.presences)

    def auc_and_gain(self, model: Model) -> tuple[float, float]:
        present, others = model.exponent(self.test.presences.located), model.exponent(self.reference.sites.located)
        weights = self.reference.weights
        return metrics.auc(present, others, weights), metrics.gain(present, others, weights)

    def omission(self, model: Model) -> float:
        """The share of the held-out records below the p10 threshold of the training records."""
        held_out = model.exponent(self.test.presences.located)
        trained = model.exponent_for_thresholds(self.train.presences, left_out=True)
        return float(np.mean(held_out < tenth_percentile(trained) - metrics.ROUNDING))

    @property
    def signature(self) -> list[float]:
        """Two numbers that agree between runs only if they held out the same records against the same reference."""
        presences = self.test.presences
        weighted = ((presences, np.ones(len(presences))), (self.reference.sites, self.reference.weights))
        return [float(weights @ (scramble(sites.places) / 2**64) / weights.sum()) for sites, weights in weighted]


@dataclass(frozen=True, eq=False)
class Folds:
    """A species' sites with their folds. A fold's data is built on demand, so only one is in memory at a time."""

    data: TrainingData
    options: FoldOptions
    names: tuple[str, ...]
    block_km: float | None
    numbers: Mapping[str, Integers]
    """For each of the data's `site_sets`, every site's fold as a position in `names`."""

    @classmethod
    def of(cls, data: TrainingData, options: FoldOptions, partition: Partition | None = None) -> "Folds":
        """Without a partition, the options decide it."""
        partition = partition or partition_for(data, options)
        numbers = {name: partition.fold_of(sites) for name, sites in data.site_sets.items()}
        return cls(data, options, partition.names, partition.block_km, numbers)

    def __len__(self) -> int:
        return len(self.names)

    def fold(self, number: int) -> Fold:
        """A fold whose buffer and effort estimate come from its training records alone."""
        train, test, whole = self.part(number, held_out=False), self.part(number, held_out=True), self.data
        if self.options.buffer_km is not None:
            train = _within_buffer(train, self.options.buffer_km)
        if not len(train.background):
            raise InputError("no background point is left outside the fold")
        if self.options.estimate_effort is not None:
            effort = self.options.estimate_effort(train)
            train, test, whole = (with_effort(each, effort) for each in (train, test, whole))
        return self._with_reference(train, test, whole)

    def inner_fold(self, number: int) -> Fold:
        """A fold of data that already has its buffer and effort."""
        return self._with_reference(self.part(number, held_out=False), self.part(number, held_out=True), self.data)

    def part(self, number: int, *, held_out: bool) -> TrainingData:
        parts: dict[str, Any] = {
            name: sites.part((self.numbers[name] == number) == held_out) for name, sites in self.data.site_sets.items()
        }
        return replace(self.data, **parts)

    def _with_reference(self, train: TrainingData, test: TrainingData, whole: TrainingData) -> Fold:
        reference = Reference.of(test, self.options.reference)
        if np.count_nonzero(reference.weights) >= 2:
            return Fold(train, test, reference)
        return Fold(train, test, Reference.of(whole, self.options.reference), borrowed_reference=True)


def _within_buffer(data: TrainingData, km: float) -> TrainingData:
    def near(sites: Sites) -> Sites:
        return sites.take(data.geometry.within(km, sites.x, sites.y, data.presences.x, data.presences.y))

    group = data.target_group
    return replace(data, background=near(data.background), target_group=None if group is None else near(group))


def inner_folds(data: TrainingData, options: FoldOptions) -> list[Fold]:
    """Folds for choosing variables or settings; none when the records are too few to compare anything."""
    if len(np.unique(data.presences.places)) < _FEWEST_FOR_CHOOSING:
        return []
    folds = Folds.of(data, options)
    if len(folds) < 2:
        return []
    usable = [fold for fold in map(folds.inner_fold, range(len(folds))) if len(fold.train.background)]
    return usable if len(usable) > 1 else []


def bootstrap(sites: Sites, random: "np.random.Generator") -> Sites:
    """A sample with replacement, which does not depend on the order of the records."""
    return sites.take(sites.canonical_order[np.sort(random.integers(len(sites), size=len(sites)))])
