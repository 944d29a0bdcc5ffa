"""Testing a model of few records by leaving each out in turn (Pearson et al. 2007)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from maxent_sdm.arrays import Floats, Integers, Mask
from maxent_sdm.data.hashing import generator
from maxent_sdm.data.sites import TrainingData
from maxent_sdm.evaluation import metrics
from maxent_sdm.evaluation.folds import Fold, FoldOptions, Folds
from maxent_sdm.evaluation.scoring import Reference
from maxent_sdm.model.model import Model

_NEAR_SHARE = 0.02  # of all pairs of reference sites, which are nearer than records that leave together


@dataclass(frozen=True, eq=False)
class SingleFolds(Folds):
    """A fold for each record, with any that are near enough to give it away. All are scored on the whole reference."""

    independent: bool

    def _with_reference(self, train: TrainingData, test: TrainingData, whole: TrainingData) -> Fold:
        return Fold(train, test, Reference.of(whole, self.options.reference))


def single_folds(data: TrainingData, options: FoldOptions) -> SingleFolds:
    records = data.presences.ordered()
    groups, independent = _groups(data.with_presences(records), options)
    names = tuple(str(number + 1) for number in range(groups.max() + 1))
    numbers = {name: np.full(len(sites), -1) for name, sites in data.site_sets.items()}
    numbers["presences"][data.presences.canonical_order] = groups
    for name in numbers.keys() - {"presences", "background"}:  # a record's twins leave with it
        for place, group in zip(records.places, groups, strict=True):
            numbers[name][data.site_sets[name].places == place] = group
    return SingleFolds(data, options, names, None, numbers, independent)


def _groups(data: TrainingData, options: FoldOptions) -> tuple[Integers, bool]:
    """Each record's group, and whether the groups are far apart. A single cluster is split, to test it at all."""
    records = data.presences
    if not records.has_coordinates:
        return np.unique(records.environments, return_inverse=True)[1], True
    points = data.geometry.points(records.x, records.y)
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    near = options.block_km or _near_km(data, options)
    for halvings in range(30):
        joined = np.linalg.matrix_power(distances <= near / 2**halvings, len(records))
        if joined.sum(axis=1).max() <= len(records) - 2:  # every fold leaves two records to fit
            break
    return np.unique(joined.argmax(axis=1), return_inverse=True)[1], halvings == 0


def _near_km(data: TrainingData, options: FoldOptions) -> float:
    reference = Reference.to_draw_from(data, "uniform" if options.estimate_effort else options.reference)
    order, shares = reference.sites.canonical_order, reference.weights / reference.weights.sum()
    drawn = generator(options.seed, "pairs").choice(order, 20_000, p=shares[order])
    first, second = np.split(data.geometry.points(reference.sites.x[drawn], reference.sites.y[drawn]), 2)
    return float(np.nan_to_num(np.quantile(np.linalg.norm(first - second, axis=1), _NEAR_SHARE)))


class Trial(NamedTuple):
    """What the model of one fold made of its held-out records, and of the reference."""

    successes: Mask
    chance: float
    """The share of the reference that, like a success, scores at least as high as the lowest training record."""
    cloglog: Floats
    reference_cloglog: Floats
    weights: Floats

    @classmethod
    def of(cls, model: Model, fold: Fold, present: Floats, others: Floats) -> "Trial":
        lowest = model.exponent_for_thresholds(fold.train.presences).min() - metrics.ROUNDING
        weights = fold.reference.weights
        own, elsewhere = (model.calibration.to_scale(exponent, "cloglog") for exponent in (present, others))
        return cls(present >= lowest, float(weights @ (others >= lowest) / weights.sum()), own, elsewhere, weights)


def pooled_boyce(trials: Sequence[Trial]) -> float:
    present = np.concatenate([trial.cloglog for trial in trials])
    weights = np.concatenate([trial.weights * len(trial.cloglog) for trial in trials])
    return metrics.boyce(present, np.concatenate([trial.reference_cloglog for trial in trials]), weights)


def pearson_p(trials: Sequence[Trial]) -> float:
    """A success counts for more the less likely it was by chance, and records that left together count as one."""
    observed = sum(trial.successes.mean() * (1 - trial.chance) for trial in trials)
    totals, probabilities = np.zeros(1), np.ones(1)
    for trial in trials:
        totals = np.concatenate([totals, totals + 1 - trial.chance])
        probabilities = np.outer([1 - trial.chance, trial.chance], probabilities).ravel()
    return min(float(probabilities[totals >= observed - metrics.ROUNDING].sum()), 1.0)
