"""Distances in kilometres, for degrees and for projected coordinates."""

import math
from dataclasses import dataclass

import numpy as np

from maxent_sdm.arrays import Floats, Integers, Mask

EARTH_RADIUS_KM = 6371.007
KM_PER_DEGREE = math.radians(EARTH_RADIUS_KM)


def are_degrees(x: Floats, y: Floats) -> Mask:
    """Which points can be a longitude and a latitude. Longitudes may run from 0 to 360."""
    return (np.abs(x) <= 360) & (np.abs(y) <= 90)


@dataclass(frozen=True)
class Geometry:
    """How coordinates measure distance. `km_per_unit` is None for longitude and latitude."""

    km_per_unit: float | None = None

    @property
    def geographic(self) -> bool:
        return self.km_per_unit is None

    @property
    def most_km_per_unit(self) -> float:
        """On the globe, the length of a degree of latitude. One of longitude is shorter."""
        return self.km_per_unit or KM_PER_DEGREE

    def points(self, x: Floats, y: Floats) -> Floats:
        """A row per site, in a space where the straight line between two rows is `chord` of their distance."""
        if self.km_per_unit is not None:
            return np.column_stack([x, y]) * self.km_per_unit
        lon, lat = np.radians(x), np.radians(y)
        return EARTH_RADIUS_KM * np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])

    def chord(self, km: float) -> float:
        if not self.geographic:
            return km
        return 2 * EARTH_RADIUS_KM * float(np.sin(min(km / (2 * EARTH_RADIUS_KM), np.pi / 2)))

    def nearest(self, x: Floats, y: Floats, to_x: Floats, to_y: Floats) -> Integers:
        """For each site, the position of the nearest of the other sites."""
        from scipy.spatial import KDTree

        return KDTree(self.points(to_x, to_y)).query(self.points(x, y))[1]

    def within(self, km: float, x: Floats, y: Floats, of_x: Floats, of_y: Floats) -> Mask:
        """Which sites lie within `km` of any of the other sites."""
        from scipy.spatial import KDTree

        tree = KDTree(self.points(of_x, of_y))
        return np.isfinite(tree.query(self.points(x, y), distance_upper_bound=self.chord(km) * (1 + 1e-12))[0])


def longitude_reach(degrees: float, latitude: float) -> float:
    """How far east and west a circle of this radius reaches from this latitude. Around a pole it is 180°."""
    if abs(latitude) + degrees >= 90:
        return 180.0
    return math.degrees(math.asin(math.sin(math.radians(degrees)) / math.cos(math.radians(latitude))))
