"""Repeatable randomness that depends on what a thing is, never on the order in which work is done."""

import zlib
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from maxent_sdm.arrays import Floats

Hashes = NDArray[np.uint64]


def scramble(keys: Hashes, seed: int = 0) -> Hashes:
    """A one-to-one mix of 64-bit keys (SplitMix64's finaliser) that looks uniform for each seed."""
    mixed = keys + np.uint64((seed + 1) * 0x9E3779B97F4A7C15 % 2**64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed ^= mixed >> np.uint64(shift)
        mixed *= np.uint64(factor)
    return mixed ^ (mixed >> np.uint64(31))


def fingerprints(columns: Iterable[Floats]) -> Hashes:
    """A hash of each row, so that equal rows can be matched as single numbers."""
    hashes = np.zeros(1, np.uint64)
    for column in columns:
        # Adding zero turns -0.0 into 0.0.
        hashes = scramble(hashes ^ (np.asarray(column, np.float64) + 0.0).view(np.uint64))
    return hashes


def seed_for(seed: int, *names: str) -> int:
    """A seed of its own for a species or a purpose."""
    return zlib.crc32("\0".join((str(seed), *names)).encode("utf-8", "replace"))


def generator(seed: int, *names: str) -> "np.random.Generator":
    return np.random.default_rng(seed_for(seed, *names))
