"""Find the records that lie far from all the others of their species, on the ground or in the variables.

A record's mean distance to the others would also take every population at the edge of a long range. The distance to
its nearest neighbour does not. Grids find it without comparing all pairs.
"""

import itertools

import numpy as np

from maxent_sdm.arrays import Floats, Integers, Mask

_SAME_PLACE_KM = 1
_FEWEST_PLACES = 5
_FEW_PLACES = 200
"""Up to here, comparing all pairs is quicker than the grids."""
_LEAST_GAP_KM, _AMPLE_GAP_KM = 100, 1000
_FEWEST_CLIMATES = 10
_TAIL = 0.05
_BEYOND, _APART = 0.75, 0.5
_AXIS_STEPS = np.array([2**42, 2**21, 1])
_NEIGHBOURING_CELLS = np.array(list(itertools.product((-1, 0, 1), repeat=3))) @ _AXIS_STEPS


def isolated(points: Floats) -> Mask:
    """`points` are in km, as from `Geometry.points`. Repeats of a place do not vouch for each other."""
    _, first, place_of_row = np.unique(_cells(points, _SAME_PLACE_KM), return_index=True, return_inverse=True)
    if len(first) < _FEWEST_PLACES:
        return np.zeros(len(points), bool)
    places = np.floor(points[first] / _SAME_PLACE_KM) * _SAME_PLACE_KM  # whichever of its rows comes first
    return _without_neighbours(places, _wide_gap(places))[place_of_row]


def odd_values(values: Floats) -> Mask:
    """Which places stand apart from the others in some variable. `values` has a row for each variable.

    Such a value lies well beyond the span of the middle 90%, and past a wide gap, which a long tail does not have.
    """
    count = values.shape[1]
    if count < _FEWEST_CLIMATES:
        return np.zeros(count, bool)
    ordered, tail = np.sort(values), max(1, int(_TAIL * count))
    span = ordered[:, [-1 - tail]] - ordered[:, [tail]]
    odd = np.zeros(count, bool)
    for sign, ends in ((1, ordered[:, -1 - tail :]), (-1, -ordered[:, tail::-1])):
        past_gap = np.logical_or.accumulate(np.diff(ends) > _APART * span, axis=1)
        is_odd = past_gap & (ends[:, 1:] - ends[:, :1] > _BEYOND * span) & (span > 0)
        odd |= (sign * values >= np.where(is_odd, ends[:, 1:], np.inf).min(axis=1, keepdims=True)).any(axis=0)
    return odd


def _wide_gap(places: Floats) -> float:
    """How far from its nearest neighbour a place must be to count as isolated, in km.

    That is one and a half times the radius that holds half of the places, within limits. It is never under about eight
    times the usual spacing of so many places, since a few scattered ones are all far apart.
    """
    middle = len(places) // 2
    centre = np.partition(places, middle, axis=0)[middle]
    radius = float(np.partition(np.square(places - centre).sum(axis=1), middle)[middle]) ** 0.5
    return max(_LEAST_GAP_KM, min(1.5 * radius, _AMPLE_GAP_KM), 10 * radius / len(places) ** 0.5)


def _without_neighbours(places: Floats, km: float) -> Mask:
    if len(places) <= _FEW_PLACES:
        squares = np.square(places).sum(axis=1)
        return (squares[:, None] + squares - 2 * places @ places.T <= km**2).sum(axis=1) == 1
    # Two places in one small cell are neighbours. That leaves at most eight to be examined in each large cell.
    _, cell_of_place, counts = np.unique(_cells(places, km / 2), return_inverse=True, return_counts=True)
    lonely = counts[cell_of_place] == 1
    examined = np.flatnonzero(lonely)
    if not len(examined):
        return lonely
    cells = _cells(places, km)
    order = np.argsort(cells)
    around = (cells[examined, None] + _NEIGHBOURING_CELLS).ravel()
    starts, ends = (np.searchsorted(cells, around, side, order) for side in ("left", "right"))
    sizes = ends - starts
    one = examined.repeat(len(_NEIGHBOURING_CELLS)).repeat(sizes)
    other = order[np.arange(sizes.sum()) + (ends - sizes.cumsum()).repeat(sizes)]
    lonely[one[(one != other) & (np.square(places[one] - places[other]).sum(axis=1) <= km**2)]] = False
    return lonely


def _cells(points: Floats, km: float) -> Integers:
    return np.floor(points / km).astype(np.int64) @ _AXIS_STEPS[-points.shape[1] :]
