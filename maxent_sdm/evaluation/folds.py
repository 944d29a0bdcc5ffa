"""Training and held-out data for each fold."""

from dataclasses import dataclass, replace

import numpy as np

from maxent_sdm.data.arrays import Integers
from maxent_sdm.data.hashing import scramble
from maxent_sdm.data.sites import Sites, TrainingData
from maxent_sdm.errors import InputError
from maxent_sdm.evaluation.partition import Partition, random_partition, spatial_partition, user_partition
from maxent_sdm.evaluation.reference import Reference
from maxent_sdm.fitting.effort import estimate_effort, with_effort
from maxent_sdm.fitting.recipe import Recipe
from maxent_sdm.settings.settings import Settings


def partition_for(data: TrainingData, settings: Settings) -> Partition:
    spatial = settings.cv != "random"
    if data.presences.fold is not None and len(np.unique(data.presences.fold)) > 1:
        return user_partition(data, spatial, settings.seed)
    if spatial:
        return spatial_partition(data.presences, data.geometry, settings.folds, settings.seed, settings.block_size)
    return random_partition(data.presences, settings.folds, settings.seed)


@dataclass(frozen=True, eq=False)
class Fold:
    train: TrainingData
    test: Sites
    reference: Reference
    borrowed_reference: bool = False
    """The fold has no reference site of its own, so those of all the folds stand in."""

    @property
    def signature(self) -> list[float]:
        """Two numbers that agree between runs only if they held out the same records against the same reference."""
        weighted = ((self.test, np.ones(len(self.test))), (self.reference.sites, self.reference.weights))
        return [float(weights @ (scramble(sites.places) / 2**64) / weights.sum()) for sites, weights in weighted]


@dataclass(frozen=True, eq=False)
class Splits:
    """A species' sites with their folds. A fold's data is built on demand, so only one is in memory at a time."""

    data: TrainingData
    names: tuple[str, ...]
    of_presences: Integers
    of_background: Integers
    of_target_group: Integers | None

    @classmethod
    def of(cls, data: TrainingData, partition: Partition) -> "Splits":
        fold_of, group = partition.fold_of, data.target_group
        of_group = None if group is None else fold_of(group)
        return cls(data, partition.names, fold_of(data.presences), fold_of(data.background), of_group)

    def inner_fold(self, number: int, reference: str) -> Fold:
        """A fold of data that already has its buffer and effort."""
        return self._fold(self.part(number, held_out=False), self.part(number, held_out=True), self.data, reference)

    def fold(self, number: int, settings: Settings) -> Fold:
        """A fold whose buffer and effort estimate come from its training records alone."""
        train, test, whole = self.part(number, held_out=False), self.part(number, held_out=True), self.data
        if settings.buffer is not None:
            train = _within_buffer(train, settings.buffer)
        if not len(train.background):
            raise InputError("no background point is left outside the fold")
        if settings.estimates_effort:
            effort = estimate_effort(train, Recipe.from_settings(settings))
            train, test, whole = (with_effort(each, effort) for each in (train, test, whole))
        return self._fold(train, test, whole, settings.reference)

    @staticmethod
    def _fold(train: TrainingData, test: TrainingData, whole: TrainingData, kind: str) -> Fold:
        reference = Reference.of(test, kind)
        if np.count_nonzero(reference.weights) >= 2:
            return Fold(train, test.presences, reference)
        return Fold(train, test.presences, Reference.of(whole, kind), borrowed_reference=True)

    def part(self, number: int, *, held_out: bool) -> TrainingData:
        data, group = self.data, self.data.target_group
        return replace(
            data,
            presences=data.presences.take((self.of_presences == number) == held_out),
            background=data.background.take((self.of_background == number) == held_out),
            target_group=None if group is None else group.take(np.asarray(self.of_target_group == number) == held_out),
        )


def _within_buffer(data: TrainingData, km: float) -> TrainingData:
    def near(sites: Sites) -> Sites:
        return sites.take(data.geometry.within(km, sites.x, sites.y, data.presences.x, data.presences.y))

    group = data.target_group
    return replace(data, background=near(data.background), target_group=None if group is None else near(group))


_FEWEST_FOR_CHOOSING = 6


def inner_folds(data: TrainingData, settings: Settings) -> list[Fold]:
    """Folds for choosing variables or settings; none when the records are too few to compare anything."""
    if len(np.unique(data.presences.places)) < _FEWEST_FOR_CHOOSING:
        return []
    splits = Splits.of(data, partition_for(data, settings))
    if len(splits.names) < 2:
        return []
    folds = (splits.inner_fold(number, settings.reference) for number in range(len(splits.names)))
    usable = [fold for fold in folds if len(fold.train.background)]
    return usable if len(usable) > 1 else []
