"""The plane of the first two principal axes, and each group's niche as a density on it."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from maxent_sdm.arrays import Floats, Integers, Row
from maxent_sdm.data.sites import Sites
from maxent_sdm.errors import InputError
from maxent_sdm.geo.distance import Geometry

CELLS, _BINS, _MOST_PAIRED, _MOST_AXES = 100, 400, 1000, 8
CENTRES = (np.arange(CELLS) + 0.5) / CELLS
_LARGEST_WEIGHT = 10
"""Times the median, so that one record from barely searched conditions cannot become the niche."""
_NEIGHBOURHOODS = (0.0003, 0.001, 0.003, 0.01, 0.03, 0.1)
"""As shares of the pairs of independent records."""


class Group(NamedTuple):
    """The records of a species, or of a part of one, with the conditions that were open to it."""

    name: str
    records: Sites
    background: Sites
    target_group: Sites | None = None


@dataclass(frozen=True, eq=False)
class Axes:
    """Principal axes of the standardised variables, over all the backgrounds."""

    names: tuple[str, ...]
    loadings: Floats  # a row for each variable, with its correlation with each axis
    variance_shares: Floats
    mean: Floats
    rotation: Floats  # onto the two axes, and onto the next few
    ends: Floats  # the backgrounds' lowest scores, and their highest

    @classmethod
    def of(cls, names: tuple[str, ...], backgrounds: list[Sites]) -> Self:
        values = np.hstack([[sites.values[name] for name in names] for sites in backgrounds]).T
        weights = np.concatenate([sites.weights for sites in backgrounds])
        mean, covariance = np.average(values, 0, weights), np.cov(values.T, aweights=weights, bias=True)
        spread = np.where(np.ptp(values, axis=0) > 0, np.sqrt(covariance.diagonal()), np.inf)
        variances, vectors = np.linalg.eigh(covariance / np.outer(spread, spread))
        shares, vectors = variances[:-3:-1] / max(variances.sum(), 1), vectors[:, ::-1][:, :_MOST_AXES]
        if shares[1] < 1e-9:
            raise InputError("The variables all say the same over the background, so there is no second axis. Add one.")
        # The main loadings are positive. Two variables tie on one axis, and then the first decides.
        vectors = vectors * np.where((vectors**3).sum(axis=0) + 1e-6 * vectors[0] < 0, -1, 1)
        rotation = vectors / spread[:, None]
        scores = (values - mean) @ rotation[:, :2]
        ends = np.array([scores.min(axis=0), scores.max(axis=0)])
        return cls(names, vectors[:, :2] * np.sqrt(variances[:-3:-1]), shares, mean, rotation, ends)

    @property
    def rows(self) -> list[Row]:
        """Of axes.csv."""
        return [
            {"axis": pc + 1, "variance_share": self.variance_shares[pc], "variable": self.names[row], "loading": value}
            for (pc, row), value in np.ndenumerate(self.loadings.T)
        ]

    def scores(self, sites: Sites) -> Floats:
        """A row for each site, with the two axes and the next few."""
        return (np.column_stack([sites.values[name] for name in self.names]) - self.mean) @ self.rotation

    def place(self, sites: Sites) -> Floats:
        """A row for each site, on the two axes, where the backgrounds run from 0 to 1."""
        return (self.scores(sites)[:, :2] - self.ends[0]) / np.ptp(self.ends, axis=0)


def bandwidth(points: Floats) -> float:
    """The normal reference rule. Under half a cell, a kernel would fall between the cells."""
    return max(float(np.sqrt(points.var(axis=0, ddof=1).mean())) * len(points) ** (-1 / 6), 0.5 / CELLS)


def kernel(centres: Floats, places: Floats, width: float) -> Floats:
    """A row for each centre. Its far tail is cut, since arithmetic on tiny numbers is slow."""
    return np.exp(-0.5 * np.minimum(np.square((centres[:, None] - places) / width), 100))


def smoothed(points: Floats, weights: Floats, width: float) -> Floats:
    """A density that sums to 1, with a row for each step along the first axis."""
    bins = (points.clip(-0.25, 1.25) * _BINS).round().astype(int)  # so that the time hardly depends on their number
    low, shape = bins.min(axis=0), np.ptp(bins, axis=0) + 1
    counts = np.bincount((bins - low) @ [shape[1], 1], weights, shape.prod()).reshape(shape)
    across, up = (kernel(CENTRES, (low[axis] + np.arange(shape[axis])) / _BINS, width) for axis in (0, 1))
    density = across @ counts @ up.T
    return density / density.sum()


def at(density: Floats, points: Floats) -> Floats:
    return density[*(points * CELLS).clip(0, CELLS - 1).astype(int).T]


def trimmed(points: Floats, weights: Floats) -> Floats:
    """The points' density, with 0 wherever it is lower than at any of them."""
    density = smoothed(points, weights, bandwidth(points))
    return np.where(density < at(density, points).min(), 0, density)


@dataclass(frozen=True, eq=False)
class Niche:
    """A group on the axes, with a point for each of its records."""

    name: str
    points: Floats
    available: Floats  # the density of its background
    occupied: Floats  # that of its records, corrected for any effort, and 0 where nothing is available
    searched: Floats  # points that, weighted by `effort`, lie as the records of a group without preferences would
    effort: Floats
    record_scores: Floats  # on more axes than the two
    searched_scores: Floats
    independent: float  # how many independent records its clustered ones are worth; NaN without coordinates
    records_per_site: float  # of the searched sites that lie in its niche

    @classmethod
    def of(cls, group: Group, axes: Axes, geometry: Geometry, random: np.random.Generator) -> Self:
        sites = group.background if group.target_group is None else group.target_group
        sites, records = (own.ordered() for own in (sites, group.records))
        points, background, searched = map(axes.place, (records, group.background, sites))
        weights: Floats = np.ones(len(points))
        area, effort = group.background.weights, sites.weights * (1 if sites.effort is None else sites.effort)
        niche = smoothed(points, weights, bandwidth(points)) / smoothed(searched, effort, bandwidth(points) / 2)
        if group.target_group is not None or sites.effort is not None:
            width = bandwidth(searched)
            weights = at(smoothed(background, area, width) / smoothed(searched, effort, width), points)
            weights = np.minimum(weights, _LARGEST_WEIGHT * np.median(weights))
        available, chances = trimmed(background, area), effort * at(niche, searched)
        chances /= chances.sum()
        excess = np.nan  # the values alone do not tell a few clusters from a narrow niche
        if records.has_coordinates:
            drawn = random.choice(len(sites), min(max(len(points), 400), _MOST_PAIRED), p=chances)
            found = _pairs(records, points, random.permutation(len(points))[:_MOST_PAIRED], geometry)
            excess = _excess_neighbours(found, _pairs(sites, searched, drawn, geometry), bandwidth(points))
        worth, crowding = len(points) / (1 + excess * (len(points) - 1)), len(points) * float(chances @ chances)
        occupied = trimmed(points, weights) * (available > 0)
        scores = axes.scores(records), axes.scores(sites)
        return cls(group.name, points, available, occupied, searched, effort, *scores, worth, crowding)


def _pairs(sites: Sites, points: Floats, rows: Integers, geometry: Geometry) -> list[Floats]:
    """The squared distance of each pair of different sites: on the ground, and on the axes."""
    places = geometry.points(sites.x[rows], sites.y[rows])
    spaces = ((space - space[0]).T.astype(np.float32) for space in (places, points[rows]))
    return [np.square(space[:, None] - space[..., None]).sum(axis=0)[rows < rows[:, None]] for space in spaces]


def _excess_neighbours(records: list[Floats], independent: list[Floats], width: float) -> float:
    """The share of pairs of records that repeat each other: closer than independent records of the niche, and alike."""
    alike, alike_by_chance = (np.exp(-(own[1] / (3 * width) ** 2 / 2).clip(0, 50)) for own in (records, independent))
    excess, usual = 0.0, min(float(alike.mean()), 0.99)
    for reach in np.quantile(independent[0], _NEIGHBOURHOODS) if len(alike_by_chance) else ():
        close = alike[records[0] <= reach]
        expected = alike.sum() * np.average(independent[0] <= reach, weights=alike_by_chance)
        if close.sum() > 1.15 * expected + 3 * np.sqrt(expected):  # clearly more than chance
            likeness = (1 - usual / close.mean()) / (1 - usual)  # 0 if close pairs are no more alike than others
            excess = max(excess, float((close.sum() - expected) * likeness) / len(alike))
    return excess
