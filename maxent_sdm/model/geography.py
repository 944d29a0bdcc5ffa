"""The geography term: what nearby records add to a model's exponent. docs/ensemble.md gives the formula."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from maxent_sdm.arrays import Finite, Floats, Integers, Values, X, Y
from maxent_sdm.data.sites import Sites
from maxent_sdm.errors import consistent
from maxent_sdm.geo.distance import Geometry
from maxent_sdm.model.part import Part

RESOLUTION = 0.001
"""The term is held as whole multiples of this, which keeps its file small."""
MOST_NODES = 2**18
"""Of one lattice, roughly. A few far islands would otherwise ask for millions."""

_CHUNK = 4096  # sites scored at a time, to stay in the processor's cache


@dataclass(frozen=True)
class Lattice:
    """Evenly spaced nodes, counted from the south-west one. Longitudes run east from it, past 180° if need be."""

    west: Finite
    south: Finite
    spacing: tuple[Finite, Finite]
    """Eastward and northward, in the units of the coordinates."""
    shape: tuple[int, int]
    """Rows and columns."""
    km_per_unit: Finite | None
    """None for degrees."""

    def __post_init__(self) -> None:
        consistent(min(self.shape) > 1 and min(self.spacing) > 0, "its lattice has an impossible shape")

    @property
    def geometry(self) -> Geometry:
        return Geometry(self.km_per_unit)

    @property
    def nodes(self) -> tuple[Floats, Floats]:
        """The x and y of each, row by row."""
        rows, columns = np.indices(self.shape).reshape(2, -1)
        return self.west + columns * self.spacing[0], self.south + rows * self.spacing[1]

    def corners(self, x: Floats, y: Floats) -> tuple[Integers, Floats]:
        """A column per site of the four nodes around it, and of their bilinear shares: all 0 off the lattice."""
        rows, columns = self.shape
        east = (x - self.west) % 360 if self.geometry.geographic else x - self.west
        across, up = east / self.spacing[0], (y - self.south) / self.spacing[1]
        inside = (across >= 0) & (across <= columns - 1) & (up >= 0) & (up <= rows - 1)
        across, up = np.where(inside, across, 0.0), np.where(inside, up, 0.0)
        column, row = np.minimum(across.astype(np.intp), columns - 2), np.minimum(up.astype(np.intp), rows - 2)
        right, upper, node = across - column, up - row, row * columns + column
        left, lower = 1 - right, inside - upper
        shares = np.array([lower * left, lower * right, upper * left, upper * right])
        return node + np.array([[0], [1], [columns], [columns + 1]]), shares


@dataclass(frozen=True, eq=False)
class Correction:
    """The term's part for one distance: a value at each node of a lattice, and nothing beyond it."""

    distance_km: float
    lattice: Lattice
    steps: Integers
    """Row by row, in units of RESOLUTION."""

    def __post_init__(self) -> None:
        consistent(len(self.steps) == np.prod(self.lattice.shape), "its geography term does not fit its lattice")

    def __call__(self, x: Floats, y: Floats) -> Floats:
        nodes, shares = self.lattice.corners(x, y)
        return RESOLUTION * (self.steps.take(nodes) * shares).sum(axis=0)


class Geography(Part, frozen=True, tag="geography"):
    """Adds to the exponent where nearby records are more than the environment explains, and takes away elsewhere."""

    option = "--geography"

    corrections: tuple[Correction, ...]
    weight: Finite
    """How far the records bore the term out, from 0 to 1. The corrections already include it."""
    own_parts: Mapping[int, Finite] = {}
    """By `Sites.places`, what the records of a place add to the term there."""

    def __post_init__(self) -> None:
        consistent(self.corrections, "its geography term is empty")

    def __call__(self, exponent: Floats, values: Values) -> Floats:
        return exponent + self.at(values[X], values[Y])

    def at_training_records(self, exponent: Floats, records: Sites) -> Floats:
        """A new record gets no lift from itself, so a threshold that counted it would make the range too small."""
        own = np.array([self.own_parts.get(place, 0.0) for place in records.places.tolist()])
        return self(exponent, records.located) - np.maximum(own, 0)

    @property
    def inputs(self) -> tuple[str, ...]:
        return X, Y

    @property
    def geometry(self) -> Geometry:
        return self.corrections[0].lattice.geometry

    def reaches(self, x: Floats, y: Floats) -> bool:
        """Whether any of the sites is near enough to the training data for the term to count."""
        return any(correction(x, y).any() for correction in reversed(self.corrections))

    def at(self, x: Floats, y: Floats) -> Floats:
        """The term, at sites in the coordinate system of the fit."""
        total = np.zeros(len(x))
        for start in range(0, len(x), _CHUNK):
            part = slice(start, start + _CHUNK)
            for correction in self.corrections:
                total[part] += correction(x[part], y[part])
        return total
