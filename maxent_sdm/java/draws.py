"""Java's random numbers and the splits drawn with them, so that a script keeps the folds that it always had."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from maxent_sdm.arrays import Floats, Integers
from maxent_sdm.data.names import name_key
from maxent_sdm.data.sites import Sites
from maxent_sdm.errors import InputError
from maxent_sdm.java.flags import TEST_RULES, Flags
from maxent_sdm.notices import counted, warn

_MULTIPLIER, _INCREMENT, _MASK = 0x5DEECE66D, 11, 2**48 - 1
_STRIDE = 2**14
LARGEST_BOUND = 2**31 - 1
_TEST_POINT_SEED = 11111
_FEW_RECORDS = 10


@cache
def _jumps() -> tuple[np.ndarray, np.ndarray]:
    """The multiplier and increment that make 1, 2, 3… steps at once. Overflow loses only bits that are not used."""
    multipliers = np.cumprod(np.full(_STRIDE, _MULTIPLIER, np.uint64))
    return multipliers, (np.cumsum(multipliers) - multipliers + np.uint64(1)) * np.uint64(_INCREMENT)


class JavaRandom:
    """The sequence of java.util.Random, many numbers at a time."""

    def __init__(self, seed: int) -> None:
        self._state = np.uint64((seed ^ _MULTIPLIER) & _MASK)

    def doubles(self, count: int) -> Floats:
        """Calls of nextDouble."""
        states = self._states(2 * count)
        return (((states[::2] >> 22) << 27) + (states[1::2] >> 21)) / 2**53

    def order(self, count: int) -> Integers:
        """Maxent's random permutation."""
        return np.argsort(self.doubles(count))

    def integers(self, bounds: Integers) -> Integers:
        """A call of nextInt for each bound."""
        result, done = np.empty(len(bounds), np.int64), 0
        while done < len(bounds):
            wanted = bounds[done : done + _STRIDE].astype(np.int64)
            bits = _accepted(self._states(len(wanted)) >> 17, wanted)
            used = wanted[: len(bits)]
            result[done : done + len(bits)] = np.where(used & (used - 1), bits % used, (used * bits) >> 31)
            done += len(bits)
        return result

    def _states(self, count: int) -> Integers:
        states, (multipliers, increments) = np.empty(count, np.int64), _jumps()
        for start in range(0, count, _STRIDE):
            size = min(_STRIDE, count - start)
            part = (multipliers[:size] * self._state + increments[:size]) & np.uint64(_MASK)
            states[start : start + size], self._state = part, part[-1]
        return states


def _accepted(bits: Integers, bounds: Integers) -> Integers:
    """Java draws again when the bits fall in the last, incomplete run of a bound. Only the highest can."""
    rejected: list[int] = []
    for position in np.flatnonzero(bits > LARGEST_BOUND - bounds.max()).tolist():
        draw, bound = bits.item(position), bounds.item(position - len(rejected))
        if draw - draw % bound + bound - 1 > LARGEST_BOUND:
            rejected.append(position)
    return np.delete(bits, rejected)


@dataclass(frozen=True, eq=False)
class Split:
    """The records of one model."""

    species: str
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
    return [Split(species, f"{species}_{k}", records.take(fold != k), records.take(fold == k)) for k in range(count)]


def _held_out(
    name: str, species: str, records: Sites, given: Mapping[str, Sites] | None, flags: Flags, random: JavaRandom
) -> Split:
    if given is not None:
        return Split(species, name, records, given.get(name_key(name)) or given.get(name_key(species)) or None)
    left = list(range(len(records)))
    taken = [left.pop(int(draw * len(left))) for draw in random.doubles(flags.randomtestpoints * len(left) // 100)]
    train: Integers = np.array(left, int)
    return Split(species, name, records.take(train), records.take(np.array(taken)) if taken else None)


def _resampled(split: Split, random: JavaRandom) -> Split:
    """After any test records are set aside, so that no copy of one is trained on."""
    count = len(split.train)
    return replace(split, train=split.train.take(random.integers(np.full(count, count))))


def _can_be_fitted(species: str, records: int, splits: list[Split], flags: Flags) -> bool:
    usable = counted(records, "usable record")
    if not splits or not all(len(split.train) for split in splits):
        warn(f"{species} is skipped: with {usable}, none is left for training.", "skipped", species)
        return False
    if (flags.testsamplesfile or flags.randomtestpoints) and any(split.test is None for split in splits):
        if flags.applythresholdrule in TEST_RULES:
            reason = "it has no test records, and applythresholdrule needs them"
            warn(f"{species} is skipped: {reason}.", "skipped", species)
            return False
        warn(f"{species} has no test records, so it is fitted without test figures.", "no-test-records", species)
    if len(splits) < flags.replicates:
        warn(f"{species} has {usable}, so it gets as many folds, not {flags.replicates:,}.", "fewer-folds", species)
    if records < _FEW_RECORDS:
        warn(f"{species} has only {usable}, so its model is very uncertain.", "few-records", species)
    return True
