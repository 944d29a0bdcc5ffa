"""Choose among records that lie in one cell or close together."""

import numpy as np

from maxent_sdm.data.arrays import Floats, Integers, Mask
from maxent_sdm.data.distance import Geometry
from maxent_sdm.data.hashing import Hashes, fingerprints, scramble


def repeats(keys: Hashes) -> Mask:
    """Which keys have appeared earlier."""
    order = np.argsort(keys)
    ordered = keys[order]
    starts = np.flatnonzero(np.concatenate([[True], ordered[1:] != ordered[:-1]]))
    repeated = np.ones(len(keys), bool)
    if len(keys):
        repeated[np.minimum.reduceat(order, starts)] = False
    return repeated


def shuffled(x: Floats, y: Floats, seed: int) -> Integers:
    """A random order that depends on the places and the seed, and not on the order of the rows."""
    return np.argsort(scramble(fingerprints((x, y)), seed), kind="stable")


def crowded(x: Floats, y: Floats, km: float, geometry: Geometry) -> Mask:
    """Going through the records in order, those that lie nearer than `km` to one that was kept."""
    from scipy.spatial import KDTree

    points, radius = geometry.points(x, y), geometry.chord(km) * (1 - 1e-9)
    dropped = np.zeros(len(x), bool)
    if len(x) < 2:
        return dropped
    tree = KDTree(points)
    has_neighbour = np.isfinite(tree.query(points, k=[2], distance_upper_bound=radius)[0][:, 0])
    for index in np.flatnonzero(has_neighbour).tolist():
        if not dropped[index]:
            dropped[tree.query_ball_point(points[index], radius)] = True
            dropped[index] = False
    return dropped
