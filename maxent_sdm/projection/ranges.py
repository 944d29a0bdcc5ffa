"""Ranges: where suitability reaches a threshold within the limits given."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from maxent_sdm.arrays import Floats, Integers, Mask
from maxent_sdm.model.model import Model
from maxent_sdm.model.novelty import has_profiles, outside_training
from maxent_sdm.model.thresholds import as_cloglog, in_range, in_replicates_range
from maxent_sdm.projection.areas import Range, RangeSums, StudyCells
from maxent_sdm.projection.engine import Block, CompleteCells, Put, map_file, write_maps
from maxent_sdm.projection.plan import Plan
from maxent_sdm.projection.reach import RangeEdge, around_records, edge_cells
from maxent_sdm.store.models import StoredModel

Edges = Mapping[str, RangeEdge]
"""Of one species' baseline range, by threshold. Empty without --dispersal."""


@dataclass(frozen=True, eq=False)
class Limits:
    """Where one species' ranges may lie in a window."""

    study: StudyCells
    near_records: Mask
    """All of the study's cells, without --near-records."""
    edges: Edges

    def allowed(self, disperses: bool) -> Mask:
        """A range that `disperses` is not tied to the records."""
        return self.study.mask if disperses else self.near_records


class RangeLimiter:
    """Applies --near-records and --dispersal to one species."""

    def __init__(self, stored: StoredModel, plan: Plan) -> None:
        self._model, self._plan, km = stored.model, plan, plan.near_records_km
        self._records = None if km is None else around_records(stored, plan.stack.grid, km)

    def limits(self, study: StudyCells, edges: Edges) -> Limits:
        near = study.mask if self._records is None else self._records.among(study.mask, study.window)
        return Limits(study, near, edges)

    def baseline_edges(self, block: Block, study: StudyCells) -> dict[str, Integers]:
        """One window's part of the edge of the baseline range, by threshold."""
        model, cells = self._model, block.cells(self._model.names)
        if not cells.count:
            return {}
        exponent, allowed = (
            model.exponent(cells.inputs_of(model), self._plan.clamp),
            self.limits(study, {}).near_records,
        )
        return {
            threshold: edge_cells(
                cells.spread(in_range(model, exponent, threshold, self._plan.scale)) & allowed, block.window, block.grid
            )
            for threshold in self._plan.thresholds
        }


def find_edges(plan: Plan, species: Sequence[RangeLimiter], needs: set[str]) -> list[Edges]:
    """Dispersal needs the whole baseline range before any scenario, so this is a pass of its own, without maps."""
    found: list[list[dict[str, Integers]]] = []

    def paint(block: Block, put: Put) -> list[dict[str, Integers]]:
        study = StudyCells(block, plan.area)
        return [each.baseline_edges(block, study) for each in species]

    stack, label = plan.stack.using(plan.variables), "Finding the baseline ranges"
    write_maps(
        stack,
        [],
        paint,
        needs=needs,
        jobs=plan.threads,
        gather=found.append,
        label=label,
        scenarios=len(plan.scenarios),
    )
    return [
        {name: RangeEdge(stack.grid, [each[at][name] for each in found if each[at]]) for name in plan.thresholds}
        for at in range(len(species))
    ]


class RangeMaps:
    """One species' range.tif and reachable.tif under one scenario. Every threshold is measured, and the last mapped."""

    def __init__(self, model: Model, scenario: str, folder: Path, plan: Plan, tags: Mapping[str, str]) -> None:
        self._model, self._plan = model, plan
        self._disperses = plan.disperses_in(scenario)
        last = plan.thresholds[-1]
        tags = {**tags, "threshold": last, "threshold_cloglog": f"{as_cloglog(model, last, plan.scale):.10g}"}
        if plan.near_records_km is not None:
            tags["near_records_km"] = f"{plan.near_records_km:g}"
        self._range = map_file(folder, "range", "1 in range, 0 outside", tags, "uint8")
        self.files = [self._range]
        if self._disperses:
            tags = {**tags, "dispersal_km": f"{plan.dispersal_km:g}"}
            self.files.append(map_file(folder, "reachable", "1 in range and within reach, 0 otherwise", tags, "uint8"))

    def paint(
        self, cells: CompleteCells, exponent: Floats, limits: Limits, baseline: Mapping[str, Range] | None, put: Put
    ) -> tuple[dict[str, Range], dict[str, RangeSums]]:
        """Returns the ranges and their sums, by threshold. `baseline` is None when this is the baseline itself."""
        model, study = self._model, limits.study
        known = cells.mask & study.mask
        allowed = known & limits.allowed(self._disperses)
        novel = cells.spread(outside_training(model, cells)) if has_profiles(model) else None
        ranges, sums = {}, {}
        for threshold in self._plan.thresholds:
            suitable = cells.spread(in_range(model, exponent, threshold, self._plan.scale)) & known
            present = suitable & allowed
            reach = baseline[threshold].reach if baseline else self._reach(present, limits, threshold)
            too_far = None if baseline or self._plan.near_records_km is None else suitable & ~allowed
            ranges[threshold] = Range(present, known & ~present, reach, too_far)
            sums[threshold] = study.measure(ranges[threshold], baseline[threshold] if baseline else None, novel)
        for threshold, areas in self._replicate_areas(cells, allowed, study).items():
            sums[threshold].replicates = np.array(areas)
        shown = ranges[self._plan.thresholds[-1]]
        for file, mask in zip(self.files, (shown.present, shown.reachable), strict=False):
            put(file, known, mask[known])
        return ranges, sums

    def _reach(self, present: Mask, limits: Limits, threshold: str) -> Mask | None:
        km, study = self._plan.dispersal_km, limits.study
        return None if km is None else present | limits.edges[threshold].within(km, study.mask & ~present, study.window)

    def _replicate_areas(self, cells: CompleteCells, allowed: Mask, study: StudyCells) -> dict[str, list[float]]:
        model, areas = self._model, dict[str, list[float]]()
        if model.replicates and allowed.any():
            values = cells.inputs_of(model)
            for replicate in model.replicates:
                exponent = replicate.exponent(values, self._plan.clamp)
                for threshold in self._plan.thresholds:
                    present = cells.spread(in_replicates_range(model, replicate, exponent, threshold, self._plan.scale))
                    areas.setdefault(threshold, []).append(study.km2(present & allowed))
        return areas
