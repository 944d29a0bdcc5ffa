"""Simulated pairs of groups whose niches are known, for measuring the equivalency test."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.ndimage import gaussian_filter

from maxent_sdm.arrays import Floats, Integers
from maxent_sdm.data.sites import Sites
from maxent_sdm.geo.distance import Geometry
from maxent_sdm.niches.space import Axes, Group, Niche

SIDE = 300
"""Of a landscape, in cells of 1 km."""
_LANDSCAPES = 40
_Y, _X = (axis.ravel().astype(float) for axis in np.indices((SIDE, SIDE)))


@dataclass(frozen=True)
class Design:
    """Each pair of values is for the first group and the second. Conditions are in standard deviations."""

    records: tuple[int, int] = (150, 150)
    shift: float = 0.0
    """Between the niches' centres, in niche widths."""
    own_landscapes: bool = False
    warmer: float = 0.0
    """The second landscape is this much warmer."""
    warmest: float = np.inf
    """The first landscape has no cell warmer than this, so that the niche is cut off."""
    cluster_size: tuple[float, float] = (1, 1)
    cluster_km: float = 2.0
    effort: tuple[float, float] = (0, 0)
    """How steeply the logarithm of effort rises with heat."""
    correction: str = ""
    """target-group or bias-grid."""
    background: int = 10_000
    more_variables: int = 0
    """They follow heat and rain, but not alike in the two landscapes. The species does not respond to them."""


@lru_cache(maxsize=2 * _LANDSCAPES)
def _landscape(number: int) -> Floats:
    """Heat and rain, which vary over tens of kilometres, and a little from cell to cell."""
    random = np.random.default_rng(number)
    smooth = gaussian_filter(random.normal(size=(2, SIDE, SIDE)), (0, 15, 15), mode="wrap").reshape(2, -1)
    smooth = (smooth - smooth.mean(axis=1, keepdims=True)) / smooth.std(axis=1, keepdims=True)
    return smooth + random.normal(0, 0.1, smooth.shape)


def groups(design: Design, seed: int) -> list[Group]:
    random, made = np.random.default_rng(seed), []
    numbers = random.choice(_LANDSCAPES, 2, replace=False) + seed // 250 * _LANDSCAPES  # new ones now and then
    for side in (0, 1):
        heat, rain = _landscape(numbers[side if design.own_landscapes else 0])
        heat = heat + side * design.warmer
        ground = (heat < design.warmest) | bool(side)
        effort = ground * np.exp(design.effort[side] * heat)
        niche = np.exp(-((heat - 0.3 - side * design.shift * 0.6) ** 2 + rain**2) / (2 * 0.6**2))
        values = {"heat": heat, "rain": rain}
        for extra in range(design.more_variables):
            own = _landscape(numbers[side] + 1 + extra // 2)[extra % 2] + side * random.normal()
            values[f"other_{extra}"] = (heat, rain)[extra % 2] + own
        sites = Sites(_X, _Y, values, effort=effort if design.correction == "bias-grid" else None).take

        records = _records(niche * effort, design.records[side], design.cluster_size[side], design.cluster_km, random)
        background = sites(random.choice(np.flatnonzero(ground), design.background, replace=False))
        if side and not design.own_landscapes:
            background = made[0].background
        target = sites(_draw(effort, 2000, random)) if design.correction == "target-group" else None
        made.append(Group("ab"[side], sites(records), background, target))
    return made


def _draw(weights: Floats, count: int, random: np.random.Generator) -> Integers:
    return random.choice(len(weights), count, p=weights / weights.sum())


def _records(intensity: Floats, count: int, size: float, km: float, random: np.random.Generator) -> Integers:
    """Clusters are collecting trips to random places, around which the species is found as its niche says."""
    if size > 1:
        trips = np.zeros(SIDE * SIDE)
        np.add.at(
            trips, random.integers(SIDE * SIDE, size=round(count / size * intensity.max() / intensity.mean() / 2)), 1
        )
        intensity = intensity * gaussian_filter(trips.reshape(SIDE, SIDE), km, mode="wrap").ravel()
    return _draw(intensity, count, random)


def niches(design: Design, seed: int) -> list[Niche]:
    pair = groups(design, seed)
    axes = Axes.of(tuple(pair[0].records.values), list(dict.fromkeys(group.background for group in pair)))
    return [Niche.of(group, axes, Geometry(1.0), np.random.default_rng(seed)) for group in pair]
