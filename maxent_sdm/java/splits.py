"""Which records train and which test each model, drawn as Java Maxent draws them."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from maxent_sdm.data.arrays import Integers
from maxent_sdm.data.names import name_key
from maxent_sdm.data.sites import Sites
from maxent_sdm.errors import InputError
from maxent_sdm.java.flags import TEST_RULES, Flags
from maxent_sdm.java.java_random import JavaRandom
from maxent_sdm.notices import counted, warn

_TEST_POINT_SEED = 11111
_FEW_RECORDS = 10


@dataclass(frozen=True, eq=False)
class Split:
    name: str
    """Of the model and its files: the species, and the replicate's number if there are several."""
    train: Sites
    test: Sites | None


def split_records(
    samples: Mapping[str, Sites], tests: Mapping[str, Sites] | None, flags: Flags, random: JavaRandom
) -> dict[str, list[Split]]:
    """By species, sorted as in Java's results, without those that cannot be fitted."""
    test_points = random if flags.randomseed else JavaRandom(_TEST_POINT_SEED)
    given = None if tests is None else {name_key(name): sites for name, sites in tests.items()}
    result = {}
    for species in sorted(samples, key=_drawing_order):
        records = samples[species]
        if flags.cross_validates:
            splits = _folds(species, records, flags.replicates, random)
        else:
            names = [f"{species}_{number}" for number in range(flags.replicates)] if flags.replicates > 1 else [species]
            splits = [_held_out(name, species, records, given, flags, test_points) for name in names]
            if flags.replicates > 1 and flags.replicatetype == "bootstrap":
                splits = [_resampled(split, random) for split in splits]
        if _can_be_fitted(species, len(records), splits, flags):
            result[species] = splits
    if not result:
        raise InputError(f"No species in {flags.samplesfile} can be fitted as asked. The warnings above say why.")
    return dict(sorted(result.items()))


def _drawing_order(name: str) -> tuple[str, int, str]:
    """By the text before the last underscore: Canis_rufus before Canis_lupus_baileyi, and sp_2 before sp_10."""
    stem, _, last = name.rpartition("_")
    return stem or name, int(last) if stem and last.isdecimal() else 0, name


def _folds(species: str, records: Sites, wanted: int, random: JavaRandom) -> list[Split]:
    count = min(wanted, len(records))
    fold = random.order(len(records)) % max(count, 1)
    return [Split(f"{species}_{k}", records.take(fold != k), records.take(fold == k)) for k in range(count)]


def _held_out(
    name: str, species: str, records: Sites, given: Mapping[str, Sites] | None, flags: Flags, random: JavaRandom
) -> Split:
    if given is not None:
        return Split(name, records, given.get(name_key(name)) or given.get(name_key(species)) or None)
    left = list(range(len(records)))
    taken = [left.pop(int(draw * len(left))) for draw in random.doubles(flags.randomtestpoints * len(left) // 100)]
    train: Integers = np.array(left, int)
    return Split(name, records.take(train), records.take(np.array(taken)) if taken else None)


def _resampled(split: Split, random: JavaRandom) -> Split:
    """After any test records are set aside, so that no copy of one is trained on."""
    count = len(split.train)
    return Split(split.name, split.train.take(random.integers(np.full(count, count))), split.test)


def _can_be_fitted(species: str, records: int, splits: list[Split], flags: Flags) -> bool:
    if not splits or not all(len(split.train) for split in splits):
        warn(f"{species} is skipped: with {counted(records, 'usable record')}, none is left for training.")
        return False
    if (flags.testsamplesfile or flags.randomtestpoints) and any(split.test is None for split in splits):
        if flags.applythresholdrule in TEST_RULES:
            warn(f"{species} is skipped: it has no test records, and applythresholdrule needs them.")
            return False
        warn(f"{species} has no test records, so it is fitted without test figures.")
    if len(splits) < flags.replicates:
        warn(f"{species} has {counted(records, 'usable record')}, so it gets as many folds, not {flags.replicates:,}.")
    if records < _FEW_RECORDS:
        warn(f"{species} has only {counted(records, 'usable record')}, so its model is very uncertain.")
    return True
