"""Drawing the features of a smooth model."""

from dataclasses import dataclass, replace

import numpy as np

from maxent_sdm.data.arrays import Floats
from maxent_sdm.data.sites import Sites
from maxent_sdm.features.waves import Shape, Warp, Waves

_BREAKS = 21
_PRIOR_RECORDS = 5
_RANK_SHARE = 0.5  # so that a variable's long tail does not squeeze the rest of it together


@dataclass(frozen=True, kw_only=True)
class Smoothness:
    shape: Shape
    length: float
    """The length scale, in standard deviations per variable: two random sites are about 1.4 apart."""
    amplitude: float
    """The prior standard deviation of the exponent."""
    count: int
    most_variables: int | None = None
    """For waves that each follow only a few variables, as in an additive model."""


def draw_features(
    sites: Sites, presences: Sites, names: list[str], smoothness: Smoothness, random: "np.random.Generator"
) -> Waves:
    """Features of the variables `names`, which vary over `sites`. Each weight is a prior standard deviation."""
    if smoothness.shape == "bump":
        warp = _stretched(_warp(sites, names, 0), np.full(len(names), 1 / (smoothness.length * len(names) ** 0.5)))
        return _bumps(warp, presences, smoothness, random)
    warp = _warp(sites, names, _RANK_SHARE)
    warp = _stretched(warp, _relevance(warp(sites.values), warp(presences.values)) / smoothness.length)
    count, width = smoothness.count, len(names)
    followed = (
        random.integers(1, min(smoothness.most_variables, width) + 1, (count, 1))
        if smoothness.most_variables
        else width
    )
    follows = random.random((count, width)).argsort(axis=1) < followed
    frequencies = random.normal(size=(count, width)) * follows / np.sqrt(followed)
    sizes = np.full(count, smoothness.amplitude * (2 / count) ** 0.5)
    return Waves("cosine", warp, frequencies.round(4), random.uniform(0, 2 * np.pi, count).round(4), sizes)


def _stretched(warp: Warp, factors: Floats) -> Warp:
    return replace(
        warp, scores=tuple((each * factor).round(6) for each, factor in zip(warp.scores, factors, strict=True))
    )


def _bumps(warp: Warp, presences: Sites, smoothness: Smoothness, random: "np.random.Generator") -> Waves:
    centres = random.permutation(np.unique(warp(presences.values).round(4), axis=0))[: smoothness.count]
    bumps = Waves("bump", warp, centres, -(centres**2).sum(axis=1) / 2, np.ones(len(centres)))
    size = smoothness.amplitude / np.sqrt((bumps.features(centres) ** 2).sum(axis=1, dtype=float).mean())
    return replace(bumps, weights=np.full(len(centres), size))


def _warp(sites: Sites, names: list[str], rank_share: float) -> Warp:
    """A blend of each variable's standard score and its standardised rank."""
    breaks, scores = [], []
    for name in names:
        values = np.sort(sites.values[name])
        points = np.unique(values[np.linspace(0, len(values) - 1, _BREAKS).round().astype(int)])
        ranks = (np.searchsorted(values, points, "left") + np.searchsorted(values, points, "right")) / (2 * len(values))
        breaks.append(points)
        scores.append((1 - rank_share) * (points - values.mean()) / values.std() + rank_share * (ranks - 0.5) * 12**0.5)
    return Warp(tuple(names), tuple(breaks), tuple(scores))


def _relevance(sites: Floats, presences: Floats) -> Floats:
    """Above 1 for a variable on which the presences stand out from the sites more than usual, in mean or spread."""
    count, variance = len(presences), sites.var(axis=0)
    ratio = (count * presences.var(axis=0) / variance + _PRIOR_RECORDS) / (count + _PRIOR_RECORDS)
    divergence = (ratio - 1 - np.log(ratio) + (presences.mean(axis=0) - sites.mean(axis=0)) ** 2 / variance) / 2
    # Sampling noise alone gives a divergence of about 1/count, so with few records all variables count alike.
    relevance = (divergence + 2 / count) ** 0.25
    return relevance / np.sqrt((relevance**2).mean())
