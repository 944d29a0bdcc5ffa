"""The sequence of java.util.Random, so that a script gets the background, folds and test points that it always had."""

from functools import cache

import numpy as np

from maxent_sdm.data.arrays import Floats, Integers

_MULTIPLIER, _INCREMENT, _MASK = 0x5DEECE66D, 11, 2**48 - 1
_STRIDE = 2**14
LARGEST_BOUND = 2**31 - 1


@cache
def _jumps() -> tuple[np.ndarray, np.ndarray]:
    """The multiplier and increment that make 1, 2, 3… steps at once. Overflow loses only bits that are not used."""
    multipliers = np.cumprod(np.full(_STRIDE, _MULTIPLIER, np.uint64))
    return multipliers, (np.cumsum(multipliers) - multipliers + np.uint64(1)) * np.uint64(_INCREMENT)


class JavaRandom:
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
