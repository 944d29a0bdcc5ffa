"""Letting nearby records correct what the environment misses. docs/ensemble.md gives the formula.

The records, and the number of them that the model expects, are each shared among the nodes of a lattice and summed
around every node by Fourier transform. So the cost is linear in the sites, where summing over pairs is quadratic.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from maxent_sdm.arrays import Floats
from maxent_sdm.data.sites import Sites, TrainingData
from maxent_sdm.errors import InputError
from maxent_sdm.fitting.bias import recording
from maxent_sdm.fitting.fitter import Fit, Wrapper
from maxent_sdm.fitting.maxent import renormalised
from maxent_sdm.geo.distance import EARTH_RADIUS_KM, Geometry, longitude_reach
from maxent_sdm.model.geography import MOST_NODES, RESOLUTION, Correction, Geography, Lattice
from maxent_sdm.model.model import Model
from maxent_sdm.model.scales import log_weighted_sum

DISTANCES = (0.02, 0.06, 0.2)
"""As shares of the background's radius of gyration."""
PRIOR_RECORDS = 0.3

_WEIGHTS = np.linspace(0, 1, 21)
_NODES_PER_DISTANCE = 2


@dataclass(frozen=True)
class Geographic(Wrapper):
    """Adds the geography term to the inner fitter's model."""

    estimated_effort: bool = False
    """Any effort that the data hold was estimated from the target group, and not given by the user."""

    def fit(self, data: TrainingData) -> Fit:
        fit = self.inner.fit(data)
        space, effort = recording(fit.data, self.recipe, self.estimated_effort)
        model = fit.model.followed_by(fit_geography(fit.model, fit.data, space, effort))
        model = renormalised(model, fit.data).with_environment_only(fit.model)
        return replace(fit, model=model, fixed=replace(self, inner=fit.fixed))


def fit_geography(model: Model, data: TrainingData, space: Sites, effort: Floats) -> Geography:
    """The term for a model of the environment, whose records were sought with this effort at the sites of `space`."""
    records, space, effort = data.presences, space.take(effort > 0), effort[effort > 0]
    exponent = model.exponent(space.values)
    expected = effort * np.exp(exponent - exponent.max())
    expected *= len(records) / expected.sum()
    sites = Sites(np.concatenate([records.x, space.x]), np.concatenate([records.y, space.y]), {})
    counts = np.zeros((2, len(sites)))
    counts[0, : len(records)], counts[1, len(records) :] = 1, expected
    geometry = data.geometry.as_mapped  # the sums over a lattice need distances that are the same all over it
    radius = radius_of_gyration(data.background, geometry)
    ratios = [_LogRatios.of(sites, counts, share * radius, geometry) for share in DISTANCES]
    at_records, in_space = np.split(np.mean([each.left_out for each in ratios], axis=0), [len(records)])
    weight = _weight(at_records, in_space, expected)
    corrections = tuple(each.correction(weight / len(ratios)) for each in ratios)
    own_parts = Geography(corrections, weight).at(records.x, records.y) - weight * at_records
    return Geography(corrections, weight, dict(zip(records.places.tolist(), own_parts.tolist(), strict=True)))


def _weight(at_records: Floats, in_space: Floats, expected: Floats) -> float:
    """The mean of _WEIGHTS, by how likely each makes the records when every place is predicted from the others."""
    log_normalisers = np.array([log_weighted_sum(weight * in_space, expected) for weight in _WEIGHTS])
    log_likelihoods = _WEIGHTS * at_records.sum() - len(at_records) * log_normalisers
    return float(np.average(_WEIGHTS, weights=np.exp(log_likelihoods - log_likelihoods.max())))


def radius_of_gyration(sites: Sites, geometry: Geometry) -> float:
    """The root mean square distance of the sites from their centre, in kilometres."""
    if not (np.ptp(sites.x) > 0 or np.ptp(sites.y) > 0):
        raise InputError(
            "--geography needs to know where the background points are, and they all have the same coordinates. "
            "Check the columns of coordinates, or leave --geography out."
        )
    points = geometry.points(sites.x, sites.y)
    offsets = points - np.average(points, axis=0, weights=sites.weights)
    return math.sqrt(np.average((offsets**2).sum(axis=1), weights=sites.weights))


@dataclass(frozen=True, eq=False)
class _LogRatios:
    """Of the observed to the expected records nearby, for one distance."""

    distance_km: float
    lattice: Lattice
    at_nodes: Floats
    left_out: Floats
    """At each site, without the records of that very place."""

    @classmethod
    def of(cls, sites: Sites, counts: Floats, distance_km: float, geometry: Geometry) -> "_LogRatios":
        """`counts` has a row of the observed records at the sites, and a row of the expected ones."""
        # Beyond this reach, even all the records together would change the term by less than its resolution.
        reach_km = distance_km * math.log(counts[0].sum() / (len(DISTANCES) * PRIOR_RECORDS * RESOLUTION))
        lattice = _lattice_around(sites.x, sites.y, reach_km, distance_km / _NODES_PER_DISTANCE, geometry)
        nodes, shares = lattice.corners(sites.x, sites.y)
        points = geometry.points(*lattice.nodes)
        on_nodes = np.array(
            [np.bincount(nodes.ravel(), (shares * each).ravel(), len(points)) for each in counts], float
        )
        nearby = _sums_nearby(on_nodes, points, lattice, distance_km, reach_km) + PRIOR_RECORDS
        observed, expected = (nearby[:, nodes] * shares).sum(axis=1)

        place = np.unique(sites.places, return_inverse=True)[1]
        own = np.bincount(place, counts[0])[place]
        corners, parts = points[nodes[:, own > 0]], shares[:, own > 0]
        between = np.exp(-np.linalg.norm(corners[:, None] - corners, axis=3) / distance_km)
        observed[own > 0] -= own[own > 0] * np.einsum("as,abs,bs->s", parts, between, parts)
        return cls(distance_km, lattice, np.log(nearby[0] / nearby[1]), np.log(observed / expected))

    def correction(self, weight: float) -> Correction:
        steps = (self.at_nodes * (weight / RESOLUTION)).round().astype(np.int16)
        return Correction(self.distance_km, self.lattice, steps)


def _lattice_around(x: Floats, y: Floats, reach_km: float, spacing_km: float, geometry: Geometry) -> Lattice:
    """Nodes about `spacing_km` apart, that cover every place within `reach_km` of a site."""
    reach, spacing = _arc(reach_km, geometry), spacing_km / geometry.most_km_per_unit
    south, north = float(y.min()) - reach, float(y.max()) + reach
    if geometry.geographic:
        south, north = max(south, -90), min(north, 90)
        west, width = _longitudes_around(x, reach, np.abs(y).max())
        widest = math.cos(math.radians(np.clip(0, south, north)))  # a degree of longitude, in degrees of latitude
    else:
        west, width, widest = float(x.min()) - reach, float(np.ptp(x)) + 2 * reach, 1.0
    spacing = max(spacing, math.sqrt(width * widest * (north - south) / MOST_NODES))
    across = 16 * math.ceil(width * widest / spacing / 16)  # the Fourier transform is slow on large primes
    up = math.ceil((north - south) / spacing)
    return Lattice(west, south, (width / across, (north - south) / up), (up + 1, across + 1), geometry.km_per_unit)


def _arc(km: float, geometry: Geometry) -> float:
    """A straight-line distance in the units of the coordinates: on the globe, in degrees of latitude."""
    if geometry.km_per_unit is not None:
        return km / geometry.km_per_unit
    return math.degrees(2 * math.asin(min(km / (2 * EARTH_RADIUS_KM), 1)))


def _longitudes_around(x: Floats, reach: float, highest_latitude: float) -> tuple[float, float]:
    """The west end and the width of the shortest span that holds the longitudes and `reach` to either side."""
    margin = longitude_reach(reach, highest_latitude)
    longitudes = np.sort((x + 180) % 360 - 180)
    gaps = np.diff(longitudes, prepend=longitudes[-1] - 360)
    width = 360 - gaps.max() + 2 * margin
    return (longitudes[gaps.argmax()] - margin, width) if width < 360 else (-180.0, 360.0)


def _sums_nearby(counts: Floats, points: Floats, lattice: Lattice, distance_km: float, reach_km: float) -> Floats:
    """At each node, the sum of each row of `counts` weighted by exp(−distance / `distance_km`).

    Between two rows of nodes, on the globe too, the weight depends only on the difference in columns: a convolution.
    """
    rows, columns = lattice.shape
    nodes = points.reshape(rows, columns, -1)
    reach, length = math.ceil(_arc(reach_km, lattice.geometry) / lattice.spacing[1]), 2 * (columns - 1)
    in_reach = np.linalg.norm(nodes - nodes[:, :1], axis=2) <= reach_km
    # Few columns are in reach, and weights are the same to east and west, so their transform is a short sum of cosines.
    offsets = np.flatnonzero(in_reach.any(axis=0))
    sides = np.where(offsets % (columns - 1), 2, 1)
    cosines = sides[:, None] * np.cos(np.outer(offsets, np.linspace(0, np.pi, columns)))
    spectra = np.fft.rfft(counts.reshape(-1, rows, columns), length)
    parts = np.array([spectra.real, spectra.imag])
    sums = np.empty_like(parts)
    for row in range(rows):
        near = slice(max(row - reach, 0), row + reach + 1)
        close = in_reach[near, offsets].any(axis=0)
        weights = np.exp(-np.linalg.norm(nodes[near, offsets[close]] - nodes[row, 0], axis=2) / distance_km)
        sums[:, :, row] = np.einsum("plrc,rc->plc", parts[:, :, near], weights @ cosines[close])
    return np.fft.irfft(sums[0] + 1j * sums[1], length)[..., :columns].reshape(counts.shape)
