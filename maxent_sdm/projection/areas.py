"""Measuring ranges: sums over each window, and the areas, shifts and intervals that follow from their totals."""

from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from maxent_sdm.arrays import Floats, Mask
from maxent_sdm.geo.distance import EARTH_RADIUS_KM, Geometry
from maxent_sdm.geo.grid import WGS84
from maxent_sdm.layers.crs import cell_areas_km2, transform_points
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
    """A species' range over a flattened window."""

    present: Mask
    known: Mask
    """The cells that count: they have data, and lie in the study area."""
    allowed: Mask
    """The known cells that --near-records leaves."""
    suitable: Mask
    """Whether they are allowed or not."""


@dataclass
class RangeSums:
    """What is added up over the windows for one range, in km². An array is 0 until a window gives it values."""

    area: float = 0.0
    gained: float = 0.0
    lost: float = 0.0
    kept: float = 0.0
    in_training_area: float = 0.0
    novel: float = 0.0
    reachable: float = 0.0
    in_zones: float = 0.0
    reachable_in_zones: float = 0.0
    by_zone: Floats | float = 0.0
    replicates: Floats | float = 0.0
    reachable_replicates: Floats | float = 0.0
    moments: Floats = field(default_factory=lambda: np.zeros((2, 3)))
    """Position times area, of the earlier range and of the later one."""

    def add(self, other: "RangeSums") -> None:
        for name in (one.name for one in fields(self)):
            setattr(self, name, getattr(self, name) + getattr(other, name))

    def result(self, model: Model, plan: Plan, *, has_training_area: bool, zone_has_data: Mask) -> RangeArea:
        zones, disperses = plan.zones, plan.options.dispersal is not None
        shift_km, bearing = self._shift(plan.stack.grid.geometry)
        low, high = _interval(self.replicates, self.area) if model.replicates else (None, None)
        has_interval = disperses and np.ndim(self.reachable_replicates) > 0
        reachable = _interval(self.reachable_replicates, self.reachable) if has_interval else (None, None)
        return RangeArea(
            area_km2=self.area,
            gained_km2=self.gained,
            lost_km2=self.lost,
            kept_km2=self.kept,
            in_training_area_km2=self.in_training_area if has_training_area else None,
            novel_km2=self.novel if has_profiles(model) else None,
            reachable_km2=self.reachable if disperses else None,
            zones_km2=self.in_zones if zones else None,
            reachable_zones_km2=self.reachable_in_zones if zones and disperses else None,
            shift_km=shift_km,
            shift_bearing=bearing,
            area_low_km2=low,
            area_high_km2=high,
            reachable_low_km2=reachable[0],
            reachable_high_km2=reachable[1],
            # A zone is measured along its outline and a range by cells, which can differ in the fifth figure.
            by_zone=np.where(zone_has_data, np.minimum(self.by_zone, zones.km2), np.nan) if zones else None,
        )

    def _shift(self, geometry: Geometry) -> tuple[float | None, float | None]:
        """The distance and bearing from the centre of the earlier range to that of the later one."""
        areas = np.array([[self.kept + self.lost], [self.kept + self.gained]])
        if not areas.all():
            return None, None
        if not self.lost + self.gained:
            return 0.0, None
        start, end = self.moments / areas
        if geometry.on_globe:
            east = np.cross([0, 0, 1], start)
            along = end @ east * np.linalg.norm(start), end @ np.cross(start, east)
            km = EARTH_RADIUS_KM * np.arctan2(np.linalg.norm(np.cross(start, end)), start @ end)
        else:
            along = (end - start)[:2]
            km = np.hypot(*along) * geometry.most_km_per_unit
        return (float(km), float(np.degrees(np.arctan2(*along)).round(6) % 360)) if km > _NO_SHIFT_KM else (0.0, None)


def _interval(replicates: Floats | float, km2: float) -> tuple[float, float]:
    low, high = np.quantile(replicates, _INTERVAL).tolist()
    return min(low, km2), max(high, km2)


def blank_cells(block: Block, plan: Plan) -> Mask:
    """The cells of a window that the baseline has and one of the plan's scenarios lacks."""
    blank = plan.blank.over(block.window)
    for scenario in plan.others:
        for variable, layer in scenario.layers.items():
            if layer in block.patches:
                blank |= (block.patches[plan.baseline.layer(variable)].valid & ~block.patches[layer].valid).ravel()
    return blank


class StudyCells:
    """The cells of a window that can be in a range, and their sizes. Every species and scenario shares them."""

    def __init__(self, block: Block, mask: Mask, zones: "Zones | None" = None) -> None:
        self.block, self.window, self.mask, self._zones = block, block.window, mask, zones

    @cached_property
    def cover(self) -> "Cover | None":
        """How the zones cover these cells."""
        return self._zones.cover(self.window, self.mask) if self._zones else None

    @cached_property
    def at_sea(self) -> Mask:
        """The cells whose centres are not on land today."""
        from maxent_sdm.geo.borders import on_land

        at_sea, crs = self.mask.copy(), self.block.grid.assumed_crs
        assert crs is not None
        at_sea[at_sea] = ~on_land(*transform_points(*self.block.centres(at_sea), crs, WGS84))
        return at_sea

    def km2(self, cells: Mask) -> float:
        return float(self.cell_km2[cells].sum())

    def measure(self, this: Range, earlier: Range, later: Range, occupied: Mask) -> RangeSums:
        """`this` is one of the two that are compared, or both. `occupied` is its part that is within reach."""
        area = self.km2(this.present)
        sums = RangeSums(area, kept=area)
        if earlier is not later:
            sums.gained = self.km2(later.present & ~earlier.present)
            sums.lost = self.km2(earlier.present & ~later.present)
            sums.kept = self.km2(earlier.present & later.present)
            sums.moments = np.array([self._moment(earlier.present), self._moment(later.present)])
        if self.cover is not None and area:
            km2 = self.cell_km2 * occupied
            sums.by_zone, sums.reachable_in_zones = self.cover.by_zone(km2), self.cover.in_any(km2)
            sums.in_zones = self.cover.in_any(self.cell_km2 * this.present)
        return sums

    @cached_property
    def cell_km2(self) -> Floats:
        grid, (row, column, height, width) = self.block.grid, self.window
        if grid.geometry.geographic:
            return np.repeat(cell_areas_km2(grid, np.arange(row, row + height), np.full(height, column)), width)
        km2 = np.zeros(len(self.mask))
        km2[self.mask] = cell_areas_km2(grid, *self.window.cells(np.flatnonzero(self.mask)))
        return km2

    def _moment(self, cells: Mask) -> Floats:
        """The sum of area times position. On the globe that is a vector from the Earth's centre, which has no seam."""
        grid, (row, column, height, width) = self.block.grid, self.window
        if not cells.any():
            return np.zeros(3)
        if grid.geometry.distortion:
            return self.cell_km2[cells] @ grid.geometry.points(*self.block.centres(cells)) / EARTH_RADIUS_KM
        x, y = grid.centres(np.arange(row, row + height), np.arange(column, column + width))
        km2 = (self.cell_km2 * cells).reshape(height, width)
        if not grid.geometry.geographic:
            return np.array([km2.sum(axis=0) @ x, km2.sum(axis=1) @ y, 0.0])
        lon, lat = np.radians(x), np.radians(y)
        outward = np.einsum("i,ij->j", np.cos(lat), km2)
        return np.array([outward @ np.cos(lon), outward @ np.sin(lon), km2.sum(axis=1) @ np.sin(lat)])
