"""Where a survey's sites lie: how much each is worth as evidence, and how much of the region they speak for."""

import math
from collections.abc import Sequence

import numpy as np

from maxent_sdm.arrays import Floats, Integers, Mask
from maxent_sdm.data.hashing import fingerprints
from maxent_sdm.data.sites import Sites, TrainingData, Variable
from maxent_sdm.geo.distance import Geometry
from maxent_sdm.model.covariation import Covariation

_BLOCKS_ACROSS = 10
_BLOCK_CORRELATION = 0.03  # of two sites in one block, which is therefore never worth more than 33 sites
_RIDGE = 0.5  # so that a slight change in how two variables go together does not count as new conditions
_SHARE_WITHIN_REACH = 0.99
_UNLIKE = 2.0  # the distance from the surveyed conditions at which the survey's term has half its strength
_REGION_POINTS = 1000


def visit_shares(survey: Sites) -> Floats:
    """The visits to one place count as one site together."""
    return np.ones(len(survey)) if survey.visits is None else 1 / survey.visits


def site_worth(survey: Sites, geometry: Geometry) -> Floats:
    """What each site is worth, where an independent one is worth 1. Neighbours partly repeat each other (Kish 1965)."""
    shares = visit_shares(survey)
    if not survey.has_coordinates:
        return shares
    points = geometry.points(survey.x, survey.y)
    blocks = _blocks(points, _width(points) / _BLOCKS_ACROSS)
    neighbours = np.maximum(np.bincount(blocks, shares) - 1, 0)
    return shares / (1 + _BLOCK_CORRELATION * neighbours[blocks])


def surveyed_conditions(survey: Sites, variables: Sequence[Variable]) -> Covariation | None:
    return Covariation.of(variables, survey.values, _RIDGE, _SHARE_WITHIN_REACH)


def resampled(survey: Sites, random: "np.random.Generator") -> Sites:
    """A bootstrap sample of the survey's places, each with all its visits."""
    places, numbers = np.unique(survey.places, return_inverse=True)
    draws = np.bincount(random.integers(len(places), size=len(places)), minlength=len(places))
    return survey.take(np.repeat(np.arange(len(survey)), draws[numbers]))


def unsurveyed_share(data: TrainingData) -> float | None:
    """The share of the background that is unlike the survey's sites, or far from them all. None without a survey."""
    if (survey := data.survey) is None or not len(survey):
        return None
    region = data.background.take(data.background.canonical_order[:: max(len(data.background) // _REGION_POINTS, 1)])
    unsurveyed = np.zeros(len(region), bool)
    if conditions := surveyed_conditions(survey, data.variables):
        unsurveyed |= conditions.distance(region.values) > _UNLIKE
    if survey.has_coordinates and region.has_coordinates:
        unsurveyed |= _is_far(*(data.geometry.points(sites.x, sites.y) for sites in (region, survey)))
    return float(np.average(unsurveyed, weights=region.weights))


def _is_far(region: Floats, sites: Floats) -> Mask:
    """Over a tenth of the region's width from every site. Few sites, however well spread, must leave wider gaps."""
    width = _width(region)
    sites = sites[np.unique(_blocks(sites, width / 50), return_index=True)[1]]
    squared = (region**2).sum(axis=1) + ((sites**2).sum(axis=1) - 2 * region @ sites.T).min(axis=1)
    return squared > (width * max(0.1, len(sites) ** -0.5)) ** 2


def _width(points: Floats) -> float:
    """The side of a square whose points are as widely scattered. It is never under a metre."""
    return max(math.sqrt(6 * points.var(axis=0).sum()), 1e-3)


def _blocks(points: Floats, side: float) -> Integers:
    """Each point's square of a grid, or on the globe its cube, numbered from 0."""
    return np.unique(fingerprints(np.round((points - points.mean(axis=0)) / side).T), return_inverse=True)[1]
