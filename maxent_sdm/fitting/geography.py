"""Letting nearby records correct what the environment misses. docs/geography.md gives the formula.

The records, and the number of them that the model expects, are each shared among the nodes of a lattice and summed
around every node by Fourier transform. So the cost is linear in the sites, where summing over pairs is quadratic.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from maxent_sdm.data.arrays import Floats
from maxent_sdm.data.distance import EARTH_RADIUS_KM, Geometry
from maxent_sdm.data.sites import Sites, TrainingData
from maxent_sdm.errors import InputError
from maxent_sdm.fitting.bias import SampleSpace, recording
from maxent_sdm.fitting.fitter import Fit, Recipe, Wrapper
from maxent_sdm.model.geography import MOST_NODES, RESOLUTION, Correction, Geography, Lattice
from maxent_sdm.model.model import Model
from maxent_sdm.model.scales import Calibration

DISTANCES = (0.02, 0.06, 0.2)
"""As shares of the background's radius of gyration."""
WEIGHT = 0.5 / math.sqrt(len(DISTANCES))
PRIOR_RECORDS = 0.3

_NODES_PER_DISTANCE = 2
_KM_PER_DEGREE = math.radians(EARTH_RADIUS_KM)


@dataclass(frozen=True)
class Geographic(Wrapper):
    """Adds the geography term to the inner fitter's model."""

    def fit(self, data: TrainingData) -> Fit:
        fit = self.inner.fit(data)
        model = with_geography(fit.model, fit.data, self.recipe)
        return replace(fit, model=model, fixed=replace(self, inner=fit.fixed))


def with_geography(model: Model, data: TrainingData, recipe: Recipe) -> Model:
    """The model with the term, normalised again on the background."""
    space, effort = recording(data, recipe)
    exponent = model.exponent(space.values)
    expected = effort * np.exp(exponent - exponent[effort > 0].max(), where=effort > 0, out=np.zeros(len(space)))
    # A row of observed records and a row of expected ones, over the records and then the sample space.
    counts = np.zeros((2, len(data.presences) + len(space)))
    counts[0, : len(data.presences)] = 1
    counts[1, len(data.presences) :] = expected * (len(data.presences) / expected.sum())
    x, y = np.concatenate([data.presences.x, space.x]), np.concatenate([data.presences.y, space.y])
    radius = radius_of_gyration(data.background, data.geometry)
    corrections = tuple(_correction(x, y, counts, share * radius, data.geometry) for share in DISTANCES)
    model = replace(model, geography=Geography(corrections, model.calibration))
    background = SampleSpace.of(data.background, data.presences).sites
    return replace(model, calibration=Calibration.over(model.exponent(background.located), background.weights))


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


def _correction(x: Floats, y: Floats, counts: Floats, distance_km: float, geometry: Geometry) -> Correction:
    # Beyond this reach, even all the records together would change the term by less than its resolution.
    reach_km = distance_km * math.log(counts[0].sum() * WEIGHT / (PRIOR_RECORDS * RESOLUTION))
    lattice = _lattice_around(x, y, reach_km, distance_km / _NODES_PER_DISTANCE, geometry)
    corners, size = lattice.corners(x, y), math.prod(lattice.shape)
    on_nodes = np.sum([[np.bincount(node, each * share, size) for each in counts] for node, share in corners], axis=0)
    observed, expected = _sums_nearby(on_nodes.reshape(2, *lattice.shape), lattice, distance_km, reach_km)
    term = WEIGHT * np.log((observed + PRIOR_RECORDS) / (expected + PRIOR_RECORDS))
    return Correction(distance_km, lattice, (term.ravel() / RESOLUTION).round().astype(np.int16))


def _lattice_around(x: Floats, y: Floats, reach_km: float, spacing_km: float, geometry: Geometry) -> Lattice:
    """Nodes about `spacing_km` apart, that cover every place within `reach_km` of a site."""
    km_per_unit = geometry.km_per_unit or _KM_PER_DEGREE
    reach, spacing = _arc(reach_km, geometry), spacing_km / km_per_unit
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
    return Lattice(west, south, (width / across, (north - south) / up), (up + 1, across + 1), geometry)


def _arc(km: float, geometry: Geometry) -> float:
    """A straight-line distance in the units of the coordinates: on the globe, in degrees of latitude."""
    if geometry.km_per_unit is not None:
        return km / geometry.km_per_unit
    return math.degrees(2 * math.asin(min(km / (2 * EARTH_RADIUS_KM), 1)))


def _longitudes_around(x: Floats, reach: float, highest_latitude: float) -> tuple[float, float]:
    """The west end and the width of the shortest span that holds the longitudes and `reach` to either side."""
    if highest_latitude + reach >= 90:
        return -180.0, 360.0
    margin = math.degrees(math.asin(math.sin(math.radians(reach)) / math.cos(math.radians(highest_latitude))))
    longitudes = np.sort((x + 180) % 360 - 180)
    gaps = np.diff(longitudes, prepend=longitudes[-1] - 360)
    width = 360 - gaps.max() + 2 * margin
    return (longitudes[gaps.argmax()] - margin, width) if width < 360 else (-180.0, 360.0)


def _sums_nearby(counts: Floats, lattice: Lattice, distance_km: float, reach_km: float) -> Floats:
    """At each node, the sum of each layer of `counts` weighted by exp(−distance / `distance_km`).

    Between two rows the weight depends only on the difference in columns, on the globe too, so it is a convolution.
    """
    rows, columns = lattice.shape
    nodes = lattice.geometry.points(*lattice.nodes).reshape(rows, columns, -1)
    reach, length = math.ceil(_arc(reach_km, lattice.geometry) / lattice.spacing[1]), 2 * (columns - 1)
    in_reach = np.linalg.norm(nodes - nodes[:, :1], axis=2) <= reach_km
    spectra = np.fft.rfft(counts, length)
    sums = np.empty_like(spectra)
    for row in range(rows):
        near = slice(max(row - reach, 0), row + reach + 1)
        close = in_reach[near].any(axis=0)
        weights = np.zeros(in_reach[near].shape)
        weights[:, close] = np.exp(-np.linalg.norm(nodes[near, close] - nodes[row, 0], axis=2) / distance_km)
        sums[:, row] = (spectra[:, near] * np.fft.hfft(weights, length)[:, :columns]).sum(axis=1)
    return np.fft.irfft(sums, length)[..., :columns]
