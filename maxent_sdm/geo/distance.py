"""Distances in kilometres, for degrees and for projected coordinates."""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from maxent_sdm.arrays import Floats, Integers, Mask

EARTH_RADIUS_KM = 6371.007
KM_PER_DEGREE = math.radians(EARTH_RADIUS_KM)


def are_degrees(x: Floats, y: Floats) -> Mask:
    """Which points can be a longitude and a latitude. Longitudes may run from 0 to 360."""
    return (np.abs(x) <= 360) & (np.abs(y) <= 90)


class Distortion(Protocol):
    """A map projection whose distances are too far from the true ones. It is hashable, and can be pickled."""

    @property
    def scales(self) -> tuple[float, float]:
        """The least and the most that a kilometre on the map is on the ground."""

    def degrees(self, x: Floats, y: Floats) -> tuple[Floats, Floats]: ...


@dataclass(frozen=True)
class Geometry:
    """How coordinates measure distance: on the globe, or on the map where that comes to the same."""

    km_per_unit: float | None = None
    """On the map. None for longitude and latitude."""
    distortion: Distortion | None = None

    @property
    def geographic(self) -> bool:
        return self.km_per_unit is None

    @property
    def on_globe(self) -> bool:
        """Whether distances are measured along great circles, and `points` has three columns."""
        return self.geographic or self.distortion is not None

    @property
    def as_mapped(self) -> "Geometry":
        """With the map's own distances, true or not. It is equal for coordinates in the same units."""
        return Geometry(self.km_per_unit)

    @property
    def most_km_per_unit(self) -> float:
        """On the ground. For degrees, the length of one of latitude, since one of longitude is shorter."""
        return (self.km_per_unit or KM_PER_DEGREE) * (self.distortion.scales[1] if self.distortion else 1)

    @property
    def least_km_per_unit(self) -> float:
        """On the ground, going north or south."""
        return (self.km_per_unit or KM_PER_DEGREE) * (self.distortion.scales[0] if self.distortion else 1)

    def degrees(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        """Longitudes and latitudes, for a geometry that is `on_globe`."""
        return self.distortion.degrees(x, y) if self.distortion else (x, y)

    def points(self, x: Floats, y: Floats) -> Floats:
        """A row per site, in a space where the straight line between two rows is `chord` of their distance."""
        if not self.on_globe:
            return np.column_stack([x, y]) * self.most_km_per_unit
        lon, lat = map(np.radians, self.degrees(x, y))
        return EARTH_RADIUS_KM * np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])

    def chord(self, km: float) -> float:
        if not self.on_globe:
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
