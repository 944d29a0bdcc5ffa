"""Ranges: where suitability reaches a threshold, within the limits given."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from maxent_sdm.arrays import Floats, Mask
from maxent_sdm.model.model import Model
from maxent_sdm.model.novelty import has_profiles, outside_training
from maxent_sdm.model.thresholds import as_cloglog, in_range, in_replicates_range
from maxent_sdm.projection.areas import Range, RangeSums, StudyCells
from maxent_sdm.projection.engine import CompleteCells, Put, map_file
from maxent_sdm.projection.plan import Plan
from maxent_sdm.projection.reach import RangeEdge, Surroundings
from maxent_sdm.projection.scenarios import Scenario
from maxent_sdm.projection.training_area import TrainingArea

Ranges = Mapping[str, Range]
"""By threshold."""
Edges = dict[tuple[str, str], RangeEdge]
"""Of the ranges that one species spreads from, by scenario and threshold. Empty without --dispersal."""


@dataclass(frozen=True, eq=False)
class Limits:
    """Where one species' ranges may lie in a window."""

    study: StudyCells
    records: Surroundings | None
    training_area: TrainingArea | None
    edges: Edges

    @cached_property
    def near_records(self) -> Mask:
        """All of the study's cells, without --near-records."""
        return self.study.mask if self.records is None else self.records.among(self.study.mask, self.study.window)

    @cached_property
    def in_training_area(self) -> Mask | None:
        return self.training_area.among(self.study.mask, self.study.block) if self.training_area else None


class RangeMaps:
    """One species' range.tif and reachable.tif under one scenario. Every threshold is measured, and the last mapped."""

    def __init__(self, model: Model, scenario: Scenario, folder: Path, plan: Plan, tags: Mapping[str, str]) -> None:
        self._model, self._scenario, self._plan, self._options = model, scenario, plan, plan.options
        last = plan.thresholds[-1]
        tags = {**tags, "threshold": last, "threshold_cloglog": f"{as_cloglog(model, last, plan.options.scale):.10g}"}
        if plan.options.near_records is not None:
            tags["near_records_km"] = f"{plan.options.near_records:g}"
        self.files = [] if plan.is_fit else [map_file(folder, "range", "1 in range, 0 outside", tags, "uint8")]
        if scenario.dispersal_km is not None:
            tags = {**tags, "dispersal_km": f"{scenario.dispersal_km:g}"}
            units = "1 in the later range and within reach of the earlier, 0 otherwise"
            self.files.append(map_file(folder, "reachable", units, tags, "uint8"))

    def find(self, cells: CompleteCells, exponent: Floats, known: Mask, limits: Limits, baseline: Ranges) -> Ranges:
        """`baseline` is empty when this is the baseline itself."""
        ranges = {}
        for threshold in self._plan.thresholds:
            if self._scenario.dispersal_km is None:
                allowed = known & limits.near_records
            else:
                # Ground that suits the species today, and that it has not settled, is not won by a change of climate.
                allowed = known & ~(baseline[threshold].suitable & ~baseline[threshold].allowed)
            suitable = cells.spread(in_range(self._model, exponent, threshold, self._options.scale))
            ranges[threshold] = Range(suitable & allowed, known, allowed, suitable)
        return ranges

    def paint(
        self, cells: CompleteCells, ranges: Ranges, limits: Limits, baseline: Ranges, put: Put
    ) -> tuple[dict[str, RangeSums], Mask]:
        """Returns the sums by threshold, and the cells that the species occupies under the last one."""
        study, is_past, sums = limits.study, self._scenario.is_past, {}
        novel, replicates = self._novel(cells, ranges), self._replicate_ranges(cells, ranges)
        for threshold, this in ranges.items():
            other = baseline.get(threshold, this)
            earlier, later = (this, other) if is_past else (other, this)
            reach = self._reach(earlier, later.allowed if replicates else later.present, threshold, limits)
            reachable = later.present & reach
            occupied = this.present if is_past else reachable
            measured = sums[threshold] = study.measure(this, earlier, later, occupied)
            measured.novel, measured.reachable = study.km2(this.present & novel), study.km2(reachable)
            if measured.area and limits.in_training_area is not None:
                measured.in_training_area = study.km2(this.present & limits.in_training_area)
            if replicates:
                measured.replicates = np.array([study.km2(present) for present in replicates[threshold]])
            if replicates and not is_past:
                measured.reachable_replicates = np.array([study.km2(one & reach) for one in replicates[threshold]])
        for file, mask in zip(self.files, (this.present, reachable), strict=False):
            put(file, this.known, mask[this.known])
        return sums, occupied

    def _reach(self, earlier: Range, cells: Mask, threshold: str, limits: Limits) -> Mask:
        """The earlier range, and those of `cells` that can be reached from it."""
        if (km := self._scenario.dispersal_km) is None:
            return limits.study.mask
        source = self._scenario if self._scenario.is_past else self._plan.baseline
        edge = limits.edges[source.name, threshold]
        return earlier.present | edge.within(km, cells & ~earlier.present, limits.study.window)

    def _novel(self, cells: CompleteCells, ranges: Ranges) -> Mask:
        """The cells of any of these ranges that lie outside the training conditions."""
        novel = np.zeros(len(cells.mask), bool)
        positions = np.flatnonzero(np.logical_or.reduce([one.present for one in ranges.values()]))
        if len(positions) and has_profiles(self._model):
            novel[positions] = outside_training(self._model, cells.at(positions))
        return novel

    def _replicate_ranges(self, cells: CompleteCells, ranges: Ranges) -> dict[str, list[Mask]]:
        model, options, found = self._model, self._options, dict[str, list[Mask]]()
        if self._plan.is_fit or not cells.count:
            return found
        for replicate in model.replicates:
            exponent = replicate.exponent(cells.inputs_of(model), options.clamp)
            for threshold, this in ranges.items():
                suitable = cells.spread(in_replicates_range(model, replicate, exponent, threshold, options.scale))
                found.setdefault(threshold, []).append(suitable & this.allowed)
        return found
