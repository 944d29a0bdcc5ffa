"""Measuring ranges: sums over each window, and the areas, shifts and intervals that follow from their totals."""

from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from maxent_sdm.arrays import Floats, Mask
from maxent_sdm.geo.distance import EARTH_RADIUS_KM, Geometry
from maxent_sdm.layers.crs import cell_areas_km2
from maxent_sdm.layers.study_area import StudyArea
from maxent_sdm.model.model import Model
from maxent_sdm.model.novelty import has_profiles
from maxent_sdm.projection.engine import Block
from maxent_sdm.projection.plan import Plan
from maxent_sdm.projection.results import RangeArea

if TYPE_CHECKING:
    from maxent_sdm.layers.zones import Cover, Zones

_INTERVAL = (0.025, 0.975)
_NO_SHIFT_KM = 1e-6


class Range(NamedTuple):
    """A species' range over a flattened window. A cell without data, or outside the study area, is in neither mask."""

    present: Mask
    absent: Mask
    reach: Mask | None = None
    """With --dispersal, the cells within that distance of the baseline range."""
    too_far: Mask | None = None
    """The absent cells that are suitable, but beyond --near-records."""

    @property
    def known(self) -> Mask:
        return self.present | self.absent

    @property
    def reachable(self) -> Mask:
        return self.present if self.reach is None else self.present & self.reach


@dataclass
class RangeSums:
    """What is added up over the windows for one range, in km². An array is 0 until a window gives it values."""

    area: float = 0.0
    gained: float = 0.0
    already_suitable: float = 0.0
    lost: float = 0.0
    kept: float = 0.0
    novel: float = 0.0
    reachable: float = 0.0
    in_zones: float = 0.0
    reachable_in_zones: float = 0.0
    by_zone: Floats | float = 0.0
    replicates: Floats | float = 0.0
    moments: Floats = field(default_factory=lambda: np.zeros((2, 3)))
    """Position times area, of the baseline range and of this one, over the cells that have data in both."""

    def add(self, other: "RangeSums") -> None:
        for each in fields(self):
            setattr(self, each.name, getattr(self, each.name) + getattr(other, each.name))

    def result(self, model: Model, plan: Plan) -> RangeArea:
        zones, disperses = plan.zones, plan.dispersal_km is not None
        shift_km, bearing = self._shift(plan.stack.grid.geometry)
        low, high = np.quantile(self.replicates, _INTERVAL).tolist() if model.replicates else (0.0, 0.0)
        return RangeArea(
            area_km2=self.area,
            gained_km2=self.gained,
            lost_km2=self.lost,
            kept_km2=self.kept,
            already_suitable_km2=self.already_suitable,
            novel_km2=self.novel if has_profiles(model) else None,
            reachable_km2=self.reachable if disperses else None,
            zones_km2=self.in_zones if zones else None,
            reachable_zones_km2=self.reachable_in_zones if zones and disperses else None,
            shift_km=shift_km,
            shift_bearing=bearing,
            area_low_km2=min(low, self.area) if model.replicates else None,
            area_high_km2=max(high, self.area) if model.replicates else None,
            # A zone is measured along its outline and a range by cells, which can differ in the fifth figure.
            by_zone=np.minimum(self.by_zone, zones.km2) if zones else None,
        )

    def _shift(self, geometry: Geometry) -> tuple[float | None, float | None]:
        """The distance and bearing from the centre of the baseline range to that of this one."""
        areas = np.array([[self.kept + self.lost], [self.kept + self.gained]])
        if not areas.all():
            return None, None
        if not self.lost + self.gained:
            return 0.0, None
        start, end = self.moments / areas
        if geometry.km_per_unit is None:
            east = np.cross([0, 0, 1], start)
            along = end @ east * np.linalg.norm(start), end @ np.cross(start, east)
            km = EARTH_RADIUS_KM * np.arctan2(np.linalg.norm(np.cross(start, end)), start @ end)
        else:
            along = (end - start)[:2]
            km = np.hypot(*along) * geometry.km_per_unit
        return (float(km), float(np.degrees(np.arctan2(*along)).round(6) % 360)) if km > _NO_SHIFT_KM else (0.0, None)


class StudyCells:
    """The cells of a window that can be in a range, and their sizes. Every species and scenario shares them."""

    def __init__(self, block: Block, study_area: StudyArea | None, zones: "Zones | None" = None) -> None:
        self._block, self._study_area, self._zones = block, study_area, zones
        self.window = block.window

    @cached_property
    def mask(self) -> Mask:
        """The cells that have data in some layer and lie in the study area."""
        mask = np.logical_or.reduce([patch.valid.reshape(-1) for patch in self._block.patches.values()])
        if (area := self._study_area) is not None:
            may_touch = area.may_touch(self._block.grid.part(self.window))
            mask[mask] = may_touch and area.contains(*self._block.centres(mask))
        return mask

    @cached_property
    def cover(self) -> "Cover | None":
        """How the zones cover these cells."""
        return self._zones.cover(self.window, self.mask) if self._zones else None

    def km2(self, cells: Mask) -> float:
        return float(self._cell_km2[cells].sum())

    def expected_km2(self, probability: Floats, cells: Mask) -> float:
        return float(np.sum(self._cell_km2[cells] * probability[cells]))

    def measure(self, this: Range, baseline: Range | None, novel: Mask | None) -> RangeSums:
        """`baseline` is None for the baseline itself. `novel` marks the cells outside the training conditions."""
        area = self.km2(this.present)
        sums = RangeSums(area, kept=area, novel=0.0 if novel is None else self.km2(this.present & novel))
        if baseline is not None:
            sums.gained, sums.lost = self.km2(this.present & baseline.absent), self.km2(this.absent & baseline.present)
            sums.kept = self.km2(this.present & baseline.present)
            if baseline.too_far is not None:
                sums.already_suitable = self.km2(this.present & baseline.too_far)
            compared = (baseline.present & this.known, this.present & baseline.known)
            sums.moments = np.array([self._moment(cells) for cells in compared])
        if this.reach is not None:
            sums.reachable = self.km2(this.reachable)
        if self.cover is not None and area:
            km2 = self._cell_km2 * this.present
            sums.by_zone, sums.in_zones = self.cover.by_zone(km2), self.cover.in_any(km2)
            sums.reachable_in_zones = self.cover.in_any(km2 * this.reachable)
        return sums

    @cached_property
    def _cell_km2(self) -> Floats:
        km2 = np.zeros(len(self.mask))
        km2[self.mask] = cell_areas_km2(self._block.grid, *self.window.cells(np.flatnonzero(self.mask)))
        return km2

    def _moment(self, cells: Mask) -> list[float]:
        """The sum of area times position. For degrees that is a vector from the Earth's centre, which has no seam."""
        grid, (row, column, height, width) = self._block.grid, self.window
        x, y = grid.centres(np.arange(row, row + height), np.arange(column, column + width))
        km2 = (self._cell_km2 * cells).reshape(height, width)
        if not grid.geometry.geographic:
            return [km2.sum(axis=0) @ x, km2.sum(axis=1) @ y, 0.0]
        lon, lat = np.radians(x), np.radians(y)
        outward = np.einsum("i,ij->j", np.cos(lat), km2)
        return [outward @ np.cos(lon), outward @ np.sin(lon), km2.sum(axis=1) @ np.sin(lat)]
